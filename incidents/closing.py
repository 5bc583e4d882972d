"""The ways in which an incident ends without a receipt."""

from collections.abc import Sequence

from checks.watches import named
from connectors.orchestrators.base import Run, RunState
from core.wording import quote, series
from incidents import approvals, errands, routing
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import Closed, Event, Merged, Recovered, RunEnded, StepDone
from incidents.model import Decision, Incident, Outcome, State
from incidents.stored import history, latest, records, runs
from incidents.sweeping import troubles
from store.database import Transaction


def recover(
    tx: Transaction, context: Context, incident: Incident, heirs: Sequence[int] = ()
) -> None:
    mended = tuple(failure for failure in incident.failures if failure.mended)
    has_run, plan = runs.has_any(tx, incident), incident.plan
    taken = _steps_taken(tx, incident)
    left = (
        [step for step in plan.out_of_sight if step.identity not in taken]
        if plan and not heirs
        else []
    )
    tell = tuple(dict.fromkeys(person for step in left for person in step.approvers))
    event = Recovered(mended, has_run, tuple(heirs), tuple(step.summary for step in left), tell)
    end(tx, context, incident, State.RECOVERED, event)


def _steps_taken(tx: Transaction, incident: Incident) -> list[tuple[object, ...]]:
    taken = []
    for each in history.of(tx, incident.id):
        match each.event:
            case RunEnded(step=step, run=Run(state=RunState.SUCCEEDED)) | StepDone(step=step):
                taken.append(step.identity)
    return taken


def merge(tx: Transaction, context: Context, incident: Incident, into: Incident) -> None:
    end(tx, context, incident, State.MERGED, Merged(into.id, into.domain))


def close_by_hand(
    context: Context, incident_id: int, user: str, reason: str, directory: Directory
) -> None:
    with context.store.read() as tx:
        incident = approvals.open_incident(tx, incident_id)
    allowed = (*context.domain(incident.domain).approvers, *context.admins)
    if not directory.is_among(user, allowed):
        raise Refusal(f"Only an approver or an admin can close this {incident.noun}.", ask=allowed)
    with context.store.write() as tx:
        incident = approvals.open_incident(tx, incident_id)
        end(tx, context, incident, State.CLOSED, Closed(user, reason))


def retire_unwatched(context: Context) -> None:
    """Let go of checks that the configuration no longer has, and follow its channels."""
    is_watched = context.watches.has_check
    with context.store.read() as tx:
        retired = [check for check in latest.checks(tx) if not is_watched(check)]
    with context.store.write() as tx:
        latest.forget(tx, retired)
        troubles.review(tx, context)
        for incident in records.all_open(tx):
            gone = [failure for failure in incident.failing if not is_watched(failure.check)]
            if gone and len(gone) == len(incident.failing):
                subjects = series([named(subject) for subject in incident.subjects], most=5)
                reason = f"the failing checks on {subjects} were removed from the configuration"
                tell = context.domain(incident.domain).approvers
                end(tx, context, incident, State.CLOSED, Closed(None, reason, tell))
            elif gone:
                for failure in gone:
                    records.drop_failure(tx, failure.check)
                records.set_subject(tx, incident, records.get(tx, incident.id).subjects[0])
        for incident in records.all_open(tx, with_wishes=True):
            if incident.chore and incident.chore.topic not in context.topics:
                reason = f"{quote(incident.chore.topic)} was removed from the configuration"
                if incident.state.is_under_way:
                    reason += ". What was done stays, and nobody is asked for the rest of the plan"
                tell = incident.plan.approvers if incident.plan else ()
                end(tx, context, incident, State.CLOSED, Closed(None, reason, tell))
        routing.refresh(tx, context)


def end(tx: Transaction, context: Context, incident: Incident, state: State, event: Event) -> None:
    if incident.waiting:
        records.add_decision(tx, incident.waiting, Decision(Outcome.WITHDRAWN, tx.now))
    history.record(tx, context, records.transition(tx, incident, state), event)
    if not isinstance(event, Merged):
        heirs = event.continues_in if isinstance(event, Recovered) else ()
        errands.release(tx, context, incident, is_verified=state is State.RECOVERED, heirs=heirs)
