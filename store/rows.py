"""Many rows at once, by one column."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, bindparam, delete, insert

from core.batches import batched
from store.database import Transaction

MOST_KEYS = 500  # In one `IN`. Both databases limit a statement's parameters.


class Lookup:
    """Make it once, since building a statement takes longer than running it."""

    def __init__(self, rows: "Select[*tuple[Any, ...]]", *, by: ColumnElement[Any]) -> None:
        self._wanted = rows.where(by.in_(bindparam("keys", expanding=True)))

    def __call__(self, tx: Transaction, keys: Iterable[object]) -> Iterator[Any]:
        """An order that the statement asks for holds among the rows of one key."""
        for some in batched(keys, MOST_KEYS):
            yield from tx.db.execute(self._wanted, {"keys": some}).all()


def as_keys(id: int) -> list[int]:
    """Leaves out a number that no id can be. The database's refusal would read as an outage."""
    return [id] if 0 < id < 2**31 else []


def put(tx: Transaction, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    """In place of those with the same keys."""
    if rows:
        [key] = table.primary_key
        remove(tx, table, (row[key.name] for row in rows))
        tx.db.execute(insert(table), rows)


def remove(tx: Transaction, table: Table, keys: Iterable[object]) -> None:
    [key] = table.primary_key
    for some in batched(keys, MOST_KEYS):
        tx.db.execute(delete(table).where(key.in_(some)))
