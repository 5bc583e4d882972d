"""When a failure is over. Only data says so: the check passes, and so do the rows that broke."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import structs

from checks.kinds.base import Check
from checks.measure import Measurement, recheck, side_by_side
from checks.past import Past
from checks.results import CheckId, Result, Status
from checks.scanning.survey import Survey
from checks.scanning.unmeasured import DOES_NOT_APPLY
from checks.watches import CreditsWatch, TableWatch
from core.clock import Interval
from incidents.context import Context
from incidents.model import Failure, Incident
from incidents.stored import pasts

Rechecks = dict[tuple[CheckId, Interval | None], Sequence[Result]]
"""By check, and by the broken interval that was measured."""


def recheck_passing(
    context: Context, failures: Iterable[Failure], measurement: Measurement
) -> Rechecks:
    """Go back to the broken interval of each failure whose check now passes."""
    passing = {result.check for result in measurement.results if result.status is Status.PASS}
    mended = [failure for failure in failures if failure.check in passing]
    rechecks: Rechecks = {(failure.check, failure.broken): [] for failure in mended}
    dated = defaultdict(list)
    for failure in mended:
        if failure.broken:
            dated[failure.subject].append((failure.check, failure.broken))
    if not dated:
        return rechecks
    with context.store.read() as tx:
        known = pasts.of(tx, dated)

    def past(id: CheckId) -> Past:
        stored = known.get(id, Past())
        return Past(measurement.memories.get(id, stored.memory), stored.acceptances)

    def go_back(table: TableWatch, survey: Survey) -> Rechecks:
        return {
            (id, broken): recheck(table, id, broken, context.store.clock(), past(id), survey)
            for id, broken in dated[table.name]
        }

    tables = (each for name in dated if isinstance(each := context.watches[name], TableWatch))
    for found in side_by_side(go_back, tables):
        rechecks |= found
    return rechecks


def recheck_wished(context: Context, incident: Incident) -> tuple[Result, ...]:
    """Measure a backfill's own interval, which a sweep's window may not reach."""
    if not (incident.wish and (interval := incident.wish.interval)):
        return ()
    with context.store.read() as tx:
        known = pasts.of(tx, incident.touched)
    return tuple(
        _backfilled(result)
        for table in map(context.watches.get, incident.touched)
        if isinstance(table, TableWatch)
        for id, check in table.checks.items()
        if _learns(check) or id.kind != "row_count"  # Its fixed limits are for one whole window.
        for result in recheck(table, id, interval, tx.now, known.get(id))[:1]
        if not result.message.startswith(DOES_NOT_APPLY)
        if not (_learns(check) and result.status in (Status.LEARNING, Status.NO_DATA))
    )


def _learns(check: Check) -> bool:
    """Then it may have no baseline for an old interval, or no whole bucket in a short one."""
    from checks.series.check import SeriesCheck  # Only a configuration with one loads it at start.

    return isinstance(check, SeriesCheck) and check.learns


def _backfilled(result: Result) -> Result:
    message = result.message.replace("the broken interval", "the backfilled interval")
    return structs.replace(result, verdict=structs.replace(result.verdict, message=message))


def begin(result: Result) -> Failure:
    return Failure(result, result.verdict.since or result.measured_at, result.verdict.broken)


def follow(context: Context, failure: Failure, result: Result, rechecks: Rechecks) -> Failure:
    """An open failure, after its check's next result."""
    if result.status is Status.BUILDING:
        return failure
    if result.status is Status.FAIL:
        watch, broken, also = context.watches[result.subject], failure.broken, result.verdict.broken
        if broken and also and isinstance(watch, TableWatch):
            broken = watch.checks[result.check].widen(broken, also)
        elif broken and also and isinstance(watch, CreditsWatch):
            broken |= also
        return Failure(result, failure.since, broken or also)
    if result.status is not Status.PASS:
        return structs.replace(failure, doubt=result)
    if (failure.check, failure.broken) not in rechecks:  # It changed while this sweep measured.
        return failure
    again = rechecks[failure.check, failure.broken]
    doubt = next((each for each in again if each.status is not Status.PASS), None)
    return structs.replace(failure, doubt=doubt, mended=() if doubt else (*again, result))
