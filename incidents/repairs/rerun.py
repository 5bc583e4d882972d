"""Rerun a job: start it at most once, and follow it to its end."""

from datetime import datetime

from msgspec import structs

from connectors.orchestrators.base import Order, Run, RunState
from core.errors import OutsideError
from core.wording import quote
from incidents.authority import clearance, promotions
from incidents.authority.clearance import Withheld
from incidents.events import RunEnded, RunOverdue, RunStarted
from incidents.model import State
from incidents.notices import notify
from incidents.repairs.launch import Launch
from incidents.stored import history, records, runs
from incidents.stored.runs import Begun, Sent
from incidents.tasks import Repair
from store import jobs
from store.database import Transaction
from store.jobs import Later


class RerunTurn(Launch):
    def take(self) -> None:
        with self.context.store.read() as tx:
            begun = runs.get(tx, self.job)
        if begun and begun.has_ended:
            return None
        try:
            if begun:
                self._resume(begun, begun.sent or self._as_once_sent())
            elif sent := self.launch():
                self._follow(self.orchestrator.start(sent.order), sent)
        except OutsideError as error:
            with self.context.store.read() as tx:
                begun = runs.get(tx, self.job)
            if begun and begun.run:
                return self._follow(begun.run, begun.sent or self._as_once_sent())
            if error.fault.passes and not self._is_past_deadline(begun):
                raise Later(self.context.poll) from None
            key = begun.sent.order.key if begun and begun.sent else self.job.key
            doubt = f" Look for a run {quote(key)}, in case it went in." if begun else ""
            self.stop(f"{error}{doubt}")

    def _resume(self, begun: Begun, sent: Sent) -> None:
        sender = sent.serves[0]
        if sender != self.job:
            with self.context.store.read() as tx:
                theirs, is_followed = runs.get(tx, sender), sender in jobs.unfinished(tx, Repair)
            if theirs and theirs.sent == sent and theirs.run and (is_followed or theirs.has_ended):
                return self._follow(theirs.run, sent)
            if is_followed:
                raise Later(self.context.poll)
        if run := self.orchestrator.find(sent.order):
            self._follow(self._carry_on(run, begun, sent) if run.wants_start else run, sent)
        elif begun.run or not self.orchestrator.remembers_runs:
            self._finish(None)
        elif sender != self.job:  # Its sender gave up before it went in.
            with self.context.store.write() as tx:
                runs.forget(tx, self.job)
            raise Later(self.context.poll)
        elif self.may_resend(sent):
            self._follow(self.orchestrator.start(sent.order), sent)

    def _carry_on(self, run: Run, begun: Begun, sent: Sent) -> Run:
        """The next part of a run needs the authority that the first did."""
        with self.context.store.read() as tx:
            self.incident(tx)
            objections = [
                clearance.objection(tx, self.context, s.request_id, s.step) for s in sent.serves
            ]
        match next(filter(None, objections), None):
            case None:
                return self.orchestrator.start(sent.order)
            case Withheld() as held if not self._is_past_deadline(begun):
                self.say_why(held)
                return run
            case _:
                return structs.replace(run, state=RunState.FAILED, detail="it was held part-way")

    def _follow(self, run: Run, sent: Sent) -> None:
        with self.context.store.write() as tx:
            incident, begun = self.incident(tx), runs.get(tx, self.job)
            if not begun:  # The order that it shared has just been given up.
                raise Later(self.context.poll)
            if not begun.run:
                incident = self.on_course(tx)
                started = structs.replace(run, state=RunState.ACTIVE)
                runs.set_run(tx, self.job, started)
                event = RunStarted(self.step, started, sent.order.interval, self._sharing(tx, sent))
                history.record(tx, self.context, incident, event)
            elif run.state is RunState.ACTIVE and run.wants_start != begun.run.wants_start:
                runs.set_run(tx, self.job, run)  # A freeze's approver has a say between its parts.
                notify(tx, self.context, incident)
        if run.state is not RunState.ACTIVE:
            return self._finish(run)
        if self._is_past_deadline(begun) and incident.state is State.REPAIRING:
            overdue = RunOverdue(self.step, run, self._is_paused(), self.escalation)
            with self.context.store.write() as tx:
                self.move(tx, State.OVERDUE, overdue)
        raise Later(self.context.poll)

    def _finish(self, run: Run | None) -> None:
        """`run` is None if its outcome was lost. Then the data alone can tell."""
        with self.context.store.write() as tx:
            if run:
                runs.set_run(tx, self.job, run)
            if run and run.state is RunState.FAILED:
                self.move(tx, State.OPEN, RunEnded(self.step, run, self.request.to_tell))
                incident = records.get(tx, self.request.incident_id)
                return promotions.discredit(tx, self.context, incident, self.request)
            history.record(tx, self.context, self.incident(tx), RunEnded(self.step, run))
            if run:
                self.go_on(tx)
            else:
                self.verify(tx, green=False)

    def _sharing(self, tx: Transaction, sent: Sent) -> tuple[int, ...]:
        others = (each.request_id for each in sent.serves if each != self.job)
        return tuple(records.get_request(tx, id).incident_id for id in others)

    def _as_once_sent(self) -> Sent:
        return Sent(Order(self.step.job, self.job.key), self.job.since, (self.job,))

    def _is_past_deadline(self, begun: Begun | None) -> bool:
        """The time in the queue is not the run's."""
        since: datetime = begun.sent.at if begun and begun.sent else self.job.since
        return self.context.store.clock() - since > self.step.deadline

    def _is_paused(self) -> bool:
        try:
            return self.orchestrator.status(self.step.job).paused
        except OutsideError:
            return False
