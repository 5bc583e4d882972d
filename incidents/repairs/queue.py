"""Whose turn it is, among all the approved reruns of all replicas."""

from dataclasses import replace

from core.wording import count, quote
from incidents import tiers
from incidents.authority import clearance
from incidents.authority.clearance import Withheld
from incidents.context import Context
from incidents.events import Hold
from incidents.stored import records, runs
from incidents.tasks import Repair, Undo
from incidents.tiers import Leg, Part
from store import jobs
from store.database import Transaction


def turn_of(tx: Transaction, context: Context, job: Repair) -> Leg | Withheld:
    """The step, followed by the others that its run can serve; or what it has to wait for."""
    plans = _under_way(tx, context, job)
    own, heads = plans.pop(job.request_id), [plan[0] for plan in plans.values()]
    head, running = own[0], [each for each in heads if each.run]
    for undone in (records.get(tx, each.incident_id) for each in jobs.unfinished(tx, Undo)):
        if not set(undone.touched).isdisjoint(head.incident.touched):
            return Withheld(Hold.QUEUE, f"It waits for the undo of {undone.name.lower()} to end.")
    for each in running:
        if (each.step.orchestrator, each.step.job) == (head.step.orchestrator, head.step.job):
            reason = f"{quote(head.step.job)} is running for {each.incident.name.lower()}."
            return Withheld(Hold.QUEUE, reason)
    in_order = sorted([own, *plans.values()], key=lambda plan: plan[0].incident.id)
    leg = next((leg for leg in tiers.first_tier(in_order) if head in leg), None)
    if not leg:
        return Withheld(Hold.QUEUE, "It waits for other incidents' reruns, which come before it.")
    if len({each.run for each in running}) >= (cap := context.dispatch.concurrent_runs):
        return Withheld(Hold.QUEUE, f"It waits its turn, with {count(cap, 'run')} at a time.")
    return sorted(leg, key=lambda part: part is not head)


def job_of(part: Part) -> Repair:
    assert part.incident.request, "a part is of a request"
    return Repair(part.incident.request.id, part.number, part.since)


def _under_way(tx: Transaction, context: Context, asking: Repair) -> dict[str, list[Part]]:
    """By request: the reruns that are left, of each plan that is running one or may."""
    # A step that has handed on is unfinished for a moment longer, beside the next.
    current = {job.request_id: job for job in jobs.unfinished(tx, Repair)}
    current[asking.request_id] = asking
    plans = {}
    for incident in records.under_way(tx):
        if not (incident.request and (job := current.get(incident.request.id))):
            continue
        begun = runs.get(tx, job) if job != asking else None
        if (
            job != asking
            and not begun
            and clearance.objection(tx, context, job.request_id, job.step)
        ):
            continue
        if parts := tiers.parts(context.watches, incident, job.step, job.since):
            if begun:
                parts[0] = replace(parts[0], run=begun.sent.order.key if begun.sent else job.key)
            plans[job.request_id] = parts
    return plans
