"""Whether a table repeats a key, and whether the rows that do are copies of each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlglot import exp

from checks.scan import count_rows, is_present, only_where
from checks.series.buckets import WEEK
from checks.table import Column
from connectors.warehouses.base import ColumnType
from core.clock import Interval
from core.wording import count, quote, series
from incidents.model import Evidence
from incidents.probing.expressions import dotted, named
from incidents.probing.trail import TIMES, Stop, UpstreamTrail

_LOOK_BACK = 5 * WEEK  # For the first copy of a row that came again.
_MOST_COLUMNS = 60

Key = tuple[exp.Expr, ...]


@dataclass(frozen=True, eq=False)
class Repeats:
    stop: Stop
    key: Key
    rows: int
    """Those in the interval that have the key."""
    keys: int
    surplus: int
    earlier: int | None
    """The surplus before the interval. None where there are no rows from then."""
    differing: dict[str, float]
    """The share of the repeated keys whose rows disagree on it, by column."""
    when: Interval | None
    """Of the last row of each repeated key."""
    evidence: Evidence

    @property
    def share(self) -> float:
        return self.surplus / self.rows

    @property
    def key_names(self) -> str:
        return _names(self.key)

    @property
    def columns(self) -> list[str] | None:
        """The key, unless some of it lies within a column."""
        names = [each.name for each in self.key if isinstance(each, exp.Column)]
        return names if len(names) == len(self.key) else None

    @property
    def load_time(self) -> str | None:
        """The column by which a copy is later than its original."""
        return next((c.name for c in columns_of(self.stop) if self._is_restamped(c)), None)

    def _is_restamped(self, column: Column) -> bool:
        return column.type in TIMES and column.name in self.differing


def repeats(
    trail: UpstreamTrail, stop: Stop, key: Key, interval: Interval | None
) -> Repeats | None:
    """The keys that have several rows, of which the last lies in `interval` or after it."""
    others = [column for column in columns_of(stop) if column.sql not in key]
    start = interval.start if interval else None
    figures = {"copies": count_rows(), "recent": count_rows(stop.during(start))}
    figures |= {f"differs_{n}": _differs(column) for n, column in enumerate(others)}
    time = stop.table.time.sql if stop.table.time_column else None
    figures |= {"latest": exp.Max(this=time)} if time else {}
    groups = stop.select(*named(figures.items())).where(stop.during(back_from(interval)))
    has_key = is_present(key[0]) if len(key) == 1 else None
    groups = groups.where(has_key).group_by(*(each.copy() for each in key))

    copies, recent = exp.column("copies"), exp.column("recent")
    repeated = exp.and_(copies > 1, recent > 0)
    totals = {
        "keyed_rows": exp.Sum(this=recent),
        "repeated_keys": count_rows(repeated),
        "surplus": exp.Sum(
            this=only_where(repeated, exp.Least(this=recent, expressions=[copies - 1]))
        ),
        "earlier_surplus": exp.Sum(this=only_where(copies > recent, copies - recent - 1)),
    }
    for n in range(len(others)):
        totals[f"differ_{n}"] = count_rows(exp.and_(repeated, exp.column(f"differs_{n}")))
    if time:
        latest = only_where(repeated, exp.column("latest"))
        totals |= {"oldest": exp.Min(this=latest), "newest": exp.Max(this=latest.copy())}
    reply = trail.ask(stop, exp.select(*named(totals.items())).from_(groups.subquery("by_key")))
    [row] = reply.rows
    if not (keys := row["repeated_keys"]):
        return None
    rows, surplus, earlier = int(row["keyed_rows"]), int(row["surplus"]), row["earlier_surplus"]
    shares = {column.name: row[f"differ_{n}"] / keys for n, column in enumerate(others)}
    oldest: date | None = row.get("oldest")
    summary = f"In {quote(stop.name)}, {surplus:,} of {count(rows, 'row')} repeat {_names(key)}."
    return Repeats(
        stop,
        key,
        rows,
        keys,
        surplus,
        None if earlier is None else int(earlier),
        {name: share for name, share in shares.items() if share},
        stop.table.time.span(oldest, row["newest"]) if oldest else None,
        reply.shows(summary),
    )


def back_from(interval: Interval | None) -> datetime | None:
    return interval.start - _LOOK_BACK if interval else None


def columns_of(stop: Stop) -> list[Column]:
    stored = list(stop.table.relation.columns.items())[:_MOST_COLUMNS]
    return [Column(name, exp.column(name, quoted=True), declared) for name, declared in stored]


def comparable(column: Column) -> exp.Expr:
    """Postgres has no equality for `json`."""
    is_opaque = column.type in (ColumnType.JSON, ColumnType.OTHER)
    return exp.cast(column.sql, exp.DType.TEXT) if is_opaque else column.sql


def _differs(column: Column) -> exp.Expr:
    """Whether a group's rows disagree on it. Counting distinct values would sort each group."""
    is_ordered = column.type in (*TIMES, ColumnType.NUMBER, ColumnType.FLOAT)
    value = column.sql if is_ordered else exp.cast(column.sql, exp.DType.TEXT)
    filled = exp.Count(this=value.copy())
    is_mixed = exp.and_(filled > 0, filled < count_rows())
    return exp.or_(exp.Min(this=value.copy()).neq(exp.Max(this=value.copy())), is_mixed)


def _names(key: Sequence[exp.Expr]) -> str:
    return series([quote(dotted(part)) for part in key], most=4)
