"""Run checks. Nothing here raises: what cannot be measured is a result too."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TypeVar

from checks.past import Past
from checks.results import CheckId, Result, Status
from checks.scan import Purpose, Scope
from checks.scanning.examine import examine, notes_id
from checks.scanning.survey import Survey
from checks.tolerance import unless_worse
from checks.watches import MetricWatch, StreamWatch, TableWatch, Watch
from connectors.warehouses.base import Warehouse
from core.clock import Clock, Interval

T = TypeVar("T")

Columns = Mapping[str, Collection[str]]
"""The names of tables' columns, by `TableWatch.place`."""


@dataclass(frozen=True)
class Known:
    """What earlier sweeps have left for this one."""

    columns: Columns = field(default_factory=dict)
    """These tell a dropped column from a misspelled one."""
    pasts: Mapping[CheckId, Past] = field(default_factory=dict)

    def past(self, check: CheckId) -> Past:
        return self.pasts.get(check) or Past()


@dataclass
class Measurement:
    results: list[Result] = field(default_factory=list)
    columns: dict[str, Collection[str]] = field(default_factory=dict)
    """Of each table that was found."""
    memories: dict[CheckId, str] = field(default_factory=dict)
    """Those that have changed."""
    views: set[str] = field(default_factory=set)
    """The watches that are of one."""

    def add(self, other: "Measurement") -> None:
        self.results += other.results
        self.columns |= other.columns
        self.memories |= other.memories
        self.views |= other.views

    def by_subject(self, places: Mapping[str, str]) -> "dict[str, Measurement]":
        """`places` has each table's, by its name."""
        parts: dict[str, Measurement] = defaultdict(Measurement)
        for result in self.results:
            parts[result.subject].results.append(result)
        for check, memory in self.memories.items():
            parts[check.subject].memories[check] = memory
        for name, place in places.items():
            if place in self.columns:
                parts[name].columns[place] = self.columns[place]
        return parts

    def subjects(self, *statuses: Status) -> set[str]:
        """The tables and streams with a result in one of `statuses`, or with any result."""
        return {each.subject for each in self.results if not statuses or each.status in statuses}


def measure(watches: Iterable[Watch], clock: Clock, known: Known | None = None) -> Measurement:
    """Run every check of `watches`."""
    known, measurement = known or Known(), Measurement()
    tables = []
    for watch in watches:
        match watch, clock():
            case TableWatch(), _:
                tables.append(watch)
            case StreamWatch(checks=[id]), now:
                measurement.results.append(Result(id, watch.probe(now), now))
            case MetricWatch(checks=[id]), now:
                verdict = unless_worse(watch.feed.judge(now, known.past(id)), known.past(id))
                measurement.results.append(Result(id, verdict, now))
    for measured in side_by_side(partial(_measure_table, clock=clock, known=known), tables):
        measurement.add(measured)
    return measurement


def side_by_side(
    read: Callable[[TableWatch, Survey], T], watches: Iterable[TableWatch]
) -> Iterator[T]:
    """Read as many tables at once as their warehouse allows."""
    tables: dict[Warehouse, list[TableWatch]] = defaultdict(list)
    for watch in watches:
        tables[watch.warehouse].append(watch)
    for warehouse, own in tables.items():
        with warehouse.in_use(), ThreadPoolExecutor(warehouse.concurrency, "measure") as pool:
            survey = Survey(place for watch in own for place in watch.places)
            # Each thread is told, through the context, whether it is verifying a repair.
            ahead = deque(pool.submit(copy_context().run, read, watch, survey) for watch in own)
            while ahead:
                yield ahead.popleft().result()


def recheck(
    watch: TableWatch,
    id: CheckId,
    broken: Interval,
    now: datetime,
    past: Past | None = None,
    survey: Survey | None = None,
) -> list[Result]:
    """Run one check again over the interval that broke, and apart from that over later rows."""
    check, past = watch.checks[id], past or Past()
    if not check.rechecks or watch.time_column is None:
        return []
    survey = survey or Survey([watch.places[0], *check.places])
    scopes = {
        Purpose.BROKEN: Scope(now, broken.start, broken.end, Purpose.BROKEN),
        Purpose.LATER: Scope(now, broken.end, None, Purpose.LATER),
    }
    results = []
    for purpose in check.rechecks:
        verdict = examine(watch, survey, scopes[purpose], {id: past}).verdicts[id]
        if (purpose, verdict.status) != (Purpose.LATER, Status.NO_DATA):  # None need have come.
            results.append(Result(id, verdict, now))
    return results


def _measure_table(watch: TableWatch, survey: Survey, clock: Clock, known: Known) -> Measurement:
    now = clock()
    scope = watch.scope(now)
    pasts = {id: known.past(id) for id in watch.checks}
    seen, notes = known.columns.get(watch.place), known.past(notes_id(watch))
    found = examine(watch, survey, scope, pasts, seen, notes)
    results = [Result(id, found.verdicts[id], now, watch.fingerprint) for id in watch.checks]
    columns = {} if found.columns is None else {watch.place: found.columns}
    return Measurement(results, columns, found.memories, {watch.name} if found.is_view else set())
