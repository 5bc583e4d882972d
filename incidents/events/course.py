"""How an incident begins, spreads, is explained, and ends."""

from checks.past import Accepted
from checks.results import Result
from incidents.events.base import Tagged
from incidents.model import Cause, Failure, Proof, Wish
from incidents.steps import MergeStep


class Opened(Tagged, frozen=True):
    result: Result


class Wished(Tagged, frozen=True):
    """Stands where `Opened` would."""

    wish: Wish


class Spread(Tagged, frozen=True):
    """More checks fail for the same cause."""

    results: tuple[Result, ...]
    tell: tuple[str, ...]
    """Whom it concerns now, and did not before. An edit to the card would not reach them."""


class Relapsed(Tagged, frozen=True):
    """A check fails again, on an incident that only its earlier rows had kept open."""

    result: Result
    tell: tuple[str, ...]


class Reopened(Tagged, frozen=True):
    """A check fails again soon after it recovered."""

    result: Result
    tell: tuple[str, ...]


class Diagnosed(Tagged, frozen=True):
    cause: Cause


class Drafted(Tagged, frozen=True):
    """A diff is on offer. It has a proof, or the reason why not."""

    step: MergeStep
    proof: Proof | None
    unproven: str | None = None


class Unverifiable(Tagged, frozen=True):
    request_id: str
    results: tuple[Result, ...]


class StillWrong(Tagged, frozen=True):
    results: tuple[Result, ...]
    green: bool
    tell: tuple[str, ...]
    stays_open: bool = True
    """False where what is wrong is another incident's."""


class Verified(Tagged, frozen=True):
    failures: tuple[Failure, ...]
    others: tuple[Result, ...]
    """The other checks on the incident's tables and downstream of them."""
    backfilled: tuple[Result, ...] = ()
    """What the checks found in the interval that was wished for."""
    more_passed: dict[str, int] = {}
    """Where `others` are too many to keep: how many more passed, on each table."""


class Recovered(Tagged, frozen=True):
    failures: tuple[Failure, ...]
    after_run: bool
    continues_in: tuple[int, ...] = ()
    """The incidents that its symptoms have become."""
    left_undone: tuple[str, ...] = ()
    """The steps of its plan that may be needed all the same."""
    tell: tuple[str, ...] = ()


class Merged(Tagged, frozen=True):
    into: int
    domain: str


class Closed(Tagged, frozen=True):
    by: str | None
    reason: str
    tell: tuple[str, ...] = ()


class Excused(Tagged, frozen=True):
    """A person has accepted these failures, so they need no repair."""

    kind: Accepted
    by: str
    results: tuple[Result, ...]
    closes: bool
    """Whether nothing else in the incident fails."""
    on_host: bool = False
