"""Whether a column keeps to a list of values. The others stay in the warehouse."""

from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Annotated, ClassVar

from pydantic import PlainValidator
from sqlglot import exp

from checks.kinds.base import ColumnCheck, no_data, rows_of
from checks.kinds.numbers import as_typed, number_beside
from checks.kinds.offenders import none_allowed, spans_of
from checks.results import Verdict
from checks.scan import Gauges, Reading, Scope, Tally
from checks.table import Column, Table, Unmeasurable
from connectors.warehouses.base import ColumnType
from core.errors import Mistake
from core.wording import count, quote, series

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_MOST_NAMED = 4  # More would not fit a card's headline.


def _parse_values(listed: object) -> tuple[str, ...]:
    """As text, since only the column can tell what they are."""
    if not isinstance(listed, list | tuple):
        raise Mistake("Write the values as a list: `values: [placed, shipped]`.")
    values = [value for value in listed if value is not None]
    if not values or not all(isinstance(v, str | int | float | Decimal | date) for v in values):
        raise Mistake("List at least one value, each of them text, a number or a boolean.")
    return tuple(dict.fromkeys(map(as_typed, values)))


class AcceptedValues(ColumnCheck):
    kind: ClassVar[str] = "accepted_values"

    values: Annotated[tuple[str, ...], PlainValidator(_parse_values)]

    def gauges(self, table: Table, scope: Scope) -> Gauges:
        column = table.column(self.column)
        if column.declared.lower().startswith("json"):
            raise Unmeasurable(
                f"`accepted_values` cannot compare {quote(self.column)} of {quote(table.name)}, "
                "which is JSON. Read the key that matters in a `sql` check."
            )
        return {
            "present_rows": Tally(exp.not_(table.is_null(column))),
            "unaccepted_rows": Tally(self.offends(table)),
        }

    def offends(self, table: Table) -> exp.Expr:
        column = table.column(self.column)
        accepted = _comparable(column).isin(*(_literal(table, column, v) for v in self.values))
        return exp.and_(exp.not_(table.is_null(column)), exp.not_(accepted))

    def judge(self, table: Table, reading: Reading) -> Verdict:
        present, others = reading.values["present_rows"], reading.values["unaccepted_rows"]
        if not present:
            return no_data(table, reading.scope, f"values of {quote(self.column)}")
        accepted = f"one of its {len(self.values):,} accepted values"
        if len(self.values) <= _MOST_NAMED:
            accepted = series([quote(value) for value in self.values], last="or")
        message = (
            f"{quote(self.column)} is not {accepted} in {others:,} of "
            f"{count(present, 'row')} in {rows_of(table, reading.scope)}"
        )
        return none_allowed(message, others, spans_of(reading, "unaccepted_rows"), reading.scope)


def _comparable(column: Column) -> exp.Expr:
    """An enum is read as text, since a value that it lacks could not be compared with it."""
    is_opaque = column.type in (ColumnType.OTHER, ColumnType.JSON) and not _is_boolean(column)
    return exp.cast(column.sql, exp.DType.TEXT) if is_opaque else column.sql


def _literal(table: Table, column: Column, value: str) -> exp.Expr:
    if _is_boolean(column):
        if (truth := _TRUTHS.get(value.lower())) is not None:
            return exp.Boolean(this=truth)
    elif column.type not in (ColumnType.NUMBER, ColumnType.FLOAT):
        return exp.Literal.string(value)
    elif (number := _number(value)) is not None:
        return number_beside(column, number)
    raise Unmeasurable(
        f"The accepted value {quote(value)} does not fit {quote(column.name)} of "
        f"{quote(table.name)}, which is {quote(column.declared)}."
    )


def _is_boolean(column: Column) -> bool:
    return column.declared.lower() in ("bool", "boolean")


def _number(value: str) -> Decimal | None:
    try:
        number = Decimal(value)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
