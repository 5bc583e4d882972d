"""The commands about lineage."""

import re
from contextlib import suppress

from checks.watchlist import Watchlist
from connectors.slack import Message
from core.errors import Mistake
from core.people import Address, address_of
from core.wording import quote
from handlers.cards import lineage as cards
from handlers.cards import profile as profile_card
from handlers.cards.markup import Markup, Mention, markup
from handlers.commands.arguments import or_the_threads
from handlers.commands.command import Command, Verb, bare
from handlers.desk import Desk
from incidents.answers import profile
from lineage.impact import Reached
from lineage.naming import Names
from lineage.sides import Direction, Side

_DASHES = "(?:--|—|–)"  # A phone's keyboard makes one long dash of two.
_OPTION = re.compile(rf" {_DASHES}?(up|down)(?:stream)?$| {_DASHES}?depth[ =](\S+)$", re.IGNORECASE)
_COLUMN = re.compile(rf" {_DASHES}column[ =]")


def impact(desk: Desk, command: Command) -> Message:
    (watches, names), now = _up_to_date(desk), desk.context.store.clock()
    side = Side(watches.graph, _start(watches, names, or_the_threads(desk, command)))
    return cards.impact(side, watches.lineage.unread, quietly(desk), now)


def lineage(desk: Desk, command: Command) -> Message:
    (watches, names), now = _up_to_date(desk), desk.context.store.clock()
    typed, ways, depth = or_the_threads(desk, command), set(), None
    while (option := _OPTION.search(typed)) and typed not in names:
        typed = typed[: option.start()]
        if option[1]:
            ways.add(option[1].lower())
        elif re.fullmatch(r"[1-9][0-9]{0,8}", option[2]):
            depth = int(option[2])
        else:
            raise Mistake(f"The depth is a number of steps, from 1, and not {quote(option[2])}.")
    start = _start(watches, names, typed)
    directions = Direction.chosen(up="up" in ways, down="down" in ways)
    sides = [Side(watches.graph, start, direction, depth) for direction in directions]
    return cards.trees(sides, watches.lineage.unread, quietly(desk), now)


def explain(desk: Desk, command: Command) -> Message:
    (watches, names), typed = _up_to_date(desk), bare(or_the_threads(desk, command))
    node = names.node_or_metric(typed, Names(watches.graph, watches.node_like))
    return profile_card.render(profile.of(desk.context, node, typed), quietly(desk))


def _up_to_date(desk: Desk) -> tuple[Watchlist, Names]:
    watches = desk.context.watches
    watches.lineage.update(desk.context.store)
    return watches, Names(watches.graph, watches.node)


def _start(watches: Watchlist, names: Names, typed: str) -> Reached:
    """A whole name and its column go before a part of some longer name."""
    typed = bare(_COLUMN.sub(" ", typed))
    with suppress(Mistake):
        return names.start(typed, bare)
    return Names(watches.graph, watches.node_like).start(typed, bare)


def quietly(desk: Desk) -> Mention:
    """A private answer notifies nobody. An id is a mention only so that Slack shows its name."""

    def name(person: str) -> Markup:
        is_id = address_of(person) in (Address.USER_ID, Address.GROUP_ID)
        return desk.mention(person) if is_id else markup(quote(person))

    return name


VERBS = {
    "impact": Verb(
        impact,
        "<table>[.column]",
        "lists what it reaches, and who owns that",
        is_slow=True,
        knows_its_thread=True,
    ),
    "lineage": Verb(
        lineage,
        "<table>[.column] [up | down] [depth N]",
        "shows what it comes from and what it reaches, as trees",
        is_slow=True,
        knows_its_thread=True,
    ),
    "explain": Verb(
        explain,
        "<table>",
        "tells what it is, who reads it, and how it has fared",
        is_slow=True,
        knows_its_thread=True,
    ),
}
