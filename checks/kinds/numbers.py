"""Numbers on their way into SQL and out of it."""

from decimal import Decimal

from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarbool import ScalarBoolean
from ruamel.yaml.scalarfloat import ScalarFloat
from ruamel.yaml.scalarint import ScalarInt
from sqlglot import exp

from checks.table import Column
from connectors.warehouses.base import ColumnType

# A double holds 15 digits for sure, and the noise of summing them starts a few before that.
_FLOAT_DIGITS = 12


def number_beside(column: Column, value: Decimal) -> exp.Expr:
    """A literal to compare a column with."""
    # Text takes the column's own precision, so a 4-byte 0.1 is not "above 0.1".
    return exp.Literal(this=f"{value:f}", is_string=column.type is ColumnType.FLOAT)


def exact(value: object) -> Decimal | None:
    """A warehouse's answer as a decimal, which may be NaN; or None if it is no number."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    return Decimal(str(value))


def format_number(value: Decimal) -> str:
    """`1,200`, `0.25`: all of the whole part, and no tail of zeros or of noise."""
    if not value.is_finite():
        return str(value)
    places = max(_FLOAT_DIGITS - value.adjusted() - 1, 2)
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")


def as_typed(value: object) -> str:
    """YAML reads the codes `01` and `1.10` as numbers, but remembers how they were written."""
    if isinstance(value, ScalarInt | ScalarFloat):
        return str(RoundTripRepresenter().represent_data(value).value)
    return str(bool(value)).lower() if isinstance(value, bool | ScalarBoolean) else str(value)
