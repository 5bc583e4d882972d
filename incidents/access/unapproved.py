"""Notice a grant that was applied without its approval, since nothing else would end it."""

from dataclasses import dataclass
from datetime import timedelta

from core.errors import Fault, OutsideError
from core.schedules import Schedule
from core.wording import count, quote
from incidents.access import revoking
from incidents.access.loan import GRANT, LENT, UNAPPROVED, Loan, expiry
from incidents.access.tables import privileges_in
from incidents.chores.topic import Finding, Inspection, Inspector, Sight
from incidents.context import Context
from incidents.events import StepRemarked
from incidents.model import Cause, Chore, Diagnosis, Incident, State
from incidents.steps import OwnerStep, Plan
from incidents.stored import history, records
from store.database import Transaction

_REMEMBERED = timedelta(days=7)  # A later grant is hardly taken from the old card.
_APPLIED = (
    "The catalog shows this grant, but nobody has approved it. Approve it, and its time begins. "
    "If it is rejected or lapses, Headwater asks for the revoke."
)


@dataclass
class Unapproved(Inspector):
    name = UNAPPROVED
    kind = "access"

    domain: str
    schedule: Schedule
    chase_every: timedelta

    def inspect(self, context: Context) -> Inspection:
        with context.store.read() as tx:
            own = {Loan.of(each).key: each for each in records.chores(tx, self.name)}
            asked = records.chores(tx, LENT)
            suspects = [each for each in asked if _is_suspect(tx, each, own)]
        findings = []
        for incident in suspects:
            known = own.get(Loan.of(incident).key)
            try:
                finding = self._examine(context, incident, is_known=_is_open(known))
            except OutsideError as error:
                if error.fault is not Fault.MISSING or _is_open(known):
                    raise
                continue  # A table that is gone is for its own checks to report.
            findings += [finding] if finding else []
        return Inspection(f"{count(len(findings), 'grant')} without an approval", findings)

    def look(self, context: Context, incident: Incident, step: int) -> Sight:
        return revoking.look(context, incident)

    def _examine(self, context: Context, asked: Incident, *, is_known: bool) -> Finding | None:
        assert asked.plan, "it was filed with one"
        privileges = privileges_in(context, Loan.of(asked).warehouse)
        loan, standing = revoking.follow(privileges, Loan.of(asked))
        if not (is_known or standing.has_all(loan.lent)):
            return None
        if asked.state.is_open:
            _remind(context, asked)
            return None
        owed, _ = revoking.settle(loan, standing, revoking.neighbours(context, loan))
        if not owed:
            return None
        step = OwnerStep(
            summary=f"Revoke access to {loan.subject}",
            statement=loan.revoking(privileges, owed),
            approvers=asked.plan.approvers,
            deadline=self.chase_every,
        )
        summary = (
            f"Request {asked.id} ended with no grant confirmed, yet the catalog shows that "
            f"{quote(loan.role)} has what it asked for. Nothing will end that."
        )
        advice = "If the access is meant to stay, reject this."
        original = Loan.of(asked)
        return Finding(
            Chore(self.name, original.key, f"Unapproved access to {loan.subject}", original.facts),
            asked.domain,
            (loan.table,),
            Diagnosis(Cause("access", loan.table, summary), Plan(asked.domain, (step,)), advice),
        )


def _is_open(incident: Incident | None) -> bool:
    return incident is not None and incident.state.is_open


def _is_suspect(tx: Transaction, asked: Incident, own: dict[str, Incident]) -> bool:
    """Whether it waits, or lately ended without a grant. Once a revoke is settled, it is over."""
    if (known := own.get(Loan.of(asked).key)) and known.id > asked.id:
        return known.state.is_open
    if asked.closed_at and asked.state is State.CLOSED:
        return tx.now - asked.closed_at < _REMEMBERED and not expiry(tx, asked)
    return asked.waiting is not None


def _remind(context: Context, asked: Incident) -> None:
    with context.store.write() as tx:
        incident = records.get(tx, asked.id)
        if request := incident.waiting:
            event = StepRemarked(request.id, GRANT, _APPLIED, request.awaited)
            if event not in history.events(tx, incident.id, StepRemarked):
                history.record(tx, context, incident, event)
