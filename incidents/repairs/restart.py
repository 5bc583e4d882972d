"""Restart a connector's failed tasks, once, and wait until its stream is healthy."""

from checks.results import Status
from core.errors import OutsideError
from core.wording import quote
from incidents import loop
from incidents.authority import clearance
from incidents.events import Restarted
from incidents.repairs import readiness
from incidents.repairs.turn import Turn
from incidents.steps import RestartStep
from incidents.stored import history, runs
from store.jobs import Later


class RestartTurn(Turn[RestartStep]):
    def take(self) -> None:
        with self.context.store.read() as tx:
            begun = runs.get(tx, self.job)
        if begun:
            return self._follow()
        self.require_clearance()
        match readiness.look_again(self.context, self.request, self.job.step):
            case readiness.Healed():
                with self.context.store.write() as tx:
                    self.healed(tx)
            case readiness.Pointless(reason=reason):
                self.stop(reason, blocked=True)
            case readiness.Needed(step=needed) if needed > self.job.step:
                with self.context.store.write() as tx:
                    self.go_to(tx, needed)
            case readiness.Needed():
                self._restart()
            case _:
                self.wait()

    def _restart(self) -> None:
        step = self.step
        with self.context.store.write() as tx:
            self.incident(tx)
            if runs.get(tx, self.job) or not clearance.clear(tx, self.context, [self.job]):
                raise Later(self.context.poll)
            runs.begin(tx, self.job)
        try:
            self.context.systems.clusters[step.cluster].restart_failed(step.connector)
        except OutsideError as error:
            if not error.fault.passes:
                return self.stop(str(error))
            self.record(Restarted(step, is_lost=True))
        else:
            self.record(Restarted(step))
        raise Later(self.context.poll)

    def _follow(self) -> None:
        with self.context.store.read() as tx:
            is_told = history.has_begun(tx, self.incident(tx))
        if not is_told:  # A restart comes first in its plan, and its sender has died.
            self.record(Restarted(self.step, is_lost=True))
        stream = self.step.stream
        results = loop.sweep(self.context, [stream], repairing=self.request.incident_id)
        own = next((each for each in results if each.subject == stream), None)
        if own is None:
            return self.stop(f"{quote(stream)} is no longer in the configuration.")
        if own.status is Status.PASS:
            return self.done(own.message)
        if self.is_late:
            return self.stop(f"{own.message}. Read the trace on its status page.", in_vain=True)
        raise Later(self.context.poll)
