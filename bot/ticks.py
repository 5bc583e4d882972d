"""APScheduler only ticks. A tick is a job with a key, so replicas and restarts add it once."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.job import Job
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from bot.following import Follower
from core.errors import OutsideError
from core.schedules import Every, Schedule
from incidents.context import Context
from incidents.digests.periods import Period, Timetable
from incidents.notices import DigestNotice
from incidents.stored.thinning import thin
from incidents.tasks import sweeps_of
from store import jobs

log = logging.getLogger(__name__)

Tick = tuple[Schedule, Callable[[], None]]


def ticks(context: Context) -> list[Tick]:
    """Everything that recurs."""
    digests = [
        (cron, partial(_digest, context, name, period))
        for name, domain in context.domains.items()
        for period, cron in Timetable.of(domain).crons.items()
        if domain.posts
    ]
    return [
        *((schedule, partial(_sweep, context, schedule)) for schedule in _schedules(context)),
        *digests,
        (Every(timedelta(hours=1)), partial(thin, context)),
    ]


def sweep_at_start(context: Context) -> None:
    with context.store.write() as tx:
        for sweep in sweeps_of(context.scheduled, tx.now, at_start=True):
            if not jobs.is_waiting(tx, sweep):  # Replicas start together.
                jobs.enqueue(tx, sweep)


class Ticker:
    def __init__(self) -> None:
        self._scheduler = BackgroundScheduler(timezone=UTC)
        self._own: list[Job] = []

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    def always(self, schedule: Schedule, tick: Callable[[], None], *, at_once: bool = False) -> Job:
        first = {"next_run_time": datetime.now(UTC)} if at_once else {}
        return self._scheduler.add_job(
            _try, _Trigger(schedule), [tick], coalesce=True, misfire_grace_time=None, **first
        )

    def follow(self, context: Context) -> None:
        """Tick for this configuration, and no longer for the one before."""
        follower, ticking, earlier = Follower(context), _schedules(context), self._own
        own = [self.always(*each) for each in ticks(context)]

        def follow_the_manifests() -> None:
            follower.look()
            for schedule in _schedules(context) - ticking:
                ticking.add(schedule)
                own.append(self.always(schedule, partial(_sweep, context, schedule)))

        if follower.has_work:
            own.append(self.always(Every(context.poll), follow_the_manifests))
        self._own = own
        for job in earlier:
            job.remove()


def _try(tick: Callable[[], None]) -> None:
    try:
        tick()
    except OutsideError as error:  # The store is down, and the next tick makes up for it.
        log.warning("%s", error)


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.next(max(previous_fire_time or now, now))

    def __str__(self) -> str:
        return str(self._schedule)


def _schedules(context: Context) -> set[Schedule]:
    return {watch.schedule for watch in context.scheduled}


def _sweep(context: Context, schedule: Schedule) -> None:
    own = [watch for watch in context.scheduled if watch.schedule == schedule]
    sweeps = sweeps_of(own, context.store.clock())
    with context.store.write() as tx:
        for sweep in sweeps:
            jobs.enqueue(tx, sweep, key=f"{sweep.lane} {sweep.tick.isoformat()}")


def _digest(context: Context, domain: str, period: Period) -> None:
    with context.store.write() as tx:
        if tick := Timetable.of(context.domain(domain)).due(period, tx.now):
            key = f"digest {domain} {tick.isoformat()}"
            jobs.enqueue(tx, DigestNotice(domain, tick, period), key=key)
