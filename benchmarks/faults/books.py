"""The store, read from outside in plain SQL."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import URL, create_engine

from benchmarks.faults.team import TABLES

_OWED = (
    *("Click", "Repair", "Undo", "Verify", "Parked"),
    *("IncidentNotice", "TroubleNotice", "Bulletin"),
)


@dataclass(frozen=True)
class Row:
    what: Literal["entry", "job"]
    kind: str
    writer: str | None


class Books:
    def __init__(self, url: URL) -> None:
        self._engine = create_engine(url, pool_pre_ping=True, isolation_level="AUTOCOMMIT")
        self._writer = "NULL"
        self._last = {"entry": 0, "job": 0}

    def close(self) -> None:
        self._engine.dispose()

    def note_writers(self) -> None:
        """Have Postgres note which replica adds each row, in a column that Headwater never sees."""
        self._writer = "writer"
        with self._engine.connect() as db:
            for table in ("ledger", "jobs"):
                column = "writer text DEFAULT current_setting('application_name')"
                db.exec_driver_sql(f"ALTER TABLE {table} ADD {column}")

    def ledger(self) -> list[str]:
        return [_kind(body) for [body] in self._ask("SELECT body FROM ledger ORDER BY seq")]

    def jobs(self) -> list[str]:
        """Those that are not finished."""
        return [_kind(b) for [b] in self._ask("SELECT body FROM jobs WHERE finished_at IS NULL")]

    def news(self) -> list[Row]:
        """The entries and then the jobs that have come since it was last asked."""
        rows = self._ask(
            f"SELECT 'entry', seq, body, {self._writer} FROM ledger "
            f"WHERE seq > {self._last['entry']} "
            f"UNION ALL SELECT 'job', id, body, {self._writer} FROM jobs "
            f"WHERE id > {self._last['job']} AND finished_at IS NULL ORDER BY 1, 2"
        )
        self._last |= {what: number for what, number, *_ in rows}
        return [Row(what, _kind(body), writer) for what, _, body, writer in rows]

    def writer(self) -> str | None:
        """The replica that holds the lock for writing, on Postgres."""
        holders = self._ask(
            "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE locktype = 'advisory' AND granted AND datname = current_database()"
        )
        return holders[0][0] if holders else None

    def has_swept(self) -> bool:
        return len(self._ask("SELECT 1 FROM latest_results WHERE status = 'pass'")) == len(TABLES)

    def most_strikes(self) -> int:
        return self._ask("SELECT max(strikes) FROM jobs WHERE finished_at IS NULL")[0][0] or 0

    def left_over(self) -> list[str]:
        still_open = self._ask("SELECT subject, state FROM incidents WHERE closed_at IS NULL")
        owed = [kind for kind in self.jobs() if kind in _OWED]
        return [*(f"{subject} is {state}" for subject, state in still_open), *owed]

    def _ask(self, sql: str) -> Sequence[Any]:
        with self._engine.connect() as db:
            return db.exec_driver_sql(sql).all()


def _kind(body: str) -> str:
    """Its tag comes first."""
    return str(next(iter(json.loads(body).values())))
