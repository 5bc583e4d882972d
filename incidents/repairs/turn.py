"""What every kind of step can do on its turn: wait, stop the plan, or hand on to the next."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NoReturn, TypeVar

from checks.results import Status
from incidents import closing, loop, proposals
from incidents.authority import clearance, promotions
from incidents.authority.clearance import Lapsed, Withheld
from incidents.context import Context
from incidents.events import (
    Approved,
    Event,
    Hold,
    RunHeld,
    RunNotStarted,
    StepAsked,
    StepClaimed,
    StepDone,
    StepDoubted,
    StepOverdue,
    StepRemarked,
    StepScheduled,
)
from incidents.model import Incident, Proof, Request, State
from incidents.steps import Step
from incidents.stored import history, latest, records
from incidents.tasks import Repair, Verify
from store import jobs
from store.database import Transaction
from store.jobs import Later

S = TypeVar("S", bound=Step)
E = TypeVar(
    "E", RunHeld, StepAsked, StepClaimed, StepDone, StepDoubted, StepRemarked, StepScheduled
)


class Overtaken(Exception):
    """The incident has moved on without this step: it was closed by hand, say."""


@dataclass(frozen=True)
class Turn(ABC, Generic[S]):
    context: Context
    job: Repair
    request: Request
    step: S

    @abstractmethod
    def take(self) -> None:
        """Raises `Later` while the step goes on, and returns once it has ended."""

    def incident(self, tx: Transaction) -> Incident:
        incident = records.get(tx, self.request.incident_id)
        if not incident.carries_out(self.request):
            raise Overtaken
        return incident

    def recorded(self, kind: type[E]) -> E | None:
        """This step's latest event of a kind."""
        own = self.timeline(kind)
        return own[-1][0] if own else None

    def timeline(self, kind: type[E]) -> list[tuple[E, datetime]]:
        """This step's events of a kind, each with its time."""
        with self.context.store.read() as tx:
            events = history.timeline(tx, self.request.incident_id, kind)
        return [(e, at) for e, at in events if (e.request_id, e.number) == self.place]

    def record(self, event: Event) -> None:
        with self.context.store.write() as tx:
            history.record(tx, self.context, self.incident(tx), event)

    def wait(self) -> NoReturn:
        """Come back at the next poll. Past the deadline, escalate first."""
        if self.is_late:
            with self.context.store.write() as tx:
                if self.incident(tx).state is State.REPAIRING:
                    self.move(tx, State.OVERDUE, StepOverdue(self.step, self.escalation))
        raise Later(self.context.poll)

    def end_if_healed(self, *, afresh: bool = False) -> None:
        """A person can take days, and the data can heal meanwhile. Sweeps give the first hint."""
        with self.context.store.read() as tx:
            incident = self.incident(tx)
            known = latest.of_checks(tx, (each.check for each in incident.failing))
        if incident.wish:
            return
        hints = (known.get(each.check) for each in incident.failing if not each.is_dormant)
        seem_right = [hint is not None and hint.status is Status.PASS for hint in hints]
        if afresh or (seem_right and all(seem_right)):
            loop.sweep(self.context, incident.subjects, repairing=incident.id)
        with self.context.store.write() as tx:
            if self.incident(tx).failing:
                return
            self.healed(tx)
        raise Overtaken

    def healed(self, tx: Transaction) -> None:
        """With nothing done yet it is a recovery. Otherwise the plan has earned its receipt."""
        if self.job.step == 0:
            closing.recover(tx, self.context, self.on_course(tx))
        else:
            self.verify(tx, green=True)

    def done(self, finding: str | None, by: str | None = None, proof: Proof | None = None) -> None:
        event = StepDone(self.request.id, self.job.step, self.step, finding, by, proof)
        if not self.recorded(StepDone):
            with self.context.store.write() as tx:
                history.record(tx, self.context, self.incident(tx), event)
                self.go_on(tx)

    def stop(self, reason: str, *, blocked: bool = False, in_vain: bool = False) -> None:
        """`in_vain` is for a step that was taken and did not help."""
        tell = (*self.request.to_tell, *(self.escalation if self.is_late else ()))
        with self.context.store.write() as tx:
            self.move(tx, State.OPEN, RunNotStarted(self.step, reason, tell, blocked))
            if in_vain:
                incident = records.get(tx, self.request.incident_id)
                promotions.discredit(tx, self.context, incident, self.request)

    def go_on(self, tx: Transaction) -> None:
        if self.job.step + 1 < len(self.request.plan.steps):
            self.go_to(tx, self.job.step + 1)
        else:
            self.verify(tx, green=True)

    def go_to(self, tx: Transaction, step: int) -> None:
        self.on_course(tx)
        following = Repair(self.request.id, step, tx.now)
        jobs.enqueue(tx, following, key=following.key)

    def verify(self, tx: Transaction, *, green: bool) -> None:
        incident = records.transition(tx, self.incident(tx), State.VERIFYING)
        is_watched = self.context.watches.has_check
        mended = [each for each in incident.failures if each.mended and is_watched(each.check)]
        records.reopen_failures(tx, incident.id, mended)  # The run may have undone that.
        jobs.enqueue(tx, Verify(self.request.id, green, tx.now))

    def move(self, tx: Transaction, state: State, event: Event) -> None:
        incident = records.transition(tx, self.incident(tx), state)
        history.record(tx, self.context, incident, event)
        proposals.keep_request_current(tx, self.context, incident)

    def require_clearance(self) -> None:
        """For a step that Headwater itself carries out. Returns only if it may, just now."""
        with self.context.store.read() as tx:
            objection = clearance.objection(tx, self.context, *self.place)
        match objection:
            case None:
                return
            case Withheld(hold=Hold.APPROVAL):  # The card still has its buttons.
                self.wait()
            case Withheld() if not self.is_stale:
                self.hold(objection)
                raise Later(self.context.poll)
            case Withheld(reason=reason):  # An approval does not keep for ever.
                self.stop(f"{reason} It has waited past its deadline.")
            case Lapsed(reason=reason):
                self.stop(reason, blocked=True)
        raise Overtaken

    def hold(self, withheld: Withheld) -> None:
        """If the data heals while the step waits, nothing needs to run."""
        self.say_why(withheld)
        if self.job.step == 0:
            self.end_if_healed()

    def say_why(self, withheld: Withheld) -> None:
        """Once for each thing that the step waits for."""
        last = self.recorded(RunHeld)
        if not last or last.hold is not withheld.hold:
            self.record(RunHeld(*self.place, withheld.hold, withheld.reason, withheld.tell))

    def on_course(self, tx: Transaction) -> Incident:
        """A step that has begun or ended is overdue no longer."""
        incident = self.incident(tx)
        is_overdue = incident.state is State.OVERDUE
        return records.transition(tx, incident, State.REPAIRING) if is_overdue else incident

    @property
    def place(self) -> tuple[str, int]:
        return self.request.id, self.job.step

    @property
    def is_late(self) -> bool:
        return self.context.store.clock() - self.job.since > self.step.deadline

    @property
    def is_stale(self) -> bool:
        """Whether its approval is too old to act on. Time in the queue does not count."""
        with self.context.store.read() as tx:
            past = history.of(tx, self.request.incident_id)
        since, is_queued = self.job.since, False
        for each in past:
            match each.event:
                case Approved(request_id=self.request.id, steps=steps) if self.job.step in steps:
                    since = max(since, each.at)
                case RunHeld(request_id=self.request.id, number=self.job.step, hold=hold):
                    since, is_queued = each.at if is_queued else since, hold is Hold.QUEUE
        return not is_queued and tx.now - since > self.step.deadline

    @property
    def escalation(self) -> tuple[str, ...]:
        return self.context.escalation(self.request.plan.domain)
