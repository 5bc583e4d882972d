"""The commands that take an incident, hand it on, or ask for quiet."""

import re

from connectors.slack import Message
from core import periods
from core.clock import format_moment
from core.errors import Mistake
from core.people import Address, address_of
from core.wording import quote
from handlers.cards import mutes as cards
from handlers.cards.markup import compose, say
from handlers.commands import arguments
from handlers.commands.command import MENTION, Command, Verb, bare
from handlers.desk import Desk
from incidents.answers import questions
from incidents.attention import mutes, muting, responses


def ack(desk: Desk, command: Command) -> Message:
    id, _ = arguments.number_first(command, "")
    responses.acknowledge(desk.context, str(id), command.user, desk.directory)
    return say(f"You have {questions.account(desk.context, id).incident.name.lower()}.")


def assign(desk: Desk, command: Command) -> Message | None:
    id, rest = arguments.number_first(command, "@person")
    whom = re.sub(r"^to ", "", rest, flags=re.IGNORECASE)
    named = [mention[1] for mention in MENTION.finditer(whom)]
    to = command.user if whom.lower() == "me" else named[0] if len(named) == 1 else ""
    if address_of(to) is not Address.USER_ID:
        raise Mistake("Name one person, picked from Slack's list after an @; or write `me`.")
    responses.assign(desk.context, str(id), command.user, desk.directory, to=to)
    if id == command.about and to != command.user:
        return None
    incident = questions.account(desk.context, id).incident
    return say(f"{incident.name} is assigned to ", desk.mention(to), ".")


def snooze(desk: Desk, command: Command) -> Message | None:
    context, (id, rest) = desk.context, arguments.number_first(command, "2h")
    incident, now = questions.account(context, id).incident, context.store.clock()
    interval, _ = periods.ahead(rest, now, context.domain(incident.domain).timezone)
    if not interval or interval.start > now:
        raise Mistake("Say when the snooze ends: `2h` or `until 09:00`.")
    responses.snooze(context, str(id), command.user, desk.directory, length=interval.length)
    done = say(f"{incident.name} is snoozed until {format_moment(interval.end)}.")
    return None if id == command.about else done


def mute(desk: Desk, command: Command) -> Message:
    context, text = desk.context, command.argument
    if text.lower() in ("", "list") and text not in context.watches:
        with context.store.read() as tx:
            listing = cards.listing(mutes.ahead(tx), tx.now, desk.mention)
        return compose([listing]) if listing else say("Nothing is muted.")
    name, when = arguments.name_and_time(desk, command, [*context.watches, *context.domains])
    new = muting.mute(context, name, when, command.user, desk.directory)
    return cards.confirmation(new, len(new.covers(context.watches)), context.store.clock())


def unmute(desk: Desk, command: Command) -> Message:
    typed = bare(arguments.or_the_threads(desk, command))
    ended = muting.unmute(desk.context, typed, command.user, desk.directory)
    return say(f"Unmuted {quote(ended[0].name)}.")


VERBS = {
    "ack": Verb(ack, "<incident>", "says that you have it", knows_its_thread=True),
    "assign": Verb(assign, "<incident> @person", "hands it on", knows_its_thread=True),
    "snooze": Verb(
        snooze, "<incident> <2h | until 09:00>", "holds its reminders", knows_its_thread=True
    ),
    "mute": Verb(
        mute,
        "[<table or domain> <for 2h | until <time> | from <time> to <time>> [reason]]",
        "opens no incident there during maintenance; alone, lists the mutes",
    ),
    "unmute": Verb(unmute, "[table or domain]", "ends a mute early"),
}
