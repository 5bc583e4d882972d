"""An incident: its failures, the states that it goes through, and who has it."""

from datetime import datetime
from enum import StrEnum
from functools import cached_property, reduce
from operator import or_

from msgspec import Struct

from checks.results import CREDITS, Aspect, CheckId, Result, Status
from core.clock import Interval
from incidents.attention.severity import Severity
from incidents.model.diagnosis import Diagnosis
from incidents.model.request import Request
from incidents.model.wish import Chore, Wish
from incidents.steps import Plan


class State(StrEnum):
    OPEN = "open"
    REPAIRING = "repairing"
    OVERDUE = "overdue"
    VERIFYING = "verifying"
    VERIFIED = "verified"
    RECOVERED = "recovered"
    MERGED = "merged"
    CLOSED = "closed"
    """By a person: by hand, by accepting its failures, or by removing its checks."""

    @property
    def is_open(self) -> bool:
        return self in (State.OPEN, State.OVERDUE) or self.is_held

    @property
    def is_under_way(self) -> bool:
        """Whether an approved plan has steps left."""
        return self in (State.REPAIRING, State.OVERDUE)

    @property
    def is_held(self) -> bool:
        """Whether a repair has the last word. Sweeps would see its tables half built."""
        return self in (State.REPAIRING, State.VERIFYING)


TRANSITIONS = {
    State.OPEN: {State.REPAIRING, State.RECOVERED, State.MERGED, State.CLOSED},
    State.REPAIRING: {State.OPEN, State.OVERDUE, State.VERIFYING, State.RECOVERED, State.CLOSED},
    State.OVERDUE: {State.OPEN, State.REPAIRING, State.VERIFYING, State.CLOSED},
    State.VERIFYING: {State.OPEN, State.VERIFIED, State.CLOSED},
    State.RECOVERED: {State.OPEN},  # If its check is flapping.
}


class Failure(Struct, frozen=True):
    """One check's part in an incident."""

    result: Result
    """Its latest failing result."""
    since: datetime
    broken: Interval | None
    doubt: Result | None = None
    """Why it stays open although the check itself no longer fails."""
    mended: tuple[Result, ...] = ()
    """The results that closed it."""

    @property
    def check(self) -> CheckId:
        return self.result.check

    @property
    def subject(self) -> str:
        return self.result.subject

    @property
    def recovery(self) -> list[str]:
        """What `mended` says of what had failed, each thing once."""
        verdicts = (each.verdict.answering(self.result.verdict) for each in self.mended)
        return list(dict.fromkeys(verdict.message for verdict in verdicts))

    @property
    def is_dormant(self) -> bool:
        """Whether its check has stopped failing, and only the rows that broke keep it open."""
        return self.doubt is not None and self.doubt.status is not Status.ERROR

    @property
    def is_drift(self) -> bool:
        """Whether its table is there, in another shape than before."""
        return self.check.kind == "schema" and self.result.verdict.value is not None

    @property
    def aspect(self) -> Aspect:
        return self.result.verdict.aspect or Aspect.VOLUME  # A table that a rerun left empty.

    @property
    def lacks_rows(self) -> bool:
        return self.aspect in (Aspect.ARRIVAL, Aspect.VOLUME)


class Attention(Struct, frozen=True, omit_defaults=True):
    """Who has an incident, and how far the calls for someone have got."""

    severity: Severity = Severity.MINOR
    is_weighed: bool = False
    holder: str | None = None
    is_acknowledged: bool = False
    """By its holder. One who was assigned it may not have seen it yet."""
    snoozed_until: datetime | None = None
    snoozed: tuple[CheckId, ...] = ()
    calls: int = 0
    last_call: datetime | None = None
    is_asking: bool = False
    """Whether the calls so far were for an approval."""
    was_repairing: bool = False
    is_flapping: bool = False
    is_in_storm: bool = False


class Incident(Struct, frozen=True, dict=True):
    id: int
    state: State
    subject: str
    """The furthest-upstream table or stream that fails."""
    domain: str
    opened_at: datetime
    closed_at: datetime | None = None
    diagnosis: Diagnosis | None = None
    """None until the first diagnosis, and there is no card before that."""
    failures: tuple[Failure, ...] = ()
    request: Request | None = None
    """The latest."""
    outage: int | None = None
    """The first of the incidents with which it shares a recovery plan."""
    attention: Attention = Attention()
    wish: Wish | None = None
    """With one it is no data incident, and never has a failure."""

    @property
    def noun(self) -> str:
        """What its card calls it."""
        return "request" if self.wish else "incident"

    @property
    def name(self) -> str:
        return f"{self.noun.capitalize()} {self.id}"

    @property
    def chore(self) -> Chore | None:
        return self.wish.chore if self.wish else None

    @property
    def is_about_credits(self) -> bool:
        """Then no data is wrong, and it can wait for the morning."""
        return any(failure.check.kind == CREDITS for failure in self.failures)

    @cached_property
    def failing(self) -> list[Failure]:
        """The failures that are not mended, those of the incident's own subject first."""
        failing = [failure for failure in self.failures if not failure.mended]
        return sorted(failing, key=lambda failure: failure.subject != self.subject)

    @cached_property
    def subjects(self) -> list[str]:
        """What fails now."""
        return list(dict.fromkeys(failure.subject for failure in self.failing))

    @property
    def results(self) -> list[Result]:
        """The latest failing result of each check."""
        return [failure.result for failure in self.failing]

    @cached_property
    def touched(self) -> list[str]:
        """What fails now, or has at some time in this incident; or what is wished for."""
        if self.wish:
            return list(self.wish.tables)
        return list(dict.fromkeys(failure.subject for failure in self.failures))

    @cached_property
    def lead(self) -> Failure | None:
        """The failure that names the incident."""
        live = [failure for failure in self.failing if not failure.is_dormant]
        own = [failure for failure in self.failures if failure.subject == self.subject]
        return next(iter(live or self.failing or own or self.failures), None)

    @property
    def is_dormant(self) -> bool:
        return self.lead is not None and self.lead.is_dormant

    @property
    def is_settling(self) -> bool:
        """Whether it comes and goes, and all its checks pass just now."""
        passing = (each.doubt and each.doubt.status is Status.PASS for each in self.failing)
        return self.attention.is_flapping and all(passing)

    @property
    def broken(self) -> Interval | None:
        if self.wish:
            return self.wish.interval
        intervals = [failure.broken for failure in self.failures if failure.broken]
        return reduce(or_, intervals) if intervals else None

    @property
    def plan(self) -> Plan | None:
        return self.diagnosis.plan if self.diagnosis else None

    @property
    def obstacle(self) -> str | None:
        """Why there is no plan."""
        return self.diagnosis.advice if self.diagnosis and not self.plan else None

    @property
    def waiting(self) -> Request | None:
        return self.request if self.request and not self.request.decision else None

    @property
    def storm(self) -> int | None:
        """Its outage, if its card is in the thread of that one's summary."""
        return self.outage if self.attention.is_in_storm else None

    def carries_out(self, request: Request) -> bool:
        is_latest = self.request is not None and self.request.id == request.id
        return is_latest and self.state.is_under_way
