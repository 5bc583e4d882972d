"""The tools about lineage."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, convert, field

from checks.results import Status
from handlers.mcp.tool import Answer, Call, Question, Tool, text
from handlers.mcp.tools.shapes import Score
from incidents.answers import profile
from incidents.context import Context
from incidents.definitions.metric import Accord
from incidents.model import State
from lineage import model, wording
from lineage.naming import Names
from lineage.notes import Remark
from lineage.sides import Direction, Side, sides_json, start_at, title

NodeName = Annotated[
    str, text("A table, a dbt model or unique id, a topic, a connector, a dashboard or an export.")
]
ColumnName = Annotated[str, text("Follow only this column, or `column.key` within JSON.")]
Unread = Annotated[
    list[str],
    Meta(description="Sources of lineage that never answered. With any, some is missing."),
]


class Node(Struct, frozen=True):
    id: str
    kind: str
    name: str
    owners: list[str]
    origin: Annotated[str, Meta(description="Where it was learned.")]
    is_consumer: bool
    link: str | None
    deadline: Annotated[datetime | None, Meta(description="When it is next due.")]


class Edge(Struct, frozen=True):
    other: str = field(name="with")
    certain: bool


class Reached(Node, frozen=True):
    certain: Annotated[bool, Meta(description="False where it only cannot be ruled out.")]
    columns: Annotated[list[str] | None, Meta(description="Those involved. Null is all of it.")]
    depth: int | None
    edges: Annotated[list[Edge], Meta(description="To its neighbours nearer to the start.")]


class OfNode(Question, frozen=True):
    table: NodeName


class Column(Struct, frozen=True):
    name: str
    type: str | None
    description: str | None


class Check(Struct, frozen=True):
    check: str
    column: str | None
    status: Status | None
    message: str | None
    measured_at: datetime | None


class Past(Struct, frozen=True):
    id: int
    state: State
    opened_at: datetime
    message: str | None
    cause: str | None


class Version(Struct, frozen=True):
    id: str
    kind: str
    origin: str
    path: str | None
    written: str
    sql: Annotated[str | None, Meta(description="With its filters and other parts filled in.")]
    table: str | None
    group: Annotated[int, Meta(description="Versions that mean the same share a number.")]
    is_agreed: bool
    is_comparable: bool


class Metric(Struct, frozen=True):
    name: str
    status: Annotated[Accord, Meta(description="If `undecided`, rely on none of the versions.")]
    decided_by: str | None
    decided_at: datetime | None
    versions: list[Version]


class Explanation(Answer, frozen=True):
    node: Node
    table: str | None
    materialized: str | None
    path: str | None
    tags: list[str]
    description: str | None
    code: Annotated[str | None, Meta(description="As it is written.")]
    sql: Annotated[str | None, Meta(description="As it is compiled.")]
    columns: list[Column]
    reads: list[Node]
    consumers: list[Node]
    checks: list[Check]
    quality: Score | None
    usage: Annotated[str | None, Meta(description="How much it is read, and by whom.")]
    remarks: list[Remark]
    incidents: Annotated[list[Past], Meta(description="The latest, out of `incident_count`.")]
    incident_count: int
    metrics: Annotated[list[Metric], Meta(description="Those that are defined elsewhere too.")]
    unread: Unread


def explain_table(call: Call, asked: OfNode) -> Explanation:
    """Tell what a table is, who owns and reads it, and how it has fared.

    That is its docs, columns and SQL, what it reads, its consumers, its checks with their latest
    results, its quality score and its past incidents. It asks the warehouse's catalog and query
    history, and reads no rows. Given a metric's name, it tells which definition is agreed.
    """
    watches = call.context.watches
    watches.lineage.update(call.context.store)
    loosely = Names(watches.graph, watches.node_like)
    node = Names(watches.graph, watches.node).node_or_metric(asked.table, loosely)
    found = profile.of(call.context, node, asked.table)
    facts = found.as_json()
    return convert(facts | {"node": facts, "usage": found.usage_in_words}, Explanation)


class OfLineage(OfNode, frozen=True):
    column: ColumnName | None = None
    direction: Literal["upstream", "downstream", "both"] = "both"
    depth: Annotated[int, Meta(ge=1, description="Go only so many steps.")] | None = None


class Lineage(Answer, frozen=True):
    node: Node
    unread: Unread
    upstream: list[Reached] | None = None
    downstream: list[Reached] | None = None


def trace_cross_platform_lineage(call: Call, asked: OfLineage) -> Lineage:
    """Trace what a table or a column comes from and what it reaches, across systems.

    One graph joins source databases, Kafka topics and connectors, warehouse tables, views and
    streams, dbt models, OpenLineage's jobs, dashboards and exports. Consumers come first, and
    then the nearest. If a list is cut, give a `column`, a `direction` or a `depth`.
    """
    context = call.context
    node = _node(context, asked.table)
    start = start_at(graph := context.watches.graph, node, asked.column)
    ways = list(Direction) if asked.direction == "both" else [Direction(asked.direction)]
    sides = [Side(graph, start, way, asked.depth) for way in ways]
    return convert(
        sides_json(sides, context.watches.lineage.unread, context.store.clock()), Lineage
    )


class OfImpact(OfNode, frozen=True):
    column: ColumnName | None = None
    skip: Annotated[int, Meta(ge=0, description="To read on in a list that was cut.")] = 0


class BlastRadius(Answer, frozen=True):
    node: Node
    summary: Annotated[str, Meta(description="Counts all that it reaches, listed or not.")]
    downstream: list[Reached]
    unread: Unread


def blast_radius_analysis(call: Call, asked: OfImpact) -> BlastRadius:
    """List all that would be hurt if a table or a column broke or changed, and who owns it.

    Call it before renaming, retyping or dropping anything. Dashboards, exports and other consumers
    come first, the nearest deadline on top. With `column` it keeps only what reads that column.
    """
    context = call.context
    node = _node(context, asked.table)
    start = start_at(graph := context.watches.graph, node, asked.column)
    side = Side(graph, start)
    facts = sides_json([side], context.watches.lineage.unread, context.store.clock())
    summary = f"{title(start)} {wording.reaches(side.reached)}."
    rest = facts["downstream"][asked.skip :]
    return convert(facts | {"summary": summary, "downstream": rest}, BlastRadius)


def _node(context: Context, typed: str) -> model.Node:
    """This brings the graph up to date first."""
    watches = context.watches
    watches.lineage.update(context.store)
    return Names(watches.graph, watches.node_like).node(typed)


TOOLS = (
    Tool(explain_table, "Explain a table"),
    Tool(trace_cross_platform_lineage, "Trace lineage"),
    Tool(blast_radius_analysis, "Blast radius"),
)
