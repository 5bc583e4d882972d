"""A sum or an average has no bad rows of its own. These are the rows that moved it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from sqlglot import exp

from checks.scan import only_where
from core.clock import Interval
from incidents.probing.expressions import all_of
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.symptoms import Flaw, Symptom, is_numeric

_LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


def shifts(
    trail: UpstreamTrail, blank: Symptom, value: exp.Expr, spell: Interval, change: float
) -> Iterator[Symptom]:
    """How `value` has moved in the spell, if by at least half of the relative `change`."""
    stop = blank.stop
    if not (stop.table.time_column and change):
        return
    course = (nulls := blank.of_nulls(value)).chart(trail)
    if change < 0 and course.excess(spell) > -change / 2 * course.during(spell).rows:
        yield nulls
    if (moved := movement(trail, replace(blank, value=value), spell)) / change < 0.5:
        return
    earlier = all_of(blank.where, stop.during(blank.start or _LONG_AGO, spell.start))
    number = exp.cast(value, exp.DType.DOUBLE)
    for deviations in (3, 0):  # A few wild values, or all of them a little off.
        mean, margin = exp.Avg(this=number.copy()), exp.StddevPop(this=number.copy()) * deviations
        edge = stop.select(mean + margin if moved > 0 else mean - margin).where(earlier).subquery()
        flaw, bad = (Flaw.HIGH, number > edge) if moved > 0 else (Flaw.LOW, number < edge)
        yield replace(blank, flaw=flaw, value=value, bad=bad, lookup=None)


def outliers(symptom: Symptom, number: exp.Expr) -> Iterator[Symptom]:
    """The rows in which `number` is well clear of all that the good rows have."""
    stop = symptom.stop
    if not is_numeric(stop, number):
        return
    good, value = all_of(symptom.rows, exp.not_(symptom.bad)), exp.paren(number)
    least, most = exp.Min(this=number.copy()), exp.Max(this=number.copy())
    margin = exp.paren(most - least) / 4
    low, high = (stop.select(e).where(good).subquery() for e in (least - margin, most + margin))
    yield replace(symptom, flaw=Flaw.LOW, value=number, bad=value < low)
    yield replace(symptom, flaw=Flaw.HIGH, value=number, bad=value > high)


def movement(trail: UpstreamTrail, symptom: Symptom, spell: Interval) -> float:
    """By what share of itself the mean of its value differs in the spell. 0 if it is no number."""
    stop = symptom.stop
    if not is_numeric(stop, symptom.value):
        return 0
    time, number = stop.table.time, exp.cast(symptom.value, exp.DType.DOUBLE)
    means = {
        "earlier": time.between(_LONG_AGO, spell.start),
        "during": time.between(spell.start, spell.end),
    }
    figures = (exp.Avg(this=only_where(rows, number.copy())).as_(n) for n, rows in means.items())
    [row] = trail.ask(stop, stop.select(*figures).where(symptom.rows)).rows
    if not row["earlier"] or row["during"] is None:
        return 0
    return float((row["during"] - row["earlier"]) / abs(row["earlier"]))
