"""A domain's digest. It is read in twenty seconds, so what needs someone comes first."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

from checks.quality import Standing
from checks.results import CREDITS
from checks.watches import named
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote, series, shorten
from handlers.cards import attention, trouble
from handlers.cards.markup import (
    Markup,
    Mention,
    Paragraph,
    bold,
    compose,
    footnote,
    lines,
    link,
    markup,
    paragraph,
    people,
)
from handlers.cards.progress import progress
from handlers.cards.summaries import sign, tally
from incidents.attention.severity import Severity
from incidents.digests.coverage import MOST_COUNTED, Gap
from incidents.digests.gathering import Digest, Expiry
from incidents.digests.noise import Noisy
from incidents.digests.periods import Period
from incidents.digests.stories import Story
from incidents.events import Closed
from incidents.model import Incident, State

T = TypeVar("T")
Locate = Callable[[Incident], str | None]
"""Gives the address of an incident's card, if it has one."""

_MOST_OPEN = 5
_MOST = 3  # In any other list.
_LONGEST_REASON = 100
_UNJUDGED = (Standing.NO_DATA, Standing.TOLERATED, Standing.LEARNING)


def render(digest: Digest, name: Mention, card: Locate) -> Message:
    """A quiet day is one line. `name` must give text, and no mention."""
    sections = [
        _section("Open", digest.open, lambda s: _open(s, digest.now, name, card), most=_MOST_OPEN),
        _section("Could not be checked", digest.troubles, trouble.line),
        _section("About to go stale", digest.expiring, lambda each: _expiry(each, digest.now)),
        _endings(digest.ended, name, card),
        _pace(digest),
        _section("Noisy", digest.noisy, _noisy),
        _section("Important, but unguarded", digest.gaps, _gap),
        _unjudged(digest) if digest.period is Period.WEEKLY else None,
    ]
    if not any(sections):
        return compose([title(digest)])
    more = "`/headwater incidents` lists what is open" if digest.open[_MOST_OPEN:] else ""
    foot = footnote(f"Since {format_moment(digest.since)}", tally(digest.overview), more)
    return compose([title(digest, is_alone=False), *sections, foot])


def title(digest: Digest, *, is_alone: bool = True) -> Paragraph:
    kind = "Weekly digest" if digest.period is Period.WEEKLY else "Digest"
    counts = {"open": len(digest.open), "ended": len(digest.ended)}
    news = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    checks = f"{tally(digest.overview)}. " if is_alone else ""
    heading = bold(f"{kind} for {quote(digest.overview.domain)}")
    none = "No incidents of its own" if digest.overview.elsewhere else "No incidents"
    return paragraph(sign(digest.overview), heading, f" · {checks}{news or none}.")


def _section(
    label: str, items: Sequence[T], line: Callable[[T], str], *, most: int = _MOST
) -> Paragraph | None:
    """Only what is shown is worded, since a name costs a call to Slack."""
    shown = [*map(line, items[:most]), *[""] * len(items[most:])]
    return paragraph(bold(label), "\n", lines(shown, most=most)) if items else None


def _what(incident: Incident, card: Locate) -> Markup:
    check = incident.lead.check if incident.lead else None
    others = len(incident.touched) - 1
    subject = named(check.subject if check else incident.subject)
    kind = f" {check.kind.replace('_', ' ')}" if check and not incident.is_about_credits else ""
    more = f" and {others:,} more" if others else ""
    return markup(link(card(incident), f"#{incident.id}"), f" {subject}{kind}{more}")


def _open(story: Story, now: datetime, name: Mention, card: Locate) -> Markup:
    incident, held = story.incident, story.incident.attention
    if request := incident.waiting:
        stands: str = markup("waits for ", people(request.awaited, name, last="or"), " to approve")
    elif incident.state.is_under_way and incident.request and incident.request.awaited:
        stands = markup("a step waits for ", people(incident.request.awaited, name, last="or"))
    else:
        stands = progress(incident, story.history, name)
    is_adrift = incident.state is State.OPEN and not (incident.waiting or held.holder)
    parts = [
        _what(incident, card),
        "" if held.severity is Severity.MINOR else held.severity,
        f"for {format_duration(now - incident.opened_at)}",
        stands,
        "nobody has it" if is_adrift else attention.holding(held, name),
        f"snoozed until {format_moment(held.snoozed_until)}" if held.snoozed_until else "",
    ]
    return Markup(" · ".join(markup(part) for part in parts if part))


def _endings(stories: Sequence[Story], name: Mention, card: Locate) -> Paragraph | None:
    """Those that recovered by themselves share a line, since each would say the same."""
    alone = [s for s in stories if s.incident.state is State.RECOVERED and not s.was_repaired]
    if len(alone) < 2:
        return _section("Ended", stories, lambda story: _ended(story, name, card))
    folded = {story.incident.id for story in alone}
    rest = [story for story in stories if story.incident.id not in folded]
    subjects = list(dict.fromkeys(named(story.incident.subject) for story in alone))
    listed = _section("Ended", rest, lambda story: _ended(story, name, card))
    last = f"\n• {len(alone):,} recovered by themselves, on {series(subjects, most=2)}"
    return paragraph(listed.text if listed else bold("Ended"), last)


def _ended(story: Story, name: Mention, card: Locate) -> Markup:
    incident = story.incident
    lasted = format_duration(story.time_to_resolve) if story.time_to_resolve is not None else ""
    closing = next((each for each in story.history if isinstance(each, Closed)), None)
    how: str = progress(incident, story.history, name)
    if incident.state is State.VERIFIED and (request := incident.request):
        by = request.decision.by if request.decision else None
        who = markup("approved by ", name(by)) if by else "unattended"
        how = markup(f"mended in {lasted}: {request.plan.summary}, ", who)
    elif incident.state is State.RECOVERED:
        means = "after a repair" if story.was_repaired else "by itself"
        how = f"recovered {means} in {lasted}"
    elif closing and closing.by:
        how = markup(how, ": ", quote(shorten(closing.reason, _LONGEST_REASON)))
    return markup(_what(incident, card), " · ", how)


def _pace(digest: Digest) -> Paragraph | None:
    parts = [
        f"to {verb} {format_duration(median.length)} (of {count(median.among, 'incident')})"
        for verb, median in (("detect", digest.to_detect), ("resolve", digest.to_resolve))
        if median
    ]
    return paragraph(bold("Median time"), " ", ", ".join(parts)) if parts else None


def _expiry(expiry: Expiry, now: datetime) -> str:
    if not expiry.at:
        return expiry.result.message
    when = f"in {format_duration(expiry.at - now)}" if expiry.at > now else "at any moment"
    return f"{quote(expiry.result.subject)} · {when}, unless it is consumed"


def _noisy(noisy: Noisy) -> str:
    check = noisy.check
    what = check.kind.replace("_", " ") + (f" of {quote(check.column)}" if check.column else "")
    alarms = f"{count(noisy.alarms, 'alarm')}, no repair"
    which = named(check.subject) + ("" if check.kind == CREDITS else f" {what}")
    return f"{which} · {alarms}. {noisy.advice}."


def _gap(gap: Gap) -> str:
    lacks = [what for what, has in (("check", gap.has_checks), ("owner", gap.has_owner)) if not has]
    at_least = "at least " if gap.tables >= MOST_COUNTED else ""
    reach = f"{at_least}{count(gap.tables, 'table')}"
    if gap.consumers:
        is_many = len(gap.consumers) >= MOST_COUNTED
        named = series([quote(each) for each in gap.consumers], most=1)
        reach = f"at least {MOST_COUNTED} consumers" if is_many else named
    return f"{quote(gap.table)} · no {' or '.join(lacks)}; reaches {reach}"


def _unjudged(digest: Digest) -> Paragraph | None:
    exceptions, parts = digest.overview.exceptions.items(), []
    tables = dict.fromkeys((Standing.of(result), id.subject) for id, result in exceptions)
    for standing in _UNJUDGED:
        if names := [quote(name) for each, name in tables if each is standing]:
            parts.append(f"{standing.capitalize()}: {series(names, most=_MOST)}")
    return footnote(*parts) if parts else None
