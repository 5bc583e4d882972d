"""The commands that ask about the record."""

import re

from connectors.slack import Message
from handlers.cards import answers
from handlers.commands import arguments
from handlers.commands.command import Command, Verb, bare
from handlers.desk import Desk
from incidents.answers import questions


def why(desk: Desk, command: Command) -> Message:
    context, typed = desk.context, bare(command.argument)
    is_a_number = re.fullmatch(r"(incident |request )?#?[0-9]{1,9}", typed, re.IGNORECASE)
    if typed in context.watches or (typed and not is_a_number):
        return answers.why(questions.why(context, typed), desk.mention)
    id, _ = arguments.number_first(command, "")
    return answers.cause(questions.account(context, id).incident, context.store.clock())


def history(desk: Desk, command: Command) -> Message:
    context, typed = desk.context, bare(arguments.or_the_threads(desk, command))
    name = context.watches.find(typed).name if typed else None
    return answers.past(questions.past(context, name), name, context.store.clock())


def receipt(desk: Desk, command: Command) -> Message:
    id, _ = arguments.number_first(command, "")
    account = questions.account(desk.context, id)
    return answers.ending(account, desk.context.store.clock(), desk.mention)


VERBS = {
    "why": Verb(
        why,
        "<table> | <incident>",
        "tells what is wrong with it, with the evidence",
        is_slow=True,
        knows_its_thread=True,
    ),
    "history": Verb(history, "[table]", "lists the latest incidents and reruns"),
    "receipt": Verb(
        receipt, "<incident>", "shows its receipt, or how it ended", knows_its_thread=True
    ),
}
