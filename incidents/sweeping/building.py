"""Defer judgement, for a bounded time, of what was measured while its table was being built.

Orchestrators are asked after the measurement, and only where their answer could change something.
A wait is counted from `Result.deferred_since`, so it lasts through restarts and runs that overlap.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from msgspec import structs

from checks.measure import Measurement
from checks.results import CheckId, Result, Status, Verdict
from checks.scanning.examine import notes_id
from checks.scanning.unmeasured import DOES_NOT_APPLY
from checks.settings import JobName
from checks.watches import TableWatch
from connectors.orchestrators.base import JobStatus, Run
from core.clock import format_moment
from core.errors import Fault
from core.wording import quote
from incidents.attention import mutes
from incidents.context import Context
from incidents.events import RunEnded
from incidents.inquiry import Jobs
from incidents.stored import history, latest, pasts, records
from incidents.sweeping.builds import Builder, builders
from incidents.tasks import AwaitBuild
from store import jobs
from store.database import Transaction

_SECONDS_TO_ANSWER = 5  # For all orchestrators together. One that is well needs less than one.
_ASKED_AT_ONCE = 8
_SKEW = timedelta(seconds=30)  # By which an orchestrator's clock may be ahead.
_BUILD_FAULTS = (Fault.MISSING, Fault.BUSY)  # A table is being swapped, or its file is locked.

_Statuses = Mapping[JobName, JobStatus]


@dataclass(frozen=True)
class _Wait:
    builder: Builder
    run: Run
    until: datetime


class Building:
    """One sweep's view of the builds around it. Make it before anything is measured."""

    def __init__(self, context: Context, repairing: int | None = None) -> None:
        self.context, self.repairing = context, repairing
        self.asked = Jobs(context.systems)
        self._began = context.store.clock()
        self._awaited: dict[tuple[Builder, datetime], set[str]] = defaultdict(set)

    def defer(self, measurement: Measurement) -> Measurement:
        """With `building` for each verdict that a build may explain, and nothing learnt in one."""
        measurement = self._sparing_the_muted(measurement)
        if not self.context.systems.orchestrators:
            return measurement
        with self.context.store.read() as tx:
            known_bad = _known_to_fail(tx, measurement.subjects())
            unwell = (each.check for each in measurement.results if _is_unwell(each))
            # Nothing else can have to wait.
            last = latest.of_checks(tx, {*unwell, *known_bad, *measurement.memories})
            rerun_ended = _end_of_rerun(tx, self.repairing)
        news = {r.check for r in measurement.results if _is_news(r, last.get(r.check), known_bad)}
        own = {
            id: self._builders(id) for id in (*news, *filter(self._learns, measurement.memories))
        }
        statuses = self._ask({builder.job for each in own.values() for builder in each})

        now, results, waiting = self.context.store.clock(), [], set()
        for result in measurement.results:
            id, before = result.check, last.get(result.check)
            since = max(filter(None, [_waited_since(before, result) or now, rerun_ended]))
            waits = self._waits(own.get(id, []), statuses, since, now)
            longest = max(waits, key=lambda each: each.until, default=None)
            if longest and now < longest.until:
                waiting.add(id)
                self._awaited[longest.builder, longest.until].add(id.subject)
                verdict = _deferred(result, longest) if id in news else result.verdict
                held = structs.replace(result, verdict=verdict, deferred_since=since)
                results.append(structs.replace(held, passed_before=_passed(before)))
            else:
                # A wait that has run out stays so, or a job that never rests would start another.
                spent = since if longest and id in news else None
                results.append(structs.replace(_dated(result, before), deferred_since=spent))
        return self._forgetting(replace(measurement, results=results), waiting)

    def look_again_later(self, tx: Transaction) -> None:
        for (builder, until), names in self._awaited.items():
            named, tables = builder.job, tuple(sorted(names))
            job = AwaitBuild(named.orchestrator, named.job, builder.deadline, until, tables)
            if not jobs.is_waiting(tx, job):
                jobs.enqueue(tx, job, at=min(tx.now + self.context.poll, until))

    def _sparing_the_muted(self, measurement: Measurement) -> Measurement:
        """What a table shows during maintenance is no more its normal than half a build is."""
        with self.context.store.read() as tx:
            muted = mutes.muted(tx, self.context.watches)
        checks = {each.check for each in measurement.results if each.subject in muted}
        return self._forgetting(measurement, set(filter(self._learns, checks)))

    def _forgetting(self, measurement: Measurement, checks: set[CheckId]) -> Measurement:
        watches = (self.context.watches.get(id.subject) for id in checks)
        tables = {each for each in watches if isinstance(each, TableWatch)}
        ids, places = checks | set(map(notes_id, tables)), {each.place for each in tables}
        return replace(
            measurement,
            columns={at: names for at, names in measurement.columns.items() if at not in places},
            memories={id: kept for id, kept in measurement.memories.items() if id not in ids},
        )

    def _learns(self, id: CheckId) -> bool:
        """A last scan is void once its table changes, and dbt's tests remember only a time."""
        watch = self.context.watches.get(id.subject)
        check = watch.checks.get(id) if isinstance(watch, TableWatch) else None
        return check is not None and not getattr(check, "origin", None)

    def _builders(self, id: CheckId) -> list[Builder]:
        """Of every table that a check reads."""
        watches = self.context.watches
        watch = watches.get(id.subject)
        if not (isinstance(watch, TableWatch) and (check := watch.checks.get(id))):
            return []
        nodes = (watches.graph.find(each.name, each.warehouse.name) for each in check.places)
        read = [watch, *(other for node in nodes if node and (other := watches.at(node)))]
        return [builder for each in read for builder in builders(watches, each.name)]

    def _ask(self, names: Collection[JobName]) -> _Statuses:
        """Of those that answer in time. The tables of the others are judged as usual."""
        pool = ThreadPoolExecutor(_ASKED_AT_ONCE, "builds")
        asked = {pool.submit(self.asked.status, name): name for name in names}
        answered, _ = wait(asked, _SECONDS_TO_ANSWER)
        pool.shutdown(wait=False, cancel_futures=True)
        return {asked[each]: each.result() for each in answered if not each.exception()}

    def _waits(
        self, own: list[Builder], statuses: _Statuses, since: datetime, now: datetime
    ) -> Iterator[_Wait]:
        for builder in (each for each in own if each.job in statuses):
            status = statuses[builder.job]
            allowance = builder.allowance(status)
            for run in builder.at_work(status, now):
                yield _Wait(builder, run, min(run.started_at or since, since) + allowance)
            for run in status.runs:
                if run.ended_at and self._began < run.ended_at <= now + _SKEW:
                    yield _Wait(builder, run, since + allowance)


def _is_unwell(result: Result) -> bool:
    """In a way that could be a build's doing, as an outage could not."""
    if result.status is Status.ERROR:
        return result.verdict.fault in _BUILD_FAULTS
    return result.status is not Status.PASS


def _is_news(result: Result, before: Result | None, known_bad: Collection[CheckId]) -> bool:
    """Whether it would raise or end an alarm, and could be a build's doing."""
    match result.status:
        case Status.FAIL:
            return True
        case Status.ERROR:  # A trouble that has been told of would end, and be told again.
            return _is_unwell(result) and not (before and before.status is Status.ERROR)
        case Status.NO_DATA:
            return not result.message.startswith(DOES_NOT_APPLY)
    return result.check in known_bad and not result.verdict.tolerated


def _known_to_fail(tx: Transaction, subjects: Collection[str]) -> set[CheckId]:
    """Half a table may lack the bad rows. Its pass must end no incident and no acceptance."""
    failing = {failure.check for each in records.all_open(tx) for failure in each.failing}
    return failing | pasts.tolerated(tx, subjects)


def _end_of_rerun(tx: Transaction, incident: int | None) -> datetime | None:
    """A repair's wait for other runs begins when its own has ended."""
    ends = history.timeline(tx, incident, RunEnded) if incident else []
    return max((at for _, at in ends), default=None)


def _waited_since(before: Result | None, result: Result) -> datetime | None:
    """A failure gets its full wait, however long its baseline has been waiting to learn."""
    if before is None or (before.status is Status.PASS and result.status is not Status.PASS):
        return None
    return before.deferred_since


def _passed(before: Result | None) -> bool:
    return before is not None and before.last_passed


def _deferred(result: Result, wait: _Wait) -> Verdict:
    id, run = result.check, wait.run
    check = f"{id.kind} of {quote(id.column)} in" if id.column else f"{id.kind} of"
    doing = (
        "has just ended" if run.ended_at else "is in progress" if run.started_at else "is queued"
    )
    message = (
        f"Run {quote(run.id)} of {quote(wait.builder.job.job)} {doing}, so {check} "
        f"{quote(id.subject)} is judged after it, by {format_moment(wait.until)} at the latest"
    )
    return Verdict(Status.BUILDING, message, aspect=result.verdict.aspect, url=run.url)


def _dated(result: Result, before: Result | None) -> Result:
    """Where the data does not show when a failure began, it was when it was first deferred."""
    if result.status is not Status.FAIL or result.verdict.since or not before:
        return result
    since = before.deferred_since if before.status is Status.BUILDING else None
    return structs.replace(result, verdict=structs.replace(result.verdict, since=since))
