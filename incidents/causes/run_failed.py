"""The table's job failed for good. The orchestrator is the witness, or failing that dbt."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from checks.settings import Rerun
from connectors.orchestrators.base import JobStatus, Run, RunState
from core.clock import format_moment
from core.errors import Mistake, OutsideError
from core.wording import quote, series
from incidents.causes.shared.timing import began_while_it_worked, first_left_behind
from incidents.events import RunEnded
from incidents.inquiry import Finding, Found, Inquiry, RuledOut, Unchecked
from incidents.model import Cause, Evidence
from incidents.stored import history
from lineage.dbt.runs import DbtRun, last_run
from lineage.model import Node

_SUSPECT = "a failed run"
_MOST_TASKS = 3
_SKEW = timedelta(minutes=5)  # Between the clocks of the orchestrator and of its worker.


def investigate(inquiry: Inquiry) -> Finding:
    rerun = inquiry.rerun
    try:
        if rerun and (status := inquiry.jobs.status(rerun)).complete:
            return _by_orchestrator(inquiry, rerun, status)
    except OutsideError:
        if isinstance(finding := _by_dbt(inquiry), Found):
            return finding
        raise
    finding = _by_dbt(inquiry)
    if rerun and not isinstance(finding, Found | RuledOut):
        lack = f"{quote(rerun.orchestrator)} keeps no history of {quote(rerun.job)}."
        return Unchecked(f"{lack} {finding.reason}" if finding else lack)
    return finding


def _by_orchestrator(inquiry: Inquiry, rerun: Rerun, status: JobStatus) -> Finding:
    job = quote(rerun.job)
    # A run in progress may yet mend things, but does not undo the failure before it.
    ended = [run for run in status.runs if run.state is not RunState.ACTIVE]
    theirs = [run for run in ended if not _failed_in_a_repair(inquiry, run)]
    before = (inquiry.whole or inquiry).incident.diagnosis
    if theirs[:1] != ended[:1] and before and before.cause.kind == "run_failed":
        return Found(before.cause)  # The repair has written over the record of it.
    if not (last := next(iter(theirs), None)):
        return None
    if last.state is RunState.SUCCEEDED:
        return RuledOut(_SUSPECT, f"the last run of {job} succeeded")
    if not inquiry.lacks_rows:  # Wrong rows are a run's doing only if it was at work just then.
        if last.ended_at and last.ended_at < inquiry.since:
            return RuledOut(_SUSPECT, f"{job} last failed before the fault began")
        if not last.started_at or last.started_at > inquiry.since:
            return Unchecked(
                f"Why the last run of {job} failed{_when(last.ended_at)}. It started after the "
                "first wrong row, so it may be the fault's effect and not its cause."
            )
    tasks = [quote(task) for task in _failed_tasks(inquiry, rerun, last)]
    at = f" in {series(tasks, most=_MOST_TASKS)}" if tasks else ""
    evidence = [Evidence(f"Run {quote(last.id)} of {job} failed{at}.", url=last.url)]
    node = first_left_behind(inquiry)
    # Only results that were written during this run say why it failed.
    runs, problems = _dbt_runs(inquiry, since=last.started_at or inquiry.since)
    evidence += map(Evidence, problems)
    for run in runs:
        is_its_own = not last.ended_at or run.metadata.generated_at <= last.ended_at + _SKEW
        if is_its_own and (model := _failed_model(inquiry, run)):
            node, at = model, f"{at} on {quote(model.name)}"
            evidence.append(_status_of(model))
            break
    summary = f"The last run of {job} failed{at}{_when(last.ended_at)}."
    found = _found(inquiry, node, summary, evidence, origin=f"{rerun.orchestrator}/{rerun.job}")
    return replace(found, came_later=began_while_it_worked(inquiry, status))


def _failed_in_a_repair(inquiry: Inquiry, run: Run) -> bool:
    """Tasks that Headwater has cleared fail in a run of the team's, to which the repair links."""
    if not (run.state is RunState.FAILED and run.url and run.started_at):
        return False
    with inquiry.context.store.read() as tx:
        past = history.of(tx, inquiry.incident.id)
    return any(
        own.state is RunState.FAILED and own.url == run.url and run.started_at <= each.at + _SKEW
        for each in past
        if isinstance(each.event, RunEnded) and (own := each.event.run)
    )


def _failed_tasks(inquiry: Inquiry, rerun: Rerun, run: Run) -> list[str]:
    orchestrator = inquiry.context.systems.orchestrators[rerun.orchestrator]
    try:
        return inquiry.once((rerun.job, run), partial(orchestrator.failed_tasks, rerun.job, run.id))
    except OutsideError:  # The run has failed all the same.
        return []


def _by_dbt(inquiry: Inquiry) -> Finding:
    node = inquiry.watch.node
    runs, problems = _dbt_runs(inquiry, since=inquiry.since)
    for run in runs:
        when = _when(run.metadata.generated_at)
        if run.statuses.get(node.id) == "success":
            return RuledOut(_SUSPECT, f"dbt built {quote(node.name)}{when}")
        if model := _failed_model(inquiry, run):
            summary = f"The last dbt run failed on {quote(model.name)}{when}."
            return _found(inquiry, model, summary, [_status_of(model)], origin=model.id)
    return Unchecked(" ".join(problems)) if problems else None


def _dbt_runs(inquiry: Inquiry, since: datetime) -> tuple[list[DbtRun], list[str]]:
    """The runs, and why any could not be read. An older file may be from anyone's laptop."""
    runs, problems = [], []
    for manifest in inquiry.context.manifests:
        try:
            if (run := last_run(manifest)) and run.metadata.generated_at >= since:
                runs.append(run)
        except Mistake as mistake:
            problems.append(str(mistake))
    return runs, problems


def _failed_model(inquiry: Inquiry, run: DbtRun) -> Node | None:
    """A model that dbt does not build keeps its old rows: it falls behind, and is not wrong."""
    node, statuses = inquiry.watch.node, run.statuses
    if statuses.get(node.id, "success") == "success" or not inquiry.lacks_rows:
        return None
    above = (node, *inquiry.context.watches.graph.upstream(node.id))
    return next((each for each in above if statuses.get(each.id) == "error"), None)


def _status_of(model: Node) -> Evidence:
    return Evidence(f"dbt's `run_results.json` gives {quote(model.name)} the status `error`.")


def _found(
    inquiry: Inquiry, node: Node, summary: str, evidence: list[Evidence], origin: str
) -> Found:
    table = inquiry.name_of(node)
    return Found(Cause("run_failed", table, summary, tuple(evidence), origin, node=node.id))


def _when(moment: datetime | None) -> str:
    return f", {format_moment(moment)}" if moment else ""
