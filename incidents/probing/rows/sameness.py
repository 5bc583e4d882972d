"""Whether rows with the same key are copies, or differ in what they say."""

import re

from sqlglot import exp

from checks.scan import count_rows
from checks.table import Column
from connectors.warehouses.base import ColumnType
from incidents.probing.expressions import named
from incidents.probing.rows.repeats import Repeats, back_from, columns_of, comparable
from incidents.probing.trail import TIMES, UpstreamTrail
from lineage import impact
from lineage.model import Field, Node

_NEARLY_ALL = 0.9
OF_A_LOAD = re.compile(r"(?i)^_|(^|_)(batch|load(ed)?|ingest\w*|sync|etl|file(name)?|offset)(_|$)")


def contents_that_differ(trail: UpstreamTrail, found: Repeats, failing: Node) -> list[str]:
    """Not those columns that only tell how a row was loaded: a time, a batch, a row's number."""
    stop, contents = found.stop, []
    dating = stop.table.time.sql.find_all(exp.Column) if stop.table.time_column else ()
    times = {each.name for each in dating}
    for column in columns_of(stop):
        share = found.differing.get(column.name, 0)
        if share <= 1 - _NEARLY_ALL or column.type in TIMES or column.name in times:
            continue
        if OF_A_LOAD.search(column.name):
            continue
        if share < _NEARLY_ALL or not _marks_a_load(trail, found, column, failing):
            contents.append(column.name)
    return contents


def _marks_a_load(trail: UpstreamTrail, found: Repeats, column: Column, failing: Node) -> bool:
    """Each of its values keeps to a stretch of time, where a content's values come again."""
    stop = found.stop
    below = impact.downstream(trail.graph, {stop.node.id: [Field(column.name)]})
    is_read = failing.id in (stop.node.id, *(each.node.id for each in below))
    time = next((each.sql for each in columns_of(stop) if each.type in TIMES), None)
    if column.type is ColumnType.FLOAT:
        return False
    if column.type is ColumnType.JSON or time is None:
        return not is_read
    if stop.table.time_column:
        time = stop.table.time.sql
    ends = {"began": exp.Min(this=time), "ended": exp.Max(this=time.copy()), "n": count_rows()}
    stretches = stop.select(*named(ends.items())).where(stop.during(back_from(found.when)))
    by_value = stretches.group_by(comparable(column)).subquery("stretches")
    order = exp.Order(expressions=[exp.Ordered(this=exp.column(n)) for n in ("began", "ended")])
    # A batch that came again shares its time with one other, and no more.
    earlier = exp.Window(this=exp.Lag(this=exp.column("ended"), offset=exp.convert(2)), order=order)
    ordered = exp.select("began", "n", exp.alias_(earlier, "earlier_end")).from_(by_value)
    totals = {
        "kinds": count_rows(),
        "all_rows": exp.Sum(this=exp.column("n")),
        "overlapping": count_rows(exp.column("began") < exp.column("earlier_end")),
    }
    query = exp.select(*named(totals.items())).from_(ordered.subquery("in_order"))
    kinds, rows, overlaps = trail.ask(stop, query).rows[0].values()
    if kinds <= 2 and column.type is not ColumnType.NUMBER:  # It may as well be a status.
        return not is_read
    return bool(kinds == rows or (kinds * 5 <= rows and overlaps * 10 <= kinds))
