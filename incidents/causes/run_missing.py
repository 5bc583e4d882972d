"""The table's job is paused, has not run, or hangs."""

from contextlib import suppress
from datetime import datetime

from checks.settings import JobName
from connectors.orchestrators.base import JobStatus, Run, RunState
from core.clock import format_moment
from core.durations import format_duration, format_estimate
from core.errors import OutsideError
from core.wording import quote
from incidents.causes.shared.timing import began_while_it_worked, first_left_behind, stopped_with_it
from incidents.inquiry import Finding, Found, Inquiry, RuledOut
from incidents.model import Cause, Evidence
from incidents.sweeping.builds import Builder, builders, usual_length


def investigate(inquiry: Inquiry) -> Finding:
    for builder in builders(inquiry.context.watches, inquiry.watch.name):
        with suppress(OutsideError):  # That the table's own job cannot be asked is told below.
            if found := _hung(inquiry, builder):
                return found
    if not (rerun := inquiry.rerun):
        return None
    if not inquiry.lacks_rows:
        return inquiry.cannot_be("a missing run")
    status, job = inquiry.jobs.status(rerun), quote(rerun.job)
    if not status.complete:
        return None
    if not (finding := _absence(inquiry, status)):
        return RuledOut("a missing run", f"{job} is not paused, and has run")
    evidence = Evidence(f"{quote(rerun.orchestrator)} shows that {job} {finding}.", url=status.url)
    return _found(inquiry, rerun, status, f"{job} {finding}.", evidence)


def _hung(inquiry: Inquiry, builder: Builder) -> Found | None:
    status, job = inquiry.jobs.status(builder.job), quote(builder.job.job)
    if status.paused or not (stuck := _stuck(inquiry, builder, status)):
        return None
    run, since = stuck
    good = (each.started_at for each in status.runs if each.state is RunState.SUCCEEDED)
    is_overtaken = any(start and start > since for start in good)
    if is_overtaken or (not inquiry.lacks_rows and since > inquiry.incident.opened_at):
        return None
    length, usual = format_duration(inquiry.now - since), usual_length(status)
    how = f"running for {length}" if run.started_at else f"queued for at least {length}"
    usually = f"; it usually takes {format_estimate(usual)}" if usual else ""
    evidence = Evidence(f"Run {quote(run.id)} of {job} has not ended.", url=run.url)
    return _found(
        inquiry, builder.job, status, f"A run of {job} has been {how}{usually}.", evidence
    )


def _stuck(inquiry: Inquiry, builder: Builder, status: JobStatus) -> tuple[Run, datetime] | None:
    """A run that has outlasted its allowance, and since when. A queued one shows no time."""
    if (hung := builder.hung(status, inquiry.now)) and hung[0].started_at:
        return hung[0], hung[0].started_at
    waiting = builder.at_work(status, inquiry.now)
    deferred = min(filter(None, (f.result.deferred_since for f in inquiry.failures)), default=None)
    times = (moment for run in status.runs for moment in (run.started_at, run.ended_at) if moment)
    if not (waiting and deferred) or any(moment > deferred for moment in times):
        return None
    return None if any(run.started_at for run in waiting) else (waiting[-1], deferred)


def _found(
    inquiry: Inquiry, job: JobName, status: JobStatus, summary: str, evidence: Evidence
) -> Found:
    origin, node = f"{job.orchestrator}/{job.job}", first_left_behind(inquiry)
    cause = Cause("run_missing", inquiry.name_of(node), summary, (evidence,), origin, node=node.id)
    # Half a build can leave wrong rows, but whatever else explains them is likelier.
    return Found(cause, came_later=not inquiry.lacks_rows or began_while_it_worked(inquiry, status))


def _absence(inquiry: Inquiry, status: JobStatus) -> str | None:
    if status.paused:
        return "is paused"
    if not status.runs:
        return "has never run"
    last, due = status.runs[0], inquiry.rows_due_within
    if last.state is RunState.ACTIVE or not (ended := last.ended_at or last.started_at):
        return None
    is_overdue = (due and inquiry.now - ended > due) or stopped_with_it(inquiry, status, ended)
    return f"has not run since {format_moment(ended)}" if is_overdue else None
