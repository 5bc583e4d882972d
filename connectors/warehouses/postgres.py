"""Postgres. Each statement has a read-only transaction of its own, so no lock outlives it."""

from __future__ import annotations

import math
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr
from sqlglot import exp

from connectors.warehouses.base import Answer, Location, WarehouseSettings
from connectors.warehouses.catalog import require
from connectors.warehouses.listing import ListedWarehouse, parsed
from connectors.warehouses.spares import Spares
from core.errors import Fault
from core.names import Identifier, TableName

if TYPE_CHECKING:
    import psycopg

    from connectors.warehouses.survey import Survey
    from connectors.warehouses.usage import Usage

# pg_catalog, unlike information_schema, lists materialized views and tables without a grant.
_CATALOG = """
    SELECT current_database() AS db, n.nspname AS sch, c.relname AS tbl, a.attname AS col,
           format_type(CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END, NULL)
               AS declared,
           pg_table_is_visible(c.oid) AS on_path, CAST(c.oid AS text) AS creation,
           CAST(NULLIF(c.reltuples, -1) AS bigint) AS row_count, c.relkind = 'v' AS is_view
    FROM pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute AS a ON a.attrelid = c.oid
    JOIN pg_catalog.pg_type AS t ON t.oid = a.atttypid
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND a.attnum > 0 AND NOT a.attisdropped
"""
# Set for the transaction alone, which also works through PgBouncer.
_PREPARE = """
    SELECT set_config('statement_timeout', %s, true), set_config('TimeZone', 'UTC', true),
           set_config('DateStyle', 'ISO', true),
           set_config('standard_conforming_strings', 'on', true)
"""
_FAULTS = {
    "57014": Fault.TIMEOUT,
    "42501": Fault.DENIED,
    "42P01": Fault.MISSING,
    "3F000": Fault.MISSING,
    "55P03": Fault.BUSY,
    "40001": Fault.BUSY,
    "40P01": Fault.BUSY,
}
_SECONDS_TO_ANSWER = 10


class _LostBeforehand(Exception):
    """A spare connection was ended while it waited, which says nothing of the server now."""


class PostgresSettings(WarehouseSettings):
    url: SecretStr
    password: SecretStr | None = None
    """Apart from the URL, where it needs no escaping."""

    def connect(self, name: str) -> Postgres:
        return Postgres(name, self)


class Postgres(ListedWarehouse):
    dialect = "postgres"
    has_index_of_names = True

    def __init__(self, name: str, settings: PostgresSettings) -> None:
        super().__init__(name, settings)
        self._url, self._password = settings.url, settings.password
        self._spares = Spares(self._open)

    @property
    def location(self) -> Location:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict

        try:
            parts = conninfo_to_dict(self._url.get_secret_value())
        except ProgrammingError:  # Its checks say so.
            return Location()
        host, port = (str(parts.get(key, "")).partition(",")[0] for key in ("host", "port"))
        database = parts.get("dbname") or parts.get("user", "")
        return Location(host or "localhost", port, str(database))

    def in_use(self) -> AbstractContextManager[object]:
        return self._spares.kept()

    def _run(self, sql: str) -> Answer:
        try:
            return self._execute(sql, reconnect=False)
        except _LostBeforehand:
            return self._execute(sql, reconnect=True)

    def _execute(self, sql: str, *, reconnect: bool) -> Answer:
        import psycopg

        seconds = self.timeout.total_seconds()
        milliseconds = math.ceil(seconds * 1000)
        # The server's own timer is to ring first. This one is for a server that has vanished.
        patience = seconds + min(max(self._timeout.total_seconds(), 1), _SECONDS_TO_ANSWER)
        is_sent = False
        with (
            self._spares.borrowed(new=reconnect) as connection,
            _hanging_up(connection, patience) as has_hung_up,
        ):
            try:
                connection.read_only = True
                connection.execute(_PREPARE, [str(milliseconds)])
                is_sent = True
                cursor = connection.execute(sql.encode())
                columns, rows = cursor.description or [], cursor.fetchall()
                connection.rollback()
            except psycopg.Error as error:
                if has_hung_up.is_set():
                    raise self.failure(Fault.UNREACHABLE, "no answer") from None
                if connection.broken and not (is_sent or reconnect):
                    raise _LostBeforehand from None
                fault = Fault.UNREACHABLE if connection.broken else Fault.REFUSED
                code = f"{type(error).__name__} {error.sqlstate or ''}".strip()
                raise self.failure(_FAULTS.get(error.sqlstate or "", fault), code) from None
        return Answer([c.name for c in columns], [c.type_display for c in columns], rows)

    def _open(self) -> psycopg.Connection[Any]:
        import psycopg

        try:
            return psycopg.connect(
                self._url.get_secret_value(),
                password=self._password.get_secret_value() if self._password else None,
                connect_timeout=_SECONDS_TO_ANSWER,
                fallback_application_name="headwater",
                client_encoding="utf8",
                prepare_threshold=None,  # PgBouncer may change the server between two.
            )
        except psycopg.ProgrammingError:
            advice = "Write `url` as postgresql://user:password@host:5432/database."
            raise self.failure(Fault.UNREACHABLE, "", advice) from None
        except psycopg.Error as error:
            # libpq gives no code for a failed login, only words.
            if any(sign in str(error) for sign in ("password", "does not exist", "pg_hba")):
                advice = "Check the user, password and database in `url`, and pg_hba.conf."
                raise self.failure(Fault.DENIED, "login", advice) from None
            raise self.failure(Fault.UNREACHABLE, type(error).__name__) from None

    def catalog(self, database: Identifier | None) -> exp.Select:
        return parsed(_CATALOG, self.dialect)

    def survey(self) -> Survey:
        from connectors.warehouses.postgres_survey import PostgresSurvey

        return PostgresSurvey(self)

    def usage(self, table: TableName) -> Usage | None:
        from connectors.warehouses.postgres_usage import usage

        with self.in_use():
            return usage(self, require(self, table))

    def is_json_null(self, value: exp.Expr, declared: str) -> exp.Expr:
        return exp.Anonymous(this=f"{declared}_typeof", expressions=[value]).eq("null")


@contextmanager
def _hanging_up(connection: psycopg.Connection[Any], seconds: float) -> Iterator[threading.Event]:
    """Cut the connection if the block outlasts `seconds`. libpq would wait for ever."""
    has_hung_up = threading.Event()

    def hang_up() -> None:
        has_hung_up.set()
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    with socket.socket(fileno=os.dup(connection.fileno())) as line:
        timer = threading.Timer(seconds, hang_up)
        timer.daemon = True
        timer.start()
        try:
            yield has_hung_up
        finally:
            timer.cancel()
