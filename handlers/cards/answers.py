"""The answers to `rerun`, `why`, `history` and `receipt`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from checks.quality import Standing, in_words
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote
from handlers.cards import evidence, mutes, plan, receipt
from handlers.cards.incident import headline
from handlers.cards.markup import (
    Markup,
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
    say,
)
from handlers.cards.progress import progress
from incidents import events
from incidents.answers.questions import Account, Part, Why
from incidents.model import Incident, State
from incidents.wishes import Filed, Filing

_PARTS = {
    Part.OWN: "fails, in",
    Part.SYMPTOM: "fails as a symptom of",
    Part.ORIGIN: "is where the fault starts, in",
    Part.REACHED: "may be wrong, since it is downstream of",
    Part.CREDITS: "costs more than it did, in",
}
_MOST_EXPLAINED = 2  # Incidents, each with its evidence, in one message.


def filed(filed: Filed, channel: str | None, mention: Mention) -> Message:
    incident, tables = filed.incident, listed(map(quote, filed.tables), most=3)
    card = markup(incident.name.lower(), Markup(f" in <#{channel}>") if channel else "")
    if request := incident.waiting:
        whom = people(request.awaited, mention, last="or")
        stands = markup(
            request.plan.summary, plan.covering(incident.broken), ". It waits for ", whom
        )
    elif incident.state is State.OPEN:
        stands = markup((incident.obstacle or "It has no plan to approve yet").rstrip("."))
    else:
        stands = markup("Its plan is approved, and under way")
    match filed.how:
        case Filing.NEW:
            opening = markup("Asked for ", tables, ", as ", card)
        case Filing.SAME:
            opening = markup("That is asked for already, for ", tables, ", as ", card)
        case Filing.INCIDENT:
            opening = markup("Nothing new was asked for, since ", card, " is open on ", tables)
        case Filing.RAISED_AGAIN:
            opening = markup("Asked again for the plan of ", card, ", which is open on ", tables)
    return say(opening, ". ", stands, ".")


def why(why: Why, mention: Mention) -> Message:
    blocks: list[Paragraph | None] = []
    for part, incident in why.open[:_MOST_EXPLAINED]:
        sign = "🟠" if part in (Part.REACHED, Part.CREDITS) else "🔴"
        title = f"{quote(why.name)} {_PARTS[part]} incident {incident.id}"
        own = [each.message for each in incident.results if each.subject == why.name]
        blocks += [paragraph(f"{sign} ", bold(title))]
        blocks += [paragraph(lines(list(dict.fromkeys([*own, headline(incident)])), most=5))]
        blocks += _cause(incident)
    blocks += [bulleted("Also", [_line(each, why.now) for _, each in why.open[_MOST_EXPLAINED:]])]
    if not why.open:
        blocks += _standing(why)
    blocks += [
        labelled("Unknown", f"since {format_moment(each.opened_at)}: {each.message}")
        for each in why.troubles
    ]
    blocks += [labelled("Muted", mutes.line(why.mute, why.now, mention)) if why.mute else None]
    if why.last and not why.open:
        blocks += [labelled("Last", _line(why.last, why.now))]
    return compose(blocks)


def cause(incident: Incident, now: datetime) -> Message:
    return compose([paragraph(_line(incident, now)), *_cause(incident)])


def past(incidents: Sequence[Incident], name: str | None, now: datetime) -> Message:
    where = f" of {quote(name)}" if name else ""
    if not incidents:
        return say(f"There is no incident{where} on record.")
    return compose(
        [
            paragraph(bold(f"History{where}")),
            *(paragraph(_line(each, now)) for each in incidents),
            footnote("Newest first", "`/headwater receipt <number>` tells how one ended"),
        ]
    )


def ending(account: Account, now: datetime, mention: Mention) -> Message:
    if account.receipt:
        return receipt.render(account.receipt, mention)
    incident, happened = account.incident, [each.event for each in account.history]
    why_not = "it is still open" if incident.state.is_open else "no run of it was verified"
    reasons = (e.reason for e in reversed(happened) if isinstance(e, _WITH_A_REASON))
    reason, status = next(reasons, None), progress(incident, happened, mention)
    return compose(
        [
            paragraph(f"{incident.name} has no receipt, since {why_not}."),
            paragraph(_line(incident, now)),
            footnote(status, quote(reason) if reason else "") if status else None,
        ]
    )


_WITH_A_REASON = events.Closed | events.ReasonGiven


def _cause(incident: Incident) -> Iterator[Paragraph | None]:
    if not (diagnosis := incident.diagnosis):
        yield paragraph("Its cause is being looked for.")
    elif wish := incident.wish:
        yield paragraph(diagnosis.cause.summary, f" {quote(wish.reason)}" if wish.reason else "")
    else:
        yield labelled("Cause", diagnosis.cause.summary)
        yield from evidence.in_short(diagnosis.cause)


def _standing(why: Why) -> Iterator[Paragraph | None]:
    name, tally = quote(why.name), Counter(map(Standing.of, why.results))
    tally += Counter({Standing.NOT_RUN: why.checks - len(why.results)})
    if not why.checks:
        yield paragraph("⚪ ", bold(f"{name} has no checks"), ", and no open incident reaches it.")
        return
    oldest = min((each.measured_at for each in why.results), default=None)
    when = f", as of {format_moment(oldest)}" if oldest else ""
    sign = "🟢" if tally[Standing.PASSING] == why.checks else "⚪"
    counts = f" · {count(why.checks, 'check')}: {in_words(tally)}{when}"
    yield paragraph(f"{sign} ", bold(f"{name} has no open incident"), counts)
    told = (Standing.PASSING, Standing.ERROR) if why.troubles else (Standing.PASSING,)
    if rest := [each.message for each in why.results if Standing.of(each) not in told]:
        yield paragraph(lines(list(dict.fromkeys(rest)), most=5))


def _line(incident: Incident, now: datetime) -> Markup:
    cause = incident.diagnosis.cause if incident.diagnosis else None
    lasted = format_duration((incident.closed_at or now) - incident.opened_at)
    state = f"open for {lasted}" if incident.state.is_open else f"{incident.state} after {lasted}"
    kind = f" · {quote(cause.kind)}" if cause and cause.is_known else ""
    opened = format_moment(incident.opened_at)
    return markup(bold(incident.name), f" {headline(incident)}{kind} · {opened} · {state}")
