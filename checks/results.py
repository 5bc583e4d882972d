"""What a check found."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import ClassVar

from msgspec import Struct, structs

from core.clock import Interval
from core.errors import Fault, OutsideError
from core.names import TableName

CREDITS = "credits"
"""The kind of the one check that is about money, and says nothing of the data."""


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NO_DATA = "no_data"
    LEARNING = "learning"
    """A baseline has too little history to judge by. That is no pass."""
    BUILDING = "building"
    """Its table's job is at work, so judgement waits. That is neither a pass nor a failure."""
    ERROR = "error"
    """Headwater's own trouble. It says nothing about the data."""


class Aspect(StrEnum):
    """The way in which a failure hurts a table, which decides what it can explain downstream."""

    ARRIVAL = "arrival"
    VOLUME = "volume"
    CONTENT = "content"
    SHAPE = "shape"
    WARNING = "warning"
    """Nothing is hurt yet."""


class Part(Struct, frozen=True):
    """One segment's share in a verdict."""

    segment: str
    status: Status
    message: str
    value: float | None = None
    expected: tuple[float, float] | None = None


class Plot(Struct, frozen=True):
    """One bucket on a chart. It has no range while its baseline is learning."""

    at: datetime
    value: float
    expected: tuple[float, float] | None = None


class Chart(Struct, frozen=True):
    title: str
    bucket: timedelta
    plots: tuple[Plot, ...]
    """Oldest first."""


class Remedy(Struct, frozen=True):
    """What a stream's owner can run to mend it. Headwater never does."""

    summary: str
    statement: str


class Footing(Struct, frozen=True):
    """What a broken stream in Snowflake was made on, and when."""

    warehouse: str
    made_at: datetime
    source: TableName | None
    """None where Snowflake does not name it, as it does not once a table has been replaced."""
    renewal: Remedy | None
    """What makes the stream anew. If there is no `source`, the statement has a `BLANK` for it."""

    BLANK: ClassVar[str] = "<its source>"


class Verdict(Struct, frozen=True, omit_defaults=True, gc=False):
    status: Status
    message: str
    value: float | None = None
    aspect: Aspect | None = None
    broken: Interval | None = None
    """The rows to rerun, by their time."""
    since: datetime | None = None
    """When the fault began, where the data shows it."""
    sql: str | None = None
    url: str | None = None
    """Where a person can see a failure for themselves: a statement to run, or a link."""
    trouble: str | None = None
    """For an error: what it shares with every other error that has the same cause."""
    fault: Fault | None = None
    why: str | None = None
    advice: str | None = None
    """A failure's cause and what mends it, where the check itself can tell."""
    expected: tuple[float, float] | None = None
    """The range that a baseline allows."""
    parts: tuple[Part, ...] = ()
    chart: Chart | None = None
    """For a baseline that fails."""
    tolerated: bool = False
    """Whether it passes only because it is set to warn, or a person has accepted it."""
    columns: tuple[str, ...] = ()
    """Those that are wrong, where only the measurement can tell which."""
    restarts: tuple[str, str] | None = None
    """The cluster and the connector, where restarting its failed tasks may mend it."""
    remedy: Remedy | None = None
    footing: Footing | None = None

    @classmethod
    def of_error(cls, error: OutsideError, trouble: str) -> "Verdict":
        if error.fault is Fault.SPENT:  # It gets a notice of its own, even after an outage's.
            trouble = f"budget of {trouble}"
        return cls(Status.ERROR, str(error), trouble=trouble, fault=error.fault)

    def noted(self, note: str) -> "Verdict":
        """With what holds for the whole. A segment's row is read alone, so it says so too."""
        parts = tuple(structs.replace(p, message=f"{p.message}; {note}") for p in self.parts)
        return structs.replace(self, message=f"{self.message}; {note}", parts=parts)

    def answering(self, earlier: "Verdict") -> "Verdict":
        """The same verdict, led by the segment that `earlier` was about."""
        segment = earlier.parts[0].segment if earlier.parts else None
        own = next((part for part in self.parts if part.segment == segment), None)
        if not own or own.status is not self.status:
            return self
        message = own.message + self.message.removeprefix(self.parts[0].message)
        return structs.replace(self, message=message, value=own.value, expected=own.expected)


class CheckId(Struct, frozen=True, gc=False, cache_hash=True):
    """A check's identity, which outlasts changes to its limits."""

    subject: str
    """The table or stream, spelled as configured."""
    kind: str
    column: str | None = None
    twin: int = 0
    """Tells apart checks of one kind on the same columns, in the order they are configured."""


class Result(Struct, frozen=True, gc=False):
    check: CheckId
    verdict: Verdict
    measured_at: datetime
    fingerprint: str = ""
    """Of the settings that it was measured with."""
    deferred_since: datetime | None = None
    """Since when it has been measured only in the middle of builds."""
    passed_before: bool = False
    """Of one that is `building`: whether its last verdict was a pass."""

    @property
    def subject(self) -> str:
        return self.check.subject

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def message(self) -> str:
        return self.verdict.message

    @property
    def last_passed(self) -> bool:
        """Whether it passed when it was last judged."""
        return self.passed_before if self.status is Status.BUILDING else self.status is Status.PASS
