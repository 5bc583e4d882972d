"""The trail of the settled days, kept in the store. Snowflake is asked once for each new day."""

import threading
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import msgspec

from checks.credits.rises import midnight
from checks.credits.tracer import Tracer
from checks.credits.trail import CreditTrail, Spend
from core.clock import Clock, Interval
from core.errors import OutsideError
from store import documents
from store.database import Store

WEEK = timedelta(days=7)
"""For which all is kept. Before that, only what models spent."""
_READ_AGAIN = timedelta(days=1)  # For rows that came later than Snowflake says they do.
_SAME_SWEEP = timedelta(minutes=1)  # A read that has timed out is not paid for three times.
_KEY = "settled credits"


@dataclass(frozen=True)
class _Kept:
    basis: str
    trail: CreditTrail


@dataclass(eq=False)
class Journal:
    tracer: Tracer
    basis: str
    """A digest of the settings that the trail depends on. Other settings start afresh."""
    history: timedelta
    targets: Collection[str]
    _digest: str | None = None
    _trail: CreditTrail | None = None
    _failure: tuple[datetime, OutsideError] | None = None
    _reading: threading.RLock = field(default_factory=threading.RLock)

    def kept(self, store: Store) -> CreditTrail | None:
        with self._reading:
            if document := documents.get(store, _KEY, unless=self._digest):
                self._digest, self._trail = document.digest, None
                with suppress(msgspec.ValidationError):  # Another version wrote it.
                    kept = msgspec.json.decode(document.content, type=_Kept)
                    self._trail = kept.trail if kept.basis == self.basis else None
            return self._trail

    def current(self, store: Store) -> CreditTrail:
        """Up to the last midnight that the views have passed. Raises `OutsideError`."""
        with self._reading:
            old = self.kept(store)
            end = midnight(self.tracer.complete_until(store.clock()).date())
            if old and old.interval.end >= end:
                return old
            whole = Interval(midnight((end - self.history).date()), end)
            start = max(whole.start, old.interval.end - _READ_AGAIN) if old else whole.start
            trail = _joined(old, self._read(Interval(start, end), store.clock), whole)
            self._digest = documents.put(store, _KEY, msgspec.json.encode(_Kept(self.basis, trail)))
            self._trail = trail
            return trail

    def models(self, trail: CreditTrail) -> dict[str, list[Spend]]:
        """Each one's spends in the targets that are watched, by its unique id."""
        models = defaultdict(list)
        for spend in filter(_is_of_a_model, trail.spends):
            if spend.node and (not self.targets or spend.target in (None, *self.targets)):
                models[spend.node].append(spend)
        return dict(models)

    def _read(self, days: Interval, clock: Clock) -> CreditTrail:
        if self._failure and clock() < self._failure[0] + _SAME_SWEEP:
            raise self._failure[1].with_traceback(None)
        try:
            return self.tracer.trail(days, clock())
        except OutsideError as error:
            self._failure = clock(), error
            raise


def last_week(trail: CreditTrail) -> CreditTrail:
    week = Interval(trail.interval.end - WEEK, trail.interval.end)
    spends = tuple(each for each in trail.spends if each.day >= week.start.date())
    metering = tuple(each for each in trail.metering if each.day >= week.start.date())
    return CreditTrail(week, spends, metering)


def last_day(trail: CreditTrail) -> date:
    return trail.interval.end.date() - timedelta(days=1)


def _joined(old: CreditTrail | None, new: CreditTrail, whole: Interval) -> CreditTrail:
    old, seam = old or CreditTrail(whole, (), ()), new.interval.start.date()
    first, recent = whole.start.date(), (whole.end - WEEK).date()
    spends = (*(each for each in old.spends if each.day < seam), *new.spends)
    metering = (*(each for each in old.metering if each.day < seam), *new.metering)
    return CreditTrail(
        whole,
        tuple(each for each in spends if each.day >= (first if _is_of_a_model(each) else recent)),
        tuple(each for each in metering if each.day >= recent),
    )


def _is_of_a_model(spend: Spend) -> bool:
    return spend.node is not None and spend.node.startswith("model.")
