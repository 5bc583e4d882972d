"""The Home tab: what waits for its reader, what is open, each domain's health, and receipts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from checks.quality import Standing
from checks.watches import named
from connectors.slack import View
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote
from handlers.cards import attention, authority, controls, mutes, plan, summaries
from handlers.cards.incident import headline, sign
from handlers.cards.markup import (
    Button,
    Markup,
    Mention,
    Paragraph,
    asker,
    bold,
    footnote,
    labelled,
    link,
    markup,
    paragraph,
)
from handlers.views.layout import Part, heading, home
from incidents.answers.agenda import RECENT, Agenda, Duty
from incidents.answers.overview import Overview
from incidents.model import Incident
from incidents.steps import MergeStep

# A view has 100 blocks. A duty takes up to four, an incident or a domain one, and the rest 18.
_MOST_DUTIES = 10
_MOST_INCIDENTS = 25
_MOST_DOMAINS = 12

CardUrl = Callable[[Incident], str | None]


def render(agenda: Agenda, notice: Markup | None, url: CardUrl, mention: Mention) -> View:
    """`notice` answers what its reader has just done."""
    return home(
        [
            paragraph("⚠️ ", notice) if notice else None,
            authority.stopped(agenda.halt, mention),
            heading(_counted("Waiting for you", agenda.duties)),
            *_duties(agenda, url, mention),
            heading(_counted("Open incidents", agenda.open)),
            *_open(agenda, url, mention),
            heading("Health"),
            *_health(agenda.domains),
            mutes.listing(agenda.mutes, agenda.now, mention),
            heading("Recent receipts"),
            *_receipts(agenda, url),
            footnote(f"As of {format_moment(agenda.now)}"),
            [Button("Refresh", "refresh", "home")],
        ]
    )


def _counted(title: str, items: Sequence[object]) -> str:
    return f"{title} ({len(items):,})" if items else title


def _duties(agenda: Agenda, url: CardUrl, mention: Mention) -> Iterator[Part]:
    for duty in agenda.duties[:_MOST_DUTIES]:
        incident, request = duty.incident, duty.request
        yield paragraph(sign(incident), " ", bold(headline(incident)))
        if duty.step:
            yield labelled("Your step", f"{duty.step.step.summary}.")
        elif request:
            yield labelled("Plan", f"{request.plan.summary}. {_doubt(incident)}".strip())
        expiry = request and incident.waiting and f"expires {format_moment(request.expires_at)}"
        yield footnote(_linked(incident, url), *_facts(incident, mention), expiry or "")
        yield [*_answers(duty), Button("Review", "review", str(incident.id))]
    if more := len(agenda.duties[_MOST_DUTIES:]):
        yield footnote(f"…and {more:,} more, which move up as you answer these")
    if not agenda.is_complete:
        yield footnote("Slack did not say who is in a group, so more may be waiting. Refresh.")
    elif not agenda.duties:
        yield paragraph("Nothing.")


def _doubt(incident: Incident) -> str:
    """Nobody is to approve from here without what the card would have warned them of."""
    is_unproven = incident.diagnosis and incident.diagnosis.unproven
    return "The change is unproven." if is_unproven else plan.guess(incident)


def _answers(duty: Duty) -> list[Button]:
    if asked := duty.step:
        label = "It is live" if isinstance(asked.step, MergeStep) else "Done"
        return [Button(label, "done", f"{asked.request_id} {asked.number}", "primary")]
    if duty.request:
        return controls.answers(duty.request)
    return controls.taking(duty.incident)


def _open(agenda: Agenda, url: CardUrl, mention: Mention) -> Iterator[Part]:
    for incident in agenda.open[:_MOST_INCIDENTS]:
        age = format_duration(agenda.now - incident.opened_at)
        until = incident.attention.snoozed_until
        snoozed = f"snoozed until {format_moment(until)}" if until else ""
        facts = footnote(*_facts(incident, mention), summaries.state_of(incident), age, snoozed)
        title = markup(sign(incident), " ", _linked(incident, url), f" {headline(incident)}\n")
        yield Paragraph(markup(title, facts.text), beside=controls.more(incident))
    if rest := Counter(each.attention.severity for each in agenda.open[_MOST_INCIDENTS:]):
        severities = ", ".join(f"{n:,} {severity}" for severity, n in rest.items())
        yield footnote(f"…and {rest.total():,} more: {severities}")
    if not agenda.open:
        yield paragraph("None.")


def _linked(incident: Incident, url: CardUrl) -> Markup:
    return link(url(incident), incident.name)


def _facts(incident: Incident, mention: Mention) -> list[str]:
    wish = incident.wish
    return [
        quote(incident.domain),
        markup("asked for by ", asker(wish.by, mention)) if wish else incident.attention.severity,
        attention.holding(incident.attention, mention),
    ]


def _health(domains: Sequence[Overview]) -> Iterator[Part]:
    worst_first = sorted(domains, key=lambda d: (not d.is_broken, not d.troubles, _is_healthy(d)))
    for domain in worst_first[:_MOST_DOMAINS]:
        mark, verdict = _verdict(domain)
        level = ", ".join([domain.autonomy, *(f"in {quote(f.name)}" for f in domain.freezes)])
        checks = summaries.tally(domain)
        yield paragraph(mark, " ", bold(quote(domain.domain)), f" ({level}) {verdict}\n{checks}")
    if rest := worst_first[_MOST_DOMAINS:]:
        yield footnote(f"…and {len(rest):,} more, of which {sum(map(_is_healthy, rest)):,} healthy")


def _verdict(domain: Overview) -> tuple[str, str]:
    """What was not seen to pass is never called healthy."""
    since = min((each.opened_at for each in domain.troubles), default=None)
    unknown = f"unknown since {format_moment(since)}" if since else ""
    if domain.open:
        return "🔴", count(len(domain.open), "open incident") + (unknown and f"; partly {unknown}")
    if unknown:
        return "⚠️", unknown
    if domain.elsewhere or domain.tally[Standing.FAILING]:
        return "🔴", "failing"
    return ("🟢", "healthy") if _is_healthy(domain) else ("⚪", "not known to be healthy")


def _is_healthy(domain: Overview) -> bool:
    is_quiet = not (domain.is_broken or domain.troubles)
    return is_quiet and 0 < domain.checks == domain.tally[Standing.PASSING]


def _receipts(agenda: Agenda, url: CardUrl) -> Iterator[Part]:
    lines: list[str] = []
    for each in agenda.mended:
        incident, closed_at = each.incident, each.incident.closed_at or agenda.now
        lines.append(
            markup(
                "↩️ " if each.is_undone else "✅ ",
                _linked(incident, url),
                f" {named(incident.subject)}",
                f" verified in {format_duration(closed_at - incident.opened_at)},",
                f" {format_moment(closed_at)}{', and then undone' if each.is_undone else ''}",
            )
        )
    yield from map(paragraph, lines or [f"None in the last {RECENT.days} days."])
