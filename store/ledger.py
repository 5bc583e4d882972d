"""What happened, in order. Each entry's hash covers the one before; triggers refuse edits."""

import hashlib
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from sqlalchemy import bindparam, delete, insert, select

from store.database import Transaction, encode
from store.rows import Lookup, as_keys
from store.tables import ledger, ledger_head

_OF_INCIDENTS = Lookup(select(ledger).order_by(ledger.c.seq), by=ledger.c.incident_id)
_STARTING = (
    select(ledger)
    .where(ledger.c.incident_id == bindparam("incident"))
    .where(ledger.c.body.startswith(bindparam("start")))
    .order_by(ledger.c.seq)
)


@dataclass(frozen=True)
class Entry:
    seq: int
    at: datetime
    incident_id: int | None
    body: str
    hash: str


@dataclass(frozen=True)
class Head:
    """The last entry, noted apart. A chain cannot show by itself that its end was cut off."""

    seq: int = 0
    hash: str = ""


def append(tx: Transaction, incident_id: int | None, event: object) -> Entry:
    entry = following(head(tx), tx.now, incident_id, event)
    tx.db.execute(insert(ledger), vars(entry))
    set_head(tx, Head(entry.seq, entry.hash))
    return entry


def following(last: Head, at: datetime, incident_id: int | None, event: object) -> Entry:
    seq, body = last.seq + 1, encode(event)
    return Entry(seq, at, incident_id, body, _hash(last.hash, seq, at, incident_id, body))


def set_head(tx: Transaction, last: Head) -> None:
    tx.db.execute(delete(ledger_head))
    tx.db.execute(insert(ledger_head), vars(last))


def entry(tx: Transaction, seq: int) -> Entry:
    return Entry(**tx.db.execute(select(ledger).where(ledger.c.seq == seq)).one()._asdict())


def entries(tx: Transaction, incident_id: int) -> list[Entry]:
    return [Entry(**row._asdict()) for row in _OF_INCIDENTS(tx, as_keys(incident_id))]


def entries_starting(tx: Transaction, incident_id: int, start: str) -> list[Entry]:
    """Those of an incident whose bodies start so."""
    wanted = {"incident": incident_id, "start": start}
    return [Entry(**row._asdict()) for row in tx.db.execute(_STARTING, wanted)]


def every(tx: Transaction) -> Generator[Entry, None, None]:
    rows = select(ledger).order_by(ledger.c.seq).execution_options(yield_per=1000)
    with tx.db.execute(rows) as found:
        for row in found:
            yield Entry(**row._asdict())


def head(tx: Transaction) -> Head:
    row = tx.db.execute(select(ledger_head)).first()
    return Head(row.seq, row.hash) if row else Head()


def first_flaw(tx: Transaction, anchors: Mapping[int, str]) -> str | None:
    """`anchors` are the starts of hashes, kept elsewhere. They show a chain that was made anew."""
    last = Head()
    try:
        with closing(every(tx)) as entries:
            for entry in entries:
                if flaw := _flaw_in(entry, last, anchors.get(entry.seq, "")):
                    return flaw
                last = Head(entry.seq, entry.hash)
    except (TypeError, ValueError):  # SQLite takes anything for a time. Rows come in batches.
        return f"Entry {last.seq + 1} of the ledger or a later one was edited: its time is no time."
    if (end := max([head(tx).seq, *anchors])) > last.seq:
        return _removed(last.seq + 1, end)
    return None if last == head(tx) else f"The ledger's end was edited, at entry {last.seq}."


def _flaw_in(entry: Entry, last: Head, anchor: str) -> str | None:
    if entry.seq > last.seq + 1:
        return _removed(last.seq + 1, entry.seq - 1)
    if entry.hash != _hash(last.hash, entry.seq, entry.at, entry.incident_id, entry.body):
        return f"Entry {entry.seq} of the ledger was edited, or the one before it."
    if not entry.hash.startswith(anchor):
        return f"The ledger was rewritten, at entry {entry.seq} or before."
    return None


def _removed(first: int, last: int) -> str:
    if first == last:
        return f"Entry {first} of the ledger was removed."
    return f"Entries {first} to {last} of the ledger were removed."


def _hash(previous: str, seq: int, at: datetime, incident_id: int | None, body: str) -> str:
    fields = (previous, seq, at.astimezone(UTC).isoformat(), incident_id, body)
    return hashlib.sha256(msgspec.json.encode(fields)).hexdigest()
