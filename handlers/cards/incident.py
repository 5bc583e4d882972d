"""The card. It is read on a phone at 03:00, in ten seconds; the details are in its thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from checks.past import Accepted
from checks.watches import named
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote
from handlers.cards import attention, authority, chart, controls, plan
from handlers.cards.markup import (
    Button,
    Drawing,
    Mention,
    Paragraph,
    bold,
    bulleted,
    compose,
    footnote,
    labelled,
    lines,
    listed,
    markup,
    paragraph,
    people,
)
from handlers.cards.progress import progress
from handlers.cards.reach import reach
from incidents import events
from incidents.acceptance import Offer
from incidents.attention.severity import Severity
from incidents.authority.announcements import Halted
from incidents.authority.provisos import Proviso
from incidents.events import Event
from incidents.model import Incident, State
from incidents.steps import OwnerStep
from lineage.impact import Reached


@dataclass(frozen=True)
class Card:
    """All that a card shows."""

    incident: Incident
    history: Sequence[Event]
    reaches: Sequence[Reached]
    owners: Sequence[str]
    """Of the tables that fail, and of the models that its diff changes."""
    is_offered: bool
    """Whether its plan can be approved at all."""
    now: datetime
    zone: ZoneInfo
    """For a chart, whose times Slack cannot put in each reader's own."""
    halt: Halted | None = None
    provisos: Sequence[Proviso] = ()
    """Those whose approval its request still lacks."""
    undoable: str | None = None
    """The request whose runs can be taken back."""
    called: Sequence[str] = ()
    """Whom its severity calls for."""

    @property
    def is_undone(self) -> bool:
        return any(isinstance(e, events.UndoEnded) and e.has_worked for e in self.history)

    @property
    def is_accepted_in_bulk(self) -> bool:
        match self.history:
            case [*_, events.Excused(kind=Accepted.IF_WORSE, closes=True)]:
                return True
        return False


_SIGNS = {State.OPEN: "🔴", State.OVERDUE: "🔴", State.REPAIRING: "🟡", State.VERIFYING: "🟡"}
_ENDINGS = {
    State.VERIFIED: ("✅", "Mended and verified"),
    State.RECOVERED: ("🟢", "Recovered"),
    State.MERGED: ("⚪", "Part of another incident"),
    State.CLOSED: ("⚪", "Closed"),
}
_UNDONE = ("↩️", "Repair undone")
_ANSWERS = {Accepted.ONE_OFF: "One-off", Accepted.NEW_NORMAL: "New normal"}
_MEANINGS = {
    Accepted.ONE_OFF: "One-off: alert if it happens again",
    Accepted.NEW_NORMAL: "New normal: expect this from now on",
}


def render(card: Card, mention: Mention) -> Message:
    incident = card.incident
    status = progress(incident, card.history, mention)
    severity = incident.attention.severity
    weight = "" if severity is Severity.MINOR else severity
    foot = footnote(incident.name, quote(incident.domain), weight, status)
    cause = labelled("Cause", incident.diagnosis.cause.summary) if incident.diagnosis else None
    if not incident.state.is_open:
        mark, ending = _UNDONE if card.is_undone else _ENDINGS[incident.state]
        lasted = format_duration((incident.closed_at or card.now) - incident.opened_at)
        title = paragraph(f"{mark} ", bold(f"{ending}: {named(incident.subject)}"), f" · {lasted}")
        was = labelled("Was", headline(incident))
        return compose([title, was, cause, authority.undo_button(card.undoable), foot])

    title = paragraph(sign(incident), " ", bold(headline(incident)))
    since = markup(" · since ", format_moment(incident.lead.since)) if incident.lead else ""
    offer, diagnosis = Offer(incident), incident.diagnosis
    race = plan.Race.of(incident, [each.node for each in card.reaches], card.now)
    answers = [Button(_ANSWERS[kind], kind.value, offer.token) for kind in offer.kinds]
    buttons = controls.deciding(
        incident, is_offered=card.is_offered, has_provisos=bool(card.provisos)
    )
    reaches = labelled("Reaches", reach(card.reaches, mention, card.now))
    blocks = [
        paragraph(title.text, since),
        plan.hold(race, mention),
        _doubt(incident, offer),
        _also_failing(incident),
        cause,
        *_offered(card, offer),
        labelled("Last time", lesson) if (lesson := diagnosis and diagnosis.lesson) else None,
        _advice(incident),
        None if incident.is_about_credits else reaches,
        labelled("Owner", people(card.owners, mention)) if card.owners else None,
        *(plan.describe(incident, diagnosis, race, mention) if diagnosis else ()),
        _not_unattended(card),
        authority.provisos(card.provisos, mention),
        authority.stopped(card.halt, mention) if incident.plan else None,
        *controls.rows(incident, [*buttons, *authority.undo_button(card.undoable), *answers]),
        footnote(*(_MEANINGS[kind] for kind in offer.kinds)) if answers else None,
        attention.line(incident.attention, card.called, mention),
        foot,
    ]
    return compose(blocks, text=markup(title.text, " · " if status else "", status))


def sign(incident: Incident) -> str:
    """Of one that is open."""
    if incident.wish and incident.state is State.OPEN:
        return "📋" if incident.chore else "🔁"
    is_urgent = incident.attention.severity is Severity.CRITICAL and not incident.state.is_held
    return "🚨" if is_urgent else _SIGNS[incident.state]


def headline(incident: Incident) -> str:
    if incident.wish:
        return incident.wish.summary
    return incident.lead.result.message if incident.lead else f"{named(incident.subject)} failed"


def _doubt(incident: Incident, offer: Offer) -> Paragraph | None:
    if incident.lead and incident.lead.doubt:
        by_hand = f" If that is as it should be: `/headwater resolve {incident.id} <reason>`."
        reason = f"{incident.lead.doubt.message.rstrip('.')}."
        needs_a_way_out = incident.lead.is_dormant and incident.lead not in offer.failures
        return labelled("Still open", reason, by_hand if needs_a_way_out else "")
    return None


def _also_failing(incident: Incident) -> Paragraph | None:
    led = incident.lead.subject if incident.lead else None
    rest = [failure for failure in incident.failing if failure is not incident.lead]
    others = [named(subject) for subject in incident.subjects if subject != led]
    if more := sum(failure.subject == led for failure in rest):
        others.insert(0, f"{count(more, 'more check')} on this table")
    return labelled("Also failing", listed(others, most=5), ".") if others else None


def _offered(card: Card, offer: Offer) -> list[Paragraph | Drawing | None]:
    """The chart, and whatever the buttons would accept that the headline does not name."""
    others = [each.result.message for each in offer.failures if each is not card.incident.lead]
    label = "Schema" if offer.kinds == [Accepted.NEW_NORMAL] else "Off its baseline"
    charted = filter(None, (*offer.failures, card.incident.lead))
    charts = (each.result.verdict.chart for each in charted)
    first = next(filter(None, charts), None)
    return [bulleted(label, others, most=4), chart.draw(first, card.zone) if first else None]


def _advice(incident: Incident) -> Paragraph | None:
    """A check's own, unless the plan has a step for it: that knows the cause, and the order."""
    steps = incident.plan.steps if incident.plan else ()
    planned = {step.shown_by for step in steps if isinstance(step, OwnerStep)}
    live = (each for each in incident.failing if not each.is_dormant)
    given = [each.result.verdict.advice for each in live if each.subject not in planned]
    diagnosis = incident.diagnosis
    said = f"{diagnosis.cause.summary} {diagnosis.advice}" if diagnosis else ""
    advice = [each for each in dict.fromkeys(given) if each and each not in said]
    return labelled("Advice", lines(advice, most=3, bullet="")) if advice else None


def _not_unattended(card: Card) -> Paragraph | None:
    asked = next((e for e in reversed(card.history) if isinstance(e, events.Requested)), None)
    why = asked.needs_a_person if asked and card.incident.waiting else None
    return labelled("Needs a person", why) if why else None
