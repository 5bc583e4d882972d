"""Take a repair back, by the jobs that the team has named for that: the last step's first."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from connectors.orchestrators.base import Order, Run, RunState
from connectors.orchestrators.scopes import Scope
from core.durations import format_duration
from core.errors import Fault, OutsideError
from core.wording import quote
from incidents.authority import halts, promotions
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import (
    Approved,
    Event,
    Hold,
    RunEnded,
    RunHeld,
    RunOverdue,
    RunStarted,
    UndoAsked,
    UndoEnded,
    UndoSent,
    UndoStarted,
)
from incidents.model import Incident, State
from incidents.stored import history, records
from incidents.stored.history import Happening
from incidents.sweeping import wanted
from incidents.tasks import Undo
from store import jobs
from store.database import Transaction
from store.jobs import Later


def on_offer(
    context: Context, incident: Incident, past: Sequence[Happening], now: datetime
) -> tuple[str, tuple[RunStarted, ...]] | None:
    """The token of the Undo button that works now, and the runs that it would take back."""
    latest: Approved | None = None
    request: Approved | None = None
    started: list[RunStarted] = []
    ended_at, is_asked = now, False
    for each in past:
        match each.event:
            case Approved():
                latest = each.event
            case RunStarted() if latest:
                if not request or request.request_id != latest.request_id:
                    request, started = latest, []
                started.append(each.event)
                ended_at = each.at
            case RunEnded():
                ended_at = each.at
            case UndoAsked():
                is_asked = True
            case UndoEnded(has_worked=has_worked, is_last=is_last):
                started = started[:-1] if has_worked else started
                is_asked = has_worked and not is_last
    is_idle = not is_asked and (incident.state is State.OPEN or not incident.state.is_open)
    if not (request and started and is_idle and all(each.step.undo_job for each in started)):
        return None
    domain = context.domain(request.plan.domain)
    is_in_time = now - ended_at < domain.undo_within
    token = _token(request.request_id, past)
    return (token, tuple(reversed(started))) if domain.acts and is_in_time else None


def next_try(past: Sequence[Happening]) -> str:
    """The token with which to repeat the latest undo."""
    *_, latest = (each.event for each in past if isinstance(each.event, UndoAsked))
    return _token(latest.request_id, past)


def _token(request_id: str, past: Sequence[Happening]) -> str:
    """Each try has its own. A click's job can repeat, or come late, after that try has failed."""
    asked = (each.event for each in past if isinstance(each.event, UndoAsked))
    tries = sum(each.request_id == request_id for each in asked)
    return f"{request_id} {tries + 1}" if tries else request_id


def ask(context: Context, token: str, user: str, directory: Directory) -> None:
    """The Undo button. It is the approvers' to press; in a freeze, the freeze's approvers'."""
    with context.store.read() as tx:
        request = records.find_request(tx, token.partition(" ")[0])
    if not request:
        raise Refusal("Headwater no longer knows of this repair.")
    domain = context.domain(request.plan.domain)
    frozen = domain.frozen(tx.now)
    for people in [each.approvers for each in frozen] or [domain.approvers]:
        if not directory.is_among(user, people):
            when = f" during {quote(frozen[0].name)}" if frozen else ""
            raise Refusal(f"Only a named approver can undo this{when}.", ask=people)
    with context.store.write() as tx:
        incident = records.get(tx, request.incident_id)
        offer = on_offer(context, incident, history.of(tx, incident.id), tx.now)
        if not offer or offer[0].partition(" ")[0] != request.id:
            raise Refusal(
                "This cannot be undone now. Either it has been, or a run is under way or has "
                f"followed it, or it is over {format_duration(domain.undo_within)} old."
            )
        if offer[0] != token:
            raise Refusal("This undo was tried. To try again, use the thread's newest Undo button.")
        asked = UndoAsked(request.id, user, offer[1], tuple(each.role for each in frozen))
        seq = history.record(tx, context, incident, asked)
        if halts.in_force(tx):
            reason = "Headwater is stopped, and that holds an undo too, until an admin resumes."
            held = RunHeld(request.id, len(request.plan.steps), Hold.STOP, reason, context.admins)
            history.record(tx, context, incident, held)
        jobs.enqueue(tx, Undo(incident.id, seq, 0, tx.now, request.id))
        promotions.discredit(tx, context, incident, request)


def undo(context: Context, job: Undo) -> None:
    _Undoing(context, job).take()


class _Undoing:
    """One job's turn. The ledger holds all that it has done so far."""

    def __init__(self, context: Context, job: Undo) -> None:
        self.context, self.job = context, job
        with context.store.read() as tx:
            [asked] = (h.event for h in history.of(tx, job.incident_id) if h.seq == job.asked)
            assert isinstance(asked, UndoAsked), "the job names the click"
            self.domain = context.domain(records.get_request(tx, asked.request_id).plan.domain)
        self.asked, self.started = asked, asked.runs[job.number]
        assert self.started.step.undo_job, "only such runs are offered"
        self.named = self.started.step.undo_job

    def take(self) -> None:
        with self.context.store.read() as tx:
            own = self._own(tx)
        if UndoEnded in own:
            return None
        sent, is_known = own.get(UndoSent), UndoStarted in own
        try:
            run = self._run(sent.order if isinstance(sent, UndoSent) else None, is_known=is_known)
        except OutsideError as error:
            if not error.fault.passes or (self._is_late and not is_known):
                return self._end(None, str(error))
            raise Later(self.context.poll) from None
        if not run:
            return self._end(None, "Headwater lost track of its run, and does not repeat it.")
        with self.context.store.write() as tx:
            if UndoStarted not in self._own(tx):
                self._record(tx, UndoStarted(self.job.key, self.named.job, run))
        if run.state is not RunState.ACTIVE:
            return self._end(run)
        if self._is_late:
            self._escalate(run)
        raise Later(self.context.poll)

    def _escalate(self, run: Run) -> None:
        """It is still followed, or the button would come back and take the repair back twice."""
        step = structs.replace(self.started.step, job=self.named.job)
        with self.context.store.write() as tx:
            overdue = history.events(tx, self.job.incident_id, RunOverdue)
            if all(each.run.id != run.id for each in overdue):
                tell = (self.asked.by, *self.domain.escalate_to)
                self._record(tx, RunOverdue(step, run, False, tell))

    def _run(self, order: Order | None, *, is_known: bool) -> Run | None:
        systems, named, step = self.context.systems, self.named, self.started.step
        if named.orchestrator not in systems.orchestrators:
            raise OutsideError(Fault.MISSING, f"{quote(named.orchestrator)} is no longer set up.")
        orchestrator = systems.orchestrators[named.orchestrator]
        if order and ((run := orchestrator.find(order)) or is_known):
            return run
        if order and not orchestrator.remembers_runs:
            return None
        if not self.domain.acts or systems.target(named.orchestrator, named.job) != named.target:
            raise OutsideError(Fault.REFUSED, "The configuration has changed since the repair.")
        for each in (named, step):
            if each.orchestrator in systems.orchestrators:
                status = systems.orchestrators[each.orchestrator].status(each.job)
                if not status.paused and any(r.state is RunState.ACTIVE for r in status.runs):
                    raise OutsideError(Fault.BUSY, f"{quote(each.job)} was running all the while.")
        wished = Order(named.job, self.job.key, self.started.interval, Scope(step.scope.models))
        sending = order or orchestrator.prepare(wished)
        with self.context.store.write() as tx:
            self._require_clearance(tx)
            if not order:
                if UndoSent in self._own(tx):
                    raise Later(self.context.poll)
                self._record(tx, UndoSent(self.job.key, sending))
        return orchestrator.start(sending)

    def _require_clearance(self, tx: Transaction) -> None:
        if halts.in_force(tx):
            raise OutsideError(Fault.BUSY, "Headwater is stopped.")
        for each in self.domain.frozen(tx.now):
            if each.role not in self.asked.roles:
                raise OutsideError(Fault.REFUSED, f"{quote(each.name)} has begun.")
        if self._is_late:
            raise OutsideError(Fault.REFUSED, "Its deadline has passed.")

    def _end(self, run: Run | None, hitch: str | None = None) -> None:
        job, is_last = self.job, self.job.number + 1 == len(self.asked.runs)
        ended = UndoEnded(job.key, self.named.job, run, hitch, is_last, self.asked.by)
        with self.context.store.write() as tx:
            if UndoEnded in self._own(tx):
                return
            incident = self._record(tx, ended)
            if ended.has_worked and not is_last:
                jobs.enqueue(tx, structs.replace(job, number=job.number + 1, since=tx.now))
            else:
                wanted.want(tx, self.context.watches.with_downstream(incident.touched))

    def _own(self, tx: Transaction) -> dict[type, Event]:
        past = (each.event for each in history.of(tx, self.job.incident_id))
        own = (e for e in past if isinstance(e, UndoSent | UndoStarted | UndoEnded))
        return {type(event): event for event in own if event.key == self.job.key}

    def _record(self, tx: Transaction, event: Event) -> Incident:
        incident = records.get(tx, self.job.incident_id)
        history.record(tx, self.context, incident, event)
        return incident

    @property
    def _is_late(self) -> bool:
        return self.context.store.clock() - self.job.since > self.started.step.deadline
