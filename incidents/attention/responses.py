"""What a person does with a card besides deciding on its plan: take it, hand it on, put it off.

A token is an incident's number; or, on a summary of many, several with spaces between. A menu
has no room for those, so `all 12` stands for all under summary 12 that are not being repaired.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta

from msgspec import structs

from core.durations import format_duration
from core.errors import Mistake
from incidents.attention import reminders
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import Acknowledged, Assigned, Event, Snoozed, Unsnoozed
from incidents.model import Attention, Incident
from incidents.stored import history, records
from store.database import Transaction

LONGEST_SILENCE = timedelta(days=7)  # Whoever is on call next should have been told.

_Answer = Callable[[Transaction, Incident], tuple[Attention, Event] | None]


def all_of(summary: int) -> str:
    return f"all {summary}"


def acknowledge(context: Context, token: str, user: str, directory: Directory) -> None:
    def take(tx: Transaction, incident: Incident) -> tuple[Attention, Event] | None:
        attention = incident.attention
        if attention.is_acknowledged and attention.holder == user:
            return None
        taken = structs.replace(attention, holder=user, is_acknowledged=True)
        return structs.replace(taken, calls=0, last_call=tx.now), Acknowledged(user)

    _require_member(user, directory)
    _answer(context, token, take, "You have this already.")


def assign(context: Context, token: str, user: str, directory: Directory, *, to: str) -> None:
    """It is not theirs until they acknowledge it, so reminders go on, and to them first."""
    if to == user:
        return acknowledge(context, token, user, directory)

    def hand_on(tx: Transaction, incident: Incident) -> tuple[Attention, Event] | None:
        if incident.attention.holder == to:
            return None
        handed = structs.replace(_awake(incident.attention), holder=to, is_acknowledged=False)
        return structs.replace(handed, calls=0, last_call=tx.now), Assigned(user, to)

    _require_member(user, directory)
    _answer(context, token, hand_on, "It is assigned to them already.")


def snooze(
    context: Context, token: str, user: str, directory: Directory, *, length: timedelta
) -> None:
    def put_off(tx: Transaction, incident: Incident) -> tuple[Attention, Event]:
        until, checks = tx.now + length, tuple(each.check for each in incident.failing)
        deadline = reminders.approve_by(incident)
        missed = deadline if deadline and tx.now < deadline < until else None
        snoozed = structs.replace(incident.attention, snoozed_until=until, snoozed=checks)
        return snoozed, Snoozed(user, until, missed)

    require_an_end(length)
    with context.store.read() as tx:
        incidents = named_by(tx, token)
    for domain, holder in {(each.domain, each.attention.holder) for each in incidents}:
        if holder != user:
            require_responder(context, domain, user, directory, "snooze this")
    _answer(context, token, put_off, "")


def unsnooze(context: Context, token: str, user: str, directory: Directory) -> None:
    def wake(tx: Transaction, incident: Incident) -> tuple[Attention, Event] | None:
        if not incident.attention.snoozed_until:
            return None
        return structs.replace(_awake(incident.attention), last_call=tx.now), Unsnoozed(user)

    _require_member(user, directory)
    _answer(context, token, wake, "This is not snoozed.")


def require_an_end(length: timedelta) -> None:
    if length > LONGEST_SILENCE:
        raise Mistake(f"Nothing is silenced for more than {format_duration(LONGEST_SILENCE)}.")


def require_responder(
    context: Context, domain: str, user: str, directory: Directory, to_do: str
) -> None:
    """Where a domain names nobody, every member of the workspace answers for it."""
    named = context.domain(domain)
    own: Sequence[str] = (*named.on_call, *named.approvers)
    allowed = tuple(dict.fromkeys((*own, *named.escalate_to, *context.admins)))
    if not (directory.is_among(user, allowed) if own else directory.is_member(user)):
        raise Refusal(f"Only someone on call, an approver or an admin can {to_do}.", ask=own)


def _require_member(user: str, directory: Directory) -> None:
    if not directory.is_member(user):
        raise Refusal("Headwater answers only members of its own workspace.")


def _awake(attention: Attention) -> Attention:
    return structs.replace(attention, snoozed_until=None, snoozed=())


def _answer(context: Context, token: str, answer: _Answer, otherwise: str) -> None:
    with context.store.write() as tx:
        changes = [(each, change) for each in named_by(tx, token) if (change := answer(tx, each))]
        if not changes:
            raise Refusal(otherwise)
        for incident, (attention, event) in changes:
            history.record(tx, context, records.set_attention(tx, incident, attention), event)
            reminders.review(tx, context, incident.id)


def named_by(tx: Transaction, token: str) -> list[Incident]:
    ids = dict.fromkeys(int(id) for id in token.split() if id.isdecimal() and len(id) < 10)
    named = [each for id in ids if (each := records.find(tx, id))]
    found = [each for each in named if each.state.is_open]
    if token.startswith("all "):
        under = (each for id in ids for each in records.in_outage(tx, id))
        found = [each for each in under if each.state.is_open and not each.state.is_held]
    if not found:
        raise Refusal(f"This {named[0].noun if named else 'incident'} is no longer open.")
    return found
