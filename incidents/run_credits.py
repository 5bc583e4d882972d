"""A receipt gains its runs' credits, once Snowflake's usage views have caught up."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from checks.credits.runs import RunCredits, of_run
from checks.watches import TableWatch
from core.clock import Interval
from core.errors import OutsideError
from incidents.context import Context
from incidents.events import Costed, RunCost, RunEnded, RunStarted
from incidents.model import Incident
from incidents.steps import RerunStep
from incidents.stored import history, records
from incidents.stored.history import Happening
from incidents.tasks import CountCredits
from store import jobs
from store.database import Transaction
from store.jobs import Later

_SKEW = timedelta(seconds=10)  # Between the orchestrator's clock and Snowflake's.
_AROUND = timedelta(hours=1)  # In which an invocation shows that it is not the run's.
_LONGEST_PAUSE = timedelta(hours=4)  # Each look wakes a warehouse.
_PATIENCE = timedelta(hours=24)  # Beyond the views' delay.


def expect(tx: Transaction, context: Context, incident: Incident) -> None:
    if context.cost and any(_runs(history.of(tx, incident.id))):
        due = tx.now + context.cost.delay
        jobs.enqueue(tx, CountCredits(incident.id, due + _PATIENCE), at=due)


def count(context: Context, job: CountCredits) -> None:
    with context.store.read() as tx:
        incident, happenings = records.get(tx, job.incident_id), history.of(tx, job.incident_id)
    if not (tracer := context.tracer) or _is_costed(happenings):
        return
    context.watches.lineage.recall(context.store)
    costs, hitch = [], None
    for started, during in _runs(happenings):
        tables, found = _mended(context, incident, started.step), RunCredits()
        try:
            works = tracer.works(Interval(during.start - _AROUND, during.end + _AROUND))
            found = of_run(works, during, _rebuilt(context, tables, started.step))
        except OutsideError as error:
            hitch = str(error)
        if found.queries or any(each.warehouse.name == tracer.warehouse for each in tables):
            costs.append(RunCost(started.step.job, found, started.shared_with))
    if tx.now < job.until and any(each.found.credits is None for each in costs):
        raise Later(min(tracer.delay, _LONGEST_PAUSE))
    with context.store.write() as tx:
        if costs and not _is_costed(history.of(tx, incident.id)):
            history.record(tx, context, records.get(tx, incident.id), Costed(tuple(costs), hitch))


def _is_costed(happenings: Sequence[Happening]) -> bool:
    return any(isinstance(each.event, Costed) for each in happenings)


def _runs(happenings: Sequence[Happening]) -> Iterator[tuple[RunStarted, Interval]]:
    """By the orchestrator's times, or failing those by the ledger's."""
    started = None
    for each in happenings:
        match each.event:
            case RunStarted() as event:
                started, start = event, each.at
            case RunEnded(run=run) if started:
                end = each.at
                if run and run.started_at and run.ended_at and not run.is_partial:
                    start, end = run.started_at, run.ended_at
                yield started, Interval(start - _SKEW, end + _SKEW)
                started = None


def _mended(context: Context, incident: Incident, step: RerunStep) -> list[TableWatch]:
    watches = map(context.watches.get, step.mends or incident.touched)
    return [watch for watch in watches if isinstance(watch, TableWatch)]


def _rebuilt(context: Context, tables: Sequence[TableWatch], step: RerunStep) -> set[str]:
    """The ids of the models that the run was for."""
    packages, nodes = {each.node.package for each in tables}, context.watches.graph.nodes.values()
    held = {node.id for node in nodes if node.name in step.builds and node.package in packages}
    return held | {each.node.id for each in tables}
