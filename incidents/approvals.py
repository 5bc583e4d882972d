"""Record who gave authority for which steps, and refuse everyone else.

A button's token is one request's id; or, on a shared recovery plan, several with spaces between.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from core.errors import OutsideError
from core.people import Address, address_of
from core.settings import unknown
from core.wording import quote
from incidents import proposals
from incidents.attention import reminders
from incidents.authority import clearance, grants
from incidents.authority.provisos import Proviso
from incidents.context import Context
from incidents.directory import AsWritten, Directory, Refusal
from incidents.events import Countersigned, ReasonGiven, Rejected, StepAsked, StepClaimed
from incidents.model import Decision, Incident, Outcome, Request, State
from incidents.steps import OwnerStep, Plan
from incidents.stored import history, records
from incidents.tasks import Repair
from store import jobs
from store.database import Transaction

_TOO_LATE = {
    Outcome.APPROVED: "This plan has already been approved, so nothing more was started.",
    Outcome.REJECTED: "This plan has already been rejected, so nothing was started.",
    Outcome.EXPIRED: "This request has expired, so nothing was started.",
    Outcome.WITHDRAWN: "This request is out of date, so nothing was started. See the card.",
}


@dataclass(frozen=True)
class _Say:
    """What one person may decide of one request."""

    user: str
    request_id: str
    steps: Sequence[int]
    provisos: Sequence[Proviso]
    is_own: bool
    """Whether they asked for it, where that bars them from approving it."""


def approve(context: Context, token: str, user: str, directory: Directory) -> None:
    """Approve every step that is this person's."""
    _decide(context, token, user, directory, _approve, vets=True)


def choose(context: Context, token: str, user: str, directory: Directory, key: str) -> None:
    """Approve one of a plan's options."""
    _decide(context, token, user, directory, partial(_choose, key=key), vets=True)


def reject(context: Context, token: str, user: str, directory: Directory) -> None:
    """The approver of a later step, or of a freeze, can still stop a plan that is under way."""
    _decide(context, token, user, directory, _reject)


def give_reason(context: Context, token: str, user: str, reason: str) -> None:
    """Say why, after a rejection. Only whoever rejected can."""
    with context.store.write() as tx:
        if not (own := rejected_by(tx, token, user)):
            raise Refusal("You have not rejected this plan, so the reason was not kept.")
        for request in own:
            incident = records.get(tx, request.incident_id)
            history.record(tx, context, incident, ReasonGiven(request.id, user, reason))


def rejected_by(tx: Transaction, token: str, user: str) -> list[Request]:
    return [
        request
        for id in token.split(" ")
        if (request := records.find_request(tx, id))
        for each in history.events(tx, request.incident_id, Rejected)
        if (each.request_id, each.by) == (id, user)
    ]


def ask_again(context: Context, token: str, user: str, directory: Directory) -> None:
    """Raise a new request after one that expired, was rejected, or did not mend the data."""
    _decide(context, token, user, directory, _ask_again)


def approve_on_host(
    context: Context, incident_id: int, approver: str, plan_hash: str | None = None
) -> tuple[Plan, tuple[str, ...]]:
    """For when Slack is down. The operator's word stands in for Slack's, and the ledger says so.

    Returns the plan, and whom it still waits for.
    """
    with context.store.read() as tx:
        incident = open_incident(tx, incident_id)
    request = incident.request
    if not (request and awaited(context, incident, tx)):
        raise Refusal(f"{incident.name} is not waiting for an approval.")
    domain = context.domain(request.plan.domain)
    if not domain.host_approval:
        raise Refusal(f"Domain {quote(request.plan.domain)} does not set `host_approval: true`.")
    if not request.plan.hash.startswith(plan_hash or ""):
        raise Refusal("The plan has changed, so nothing was approved. See `headwater waiting`.")
    everyone = (*domain.approvers, *(p for each in domain.frozen(tx.now) for p in each.approvers))
    named = [p for p in everyone if address_of(p) in (Address.USER_ID, Address.EMAIL)]
    if approver not in named:  # A group is no person, and only Slack knows who is in it.
        raise Refusal(unknown("approver", approver, named))
    _decide(context, request.id, approver, AsWritten(), partial(_approve, on_host=True), vets=True)
    with context.store.read() as tx:
        others = awaited(context, records.get(tx, incident_id), tx)
    return request.plan, tuple(person for person in others if person != approver)


def claim_done(context: Context, token: str, user: str, directory: Directory) -> None:
    """A step's approver says that they have done it, which is their approval too."""
    request_id, _, place = token.partition(" ")
    _decide(context, request_id, user, directory, partial(_claim_done, place=place))


def awaited(context: Context, incident: Incident, tx: Transaction) -> tuple[str, ...]:
    """Whose approval a plan that is waiting or under way still lacks."""
    if not (incident.request and (incident.waiting or incident.state.is_under_way)):
        return ()
    unsigned = clearance.unmet_provisos(context, incident.request, tx.now)
    people = (*incident.request.awaited, *(p for each in unsigned for p in each.approvers))
    return tuple(dict.fromkeys(people))


def open_incident(tx: Transaction, id: int) -> Incident:
    incident = records.find(tx, id)
    if not incident:
        raise Refusal(f"There is no incident {id}.")
    if not incident.state.is_open:
        raise Refusal(f"{incident.name} is not open.")
    return incident


def _decide(
    context: Context,
    token: str,
    user: str,
    directory: Directory,
    act: Callable[[Transaction, Context, _Say], None],
    *,
    vets: bool = False,
) -> None:
    """It is refused only if none of the token's requests can be decided."""
    is_among = cache(partial(directory.is_among, user))
    says = [_say(context, id, user, is_among) for id in token.split(" ")]
    for say in says if vets else ():
        _vet(context, say)
    refusals = []
    with context.store.write() as tx:
        for say in says:
            try:
                act(tx, context, say)
            except Refusal as refusal:
                refusals.append(refusal)
    if len(refusals) == len(says):
        raise refusals[0]


def _say(context: Context, id: str, user: str, is_among: Callable[[tuple[str, ...]], bool]) -> _Say:
    """Who a domain's approvers are is looked up now."""
    with context.store.read() as tx:
        request = records.find_request(tx, id)
    if not request:
        raise Refusal(_TOO_LATE[Outcome.WITHDRAWN])
    people = [clearance.approvers_of(context, request, step) for step in request.plan.steps]
    steps = [number for number, each in enumerate(people) if is_among(each)]
    provisos = [f for f in clearance.provisos_of(context, request, tx.now) if is_among(f.approvers)]
    if not (steps or provisos):
        everyone = list(dict.fromkeys(person for each in people for person in each))
        raise Refusal("Only a named approver can decide this, so nothing was done.", ask=everyone)
    return _Say(user, id, steps, provisos, is_among(clearance.barred(context, request)))


def _vet(context: Context, say: _Say) -> None:
    """A chore's topic can tell that this is not the moment: a wave is out of parity, say."""
    with context.store.read() as tx:
        incident = records.get(tx, records.get_request(tx, say.request_id).incident_id)
    if incident.chore and incident.state is State.OPEN and incident.obstacle:
        raise Refusal(f"Nothing was approved. {incident.obstacle}")
    if not (incident.chore and incident.waiting and incident.waiting.id == say.request_id):
        return
    if not (topic := context.topics.get(incident.chore.topic)):
        raise Refusal(_TOO_LATE[Outcome.WITHDRAWN])
    try:
        objection = topic.objection(context, incident)
    except OutsideError as error:
        objection = f"Headwater has to look first, and cannot. {error}"
    if objection:
        raise Refusal(f"Nothing was approved. {objection}")


def _approve(tx: Transaction, context: Context, say: _Say, *, on_host: bool = False) -> None:
    """Someone who could fill either role takes the extra one, which leaves the plan waiting."""
    request, incident = _to_approve(tx, context, say)
    if request.plan.options:
        raise Refusal("This is a choice, so nothing was approved. Choose on the card.")
    steps = [number for number in say.steps if number not in request.approved]
    unsigned = clearance.unmet_provisos(context, request, tx.now)
    signers = {each: request.countersigned.get(each.role, ()) for each in say.provisos}
    is_new = say.user not in request.deciders
    signs = [f for f in signers if say.user not in signers[f] and (f in unsigned or not say.steps)]
    if signs and is_new:
        for each in signs:
            records.countersign(tx, request, each.role, say.user)
            event = Countersigned(request.id, say.user, each.name, on_host)
            history.record(tx, context, incident, event)
        if owned := [n for n in steps if isinstance(request.plan.steps[n], OwnerStep)]:
            grants.grant(tx, context, incident, request, owned, say.user, on_host=on_host)
    elif steps and (say.user,) not in signers.values():
        grants.grant(tx, context, incident, request, steps, say.user, on_host=on_host)
        reminders.review(tx, context, incident.id)
    else:
        others = (*request.awaited, *(person for each in unsigned for person in each.approvers))
        if not others:
            raise Refusal(_TOO_LATE[Outcome.APPROVED])
        raise Refusal(
            "Your steps are approved already. The plan waits for others.",
            ask=[person for person in dict.fromkeys(others) if person != say.user],
        )


def _choose(tx: Transaction, context: Context, say: _Say, *, key: str) -> None:
    request, incident = _to_approve(tx, context, say)
    options = incident.plan.options if incident.plan else []  # As the card words them now.
    if not (choice := next((each for each in options if each.key == key), None)):
        raise Refusal(_TOO_LATE[Outcome.WITHDRAWN])
    grants.grant(tx, context, incident, request, say.steps, say.user, choice=choice)
    reminders.review(tx, context, incident.id)


def _to_approve(tx: Transaction, context: Context, say: _Say) -> tuple[Request, Incident]:
    request, incident = _undecided(tx, context, say)
    if say.is_own:
        others = tuple(person for person in request.awaited if person != say.user)
        raise Refusal("You asked for this, so someone else has to approve it.", ask=others)
    return request, incident


def _reject(tx: Transaction, context: Context, say: _Say) -> None:
    request, incident = _undecided(tx, context, say)
    if request.decision:
        incident = records.transition(tx, incident, State.OPEN)
    else:
        records.add_decision(tx, request, Decision(Outcome.REJECTED, tx.now, say.user))
    history.record(tx, context, incident, Rejected(request.id, say.user, bool(request.decision)))
    proposals.let_go(tx, context, records.get(tx, incident.id))
    reminders.review(tx, context, incident.id)


def _ask_again(tx: Transaction, context: Context, say: _Say) -> None:
    request = records.get_request(tx, say.request_id)
    incident = open_incident(tx, request.incident_id)
    plan = proposals.offer(context, incident)
    is_latest = incident.request == request and incident.state is State.OPEN
    if not (plan and is_latest and request.decision):
        raise Refusal(_TOO_LATE[Outcome.WITHDRAWN])
    proposals.ask(tx, context, incident, plan, by=say.user)


def _claim_done(tx: Transaction, context: Context, say: _Say, *, place: str) -> None:
    request = records.get_request(tx, say.request_id)
    incident = open_incident(tx, request.incident_id)
    asked = [e for e in history.events(tx, incident.id, StepAsked) if e.request_id == request.id]
    if not (asked and str(asked[-1].number) == place and incident.carries_out(request)):
        raise Refusal("This step is no longer waited for. See the card.")
    number, step = asked[-1].number, asked[-1].step
    if number not in say.steps:
        raise Refusal("Only this step's owner can say that it is done.", ask=step.approvers)
    if number not in request.approved:
        grants.grant(tx, context, incident, request, [number], say.user)
    history.record(tx, context, incident, StepClaimed(request.id, number, say.user))
    jobs.wake(tx, Repair(request.id, number, tx.now).key, context.lease)


def _undecided(tx: Transaction, context: Context, say: _Say) -> tuple[Request, Incident]:
    """The request, if it is waiting; or is under way, and still lacks an approval."""
    request = records.get_request(tx, say.request_id)
    if request.decision:
        incident = records.get(tx, request.incident_id)
        if not (incident.carries_out(request) and awaited(context, incident, tx)):
            raise Refusal(_TOO_LATE[request.decision.outcome])
        return request, incident
    incident = open_incident(tx, request.incident_id)
    if tx.now >= request.expires_at:
        raise Refusal(_TOO_LATE[Outcome.EXPIRED])
    plan = proposals.offer(context, incident)
    if not (plan and plan.hash == request.plan.hash):
        raise Refusal(_TOO_LATE[Outcome.WITHDRAWN])
    return request, incident
