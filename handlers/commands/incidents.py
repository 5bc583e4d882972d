"""The commands about incidents."""

from connectors.slack import Message
from core.errors import Mistake
from handlers.cards import authority, summaries
from handlers.cards import mutes as mute_cards
from handlers.cards.markup import say
from handlers.commands import arguments
from handlers.commands.command import NAME, Command, Verb, bare, prose
from handlers.desk import Desk
from incidents import acceptance, closing
from incidents.answers import questions
from incidents.answers.overview import overviews
from incidents.attention import mutes
from incidents.authority import halts
from incidents.stored import records


def status(desk: Desk, command: Command) -> Message:
    with desk.context.store.read() as tx:
        domains = overviews(tx, desk.context, desk.context.domains)
        stopped = authority.stopped(halts.in_force(tx), desk.mention)
        muted = mute_cards.listing(mutes.ahead(tx), tx.now, desk.mention)
    domains.sort(key=lambda each: not each.open)
    return summaries.status(domains, tx.now, stopped, muted, in_shadow=bool(desk.context.shadow))


def incidents(desk: Desk, command: Command) -> Message:
    with desk.context.store.read() as tx:
        return summaries.incidents(records.all_open(tx, with_wishes=True), tx.now)


def resolve(desk: Desk, command: Command) -> Message | None:
    id, reason = arguments.number_first(command, "a holiday")
    if not reason:
        example = "@Headwater resolve" if id == command.about else f"{NAME} resolve {id}"
        raise Mistake(f"Give a reason too: `{example} a holiday`.")
    closing.close_by_hand(desk.context, id, command.user, prose(reason), desk.directory)
    incident = questions.account(desk.context, id).incident
    again = "" if incident.wish else " If its check still fails, a new one opens."
    done = say(f"{incident.name} is closed.{again}")
    return None if id == command.about else done


def accept(desk: Desk, command: Command) -> Message:
    names = [] if command.argument.lower() == "all" else [bare(command.argument)]
    accepted = acceptance.accept_existing_as(desk.context, names, command.user, desk.directory)
    with desk.context.store.read() as tx:
        return summaries.accepted(accepted, [] if names else records.all_open(tx), tx.now)


VERBS = {
    "status": Verb(status, "", "shows how each domain stands"),
    "incidents": Verb(incidents, "", "lists the open incidents"),
    "resolve": Verb(
        resolve,
        "<incident> <reason>",
        "closes an incident by hand, on the record",
        knows_its_thread=True,
    ),
    "accept": Verb(accept, "all | <incident> | <table>", "lets what fails pass until it is worse"),
}
