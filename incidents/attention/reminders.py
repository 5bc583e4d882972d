"""Call on one person after another until someone answers, and all of them before it is too late."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import structs

from checks.results import Aspect
from incidents import reach
from incidents.attention.severity import Severity, Stakes
from incidents.authority import clearance
from incidents.context import Context
from incidents.events import Reminded, Woke, Worsened
from incidents.model import Attention, Cause, Incident, Outcome, State
from incidents.notices import notify
from incidents.stored import history, records
from incidents.tasks import Attend
from store import jobs
from store.database import Transaction

# Someone who has the incident in hand is left alone, until each call has just this long.
_LAST_CALLS = timedelta(minutes=10)
_SHORTEST_PAUSE = timedelta(minutes=1)


def stakes(context: Context, incident: Incident, cause: Cause) -> Stakes:
    """A warning has hurt nothing yet, so it reaches nothing. Tracing can take seconds."""
    hurt = [each.result for each in incident.failing if each.aspect is not Aspect.WARNING]
    broken = [context.watches[each.subject].node for each in hurt]
    reached = [each.node for each in reach.blast_radius(context.watches, hurt, cause)]
    return Stakes.of(broken, reached, context.store.clock())


def attend(context: Context, job: Attend) -> None:
    with context.store.write() as tx:
        review(tx, context, job.incident_id)


def review(tx: Transaction, context: Context, incident_id: int) -> None:
    """Make whatever call is due, and come back for the next. It may be asked at any time."""
    incident = records.get(tx, incident_id)
    if incident.wish or not (incident.state.is_open and incident.diagnosis):
        return
    for stage in (_follow_a_failure, _follow_the_request, _wake, _weigh, _call):
        if (attention := stage(tx, context, incident)) != incident.attention:
            incident = records.set_attention(tx, incident, attention)
            notify(tx, context, incident)
    assert incident.diagnosis, "no stage takes it away"
    turn = incident.diagnosis.stakes.critical_from(context.domain(incident.domain).severities)
    moments = (incident.attention.snoozed_until, turn, _next_call(context, incident))
    if ahead := [each for each in moments if each and each > tx.now]:
        jobs.enqueue(
            tx, Attend(incident.id), key=f"attend {incident.id} {min(ahead)}", at=min(ahead)
        )


def called(context: Context, incident: Incident) -> tuple[str, ...]:
    """Whom the card mentions for its severity."""
    domain, severity = context.domain(incident.domain), incident.attention.severity
    on_call = () if severity is Severity.MINOR else domain.on_call
    return tuple(dict.fromkeys((*on_call, *domain.severities.of(severity).mention)))


def first_to_call(context: Context, incident: Incident) -> tuple[str, ...]:
    """Whoever has it; or else whoever is on call, and those whose approval it waits for."""
    domain, holder = context.domain(incident.domain), incident.attention.holder
    awaited = incident.waiting.awaited if incident.waiting else ()
    for people in ((holder,) if holder else (), (*domain.on_call, *awaited)):
        if able := _able(context, incident, people):
            return able
    return domain.approvers


def approve_by(incident: Incident) -> datetime | None:
    diagnosis = incident.diagnosis
    if not (incident.waiting and diagnosis and diagnosis.stakes.due):
        return None
    return diagnosis.stakes.due - (diagnosis.takes or timedelta())


def _able(context: Context, incident: Incident, people: Sequence[str]) -> tuple[str, ...]:
    """Without those who have done all they may for the request that waits."""
    request = incident.waiting
    spent = (*request.signers, *clearance.barred(context, request)) if request else ()
    return tuple(dict.fromkeys(person for person in people if person not in spent))


def _follow_a_failure(tx: Transaction, context: Context, incident: Incident) -> Attention:
    """Whoever approved a repair may have gone back to bed, so the calls start again."""
    attention = incident.attention
    if incident.state is not State.OPEN:
        return structs.replace(attention, was_repairing=True)
    if not attention.was_repairing:
        return attention
    untaken = structs.replace(attention, was_repairing=False, is_acknowledged=False)
    return structs.replace(untaken, calls=0, last_call=tx.now)


def _follow_the_request(tx: Transaction, context: Context, incident: Incident) -> Attention:
    """A new request after a decision is a new question. One that only replaces another is not."""
    attention, is_waiting = incident.attention, incident.waiting is not None
    if attention.last_call and (attention.is_asking or not is_waiting):
        return structs.replace(attention, is_asking=is_waiting)
    return structs.replace(attention, calls=0, last_call=tx.now, is_asking=is_waiting)


def _wake(tx: Transaction, context: Context, incident: Incident) -> Attention:
    """A snooze is for the checks that were failing then, and for no other."""
    attention = incident.attention
    if not attention.snoozed_until:
        return attention
    is_wider = not {each.check for each in incident.failing} <= set(attention.snoozed)
    if tx.now < attention.snoozed_until and not is_wider:
        return attention
    if incident.state is State.OPEN:
        history.record(tx, context, incident, Woke(is_wider, first_to_call(context, incident)))
    return structs.replace(attention, snoozed_until=None, snoozed=(), calls=1, last_call=tx.now)


def _weigh(tx: Transaction, context: Context, incident: Incident) -> Attention:
    """It only ever rises: a deadline that has been missed is no reason to relax."""
    assert incident.diagnosis, "`review` has seen to that"
    attention, at_stake = incident.attention, incident.diagnosis.stakes
    severity = at_stake.severity(context.domain(incident.domain).severities, tx.now)
    if attention.is_weighed and (severity.rank <= attention.severity.rank or incident.is_settling):
        return attention
    risen = structs.replace(attention, severity=severity, is_weighed=True)
    if not attention.is_weighed or attention.snoozed_until or incident.state is not State.OPEN:
        return risen
    tell = called(context, structs.replace(incident, attention=risen))
    tell = tuple(dict.fromkeys((*first_to_call(context, incident), *tell)))
    history.record(tx, context, incident, Worsened(severity, at_stake, tell))
    return structs.replace(risen, is_acknowledged=False, calls=1, last_call=tx.now)


def _call(tx: Transaction, context: Context, incident: Incident) -> Attention:
    attention, due = incident.attention, _next_call(context, incident)
    if not due or due > tx.now:
        return attention
    tell, deadline = _ladder(context, incident)[attention.calls], approve_by(incident)
    event = Reminded(
        tell,
        is_escalation=attention.calls > 0,
        holder=attention.holder if attention.is_acknowledged else None,
        approvers=_able(context, incident, incident.waiting.awaited if incident.waiting else ()),
        approve_by=deadline if deadline and deadline > tx.now else None,
    )
    history.record(tx, context, incident, event)
    return structs.replace(attention, calls=attention.calls + 1, last_call=tx.now)


def _ladder(context: Context, incident: Incident) -> list[tuple[str, ...]]:
    first = first_to_call(context, incident)
    above = _able(context, incident, context.escalation(incident.domain))
    rest: list[tuple[str, ...]] = [(person,) for person in above if person not in first]
    return [first, *rest] if first else rest


def _next_call(context: Context, incident: Incident) -> datetime | None:
    attention, request = incident.attention, incident.request
    is_rejected = request and request.decision and request.decision.outcome is Outcome.REJECTED
    if incident.state is not State.OPEN or attention.snoozed_until or is_rejected:
        return None
    left, last = len(_ladder(context, incident)) - attention.calls, attention.last_call
    if left <= 0 or not last or context.shadow or incident.is_settling:
        return None

    def spread_until(end: datetime | None) -> datetime | None:
        """So that those who are left each get as long, the last one too."""
        return (
            last + max((end - last) / (left + 1), _SHORTEST_PAUSE) if end and end > last else None
        )

    deadline = approve_by(incident)
    if attention.is_acknowledged or incident.is_dormant:
        soonest = spread_until(deadline)
        return max(soonest, deadline - left * _LAST_CALLS) if soonest and deadline else None
    pause = context.domain(incident.domain).severities.of(attention.severity).remind
    expiry = incident.waiting.expires_at if incident.waiting and pause else None
    moments = (pause and last + pause, spread_until(deadline), spread_until(expiry))
    return min((each for each in moments if each), default=None)
