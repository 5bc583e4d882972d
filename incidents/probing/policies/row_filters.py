"""Whether a row policy is why rows are lacking. Hiding rows is not enough: most always have."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlglot import exp

from checks.kinds.base import Check
from checks.kinds.row_count import RowCount
from checks.scan import count_rows
from connectors.warehouses import postgres_policies, snowflake_policies
from connectors.warehouses.policies import RowFilter
from connectors.warehouses.postgres import Postgres
from connectors.warehouses.snowflake_sql import Snowflake
from core.wording import count, quote, series
from incidents.model import Evidence, Failure
from incidents.probing.policies.outcomes import MOST_TABLES, Cleared, Doubt, Hiding, Outcome
from incidents.probing.trail import Stop, UpstreamTrail

_NOISE = 0.02  # Of the catalog's count, which trails the writes.
_EARLIER_SPANS = 7  # So that one of them falls on the same day of the week.
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class _Suspect:
    trail: UpstreamTrail
    start: Stop
    stop: Stop
    filter: RowFilter

    def judge(self, check: Check | None, failure: Failure) -> Outcome:
        table, is_above = quote(self.stop.name), self.stop is not self.start
        stored = self.filter.stored
        if self.filter.is_exempt or (stored is not None and not _hides(stored, self._seen)):
            if is_above:
                return Doubt(f"Whether {self._what} hides rows from the role that builds on it.")
            return Cleared(f"{self._what} hides no rows from {quote(self.filter.role)}")
        if stored is None:
            return Doubt(f"Whether {self._what} hides the missing rows: a view has no row count.")
        if is_above and not math.isclose(_seen(self.trail, self.start), self._seen, rel_tol=_NOISE):
            return Doubt(f"Whether the rows that are hidden in {table} are those that are missing.")
        if not self._seen or self._caps_time:
            return self._found()
        verdict = failure.result.verdict
        if not (isinstance(check, RowCount) and verdict.value is not None):
            return self._doubt()
        needed = verdict.expected[0] if verdict.expected else check.min
        return self._by_count(failure, verdict.value, needed, stored)

    def _by_count(self, failure: Failure, rows: float, needed: float, stored: int) -> Outcome:
        earlier, sql = self._earlier(failure)
        if earlier >= needed:
            return Cleared(f"only recent rows are lacking, and {self._what} would thin older ones")
        if rows + stored - self._seen < needed:
            return Cleared(f"{self._what} hides too few rows")
        if earlier and rows:
            said = f"Older rows are as few: at most {earlier:,} in the same hours of earlier days."
            return self._found(Evidence(said, sql))
        is_real = self.filter.is_old or rows + self.filter.deleted >= needed
        return self._doubt() if earlier or is_real else self._found()

    def _earlier(self, failure: Failure) -> tuple[int, str | None]:
        """The most rows in a span like the broken one, on the days before."""
        broken = failure.result.verdict.broken
        if not (broken and self.start.table.time_column):
            return 0, None
        step = max(round((broken.end - broken.start) / _DAY), 1) * _DAY
        figures = [
            count_rows(self.start.during(broken.start - n * step, broken.end - n * step)).as_(
                f"span_{n}"
            )
            for n in range(1, _EARLIER_SPANS + 1)
        ]
        rows = self.start.during(broken.start - _EARLIER_SPANS * step)
        reply = self.trail.ask(self.start, self.start.select(*figures).where(rows))
        return max(int(each or 0) for each in reply.rows[0].values()), reply.sql

    def _found(self, *more: Evidence) -> Hiding:
        role, stored = quote(self.filter.role), self.filter.stored or 0
        names = series([quote(name) for name in self.filter.names], most=3, last="or")
        seen = f"{self._seen:,}" if self._seen else "none"
        held = f"The catalog counts {count(stored, 'row')} under {self._what}."
        return Hiding(
            self.stop,
            f"{self._what[0].upper()}{self._what[1:]} hides rows: "
            f"role {role} sees {seen} of about {stored:,}.",
            (
                Evidence(held, self.filter.sql),
                self.trail.ask(self.stop, _counting(self.stop)).shows(f"{role} sees {seen}."),
                *more,
            ),
            f"the policy {names}" if names else f"who may read {quote(self.stop.name)}",
            self.filter.role,
            self.filter.owner,
        )

    def _doubt(self) -> Doubt:
        hidden = (self.filter.stored or 0) - self._seen
        return Doubt(f"Whether the missing rows are among the {hidden:,} that {self._what} hides.")

    @property
    def _caps_time(self) -> bool:
        table = self.stop.table
        read = table.time.sql.find_all(exp.Column) if table.time_column else ()
        return any(column.name in self.filter.capped for column in read) and not self.filter.is_old

    @property
    def _seen(self) -> int:
        return _seen(self.trail, self.stop)

    @property
    def _what(self) -> str:
        names = series([quote(name) for name in self.filter.names], most=3)
        return f"{self.filter.kind}{f' ({names})' if names else ''} on {quote(self.stop.name)}"


def outcomes(
    trail: UpstreamTrail, start: Stop, check: Check | None, failure: Failure
) -> Iterator[Outcome]:
    """One for each table with a row policy, from the failing one upwards."""
    way = [start]
    for stop in way:
        if found := _filter(trail, stop, failure.since):
            yield _Suspect(trail, start, stop, found).judge(check, failure)
        for id in trail.graph.parents(stop.node.id):
            is_wanted = len(way) < MOST_TABLES and all(each.node.id != id for each in way)
            if is_wanted and (parent := trail.parent(stop, id)):
                way.append(parent)


def _filter(trail: UpstreamTrail, stop: Stop, since: datetime) -> RowFilter | None:
    warehouse, relation = stop.table.warehouse, stop.table.relation
    if relation.query:
        return None
    if isinstance(warehouse, Postgres):
        return postgres_policies.row_filter(warehouse, relation)
    if isinstance(warehouse, Snowflake):
        stored = snowflake_policies.stored_rows(warehouse, relation)
        hides_rows = stored is not None and _hides(stored, _seen(trail, stop))
        return snowflake_policies.row_filter(warehouse, relation, since, hides_rows=hides_rows)
    return None


def _hides(stored: int, seen: int) -> bool:
    return stored - seen > stored * _NOISE


def _seen(trail: UpstreamTrail, stop: Stop) -> int:
    return int(trail.ask(stop, _counting(stop)).rows[0]["visible_rows"])


def _counting(stop: Stop) -> exp.Select:
    return stop.select(count_rows().as_("visible_rows"))
