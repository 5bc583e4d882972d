"""How the share of bad rows has gone over time, and when it rose."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from functools import cached_property, reduce
from operator import add

from sqlglot import exp

from checks.kinds import stretches
from checks.kinds.stretches import Stretch
from checks.scan import count_rows, only_where
from core.clock import Interval
from core.rates import format_rate
from core.wording import count
from incidents.probing.expressions import one_if
from incidents.probing.trail import Stop, UpstreamTrail

# A slice is a hundredth as long as it is old, so a minute's fault and a year's both show.
_SLICES_PER_E = 100
_HEAD_START = 900  # Seconds, which keep the age of a row from a fast clock above zero.
# Of so many runs of slices one always looks bad, so it takes odds of 100,000 to 1.
_SURPRISE = math.log(100_000)


@dataclass(frozen=True)
class Share:
    rows: int = 0
    bad: int = 0

    @classmethod
    def of(cls, slices: Iterable["Stretch | Share"]) -> "Share":
        slices = list(slices)
        return cls(sum(each.rows for each in slices), sum(each.bad for each in slices))

    @property
    def rate(self) -> float:
        return self.bad / self.rows if self.rows else 0

    @property
    def percent(self) -> str:
        return format_rate(Fraction(self.bad, self.rows or 1))

    def __str__(self) -> str:
        return f"{self.percent} of {count(self.rows, 'row')}"


@dataclass(frozen=True)
class Course:
    total: Share
    slices: Sequence[Stretch]
    """Oldest first. The span of one with bad rows is that of the bad rows."""
    sql: str
    not_before: datetime | None = None
    """A spell that had ended by then is another fault."""

    def during(self, interval: Interval | None) -> Share:
        if interval is None:
            return self.total
        start, end = interval.start, interval.end
        return Share.of(s for s in self.slices if s.span.end > start and s.span.start < end)

    def before(self, interval: Interval) -> Share:
        return Share.of(each for each in self.slices if each.span.end <= interval.start)

    def excess(self, interval: Interval) -> float:
        """How many more bad rows it has than the earlier rate would give."""
        during = self.during(interval)
        return during.bad - self.before(interval).rate * during.rows

    def gapless(self, now: datetime) -> "Course":
        """With each slice lasting until the next."""
        ends = [*(each.span.start for each in self.slices[1:]), now]
        slices = [
            replace(each, span=Interval(each.span.start, max(each.span.end, end)))
            for each, end in zip(self.slices, ends, strict=False)
        ]
        return replace(self, slices=slices)

    @cached_property
    def spell(self) -> Interval | None:
        """From the first bad row of the fault to the last. None if it has always been so."""
        slices = list(self.slices)
        while run := _worst(slices):
            if not self.not_before or run.span.end > self.not_before:
                return run.span
            slices = [each for each in slices if each.span.start >= run.span.end]
        return None

    @property
    def has_ended(self) -> bool:
        """Whether so many good rows have followed that it is no chance."""
        if not (spell := self.spell):
            return False
        later = Share.of(each for each in self.slices if each.span.start >= spell.end)
        return later.rows * self.during(spell).rate - 2 * later.bad > _SURPRISE


def chart(
    trail: UpstreamTrail,
    stop: Stop,
    bad: exp.Expr,
    where: exp.Expr | None,
    not_before: datetime | None,
) -> Course:
    """One scan of the rows that `where` picks."""
    rows = stop.select(exp.alias_(one_if(bad), "bad")).where(where)
    is_bad = exp.column("bad").eq(1)
    query = exp.select(count_rows().as_("all_rows"), count_rows(is_bad).as_("bad_rows"))
    if stop.table.time_column:
        time, now, stamp = stop.table.time, trail.now, exp.column("stamp")
        age = exp.convert(int(now.timestamp()) + _HEAD_START) - time.seconds(
            None, Interval(now, now)
        )
        number = exp.Floor(this=exp.Ln(this=exp.func("greatest", age, "1")) * _SLICES_PER_E)
        rows = rows.select(
            exp.alias_(only_where(time.plausible(now), time.sql), "stamp"),
            exp.alias_(only_where(time.plausible(now), number), "slice"),
        )
        for name, end in (("oldest", exp.Min), ("newest", exp.Max)):
            of_either = exp.func("coalesce", end(this=only_where(is_bad, stamp)), end(this=stamp))
            query = query.select(exp.alias_(of_either, name))
        query = query.group_by("slice").order_by("oldest")
    reply = trail.ask(stop, query.from_(rows.subquery("judged")))
    slices = [
        Stretch(
            stop.table.time.span(row["oldest"], row["newest"]), row["all_rows"], row["bad_rows"]
        )
        for row in reply.rows
        if row.get("oldest")
    ]
    total = Share.of(Share(row["all_rows"], row["bad_rows"]) for row in reply.rows)
    return Course(total, slices, reply.sql, not_before)


def _worst(slices: Sequence[Stretch]) -> Stretch | None:
    """The run that stands out most, if it does so beyond chance and there are rows before it."""
    if not slices:
        return None
    whole = reduce(add, slices)
    limit, run, outside = whole.rate, None, Share()
    for _ in range(4):  # The best line between two rates depends on the run that it finds.
        if not (run := stretches.worst(slices, limit)) or run.rows == whole.rows:
            return None
        outside = Share(whole.rows - run.rows, whole.bad - run.bad)
        low, high = (outside.bad + 0.01) / (outside.rows + 1), (run.bad + 0.5) / (run.rows + 1)
        if low >= high:
            return None
        spared = math.log((1 - low) / (1 - high))
        limit = Fraction(spared / (spared + math.log(high / low))).limit_denominator(10**9)
    assert run
    surprise = _fit(Share.of([run])) + _fit(outside) - _fit(Share.of([whole]))
    # A few offenders among rows that had none cannot reach those odds, and need not.
    is_sure = surprise > _SURPRISE or (not outside.bad and outside.rows * run.rate >= 5)
    return run if is_sure and run.span.start > slices[0].span.start else None


def _fit(share: Share) -> float:
    """The log-likelihood of its rows under its own rate."""
    return sum(n * math.log(n / share.rows) for n in (share.bad, share.rows - share.bad) if n)
