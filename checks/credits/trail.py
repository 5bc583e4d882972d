"""Where an interval's credits went. Each metered credit is in exactly one part."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import TypeVar

from core.clock import Interval

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Spend:
    """One spender's queries on one day and warehouse. Every figure can be summed over rows.

    A query's credits are shared between days by its time in each. All else counts where it began.
    """

    day: date
    """In UTC."""
    node: str | None
    """dbt's unique id, of a model, a test, a seed or a snapshot."""
    project: str | None
    """Without a node, these are a dbt run's own queries, such as its listing of schemas."""
    target: str | None
    user: str | None
    """Only for queries that are neither dbt's nor Headwater's."""
    is_own: bool
    """Whether they are Headwater's."""
    warehouse: str
    """That ran them."""
    requested: str | None
    """That they asked for. None if they ran in a pool, and no comment says."""
    is_routed: bool
    """Whether `warehouse` is a pool's."""
    size: str | None
    """Of the warehouse, at the longest query."""
    credits: float
    acceleration: float
    """Credits of the query acceleration service, which metering leaves out."""
    runs: int
    """Of the node. Each counts in the row of its dearest query."""
    queries: int
    unpriced: int
    """Queries without a row of attribution. Their credits are unknown, not zero."""
    elapsed: timedelta
    queued: timedelta
    bytes_scanned: int
    bytes_spilled: int
    rebuilds: int = 0
    """Queries that built a table in full, other than dbt's temporary ones."""


@dataclass(frozen=True)
class Metering:
    """One warehouse on one day."""

    day: date
    warehouse: str
    hours: int
    compute: float
    cloud_services: float
    unused: float | None
    """What Snowflake counts as idle. None where it does not say, as for an adaptive warehouse."""


@dataclass(frozen=True)
class Parts:
    """`attributed + idle + unattributed + cloud_services` is `metered`."""

    metered: float = 0
    attributed: float = 0
    idle: float = 0
    cloud_services: float = 0

    @property
    def unattributed(self) -> float:
        """Below zero if queries claim more than was metered, as one across the edge can."""
        return self.metered - self.attributed - self.idle - self.cloud_services


@dataclass(frozen=True)
class CreditTrail:
    interval: Interval
    """What was asked for, in whole hours, and no further than the views are complete."""
    spends: tuple[Spend, ...]
    metering: tuple[Metering, ...]

    @cached_property
    def warehouses(self) -> dict[str, Parts]:
        attributed = credits_by(self.spends, lambda spend: spend.warehouse)
        days: dict[str, list[Metering]] = {name: [] for name in attributed}
        for day in self.metering:
            days.setdefault(day.warehouse, []).append(day)
        return {name: _divide(own, attributed.get(name, 0)) for name, own in days.items()}

    @property
    def total(self) -> Parts:
        parts = self.warehouses.values()
        return Parts(
            sum(each.metered for each in parts),
            sum(each.attributed for each in parts),
            sum(each.idle for each in parts),
            sum(each.cloud_services for each in parts),
        )


def credits_by(spends: Iterable[Spend], key: Callable[[Spend], K | None]) -> dict[K, float]:
    """The dearest first. Spends whose key is None are left out."""
    sums: dict[K, float] = defaultdict(float)
    for spend in spends:
        if (name := key(spend)) is not None:
            sums[name] += spend.credits
    return dict(sorted(sums.items(), key=lambda pair: (-pair[1], str(pair[0]))))


def _divide(days: list[Metering], attributed: float) -> Parts:
    compute, services = sum(day.compute for day in days), sum(day.cloud_services for day in days)
    idle = max(0, min(sum(day.unused or 0 for day in days), compute - attributed))
    return Parts(compute + services, attributed, idle, services)
