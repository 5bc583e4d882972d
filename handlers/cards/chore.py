"""A chore's card, and the replies that a repair's would get wrong."""

from connectors.slack import Message
from core.clock import format_moment
from core.wording import quote
from handlers.cards import controls, plan, steps
from handlers.cards.incident import Card
from handlers.cards.markup import (
    Block,
    Mention,
    Paragraph,
    asker,
    bold,
    code_block,
    code_pieces,
    compose,
    footnote,
    labelled,
    lines,
    markup,
    paragraph,
    people,
    say,
)
from handlers.cards.progress import progress
from handlers.cards.wish import asker_and
from incidents import events
from incidents.events import Event
from incidents.model import State, Wish
from incidents.steps import Option, OwnerStep

_SIGNS = {State.OPEN: "📋", State.OVERDUE: "🟠", State.REPAIRING: "🟡", State.VERIFIED: "✅"}
_UNFINISHED = "It was closed midway. What was done stays, and Headwater asks for no more."
_MOST_NOTES = 15
_MOST_DETAILS = 5


def render(card: Card, wish: Wish, mention: Mention) -> Message:
    incident, diagnosis = card.incident, card.incident.diagnosis
    assert diagnosis, "it is filed with one"
    is_open = incident.state.is_open
    is_unfinished = incident.state is State.CLOSED and any(
        isinstance(event, events.StepDone) for event in card.history
    )
    status = _progress(card, mention)
    found = diagnosis.cause.summary
    whose = "" if wish.is_found else markup(" · asked for by ", asker(wish.by, mention))
    title = markup(f"{_SIGNS.get(incident.state, '⚪')} ", bold(wish.summary), whose)
    blocks = [
        paragraph(title),
        labelled("Why", quote(wish.reason)) if wish.reason else None,
        paragraph(found) if is_open or not wish.is_found else labelled("Found", found),
        paragraph(lines(diagnosis.notes, most=_MOST_NOTES)) if diagnosis.notes else None,
        paragraph(diagnosis.advice) if diagnosis.advice and is_open else None,
        paragraph(bold(_UNFINISHED)) if is_unfinished else None,
        *(_plan(card, mention) if is_open or is_unfinished else ()),
        *_options(card),
        controls.deciding(incident, is_offered=card.is_offered, has_provisos=False),
        footnote(incident.name, quote(incident.domain), status),
    ]
    return compose(blocks, text=markup(title, " · " if status else "", status))


def reply(event: Event, wish: Wish, mention: Mention) -> Message | None:
    match event:
        case events.Expired(approvers=approvers, escalated_to=others):
            again = markup(
                people(approvers, mention, last="or"), " can press Ask again on the card."
            )
            then = again if wish.is_found else "It can be asked for again."
            return say(asker_and(others, wish, mention), "Nobody decided in time. ", then)
        case events.Rejected(by=by):
            return say(asker_and((), wish, mention), "Rejected by ", mention(by), ".")
        case events.Approved(by=str(by), choice=Option() as choice):
            return say(mention(by), f" chose {choice.name}: {choice.summary}.")
        case events.StepDone(number=number) as done:
            shows = steps.how_it_shows(done, mention)
            return say(asker_and((), wish, mention), f"Step {number + 1} is done", shows, ".")
        case events.StepScheduled(number=number, step=step, due=due):
            return say(f"Step {number + 1} is due at {format_moment(due)}: {step.summary}.")
        case events.StepRemarked(remark=remark, tell=tell):
            return say(asker_and(tell, wish, mention), remark)
        case events.Recovered():
            return say("Headwater no longer finds this, so there is nothing to do.")
        case events.Closed(by=None, reason=reason, tell=tell):
            return say(asker_and(tell, wish, mention), f"Closed, since {reason}.")
        case events.Closed(by=str(by), reason=reason):
            return say("Closed by ", mention(by), f": {quote(reason)}")
    return None


def _progress(card: Card, mention: Mention) -> str:
    if card.incident.state is State.RECOVERED:
        return "no longer needed"
    return progress(card.incident, card.history, mention)


def _plan(card: Card, mention: Mention) -> list[Paragraph]:
    """An owner approves the very statements. Once a step is asked for, it is shown as it was."""
    incident = card.incident
    running = incident.request if incident.state is not State.OPEN else None
    if not (shown := running.plan if running else incident.plan) or shown.options:
        return []
    current, standing = dict(enumerate(shown.steps)), {}
    for event in card.history if running else ():
        match event:
            case events.StepAsked(request_id=id, number=n) if running and id == running.id:
                current[n] = event.step
            case events.StepScheduled(request_id=id, number=n) if running and id == running.id:
                standing[n] = f" Due at {format_moment(event.due)}."
            case events.StepDone(request_id=id, number=n) if running and id == running.id:
                standing[n] = " Done."
    blocks = []
    for n, step in current.items():
        label = f"Step {n + 1}" if shown.steps[1:] else "Plan"
        blocks.append(labelled(label, plan.step_of(step, mention), ".", standing.get(n, "")))
        if isinstance(step, OwnerStep) and step.statement:
            blocks += code_pieces(step.statement)
    if any(step.undo for step in shown.steps):
        blocks.append(labelled("Undo", " ".join(step.undo for step in shown.steps if step.undo)))
    return blocks


def _options(card: Card) -> list[Block]:
    """Each above its own button. Once one is chosen, that one alone."""
    incident = card.incident
    for event in card.history:
        if isinstance(event, events.Approved) and event.choice:
            return [_option("Chosen:", event.choice)]
    blocks: list[Block] = []
    request = incident.waiting if card.is_offered else None
    for option in incident.plan.options if incident.plan and incident.state.is_open else ():
        blocks.append(_option(f"{option.name.capitalize()}:", option))
        blocks.append([controls.choose(request, option)] if request else [])
    return blocks


def _option(label: str, option: Option) -> Paragraph:
    code = markup("\n", code_block(option.code)) if option.code else ""
    details = markup("\n", lines(option.details, most=_MOST_DETAILS)) if option.details else ""
    return labelled(label, option.summary, code, details)
