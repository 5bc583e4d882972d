"""What checks need from a warehouse. Each dialect overrides the little in which it differs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import Field
from sqlglot import exp

from connectors.warehouses.meter import Meter, time_left
from core.durations import format_duration
from core.errors import Fault, OutsideError
from core.names import Identifier, TableName
from core.settings import Duration, Settings
from core.wording import quote

if TYPE_CHECKING:
    from connectors.warehouses.survey import Survey
    from connectors.warehouses.usage import Usage


class ColumnType(Enum):
    """Types, as far as checks tell them apart."""

    INSTANT = auto()
    LOCAL_TIME = auto()
    DATE = auto()
    NUMBER = auto()
    FLOAT = auto()
    JSON = auto()
    TEXT = auto()
    OTHER = auto()

    @classmethod
    @cache
    def of(cls, declared: str) -> "ColumnType":
        name = re.sub(r"\(.*\)", "", declared).lower()
        return next(
            (kind for kind, spellings in _SPELLINGS.items() if re.fullmatch(spellings, name)),
            cls.OTHER,
        )


_SPELLINGS = {
    ColumnType.INSTANT: r"timestamp(_?l?tz| with time zone)",
    ColumnType.LOCAL_TIME: r"timestamp(_ntz|_[mn]?s| without time zone)?|datetime",
    ColumnType.DATE: r"date",
    ColumnType.NUMBER: r"u?(tiny|small|big|huge)?int(eger|\d)?|number|fixed|dec(imal|float)|bignum",
    ColumnType.FLOAT: r"float\d?|real|double( precision)?|numeric",  # These can hold NaN.
    ColumnType.JSON: r"jsonb?|variant",
    ColumnType.TEXT: r"text|varchar|character( varying)?|string",
}


@dataclass(frozen=True)
class Answer:
    names: Sequence[str]
    types: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def by_name(self) -> list[dict[str, Any]]:
        names = [name.lower() for name in self.names]
        return [dict(zip(names, row, strict=True)) for row in self.rows]


@dataclass(frozen=True)
class Relation:
    """A table or view, under the spellings that the warehouse stores."""

    database: str
    schema: str
    name: str
    columns: Mapping[str, str]
    """Each column's declared type, by its stored name."""
    on_path: bool
    """Whether it is found without naming its schema."""
    creation: str | None = None
    """Changes when it is replaced. None where the warehouse cannot tell."""
    rows: int | None = None
    """As the catalog has it, which may be an estimate."""
    change: str | None = None
    """Stays the same only as long as its rows do. None where every sweep has to scan."""
    query: exp.Query | None = None
    """What is read in its place: the table as some other SQL would build it."""
    is_view: bool = False

    @property
    def stored(self) -> exp.Table:
        return exp.table_(self.name, db=self.schema, catalog=self.database, quoted=True)

    @property
    def sql(self) -> exp.Table | exp.Subquery:
        alias = exp.to_identifier(self.name, quoted=True)
        return self.query.subquery(alias) if self.query else self.stored


class Location(NamedTuple):
    """As far as the settings tell. It holds no login."""

    host: str = ""
    """For Snowflake an account, for BigQuery a project, and for DuckDB a file's name."""
    port: str = ""
    database: str = ""


class WarehouseSettings(Settings, ABC):
    statement_timeout: Duration = timedelta(minutes=5)
    concurrency: int = Field(4, ge=1, le=64)
    daily_budget: Duration | None = None
    lineage: bool = True
    """Whether its views, streams and columns are read for lineage."""

    @abstractmethod
    def connect(self, name: str) -> "Warehouse":
        """Build the client. Nothing is opened until it is used."""


class Warehouse(ABC):
    dialect: ClassVar[str]

    lists_every_table: ClassVar[bool] = True
    """Whether a table that is absent from the catalog is gone, and not merely out of sight."""

    has_one_database: ClassVar[bool] = True
    """Whether a connection reaches one database alone, so that no name needs to give it."""

    def __init__(self, name: str, settings: WarehouseSettings) -> None:
        self.name = name
        self.concurrency = settings.concurrency
        self._timeout = settings.statement_timeout
        self.meter = Meter(name, settings.concurrency, settings.daily_budget, self._timeout)

    @property
    def timeout(self) -> timedelta:
        """For the statement that is about to be sent."""
        return time_left(self._timeout)

    @property
    @abstractmethod
    def location(self) -> Location:
        """Where it is, to tell whether another system means it. Nothing is asked."""

    def query(self, statement: exp.Query) -> Answer:
        """Run one read-only statement, in UTC. Thread-safe; raises only `OutsideError`."""
        return self.execute(self.render(statement))

    def columns_of(self, source: exp.Expr) -> dict[str, str]:
        """The types of a table's or a subquery's columns, by name. No row is read."""
        no_rows = self.query(exp.select("*").from_(source).limit(0))
        return dict(zip(no_rows.names, no_rows.types, strict=True))

    def render(self, query: exp.Query, *, pretty: bool = False) -> str:
        """Every statement passes through here, so a dialect can rewrite what sqlglot does not."""
        return query.sql(self.dialect, pretty=pretty)

    def execute(self, sql: str) -> Answer:
        """As `query`, for a statement that is already text."""
        with self.meter.running(billed=self.is_billed(sql)):
            return self._run(sql)

    def is_billed(self, sql: str) -> bool:
        """Whether a statement counts against the daily budget."""
        return True

    def in_use(self) -> AbstractContextManager[object]:
        """Around many statements, so that they can share a connection that is not kept after."""
        return nullcontext()

    @abstractmethod
    def _run(self, sql: str) -> Answer: ...

    @abstractmethod
    def relations(
        self, database: Identifier | None, names: Collection[TableName]
    ) -> list[Relation]:
        """Each table in a database, or in the default one, that one of `names` may mean."""

    @abstractmethod
    def table_names(self, database: Identifier | None) -> list[TableName]:
        """One database's tables, but for the system's own. Each has the database if given."""

    def bytes_scanned(self, sql: str) -> int | None:
        """What a statement would read, where the warehouse tells that without running it."""
        return None

    @abstractmethod
    def survey(self) -> "Survey":
        """Its views and their like, for lineage. Nothing is asked yet."""

    def usage(self, table: TableName) -> "Usage | None":
        """Who reads a table. None where no history is kept. Raises only `OutsideError`."""
        return None

    @abstractmethod
    def is_json_null(self, value: exp.Expr, declared: str) -> exp.Expr: ...

    def fold(self, unquoted: str) -> str:
        """How the warehouse reads a name without quotes."""
        return unquoted.lower()

    def moment(self, value: date) -> exp.Expr:
        """A literal that a time column is compared with as it is, so that the scan is pruned."""
        if not isinstance(value, datetime):
            return _typed(value.isoformat(), exp.DType.DATE)
        kind = exp.DType.TIMESTAMPTZ if value.tzinfo else exp.DType.TIMESTAMP
        return _typed(value.isoformat(" "), kind)

    def close(self) -> None:  # noqa: B027 - most keep nothing open
        """Release whatever is held between queries."""

    def failure(self, fault: Fault, code: str, advice: str = "") -> OutsideError:
        what, usual_advice = {
            Fault.UNREACHABLE: ("cannot be reached", "Check its address and that it is up."),
            Fault.BUSY: ("is busy", "It will be tried again."),
            Fault.TIMEOUT: (
                f"took longer than {format_duration(self._timeout)}",
                "Set a `window` on the table, or raise `statement_timeout`.",
            ),
            Fault.DENIED: ("denied access", "Grant Headwater's role USAGE and SELECT."),
            Fault.MISSING: ("shows no such object", "Check its name and the role's grants."),
            Fault.REFUSED: ("refused the query", "Look the code up in its query log."),
        }[fault]
        message = f"Warehouse {quote(self.name)} {what}. {advice or usual_advice}"
        return OutsideError(fault, message, code=code, system=self.name)


def _typed(text: str, kind: exp.DType) -> exp.Expr:
    return exp.Cast(this=exp.Literal.string(text), to=exp.DataType(this=kind))
