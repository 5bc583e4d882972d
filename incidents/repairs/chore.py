"""Ask an owner for a chore's step when it is due, and chase it until it shows."""

from datetime import datetime, timedelta
from typing import NoReturn

from msgspec import structs

from core.errors import OutsideError
from incidents.chores.topic import Sight, Topic
from incidents.events import (
    StepAsked,
    StepClaimed,
    StepDoubted,
    StepOverdue,
    StepRemarked,
    StepScheduled,
    Verified,
)
from incidents.model import Incident, State
from incidents.repairs.turn import Overtaken, Turn
from incidents.steps import OwnerStep
from incidents.stored import history, records
from store.database import Transaction
from store.jobs import Later

# Each look can wake a warehouse, so the pause grows with the wait. The Done button ends it.
_PAUSE_PER_WAIT = 0.25
_LONGEST_PAUSE = timedelta(hours=1)


class ChoreTurn(Turn[OwnerStep]):
    def take(self) -> None:
        with self.context.store.read() as tx:
            incident = self.incident(tx)
        if not (incident.chore and (topic := self.context.topics.get(incident.chore.topic))):
            raise Overtaken  # It is closed when the configuration that lacks it is started.
        due = topic.due(incident, self.job.step, self.job.since)
        if tx.now < due and not self.recorded(StepScheduled):
            self.record(StepScheduled(*self.place, self.step, due))
        claims = self.timeline(StepClaimed)
        by = claims[-1][0].by if claims else None
        sight = self._look(topic, incident)
        if self.job.step in self.request.approved and (sight.is_done if sight else by):
            return self.done(sight.seen if sight else None, by)
        if sight and sight.remark:
            self._remark(sight.remark)
        if tx.now < due:
            raise Later(min(due - tx.now, _LONGEST_PAUSE))
        self._ask(sight.statement if sight else None)
        if sight and by and len(claims) > len(self.timeline(StepDoubted)):
            self.record(StepDoubted(*self.place, sight.seen, (by,)))
        self._chase(due)
        self._pause(claims[-1][1] if claims else due, heard=len(claims))

    def verify(self, tx: Transaction, *, green: bool) -> None:
        """Each step was seen to be done, and there is no data to measure."""
        incident = records.transition(tx, self.incident(tx), State.VERIFYING)
        incident = records.transition(tx, incident, State.VERIFIED)
        history.record(tx, self.context, incident, Verified((), ()))

    def _look(self, topic: Topic, incident: Incident) -> Sight | None:
        try:
            return topic.look(self.context, incident, self.job.step)
        except OutsideError as error:
            return Sight(False, f"Headwater cannot look. {str(error).removesuffix('.')}")

    def _remark(self, remark: str) -> None:
        if all(said.remark != remark for said, _ in self.timeline(StepRemarked)):
            self.record(StepRemarked(*self.place, remark, self.step.approvers))

    def _ask(self, statement: str | None) -> None:
        asked = self.recorded(StepAsked)
        step = structs.replace(self.step, statement=statement or self.step.statement)
        if not asked or (statement and asked.step != step):
            self.record(StepAsked(*self.place, step))

    def _chase(self, due: datetime) -> None:
        """Once for each time that its deadline passes."""
        with self.context.store.write() as tx:
            incident = self.incident(tx)
            chased = [at for _, at in history.timeline(tx, incident.id, StepOverdue)]
            if tx.now - max([due, *chased]) < self.step.deadline:
                return
            if incident.state is State.REPAIRING:
                incident = records.transition(tx, incident, State.OVERDUE)
            history.record(tx, self.context, incident, StepOverdue(self.step, self.escalation))

    def _pause(self, since: datetime, *, heard: int) -> NoReturn:
        waited = self.context.store.clock() - since
        pause = min(max(waited * _PAUSE_PER_WAIT, self.context.poll), _LONGEST_PAUSE)
        raise Later(self.context.poll if len(self.timeline(StepClaimed)) > heard else pause)
