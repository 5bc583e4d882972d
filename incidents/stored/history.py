"""An incident's history. It is written to the ledger, and the card's thread is a view of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import msgspec

from incidents.context import Context
from incidents.events import (
    Event,
    Requested,
    Restarted,
    RunAwaited,
    RunStarted,
    StepAsked,
    Unverifiable,
)
from incidents.model import Incident
from incidents.notices import notify
from store import ledger
from store.database import Transaction, decode

E = TypeVar("E", bound=Event)

_EVENT: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


@dataclass(frozen=True)
class Happening:
    seq: int
    at: datetime
    event: Event
    hash: str


def record(tx: Transaction, context: Context, incident: Incident, event: Event) -> int:
    """Returns the entry's number."""
    seq = ledger.append(tx, incident.id, event).seq
    notify(tx, context, incident, seq)
    return seq


def record_once(
    tx: Transaction, context: Context, incident: Incident, event: RunAwaited | Unverifiable
) -> None:
    """For what is found again at every poll, but is news only once for each request."""
    alike: Sequence[RunAwaited | Unverifiable] = events(tx, incident.id, type(event))
    if all(each.request_id != event.request_id for each in alike):
        record(tx, context, incident, event)


def of(tx: Transaction, incident_id: int) -> list[Happening]:
    return [
        Happening(entry.seq, entry.at, _EVENT.decode(entry.body), entry.hash)
        for entry in ledger.entries(tx, incident_id)
    ]


def timeline(tx: Transaction, incident_id: int, kind: type[E]) -> list[tuple[E, datetime]]:
    """Its events of one kind, each with its time. The others, some of them large, are not read."""
    entries = ledger.entries_starting(tx, incident_id, f'{{"event":"{kind.__name__}"')
    return [(decode(entry.body, kind), entry.at) for entry in entries]


def events(tx: Transaction, incident_id: int, kind: type[E]) -> list[E]:
    return [event for event, _ in timeline(tx, incident_id, kind)]


def has_begun(tx: Transaction, incident: Incident) -> bool:
    """Whether a step of the latest request has been asked of someone, or started."""
    for happening in reversed(of(tx, incident.id)):
        match happening.event:
            case Requested():
                break
            case StepAsked() | Restarted() | RunStarted():
                return True
    return False
