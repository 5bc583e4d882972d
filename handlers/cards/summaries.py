"""Messages that sum up: status, and lists of incidents."""

from collections.abc import Sequence
from datetime import datetime

from checks.quality import Standing, in_words
from connectors.slack import Message
from core.durations import format_duration
from core.wording import count, quote, series
from handlers.cards import trouble
from handlers.cards.incident import headline
from handlers.cards.markup import (
    Markup,
    Paragraph,
    bold,
    bulleted,
    compose,
    footnote,
    lines,
    markup,
    paragraph,
)
from incidents.answers.overview import Overview
from incidents.model import Failure, Incident, State

_STATES = {
    State.OPEN: "open",
    State.REPAIRING: "being rerun",
    State.OVERDUE: "its rerun is overdue",
    State.VERIFYING: "being verified",
    State.VERIFIED: "mended and verified",
    State.RECOVERED: "recovered",
    State.MERGED: "merged",
    State.CLOSED: "closed by a person",
}
_CHORE_STATES = {State.OPEN: "open", State.OVERDUE: "a step is overdue"}


def status(
    overviews: Sequence[Overview],
    now: datetime,
    *notices: Paragraph | None,
    in_shadow: bool = False,
) -> Message:
    blocks: list[Paragraph | None] = []
    for overview in overviews:
        level = ", ".join([overview.autonomy, *(f"in {quote(f.name)}" for f in overview.freezes)])
        title = markup(bold(quote(overview.domain)), f" ({level}) · {tally(overview)}")
        details = [*map(trouble.line, overview.troubles), *incident_lines(overview.open, now)]
        blocks.append(
            paragraph(sign(overview), title, "\n" if details else "", lines(details, most=8))
        )
    note = footnote("Shadow mode", "nobody is mentioned, and nothing runs") if in_shadow else None
    return compose([*notices, *(blocks or [paragraph("Nothing is watched.")]), note])


def incidents(every_open: Sequence[Incident], now: datetime) -> Message:
    broken = [each for each in every_open if not each.wish]
    title = bold(count(len(broken), "open incident")) if broken else "🟢 No incident is open."
    chores = [_chore_line(each, now) for each in every_open if each.chore]
    return compose(
        [
            paragraph(title),
            paragraph(lines(incident_lines(broken, now), most=15)) if broken else None,
            bulleted("Open requests", chores),
        ]
    )


def _chore_line(chore: Incident, now: datetime) -> Markup:
    state = _CHORE_STATES.get(chore.state, "approved") if not chore.waiting else state_of(chore)
    age = format_duration(now - chore.opened_at)
    return markup(bold(chore.name), f" {headline(chore)} · {state} · {age}")


def accepted(failures: Sequence[Failure], still_open: Sequence[Incident], now: datetime) -> Message:
    done = (
        f"Accepted {count(len(failures), 'failure')}. Each passes as tolerated until it gets worse."
        if failures
        else "There is no failure to accept."
    )
    return compose(
        [
            paragraph(bold(done)),
            bulleted("Accepted", [failure.result.message for failure in failures]),
            bulleted("Still open", incident_lines(still_open, now)),
            footnote(
                "Streams, repairs under way, and domains that you do not answer for are left open"
            )
            if still_open
            else None,
        ]
    )


def sign(overview: Overview) -> str:
    if overview.is_broken:
        return "🔴 "
    if overview.troubles:
        return "⚠️ "
    return "🟢 " if overview.tally[Standing.PASSING] == overview.checks else "⚪ "


def tally(overview: Overview) -> str:
    counts = in_words(overview.tally)
    others = [f"incident {id} of {quote(home)}" for id, home in overview.elsewhere.items()]
    why = f" (see {series(others, most=3)})" if others else ""
    return f"{count(overview.checks, 'check')}{': ' if counts else ''}{counts}{why}"


def state_of(incident: Incident) -> str:
    return "waiting for approval" if incident.waiting else _STATES[incident.state]


def incident_lines(shown: Sequence[Incident], now: datetime) -> list[Markup]:
    return [
        markup(
            bold(incident.name),
            f" {headline(incident)} · ",
            state_of(incident),
            f" · {format_duration((incident.closed_at or now) - incident.opened_at)}",
        )
        for incident in shown
    ]
