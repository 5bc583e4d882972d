"""What Headwater itself starts: restarts, reruns and undos."""

from enum import StrEnum

from msgspec import Struct

from checks.credits.runs import RunCredits
from connectors.orchestrators.base import Order, Run, RunState
from core.clock import Interval
from incidents.events.base import Tagged
from incidents.steps import RerunStep, RestartStep, Step


class Restarted(Tagged, frozen=True):
    step: RestartStep
    is_lost: bool = False
    """Whether no reply was seen, so that it may not have gone in."""


class Hold(StrEnum):
    APPROVAL = "approval"
    STOP = "stop"
    FREEZE = "freeze"
    SECOND = "second"
    QUEUE = "queue"


class RunHeld(Tagged, frozen=True):
    """An approved step of any kind cannot be sent yet."""

    request_id: str
    number: int
    hold: Hold
    reason: str
    tell: tuple[str, ...] = ()


class RunAwaited(Tagged, frozen=True):
    """The job is running already, so nothing is started beside it."""

    request_id: str
    step: RerunStep
    run: Run


class RunNotStarted(Tagged, frozen=True):
    """A step of any kind has not come off, and the plan stops there."""

    step: Step
    reason: str
    tell: tuple[str, ...]
    blocked: bool = False
    """Whether it could not have helped just then. Once it could, it is asked for again."""


class RunStarted(Tagged, frozen=True):
    step: RerunStep
    run: Run
    interval: Interval | None
    shared_with: tuple[int, ...] = ()
    """The other incidents that the run is for."""


class RunOverdue(Tagged, frozen=True):
    step: RerunStep
    run: Run
    paused: bool
    escalated_to: tuple[str, ...]


class RunEnded(Tagged, frozen=True):
    step: RerunStep
    run: Run | None
    """None if its outcome was lost."""
    tell: tuple[str, ...] = ()


class RunCost(Struct, frozen=True):
    job: str
    found: RunCredits
    shared_with: tuple[int, ...] = ()


class Costed(Tagged, frozen=True):
    """What the runs of a receipt used, hours after it."""

    runs: tuple[RunCost, ...]
    hitch: str | None = None
    """Why the usage views could not be read."""


class UndoAsked(Tagged, frozen=True):
    request_id: str
    by: str
    runs: tuple[RunStarted, ...]
    """In the order in which they are taken back."""
    roles: tuple[str, ...] = ()
    """The freezes that `by` could speak for."""


class UndoSent(Tagged, frozen=True):
    key: str
    order: Order


class UndoStarted(Tagged, frozen=True):
    key: str
    job: str
    run: Run


class UndoEnded(Tagged, frozen=True):
    key: str
    job: str
    run: Run | None
    hitch: str | None
    is_last: bool
    asked_by: str

    @property
    def has_worked(self) -> bool:
        return self.run is not None and self.run.state is RunState.SUCCEEDED
