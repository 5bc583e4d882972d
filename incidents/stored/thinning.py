"""Keep the store from growing with time. Only the record does: the ledger, and its incidents."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import Table, delete, func, or_, select

from checks.scanning.examine import notes_id
from checks.watches import TableWatch
from core.batches import batched
from incidents.context import Context
from store import documents, jobs, rows, tables
from store.database import Store, Transaction, encode

# A check may be taken out for a while, and what was pushed to it cannot be read again.
UNWATCHED_KEPT = timedelta(days=90)
MESSAGES_KEPT = timedelta(days=365)


def thin(context: Context) -> None:
    """Any replica may call it, at any time. No transaction is long."""
    store, watches = context.store, context.watches.values()
    own = [watch for watch in watches if isinstance(watch, TableWatch)]
    checks = [*(check for watch in watches for check in watch.checks), *map(notes_id, own)]
    _forget_unwatched(store, tables.memories, set(map(encode, checks)))
    _forget_unwatched(store, tables.seen_tables, {watch.place for watch in own})
    long_ago = store.clock() - MESSAGES_KEPT
    with store.read() as tx:
        old = _old_messages(tx, long_ago)
    _remove(store, tables.messages, old)
    with store.write() as tx:
        jobs.prune(tx)
        spent, troubles = tables.query_time, tables.troubles
        tx.db.execute(delete(spent).where(spent.c.day < long_ago.date().isoformat()))
        # SQLite would give the newest one's number out again.
        is_earlier = troubles.c.id < select(func.max(troubles.c.id)).scalar_subquery()
        tx.db.execute(delete(troubles).where(troubles.c.closed_at < long_ago, is_earlier))


def _forget_unwatched(store: Store, table: Table, watched: Collection[str]) -> None:
    """Rows do not say when they were last of use, so a document says since when they are not."""
    with store.read() as tx:
        stored: Iterable[str] = tx.db.scalars(select(*table.primary_key))
        unwatched = sorted(key for key in stored if key not in watched)
    name, now = f"unwatched {table.name}", store.clock()
    noted = documents.get(store, name)
    known = msgspec.json.decode(noted.content, type=dict[str, datetime]) if noted else {}
    since = {key: known.get(key, now) for key in unwatched}
    kept = {key: at for key, at in since.items() if now - at < UNWATCHED_KEPT}
    _remove(store, table, since.keys() - kept.keys())
    documents.put(store, name, msgspec.json.encode(kept))


def _old_messages(tx: Transaction, long_ago: datetime) -> list[str]:
    """A card is known for as long as it may be edited, however long ago it was posted."""
    incidents, troubles, messages = tables.incidents.c, tables.troubles.c, tables.messages.c
    editable = set()
    for kind, id, closed_at in (
        ("incident", incidents.id, incidents.closed_at),
        ("outage", incidents.outage, incidents.closed_at),
        ("trouble", troubles.id, troubles.closed_at),
    ):
        recent = select(id).where(or_(closed_at.is_(None), closed_at >= long_ago))
        editable |= {f"{kind} {number}" for (number,) in tx.db.execute(recent)}
    old: Iterable[str] = tx.db.scalars(select(messages.key).where(messages.attempted_at < long_ago))
    return [key for key in old if key not in editable]


def _remove(store: Store, table: Table, keys: Iterable[str]) -> None:
    for some in batched(keys, rows.MOST_KEYS):
        with store.write() as tx:
            rows.remove(tx, table, some)
