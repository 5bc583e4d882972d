"""Reads the trail. Every method may raise `OutsideError`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import pairwise

from checks.credits.runs import DearQuery, Work
from checks.credits.trail import CreditTrail, Metering, Spend
from connectors.warehouses.snowflake_credits import Row, UsageViews
from core.clock import Interval

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Tracer:
    views: UsageViews
    delay: timedelta
    pools: Sequence[str]

    @property
    def warehouse(self) -> str:
        """Its key under `warehouses`."""
        return self.views.snowflake.name

    def complete_until(self, now: datetime) -> datetime:
        """The hour up to which every view has caught up."""
        return _hour(now - self.delay)

    def is_pool(self, warehouse: str) -> bool:
        return any(fnmatchcase(warehouse.upper(), pattern.upper()) for pattern in self.pools)

    def trail(self, asked: Interval, now: datetime, *, by_day: bool = True) -> CreditTrail:
        """In two statements. Unless `by_day`, all counts on the first day, in far fewer rows."""
        interval = self._settled(asked, now)
        if not interval.length:
            return CreditTrail(interval, (), ())
        slices = _days(interval) if by_day else [interval]
        metering = (_metering(row, _day(row, slices)) for row in self.views.metering(slices))
        return CreditTrail(interval, self._spends(slices), tuple(metering))

    def works(self, interval: Interval) -> list[Work]:
        """All that dbt did. The caller waits for the views."""
        return [*map(_work, self.views.works(interval))]

    def dearest_runs(self, interval: Interval, node: str, most: int) -> list[Work]:
        return [*map(_work, self.views.dearest_runs(interval, node, most))]

    def dearest_queries(self, interval: Interval, node: str, most: int) -> list[DearQuery]:
        return [
            DearQuery(row["query_id"], _moment(row["began"]), row["warehouse"], float(row["spent"]))
            for row in self.views.dearest_queries(interval, node, most)
        ]

    def projects(
        self, spans: Sequence[Interval], warehouses: Collection[str]
    ) -> tuple[dict[str, list[float]], str]:
        """Each span's credits, for the projects that used `warehouses`; and the statement."""
        rows, sql = self.views.projects(spans, warehouses)
        projects = {row["project"]: [0.0] * len(spans) for row in rows}
        for row in rows:
            projects[row["project"]][int(row["place"])] = float(row["credits"] or 0)
        return projects, sql

    def _settled(self, asked: Interval, now: datetime) -> Interval:
        end = min(_hour(asked.end), self.complete_until(now))
        return Interval(min(_hour(asked.start), end), end)

    def _spends(self, slices: list[Interval]) -> tuple[Spend, ...]:
        rows = self.views.spending(slices)
        spends = (self._spend(row, _day(row, slices)) for row in rows)
        return tuple(sorted(spends, key=lambda spend: (spend.day, -spend.credits)))

    def _spend(self, row: Row, day: date) -> Spend:
        is_routed = self.is_pool(row["warehouse"])
        return Spend(
            day=day,
            node=row["node"],
            project=row["project"],
            target=row["target"],
            user=row["spender"],
            is_own=bool(row["is_own"]),
            warehouse=row["warehouse"],
            requested=row["requested"] or (None if is_routed else row["warehouse"]),
            is_routed=is_routed,
            size=row["size"],
            credits=float(row["credits"] or 0),
            acceleration=float(row["acceleration"] or 0),
            runs=int(row["runs"]),
            queries=int(row["queries"]),
            unpriced=int(row["unpriced"]),
            elapsed=_length(row["elapsed"]),
            queued=_length(row["queued"]),
            bytes_scanned=int(row["scanned"] or 0),
            bytes_spilled=int(row["spilled"] or 0),
            rebuilds=int(row["rebuilds"]),
        )


def _metering(row: Row, day: date) -> Metering:
    compute, services = (float(row[name] or 0) for name in ("compute", "cloud_services"))
    unused = None if row["unused"] is None else float(row["unused"])
    return Metering(day, row["warehouse"], int(row["hours"]), compute, services, unused)


def _work(row: Row) -> Work:
    return Work(
        node=row["node"],
        invocation=row["run"],
        during=Interval(_moment(row["earliest"]), _moment(row["latest"])),
        credits=None if row["spent"] is None else float(row["spent"]),
        acceleration=float(row["acceleration"] or 0),
        queries=int(row["queries"]),
        unpriced=int(row["unpriced"]),
    )


def _moment(milliseconds: float) -> datetime:
    return datetime.fromtimestamp(float(milliseconds) / 1000, UTC)


def _hour(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


def _days(interval: Interval) -> list[Interval]:
    edges = [interval.start]
    while edges[-1] < interval.end:
        edges.append(min(edges[-1].replace(hour=0) + _DAY, interval.end))
    return [Interval(*pair) for pair in pairwise(edges)]


def _day(row: Row, slices: list[Interval]) -> date:
    return slices[int(row["place"])].start.date()


def _length(milliseconds: float | None) -> timedelta:
    return timedelta(milliseconds=float(milliseconds or 0))
