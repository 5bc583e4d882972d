"""One person's view of the shift: what waits for them, what is open, and what was mended."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from incidents.answers import review
from incidents.answers.overview import Overview, overviews
from incidents.attention import mutes
from incidents.attention.mutes import Mute
from incidents.authority import halts
from incidents.authority.announcements import Halted
from incidents.context import Context
from incidents.directory import Directory
from incidents.events import StepAsked, StepDone, UndoEnded
from incidents.model import Incident, Request, State
from incidents.stored import history, records
from store.database import Transaction

RECENT = timedelta(days=7)  # One turn on call.
_MOST_RECEIPTS = 5


@dataclass(frozen=True)
class Duty:
    """An incident that waits for this person. Without a request or a step, it is theirs to hold."""

    incident: Incident
    request: Request | None
    step: StepAsked | None


@dataclass(frozen=True)
class Mended:
    incident: Incident
    is_undone: bool


@dataclass(frozen=True)
class Agenda:
    duties: Sequence[Duty]
    """What blocks a repair comes before what is only held."""
    is_complete: bool
    """Whether it could be told, of every group, if they are in it."""
    open: Sequence[Incident]
    """The most severe first, and of those the oldest."""
    domains: Sequence[Overview]
    halt: Halted | None
    mutes: Sequence[Mute]
    mended: Sequence[Mended]
    now: datetime


def agenda(context: Context, user: str, directory: Directory) -> Agenda:
    with context.store.read() as tx:
        incidents = records.all_open(tx, with_wishes=True)
        incidents.sort(key=lambda each: -each.attention.severity.rank)
        steps = {each.id: _step_in_hand(tx, each) for each in incidents if each.state.is_under_way}
        domains = overviews(tx, context, context.domains)
        halt, muted, mended = halts.in_force(tx), mutes.ahead(tx), _mended(tx)
    person, duties = review.Person(user, directory), []
    for incident in incidents:
        asked = steps.get(incident.id)
        step = asked if asked and person.is_among(asked.step.approvers) else None
        request = review.to_decide(context, incident, person, tx.now)
        if request or step or incident.attention.holder == user:
            duties.append(Duty(incident, request, step))
    duties.sort(key=lambda each: not (each.request or each.step))
    broken = [each for each in incidents if not each.wish]
    return Agenda(duties, person.is_known, broken, domains, halt, muted, mended, tx.now)


def _step_in_hand(tx: Transaction, incident: Incident) -> StepAsked | None:
    for happening in reversed(history.of(tx, incident.id)):
        match happening.event:
            case StepDone():
                break
            case StepAsked() as asked:
                is_current = incident.request and incident.request.id == asked.request_id
                return asked if is_current else None
    return None


def _mended(tx: Transaction) -> list[Mended]:
    def is_undone(incident: Incident) -> bool:
        return any(each.has_worked for each in history.events(tx, incident.id, UndoEnded))

    verified = records.closed_since(tx, tx.now - RECENT, state=State.VERIFIED)
    verified.sort(key=lambda each: each.closed_at or tx.now, reverse=True)
    return [Mended(each, is_undone(each)) for each in verified[:_MOST_RECEIPTS]]
