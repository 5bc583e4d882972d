"""All that is known of one node: the record behind `explain`."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from msgspec import structs

from checks import quality
from checks.quality import Quality, Standing
from checks.results import CheckId, Result
from checks.watches import TableWatch
from connectors.warehouses import catalog
from connectors.warehouses.base import Warehouse
from connectors.warehouses.usage import Usage
from core.clock import format_moment
from core.durations import format_duration
from core.errors import OutsideError
from core.names import TableName
from core.wording import count, quote, series
from incidents.context import Context
from incidents.definitions import glossary
from incidents.definitions.metric import Metric
from incidents.model import Incident
from incidents.stored import records
from incidents.sweeping import blackouts
from lineage import impact, notes, wording
from lineage.graph import Graph
from lineage.impact import Reached
from lineage.metrics.versions import key_of, versions
from lineage.model import Column, Definition, Node
from lineage.notes import Remark
from lineage.sides import Direction, Side, node_json, start_at

_LATEST_INCIDENTS = 20
_WORST_FIRST = (Standing.FAILING, Standing.ERROR, Standing.TOLERATED)


@dataclass(frozen=True)
class Profile:
    node: Node
    now: datetime
    definition: Definition
    reads: Sequence[Reached]
    reaches: Sequence[Reached]
    checks: dict[CheckId, Result | None] = field(default_factory=dict)
    """Each with its latest result, the worst first."""
    quality: Quality | None = None
    usage: Usage | None = None
    usage_problem: str | None = None
    remarks: Sequence[Remark] = ()
    incidents: Sequence[Incident] = ()
    """The latest, newest first."""
    incident_count: int = 0
    unread: Sequence[str] = ()
    metrics: Sequence[Metric] = ()
    """Those of its metrics that are defined elsewhere too, were decided on, or were asked for."""

    @property
    def consumers(self) -> list[Reached]:
        return wording.consumers(self.reaches, self.now)

    @property
    def quality_in_words(self) -> str | None:
        if (found := self.quality) is None:
            return None
        return f"{'unknown' if found.score is None else f'{found.score}/100'} · {found.working}"

    @property
    def usage_in_words(self) -> str | None:
        if (usage := self.usage) is None:
            return self.usage_problem and f"Unknown. {self.usage_problem}"
        users = f" by {count(usage.users, 'user')}" if usage.users else ""
        period = "since the statistics were reset"
        if usage.period:
            period = f"in the last {format_duration(usage.period)}"
        last = f", the last at {format_moment(usage.last_read)}" if usage.last_read else ""
        busiest = series([f"{quote(each.name)} ({each.queries:,})" for each in usage.top_users])
        amount = count(usage.queries, usage.unit)
        most = f" Most by {busiest}." if busiest else ""
        return f"{amount}{users} {period}{last}, from {usage.origin}.{most}"

    def as_json(self) -> dict[str, Any]:
        node, definition, usage = self.node, self.definition, self.usage
        return node_json(node, self.now) | {
            "table": node.relation and str(node.relation),
            "materialized": node.materialized,
            "path": node.path or None,
            "tags": node.tags,
            "description": definition.description or None,
            "sql": definition.sql,
            "code": definition.code,
            "columns": [
                {"name": name, "type": column.type, "description": column.description or None}
                for name, column in definition.columns.items()
            ],
            "reads": [node_json(each.node, self.now) for each in self.reads],
            "checks": [
                {
                    "check": check.kind,
                    "column": check.column,
                    "status": result and result.status,
                    "message": result and result.message,
                    "measured_at": result and result.measured_at,
                }
                for check, result in self.checks.items()
            ],
            "quality": self.quality and self.quality.as_json(),
            "usage": usage
            and asdict(usage) | {"period": usage.period and usage.period.total_seconds()},
            "usage_problem": self.usage_problem,
            "consumers": [
                node_json(each.node, self.now) | {"certain": each.certain}
                for each in self.consumers
            ],
            "remarks": [structs.asdict(remark) for remark in self.remarks],
            "incidents": [
                {
                    "id": each.id,
                    "state": each.state,
                    "opened_at": each.opened_at,
                    "closed_at": each.closed_at,
                    "message": each.lead and each.lead.result.message,
                    "cause": each.diagnosis and each.diagnosis.cause.summary,
                }
                for each in self.incidents
            ],
            "incident_count": self.incident_count,
            "unread": self.unread,
            "metrics": [each.as_json() for each in self.metrics],
        }


def from_lineage(graph: Graph, node: Node, now: datetime, typed: str = "") -> Profile:
    """As much as the graph alone can tell."""
    profile = _outline(graph, node, now)
    found = versions(graph, _metric_keys(profile, typed)).values()
    return _with_metrics(profile, map(Metric, found), typed)


def _metric_keys(profile: Profile, typed: str) -> set[str]:
    """One that was asked for by name, or else all that it defines and its own namesake."""
    own = {key_of(each.name) for each in profile.definition.formulas}
    return own & {key_of(typed)} or own | {key_of(profile.node.name)}


def _with_metrics(profile: Profile, metrics: Iterable[Metric], typed: str) -> Profile:
    def is_news(metric: Metric) -> bool:
        is_asked_for = metric.key == key_of(typed) != key_of(profile.node.name)
        return bool(metric.versions[1:] or metric.agreed or is_asked_for)

    ordered = sorted(filter(is_news, metrics), key=lambda each: not each.needs_decision)
    return replace(profile, metrics=ordered)


def _outline(graph: Graph, node: Node, now: datetime) -> Profile:
    start = start_at(graph, node)
    reads = Side(graph, start, Direction.UP, depth=1).reached
    definition = graph.definition(node.id)
    if not definition.has_all_columns:  # Its SQL may give more than its docs do.
        schema = impact.columns_of(graph, node.id)
        columns = dict.fromkeys(schema.columns, Column())
        definition = definition.with_more(
            Definition(columns=columns, has_all_columns=schema.is_complete)
        )
    return Profile(node, now, definition, reads, Side(graph, start).reached)


def of(context: Context, node: Node, typed: str = "") -> Profile:
    """This asks the warehouse, and does without what that will not tell."""
    watches = context.watches
    watch = watches.at(node)
    with context.store.read() as tx:
        results = blackouts.known(tx, context, [watch.name] if watch else [])
        remarks = notes.remarks(tx, node.id)
        ids = records.ids_concerning(tx, watch.name) if watch else []
        newest = [records.get(tx, id) for id in ids[:_LATEST_INCIDENTS]]

    def rank(check: CheckId) -> list[bool]:
        return [Standing.of(results.get(check)) is not each for each in _WORST_FIRST]

    profile = replace(
        _outline(watches.graph, node, tx.now),
        checks={id: results.get(id) for id in sorted(watch.checks if watch else (), key=rank)},
        quality=next(iter(quality.scores([watch] if watch else [], results.values())), None),
        remarks=remarks,
        incidents=newest,
        incident_count=len(ids),
        unread=watches.lineage.unread,
    )
    metrics = glossary.read(context, _metric_keys(profile, typed)).values()
    profile = _with_metrics(profile, metrics, typed)
    if isinstance(watch, TableWatch):
        return _with_warehouse(profile, watch.warehouse, watch.relation)
    warehouses = context.systems.warehouses
    lone = next(iter(warehouses)) if len(warehouses) == 1 else ""
    warehouse = warehouses.get(node.warehouse or lone)
    if warehouse and node.relation and node.materialized != "ephemeral":
        return _with_warehouse(profile, warehouse, node.relation)
    return profile


def _with_warehouse(profile: Profile, warehouse: Warehouse, table: TableName) -> Profile:
    try:
        with warehouse.in_use():
            if found := catalog.describe(warehouse, table.database, [table]).get(table):
                columns = {name: Column(declared) for name, declared in found.columns.items()}
                stored = Definition(columns=columns, has_all_columns=True)
                profile = replace(profile, definition=profile.definition.with_more(stored))
            return replace(profile, usage=warehouse.usage(table))
    except OutsideError as error:
        return replace(profile, usage_problem=str(error))
