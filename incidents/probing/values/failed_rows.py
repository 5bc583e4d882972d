"""Which rows a failed check is about."""

from dataclasses import replace
from datetime import timedelta

from sqlglot import exp

from checks.dbt.base import DbtCheck
from checks.kinds.base import Check
from checks.kinds.metric import Metric
from checks.kinds.row_count import RowCount
from checks.results import Status
from checks.series.check import SeriesCheck
from checks.watches import TableWatch
from core.names import Identifier
from core.wording import quote
from incidents.model import Failure
from incidents.probing.expressions import all_of, as_text, leaves
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.dropped_rows import dropped
from incidents.probing.values.outliers import shifts
from incidents.probing.values.symptoms import Flaw, Lookup, Symptom
from lineage import impact
from lineage.model import Field

_LOOK_BACK = timedelta(days=14)  # Before the rows that a check reads, for an earlier onset.


def symptom_of(trail: UpstreamTrail, watch: TableWatch, failure: Failure) -> Symptom | None:
    """None unless it is a fault of single rows' values."""
    check = watch.checks.get(failure.check)
    if not (check and check.harms) and not isinstance(check, Metric | RowCount):
        return None
    if not (stop := trail.start(watch)):
        return None
    table, broken = stop.table, failure.broken
    start = min(trail.now - (watch.window or timedelta()), broken.start if broken else trail.now)
    is_bounded = isinstance(check, Metric | RowCount) or (
        watch.window and not isinstance(check, DbtCheck)
    )
    where = table.expression(check.where, "where") if check.where else None
    blank = Symptom(stop, Flaw.REFUSED, exp.null(), exp.false(), where)
    blank = replace(blank, start=start - _LOOK_BACK if is_bounded else None)
    blank = replace(blank, not_before=broken.start if broken else None)
    if isinstance(check, RowCount) and not check.baseline:
        return _of_shortfall(trail, blank, check, failure)
    if isinstance(check, Metric | RowCount):
        return _of_metric(trail, blank, check, failure)
    if bad := check.offends(table):
        read = leaves(bad)
        value = read[0] if len(read) == 1 else bad
        flaw = Flaw.NULL if check.kind == "null_rate" else Flaw.REFUSED
        return replace(blank, flaw=flaw, value=value, bad=bad) if read else None
    return _of_orphans(trail, blank, watch, check)


def swollen_segment(trail: UpstreamTrail, watch: TableWatch, failure: Failure) -> Symptom | None:
    """The rows of a segment that has grown, where JSON keys decide which segment a row is in."""
    check, verdict = watch.checks.get(failure.check), failure.result.verdict
    failing = (each for each in verdict.parts if each.status is Status.FAIL)
    part = next((p for p in failing if p.expected and (p.value or 0) > p.expected[1]), None)
    if not (isinstance(check, SeriesCheck) and check.by and part and failure.broken):
        return None
    above = impact.upstream(trail.graph, {watch.node.id: (Field(Identifier.parse(check.by).text),)})
    is_from_a_key = any(field.path for each in above for field in each.fields or ())
    if not (is_from_a_key and (stop := trail.start(watch))):
        return None
    value, start = stop.table.column(check.by).sql, failure.broken.start
    within = as_text(value).eq(exp.Literal.string(part.segment))
    where = stop.table.expression(check.where, "where") if check.where else None
    return Symptom(stop, Flaw.REFUSED, value, within, where, start - _LOOK_BACK, not_before=start)


def _of_orphans(
    trail: UpstreamTrail, blank: Symptom, watch: TableWatch, check: Check
) -> Symptom | None:
    if check.kind != "relationships":
        return None
    [place], stop = check.places, blank.stop
    nodes = trail.graph.tables(place.relation, watch.warehouse.name)
    if not (other := next(filter(None, (trail.at(node, watch.warehouse) for node in nodes)), None)):
        other = trail.outside_lineage(place, stop)
    table = replace(stop.table, find=lambda _: other.table.relation if other else None)
    if not (other and (found := check.looks_up(table))):
        return None
    [typed], lookup = check.harms, Lookup(other, found[1])
    value = table.expression(typed, "column") if "(" in typed else table.column(typed).sql
    return blank.unmatched(value, lookup)


def _of_shortfall(
    trail: UpstreamTrail, blank: Symptom, check: RowCount, failure: Failure
) -> Symptom | None:
    rows = failure.result.verdict.value
    if rows is None or rows >= check.min or not failure.broken:
        return None
    lost = dropped(trail, blank, failure.broken, 1 - rows / check.min)
    is_enough = lost and rows + lost.chart(trail).during(failure.broken).bad >= check.min
    return lost if is_enough else None


def _of_metric(
    trail: UpstreamTrail, blank: Symptom, check: SeriesCheck, failure: Failure
) -> Symptom | None:
    """A figure is a fault of values where they have moved, or cost it rows, by enough."""
    verdict, table = failure.result.verdict, blank.stop.table
    if verdict.value is None or not (verdict.expected and verdict.broken):
        return None
    parts = (p for p in verdict.parts if p.status is Status.FAIL and p.value == verdict.value)
    if check.by and (part := next(parts, None)):
        within = as_text(table.column(check.by).sql).eq(exp.Literal.string(part.segment))
        segment = f"where {quote(check.by)} is {quote(part.segment)}"
        blank = replace(blank, where=all_of(blank.where, within), segment=segment)
    low, high = verdict.expected
    change = (verdict.value - (high if verdict.value > high else low)) / (abs(low + high) / 2 or 1)
    spell, aggregate = verdict.broken, check.measure(table)[1]
    if change < 0 and (lost := dropped(trail, blank, spell, min(-change, 1))):
        return lost
    for value in leaves(aggregate):
        for symptom in shifts(trail, blank, value, spell, change):
            own = symptom.chart(trail).spell
            if own and own.start < spell.end and own.end > spell.start:
                return symptom
    return None
