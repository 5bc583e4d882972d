"""All that comes before a rerun is sent: its clearance, its turn, and a look at the present."""

from abc import ABC
from datetime import timedelta
from functools import reduce
from operator import or_

from checks.results import Aspect
from checks.watches import TableWatch
from connectors.orchestrators.base import Orchestrator, Order, Run, RunState
from core.clock import Interval
from core.durations import format_duration
from core.errors import Fault, OutsideError
from core.wording import quote
from incidents.authority import clearance
from incidents.authority.clearance import Withheld
from incidents.events import RunAwaited
from incidents.model import Incident
from incidents.repairs import queue, readiness
from incidents.repairs.turn import Turn
from incidents.steps import RerunStep
from incidents.stored import history, records, runs
from incidents.stored.runs import Begun, Sent
from incidents.tasks import Repair
from incidents.tiers import Leg, scope_of
from store.jobs import Later


class Launch(Turn[RerunStep], ABC):
    def launch(self) -> Sent | None:
        """What to send, which is written down by now. None if the step has ended without a run."""
        self.require_clearance()
        leg = self._await_turn()
        if not self._is_needed():
            return None
        leg = [leg[0], *(part for part in leg[1:] if self._is_needed_too(queue.job_of(part)))]
        serves = tuple(map(queue.job_of, leg))
        order = self.orchestrator.prepare(self._order(leg))
        with self.context.store.write() as tx:
            self.incident(tx)
            # Any of this may have changed while the outside world was being asked.
            if runs.get(tx, self.job) or not clearance.clear(tx, self.context, serves):
                raise Later(self.context.poll)
            turn = queue.turn_of(tx, self.context, self.job)
            if isinstance(turn, Withheld) or not set(serves) <= set(map(queue.job_of, turn)):
                raise Later(self.context.poll)
            sent = Sent(order, tx.now, serves)
            for step in serves:
                runs.begin(tx, step, sent)
        return sent

    def may_resend(self, sent: Sent) -> bool:
        """For an order that never arrived. It needs all the authority that it first needed."""
        self.require_clearance()
        if not self._is_needed():
            return False
        are_needed = all(map(self._is_needed_too, sent.serves[1:]))
        with self.context.store.write() as tx:
            self.incident(tx)
            begun = runs.get(tx, self.job)
            if begun == Begun(sent, None):
                if are_needed and clearance.clear(tx, self.context, sent.serves):
                    return True
                if sent.serves[1:]:  # It would do too much, so each takes its turn anew.
                    for step in sent.serves:
                        runs.forget(tx, step)
        raise Later(self.context.poll)

    @property
    def orchestrator(self) -> Orchestrator:
        name = self.step.orchestrator
        if name not in self.context.systems.orchestrators:
            raise OutsideError(Fault.MISSING, f"{quote(name)} is no longer in the configuration.")
        return self.context.systems.orchestrators[name]

    def _await_turn(self) -> Leg:
        with self.context.store.read() as tx:
            self.incident(tx)
            turn = queue.turn_of(tx, self.context, self.job)
        if isinstance(turn, Withheld):
            self.hold(turn)
            raise Later(self.context.poll)  # Whatever hangs ahead of it is escalated there.
        return turn

    def _is_needed(self) -> bool:
        """Look again. Where the answer is no, the plan has been moved on or stopped."""
        if self.is_stale:
            self.stop(f"Its deadline of {format_duration(self.step.deadline)} has passed.")
            return False
        match self._look_again():
            case readiness.Needed(step=needed) if needed == self.job.step:
                return True
            case readiness.NotYet(behind=run):
                self._await(run)
                self.wait()
            case readiness.Pointless(reason=reason):
                self.stop(reason, blocked=True)
            case readiness.Needed(step=needed) if needed > self.job.step:
                with self.context.store.write() as tx:
                    self.go_to(tx, needed)
            case readiness.Healed():
                with self.context.store.write() as tx:
                    self.healed(tx)
            case _:  # An earlier step has left its own table broken.
                with self.context.store.write() as tx:
                    self.verify(tx, green=True)
        return False

    def _is_needed_too(self, other: Repair) -> bool:
        with self.context.store.read() as tx:
            request = records.get_request(tx, other.request_id)
        found = readiness.look_again(self.context, request, other.step)
        return found == readiness.Needed(other.step)

    def _look_again(self) -> readiness.Readiness:
        status = self.orchestrator.status(self.step.job)
        active = [run for run in status.runs if run.state is RunState.ACTIVE]
        if not status.paused and (other := next(iter(active), None) or self._other_repair()):
            return readiness.NotYet(behind=other)
        found = readiness.look_again(self.context, self.request, self.job.step)
        if status.paused and isinstance(found, readiness.Needed):
            return readiness.Pointless(f"{quote(self.step.job)} is paused.")
        return found

    def _other_repair(self) -> Run | None:
        """A run of another job that writes the same tables: someone's own backfill, say."""
        with self.context.store.read() as tx:
            touched = [self.context.watches.get(name) for name in self.incident(tx).touched]
        reruns = [each.rerun for each in touched if isinstance(each, TableWatch) and each.rerun]
        families = [{(j.orchestrator, j.job) for j in (r, *r.helpers.values())} for r in reruns]
        own = (self.step.orchestrator, self.step.job)
        for name, job in sorted({job for each in families if own in each for job in each} - {own}):
            status = self.context.systems.orchestrators[name].status(job)
            for run in status.runs:
                if run.state is RunState.ACTIVE and not status.paused:
                    return run
        return None

    def _await(self, other: Run | None) -> None:
        if other:
            with self.context.store.write() as tx:
                event = RunAwaited(self.request.id, self.step, other)
                history.record_once(tx, self.context, self.incident(tx), event)

    def _order(self, leg: Leg) -> Order:
        with self.context.store.read() as tx:  # The look has brought the intervals up to date.
            broken = [_interval(records.get(tx, part.incident.id), part.step) for part in leg]
        intervals = [each for each in broken if each]
        interval = reduce(or_, intervals) if intervals else None
        return Order(self.step.job, self.job.key, interval, scope_of(leg))


def _interval(incident: Incident, step: RerunStep) -> Interval | None:
    """A stale table's gap begins at its newest rows, which an append must not be handed again."""
    broken = incident.broken
    newest = {each.since for each in incident.failures if each.aspect is Aspect.ARRIVAL}
    if broken and step.appends and broken.start in newest:
        return Interval(broken.start + timedelta.resolution, broken.end)
    return broken
