"""Bad values in one table: which rows have them, and how to say so."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum

from sqlglot import exp

from checks.scan import is_present
from connectors.warehouses.base import ColumnType
from core.wording import quote, series
from incidents.probing.expressions import all_of, as_text, field_of, fields_of
from incidents.probing.trail import Stop, UpstreamTrail
from incidents.probing.values.onsets import Course, chart
from lineage.model import Field


class Flaw(Enum):
    """Each follows a column's name."""

    NULL = "is null"
    UNPARSED = "has values that do not parse"
    UNMATCHED = "has no match"
    REFUSED = "has unexpected values"
    HIGH = "is higher than usual"
    LOW = "is lower than usual"


@dataclass(frozen=True)
class Lookup:
    stop: Stop
    key: exp.Expr
    where: exp.Expr | None = None

    def holds(self, value: exp.Expr) -> exp.Expr:
        """As text, so that no odd value can fail a cast."""
        keys = self.stop.select(as_text(self.key)).where(is_present(self.key), self.where)
        return as_text(value).isin(query=keys)

    def lacks(self, value: exp.Expr) -> exp.Expr:
        return exp.and_(is_present(exp.paren(value)), exp.not_(self.holds(value)))


@dataclass(frozen=True)
class Symptom:
    stop: Stop
    flaw: Flaw
    value: exp.Expr
    bad: exp.Expr
    """True of the rows that have it."""
    where: exp.Expr | None = None
    """The rows that matter to the failing check."""
    start: datetime | None = None
    """How far back it is looked for."""
    not_before: datetime | None = None
    lookup: Lookup | None = None
    """In which a match is wanted."""
    dropped_by: Stop | None = None
    """The model that leaves these rows out, where that is how they fail a check."""
    segment: str | None = None
    """What `where` says, if it picks one segment of a metric."""

    @property
    def rows(self) -> exp.Expr | None:
        return all_of(self.where, self.stop.during(self.start))

    def chart(self, trail: UpstreamTrail) -> Course:
        return chart(trail, self.stop, self.bad, self.rows, self.not_before)

    def of_nulls(self, value: exp.Expr) -> "Symptom":
        bad: exp.Expr = exp.paren(value).is_(exp.null())
        field, declared = field_of(value), self.stop.table.relation.columns
        if field and not field.path and ColumnType.of(declared[field.column]) is ColumnType.JSON:
            bad = self.stop.table.is_null(self.stop.table.column(_quoted(field.column)))
        return replace(self, flaw=Flaw.NULL, value=value, bad=bad, lookup=None)

    def unmatched(self, value: exp.Expr, lookup: Lookup) -> "Symptom":
        bad = lookup.lacks(value)
        return replace(self, flaw=Flaw.UNMATCHED, value=value, bad=bad, lookup=lookup)

    @property
    def fields(self) -> list[Field]:
        return fields_of(self.value)

    def __str__(self) -> str:
        flaw = self.flaw.value + (f" in {quote(self.lookup.stop.name)}" if self.lookup else "")
        return f"{series([quote(field) for field in self.fields], most=3, last='or')} {flaw}"


def is_numeric(stop: Stop, value: exp.Expr) -> bool:
    declared = stop.table.warehouse.query(stop.select(value).limit(0)).types[0]
    return ColumnType.of(declared) in (ColumnType.NUMBER, ColumnType.FLOAT)


def _quoted(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql()
