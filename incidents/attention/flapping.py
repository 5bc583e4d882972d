"""A check that comes and goes keeps one card, which then stays open until it has settled."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from checks.watches import named
from core.clock import format_moment
from incidents.attention import reminders
from incidents.context import Context
from incidents.events import Expired, Relapsed, Reopened
from incidents.model import Failure, Incident, State
from incidents.stored import history, records
from incidents.stored.history import Happening
from store.database import Transaction


def reopen(tx: Transaction, context: Context, domain: str, failure: Failure) -> Incident | None:
    """The incident that this check left by itself a short while ago, if there is one."""
    lately = tx.now - context.domain(domain).settles_in
    own = records.closed_since(tx, lately, subject=failure.subject, state=State.RECOVERED)
    for incident in reversed(own):
        had_it = any(each.check == failure.check for each in incident.failures)
        if had_it and incident.diagnosis:
            records.save_failures(tx, incident.id, [failure])
            records.transition(tx, incident, State.OPEN)
            attention = structs.replace(
                incident.attention,
                is_flapping=True,
                is_acknowledged=False,
                was_repairing=False,
                last_call=tx.now,
            )
            records.set_attention(tx, incident, attention)
            incident = records.get(tx, incident.id)
            # Where there is a plan, the request for it calls people.
            is_asked = incident.plan and context.domain(domain).acts
            tell = () if is_asked else reminders.first_to_call(context, incident)
            history.record(tx, context, incident, Reopened(failure.result, tell))
            return incident
    return None


def has_lapsed_unheard(past: Sequence[Happening]) -> bool:
    """Whether its request expired while it passed, escalated to nobody. That counts only once."""
    events = [each.event for each in past]
    is_unheard = any(isinstance(each, Expired) and not each.escalated_to for each in events)
    return is_unheard and not any(isinstance(each, Relapsed) for each in events)


def until_settled(context: Context, incident: Incident, failure: Failure, now: datetime) -> Failure:
    """A failure that has just been found mended, as it stands if its incident is flapping."""
    if not (failure.mended and incident.attention.is_flapping):
        return failure
    settled = failure.result.measured_at + context.domain(incident.domain).settles_in
    if now >= settled:
        return failure
    passing = failure.mended[-1]
    message = (
        f"{named(failure.subject)} passes just now, but it comes and goes. "
        f"This closes if it stays well until {format_moment(settled)}"
    )
    doubt = structs.replace(passing, verdict=structs.replace(passing.verdict, message=message))
    return structs.replace(failure, doubt=doubt, mended=())
