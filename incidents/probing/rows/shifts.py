"""Whether value moved between segments while the total held, and in which table it first does."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlglot import exp

from checks.scan import count_rows
from core.clock import Interval
from incidents.inquiry import Inquiry
from incidents.probing.model_sql.formulas import lifted
from incidents.probing.rows.excursions import Excursion, excursions
from incidents.probing.rows.history import Change, History, history
from incidents.probing.trail import Stop, UpstreamTrail

_MOST_TABLES = 12
_BALANCE = 0.6  # What the smaller of the loss and the gain has to be, of the larger.

Segment = str | None


@dataclass(frozen=True, eq=False)
class Shift:
    stop: Stop
    by: exp.Expr
    value: exp.Expr
    span: Interval
    losers: Mapping[Segment, Change]
    gainers: Mapping[Segment, Change]
    """Both with the largest change first."""
    total: Change
    past: History
    below: "Shift | None" = None
    """The same shift, one table nearer to the failing one."""

    @property
    def moved(self) -> float:
        return sum(change.size for change in self.gainers.values())

    @property
    def bucket(self) -> timedelta:
        return self.past.buckets.length

    @property
    def path(self) -> list["Shift"]:
        """From the failing table up to this one."""
        return [*(self.below.path if self.below else ()), self]


def shift(inquiry: Inquiry) -> Shift | None:
    """In the failing table. Raises `OutsideError`."""

    def look() -> Shift | None:
        found = (_behind(inquiry.trail, each) for each in excursions(inquiry))
        return next(filter(None, found), None)

    return inquiry.once("shift", look)


def in_a_parent(trail: UpstreamTrail, below: Shift) -> Shift | None:
    """The same shift in a table that it reads, by what the segments are worked out from."""
    stop = below.stop
    for parent in trail.parents(stop) if len(below.path) < _MOST_TABLES else ():
        if parent.table.time_column and (by := lifted(trail, stop, below.by, parent)):
            value = lifted(trail, stop, below.value, parent) or count_rows()
            past = history(trail, parent, below.span, below.bucket, value=value, by=by)
            buckets = past.covering(below.span, trail.now)
            if found := _balanced(parent, by, value, past, buckets, below.losers):
                return replace(found, below=below)
    return None


def _behind(trail: UpstreamTrail, off: Excursion) -> Shift | None:
    if not (off.by and off.value and off.broken and off.segments):
        return None
    by = off.stop.table.column(off.by).sql
    past = history(trail, off.stop, off.broken, off.bucket, value=off.value, by=by, where=off.rows)
    curve = past.curve(off.segments)
    buckets = curve.run_up_to(curve.in_earnest(past.covering(off.broken, trail.now)))
    return _balanced(off.stop, by, off.value, past, buckets, off.segments)


def _balanced(
    stop: Stop,
    by: exp.Expr,
    value: exp.Expr,
    past: History,
    buckets: range,
    suspects: Collection[Segment],
) -> Shift | None:
    """None unless one of `suspects` takes part."""
    changes = dict(sorted(past.changes(buckets).items(), key=lambda each: -abs(each[1].size)))
    losers, gainers = (_side(past, buckets, changes, sign) for sign in (-1, 1))
    lost, gained = (abs(sum(each.size for each in side.values())) for side in (losers, gainers))
    total = past.curve().change(buckets)
    if not (total and min(total.actual, total.usual, lost) > 0):
        return None
    if min(lost, gained) < _BALANCE * max(lost, gained):
        return None
    if total.is_clear and abs(total.size) > (1 - _BALANCE) * max(lost, gained):
        return None
    if not any(each in losers or each in gainers for each in suspects):
        return None
    return Shift(stop, by, value, past.span(buckets), losers, gainers, total, past)


def _side(
    past: History, buckets: range, changes: Mapping[Segment, Change], sign: int
) -> dict[Segment, Change]:
    """Those that moved this way. What is spread over many may be clear only in their sum."""
    if clear := {s: each for s, each in changes.items() if each.is_clear and each.size * sign > 0}:
        return clear
    rest = {segment: each for segment, each in changes.items() if not each.is_clear}
    together = past.curve(rest).change(buckets)
    is_spread = together and together.is_clear and together.size * sign > 0
    return {s: each for s, each in rest.items() if is_spread and each.size * sign > 0}
