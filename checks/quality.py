"""A table's quality, from 0 to 100, in steps that a person can redo by hand.

Checks fall into dimensions. A dimension scores the share of its checks that pass, and half of that
if any fails. The table scores the mean of its dimensions, so that many small checks of one sort
cannot outvote a single one of another. Everything is rounded down: 100 means that all passed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any

from checks.results import CheckId, Result, Status
from checks.watches import TableWatch, Watch
from core.clock import format_moment
from core.wording import series

_DIMENSIONS = ("freshness", "volume", "keys", "values", "schema")
_KINDS = {
    "freshness": "freshness",
    "row_count": "volume",
    "metric": "volume",
    "reconcile": "volume",
    "unique": "keys",
    "relationships": "keys",
    "schema": "schema",
}
"""Every other kind is about values."""

Exceptions = dict[CheckId, Result | None]
"""The checks that do not simply pass, each with its latest result if it has one."""


class Standing(StrEnum):
    """How a check stands, in the words that follow a count."""

    PASSING = "passing"
    TOLERATED = "tolerated"
    FAILING = "failing"
    NO_DATA = "without data"
    LEARNING = "learning"
    BUILDING = "waiting for a build"
    ERROR = "unable to run"
    NOT_RUN = "not run yet"

    @classmethod
    def of(cls, result: Result | None) -> "Standing":
        if result is None:
            return cls.NOT_RUN
        return cls.TOLERATED if result.verdict.tolerated else _STANDINGS[result.status]


_STANDINGS = {
    Status.PASS: Standing.PASSING,
    Status.FAIL: Standing.FAILING,
    Status.NO_DATA: Standing.NO_DATA,
    Status.LEARNING: Standing.LEARNING,
    Status.BUILDING: Standing.BUILDING,
    Status.ERROR: Standing.ERROR,
}


def in_words(tally: Counter[Standing]) -> str:
    return ", ".join(f"{tally[each]:,} {each}" for each in Standing if tally[each])


@dataclass(frozen=True)
class Dimension:
    name: str
    tally: Counter[Standing]

    @cached_property
    def score(self) -> int:
        points = 100 * self.tally[Standing.PASSING] + 50 * self.tally[Standing.TOLERATED]
        return points // self.tally.total() // (2 if self.tally[Standing.FAILING] else 1)

    @cached_property
    def is_judged(self) -> bool:
        return any(self.tally[s] for s in (Standing.PASSING, Standing.TOLERATED, Standing.FAILING))


@dataclass(frozen=True)
class Quality:
    table: str
    dimensions: tuple[Dimension, ...]
    """Those that it has checks in."""
    unknown_since: datetime | None = None
    """While its warehouse does not answer."""

    @property
    def is_building(self) -> bool:
        return any(each.tally[Standing.BUILDING] for each in self.dimensions)

    @cached_property
    def score(self) -> int | None:
        """None until some check has passed or failed, and while one waits for a build."""
        if self.is_building or not any(each.is_judged for each in self.dimensions):
            return None
        return sum(each.score for each in self.dimensions) // len(self.dimensions)

    @property
    def not_covered(self) -> list[str]:
        return [name for name in _DIMENSIONS if all(name != each.name for each in self.dimensions)]

    @property
    def working(self) -> str:
        """How the score was reached, in one line."""
        if self.unknown_since:
            return f"its warehouse has not answered since {format_moment(self.unknown_since)}"
        scores = series([f"{each.name} {each.score}" for each in self.dimensions])
        if self.is_building:
            scores = "it is being built"
        elif self.score is None:
            scores = "no check has passed or failed yet"
        elif len(self.dimensions) > 1:
            scores = f"the mean of {scores}"
        gaps = series(self.not_covered, last="or")
        return f"{scores}; no checks of {gaps}" if gaps else scores

    def as_json(self) -> dict[str, Any]:
        dimensions = [
            {"name": each.name, "score": each.score}
            | {standing.name.lower(): each.tally[standing] for standing in Standing}
            for each in self.dimensions
        ]
        return {
            "table": self.table,
            "score": self.score,
            "dimensions": dimensions,
            "not_covered": self.not_covered,
        }


def score(table: str, checks: Iterable[CheckId], exceptions: Exceptions) -> Quality:
    standings, unknown_since = [], None
    for check in checks:
        result = exceptions.get(check)
        standing = Standing.of(result) if check in exceptions else Standing.PASSING
        standings.append((check.kind, standing))
        if result and result.status is Status.ERROR:
            unknown_since = unknown_since or result.verdict.since
    return Quality(table, _dimensions(*standings), unknown_since)


@lru_cache(maxsize=1024)  # Of thousands of tables, most stand alike.
def _dimensions(*standings: tuple[str, Standing]) -> tuple[Dimension, ...]:
    tallies: dict[str, Counter[Standing]] = defaultdict(Counter)
    for kind, standing in standings:
        tallies[_KINDS.get(kind, "values")][standing] += 1
    return tuple(Dimension(name, tallies[name]) for name in _DIMENSIONS if name in tallies)


def scores(watches: Collection[Watch], results: Iterable[Result]) -> list[Quality]:
    latest = {result.check: result for result in results}
    return ranked(watches, {id: latest.get(id) for watch in watches for id in watch.checks})


def ranked(watches: Iterable[Watch], exceptions: Exceptions) -> list[Quality]:
    """Of the tables among `watches`: the worst first, and last those without a score."""
    found = [score(w.name, w.checks, exceptions) for w in watches if isinstance(w, TableWatch)]
    return sorted(found, key=lambda each: (each.score is None, each.score, each.table))
