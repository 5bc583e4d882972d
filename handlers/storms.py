"""What is said in a summary's thread, which many incidents share. Most is left to their cards."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from checks.watches import named
from connectors.orchestrators.base import Run, RunState
from connectors.slack import Message
from core.digests import digest
from core.schedules import Every
from handlers.cards import outage, thread
from handlers.cards.markup import with_footnote
from handlers.desk import Desk
from incidents import events
from incidents.attention import storms
from incidents.events import Event, Hold
from incidents.model import Incident
from incidents.stored.history import Happening

_ONE_CALL = Every(timedelta(minutes=5))  # The same call for any number of incidents is made once.


def replies(desk: Desk, incident: Incident, past: Sequence[Happening]) -> dict[str, Message]:
    """Of the last event in `past`, each by the key under which it is posted once."""
    last = past[-1]
    if isinstance(last.event, events.Diagnosed):
        return _for_those_left_out(desk, incident)
    if (call := _call(last.event)) is not None:
        alike = digest(type(last.event).__name__, call, _ONE_CALL.latest(last.at))
        key, note = f"call {alike} of outage {incident.outage}", ""
    elif _is_its_own(last.event):
        key, note = f"ledger entry {last.seq}", label(incident)
    else:
        return {}
    if isinstance(last.event, events.Verified):
        desk = replace(desk, is_quiet=True)  # Fifty receipts would call their approver as often.
    return {
        f"{key} page {page}": with_footnote(message, note) if note else message
        for page, message in enumerate(thread.replies(incident.id, past, desk.mention))
    }


def label(incident: Incident) -> str:
    return f"Incident {incident.id}, {named(incident.subject)}"


def _for_those_left_out(desk: Desk, incident: Incident) -> dict[str, Message]:
    """Each is called once, however many of the incidents concern them."""
    return {
        f"call of {person} to outage {incident.outage}": outage.call(incident, person, desk.mention)
        for person in storms.left_out(desk.context, incident)
    }


def _call(event: Event) -> object:
    """What makes it the same as another incident's, if it can be."""
    match event:
        case (
            events.Reminded(tell=who)
            | events.Woke(tell=who)
            | events.Worsened(tell=who)
            | events.Reopened(tell=who)
            | events.PageRefused(tell=who)
            | events.RunHeld(hold=Hold.FREEZE | Hold.SECOND, tell=who)
            | events.Expired(escalated_to=who)
        ):
            return who
        case events.Requested(plan=plan, by=by):
            return plan.approvers, by
        case events.Snoozed(until=until, misses=misses) if misses:
            return until
        case events.Assigned(to=person):
            return person
        case events.ErrandsAsked(errands=errands) | events.Released(errands=errands):
            return [each.key for each in errands]
        case events.RunEnded(run=Run(state=RunState.FAILED, id=run)):
            return run
        case events.RunOverdue(run=Run(id=run)):
            return run
        case events.RunNotStarted(reason=reason):
            return reason
    return None


def _is_its_own(event: Event) -> bool:
    """Whether it asks something of someone, or is a receipt."""
    return isinstance(
        event,
        events.Drafted
        | events.StepAsked
        | events.StepDoubted
        | events.StepOverdue
        | events.StillWrong
        | events.Verified
        | events.Demoted
        | events.UndoEnded,
    )
