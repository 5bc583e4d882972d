"""The Review modal: a plan's steps, diff, proof, undo and blast radius, and the way to decide."""

from collections.abc import Iterator

from connectors.slack import View
from core.batches import batched
from core.clock import format_moment
from core.wording import quote
from handlers.cards import attention, authority, controls, plan
from handlers.cards.incident import headline
from handlers.cards.markup import (
    Markup,
    Mention,
    asker,
    bold,
    bulleted,
    code_pieces,
    footnote,
    labelled,
    lines,
    link,
    markup,
    paragraph,
    people,
)
from handlers.cards.progress import progress
from handlers.cards.reach import reach
from handlers.views.layout import DIVIDER, About, Part, modal, submitting
from incidents.answers.review import Review
from incidents.model import Request
from incidents.steps import OwnerStep, Plan

_STEPS_IN_A_BLOCK = 5  # So that none is cut short.
_MOST_STEPS = 100
_MOST_PIECES = 20  # Of code. With the steps, that stays within a view's 100 blocks.
_MOST_NAMES = 15


def render(review: Review, card_url: str | None, channel: str, mention: Mention) -> View:
    incident, wish = review.incident, review.incident.wish
    cause = incident.diagnosis.cause if incident.diagnosis and not wish else None
    decidable = review.request if review.can_decide else None
    parts = [
        paragraph(bold(headline(incident))),
        footnote(
            link(card_url, "Open the card") if card_url else "",
            quote(incident.domain),
            markup("asked for by ", asker(wish.by, mention))
            if wish
            else incident.attention.severity,
            progress(incident, review.history, mention),
        ),
        attention.line(incident.attention, (), mention),
        plan.hold(_race(review), mention),
        labelled("Cause", cause.summary) if cause else None,
        labelled("Why", quote(wish.reason)) if wish and wish.reason else None,
        labelled("Reaches", reach(review.reaches, mention, review.now)),
        DIVIDER,
        *_plan(review, mention),
        authority.provisos(review.provisos, mention),
        authority.stopped(review.halt, mention),
        [controls.reject(decidable.id)] if decidable else None,
        *([DIVIDER, *details] if (details := list(filter(None, _details(review)))) else ()),
    ]
    view = modal(incident.name, parts)
    if not decidable or decidable.plan.options:
        return view
    return submitting(view, "Approve", "approve", About(decidable.id, channel), close="Close")


def _plan(review: Review, mention: Mention) -> Iterator[Part]:
    diagnosis, shown = review.incident.diagnosis, review.plan
    if not shown:
        yield labelled("Plan", f"No rerun. {diagnosis.advice or ''}" if diagnosis else "None yet.")
        return
    is_current = review.incident.plan is not None and review.incident.plan.hash == shown.hash
    current = diagnosis if is_current else None
    yield from _steps(review, shown, mention)
    if broken := review.incident.broken:
        yield footnote(
            f"The rows from {format_moment(broken.start)} to {format_moment(broken.end)}"
        )
    if current and (
        notes := [*plan.caveats(review.incident, current, _race(review)), *current.notes]
    ):
        yield labelled("Note", " ".join(notes))
    if shown.diff and current:
        yield plan.proof(current)
    yield labelled("Undo", plan.undo(shown))


def _steps(review: Review, shown: Plan, mention: Mention) -> Iterator[Part]:
    steps = [
        markup(f"{place + 1}. {step.summary}", _whose(review.request, place, mention))
        for place, step in enumerate(shown.steps)
    ]
    rows = [bold("Plan"), *lines(steps, most=_MOST_STEPS, bullet="").split("\n")]
    for batch in batched(rows, _STEPS_IN_A_BLOCK):
        yield paragraph(Markup("\n".join(batch)))


def _race(review: Review) -> plan.Race | None:
    return plan.Race.of(review.incident, [each.node for each in review.reaches], review.now)


def _details(review: Review) -> Iterator[Part]:
    """These can be long, so they come after all that fits on a phone."""
    steps = review.plan.steps if review.plan else ()
    if review.plan and review.plan.diff:
        yield from _code("The change", review.plan.diff)
    if statements := [s.statement for s in steps if isinstance(s, OwnerStep) and s.statement]:
        yield from _code("To run by hand", "\n".join(statements))
    yield bulleted("Tables reached", _tables(review), most=_MOST_NAMES)


def _whose(request: Request | None, place: int, mention: Mention) -> Markup:
    if not request or request.mandate:
        return Markup()
    if by := request.approved.get(place):
        return markup(" · approved by ", mention(by))
    return markup(" · needs ", people(request.plan.steps[place].approvers, mention, last="or"))


def _code(label: str, code: str) -> Iterator[Part]:
    first, *rest = code_pieces(code)
    yield paragraph(bold(label), "\n", first.text)
    yield from rest[:_MOST_PIECES]
    if rest[_MOST_PIECES:]:
        yield paragraph("The rest does not fit here. `headwater check --json` prints all of it.")


def _tables(review: Review) -> list[str]:
    tables = (each for each in review.reaches if not each.node.is_consumer)
    return [quote(each.node.name) + ("" if each.certain else " (possibly)") for each in tables]
