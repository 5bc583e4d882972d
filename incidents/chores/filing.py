"""Open a chore, and keep its card and its request true to what is known."""

from incidents import proposals
from incidents.chores.topic import Finding
from incidents.context import Context
from incidents.events import Diagnosed, Wished
from incidents.model import Incident, Wish
from incidents.notices import notify
from incidents.stored import history, records
from store.database import Transaction

_ITSELF = "Headwater"


def file(
    tx: Transaction, context: Context, finding: Finding, *, by: str | None = None, reason: str = ""
) -> Incident:
    """No other of its topic and key may be open. Without `by`, Headwater has found it."""
    chore, diagnosis = finding.chore, finding.diagnosis
    wish = Wish(by or _ITSELF, finding.tables, None, reason, chore, is_found=by is None)
    incident = records.create(tx, next(iter(finding.tables), chore.topic), finding.domain, wish)
    incident = records.set_diagnosis(tx, incident, diagnosis)
    history.record(tx, context, incident, Wished(wish))
    if diagnosis.cause.evidence:
        history.record(tx, context, incident, Diagnosed(diagnosis.cause))
    if plan := proposals.offer(context, incident):
        proposals.ask(tx, context, incident, plan, with_card=True, by=by)
    return records.get(tx, incident.id)


def revise(tx: Transaction, context: Context, incident: Incident, finding: Finding) -> None:
    """For one that is not under way. A different plan voids the old buttons."""
    if (incident.chore, incident.domain) != (finding.chore, finding.domain):
        incident = records.set_domain(tx, incident, finding.domain)
        incident = records.set_chore(tx, incident, finding.chore)
        notify(tx, context, incident)
    proposals.propose(tx, context, incident, finding.diagnosis)
