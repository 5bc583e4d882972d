"""Which jobs build a table, and how long a run of one is given."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from checks.settings import JobName
from checks.watches import TableWatch
from checks.watchlist import Watchlist
from connectors.orchestrators.base import JobStatus, Run, RunState
from incidents.tasks import is_repair

_TIMES_THE_USUAL = 2  # Room for every task to be tried twice.
_SHORTEST_ALLOWANCE = timedelta(
    minutes=30
)  # A quick job's queue and retry delays outlast its work.


@dataclass(frozen=True)
class Builder:
    """A job that writes to a table."""

    job: JobName
    deadline: timedelta

    def allowance(self, status: JobStatus) -> timedelta:
        usual = usual_length(status)
        if usual is None:
            return self.deadline
        return min(max(usual * _TIMES_THE_USUAL, _SHORTEST_ALLOWANCE), self.deadline)

    def at_work(self, status: JobStatus, now: datetime) -> list[Run]:
        """The runs in progress that are not hung. What a paused job has queued will not start."""
        hung = self.hung(status, now)
        active = (run for run in status.runs if run.state is RunState.ACTIVE and run not in hung)
        return [run for run in active if run.started_at or not status.paused]

    def hung(self, status: JobStatus, now: datetime) -> list[Run]:
        due = now - self.allowance(status)
        active = (run for run in status.runs if run.state is RunState.ACTIVE)
        return [run for run in active if run.started_at and run.started_at <= due]


def builders(watches: Watchlist, name: str) -> list[Builder]:
    """A table's own jobs. One that has none, such as a view, changes with the nearest above it."""
    start = watches[name].node.id
    found, seen, ahead = list[Builder](), {start}, deque([start])
    while ahead:
        node = watches.graph.nodes.get(id := ahead.popleft())
        watch = watches.at(node) if node else None
        if isinstance(watch, TableWatch) and (rerun := watch.rerun):
            jobs = filter(None, (rerun, rerun.backfill, rerun.full_refresh))
            names = (JobName(orchestrator=each.orchestrator, job=each.job) for each in jobs)
            found += [Builder(each, rerun.deadline) for each in names]
        elif watch is None or isinstance(watch, TableWatch):  # No build shows through a stream.
            ahead += (parents := [each for each in watches.graph.parents(id) if each not in seen])
            seen.update(parents)
    return list(dict.fromkeys(found))


def usual_length(status: JobStatus) -> timedelta | None:
    """Headwater's own reruns may be of a part of the job only."""
    good = (run for run in status.runs if run.state is RunState.SUCCEEDED and not is_repair(run.id))
    seconds = [run.duration.total_seconds() for run in good if run.duration]
    return timedelta(seconds=median(seconds)) if seconds else None
