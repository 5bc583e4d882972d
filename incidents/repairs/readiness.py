"""Look again before a step. An approval can be hours old, and the world may have moved on."""

from dataclasses import dataclass

from checks.results import Status
from connectors.orchestrators.base import Run
from core.wording import quote
from incidents import loop, plans, proposals
from incidents.context import Context
from incidents.directory import Refusal
from incidents.inquiry import Jobs
from incidents.model import Incident, Request
from incidents.plans import wished
from incidents.steps import OwnerStep, Plan, RerunStep, Step
from incidents.stored import records


@dataclass(frozen=True)
class Needed:
    """The step to take. One before the present step has left its own table broken."""

    step: int


@dataclass(frozen=True)
class Healed:
    pass


@dataclass(frozen=True)
class NotYet:
    """The job is running already, or the data cannot be measured."""

    behind: Run | None = None


@dataclass(frozen=True)
class Pointless:
    reason: str


Readiness = Needed | Healed | NotYet | Pointless


def look_again(context: Context, request: Request, step: int) -> Readiness:
    with context.store.read() as tx:
        incident = records.get(tx, request.incident_id)
    if incident.wish:
        return _as_wished(context, incident, request.plan, step)
    results = loop.sweep(context, incident.subjects, repairing=request.incident_id)
    with context.store.read() as tx:
        incident = records.get(tx, request.incident_id)
    plan = request.plan
    if not (incident.failing or plan.owes(step)):
        return Healed()
    # What a later step's owner has to mend may be gone meanwhile.
    awaits_owner = step and any(isinstance(each, OwnerStep) for each in plan.steps[step + 1 :])
    doubts = (each.doubt for each in incident.failing if each.doubt)
    if not awaits_owner and any(doubt.status is Status.ERROR for doubt in doubts):
        return NotYet()
    building = {each.check for each in results if each.status is Status.BUILDING}
    if step and any(each.check in building for each in incident.failing):
        return NotYet()  # Whether the steps so far have mended it does not show yet.
    return _under_way(context, incident, plan, step) if step else _at_first(context, incident, plan)


def _as_wished(context: Context, incident: Incident, plan: Plan, step: int) -> Readiness:
    """No data can make a wish needless. But the models may have changed since it was planned."""
    try:
        drafted = wished.draft(context, incident, Jobs(context.systems)).plan
    except Refusal as refusal:
        return Pointless(str(refusal))
    if reason := lapse(context, plan, plan.steps[step]):
        return Pointless(reason)
    is_same = step or (drafted and drafted.hash == plan.hash)
    return Needed(step) if is_same else Pointless("The plan has changed since it was approved.")


def _left_broken(incident: Incident, plan: Plan, step: int) -> int | None:
    """The first step before this one whose own table still fails. Going on would copy the fault."""
    proof = incident.diagnosis.proof if incident.diagnosis else None
    if proof and proof.is_partial:  # That table was approved to keep its other fault.
        return None
    before = enumerate(plan.steps[:step])
    return next((n for n, each in before if _mends_what_fails(each, incident)), None)


def _at_first(context: Context, incident: Incident, plan: Plan) -> Readiness:
    """Nothing has been done yet, so a plan that is drafted now has to agree."""
    if drafted := proposals.offer(context, incident):
        approved = [each.identity for each in plan.steps]
        first, *later = drafted.steps
        jobs = {each.job for each in plan.steps if isinstance(each, RerunStep)}
        rescoped = [each for each in later if isinstance(each, RerunStep) and each.job in jobs]
        if all(each.identity in approved for each in (first, *rescoped)):
            return Needed(approved.index(first.identity))
    return Pointless(incident.obstacle or "The plan has changed since it was approved.")


def _under_way(context: Context, incident: Incident, plan: Plan, step: int) -> Readiness:
    """A plan outlasts what it has itself changed, such as the tables that it has healed."""
    if (earlier := _left_broken(incident, plan, step)) is not None:
        return Needed(earlier)
    present = plan.steps[step]
    if plan.only_reruns and not present.is_owed:
        if incident.obstacle and not plan.owes(step):
            return Pointless(incident.obstacle)
        if not _may_help(present, incident):
            later = (n for n in range(step, len(plan.steps)) if _may_help(plan.steps[n], incident))
            return Needed(next(later, 0))
    if reason := lapse(context, plan, present):
        return Pointless(reason)
    tables = plans.rebuilt(context.watches, incident)
    waits = isinstance(present, RerunStep) and plans.stalled_upstream(context, tables)
    return NotYet() if waits else Needed(step)


def _mends_what_fails(step: Step, incident: Incident) -> bool:
    return isinstance(step, RerunStep) and not set(step.mends).isdisjoint(incident.subjects)


def _may_help(step: Step, incident: Incident) -> bool:
    is_on_the_way = isinstance(step, RerunStep) and not step.mends and bool(incident.failing)
    return step.is_owed or is_on_the_way or _mends_what_fails(step, incident)


def lapse(context: Context, plan: Plan, step: Step) -> str | None:
    """Why the configuration as it is now no longer stands behind a step's approval."""
    domain = context.domain(plan.domain)
    if not domain.acts:
        return f"Domain {quote(plan.domain)} no longer lets Headwater act."
    if not set(step.approvers) <= set(domain.approvers):
        return f"The approvers of {quote(plan.domain)} have changed since it was approved."
    if isinstance(step, RerunStep) and not plans.is_configured(context, plan.domain, step):
        return "It is no longer the job that was approved."
    return None
