"""The last word before a step is sent. Ask in the very transaction that notes the sending."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from core.people import address_of
from core.wording import quote
from incidents.authority import autonomy, halts
from incidents.authority.provisos import Proviso
from incidents.context import Context
from incidents.events import Hold
from incidents.model import Request
from incidents.steps import OwnerStep, RerunStep, RestartStep, Step
from incidents.stored import records
from incidents.tasks import Repair
from store.database import Transaction


@dataclass(frozen=True)
class Withheld:
    """The step may yet be cleared, by `tell`."""

    hold: Hold
    reason: str
    tell: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lapsed:
    """The step has to be asked for anew."""

    reason: str


def objection(
    tx: Transaction, context: Context, request_id: str, number: int
) -> Withheld | Lapsed | None:
    request = records.get_request(tx, request_id)
    if number not in request.approved:
        return Withheld(Hold.APPROVAL, "It has not been approved.")
    if halts.in_force(tx):
        return Withheld(Hold.STOP, "Headwater is stopped, until an admin resumes.", context.admins)
    if request.mandate:
        reason = autonomy.lapse(tx, context, request, request.mandate)
        return Lapsed(reason) if reason else None
    needed = _needed(context, request, [request.plan.steps[number]], tx.now)
    if not (unsigned := _unsigned(request, needed)):
        return None
    tell, freeze = tuple(p for each in unsigned for p in each.approvers), unsigned[0].name
    if freeze:
        return Withheld(Hold.FREEZE, f"During {quote(freeze)} it needs one more approval.", tell)
    return Withheld(Hold.SECOND, "It needs a second approval.", tell)


def clear(tx: Transaction, context: Context, steps: Sequence[Repair]) -> bool:
    """Whether these steps may be sent as one, just now. If so, their mandates count as used."""
    requests = [records.get_request(tx, step.request_id) for step in steps]
    for step, request in zip(steps, requests, strict=True):
        is_current = records.get(tx, request.incident_id).carries_out(request)
        if not is_current or objection(tx, context, request.id, step.step):
            return False
    for request in requests:
        if request.mandate:
            autonomy.count_act(tx, context, request, request.mandate.cause)
    return True


def approvers_of(context: Context, request: Request, step: Step) -> tuple[str, ...]:
    """A domain's approvers are those that it has now, and not those that the plan was made with."""
    if isinstance(step, OwnerStep):
        return step.approvers
    return context.domain(request.plan.domain).approvers


def barred(context: Context, request: Request) -> tuple[str, ...]:
    """Whoever asked for it, where the domain lets nobody approve their own request."""
    asker = (request.asked_by or "").partition(" ")[0]  # "ada@example.com over MCP" is Ada.
    is_barred = address_of(asker) and not context.domain(request.plan.domain).self_approval
    return (asker,) if is_barred else ()


def provisos_of(context: Context, request: Request, now: datetime) -> list[Proviso]:
    """They hold back only what Headwater itself has yet to start. A mandate simply lapses."""
    left = request.plan.steps[request.begun :]
    return [] if request.mandate else _needed(context, request, left, now)


def unmet_provisos(context: Context, request: Request, now: datetime) -> list[Proviso]:
    return _unsigned(request, provisos_of(context, request, now))


def _needed(
    context: Context, request: Request, steps: Sequence[Step], now: datetime
) -> list[Proviso]:
    domain = context.domain(request.plan.domain)
    needed = (
        domain.frozen(now) if any(isinstance(s, RerunStep | RestartStep) for s in steps) else []
    )
    if domain.approvals_needed > 1 and not all(isinstance(s, OwnerStep) for s in steps):
        needed.append(Proviso(None, domain.approvers))
    return needed


def _unsigned(request: Request, provisos: Sequence[Proviso]) -> list[Proviso]:
    """Whoever has approved a step cannot be the extra approver too."""
    return [
        each
        for each in provisos
        if not set(request.countersigned.get(each.role, ())) - request.deciders
    ]
