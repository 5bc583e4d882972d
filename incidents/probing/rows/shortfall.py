"""Where missing rows first appear. `shortfall(inquiry)` is for any suspect, and asks only once."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from sqlglot import exp

from checks.kinds.reconcile import Reconcile
from checks.kinds.row_count import RowCount
from checks.past import Past
from checks.results import Aspect
from checks.scan import Purpose, Scope, count_rows
from checks.scanning.examine import examine
from checks.scanning.survey import Survey
from checks.series.buckets import HOUR, WEEK
from core.clock import Interval
from core.wording import count, quote
from incidents.inquiry import Inquiry
from incidents.model import Evidence
from incidents.probing.expressions import named
from incidents.probing.model_sql.formulas import dated_parents, lifted, query_of
from incidents.probing.model_sql.refreshes import as_its_sql_gives
from incidents.probing.rows.excursions import Excursion, excursions
from incidents.probing.rows.history import Change, history
from incidents.probing.rows.shifts import shift
from incidents.probing.trail import Stop, UpstreamTrail

_MOST_TABLES = 15
_MOST_OF_IT = 0.5  # What a table above has to lack, of the share that is missing below.


class Lack(Enum):
    LOADED_IN_PART = auto()
    """A source has too few rows, and still gets some."""
    STOPPED = auto()
    """A table, source or model, has had no rows since `Shortfall.span` began."""
    BUILT_IN_PART = auto()
    """A model lacks rows that its present SQL gives."""
    LEFT_OUT = auto()
    """A model's parents are whole. Its SQL drops the rows, or cannot be tried."""


@dataclass(frozen=True)
class Shortfall:
    stop: Stop
    lack: Lack
    span: Interval | None
    rows: Change | None
    """None where only a `reconcile` tells."""
    evidence: tuple[Evidence, ...] = ()


def shortfall(inquiry: Inquiry) -> Shortfall | None:
    """None if no table can be shown to lack rows. Raises `OutsideError`."""

    def look() -> Shortfall | None:
        if shift(inquiry):  # What one segment lacks, another has.
            return None
        found = (_Search(inquiry, each).run() for each in excursions(inquiry) if each.fell)
        return next(filter(None, found), None)

    return inquiry.once("shortfall", look) if inquiry.lacks_rows else None


class _Search:
    def __init__(self, inquiry: Inquiry, fall: Excursion) -> None:
        self.inquiry, self.trail, self.fall = inquiry, inquiry.trail, fall
        self.span, self.share, self.seen = fall.broken, fall.share, {fall.stop.node.id}
        is_brief = self.span and self.span.length < 3 * HOUR and fall.value is None
        self.bucket = fall.bucket or (timedelta(minutes=5) if is_brief else None)
        self.share_of_segments = 0.0

    def run(self) -> Shortfall | None:
        fall, found, stop = self.fall, None, self.trail.by_its_own_time(self.fall.stop)
        by = stop.table.column(fall.by).sql if fall.by and fall.segments else None
        if isinstance(fall.check, Reconcile):  # What both sides lack makes no difference to it.
            if self.trail.is_source(stop.node):
                return self._behind_its_source()
        elif stop.table.time_column and self._find_the_dip(stop, by):
            found = self._climb(stop, by, is_first=True)
        if found and found.lack is not Lack.LEFT_OUT:
            return found
        unbuilt = map(self._unbuilt, self._models(found.stop if found else stop)[::-1])
        return next(filter(None, unbuilt), found)

    def _find_the_dip(self, stop: Stop, by: exp.Expr | None) -> bool:
        """Narrow `span` and `share` to where the failing figure is below its usual."""
        fall, now = self.fall, self.trail.now
        interval = fall.broken or Interval(now - WEEK, now)
        past = history(
            self.trail, stop, interval, self.bucket, value=fall.value, by=by, where=fall.rows
        )
        curve = past.curve(fall.segments or None)
        dip = curve.dip(past.covering(interval, now))
        dip = curve.run_up_to(dip) if dip else None
        change, whole = (each.change(dip) if dip else None for each in (curve, past.curve()))
        if not (dip and change and whole and change.lost > 0 and (change.is_clear or fall.value)):
            return False
        # A limit that a usual day would miss too is not missed for want of these rows.
        limit = fall.check.min if isinstance(fall.check, RowCount) and not fall.value else 0
        if -change.size < _MOST_OF_IT * fall.share * limit:
            return False
        self.span, self.share_of_segments = past.span(dip), change.lost
        self.share = -change.size / (whole.usual or change.usual)
        return True

    def _climb(self, stop: Stop, by: exp.Expr | None, is_first: bool = False) -> Shortfall | None:
        """An aggregate can keep all its rows, so one that is whole does not end the search."""
        own = self._short(stop, by)
        if not (own or is_first or self._aggregates(stop)):
            return None
        above = [
            self._climb(parent, by and lifted(self.trail, stop, by, parent))
            for parent in dated_parents(self.trail, stop)
            if parent.table.time_column and self._is_new(parent)
        ]
        found = max(filter(None, above), key=lambda e: -e.rows.size if e.rows else 0, default=None)
        if found and own:
            return replace(found, evidence=(*own.evidence, *found.evidence))
        return found or own

    def _short(self, stop: Stop, by: exp.Expr | None) -> Shortfall | None:
        assert self.span
        past = history(self.trail, stop, self.span, self.bucket, by=by)
        segments = [each for each in self.fall.segments if by and each in past.segments]
        curve, buckets = past.curve(segments or None), past.covering(self.span, self.trail.now)
        rows, whole = curve.change(buckets), past.curve().change(buckets)
        share = self.share_of_segments if segments else self.share
        if not (rows and whole and rows.is_clear and rows.lost >= _MOST_OF_IT * share):
            return None
        rows = Change(whole.usual + rows.size, whole.usual, rows.noise)
        summary = f"Rows in {quote(stop.name)} for that time: {whole}."
        lack = Lack.LOADED_IN_PART if self.trail.is_source(stop.node) else Lack.LEFT_OUT
        span, silence = self.span, range(max(past.curve().values) + 1, buckets.stop)
        if (unsent := curve.change(silence)) and unsent.size <= _MOST_OF_IT * rows.size:
            lack, span = Lack.STOPPED, past.span(silence)
        return Shortfall(stop, lack, span, rows, (past.reply.shows(summary),))

    def _models(self, stop: Stop) -> list[Stop]:
        """It, and those above it whose rows it carries, nearest first."""
        models, check = [stop], self.fall.check
        end = self.trail.graph.find(check.source) if isinstance(check, Reconcile) else None
        for below in models:
            for parent in self.trail.parents(below) if len(models) < _MOST_TABLES else ():
                is_alike = bool(parent.table.time_column) == bool(below.table.time_column)
                if is_alike and parent.node not in (end, *(each.node for each in models)):
                    models.append(parent)
        return models

    def _unbuilt(self, stop: Stop) -> Shortfall | None:
        """Rows after its newest are merely late."""
        if not (whole := as_its_sql_gives(self.trail, stop)):
            return None
        figures = {
            "stored_rows": stop.select(count_rows()),
            "built_rows": whole.select(count_rows()),
        }
        if stop.table.time_column:
            newest = stop.select(exp.Max(this=stop.table.time.sql)).subquery()
            figures["built_rows"] = figures["built_rows"].where(whole.table.time.sql <= newest)
        counts = (
            (name, query.where(stop.within(self.span)).subquery())
            for name, query in figures.items()
        )
        reply = self.trail.ask(stop, exp.select(*named(counts)))
        rows = Change(reply.rows[0]["stored_rows"], reply.rows[0]["built_rows"], 0)
        if rows.lost <= 0 or rows.lost < _MOST_OF_IT * self.share:
            return None
        summary = (
            f"{quote(stop.name)} has {count(round(rows.actual), 'row')}, and its SQL, "
            f"run now, gives {round(rows.usual):,}."
        )
        return Shortfall(stop, Lack.BUILT_IN_PART, self.span, rows, (reply.shows(summary),))

    def _behind_its_source(self) -> Shortfall | None:
        """A loaded table, which has to fail its `reconcile` even up to its own newest row."""
        watch, stop = self.inquiry.table, self.fall.stop
        if watch and stop.table.time_column:
            newest = newest_row(self.trail, stop)
            start = (
                self.span.start if self.span else datetime.fromtimestamp(0, self.trail.now.tzinfo)
            )
            if not newest or newest <= start:
                return None
            pasts = {id: Past() for id, check in watch.checks.items() if check is self.fall.check}
            scope = Scope(self.trail.now, start, newest, Purpose.BROKEN)
            [verdict] = examine(watch, Survey(watch.places), scope, pasts).verdicts.values()
            if verdict.aspect is not Aspect.VOLUME:
                return None
        return Shortfall(stop, Lack.LOADED_IN_PART, None, None)

    def _aggregates(self, stop: Stop) -> bool:
        query = query_of(self.trail, stop)
        return query is None or query.find(exp.Group, exp.Distinct, exp.AggFunc) is not None

    def _is_new(self, stop: Stop) -> bool:
        is_new = stop.node.id not in self.seen and len(self.seen) < _MOST_TABLES
        self.seen.add(stop.node.id)
        return is_new


def newest_row(trail: UpstreamTrail, stop: Stop) -> datetime | None:
    time = stop.table.time
    query = stop.select(exp.alias_(exp.Max(this=time.sql), "newest"))
    stamp = trail.ask(stop, query.where(time.plausible(trail.now))).rows[0]["newest"]
    return time.span(stamp, stamp).end if stamp else None
