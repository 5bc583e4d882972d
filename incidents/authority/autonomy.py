"""When Headwater acts without asking: at L3 and L4, within the limits that the domain sets."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import structs

from connectors.orchestrators.base import Run, RunState
from core.durations import format_duration
from core.wording import count, quote
from incidents import events
from incidents.attention import mutes
from incidents.attention.mutes import Mute
from incidents.authority import halts, standings
from incidents.authority.levels import Autonomy
from incidents.authority.standings import Standing
from incidents.context import Context
from incidents.events import Event
from incidents.model import Incident, Mandate, Request
from incidents.settings import Domain
from incidents.steps import Plan, RerunStep, RestartStep
from incidents.stored import history, records
from store.database import Transaction

_DAY = timedelta(hours=24)


def least_level(plan: Plan) -> Autonomy | None:
    """The lowest at which a plan can run unattended. None if it needs a person at every level."""
    if not all(isinstance(step, RerunStep | RestartStep) for step in plan.steps):
        return None
    if plan.refreshes_fully:
        return None
    is_reversible = all(isinstance(step, RerunStep) and step.undo_job for step in plan.steps)
    return Autonomy.REVERSIBLE if is_reversible else Autonomy.AUTONOMOUS


def take_mandate(
    tx: Transaction, context: Context, incident: Incident, request: Request
) -> Mandate | str | None:
    """Leave to run the plan unasked, which is counted against the limits; or why there is none.

    None where nobody would expect any, since the cause is at L2 or a person has had a say.
    """
    assert incident.diagnosis, "a plan is a diagnosis's"
    plan = request.plan
    domain, kind = context.domain(plan.domain), incident.diagnosis.cause.kind
    if domain.autonomy <= Autonomy.PROPOSE:
        return None
    standing = standings.of(tx, plan.domain, kind)
    level = standing.level(domain)
    past = (each.event for each in history.of(tx, incident.id))
    decided = events.Approved | events.Countersigned | events.Rejected | events.Expired
    if level <= Autonomy.PROPOSE or any(isinstance(event, decided) for event in past):
        return None
    if not (least := least_level(plan)):
        return "A code change, a full refresh or an owner's action needs a person at every level."
    if incident.diagnosis.falls_short:
        return "Someone has to read the note on its plan."
    if least > level:
        return f"At {level} each step needs an undo job."
    if halts.in_force(tx):
        return "Headwater was stopped."
    if frozen := domain.frozen(tx.now):
        return f"It came up during {quote(frozen[0].name)}."
    if mute := _mute_over(tx, context, incident, plan):
        return f"It came up while {quote(mute.name)} was muted."
    if reason := _beyond_limits(tx, domain, standing, request):
        return reason
    count_act(tx, context, request, kind)
    return Mandate(level, kind, standing.set_by)


def lapse(tx: Transaction, context: Context, request: Request, mandate: Mandate) -> str | None:
    """Why a mandate no longer covers the plan that it was taken for."""
    incident, plan = records.get(tx, request.incident_id), request.plan
    assert incident.diagnosis, "a request is for a diagnosis's plan"
    domain = context.domain(plan.domain)
    if frozen := domain.frozen(tx.now):
        return f"Nothing runs unattended during {quote(frozen[0].name)}."
    if mute := _mute_over(tx, context, incident, plan):
        return f"Nothing runs unattended while {quote(mute.name)} is muted."
    standing = standings.of(tx, plan.domain, mandate.cause)
    if standing.level(domain) < mandate.level:
        return f"{quote(mandate.cause)} is no longer at {mandate.level}."
    if history.has_begun(tx, incident):
        return None
    if incident.diagnosis.cause.kind != mandate.cause:
        return f"The cause is no longer {quote(mandate.cause)}, so it needs a person."
    return _beyond_limits(tx, domain, standing, request)


def count_act(tx: Transaction, context: Context, request: Request, cause: str) -> None:
    """A mandate can wait for hours, so it is counted anew whenever one of its steps is sent."""
    standing = standings.of(tx, request.plan.domain, cause)
    kept = max(_DAY, context.domain(standing.domain).unattended.cool_down)
    lately = {id: at for id, at in standing.acts.items() if tx.now - at < kept}
    standings.save(tx, structs.replace(standing, acts=lately | {request.id: tx.now}))


def _mute_over(tx: Transaction, context: Context, incident: Incident, plan: Plan) -> Mute | None:
    muted = mutes.muted(tx, context.watches)
    at_stake = context.at_stake(incident.touched, plan) if muted else ()
    return next((muted[name] for name in at_stake if name in muted), None)


def _beyond_limits(
    tx: Transaction, domain: Domain, standing: Standing, request: Request
) -> str | None:
    def others(each: Standing) -> list[timedelta]:
        return [tx.now - at for id, at in each.acts.items() if id != request.id]

    limits = domain.unattended
    if (ago := min(others(standing), default=limits.cool_down)) < limits.cool_down:
        last = f"Headwater took on {quote(standing.cause)} only {format_duration(ago)} before"
        return f"{last}, within the cool-down."
    every = standings.in_domain(tx, standing.domain).values()
    if sum(ago < _DAY for each in every for ago in others(each)) >= limits.daily_cap:
        return f"The cap of {count(limits.daily_cap, 'unattended repair')} a day was reached."
    return None


def is_quiet(past: Sequence[Event]) -> bool:
    """Whether an incident is being handled at L4 with nothing gone wrong, so that none is paged."""
    for event in reversed(past):
        match event:
            case events.Approved(mandate=mandate):
                return mandate is not None and mandate.level is Autonomy.AUTONOMOUS
            case (
                events.RunEnded(run=Run(state=RunState.FAILED))
                | events.RunNotStarted()
                | events.RunOverdue()
                | events.StepOverdue()
                | events.StillWrong()
                | events.Rejected()
                | events.UndoAsked()
            ):
                return False
    return False
