"""Carry an expression from a model's columns up to those of one parent."""

from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp

from checks.series.aggregates import is_amount
from checks.table import Unmeasurable
from core.sql import try_parse
from incidents.probing.expressions import bare
from incidents.probing.model_sql.derivation import Branch, Opaque, ways_into
from incidents.probing.trail import Stop, UpstreamTrail
from lineage import impact
from lineage.model import Field


def query_of(trail: UpstreamTrail, stop: Stop) -> exp.Expr | None:
    return try_parse(trail.graph.definition(stop.node.id).sql, stop.table.warehouse.dialect)


def formula(trail: UpstreamTrail, stop: Stop, column: str, parent: Stop) -> exp.Expr:
    """How the model works it out where it reads that parent; or else its namesake."""
    for branch in ways_from(trail, stop, parent):
        with suppress(Opaque):
            return bare(branch.column(column))
    return exp.column(column)


def ways_from(trail: UpstreamTrail, stop: Stop, parent: Stop) -> list[Branch]:
    ways = ways_into(trail, stop)
    return [way for way in ways if any(each.stop.node == parent.node for each in way.inputs)]


def over(stop: Stop, expression: exp.Expr) -> exp.Expr | None:
    """The same expression on this table's columns, if it has them."""
    own = expression.transform(lambda n: _column(stop, n.name) if isinstance(n, exp.Column) else n)
    try:
        return stop.table.expression(own.sql(stop.table.warehouse.dialect), "sql").unnest()
    except Unmeasurable:
        return None


def lifted(trail: UpstreamTrail, stop: Stop, expression: exp.Expr, parent: Stop) -> exp.Expr | None:
    """An expression over a model's columns, as one over those of a parent that feeds them all."""
    names = [column.name for column in expression.find_all(exp.Column)]
    if names and not inputs_in(trail, stop, names, parent):
        return None

    def spelled_out(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        found = formula(trail, stop, node.name, parent)
        total = found.find(exp.Sum, exp.Count) if node.find_ancestor(exp.Sum) else None
        if total and is_amount(found):  # A sum of sums is one of the rows.
            return exp.paren(total.this) if isinstance(total, exp.Sum) else exp.convert(1)
        return exp.paren(found) if isinstance(found, exp.Binary) else found

    whole = expression.transform(spelled_out)
    is_nested = any(each.find_ancestor(exp.AggFunc) for each in whole.find_all(exp.AggFunc))
    return None if is_nested or whole.find(exp.Window, exp.Query) else over(parent, whole)


def dated_parents(trail: UpstreamTrail, stop: Stop) -> list[Stop]:
    """A parent that keeps its times in text or JSON is dated as the model reads them."""

    def dated(parent: Stop) -> Stop:
        if parent.table.time_column or not stop.table.time_column:
            return parent
        time = lifted(trail, stop, stop.table.time.sql, parent)
        is_of_a_row = time and time.find(exp.Column) and not time.find(exp.AggFunc)
        return trail.dated_by(parent, time, stop) if time and is_of_a_row else parent

    return [dated(parent) for parent in trail.parents(stop)]


def inputs_in(
    trail: UpstreamTrail, stop: Stop, columns: Sequence[str], parent: Stop
) -> list[Field]:
    """What these columns are made of in that parent. Nothing, unless it feeds each of them."""
    feeding = (impact.inputs(trail.graph, stop.node.id, Field(name)).values for name in columns)
    each = [[field for id, field in values if id == parent.node.id] for values in feeding]
    if not trail.graph.definition(stop.node.id).sql:  # Only a namesake can tell.
        each = [[Field(name)] if over(parent, exp.column(name)) else [] for name in columns]
    return list(dict.fromkeys(field for fields in each for field in fields)) if all(each) else []


def _column(stop: Stop, name: str) -> exp.Column:
    stored = (each for each in stop.table.relation.columns if each.casefold() == name.casefold())
    return exp.column(next(stored, name), quoted=True)
