"""Work that must happen. A job is committed with the change that needs it, and may repeat."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache
from itertools import compress
from typing import Any, ClassVar, TypeVar

from msgspec import Struct
from sqlalchemy import (
    ColumnElement,
    Executable,
    FromClause,
    Update,
    and_,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    tuple_,
    update,
)
from sqlalchemy.exc import IntegrityError

from store.database import Store, Transaction, decode, encode
from store.tables import Moment, jobs

# How long a finished job's key is kept. Slack's retries and replicas' ticks come within minutes.
_KEYS_KEPT = timedelta(hours=6)

# Built once, since one or two are asked for nearly every job that is added.
_HAS_KEY = select(jobs.c.id).where(jobs.c.key == bindparam("key"))
_WAITS = select(jobs.c.id).filter_by(body=bindparam("body"), finished_at=None, leased_until=None)
_WAITS_IN_LANE = _WAITS.filter_by(lane=bindparam("lane"))


class Queue(StrEnum):
    """Each has threads of its own, so a slow warehouse delays no click and no card."""

    SWEEPS = "sweeps"
    REPAIRS = "repairs"
    DECISIONS = "decisions"
    NOTICES = "notices"
    PAGES = "pages"


class Job(Struct, frozen=True, tag_field="job", tag=True):
    """Stored under its class's name, so renaming one needs a migration."""

    queue: ClassVar[Queue]

    @property
    def lane(self) -> str | None:
        """Jobs in one lane run one at a time, in the order they were enqueued."""
        return None


J = TypeVar("J", bound=Job)


class Later(Exception):
    """Raised by a job that is not done and has not failed. It comes back to the same process."""

    def __init__(self, delay: timedelta) -> None:
        self.delay = delay


class Superseded(Exception):
    """The job is another worker's now, so this one may write nothing more."""


@dataclass(frozen=True)
class Claim:
    id: int
    number: int
    """Which claim of the job this is. A worker whose lease ran out holds an old number."""
    failures: int
    body: str
    strikes: int
    """Its failures in a row that were no outage's, and the workers that died over it."""


def enqueue(
    tx: Transaction, job: Job, *, key: str | None = None, at: datetime | None = None
) -> None:
    """Add a job, unless one with the same `key` has been added before."""
    if key is None or not has_key(tx, key):
        tx.db.execute(insert(jobs), {"key": key, "due_at": at or tx.now} | _row(job))


def admit(store: Store, key: str, job: Job | None) -> bool:
    """Add a job from outside, unless its `key` has come before. On Postgres it waits for no writer.

    Without a job only the key is kept, as long as a finished job's.
    """
    with store.write(alone=False) as tx:
        spent = {"queue": Queue.DECISIONS, "body": "", "finished_at": tx.now}
        try:
            tx.db.execute(
                insert(jobs), {"key": key, "due_at": tx.now} | (_row(job) if job else spent)
            )
        except IntegrityError:
            return False
    store.changed.set()
    return True


def _row(job: Job) -> dict[str, Any]:
    return {"queue": job.queue, "lane": job.lane, "body": encode(job)}


def has_key(tx: Transaction, key: str) -> bool:
    return bool(tx.db.scalar(_HAS_KEY, {"key": key}))


def is_waiting(tx: Transaction, job: Job) -> bool:
    """Whether the same job is enqueued and not being worked on."""
    return bool(tx.db.scalar(_WAITS_IN_LANE if job.lane else _WAITS, _row(job)))


def unfinished(tx: Transaction, kind: type[J]) -> list[J]:
    """Those that wait or are being worked on, oldest first."""
    wanted = select(jobs.c.body).where(*of_kind(kind)).order_by(jobs.c.id)
    bodies: Iterable[str] = tx.db.scalars(wanted)
    return [decode(body, kind) for body in bodies]


def of_kind(kind: type[Job]) -> tuple[ColumnElement[bool], ...]:
    tagged = jobs.c.body.startswith(f'{{"job":"{kind.__name__}"')
    return jobs.c.finished_at.is_(None), jobs.c.queue == kind.queue, tagged


def claim(
    tx: Transaction, queue: Queue, worker: str, lease: timedelta, in_hand: Collection[Claim] = ()
) -> Claim | None:
    """Never one of those `in_hand`, though the worker has stalled until its lease ran out."""
    asked = {"wanted": queue, "worker": worker, "now": tx.now, "until": tx.now + lease}
    row = tx.db.execute(_claiming(), asked | {"own": [each.id for each in in_hand]}).first()
    return Claim(row.id, row.claims, row.failures, row.body, row.strikes) if row else None


def queues_with_work(tx: Transaction, worker: str) -> list[Queue]:
    """Those in which a claim may find something. Unlike a claim, this holds up no writer."""
    answers = tx.db.execute(_looking(), {"worker": worker, "now": tx.now}).one()
    return list(compress(Queue, answers))


@cache
def _looking() -> Executable:
    """Built once, since an idle worker sends it many times a second."""
    return select(*(exists().where(_is_ready(jobs), jobs.c.queue == each) for each in Queue))


def _is_ready(job: FromClause) -> ColumnElement[bool]:
    earlier, now = jobs.alias("earlier"), bindparam("now", type_=Moment)
    return and_(
        job.c.finished_at.is_(None),
        job.c.due_at <= now,
        or_(
            job.c.leased_until.is_(None),
            job.c.leased_until <= now,
            job.c.reserved_for == bindparam("worker"),
        ),
        ~exists().where(
            earlier.c.lane == job.c.lane, earlier.c.finished_at.is_(None), earlier.c.id < job.c.id
        ),
    )


@cache
def _claiming() -> Update:
    ready = jobs.alias("ready")
    first_ready = (
        select(ready.c.id)
        .where(
            _is_ready(ready),
            ready.c.queue == bindparam("wanted"),
            ready.c.id.not_in(bindparam("own", expanding=True)),
        )
        .order_by(ready.c.due_at, ready.c.id)
        .limit(1)
        .with_for_update(skip_locked=True, of=ready)
    )
    was_lost = jobs.c.leased_until.is_not(None) & jobs.c.reserved_for.is_(None)
    return (
        update(jobs)
        .where(jobs.c.id == first_ready.scalar_subquery())
        .values(claims=jobs.c.claims + 1, leased_until=bindparam("until"), reserved_for=None)
        .values(strikes=jobs.c.strikes + case((was_lost, 1), else_=0))
        .returning(jobs.c.id, jobs.c.claims, jobs.c.failures, jobs.c.body, jobs.c.strikes)
    )


def is_held(tx: Transaction, claim: Claim) -> bool:
    return tx.db.scalar(select(jobs.c.claims).filter_by(id=claim.id)) == claim.number


def require_held(tx: Transaction, claim: Claim) -> None:
    if not is_held(tx, claim):
        raise Superseded


def extend(tx: Transaction, claims: Collection[Claim], lease: timedelta) -> None:
    held = tuple_(jobs.c.id, jobs.c.claims).in_([(each.id, each.number) for each in claims])
    running = (jobs.c.leased_until.is_not(None), jobs.c.reserved_for.is_(None))
    tx.db.execute(update(jobs).where(held, *running).values(leased_until=tx.now + lease))


def finish(tx: Transaction, claim: Claim) -> None:
    _release(tx, claim, finished_at=tx.now, body="")  # A body can hold a reply URL.


def postpone(
    tx: Transaction, claim: Claim, delay: timedelta, worker: str, lease: timedelta
) -> None:
    """Keep the job for `worker`, which may hold a child process for it, while that worker lives."""
    due = tx.now + delay
    _release(
        tx, claim, due_at=due, failures=0, strikes=0, reserved_for=worker, leased_until=due + lease
    )


def wake(tx: Transaction, key: str, lease: timedelta) -> None:
    """Make a postponed job due now. Its worker still has the first call on it."""
    resting = update(jobs).where(jobs.c.key == key, jobs.c.due_at > tx.now)
    leased_until = case((jobs.c.reserved_for.is_not(None), literal(tx.now + lease, Moment)))
    tx.db.execute(resting.values(due_at=tx.now, leased_until=leased_until))


def unreserve(tx: Transaction, worker: str) -> None:
    """Offer a stopping worker's postponed jobs to all, so that no one waits out its leases."""
    own = update(jobs).where(jobs.c.reserved_for == worker)
    tx.db.execute(own.values(reserved_for=None, leased_until=None))


def retry(tx: Transaction, claim: Claim, delay: timedelta, *, is_strike: bool = False) -> None:
    counts = {"failures": claim.failures + 1, "strikes": claim.strikes + is_strike}
    _release(tx, claim, due_at=tx.now + delay, **counts)


def failing(tx: Transaction) -> int:
    """How many jobs are waiting to be tried again."""
    waiting = (jobs.c.finished_at.is_(None), jobs.c.failures > 0)
    return tx.db.scalar(select(func.count()).select_from(jobs).where(*waiting)) or 0


def longest_wait(tx: Transaction, queue: Queue) -> timedelta:
    """Of the jobs that are due, and that nobody has taken."""
    untaken = select(func.min(jobs.c.due_at)).filter_by(finished_at=None, leased_until=None)
    due = tx.db.scalar(untaken.filter_by(queue=queue))
    return max(tx.now - due, timedelta()) if due else timedelta()


def prune(tx: Transaction) -> None:
    tx.db.execute(delete(jobs).where(jobs.c.finished_at < tx.now - _KEYS_KEPT))


def _release(tx: Transaction, claim: Claim, **values: Any) -> None:
    held = (jobs.c.id == claim.id, jobs.c.claims == claim.number)
    tx.db.execute(update(jobs).where(*held).values({"leased_until": None, **values}))
