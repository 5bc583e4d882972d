"""A receipt is a view of the ledger: what broke, who allowed what, and what the data says now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from incidents.events import (
    Approved,
    Costed,
    Countersigned,
    ErrandDone,
    RunEnded,
    StepAsked,
    StepDone,
    Verified,
    Wished,
)
from incidents.model import Wish
from incidents.steps import MergeStep
from incidents.stored.history import Happening


@dataclass(frozen=True)
class Receipt:
    approvals: tuple[tuple[Approved, datetime], ...]
    """Of the plan that mended it, in the order they were given."""
    countersigned: tuple[tuple[Countersigned, datetime], ...]
    runs: tuple[RunEnded, ...]
    steps: tuple[StepDone, ...]
    """Those that are no runs."""
    pull_request: str | None
    errands: tuple[ErrandDone, ...]
    verified: Verified
    entry: Happening
    """The ledger's entry that closed the incident. Its hash covers all before it."""
    elapsed: timedelta
    can_be_undone: bool
    """An undo is of the last plan's runs alone."""
    wish: Wish | None = None
    cost: Costed | None = None

    @property
    def approval(self) -> Approved:
        return self.approvals[0][0]


def current(history: Sequence[Happening]) -> Receipt | None:
    """The receipt of a history that has gone on since, with the credits that it has gained."""
    ends = [n for n, each in enumerate(history, 1) if isinstance(each.event, Verified)]
    issued = receipt(history[: ends[0]]) if ends else None
    costs = (each.event for each in history if isinstance(each.event, Costed))
    return issued and replace(issued, cost=next(costs, None))


def receipt(history: Sequence[Happening]) -> Receipt | None:
    """The receipt of a history that ends in verification."""
    entry, events = history[-1], [each.event for each in history]
    approvals = [(each.event, each.at) for each in history if isinstance(each.event, Approved)]
    if not isinstance(entry.event, Verified) or not approvals:
        return None
    request = approvals[-1][0].request_id
    signed = [(each.event, each.at) for each in history if isinstance(each.event, Countersigned)]
    asked = (each for each in reversed(events) if isinstance(each, StepAsked))
    opened = (each.pull_request for each in asked if isinstance(each.step, MergeStep))
    since = next(
        n for n, e in enumerate(events) if isinstance(e, Approved) and e.request_id == request
    )
    undos = [each.step.undo_job for each in events[since:] if isinstance(each, RunEnded)]
    return Receipt(
        approvals=tuple(each for each in approvals if each[0].request_id == request),
        countersigned=tuple(each for each in signed if each[0].request_id == request),
        runs=tuple(each for each in events if isinstance(each, RunEnded)),
        steps=tuple(each for each in events if isinstance(each, StepDone)),
        pull_request=next(opened, None),
        errands=tuple(each for each in events if isinstance(each, ErrandDone)),
        verified=entry.event,
        entry=entry,
        elapsed=entry.at - history[0].at,
        can_be_undone=bool(undos) and all(undos),
        wish=events[0].wish if isinstance(events[0], Wished) else None,
    )
