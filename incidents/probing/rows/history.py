"""A table's figures bucket by bucket, beside what is usual for it at that time of day and week."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from math import sqrt
from statistics import median

from sqlglot import exp

from checks.scan import count_rows
from checks.series.buckets import DAY, HOUR, ORIGIN, WEEK, Buckets
from connectors.warehouses.base import ColumnType
from core.clock import Interval
from incidents.probing.expressions import named
from incidents.probing.trail import Reply, Stop, UpstreamTrail

_WEEKS = 4
_MOST_CELLS = 100_000
_FEWEST_NEIGHBOURS = 3  # Where there is not a day of history, the buckets just before stand in.
_LEAST_SHARE = 0.05  # A bucket that is off by less is no part of a fault.
_SIGMAS = 4
_MEDIAN_SQUARE = 0.455  # Of a standard normal variable.


@dataclass(frozen=True)
class Change:
    actual: float
    usual: float
    noise: float

    def __str__(self) -> str:
        return f"{_figure(self.actual)} (usually {_figure(self.usual)})"

    @property
    def size(self) -> float:
        return self.actual - self.usual

    @property
    def lost(self) -> float:
        """As a share of what is usual."""
        return -self.size / self.usual if self.usual else 0

    @property
    def is_clear(self) -> bool:
        return abs(self.size) > max(_SIGMAS * self.noise, _LEAST_SHARE * abs(self.usual))


@dataclass(frozen=True)
class Curve:
    values: Mapping[int, float]
    first: int
    """The first bucket that the table has rows for."""
    length: timedelta

    def change(self, buckets: range) -> Change | None:
        """None without enough history."""
        usual = [self.usual(bucket, before=buckets.start) for bucket in buckets]
        if not usual or None in usual:
            return None
        total = sum(filter(None, usual))
        noise = sqrt(self._dispersion(buckets.start) * abs(total))
        return Change(sum(self.values.get(bucket, 0) for bucket in buckets), total, noise)

    def run_up_to(self, buckets: range) -> range:
        """With the buckets just before, for as long as they are off in the same way."""
        whole, start = self.change(buckets), buckets.start
        while whole and (one := self.change(range(start - 1, start))) and one.is_clear:
            if one.size * whole.size < 0 or abs(one.lost) < abs(whole.lost) / 4:
                break
            start -= 1
        return range(start, buckets.stop)

    def in_earnest(self, buckets: range) -> range:
        """Without the first buckets, where they are off by too little to be more than chance."""
        while len(buckets) > 1:
            first, rest = self.change(buckets[:1]), self.change(buckets[1:])
            if not (first and rest) or abs(first.size) >= abs(rest.size) / len(buckets[1:]) / 10:
                break
            buckets = buckets[1:]
        return buckets

    def dip(self, within: range) -> range | None:
        """The run of buckets that lacks the most."""
        best, start, lack = (0.0, range(0)), within.start, 0.0
        for bucket in within:
            usual = self.usual(bucket, before=start) or 0
            lack += usual * (1 - 2 * _LEAST_SHARE) - self.values.get(bucket, 0)
            if lack <= 0:
                start, lack = bucket + 1, 0
            elif lack > best[0]:
                best = lack, range(start, bucket + 1)
        return best[1] or None

    def usual(self, bucket: int, before: int) -> float | None:
        def every(period: timedelta, most: int) -> list[float]:
            step = max(period // self.length, 1)
            earlier = (
                each for each in range(bucket - step, self.first - 1, -step) if each < before
            )
            return [self.values.get(each, 0) for each, _ in zip(earlier, range(most), strict=False)]

        if weekly := every(WEEK, _WEEKS):
            # A single week shows a weekend, but may itself have been a busy one.
            daily = every(DAY, 7)
            return median(weekly) if len(weekly) > 1 else min(weekly[0], median(daily))
        if daily := every(DAY, 7):
            return median(daily)
        near = every(max(self.length, HOUR), 24)  # Batches come at the same minute of the hour.
        if len(near) < _FEWEST_NEIGHBOURS:
            near = every(self.length, 24)
        return median(near) if len(near) >= _FEWEST_NEIGHBOURS else None

    def _dispersion(self, before: int) -> float:
        """The variance for each unit, going by how far the last buckets strayed."""
        past = range(max(self.first, before - 48), before)
        pairs = ((self.values.get(bucket, 0), self.usual(bucket, bucket)) for bucket in past)
        squares = [(value - usual) ** 2 / abs(usual) for value, usual in pairs if usual]
        return median(squares) / _MEDIAN_SQUARE if squares else 1


@dataclass(frozen=True)
class History:
    reply: Reply
    buckets: Buckets
    shift: timedelta
    """By which its buckets start later than the calendar's."""
    began: int | None = None
    """The table's first bucket, where only some of its rows were read."""

    @cached_property
    def first(self) -> int:
        return self.began or min((min(cells) for cells in self._cells.values()), default=0)

    @cached_property
    def segments(self) -> list[str | None]:
        return list(self._cells)

    def curve(self, segments: Collection[str | None] | None = None) -> Curve:
        values: dict[int, float] = defaultdict(float)
        for segment in self.segments if segments is None else segments:
            for bucket, value in self._cells.get(segment, {}).items():
                values[bucket] += value
        return Curve(values, self.first, self.buckets.length)

    def covering(self, interval: Interval, now: datetime) -> range:
        """Without the bucket that is still filling."""
        start, end = interval.start - self.shift, interval.end - self.shift
        buckets = self.buckets.covering(Interval(start, end))
        return range(buckets.start, min(buckets.stop, self.buckets.at(now - self.shift)))

    def span(self, buckets: range) -> Interval:
        span = self.buckets.span(buckets.start, buckets.stop - 1)
        return Interval(span.start + self.shift, span.end + self.shift)

    def changes(self, buckets: range) -> dict[str | None, Change]:
        found = ((segment, self.curve([segment]).change(buckets)) for segment in self.segments)
        return {segment: change for segment, change in found if change}

    @cached_property
    def _cells(self) -> dict[str | None, dict[int, float]]:
        cells: dict[str | None, dict[int, float]] = defaultdict(dict)
        for row in self.reply.rows if len(self.reply.rows) < _MOST_CELLS else ():
            cells[row.get("segment")][int(row["bucket"])] = float(row["measured"] or 0)
        return dict(cells)


def history(
    trail: UpstreamTrail,
    stop: Stop,
    interval: Interval,
    bucket: timedelta | None,
    *,
    value: exp.Expr | None = None,
    by: exp.Expr | None = None,
    where: exp.Expr | None = None,
) -> History:
    """Of a dated stop, from some weeks before `interval`, whose end is a bucket's end too."""
    time = stop.table.time
    has_dates = time.type is ColumnType.DATE
    length = max(bucket or HOUR, DAY) if has_dates else bucket or HOUR
    buckets = Buckets(length, time.zone)
    edge = buckets.start(buckets.at(interval.end))
    shift = timedelta(seconds=0 if has_dates else (interval.end - edge) // timedelta(seconds=1))
    back = _WEEKS * max(WEEK, length) if length >= HOUR else WEEK
    read = Interval(buckets.start(buckets.at(interval.start - back)) + shift, trail.now)
    seconds = time.seconds(time.zone if buckets.are_days else None, read)
    seconds -= int((ORIGIN + shift).timestamp())
    keys: dict[str, exp.Expr] = {"bucket": exp.Floor(this=seconds / int(length.total_seconds()))}
    keys |= {"segment": exp.cast(by, exp.DType.TEXT)} if by else {}
    figures = {**keys, "first_row": exp.Min(this=time.sql), "measured": value or count_rows()}
    query = stop.select(*named(figures.items())).where(stop.within(read)).where(where)
    query = query.group_by(*map(str, range(1, len(keys) + 1))).order_by("1 DESC")
    return History(trail.ask(stop, query.limit(_MOST_CELLS)), buckets, shift)


def _figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
