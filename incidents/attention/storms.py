"""Many incidents at once become one summary. Their cards go into its thread."""

from collections import defaultdict
from datetime import timedelta

from msgspec import structs

from incidents import reach
from incidents.attention import reminders
from incidents.context import Context
from incidents.model import Incident, State
from incidents.stored import records
from store.database import Transaction

# Tables on different schedules find one outage minutes apart.
_AT_ONCE = timedelta(minutes=15)


def gather(tx: Transaction, context: Context) -> None:
    """Call it once those of one cause are merged, and before any of them has a card."""
    recent: dict[tuple[str, bool], list[Incident]] = defaultdict(list)
    for incident in records.all_open(tx):
        if tx.now - incident.opened_at <= _AT_ONCE:
            recent[incident.domain, incident.is_about_credits].append(incident)
    for (domain, _), incidents in recent.items():
        new = [each for each in incidents if not (each.diagnosis or each.outage)]
        going = next((each.storm for each in incidents if each.storm), None)
        is_many = len(incidents) >= context.domain(domain).summarise_from and len(new) > 1
        if storm := going or (new[0].id if is_many else None):
            for each in new:
                records.set_outage(tx, each, storm)
                records.set_attention(tx, each, structs.replace(each.attention, is_in_storm=True))


def called(context: Context, name: str) -> tuple[str, ...]:
    """Whom a summary mentions. It is posted before all are weighed, and an edit calls nobody."""
    domain = context.domain(name)
    everyone = (*domain.on_call, *domain.approvers, *domain.severities.major.mention)
    return tuple(dict.fromkeys(everyone))


def left_out(context: Context, incident: Incident) -> tuple[str, ...]:
    """Whom its severity or its consumers call for, and neither the summary nor a hold does."""
    if incident.state is not State.OPEN or not incident.diagnosis:
        return ()
    reached = [each.node for each in reach.of(context.watches, incident)]
    owners = [owner for node in reached if node.is_consumer for owner in node.owners]
    asked = [owner for errand in incident.diagnosis.errands for owner in errand.owners]
    told = {*called(context, incident.domain), *asked}
    due = dict.fromkeys((*reminders.called(context, incident), *owners))
    return tuple(person for person in due if person not in told)
