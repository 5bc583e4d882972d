"""Write down an approval or a mandate, and set the plan going once its first step has one."""

from collections.abc import Sequence

from incidents.context import Context
from incidents.events import Approved
from incidents.model import Decision, Incident, Mandate, Outcome, Request, State
from incidents.steps import Option
from incidents.stored import history, latest, records
from incidents.tasks import Repair
from store import jobs
from store.database import Transaction


def grant(
    tx: Transaction,
    context: Context,
    incident: Incident,
    request: Request,
    steps: Sequence[int],
    by: str | Mandate,
    *,
    on_host: bool = False,
    choice: Option | None = None,
) -> None:
    assert incident.diagnosis, "a request is for a diagnosis's plan"
    plan, cause, proof = request.plan, incident.diagnosis.cause, incident.diagnosis.proof
    user, mandate = (None, by) if isinstance(by, Mandate) else (by, None)
    if 0 in steps:
        decision = Decision(Outcome.APPROVED, tx.now, user, mandate, choice.key if choice else None)
        passing = latest.last_passed(tx, set(context.at_stake(incident.touched, plan)))
        records.add_decision(tx, request, decision, passing)
        incident = records.transition(tx, incident, State.REPAIRING)
        repair = Repair(request.id, 0, tx.now)
        jobs.enqueue(tx, repair, key=repair.key)
    records.approve_steps(tx, request, steps, by.level if isinstance(by, Mandate) else by)
    part = tuple(steps) if len(steps) < len(plan.steps) else ()
    event = Approved(
        request.id, user, plan, plan.hash, cause, on_host, part, proof, mandate, choice
    )
    history.record(tx, context, incident, event)
