"""What a cause may look at, and what it may conclude."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import structs

from checks.kinds.freshness import Freshness
from checks.results import Aspect
from checks.settings import JobName, Rerun
from checks.watches import TableWatch, Watch
from connectors.orchestrators.base import JobStatus, RunState
from connectors.orchestrators.scopes import Fit, Model, Need
from connectors.systems import Systems
from connectors.warehouses.meter import hurrying
from core.errors import Fault, OutsideError
from incidents.context import Context
from incidents.fixes.patch import Patch
from incidents.model import Cause, Failure, Incident, Ownership
from incidents.steps import Errand, OwnerStep, RestartStep
from incidents.tasks import is_repair
from lineage.graph import Graph
from lineage.model import Node

if TYPE_CHECKING:
    from incidents.probing.trail import UpstreamTrail

T = TypeVar("T")


@dataclass(frozen=True)
class Found:
    cause: Cause
    obstacle: str | None = None
    """Why a rerun alone cannot help: what to change, and where."""
    patches: tuple[Patch, ...] = ()
    """The first that proves out is offered, and lifts the obstacle."""
    first: tuple[RestartStep | OwnerStep, ...] = ()
    last: tuple[OwnerStep, ...] = ()
    """Steps before and after the reruns. Either lifts the obstacle too."""
    errands: tuple[Errand, ...] = ()
    rebuild: tuple[str, ...] = ()
    """The nodes from which a rerun has to start, where that is above the failing tables."""
    came_later: bool = False
    """Whether the fault had begun before it. Then it wins only if nothing else is found."""
    owners: tuple[Ownership, ...] = ()
    """Who can lift the obstacle."""

    @property
    def is_final(self) -> bool:
        """Whether no further cause could change the plan."""
        return bool(self.obstacle or self.patches or self.rebuild)


@dataclass(frozen=True)
class RuledOut:
    suspect: str
    reason: str
    measured: bool = True
    """False where it follows from the kind of failure, and nothing was looked at."""


@dataclass(frozen=True)
class Unchecked:
    reason: str
    outage: bool = False


Finding = Found | RuledOut | Unchecked | None
"""None where the cause has no bearing on the incident."""


@dataclass
class Jobs:
    """How jobs stand, asked once however many incidents want to know."""

    systems: Systems
    projects: dict[tuple[str, str, Graph], tuple[Model, ...]] = field(default_factory=dict)
    """dbt's models as each job knows them."""
    _answers: dict[tuple[str, str], JobStatus | OutsideError] = field(default_factory=dict)
    _fits: dict[tuple[str, str, Need], Fit | OutsideError] = field(default_factory=dict)
    _asking: dict[tuple[str, str], threading.Lock] = field(default_factory=dict)

    def status(self, rerun: JobName) -> JobStatus:
        key = (rerun.orchestrator, rerun.job)
        with self._asking.setdefault(key, threading.Lock()):
            if key not in self._answers:
                try:
                    status = self.systems.orchestrators[rerun.orchestrator].status(rerun.job)
                    self._answers[key] = _without_failed_repairs(status)
                except OutsideError as error:
                    self._answers[key] = error
        if isinstance(answer := self._answers[key], OutsideError):
            raise answer.with_traceback(None)
        return answer

    def fit(self, job: JobName, need: Need) -> Fit:
        key = (job.orchestrator, job.job, structs.replace(need, project=()))
        if key not in self._fits:
            try:
                self._fits[key] = self.systems.orchestrators[job.orchestrator].fit(job.job, need)
            except OutsideError as error:
                self._fits[key] = error
        if isinstance(answer := self._fits[key], OutsideError):
            raise answer.with_traceback(None)
        return answer


def _without_failed_repairs(status: JobStatus) -> JobStatus:
    """A rerun that failed came after the fault, and so is not its cause."""
    runs = (r for r in status.runs if r.state is not RunState.FAILED or not is_repair(r.id))
    return structs.replace(status, runs=tuple(runs))


@dataclass(frozen=True)
class Inquiry:
    context: Context
    incident: Incident
    jobs: Jobs
    now: datetime
    deadline: float
    """For its probes, on the monotonic clock."""
    notebook: dict[object, Any] = field(default_factory=dict)
    """What its probes have found. A later sweep may be handed the same one."""
    unfinished: set[object] = field(default_factory=set)
    """What there was no time for."""
    whole: "Inquiry | None" = None
    """The inquiry that this is a part of."""

    def about(self, failure: Failure) -> "Inquiry":
        """As if nothing else had failed. No query is repeated for it."""
        alone = structs.replace(self.incident, failures=(failure,), diagnosis=None)
        return replace(self, incident=alone, notebook={}, whole=self)

    def once(self, key: object, probe: Callable[[], T]) -> T:
        """What `probe` finds, within the deadline. Raises `OutsideError`, which is not kept."""
        if key not in self.notebook:
            try:
                with hurrying(self.deadline):
                    self.notebook[key] = probe()
            except OutsideError as error:
                if error.fault is Fault.TIMEOUT:
                    self.unfinished.add(key)
                raise
        found: T = self.notebook[key]
        return found

    @cached_property
    def trail(self) -> "UpstreamTrail":
        # No healthy sweep needs them.
        from incidents.probing.model_sql.sketches import with_sketches
        from incidents.probing.trail import UpstreamTrail

        if self.whole:
            return self.whole.trail
        graph = with_sketches(self.context.watches, self.incident.subjects)
        return UpstreamTrail(self.context, self.now, graph)

    def name_of(self, node: Node) -> str:
        return self.context.watches.name_of(node)

    def owners_of(self, *nodes: Node) -> tuple[Ownership, ...]:
        return tuple(Ownership(self.name_of(each), each.owners) for each in nodes if each.owners)

    @property
    def watch(self) -> Watch:
        return self.context.watches[self.incident.subject]

    @property
    def table(self) -> TableWatch | None:
        return self.watch if isinstance(self.watch, TableWatch) else None

    @property
    def rerun(self) -> Rerun | None:
        return self.table.rerun if self.table else None

    @property
    def failures(self) -> list[Failure]:
        """Those of the incident's own subject. Dormant ones count only if no other fails."""
        own = [each for each in self.incident.failing if each.subject == self.incident.subject]
        return [each for each in own if not each.is_dormant] or own

    @property
    def since(self) -> datetime:
        return min(failure.since for failure in self.failures)

    @property
    def lacks_rows(self) -> bool:
        return any(failure.lacks_rows for failure in self.failures)

    def cannot_be(self, suspect: str) -> RuledOut | None:
        """For a cause that only ever leaves rows out, where none are lacking."""
        if any(failure.aspect is Aspect.SHAPE for failure in self.failures):
            return None  # Of a table that is gone, nobody can say so.
        return RuledOut(suspect, "that would only leave rows out", measured=False)

    @property
    def rows_due_within(self) -> timedelta | None:
        """If the table lacks recent rows: how recent they have to be."""
        if table := self.table:
            for failure in self.failures:
                check = table.checks.get(failure.check)
                if isinstance(check, Freshness) and failure.aspect is Aspect.ARRIVAL:
                    return check.allowed_age(self.now)
        return table.window if table and self.lacks_rows else None


Suspect = Callable[[Inquiry], Finding]
