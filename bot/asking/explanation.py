"""A node's profile, for a terminal."""

from collections.abc import Iterator, Sequence

from typer import style

from bot.asking.printing import SCREENFUL, UNFOLD, inert, legend, listing, owners
from checks.quality import Standing
from core.clock import format_moment
from core.wording import count, quote
from incidents.answers.profile import Profile
from incidents.definitions.metric import Metric
from lineage import wording


def lines(profile: Profile, unfolded: bool, *, is_configured: bool) -> Iterator[str]:
    """Without a configuration nothing is known of checks or incidents, so nothing is said."""
    node, definition, now = profile.node, profile.definition, profile.now
    origins = wording.Origins(each.node.origin for each in (*profile.consumers, *profile.reads))

    def section(heading: str, body: Sequence[str], *, folds: bool = True) -> Iterator[str]:
        shown = body[:SCREENFUL] if folds and not unfolded else body
        if body:
            yield f"\n{style(heading, bold=True)}"
        yield from (f"  {line}".rstrip() for line in shown)
        if rest := len(body) - len(shown):
            yield style(f"  …and {count(rest, 'more line')}. {UNFOLD}", dim=True)

    yield f"{style(inert(node.name), bold=True)}  {wording.noun(node.kind)}, from {node.origin}"
    due = wording.due(node, now)
    for label, fact in {
        "Owner": owners(node.owners) if node.owners else "no owner",
        "Table": node.relation and inert(str(node.relation)),
        "Built as": node.materialized and inert(node.materialized),
        "File": node.path and inert(node.path),
        "Tags": node.tags and inert(", ".join(node.tags)),
        "Link": node.link and inert(node.link),
        "Due": due and format_moment(due),
        "Quality": profile.quality_in_words,
        "Usage": profile.usage_in_words,
        "Reaches": wording.tally(profile.reaches),
    }.items():
        if fact:
            yield f"  {label:<10}{fact}"
    yield from section("Docs", _text(definition.description))
    for metric in profile.metrics:
        yield from section(f"Metric {inert(metric.name)}", list(_metric(metric)))
    for heading, group in (("Consumers", profile.consumers), ("Reads", profile.reads)):
        yield from section(heading, list(listing(group, now, origins, unfolded)), folds=False)
    if is_configured:
        yield from section("Checks", list(_checks(profile)) or ["None."])
        yield from section("Incidents", list(_incidents(profile)) or ["None."])
    remarks = [f"{format_moment(r.at)}  {owners([r.by])}  {inert(r.text)}" for r in profile.remarks]
    yield from section("Remarks", remarks)
    yield from section("Columns", list(_columns(profile)))
    yield from section("Definition", _text(definition.code or definition.sql or ""))
    yield from legend(origins)


def _text(text: str) -> list[str]:
    """Backticks are kept, since BigQuery's SQL needs them."""
    return [
        "".join(filter(str.isprintable, line.expandtabs(4))) for line in text.strip().splitlines()
    ]


def _metric(metric: Metric) -> Iterator[str]:
    yield "".join(metric.told(lambda person: owners([person])))
    for group in metric.shown:
        yield from _text(group.code)
        yield from (f"  {line}" for line in group.details)
    yield from metric.dissent


def _checks(profile: Profile) -> Iterator[str]:
    for check, result in profile.checks.items():
        standing = Standing.of(result)
        colour = {Standing.FAILING: "red", Standing.PASSING: "green"}.get(standing, "yellow")
        said = f"{check.kind} {quote(check.column) if check.column else ''}"
        if result:
            said = f"{result.message} ({format_moment(result.measured_at)})"
        yield f"{style(f'{standing:<13}', colour)} {said}"


def _incidents(profile: Profile) -> Iterator[str]:
    for each in profile.incidents:
        what = each.lead.result.message if each.lead else quote(each.subject)
        yield f"{each.id}  {format_moment(each.opened_at)}  {each.state}  {what}"
        if each.diagnosis and each.diagnosis.cause.is_known:
            yield f"{' ' * len(str(each.id))}  Cause: {each.diagnosis.cause.summary}"
    if earlier := profile.incident_count - len(profile.incidents):
        yield f"…and {earlier:,} earlier"


def _columns(profile: Profile) -> Iterator[str]:
    columns = profile.definition.columns
    names = max(map(len, columns), default=0)
    types = min(max((len(each.type or "") for each in columns.values()), default=0), 24)
    for name, column in columns.items():
        docs = " ".join(_text(column.description))
        yield f"{inert(name):<{names}}  {inert(column.type or ' '):<{types}}  {docs}"
