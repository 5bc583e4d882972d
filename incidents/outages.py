"""After an outage, a domain's incidents share one recovery plan, and one click approves it.

Each keeps its own request, so the click is still an approval of each exact plan. `repairs.queue`
runs them in the order that is shown.
"""

from dataclasses import dataclass
from datetime import datetime

from incidents import tiers
from incidents.attention import storms
from incidents.authority import clearance
from incidents.authority.provisos import Proviso
from incidents.context import Context
from incidents.model import Incident, State
from incidents.notices import notify
from incidents.stored import records
from incidents.tiers import Leg
from store.database import Transaction

# Their requests' ids have to fit into one button. The rest come up once these are decided.
_MOST_AT_ONCE = 100


@dataclass(frozen=True)
class Outage:
    domain: str
    incidents: list[Incident]
    waiting: list[Incident]
    """For an approval, which the button gives."""
    lapsed: list[Incident]
    """Their requests have come to nothing, and can be made again."""
    plan: list[list[Leg]]
    """For those that wait or are under way."""
    provisos: list[Proviso]
    at_once: int
    called: tuple[str, ...]
    """Where it stands for cards that mention nobody."""

    @property
    def is_storm(self) -> bool:
        return any(each.storm for each in self.incidents)


def gather(tx: Transaction, context: Context, incident: Incident) -> None:
    """Add an incident that has just been asked about to the outage that it seems a part of."""
    if incident.outage or not _can_share(incident):
        return
    domain = context.domain(incident.domain)
    peers = [
        each
        for each in records.all_open(tx)
        if each.domain == incident.domain and tx.now - each.opened_at < domain.approval_expires
    ]
    loose = [each for each in peers if not each.outage and _can_share(each)]
    going = (p.outage for p in peers if p.outage and (p.waiting or p.state is not State.OPEN))
    is_many = len(loose) >= context.dispatch.share_from
    if outage := next(going, loose[0].id if is_many else None):
        for each in loose:
            notify(tx, context, records.set_outage(tx, each, outage))


def get(tx: Transaction, context: Context, id: int) -> Outage:
    incidents = [each for each in records.in_outage(tx, id) if each.state is not State.MERGED]
    domain = records.get(tx, id).domain
    unsigned = {
        each.id: clearance.unmet_provisos(context, each.request, tx.now)
        for each in incidents
        if each.request and (_can_share(each) or each.state.is_under_way)
    }
    planned = [each for each in incidents if each.id in unsigned]
    waiting = [each for each in planned if each.waiting or unsigned[each.id]][:_MOST_AT_ONCE]
    is_raging = any(each.storm and each.state.is_open for each in incidents)
    return Outage(
        domain=domain,
        incidents=incidents,
        waiting=waiting,
        lapsed=[each for each in incidents if _has_lapsed(context, each)][:_MOST_AT_ONCE],
        plan=_plan(context, waiting or planned, tx.now),
        provisos=list(dict.fromkeys(f for each in waiting for f in unsigned[each.id])),
        at_once=context.dispatch.concurrent_runs,
        called=storms.called(context, domain) if is_raging else (),
    )


def _plan(context: Context, incidents: list[Incident], now: datetime) -> list[list[Leg]]:
    return tiers.tiers([tiers.parts(context.watches, each, 0, now) for each in incidents])


def _can_share(incident: Incident) -> bool:
    """An outage leaves rows out. What needs a closer look is approved on its own card."""
    if not (incident.waiting and incident.lead and incident.lead.lacks_rows):
        return False
    plan = incident.waiting.plan
    return plan.only_reruns and not plan.refreshes_fully and plan.domain == incident.domain


def _has_lapsed(context: Context, incident: Incident) -> bool:
    is_over = incident.state is State.OPEN and incident.request and incident.request.decision
    return bool(is_over and incident.plan and context.domain(incident.plan.domain).acts)
