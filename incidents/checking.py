"""The loop's first stage: decide what to measure, and measure it."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace

from msgspec import structs

from checks.fitting import measure_fitted
from checks.measure import Known, Measurement
from checks.results import Result, Status
from checks.watches import CreditsWatch, DataWatch, InspectionWatch, TableWatch, Watch
from checks.watchlist import Watchlist
from core.errors import Fault
from incidents.context import Context
from incidents.stored import latest, pasts, records
from incidents.tasks import Sweep
from store import documents

_REFUSALS = (Fault.REFUSED, Fault.MISSING)
_VIEWS_READ = "day on which views were read"


def due(context: Context, job: Sweep) -> list[str]:
    """What is on the job's schedule, and has not been measured as configured since its tick."""
    watches = [watch for watch in context.scheduled if job.covers(watch)]
    with context.store.read() as tx:
        settled = {
            result.check
            for result in latest.one_by_one(tx, [watch.name for watch in watches])
            if result.measured_at >= job.tick and (result.status is Status.PASS or not job.at_start)
            if result.fingerprint == context.watches[result.subject].fingerprint
        }
    if context.watches.origin.has_tests:
        from incidents.sweeping import dbt_results

        settled |= dbt_results.standing(context, [watch.name for watch in watches])
    return [watch.name for watch in watches if not settled.issuperset(watch.checks)]


def check(context: Context, names: Collection[str], *, afresh: bool = False) -> Measurement:
    """Measure `names`, and then whatever else it takes to group their failures rightly.

    `afresh` takes dbt's word only for what Headwater cannot measure.
    """
    watches = copy(context.watches)  # As they are now. A new manifest may come meanwhile.
    asked = [watches[name] for name in names if name in watches]
    billed = {each: each.meter.billed for each in context.systems.warehouses.values()}
    data = [watch.name for watch in asked if isinstance(watch, DataWatch)]
    measurement = _measure_with_relatives(context, watches, data, afresh)
    measurement.results += _look_into_topics(context, asked)
    measurement.results = [r for r in measurement.results if context.watches.has_check(r.check)]
    if any(not watches[name].node.is_from_dbt for name in measurement.views):
        _read_views_daily(context, watches, names)
    if watches.origin.projects or any(watches.graph.parents(w.node.id) for w in watches.values()):
        from incidents.versions.recording import record  # Without lineage nothing needs it.

        is_away = any(r.verdict.fault and r.verdict.fault.passes for r in measurement.results)
        awake = [each for each, was in billed.items() if each.meter.billed > was and not is_away]
        record(context, watches, awake)
    return measurement


def _measure_with_relatives(
    context: Context, watches: Watchlist, wanted: list[str], afresh: bool
) -> Measurement:
    """A failure may start further up, and a recovery may have reached further down."""
    with context.store.read() as tx:
        incidents = records.all_open(tx)
    measurement = Measurement()
    while wanted:
        measurement.add(_measure(context, [watches[name] for name in wanted], afresh))
        done, failing = measurement.subjects(), measurement.subjects(Status.FAIL)
        if incidents or failing:
            watches.lineage.update(context.store, context.focus(done))
        related = [watch.name for watch in watches.upstream(*failing)]
        passing = {each.check for each in measurement.results if each.status is Status.PASS}
        for incident in incidents:
            if any(failure.check in passing for failure in incident.failing):
                related += incident.subjects
        wanted = [name for name in dict.fromkeys(related) if name in watches and name not in done]
    return measurement


def _look_into_topics(context: Context, watches: Collection[Watch]) -> list[Result]:
    """Chores and credits. No lineage leads from them to anything else."""
    inspections = [watch for watch in watches if isinstance(watch, InspectionWatch)]
    spenders = [watch for watch in watches if isinstance(watch, CreditsWatch)]
    results = []
    if inspections:
        from incidents.chores.finding import inspect

        results += [inspect(context, watch) for watch in inspections]
    if (every := any(watch.name == CreditsWatch.EVERY for watch in inspections)) or spenders:
        from incidents.cost import watching

        results += watching.measure(context, spenders, every=every)
    return results


def _read_views_daily(context: Context, watches: Watchlist, names: Collection[str]) -> None:
    """A replaced view's SQL is gone for good, so it has to be read while all is well."""
    today = context.store.clock().date().isoformat().encode()
    last = documents.get(context.store, _VIEWS_READ)
    if not last or last.content != today:
        documents.put(context.store, _VIEWS_READ, today)
        watches.lineage.update(context.store, context.focus(names))


def _measure(context: Context, watches: list[Watch], afresh: bool) -> Measurement:
    places = [watch.place for watch in watches if isinstance(watch, TableWatch)]
    with context.store.read() as tx:
        known = Known(latest.columns(tx, places), pasts.of(tx, [watch.name for watch in watches]))
    measured = _measure_unless_dbt_has(context, watches, known, afresh)
    if refused := [each for each in measured.results if each.verdict.fault in _REFUSALS]:
        from incidents.probing.changes.unreadable_views import explained

        failures = explained(context, refused, known)
        measured.results = [failures.get(each.check, each) for each in measured.results]
    return measured


def _measure_unless_dbt_has(
    context: Context, watches: list[Watch], known: Known, afresh: bool
) -> Measurement:
    if not context.watches.origin.has_tests:
        return measure_fitted(watches, context.store.clock, known)
    from incidents.sweeping import dbt_results  # Only what needs it pays for its import.

    take = dbt_results.irreplaceable if afresh else dbt_results.unused
    reported = {result.check: result for result in take(context, [w.name for w in watches])}
    rest = [
        replace(watch, checks={id: c for id, c in watch.checks.items() if id not in reported})
        if isinstance(watch, TableWatch)
        else watch
        for watch in watches
    ]
    measurement = measure_fitted([w for w in rest if w.checks], context.store.clock, known)
    found = reported | {result.check: result for result in measurement.results}
    measurement.results = [
        structs.replace(found[id], fingerprint=watch.fingerprint)
        for watch in watches
        for id in watch.checks
        if id in found
    ]
    return measurement
