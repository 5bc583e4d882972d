"""The tools about checks."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from checks.watches import StreamWatch, Watch
from core.settings import choose
from handlers.mcp.tool import Answer, Call, Effect, Question, Tool, text
from handlers.mcp.tools.shapes import Brief, Finding, Score, TableName
from incidents.answers import spot_checks
from incidents.sweeping import blackouts


class OfTable(Question, frozen=True):
    table: TableName


class Checked(Answer, frozen=True):
    table: str
    results: list[Finding]
    quality: Score | None
    incidents: Annotated[list[Brief], Meta(description="The open ones in which it fails.")]


def run_quality_check(call: Call, asked: OfTable) -> Checked:
    """Run a table's or a stream's configured checks now, as `/headwater check` does.

    This queries the warehouse, can take a minute, and is recorded like a scheduled sweep: a
    failure opens an incident and alerts people in Slack, and a pass can close one. Where the
    domain is at autonomy L3 or L4, Headwater may then rerun a job unattended, under the mandate
    that people gave it. To read the latest results with no effect, use monitor_metrics.
    """
    found = spot_checks.check(call.context, asked.table)
    score = Score.of(found.quality) if found.quality else None
    return Checked(
        found.name, Finding.each(found.results), score, [*map(Brief.of, found.incidents)]
    )


class OfAnyTable(Question, frozen=True):
    table: TableName | None = None


class Scores(Answer, frozen=True):
    scores: list[Score]


def get_quality_score(call: Call, asked: OfAnyTable) -> Scores:
    """Score a table from 0 to 100, or without `table` every watched table, the worst first.

    A score is the mean over freshness, volume, keys, values and schema of the share of checks that
    pass, halved where one fails. It comes from the latest recorded results, and runs no query.
    """
    return Scores([Score.of(each) for each in spot_checks.scores(call.context, asked.table)])


class OfMetrics(Question, frozen=True):
    table: Annotated[str, text("Only this table, or this pushed metric.")] | None = None
    domain: Annotated[str, text("Only this domain's.")] | None = None


class Metrics(Answer, frozen=True):
    metrics: list[Finding]
    not_run: Annotated[int, Meta(description="How many of these checks have no result yet.")]


def monitor_metrics(call: Call, asked: OfMetrics) -> Metrics:
    """Read the latest figure of every check and pushed metric, those that fail first.

    That is freshness, row counts, null rates and custom metrics, each segment with the range that
    its learned baseline expects. It runs no query, so mind `measured_at`.
    """
    context = call.context
    domain = asked.domain and choose("domain", asked.domain, context.domains)
    every = [each for each in context.watches.values() if not isinstance(each, StreamWatch)]
    watches: Sequence[Watch] = [context.watches.find(asked.table)] if asked.table else every
    checks = [id for each in watches if domain in (None, each.domain) for id in each.checks]
    with context.store.read() as tx:
        known = blackouts.known(tx, context, [each.name for each in watches])
    results = [known[id] for id in checks if id in known]
    return Metrics(Finding.each(results), len(checks) - len(results))


TOOLS = (
    Tool(run_quality_check, "Run a table's checks now (can set off a repair)", Effect.SWEEPS),
    Tool(get_quality_score, "Quality scores"),
    Tool(monitor_metrics, "Latest figures"),
)
