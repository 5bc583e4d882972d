"""What people ask about the record: why a table is as it is, what has happened, and the receipt."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from checks.results import Result
from checks.watches import CreditsWatch
from core.errors import Mistake
from incidents import reach, receipts
from incidents.attention import mutes
from incidents.attention.mutes import Mute
from incidents.context import Context
from incidents.model import Incident, State
from incidents.receipts import Receipt
from incidents.stored import history, records
from incidents.stored.history import Happening
from incidents.sweeping import blackouts, troubles
from incidents.sweeping.troubles import Trouble
from store.database import Transaction


class Part(StrEnum):
    """That a table has in an open incident."""

    OWN = "own"
    SYMPTOM = "symptom"
    ORIGIN = "origin"
    """The fault starts there, and shows further down."""
    REACHED = "reached"
    """None of its own checks fails, but it reads what does."""
    CREDITS = "credits"
    """Its data is not at fault, but building it costs more than it did."""


@dataclass(frozen=True)
class Why:
    name: str
    open: tuple[tuple[Part, Incident], ...]
    """The most direct first. Each has its cause and evidence in its `diagnosis`."""
    checks: int
    results: tuple[Result, ...]
    """The latest of each check that has run."""
    troubles: tuple[Trouble, ...]
    """Why it cannot be checked, and since when."""
    last: Incident | None
    """The latest that has ended."""
    mute: Mute | None
    now: datetime


@dataclass(frozen=True)
class Account:
    """All that is on record of one incident."""

    incident: Incident
    history: tuple[Happening, ...]
    receipt: Receipt | None
    """None unless it was verified. Then the end of `history` says how it ended, or stands."""


def why(context: Context, typed: str) -> Why:
    """Of a table, a stream or a consumer, watched or not. It asks no warehouse."""
    watches = context.watches
    watches.lineage.recall(context.store)
    node = watches.node_like(typed)
    name, watch = watches.name_of(node), watches.at(node)
    with context.store.read() as tx:
        incidents, results = records.all_open(tx), blackouts.known(tx, context, [name])
        in_trouble = tuple(each for each in troubles.all_open(tx) if name in each.subjects)
        mute = mutes.muted(tx, watches).get(name)
        earlier = (records.get(tx, id) for id in records.ids_concerning(tx, name))
        last = next((each for each in earlier if not each.state.is_open), None)

    def part(incident: Incident) -> Part | None:
        if name in incident.subjects:
            return Part.OWN if name == incident.subject else Part.SYMPTOM
        if CreditsWatch.name_for(node.id) in incident.subjects:
            return Part.CREDITS
        if incident.diagnosis and incident.diagnosis.cause.node == node.id:
            return Part.ORIGIN
        is_reached = any(each.node.id == node.id for each in reach.of(watches, incident))
        return Part.REACHED if is_reached else None

    parts = [(found, each) for each in incidents if (found := part(each))]
    parts.sort(key=lambda each: list(Part).index(each[0]))
    checks = len(watch.checks) if watch else 0
    return Why(name, tuple(parts), checks, tuple(results.values()), in_trouble, last, mute, tx.now)


def past(context: Context, typed: str | None = None, *, most: int = 15) -> list[Incident]:
    """Newest first, open or not: of one table or of all. Wishes are among them."""
    name = context.watches.find(typed).name if typed else None
    with context.store.read() as tx:
        if name is None:
            return records.newest(tx, most)
        wished = [each.id for each in records.wishes(tx) if name in each.touched]
        ids = sorted([*records.ids_concerning(tx, name), *wished], reverse=True)
        return [records.get(tx, id) for id in ids[:most]]


def account(context: Context, id: int) -> Account:
    with context.store.read() as tx:
        incident, happenings = _incident(tx, id), history.of(tx, id)
    issued = receipts.current(happenings) if incident.state is State.VERIFIED else None
    return Account(incident, tuple(happenings), issued)


def _incident(tx: Transaction, id: int) -> Incident:
    if not (incident := records.find(tx, id)):
        raise Mistake(f"There is no incident {id}.")
    return incident
