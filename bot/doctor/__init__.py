"""`headwater doctor`: try everything that the configuration names, and say how to mend it."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from sqlglot import exp

from bot.doctor.finding import Finding, Grade, tried
from bot.doctor.slack import examine_slack
from bot.loading import loose_ends, manifest_notes
from checks.fitting import measure_fitted
from checks.measure import Known
from checks.results import CheckId, Result, Status
from checks.scanning.unmeasured import DOES_NOT_APPLY
from checks.watches import TableWatch, Watch
from connectors.orchestrators.base import Orchestrator
from connectors.pagerduty import Action, Service
from connectors.warehouses.base import Warehouse
from core.errors import Fault, HeadwaterError, OutsideError
from core.names import did_you_mean_table
from core.wording import count, quote, series
from incidents.context import Context
from store import jobs, ledger
from store.parking import Parked

__all__ = ["Finding", "Grade", "examine"]


_MOST_GAPS = 10  # Of one source, so that they do not bury what has to be mended.


_NO_ALERT = "headwater-doctor"


def examine(context: Context) -> Iterator[Finding]:
    yield tried("store", partial(_store, context))
    yield from _data(context)
    yield from _dbt(context)
    yield from _lineage(context)
    reruns = [w.rerun for w in context.watches.values() if isinstance(w, TableWatch) and w.rerun]
    named = (job for rerun in reruns for job in (rerun, *rerun.helpers.values()))
    for name, job in dict.fromkeys((each.orchestrator, each.job) for each in named):
        yield tried(f"job {job}", partial(_job, context.systems.orchestrators[name], job))
    for name, domain in context.domains.items():
        if domain.pagerduty:
            yield tried(f"paging for {name}", partial(_pager, domain.pagerduty))
    yield from examine_slack(context)


def _store(context: Context) -> str:
    context.store.migrate()
    with context.store.read() as tx:
        if flaw := ledger.first_flaw(tx, {}):
            raise HeadwaterError(f"{flaw} Restore it from a backup.")
        if failing := jobs.failing(tx) + len(jobs.unfinished(tx, Parked)):
            raise HeadwaterError(f"{count(failing, 'job')} cannot finish. See `headwater jobs`.")
    return context.store.url.get_backend_name()


def _data(context: Context) -> Iterator[Finding]:
    down = set()
    for name, warehouse in context.systems.warehouses.items():
        finding = tried(f"warehouse {name}", partial(_reach, warehouse))
        if finding.grade is not Grade.OK:
            down.add(warehouse)
        yield finding
    watches = [
        w
        for w in context.watches.values()
        if not (isinstance(w, TableWatch) and w.warehouse in down)
    ]
    results = measure_fitted(watches, context.store.clock, Known()).results
    for subject, message in loose_ends.misfits(results, context.watches):
        yield Finding(Grade.NOTE, subject, message)
    results = [each for each in results if not each.message.startswith(DOES_NOT_APPLY)]
    for watch in watches:
        yield from _watch(watch, [result for result in results if result.subject == watch.name])


def _watch(watch: Watch, results: list[Result]) -> Iterator[Finding]:
    subject = f"{'table' if isinstance(watch, TableWatch) else 'stream'} {watch.name}"
    unwell = [each for each in results if each.status is not Status.PASS or each.verdict.tolerated]
    is_missing = bool(results) and all(each.verdict.fault is Fault.MISSING for each in results)
    hint = _nearest_table(watch) if is_missing and isinstance(watch, TableWatch) else ""
    for status, message in dict.fromkeys((each.status, each.message) for each in unwell):
        yield Finding(Grade.MEND if status is Status.ERROR else Grade.NOTE, subject, message + hint)
    if results and not unwell:
        yield Finding(Grade.OK, subject, f"{count(len(results), 'check')} passed")
    if isinstance(watch, TableWatch):
        quiet = [_named(id) for id, check in watch.checks.items() if check.severity == "warn"]
        if quiet:
            yield Finding(Grade.NOTE, subject, f"Set to warn, and never to alert: {series(quiet)}.")


def _named(id: CheckId) -> str:
    return f"{id.kind} {quote(id.column)}" if id.column else id.kind


def _reach(warehouse: Warehouse) -> str:
    warehouse.query(exp.select("1"))
    return warehouse.dialect


def _nearest_table(watch: TableWatch) -> str:
    try:
        known = watch.warehouse.table_names(watch.relation.database)
    except OutsideError:
        return ""
    # A table that is listed under the very name is not missing for its spelling.
    return did_you_mean_table(watch.relation, [n for n in known if str(n) != str(watch.relation)])


def _dbt(context: Context) -> Iterator[Finding]:
    now = context.store.clock()
    for project in context.watches.origin.projects:
        subject = f"dbt {project.name}"
        if project.problem:
            yield Finding(
                Grade.NOTE if project.is_awaited else Grade.MEND, subject, project.problem
            )
        if not project.is_awaited:
            yield Finding(Grade.OK, subject, manifest_notes.summary(project, now))
            for loss in manifest_notes.losses(project, now):
                yield Finding(Grade.NOTE, subject, loss)
        for problem in manifest_notes.unreadable_results(project):
            yield Finding(Grade.MEND, subject, problem)


def _lineage(context: Context) -> Iterator[Finding]:
    watches = context.watches
    watches.lineage.update(context.store)
    for source, own in groupby(watches.lineage.gaps, key=itemgetter(0)):
        gaps = [gap for _, gap in own]
        if len(gaps) > _MOST_GAPS:
            gaps[_MOST_GAPS - 1 :] = [f"…and {count(len(gaps) - _MOST_GAPS + 1, 'more gap')}."]
        yield from (Finding(Grade.NOTE, f"lineage of {source}", gap) for gap in gaps)
    for name, message in (*loose_ends.unknown_to_dbt(watches), *loose_ends.unwatched(watches)):
        yield Finding(Grade.NOTE, f"lineage {name}", message)
    for subject, message in dict.fromkeys(watches.origin.notes):
        yield Finding(Grade.NOTE, subject, message)
    if unowned := manifest_notes.unowned(watches.graph):
        yield Finding(Grade.NOTE, "owners", unowned)


def _job(orchestrator: Orchestrator, job: str) -> str:
    if orchestrator.status(job).paused:
        raise HeadwaterError("It is paused, so no rerun is offered. Unpause it.")
    return "found"


def _pager(pager: Service) -> str:
    """PagerDuty drops the resolution of an alert that it does not have, so this wakes nobody."""
    pager.send(Action.RESOLVE, _NO_ALERT)
    pager.acknowledger(_NO_ALERT)
    return "PagerDuty takes events. Only a real page shows whom the key reaches"
