"""All that a person reads before deciding on a plan, and whether it is theirs to decide.

This only says what to offer. `approvals` looks again when they answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from core.errors import OutsideError
from incidents import approvals, proposals, reach
from incidents.authority import clearance, halts
from incidents.authority.announcements import Halted
from incidents.authority.provisos import Proviso
from incidents.context import Context
from incidents.directory import Directory
from incidents.events import Event
from incidents.model import Incident, Request
from incidents.steps import Plan
from incidents.stored import history
from lineage import impact
from lineage.impact import Reached


class Person:
    """Each group is looked up once, however many requests name it."""

    def __init__(self, user: str, directory: Directory) -> None:
        self.user = user
        self.is_known = True
        """Whether every look-up has been answered."""
        self._directory = directory
        self._found = {user: True}

    def is_among(self, people: Sequence[str]) -> bool:
        return self.user in people or any(map(self._is_in, people))

    def _is_in(self, name: str) -> bool:
        if name not in self._found:
            try:
                self._found[name] = self._directory.is_among(self.user, [name])
            except OutsideError:
                self._found[name] = self.is_known = False
        return self._found[name]


@dataclass(frozen=True)
class Review:
    incident: Incident
    history: Sequence[Event]
    reaches: Sequence[Reached]
    request: Request | None
    """The one that waits, or is being carried out."""
    can_decide: bool
    provisos: Sequence[Proviso]
    """Those whose approval the request still lacks."""
    halt: Halted | None
    now: datetime

    @property
    def plan(self) -> Plan | None:
        """The request's own, since that is what an approval is of."""
        return self.request.plan if self.request else self.incident.plan


def review(context: Context, incident_id: int, user: str, directory: Directory) -> Review:
    with context.store.read() as tx:
        incident, halt = approvals.open_incident(tx, incident_id), halts.in_force(tx)
        events = [each.event for each in history.of(tx, incident_id)]
    context.watches.lineage.recall(context.store)
    request, person = _live(incident), Person(user, directory)
    return Review(
        incident=incident,
        history=events,
        reaches=_reaches(context, incident),
        request=request,
        can_decide=to_decide(context, incident, person, tx.now) is not None,
        provisos=clearance.unmet_provisos(context, request, tx.now) if request else (),
        halt=halt,
        now=tx.now,
    )


def to_decide(
    context: Context, incident: Incident, person: Person, now: datetime
) -> Request | None:
    """The incident's request, if it lacks an approval that this person can give."""
    request = _live(incident)
    if not request or any(person.user in each for each in request.countersigned.values()):
        return None
    if incident.waiting and (now >= request.expires_at or not proposals.offer(context, incident)):
        return None
    if person.is_among(clearance.barred(context, request)):
        return None
    lacking = [clearance.approvers_of(context, request, step) for step in request.left]
    if person.user not in request.deciders:
        lacking += [each.approvers for each in clearance.unmet_provisos(context, request, now)]
    return request if any(map(person.is_among, lacking)) else None


def has_rejected(context: Context, token: str, user: str) -> bool:
    with context.store.read() as tx:
        return bool(approvals.rejected_by(tx, token, user))


def _reaches(context: Context, incident: Incident) -> list[Reached]:
    """Nothing fails under a rerun that was asked for. It reaches all below its tables."""
    watches = context.watches
    if incident.chore:
        return []
    if not incident.wish:
        return reach.of(watches, incident)
    nodes = [watches[name].node.id for name in incident.wish.tables if name in watches]
    return impact.downstream(watches.graph, dict.fromkeys(nodes))


def _live(incident: Incident) -> Request | None:
    return incident.request if incident.state.is_under_way else incident.waiting
