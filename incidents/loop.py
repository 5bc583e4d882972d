"""The loop.

    check → group → diagnose → propose → prove → approve → run → verify → receipt

A sweep takes the first five stages, and starts here. A person's click takes the sixth
(`approvals`), which enqueues the run (`repairs`), which enqueues the rest (`verification`).
The outside world is asked between transactions and never inside one, so a crash anywhere
leaves a state from which the next sweep goes on.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from msgspec import structs

from checks.measure import Measurement
from checks.results import Result, Status
from connectors.warehouses.meter import verifying
from core.errors import Fault
from incidents import checking, grouping, recovery
from incidents.context import Context
from incidents.model import Incident, State
from incidents.recovery import Rechecks
from incidents.stored import history, latest, records
from incidents.sweeping import blackouts, troubles, uneventful
from incidents.sweeping.building import Building
from incidents.tasks import Investigate, Sweep
from store import jobs
from store.jobs import Later

# How long a scheduled sweep waits out a lock, such as dbt's on a DuckDB file, before it says so.
_PATIENCE = timedelta(minutes=30)


def sweep(
    context: Context, names: Collection[str], *, repairing: int | None = None
) -> list[Result]:
    """Check these tables and streams as they are now, and act on what is found.

    An incident under repair is left alone, unless it is the repair itself that is `repairing`.
    """
    with verifying(repairing is not None):
        building = Building(context, repairing)
        measurement = building.defer(checking.check(context, names, afresh=True))
        _Sweep(context, measurement, building, repairing).act(afresh=True)
    return measurement.results


def sweep_what_is_due(context: Context, job: Sweep) -> None:
    if sweep_unless_locked(context, checking.due(context, job), since=job.tick):
        if job.after_lock:
            raise Later(context.poll)
        with context.store.write() as tx:
            jobs.enqueue(tx, structs.replace(job, after_lock=True), at=tx.now + context.poll)


def sweep_unless_locked(context: Context, names: Collection[str], *, since: datetime) -> bool:
    """Sweep what can be read. Returns whether the rest is locked, and still worth waiting for."""
    building = Building(context)
    measurement = checking.check(context, names)
    answered = [each for each in measurement.results if each.verdict.fault is not Fault.BUSY]
    waits = answered != measurement.results and context.store.clock() - since < _PATIENCE
    if waits:
        measurement = replace(measurement, results=answered)
    _Sweep(context, building.defer(measurement), building).act(afresh=False)
    return waits


def investigate(context: Context, job: Investigate) -> None:
    from incidents.diagnosing import Diagnosing

    def still_open() -> list[Incident]:
        with context.store.read() as tx:
            incident = records.get(tx, job.incident_id)
        is_watched = all(name in context.watches for name in incident.subjects)
        return (
            [incident] if incident.state is State.OPEN and incident.failing and is_watched else []
        )

    for incident in still_open():
        context.watches.lineage.update(context.store, context.focus(incident.subjects))
        stage = Diagnosing(context, context.diagnosis.limit)
        stage.diagnose([incident])
        stage.propose(still_open())  # Its diagnosis may have split it, or merged it away.


@dataclass(frozen=True)
class _Sweep:
    context: Context
    measurement: Measurement
    building: Building
    repairing: int | None = None

    def act(self, *, afresh: bool) -> None:
        was, rechecks = self._look_back()
        self.group(rechecks)
        building = self.measurement.subjects(Status.BUILDING)
        if incidents := [
            e for e in self._incidents() if not self._stands(e, was.get(e.id), building)
        ]:
            from incidents.diagnosing import Diagnosing  # No healthy sweep needs it.

            patience = self.context.diagnosis.patience
            stage = Diagnosing(self.context, patience, afresh, self.building.asked)
            stage.diagnose(filter(self._may_be_diagnosed, incidents))
            stage.propose(self._incidents())

    def _stands(self, incident: Incident, was_in: list[str] | None, building: set[str]) -> bool:
        """Probes of a table that is half built, or out of reach, must not overturn a diagnosis."""
        doubts = (each.doubt for each in incident.failing if each.subject == incident.subject)
        is_dark = any(doubt and blackouts.is_dark(self.context, doubt) for doubt in doubts)
        is_unsure = is_dark or incident.subject in building
        return bool(incident.diagnosis and is_unsure and incident.subjects == was_in)

    def _may_be_diagnosed(self, incident: Incident) -> bool:
        """An approved plan outlasts the changes that it asked for, and so does its cause."""
        if incident.state is State.OPEN or not incident.request:
            return True
        with self.context.store.read() as tx:
            return incident.request.plan.only_reruns or not history.has_begun(tx, incident)

    def _look_back(self) -> tuple[dict[int, list[str]], Rechecks]:
        """Each open incident's subjects so far, and how the rows that broke stand now."""
        context, incidents = self.context, self._incidents()
        failures = [failure for incident in incidents for failure in incident.failing]
        rechecks = recovery.recheck_passing(context, failures, self.measurement)
        # Tracing columns can take seconds, so it is done before the store is locked.
        failed = [each for each in self.measurement.results if each.status is Status.FAIL]
        if failed or failures:
            context.watches.blast_radius([*failed, *(failure.result for failure in failures)])
        return {each.id: each.subjects for each in incidents}, rechecks

    def group(self, rechecks: Rechecks) -> None:
        context = self.context
        eventful = uneventful.record(context, self.measurement, is_repair=bool(self.repairing))
        with context.store.write() as tx:
            results = latest.record(tx, eventful)
            grouping.group(tx, context, results, rechecks, self.repairing)
            troubles.review(tx, context)
            self.building.look_again_later(tx)

    def _incidents(self) -> list[Incident]:
        """The open incidents that this sweep has news of, and may act on."""
        with self.context.store.read() as tx:
            incidents = records.all_open(tx)
        measured = self.measurement.subjects()
        return [
            each
            for each in incidents
            if each.id == self.repairing or not each.state.is_held
            if each.failing and all(name in self.context.watches for name in each.subjects)
            if not each.diagnosis or not measured.isdisjoint(each.touched)
        ]
