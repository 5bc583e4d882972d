"""The last few states of each model and table, in the store."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Generic, TypeVar

from sqlalchemy import delete, insert, select, update

from core.batches import batched
from store.database import Store, Transaction, decode, encode
from store.rows import Lookup, remove
from store.tables import model_versions as rows

T = TypeVar("T")

KEPT_FOR = timedelta(days=30)
"""After it was replaced. What has run for longer than this is not why a check fails today."""
MOST_VERSIONS = 5
_AT_ONCE = 100  # In one transaction, which a click may have to wait for.


@dataclass(frozen=True)
class Kept(Generic[T]):
    id: int
    state: T
    seen_at: datetime


@dataclass(frozen=True)
class Archive(Generic[T]):
    aspect: str
    shape: type[T]

    def of(self, tx: Transaction, node: str) -> list[Kept[T]]:
        """Newest first."""
        kept = self._load(tx, [node]).get(node, [])
        return kept[: _worth_keeping(kept, tx.now)]

    def keep(
        self, store: Store, states: Mapping[str, T], merged: Callable[[T, T], T | None]
    ) -> None:
        """`merged` gives what to keep of an old state and a new one, or None if that is both."""
        for some in batched(states.items(), _AT_ONCE):
            with store.write() as tx:
                self._keep(tx, dict(some), merged)
        with store.write() as tx:
            is_old = (rows.c.aspect == self.aspect) & (rows.c.seen_at < tx.now - 12 * KEPT_FOR)
            old = tx.db.execute(select(rows.c.id, rows.c.node).where(is_old)).all()
            remove(tx, rows, (row.id for row in old if row.node not in states))

    def _keep(
        self, tx: Transaction, states: Mapping[str, T], merged: Callable[[T, T], T | None]
    ) -> None:
        known, added = self._load(tx, states), []
        for node, state in states.items():
            kept = known.get(node, [])
            same = merged(kept[0].state, state) if kept else None
            if same is None:
                added.append({"node": node, "state": encode(state)})
                kept = [Kept(0, state, tx.now), *kept]
            elif same != kept[0].state:
                tx.db.execute(update(rows).where(rows.c.id == kept[0].id), {"state": encode(same)})
            if stale := [each.id for each in kept[_worth_keeping(kept, tx.now) :]]:
                tx.db.execute(delete(rows).where(rows.c.id.in_(stale)))
        if added:
            tx.db.execute(insert(rows).values(aspect=self.aspect, seen_at=tx.now), added)

    @cached_property
    def _versions(self) -> Lookup:
        own = select(rows).where(rows.c.aspect == self.aspect)
        return Lookup(own.order_by(rows.c.id.desc()), by=rows.c.node)

    def _load(self, tx: Transaction, nodes: Collection[str]) -> dict[str, list[Kept[T]]]:
        found: dict[str, list[Kept[T]]] = {}
        for row in self._versions(tx, nodes):
            kept = Kept(row.id, decode(row.state, self.shape), row.seen_at)
            found.setdefault(row.node, []).append(kept)
        return found


def _worth_keeping(kept: list[Kept[T]], now: datetime) -> int:
    return min(MOST_VERSIONS, 1 + sum(now - each.seen_at < KEPT_FOR for each in kept))
