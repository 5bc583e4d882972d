"""The commands that stop Headwater, and that say how far it is trusted."""

from connectors.slack import Message
from core import matching
from core.errors import Mistake
from core.wording import quote
from handlers.cards import authority
from handlers.cards.markup import say
from handlers.commands.command import NAME, Command, Verb, bare, prose
from handlers.desk import Desk
from incidents.authority import halts, promotions, standings

_LEVEL = "<domain> <cause> <level>"


def stop(desk: Desk, command: Command) -> Message:
    if command.place:  # "Stop paging me" must not halt every repair.
        raise Mistake(f"To quieten this one, say `snooze 2h`. To halt all runs: `{NAME} stop`.")
    halts.stop(desk.context, command.user, prose(command.argument))
    return say(f"Stopped. Nothing is started until an admin types `{NAME} resume`.")


def resume(desk: Desk, command: Command) -> Message:
    halts.resume(desk.context, command.user, desk.directory)
    return say("Resumed.")


def autonomy(desk: Desk, command: Command) -> Message:
    context = desk.context
    if not command.argument:
        with context.store.read() as tx:
            known = {name: standings.known(tx, name, d) for name, d in context.domains.items()}
        return authority.levels(context.domains, known, desk.mention)
    if len(words := command.argument.rsplit(" ", 2)) != 3:
        raise Mistake(f"Write it as `{NAME} autonomy {_LEVEL}`.")
    name, cause, level = map(bare, words)
    name = matching.only(name, context.domains) or name
    standing = promotions.set_level(context, name, cause, level, command.user, desk.directory)
    return say(f"{quote(standing.cause)} in {quote(name)} is now at {standing.set_to}.")


VERBS = {
    "stop": Verb(stop, "[reason]", "starts nothing more, anywhere, while checks go on"),
    "resume": Verb(resume, "", "lifts a stop, for an admin"),
    "autonomy": Verb(autonomy, f"[{_LEVEL}]", "shows or sets what runs without being asked"),
}
