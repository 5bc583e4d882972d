"""A model's columns, written out over the columns of the tables that it reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, build_scope

from checks.user_sql.expressions import parse_query
from connectors.warehouses.base import ColumnType
from core.errors import Mistake
from incidents.probing.expressions import columns, conjuncts, substituted
from incidents.probing.trail import Stop, UpstreamTrail
from incidents.proof.inlining import stands_for
from lineage.model import EPHEMERAL

_MOST_BRANCHES = 12


class Opaque(Exception):
    """The SQL does not show what a value is made of."""


@dataclass(frozen=True, eq=False)
class Input:
    """One reading of a parent. A self-join has two."""

    stop: Stop
    tag: str

    def column(self, name: str) -> exp.Expr:
        for stored in self.stop.table.relation.columns:
            if stored.casefold() == name.casefold():
                return exp.column(stored, self.tag, quoted=True)
        raise Opaque

    @property
    def inputs(self) -> list["Input"]:
        return [self]


@dataclass(frozen=True)
class Join:
    near: exp.Expr
    far: exp.Expr
    """Equal to `near`, and of the table that is joined."""
    is_outer: bool


@dataclass(frozen=True)
class Branch:
    """One way in which rows come into a query: it has one side of each union."""

    select: exp.Select
    names: Sequence[str]
    """Of its columns, which in a union are those of the first side."""
    sources: Mapping[str, "Branch | Input"]

    def column(self, name: str) -> exp.Expr:
        for own, value in zip(self.names, self.select.selects, strict=False):
            if own.casefold() == name.casefold():
                return self._over(value.unalias())
        raise Opaque

    def written_out(self, value: exp.Expr) -> exp.Expr:
        """An expression over the model's columns, as one over its inputs'. Raises `Opaque`."""
        return substituted(value, lambda column: self.column(column.name))

    @property
    def inputs(self) -> list[Input]:
        return [each for source in self.sources.values() for each in source.inputs]

    def read_by(self, value: exp.Expr) -> list[Input]:
        tags = {column.table for column in columns(value)}
        return [each for each in self.inputs if each.tag in tags]

    def filters(self) -> Iterator[exp.Expr]:
        """Those conditions of its WHERE clauses that can be written out."""
        where = self.select.args.get("where")
        for condition in conjuncts(where.this if where else None):
            try:
                yield self._over(condition)
            except Opaque:
                continue
        for inner in self._inner:
            yield from inner.filters()

    def joins(self) -> Iterator[Join]:
        for join in self.select.args.get("joins") or ():
            for equal in (c for c in conjuncts(join.args.get("on")) if isinstance(c, exp.EQ)):
                near, far = equal.left, equal.right
                is_joined = any(each.table == join.alias_or_name for each in columns(near))
                if is_joined != (join.side == "RIGHT"):
                    near, far = far, near
                try:
                    yield Join(self._over(near), self._over(far), bool(join.side))
                except Opaque:
                    continue
        for inner in self._inner:
            yield from inner.joins()

    def within(self) -> Iterator["Branch"]:
        """It, and the CTEs and subqueries that it reads."""
        yield self
        for inner in self._inner:
            yield from inner.within()

    @property
    def _inner(self) -> list["Branch"]:
        return [each for each in self.sources.values() if isinstance(each, Branch)]

    def _over(self, value: exp.Expr) -> exp.Expr:
        if value.find(exp.Query) or any(c.table not in self.sources for c in columns(value)):
            raise Opaque
        return substituted(value, lambda column: self.sources[column.table].column(column.name))


def ways_into(trail: UpstreamTrail, stop: Stop) -> list[Branch]:
    parents = trail.parents(stop)
    if parents and (sql := trail.graph.definition(stop.node.id).sql):
        return branches(sql, stop.table.warehouse.dialect, parents)
    return [_as_a_copy(stop, parent) for parent in parents]


def branches(sql: str, dialect: str, parents: Sequence[Stop]) -> list[Branch]:
    """Empty if the SQL cannot be read."""
    stops = {f"parent_{n}": stop for n, stop in enumerate(parents)}
    schema: dict[str, object] = {
        name: {column.lower(): "unknown" for column in stop.table.relation.columns}
        for name, stop in stops.items()
    }
    try:
        query = _repointed(parse_query(sql, dialect, "sql"), stops)
        query = qualify(query, dialect=dialect, schema=schema, validate_qualify_columns=False)
        scope = build_scope(query)
        return list(islice(_branches(scope, stops, ""), _MOST_BRANCHES)) if scope else []
    except (Mistake, SqlglotError, RecursionError):
        return []


def _as_a_copy(stop: Stop, parent: Stop) -> Branch:
    """Where there is no SQL to read, a column may be the parent's of the same name and type."""
    own = {name.casefold(): ColumnType.of(t) for name, t in stop.table.relation.columns.items()}
    theirs = parent.table.relation.columns.items()
    is_near = parent.table.warehouse is stop.table.warehouse
    names = [n for n, t in theirs if own.get(n.casefold()) is ColumnType.of(t) and is_near]
    select = exp.select(*(exp.column(name, "copied") for name in names))
    return Branch(select, names, {"copied": Input(parent, "copied")})


def _repointed(query: exp.Query, stops: Mapping[str, Stop]) -> exp.Query:
    for cte in list(query.find_all(exp.CTE)):
        if cte.alias.lower().startswith(EPHEMERAL):  # An ephemeral model is a stop of its own.
            holder = cte.parent
            cte.pop()
            if holder and not holder.expressions:
                holder.pop()
    own = {cte.alias.casefold() for cte in query.find_all(exp.CTE)}
    for table in list(query.find_all(exp.Table)):
        if table.name and (table.db or table.name.casefold() not in own):
            for name in islice((n for n, stop in stops.items() if stands_for(table, stop.node)), 1):
                table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
                for part, value in (("this", exp.to_identifier(name)), ("db", None)):
                    table.set(part, value)
                table.set("catalog", None)
    for identifier in query.find_all(exp.Identifier):  # So that names match whatever their case.
        identifier.set("quoted", False)
    return query


def _branches(scope: Scope, stops: Mapping[str, Stop], tag: str) -> Iterator[Branch]:
    query = scope.expression.unnest()
    if isinstance(query, exp.SetOperation):
        sides = scope.set_operation_scopes[: 2 if isinstance(query, exp.Union) else 1]
        for each in (branch for side in sides for branch in _branches(side, stops, tag)):
            names = each.names if query.args.get("by_name") else query.named_selects
            yield Branch(each.select, scope.outer_columns or names, each.sources)
    elif isinstance(query, exp.Select):
        ways: dict[str, Sequence[Branch | Input]] = {}
        for alias, (_, source) in scope.selected_sources.items():
            if isinstance(source, Scope):
                inner = islice(_branches(source, stops, f"{tag}/{alias}"), _MOST_BRANCHES)
                ways[alias] = list(inner)
            elif stop := stops.get(source.name.lower()):
                ways[alias] = [Input(stop, f"{tag}/{alias}")]
        ways = {alias: found for alias, found in ways.items() if found}
        names = [each.alias_or_name for each in query.selects]
        for chosen in product(*ways.values()):
            yield Branch(query, names, dict(zip(ways, chosen, strict=True)))
