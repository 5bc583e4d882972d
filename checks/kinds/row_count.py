"""How many rows there are."""

import re
from typing import ClassVar, Self

from pydantic import NonNegativeInt, field_validator, model_validator
from sqlglot import exp

from checks.kinds.base import rows_of
from checks.kinds.numbers import as_typed
from checks.results import Aspect, Status, Verdict
from checks.scan import Gauges, Purpose, Reading, Scope, Tally, count_rows
from checks.series.check import SeriesCheck
from checks.series.subject import Nature
from checks.table import Table
from core.clock import Interval
from core.errors import Mistake
from core.wording import count, quote


class RowCount(SeriesCheck):
    kind: ClassVar[str] = "row_count"
    aspect: ClassVar[Aspect] = Aspect.VOLUME

    min: NonNegativeInt = 1
    max: NonNegativeInt | None = None
    baseline: bool = False

    @field_validator("min", "max", mode="before")
    @classmethod
    def _is_not_grouped(cls, value: object) -> object:
        """To YAML `10.000` is ten, and to much of Europe it is ten thousand."""
        if typed := re.fullmatch(r"([1-9]\d{0,2})\.000", as_typed(value).strip()):
            raise Mistake(f"{quote(typed[0])} could mean {typed[1]}000 or {typed[1]}. Write one.")
        return value

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise Mistake(f"`max` is less than `min`, which is {self.min}.", "max")
        if self.baseline and (limits := self.model_fields_set & {"min", "max"}):
            raise Mistake("Give `min` and `max`, or `baseline: true`, not both.", max(limits))
        return self

    @property
    def learns(self) -> bool:
        return self.baseline

    @property
    def rechecks(self) -> tuple[Purpose, ...]:  # type: ignore[override]
        # Fixed limits are for one whole window, so they cannot judge the part that follows it.
        return super().rechecks if self.baseline else (Purpose.BROKEN,)

    def measure(self, table: Table) -> tuple[str, exp.Expr, Nature]:
        return f"The row count of {quote(table.name)}", count_rows(), Nature.AMOUNT

    def gauges(self, table: Table, scope: Scope) -> Gauges:
        if self.baseline:
            return super().gauges(table, scope)
        if scope.start and not scope.end:
            # A stamp such as 9999-12-31 is in every window, and would hide an empty one.
            return {"all_rows": Tally(table.time.plausible(scope.now))}
        return {"all_rows": Tally()}

    def judge(self, table: Table, reading: Reading) -> Verdict:
        if self.baseline:
            return super().judge(table, reading)
        rows = reading.values["all_rows"]
        limits = f"at least {self.min:,}" if self.max is None else f"{self.min:,} to {self.max:,}"
        message = (
            f"There {'is' if rows == 1 else 'are'} {count(rows, 'row')} in "
            f"{rows_of(table, reading.scope)} (expected {limits})"
        )
        if self.min <= rows and (self.max is None or rows <= self.max):
            return Verdict(Status.PASS, message, rows)
        # Rows that should not be there are wrong rows, which no late source can explain.
        aspect = Aspect.VOLUME if rows < self.min else Aspect.CONTENT
        return Verdict(Status.FAIL, message, rows, aspect, broken=reading.scope.interval)

    def widen(self, broken: Interval, also: Interval) -> Interval:
        # A longer interval would reach a fixed minimum with no row mended.
        return broken | also if self.baseline else broken
