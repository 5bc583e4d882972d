"""Claim jobs and run them. One that fails is tried again, later each time, and never dropped."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, partial, reduce
from operator import or_
from typing import Any

import msgspec

from bot import logs, metrics
from core.errors import HeadwaterError, OutsideError, safely
from store import jobs, parking
from store.database import Store, Transaction, fenced
from store.jobs import Claim, Job, Later, Queue, Superseded
from store.parking import MOST_STRIKES, Parked

log = logging.getLogger(__name__)

_THREADS_PER_QUEUE = 4
# A job that takes longer is waiting for something, and gives up its place to one that is not.
_SECONDS_UNTIL_SLOW = 2
_MOST_THREADS_PER_QUEUE = 32
_SECONDS_BETWEEN_LOOKS = 0.25  # For jobs that come due, or that another process enqueues.
_LONGEST_BACKOFF = timedelta(minutes=1)
_REST = timedelta(minutes=5)
_REST_AFTER_CRASHES = timedelta(hours=1)
_CRASHES = "Each worker that took it died, perhaps for lack of memory."


@dataclass(frozen=True)
class Duties:
    """All of a worker that depends on the configuration."""

    handlers: Mapping[type[Job], Callable[[Any], None]]
    lease: timedelta
    report: Callable[[Transaction, Parked], None]

    @cached_property
    def decoder(self) -> msgspec.json.Decoder[Job]:
        return msgspec.json.Decoder(reduce(or_, self.handlers))


@dataclass(frozen=True)
class _Task:
    queue: Queue
    began: float = field(default_factory=time.monotonic)


class Worker:
    def __init__(self, store: Store, duties: Duties) -> None:
        self.duties = duties
        """A job ends with those that it began with."""
        self._store = store
        self._name = secrets.token_hex(8)
        self._running: dict[Claim, _Task] = {}
        self._stopping = threading.Event()
        self._dispatcher = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)

    def start(self) -> None:
        self._dispatcher.start()

    def take_no_more(self) -> None:
        self._stopping.set()

    def drain(self, seconds: float) -> None:
        """Give the jobs in hand a while to end, and offer the postponed ones to other workers."""
        self.take_no_more()
        self._dispatcher.join(seconds)
        with suppress(OutsideError), self._store.write(alone=False) as tx:
            jobs.unreserve(tx, self._name)

    @property
    def is_alive(self) -> bool:
        return self._dispatcher.is_alive()

    @property
    def in_hand(self) -> set[Claim]:
        return set(self._running.copy())

    def claim(self, queue: Queue) -> Claim | None:
        with self._store.write(alone=False) as tx:
            return jobs.claim(tx, queue, self._name, self.duties.lease, self.in_hand)

    def run(self, claim: Claim) -> None:
        duties, kind = self.duties, parking.kind_of(claim)
        if claim.strikes >= MOST_STRIKES:
            return self._park(claim, _CRASHES, _REST_AFTER_CRASHES)
        with logs.about(job=claim.id, kind=kind):
            try:
                with metrics.timing_job(kind), fenced(partial(jobs.require_held, claim=claim)):
                    job = duties.decoder.decode(claim.body)
                    duties.handlers[type(job)](job)
            except Superseded:
                log.warning("The job's lease ran out, and another worker has taken it.")
            except Later as later:
                with self._store.write() as tx:
                    jobs.postpone(tx, claim, later.delay, self._name, duties.lease)
            except Exception as error:  # noqa: BLE001 - whatever it was, the job must come back
                self._failed(claim, error)
            else:
                with self._store.write() as tx:
                    jobs.finish(tx, claim)

    def _failed(self, claim: Claim, error: Exception) -> None:
        """An outage is waited out, however long it is."""
        outside = error if isinstance(error, OutsideError) else None
        is_strike = not (outside and outside.fault.passes)
        log.warning("The job will be tried again. %s", safely(error))
        if is_strike and claim.strikes + 1 >= MOST_STRIKES:
            bug = f"It raises {type(error).__name__}, which is a fault in Headwater. See the log."
            return self._park(
                claim, str(error) if isinstance(error, HeadwaterError) else bug, _REST
            )
        delay = min(timedelta(seconds=2 ** min(claim.failures, 10)), _LONGEST_BACKOFF)
        with self._store.write() as tx:
            jobs.retry(tx, claim, (outside and outside.retry_after) or delay, is_strike=is_strike)

    def _park(self, claim: Claim, reason: str, rest: timedelta) -> None:
        with self._store.write() as tx:
            if parked := parking.park(tx, claim, reason, rest):
                log.error("Job %d (%s) is parked. %s", claim.id, parked.kind, reason)
                self.duties.report(tx, parked)

    def _dispatch(self) -> None:
        renewed = time.monotonic()
        while self._running or not self._stopping.is_set():
            self._store.changed.clear()
            now, lease = time.monotonic(), self.duties.lease
            try:
                if now - renewed > lease.total_seconds() / 3:
                    self._renew(lease)
                    renewed = now
                with self._store.read() as tx:
                    queues = jobs.queues_with_work(tx, self._name)
                for queue in queues:
                    self._fill(queue)
            except OutsideError as error:
                log.warning("%s", error)
                time.sleep(1)
            self._store.changed.wait(_SECONDS_BETWEEN_LOOKS)

    def _renew(self, lease: timedelta) -> None:
        if claims := self.in_hand:
            with self._store.write(alone=False) as tx:
                jobs.extend(tx, claims, lease)

    def _fill(self, queue: Queue) -> None:
        while self._has_room(queue) and (claim := self.claim(queue)):
            self._running[claim] = _Task(queue)
            threading.Thread(target=self._work, args=[claim], name=queue, daemon=True).start()

    def _has_room(self, queue: Queue) -> bool:
        own = [task for task in self._running.copy().values() if task.queue is queue]
        quick = sum(time.monotonic() - task.began < _SECONDS_UNTIL_SLOW for task in own)
        is_full = quick >= _THREADS_PER_QUEUE or len(own) >= _MOST_THREADS_PER_QUEUE
        return not (is_full or self._stopping.is_set())

    def _work(self, claim: Claim) -> None:
        try:
            self.run(claim)
        except OutsideError as error:  # The store is down, and the lease will run out.
            log.warning("%s", error)
        finally:
            del self._running[claim]
            self._store.changed.set()
