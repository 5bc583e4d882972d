"""What tells one row of a table from another: a key that someone has stated, or a likely one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from checks.kinds.unique import Unique
from checks.scan import count_rows, is_present
from checks.table import Column
from checks.watches import TableWatch
from connectors.warehouses.base import ColumnType
from core.clock import Interval
from core.names import Identifier
from core.wording import count, quote, series
from incidents.inquiry import Inquiry
from incidents.model import Evidence
from incidents.probing.expressions import named
from incidents.probing.model_sql.formulas import over, query_of
from incidents.probing.rows.repeats import Key, back_from, columns_of, comparable
from incidents.probing.trail import TIMES, Stop, UpstreamTrail
from lineage.dbt.details import Build
from lineage.dbt.tests import data_tests

_Candidate = tuple[Sequence[str], str]
"""Columns as they were typed, and where they are from."""


@dataclass(frozen=True)
class MergeKey:
    columns: tuple[str, ...]
    """As the project spells them."""
    evidence: Evidence


def keys(inquiry: Inquiry, stop: Stop, interval: Interval | None) -> Iterator[tuple[Key, bool]]:
    """Each with whether anyone has said that it is one."""
    details = (each.details.of(stop.node.id) for each in inquiry.context.watches.origin.projects)
    named_keys = _stated(inquiry, stop, [each.config for each in details if each])
    stated = [
        key_of(stop, [exp.column(Identifier.parse(name.strip()).text) for name in names])
        for names, _ in named_keys
    ]
    yield from ((key, True) for key in dict.fromkeys(stated) if key)
    yield from ((key, False) for key in _likely(inquiry.trail, stop, interval) if key not in stated)


def key_of(stop: Stop, parts: Sequence[exp.Expr]) -> Key:
    """Empty unless the table has all of it."""
    key = tuple(filter(None, (over(stop, part) for part in parts)))
    return key if len(key) == len(parts) else ()


def merge_key(inquiry: Inquiry, stop: Stop, configs: Sequence[Build]) -> MergeKey | None:
    """The first that is unique and never null in the whole table, as a merge needs it to be."""
    table = stop.table
    for typed, origin in _stated(inquiry, stop, configs):
        names = [Identifier.parse(each.strip()) for each in typed]
        stored = [name.resolve(table.relation.columns, table.warehouse.fold) for name in names]
        if not (stored and all(stored)):
            continue
        key = [exp.column(name, quoted=True) for name in stored if name]
        groups = stop.select(count_rows().as_("n"), exp.and_(*map(is_present, key)).as_("whole"))
        query = exp.select(
            "SUM(n) AS all_rows", "SUM(CASE WHEN whole THEN 1 ELSE 0 END) AS distinct_keys"
        ).from_(groups.group_by(*key).subquery("by_key"))
        reply = inquiry.trail.ask(stop, query)
        rows, keys = (int(reply.rows[0][each] or 0) for each in ("all_rows", "distinct_keys"))
        if rows and rows == keys:
            said = (
                f"The key {series([quote(name.text) for name in names])}, from {origin}, "
                f"is unique and never null in all {count(rows, 'row')}."
            )
            return MergeKey(tuple(each.strip() for each in typed), reply.shows(said))
    return None


def _stated(inquiry: Inquiry, stop: Stop, configs: Sequence[Build]) -> Iterator[_Candidate]:
    watches = inquiry.context.watches
    for key in filter(None, (config.unique_key for config in configs)):
        yield [key] if isinstance(key, str) else key, "the model's `unique_key`"
    for project in watches.origin.projects:
        for test in data_tests(project.manifest, watches.graph):
            if test.subject != stop.node.id or test.config.where:
                continue
            if test.macro == "unique":
                yield [str(test.arguments.get("column_name"))], "its `unique` test"
            elif test.macro == "dbt_utils.unique_combination_of_columns":
                columns = test.arguments.get("combination_of_columns")
                yield list(map(str, columns)) if isinstance(columns, list) else [], "its test"
    watch = watches.at(stop.node)
    for check in watch.checks.values() if isinstance(watch, TableWatch) else ():
        if isinstance(check, Unique) and not check.where:
            yield check.columns, "its `unique` check"
    query = query_of(inquiry.trail, stop)
    for columns in _deduplicated_by(query, stop.table.warehouse.dialect) if query else ():
        yield columns, "its de-duplication"


def _deduplicated_by(query: exp.Expr, dialect: str) -> Iterator[list[str]]:
    """The PARTITION BY of each ROW_NUMBER of which only the first row is kept."""
    one = exp.Literal.number(1)
    firsts = [each.this for each in query.find_all(exp.EQ) if each.expression == one]
    names = {each.name.casefold() for each in firsts if isinstance(each, exp.Column)}
    for window in query.find_all(exp.Window):
        alias = window.parent.alias.casefold() if isinstance(window.parent, exp.Alias) else None
        by = window.args.get("partition_by") or []
        is_kept = window in firsts or alias in names
        is_plain = all(isinstance(each, exp.Column) for each in by)
        if isinstance(window.this, exp.RowNumber) and is_kept and is_plain:
            yield [each.this.sql(dialect) for each in by]


def _likely(trail: UpstreamTrail, stop: Stop, interval: Interval | None) -> Iterator[Key]:
    """For a table with no known key: what has nearly as many values as there are rows."""
    columns = columns_of(stop)
    figures = {f"kinds_{n}": _distinct(column) for n, column in enumerate(columns)}
    query = stop.select(*named({"all_rows": count_rows(), **figures}.items()))
    [row] = trail.ask(stop, query.where(stop.during(back_from(interval)))).rows
    kinds = {column.name: row[f"kinds_{n}"] for n, column in enumerate(columns)}
    # What is new in every row, such as a loader's own numbering, would hide each copy.
    repeating = [column for column in columns if kinds[column.name] < row["all_rows"]]
    timeless = [column for column in repeating if column.type not in TIMES]
    exact = [column for column in timeless if column.type is not ColumnType.FLOAT]
    best = max(exact, key=lambda column: kinds[column.name], default=None)
    single = [best] if best and kinds[best.name] * 4 >= row["all_rows"] else []
    for key in dict.fromkeys(map(tuple, (single, timeless, repeating))):
        if key:
            yield tuple(comparable(column) for column in key)


def _distinct(column: Column) -> exp.Expr:
    return exp.Count(this=exp.Distinct(expressions=[comparable(column)]))
