"""`headwater waiting`: what an operator needs in order to decide without Slack."""

import shlex
from collections.abc import Iterator

from core.clock import format_moment
from core.people import Address, address_of
from core.wording import quote
from incidents import approvals, reach
from incidents.context import Context
from incidents.model import Incident
from incidents.stored import records
from lineage import wording


def list_waiting(context: Context) -> Iterator[str]:
    """The most severe first."""
    with context.store.read() as tx:
        awaited = [
            (i, approvals.awaited(context, i, tx)) for i in records.all_open(tx, with_wishes=True)
        ]
    context.watches.lineage.recall(context.store)
    for incident, people in sorted(awaited, key=lambda each: -each[0].attention.severity.rank):
        if people:
            yield "\n".join(_lines(context, incident, people))


def _lines(context: Context, incident: Incident, people: tuple[str, ...]) -> Iterator[str]:
    request, diagnosis = incident.request, incident.diagnosis
    assert request and diagnosis, "it waits for an approval"  # noqa: PT018
    plan, lead = request.plan, incident.lead
    yield f"{incident.name} · {incident.domain} · {incident.attention.severity}"
    if wish := incident.wish:
        yield f"  {wish.summary}, asked for by {quote(wish.by)}"
    elif lead:
        yield f"  {lead.result.message}"
    yield f"  Cause    {diagnosis.cause.summary}"
    reached = reach.of(context.watches, incident)
    consumers = [
        quote(each.node.name) for each in wording.consumers(reached, context.store.clock())
    ]
    tables = wording.counts(each.node for each in reached if not each.node.is_consumer)
    if reached:
        yield f"  Reaches  {', '.join([*consumers, *tables])}"
    for number, step in enumerate(plan.steps, 1):
        yield f"  Step {number:<3} {step.summary}"
    yield from (f"  Note     {note}" for note in diagnosis.notes)
    if plan.diff:
        yield f"  Proof    {diagnosis.proof.summary if diagnosis.proof else diagnosis.unproven}"
        yield from (f"    {line}" for line in plan.diff.splitlines())
    expiry = f", until {format_moment(request.expires_at)}" if incident.waiting else ""
    yield f"  Waits    for {', '.join(people)}{expiry}"
    if plan.options:
        yield "  This is a choice, which is made on the card."
        return
    if not context.domain(plan.domain).host_approval:
        yield f"  Domain {quote(plan.domain)} does not set `host_approval: true`."
        return
    named = (each for each in people if address_of(each) in (Address.USER_ID, Address.EMAIL))
    command = ["headwater", "approve", str(incident.id), "--plan", plan.hash[:12], "--as"]
    yield f"  Approve  {shlex.join([*command, next(named, 'APPROVER')])}"
