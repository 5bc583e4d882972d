"""A rerun that a person asked for: its card, and the replies that a repair's would get wrong."""

from collections.abc import Sequence

from connectors.orchestrators.base import Run, RunState
from connectors.slack import Message
from core.people import Address, address_of
from core.wording import quote
from handlers.cards import authority, controls, plan
from handlers.cards.incident import Card
from handlers.cards.markup import (
    Mention,
    addressing,
    asker,
    bold,
    compose,
    footnote,
    labelled,
    lines,
    link,
    markup,
    paragraph,
    say,
)
from handlers.cards.progress import progress
from incidents import events
from incidents.events import Event
from incidents.model import State, Wish

_SIGNS = {State.OPEN: "🔁", State.VERIFIED: "✅", State.CLOSED: "⚪"}
_AGAIN = "To ask again: `/headwater rerun`."


def render(card: Card, wish: Wish, mention: Mention) -> Message:
    incident, is_open = card.incident, card.incident.state.is_open
    assert incident.diagnosis, "it is filed with its plan"
    status = progress(incident, card.history, mention)
    sign = "↩️" if card.is_undone else _SIGNS.get(incident.state, "🟡")
    title = markup(f"{sign} ", bold(wish.summary), " · asked for by ", asker(wish.by, mention))
    buttons = controls.deciding(
        incident, is_offered=card.is_offered, has_provisos=bool(card.provisos)
    )
    blocks = [
        paragraph(title),
        labelled("Why", quote(wish.reason)) if wish.reason else None,
        *plan.describe(incident, incident.diagnosis, None, mention)[: None if is_open else 1],
        authority.provisos(card.provisos, mention),
        authority.stopped(card.halt, mention) if is_open else None,
        [*buttons, *authority.undo_button(card.undoable)],
        footnote(incident.name, quote(incident.domain), status),
    ]
    return compose(blocks, text=markup(title, " · ", status))


def reply(event: Event, wish: Wish, mention: Mention) -> Message | None:
    def calling(others: Sequence[str] = ()) -> str:
        return asker_and(others, wish, mention)

    match event:
        case events.Expired():
            return say(calling(), f"Nobody decided in time, so nothing ran. {_AGAIN}")
        case events.Rejected(by=by, midway=midway):
            ran = "No further step is taken" if midway else "Nothing ran"
            return say(calling(), "Rejected by ", mention(by), f". {ran}.")
        case events.RunAwaited(step=step, run=run):
            other = link(run.url, "a run in progress")
            return say(f"{quote(step.job)} already has ", other, ". The rerun starts after it.")
        case events.RunNotStarted(reason=reason, tell=tell):
            return say(calling(tell), f"The rerun was not started. {reason} {_AGAIN}")
        case events.RunEnded(step=step, run=Run(state=RunState.FAILED) as run, tell=tell):
            failed = f" of {quote(step.job)} failed{f' ({run.detail})' if run.detail else ''}."
            return say(calling(tell), link(run.url, "The run"), f"{failed} {_AGAIN}")
        case events.StillWrong(results=results, tell=tell):
            title = paragraph(calling(tell), "After the run these do not pass, so no receipt:")
            return compose([title, paragraph(lines([r.message for r in results], most=10))])
    return None


def asker_and(others: Sequence[str], wish: Wish, mention: Mention) -> str:
    """To begin a reply with."""
    own = [wish.by] if address_of(wish.by) is Address.USER_ID else []
    return addressing(list(dict.fromkeys([*own, *others])), mention)
