"""What Prometheus is told. Every label is one of Headwater's own words, never a name of yours."""

import time
from collections import Counter as Tally
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from checks.results import Status
from core.errors import OutsideError
from incidents.model import State
from incidents.stored import latest, records
from incidents.sweeping import troubles
from store import jobs
from store.database import Store, Transaction
from store.jobs import Later, Queue
from store.parking import Parked

_JOB_SECONDS = Histogram(
    "headwater_job_seconds",
    "How long this process took over each turn of a job.",
    ["kind"],
    buckets=(0.1, 0.5, 2, 10, 60, 300, 1800),
    registry=None,
)
_JOB_FAILURES = Counter(
    "headwater_job_failures", "Turns of a job that failed in this process.", ["kind"], registry=None
)
ACKNOWLEDGEMENTS = Histogram(
    "headwater_slack_ack_seconds",
    "How long a request from Slack over HTTP waited for its answer. Slack allows 3.",
    buckets=(0.025, 0.05, 0.1, 0.2, 0.5, 1, 3),
    registry=None,
)


@contextmanager
def timing_job(kind: str) -> Iterator[None]:
    began = time.monotonic()
    try:
        yield
    except Exception as error:
        _JOB_FAILURES.labels(kind).inc(not isinstance(error, Later))
        raise
    finally:
        _JOB_SECONDS.labels(kind).observe(time.monotonic() - began)


def registry(store: Store, parts: Callable[[], Mapping[str, bool]]) -> CollectorRegistry:
    every = CollectorRegistry()
    ProcessCollector(registry=every)
    for each in (_JOB_SECONDS, _JOB_FAILURES, ACKNOWLEDGEMENTS, _State(store, parts)):
        every.register(each)
    return every


@dataclass(frozen=True, eq=False)
class _State(Collector):
    store: Store
    parts: Callable[[], Mapping[str, bool]]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        parts = self.parts()
        yield _gauges("up", "Whether each part of this process works.", "part", parts)
        if parts["store"]:
            with suppress(OutsideError), self.store.read() as tx:
                yield from list(_of_the_store(tx))


def _of_the_store(tx: Transaction) -> Iterator[GaugeMetricFamily]:
    """These are the same on every replica."""
    checks, states = Tally(latest.tally(tx)), Tally(records.tally(tx))
    yield _gauges("checks", "Checks, by latest result.", "status", {s: checks[s] for s in Status})
    opened = {state: states[state] for state in State if state.is_open}
    yield _gauges("open_incidents", "Open incidents, without requests.", "state", opened)
    yield _gauge("troubles", "Causes for which checks cannot run.", len(troubles.all_open(tx)))
    waits = {queue: jobs.longest_wait(tx, queue).total_seconds() for queue in Queue}
    yield _gauges("queue_wait_seconds", "How long a due job has waited, at most.", "queue", waits)
    yield _gauge("failing_jobs", "Jobs that wait to be tried again.", jobs.failing(tx))
    yield _gauge("parked_jobs", "Jobs that are set aside.", len(jobs.unfinished(tx, Parked)))


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"headwater_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"headwater_{name}", meaning, labels=[label])
    for each, value in values.items():
        family.add_metric([str(each)], value)
    return family
