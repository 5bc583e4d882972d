"""Open the store, and change it one transaction at a time."""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select, table
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from core.clock import Clock
from core.errors import Fault, Mistake, OutsideError
from core.wording import quote
from store.migrations import VERSION_TABLE, migrate

T = TypeVar("T")

_WRITER_LOCK = 0x48454144  # Any number that other users of the database are unlikely to pick.
_SECONDS_TO_WAIT = 30
_CUT_PASSWORD = re.compile(r"://[^:/]*:[^@]*@(?:[^?@]*|[^=@]*)@")
# A replica that froze, or whose machine vanished, would otherwise keep its locks for hours.
_BEGIN = select(func.set_config("idle_in_transaction_session_timeout", "30s", True))
_BEGIN_ALONE = _BEGIN.add_columns(func.pg_advisory_xact_lock(_WRITER_LOCK))


def encode(record: object) -> str:
    return msgspec.json.encode(record).decode()


def decode(text: str, shape: type[T]) -> T:
    return msgspec.json.decode(text, type=shape)


def parse_url(typed: str, folder: Path) -> URL:
    """Read a store's URL. A relative SQLite path starts at `folder`."""
    try:
        url = make_url(typed.strip())
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        if _CUT_PASSWORD.search(typed):  # Its rest would be taken for the host, and be shown.
            raise Mistake("Write each @ in the store's password as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(folder / url.database))
    raise Mistake("The store must be sqlite:///a-file.db or postgresql://user:password@host/db.")


@dataclass(frozen=True)
class Transaction:
    db: Connection
    now: datetime


_fence: ContextVar[Callable[[Transaction], None] | None] = ContextVar("fence", default=None)


@contextmanager
def fenced(check: Callable[[Transaction], None]) -> Iterator[None]:
    """Meanwhile each of this thread's lone writes begins with `check`, which may raise."""
    token = _fence.set(check)
    try:
        yield
    finally:
        _fence.reset(token)


class _Turn:
    """Threads queue here, where SQLite would have them sleep and poll.

    Whoever is next holds the gate, so a sweep that writes batch after batch cannot pass a click.
    """

    def __init__(self) -> None:
        self._gate, self._writing = threading.Lock(), threading.Lock()

    def __enter__(self) -> None:
        with self._gate:
            self._writing.acquire()

    def __exit__(self, *error: object) -> None:
        self._writing.release()


class Store:
    def __init__(self, url: URL, clock: Clock) -> None:
        self.url = url
        self.clock = clock
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self.changed = threading.Event()
        """Set whenever this process writes. Others' writes are found by looking again."""
        self._turn = _Turn() if self._is_sqlite else nullcontext()
        patience = "timeout" if self._is_sqlite else "connect_timeout"
        self.engine = create_engine(
            url,
            connect_args={patience: _SECONDS_TO_WAIT},
            pool_pre_ping=not self._is_sqlite,
            hide_parameters=True,
        )
        if self._is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)

    @property
    def exists(self) -> bool:
        return not self._is_sqlite or Path(self.url.database or "").exists()

    def is_reachable(self) -> bool:
        """One that has been deleted or reset would still answer `SELECT 1`."""
        if not self.exists:
            return False
        try:
            with self.read() as tx:
                return bool(tx.db.scalar(select(func.count()).select_from(table(VERSION_TABLE))))
        except OutsideError:
            return False

    def migrate(self) -> None:
        with self.write() as tx:
            migrate(tx.db)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view."""
        with self._connect() as db:
            if self._is_sqlite:
                db.exec_driver_sql("BEGIN")
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield Transaction(db, self.clock())

    @contextmanager
    def write(self, *, alone: bool = True) -> Iterator[Transaction]:
        """A transaction that no other writer overlaps, on any replica. Do no outside I/O in it.

        The ledger's chain needs one order of writes anyway, and with it a read followed by a
        write cannot race. Pass `alone=False` for a single statement that guards itself.
        """
        with self._turn, self._connect() as db:
            if self._is_sqlite:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                db.execute(_BEGIN_ALONE if alone else _BEGIN)
            tx = Transaction(db, self.clock())
            if alone and (check := _fence.get()):
                check(tx)
            yield tx
            db.commit()
        if alone:
            self.changed.set()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as db:
                yield db
        except (DBAPIError, PoolTimeout) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            where = self.url.database if self._is_sqlite else self.url.set(query={})
            raise OutsideError(
                Fault.UNREACHABLE,
                f"The store at {quote(where)} cannot be used. Check `store` or DATABASE_URL, "
                "and that Headwater may write there.",
                code=type(cause).__name__,
            ) from None


def _prepare_sqlite(connection: sqlite3.Connection, record: Any) -> None:
    connection.isolation_level = None  # Transactions are begun by hand, above.
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
