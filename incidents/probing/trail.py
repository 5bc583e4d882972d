"""The way up from a failing table: each table on it, what dates its rows, and how to ask it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.places import Place
from checks.table import Table, Unmeasurable
from checks.watches import TableWatch
from connectors.warehouses.base import ColumnType, Relation, Warehouse
from connectors.warehouses.catalog import describe
from core.clock import Interval
from core.errors import Fault, OutsideError
from core.names import TableName
from core.settings import UTC_ZONE
from incidents.context import Context
from incidents.model import Evidence
from incidents.proof.inlining import Inliner, Unprovable
from lineage import impact
from lineage.graph import Graph
from lineage.model import Field, Node

_MOST_PROBES = 120  # Bounds what one diagnosis costs the warehouse.
_LONGEST_PRETTY = 2_400  # Evidence that a message has to cut short cannot be re-run.
STAMPS = (ColumnType.INSTANT, ColumnType.LOCAL_TIME)
TIMES = (*STAMPS, ColumnType.DATE)


@dataclass(frozen=True, eq=False)
class Stop:
    """A table on the way, as the warehouse has it now. An ephemeral model is read as its query."""

    node: Node
    table: Table
    """It has a `time_column` only if that dates its rows as the failing table's does."""

    @property
    def name(self) -> str:
        """As configured, if it is watched."""
        return self.table.name

    def during(self, start: datetime | None, end: datetime | None = None) -> exp.Expr | None:
        """The condition on its rows, or None where they cannot be told by time."""
        return self.table.time.between(start, end) if start and self.table.time_column else None

    def within(self, interval: Interval | None) -> exp.Expr | None:
        return self.during(interval.start, interval.end) if interval else None

    def select(self, *figures: exp.Expr) -> exp.Select:
        return exp.select(*figures).from_(self.table.relation.sql)


@dataclass(frozen=True)
class Reply:
    rows: list[dict[str, Any]]
    """Each by lower-case name."""
    sql: str

    def shows(self, summary: str) -> Evidence:
        return Evidence(summary, self.sql)


class UpstreamTrail:
    """Every method that reaches the warehouse raises `OutsideError`, and asks nothing twice."""

    def __init__(self, context: Context, now: datetime, graph: Graph) -> None:
        self.context, self.graph, self.now = context, graph, now
        self._relations: dict[str, Relation | None] = {}
        self._replies: dict[tuple[str, str], Reply] = {}

    def ask(self, stop: Stop, query: exp.Query) -> Reply:
        warehouse = stop.table.warehouse
        sql = warehouse.render(query, pretty=True)
        key = warehouse.name, sql if len(sql) <= _LONGEST_PRETTY else warehouse.render(query)
        if key not in self._replies:
            if len(self._replies) >= _MOST_PROBES:
                message = f"Headwater stopped after {_MOST_PROBES} probes."
                raise OutsideError(Fault.REFUSED, message)
            self._replies[key] = Reply(warehouse.execute(key[1]).by_name(), key[1])
        return self._replies[key]

    def start(self, watch: TableWatch) -> Stop | None:
        """None if the table is not there."""
        stop = self.at(watch.node, watch.warehouse)
        return stop and _dated(stop, watch.time_column, watch.zone)

    def parents(self, stop: Stop) -> list[Stop]:
        """The tables that it reads, as far as Headwater has a login to them."""
        return [
            found for id in self.graph.parents(stop.node.id) if (found := self.parent(stop, id))
        ]

    def parent(self, below: Stop, id: str) -> Stop | None:
        """None for what is no table, or is not there."""
        node = self.graph.nodes.get(id)
        stop = self.at(node, below.table.warehouse) if node else None
        if not (stop and below.table.time_column):
            return stop
        zone, columns = below.table.zone, stop.table.relation.columns
        watch = self.context.watches.at(stop.node)
        own = watch.time_column if isinstance(watch, TableWatch) else None
        read = [c.name for c in below.table.time.sql.find_all(exp.Column)]
        inputs = [impact.inputs(self.graph, below.node.id, Field(name)) for name in read]
        traced = [field for each in inputs for parent, field in each.values if parent == id]
        is_certain = all(each.certain for each in inputs)
        if is_certain and not traced:  # A lookup table, whose own times say nothing of the rows.
            return stop
        times = [name for name, declared in columns.items() if ColumnType.of(declared) in TIMES]
        candidates = [
            *(field.column for field in traced if not field.path and is_certain),
            own,
            stop.node.loaded_at,
            below.table.time_column,
            times[0] if len(times) == 1 and traced else None,
        ]
        for typed in filter(None, candidates):
            its_zone = watch.zone if isinstance(watch, TableWatch) and typed == own else zone
            if (dated := _dated(stop, typed, its_zone)).table.time_column:
                return dated
        return stop

    def outside_lineage(self, place: Place, beside: Stop) -> Stop | None:
        """A table that only a check names."""
        return self.at(
            Node(place.name, "table", place.name, place.relation), beside.table.warehouse
        )

    def dated_by(self, stop: Stop, time: exp.Expr, like: Stop) -> Stop:
        """The stop as it was, if that is no time."""
        return _dated(stop, time.sql(stop.table.warehouse.dialect), like.table.zone)

    def by_its_own_time(self, stop: Stop) -> Stop:
        """Dated by when its rows came, if the table below gives nothing better to go by."""
        watch = self.context.watches.at(stop.node)
        if stop.table.time_column:
            return stop
        if isinstance(watch, TableWatch) and watch.time_column:
            return _dated(stop, watch.time_column, watch.zone)
        columns = stop.table.relation.columns.items()
        stamps = [name for name, declared in columns if ColumnType.of(declared) in STAMPS]
        lone = stamps[0] if len(stamps) == 1 else None
        return _dated(stop, stop.node.loaded_at or lone, UTC_ZONE)

    def is_source(self, node: Node) -> bool:
        """Whether its rows come from outside, as far as lineage shows."""
        tables = (self.graph.nodes.get(id) for id in self.graph.parents(node.id))
        is_built = any(each and (each.relation or each.kind == "model") for each in tables)
        return node.kind in ("source", "seed", "table") and not is_built

    def at(self, node: Node, usual: Warehouse) -> Stop | None:
        """Any table, undated. None for what is no table, or is not there."""
        watch, warehouses = self.context.watches.at(node), self.context.systems.warehouses
        called: TableName | None
        if isinstance(watch, TableWatch):
            name, warehouse, called = watch.name, watch.warehouse, watch.relation
        elif node.warehouse is None or node.warehouse in warehouses:
            warehouse = warehouses.get(node.warehouse or "", usual)
            name, called = self.context.watches.name_of(node), node.relation
        else:
            return None
        if node.id not in self._relations:
            found = describe(warehouse, called.database, [called]).get(called) if called else None
            is_ephemeral = node.materialized == "ephemeral"
            self._relations[node.id] = self._pasted(node, warehouse) if is_ephemeral else found
        relation = self._relations[node.id]
        return Stop(node, Table(name, warehouse, relation, None, UTC_ZONE)) if relation else None

    def _pasted(self, node: Node, warehouse: Warehouse) -> Relation | None:
        try:
            sql = self.graph.definition(node.id).sql or ""
            query = Inliner(self.graph, warehouse, {node.id: sql}).table(node)
        except Unprovable:
            return None
        columns = warehouse.columns_of(query.subquery("built"))
        return Relation("", "", node.name, columns, False, query=query)


def _dated(stop: Stop, time_column: str | None, zone: ZoneInfo) -> Stop:
    """The stop as it was, if that is no time column of its table."""
    table = replace(stop.table, time_column=time_column, zone=zone)
    try:
        table.time  # noqa: B018 - it raises
    except Unmeasurable:
        return stop
    return Stop(stop.node, table)
