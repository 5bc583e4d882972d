"""Put a plan to its approvers. Silence expires and escalates; it never approves."""

import secrets
from datetime import timedelta

from msgspec import structs

from incidents import outages
from incidents.attention import reminders
from incidents.authority import autonomy, grants
from incidents.context import Context
from incidents.events import (
    Approved,
    Diagnosed,
    Drafted,
    Expired,
    Rejected,
    Relapsed,
    Reopened,
    Requested,
    RunNotStarted,
    Withdrawn,
)
from incidents.model import Decision, Diagnosis, Incident, Mandate, Outcome, Request, State
from incidents.notices import notify
from incidents.steps import MergeStep, OwnerStep, Plan
from incidents.stored import history, records
from incidents.tasks import Expire
from store import jobs
from store.database import Transaction

_TIME_FOR_A_CHORE = timedelta(days=3)  # It is no alarm, so it can wait out a weekend.


def propose(tx: Transaction, context: Context, incident: Incident, diagnosis: Diagnosis) -> None:
    """Put a diagnosis on the card, and ask for its plan where the domain allows."""
    before = incident.diagnosis
    if diagnosis != before:
        incident = records.set_diagnosis(tx, incident, diagnosis)
        notify(tx, context, incident)
    if not before or before.cause.identity != diagnosis.cause.identity:
        history.record(tx, context, incident, Diagnosed(diagnosis.cause))
    for step in diagnosis.plan.steps if diagnosis.plan else ():
        if isinstance(step, MergeStep) and not (
            before and before.plan and before.plan.diff == step.diff
        ):
            history.record(
                tx, context, incident, Drafted(step, diagnosis.proof, diagnosis.unproven)
            )
    keep_request_current(tx, context, incident, with_card=before is None)


def keep_request_current(
    tx: Transaction, context: Context, incident: Incident, *, with_card: bool = False
) -> None:
    """Withdraw a request whose plan has changed, and ask for the plan that is on offer now."""
    if incident.wish and not incident.wish.is_found:
        return let_go(tx, context, incident)
    plan = offer(context, incident)
    if incident.state is State.OPEN and not (plan and _has_been_asked(tx, incident, plan)):
        if request := incident.waiting:
            reason = incident.obstacle or "The plan changed."
            records.add_decision(tx, request, Decision(Outcome.WITHDRAWN, tx.now))
            history.record(tx, context, incident, Withdrawn(request.id, reason))
        if plan:
            ask(tx, context, incident, plan, with_card=with_card)
    reminders.review(tx, context, incident.id)


def let_go(tx: Transaction, context: Context, incident: Incident) -> None:
    """A person's wish has one request. What a sweep has found ends when someone says no."""
    wish, request = incident.wish, incident.request
    if not (wish and incident.state is State.OPEN and request and request.decision):
        return
    if wish.is_found and request.decision.outcome is Outcome.EXPIRED:
        return
    if not (wish.chore and wish.chore.outlasts_rejection):
        notify(tx, context, records.transition(tx, incident, State.CLOSED))


def _has_been_asked(tx: Transaction, incident: Incident, plan: Plan) -> bool:
    """People are asked for a plan once, and again only if their answer has been overtaken."""
    if not incident.request or incident.request.plan.hash != plan.hash:
        return False
    if incident.waiting:
        return True
    for happening in reversed(history.of(tx, incident.id)):
        match happening.event:
            case Withdrawn() | Relapsed() | Reopened() | RunNotStarted(blocked=True):
                return False
            case Approved(mandate=Mandate()):  # It went wrong, and no person has been asked yet.
                return False
            case Approved() | Rejected() | Expired():
                break
    return True


def offer(context: Context, incident: Incident) -> Plan | None:
    """The incident's plan, if the configuration as it is now lets anyone approve it."""
    if plan := incident.plan:
        domain = context.domain(plan.domain)
        own = (step for step in plan.steps if not isinstance(step, OwnerStep))
        is_current = all(set(step.approvers) == set(domain.approvers) for step in own)
        if domain.acts and is_current:
            return plan
    return None


def expire(context: Context, job: Expire) -> None:
    with context.store.write() as tx:
        request = records.get_request(tx, job.request_id)
        if not request.decision:
            records.add_decision(tx, request, Decision(Outcome.EXPIRED, tx.now))
            plan = request.plan
            incident = records.get(tx, request.incident_id)
            is_moot = (incident.wish and not incident.chore) or incident.is_settling
            others = () if is_moot else context.escalation(plan.domain)
            history.record(tx, context, incident, Expired(request.id, request.awaited, others))
            let_go(tx, context, incident)
            reminders.review(tx, context, request.incident_id)


def ask(
    tx: Transaction,
    context: Context,
    incident: Incident,
    plan: Plan,
    *,
    with_card: bool = False,
    by: str | None = None,
) -> None:
    patience = context.domain(plan.domain).approval_expires
    if incident.chore or incident.is_about_credits:
        patience = max(patience, _TIME_FOR_A_CHORE)
    request = Request(
        id=secrets.token_hex(8),  # Random, so that it names no run from before a store was reset.
        incident_id=incident.id,
        number=incident.request.number + 1 if incident.request else 1,
        plan=plan,
        expires_at=tx.now + patience,
        asked_by=by,
    )
    records.add_request(tx, request)
    mandate = (
        None if by or incident.chore else autonomy.take_mandate(tx, context, incident, request)
    )
    event = Requested(request.id, plan, request.expires_at, with_card, by)
    if isinstance(mandate, Mandate):
        history.record(tx, context, incident, structs.replace(event, is_unattended=True))
        return grants.grant(tx, context, incident, request, range(len(plan.steps)), mandate)
    jobs.enqueue(tx, Expire(request.id), at=request.expires_at)
    history.record(tx, context, incident, structs.replace(event, needs_a_person=mandate))
    outages.gather(tx, context, structs.replace(incident, request=request))
    reminders.review(tx, context, incident.id)
