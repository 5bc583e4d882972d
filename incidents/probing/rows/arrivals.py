"""What dates the rows of the tables above a late one, and whether one of them holds it up."""

from datetime import datetime, timedelta

from sqlglot import exp

from checks.scan import count_rows
from checks.watches import TableWatch
from connectors.warehouses.base import ColumnType
from incidents.probing.expressions import named
from incidents.probing.model_sql.formulas import dated_parents
from incidents.probing.model_sql.refreshes import as_its_sources_give
from incidents.probing.rows.sameness import OF_A_LOAD
from incidents.probing.rows.shortfall import newest_row
from incidents.probing.trail import STAMPS, Stop, UpstreamTrail
from lineage.model import Node

_MOST_TABLES = 40


def times_above(trail: UpstreamTrail, table: TableWatch) -> dict[str, str]:
    """By node: the column that its time is made from, or else a table's only timestamp."""
    start = trail.start(table)
    stops = [start] if start else []
    for stop in stops:
        for parent in dated_parents(trail, stop) if len(stops) < _MOST_TABLES else ():
            if all(parent.node.id != each.node.id for each in stops):
                stops.append(trail.by_its_own_time(parent))
    return {each.node.id: time for each in stops if (time := each.table.time_column)}


def first_stale(trail: UpstreamTrail, table: TableWatch, due: timedelta) -> Node:
    """The furthest-upstream table that is as late as this one, and is not another job's."""
    stop, first = trail.start(table), table.node
    for _ in range(_MOST_TABLES):
        above = dated_parents(trail, stop) if stop else []
        stop = next((each for each in above if _is_left_behind(trail, each, table, due)), None)
        if stop is None:
            break
        if stop.node.materialized not in ("view", "ephemeral") and stop.node.kind != "view":
            first = stop.node
    return first


def _is_left_behind(trail: UpstreamTrail, stop: Stop, below: TableWatch, due: timedelta) -> bool:
    watch = trail.context.watches.at(stop.node)
    rerun = watch.rerun if isinstance(watch, TableWatch) else None
    is_anothers = rerun and below.rerun and rerun.job != below.rerun.job
    if is_anothers or trail.is_source(stop.node) or not stop.table.time_column:
        return False
    return _is_late(trail, stop, due)


def _is_late(trail: UpstreamTrail, stop: Stop, due: timedelta) -> bool:
    newest = newest_row(trail, stop)
    return newest is None or newest < trail.now - due


def holds_up(
    trail: UpstreamTrail, source: TableWatch, last: datetime, table: TableWatch, due: timedelta
) -> bool:
    """For a source that stopped when the table did, while the table's other sources go on."""
    stop, late = trail.start(source), trail.start(table)
    if not (stop and late):
        return False
    if whole := as_its_sources_give(trail, late):
        return _is_late(trail, whole, due)
    # Without SQL to run, it has to have been a steady feed, and no lookup that was just reloaded.
    query = stop.select(exp.alias_(count_rows(), "earlier_rows"))
    reply = trail.ask(stop, query.where(stop.during(last - 2 * due, last - due)))
    return bool(reply.rows[0]["earlier_rows"])


def still_loaded_by(trail: UpstreamTrail, source: TableWatch, due: timedelta) -> str | None:
    """The load time that shows rows being added to a source whose other time stands still."""
    if not (stop := trail.start(source)):
        return None
    for name, declared in stop.table.relation.columns.items():
        if not (OF_A_LOAD.search(name) and ColumnType.of(declared) in STAMPS):
            continue
        loaded = trail.dated_by(stop, exp.column(name, quoted=True), stop)
        since = trail.now - due
        recent = stop.select(count_rows()).where(loaded.during(since, trail.now))
        earlier = stop.select(count_rows()).where(loaded.during(since - 2 * due, since))
        counts = named([("recent_rows", recent.subquery()), ("earlier_rows", earlier.subquery())])
        # A table that is loaded whole each time has no earlier stamps, and may get nothing new.
        if all(trail.ask(stop, exp.select(*counts)).rows[0].values()):
            return name
    return None
