"""Ask an owner to act by hand, and see for ourselves that it is done."""

from datetime import datetime, timedelta

from checks.results import Result, Status
from core.errors import Fault
from core.wording import quote
from incidents import loop
from incidents.events import StepAsked, StepClaimed, StepDoubted
from incidents.repairs import readiness
from incidents.repairs.turn import Turn
from incidents.steps import OwnerStep
from incidents.stored import latest

# Between measurements, while what was done does not show. Each can wake a warehouse, so the pause
# grows with the wait, until the scheduled sweeps come sooner.
_LEAST_PAUSE = timedelta(minutes=1)
_PAUSE_PER_WAIT = 0.25


class OwnerTurn(Turn[OwnerStep]):
    def take(self) -> None:
        is_owed = self.request.plan.owes(self.job.step)
        if not self.recorded(StepAsked):
            if not is_owed:
                self.end_if_healed(afresh=True)
            if self.step.is_owed and self._would_copy_the_fault():
                with self.context.store.write() as tx:
                    return self.verify(tx, green=True)
            self.record(StepAsked(self.request.id, self.job.step, self.step))
        claims, subject = self.timeline(StepClaimed), self._witness()
        by = claims[-1][0].by if claims else None
        if subject is None:
            if by:
                return self.done(None, by)
            if not (is_owed or self.step.is_owed):
                self.end_if_healed()
            self.wait()

        is_unanswered = len(claims) > len(self.timeline(StepDoubted))
        results = self._measure(subject, claims[-1][1] if claims else None, now=is_unanswered)
        short = [each for each in results if each.status is not Status.PASS]
        if results and not short:
            return self.done(results[0].message, by)
        if by and is_unanswered and short and short[0].status is not Status.BUILDING:
            reason = _why_not(short[0])
            self.record(StepDoubted(self.request.id, self.job.step, reason, (by,)))
        self.wait()

    def _would_copy_the_fault(self) -> bool:
        if not self.job.step:
            return False
        found = readiness.look_again(self.context, self.request, self.job.step)
        return isinstance(found, readiness.Needed) and found.step < self.job.step

    def _witness(self) -> str | None:
        """What would show that it is done. Checks that passed all along show nothing."""
        with self.context.store.read() as tx:
            touched = self.incident(tx).touched
        subject = self.step.shown_by
        return subject if subject in touched and subject in self.context.watches else None

    def _measure(self, subject: str, claimed_at: datetime | None, *, now: bool) -> list[Result]:
        """Until someone says that it is done, the scheduled sweeps are often enough."""
        with self.context.store.read() as tx:
            known = list(latest.results(tx, [subject]).values())
        if claimed_at is None:
            return known
        pause = max(_LEAST_PAUSE, (tx.now - claimed_at) * _PAUSE_PER_WAIT)
        if not now and any(tx.now - each.measured_at < pause for each in known):
            return known
        found = loop.sweep(self.context, [subject], repairing=self.request.incident_id)
        return [each for each in found if each.subject == subject]


def _why_not(result: Result) -> str:
    """A stream is gone for a while between its deletion and its recreation."""
    if result.verdict.fault is Fault.MISSING:
        return f"{quote(result.subject)} is gone, and has not been made anew"
    return result.message.removesuffix(".")
