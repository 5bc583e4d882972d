"""Which domain's channel an incident's card is in."""

from collections.abc import Iterable

from incidents.context import Context
from incidents.notices import TroubleNotice, notify
from incidents.stored import records
from incidents.sweeping import troubles
from store import jobs
from store.database import Transaction


def domains(context: Context, subjects: Iterable[str]) -> list[str]:
    """The subjects' domains, in their order. One that posts nothing counts only if none posts."""
    names = [context.watches[name].domain for name in subjects if name in context.watches]
    return [name for name in names if context.domain(name).posts] or names


def follow_the_configuration(tx: Transaction, context: Context) -> None:
    """Move each incident whose domain is renamed, silent, or no longer that of its tables."""
    for incident in records.all_open(tx):
        fitting = domains(context, [incident.subject, *incident.touched])
        if fitting and incident.domain not in fitting:
            notify(tx, context, records.set_domain(tx, incident, fitting[0]))


def refresh(tx: Transaction, context: Context) -> None:
    """Show all that is open again, since its channel may be another now: after shadow mode, say."""
    for incident in records.all_open(tx, with_wishes=True):
        notify(tx, context, incident)
    for trouble in troubles.all_open(tx):
        notice = TroubleNotice(trouble.id)
        if context.domain(trouble.domain).posts and not jobs.is_waiting(tx, notice):
            jobs.enqueue(tx, notice)
