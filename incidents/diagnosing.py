"""The loop's third stage, with its bounds: how long probes may take, and how often they run."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from msgspec import structs

from core.digests import digest
from core.schedules import Every
from incidents import causes, errands, grouping, lessons, plans, proposals, strays
from incidents.attention import reminders, storms
from incidents.context import Context
from incidents.inquiry import Found, Inquiry, Jobs
from incidents.model import Incident, State
from incidents.stored import records
from incidents.tasks import Investigate
from store import jobs

# An open incident is swept every few minutes, but probed anew only this often, or on a change.
_PROBING = Every(timedelta(hours=1))
_INCIDENTS_WAITED_FOR = 3  # However many break at once, cards wait this many times the patience.


@dataclass
class Diagnosing:
    context: Context
    patience: timedelta
    afresh: bool = False
    """Whether to disregard what earlier probes found."""
    asked: Jobs | None = None
    """What the sweep has heard of jobs already."""
    _found: dict[int, tuple[Inquiry, Found]] = field(default_factory=dict)

    def diagnose(self, incidents: Iterable[Incident]) -> None:
        context, asked = self.context, self.asked or Jobs(self.context.systems)
        end = time.monotonic() + self.patience.total_seconds() * _INCIDENTS_WAITED_FOR
        for incident in incidents:
            self._diagnose(incident, asked, end)
            for part in self._split(incident):
                self._diagnose(part, asked, end)
        if self._found:
            with context.store.write() as tx:
                grouping.merge_by_cause(
                    tx, context, {id: f.cause for id, (_, f) in self._found.items()}
                )

    def propose(self, incidents: Collection[Incident]) -> None:
        if not all(each.diagnosis for each in incidents):
            with self.context.store.write() as tx:
                storms.gather(tx, self.context)
        end = time.monotonic() + self.patience.total_seconds()
        for incident in (each for each in incidents if each.id in self._found):
            inquiry, found = self._found[incident.id]
            inquiry = replace(inquiry, incident=incident, deadline=end)
            diagnosis = plans.draft(inquiry, found)
            diagnosis = structs.replace(
                diagnosis,
                errands=(*errands.holds(inquiry, diagnosis), *found.errands),
                lesson=lessons.recall(self.context, incident, found.cause),
                stakes=reminders.stakes(self.context, incident, found.cause),
            )
            with self.context.store.write() as tx:
                now = records.get(tx, incident.id)
                # Whoever has changed it meanwhile will diagnose it too.
                if (now.state, now.subjects) == (incident.state, incident.subjects):
                    proposals.propose(tx, self.context, now, diagnosis)
                    errands.ask(tx, self.context, records.get(tx, now.id), diagnosis.errands)
                if inquiry.unfinished:
                    key = f"investigate {incident.id} {self._basis(incident)}"
                    watch = self.context.watches.get(incident.subject)
                    job = Investigate(incident.id, watch.system if watch else None)
                    jobs.enqueue(tx, job, key=key)

    def _diagnose(self, incident: Incident, asked: Jobs, end: float) -> None:
        context, deadline = self.context, min(end, time.monotonic() + self.patience.total_seconds())
        notebook = context.notebooks.open(incident.id, self._basis(incident), afresh=self.afresh)
        inquiry = Inquiry(context, incident, asked, context.store.clock(), deadline, notebook)
        if found := causes.diagnose(inquiry):
            self._found[incident.id] = inquiry, found

    def _split(self, incident: Incident) -> list[Incident]:
        """One cause, one card. Returns the incidents that this one has become, if several."""
        if incident.state is not State.OPEN or incident.id not in self._found:
            return []
        inquiry, found = self._found[incident.id]
        if not (others := strays.find(inquiry, found.cause)):
            return []
        with self.context.store.write() as tx:
            now = records.get(tx, incident.id)
            if (now.state, now.failures) != (incident.state, incident.failures):
                return []
            return grouping.split(tx, self.context, incident, others)

    def _basis(self, incident: Incident) -> str:
        hour = _PROBING.latest(self.context.store.clock())
        own = [  # Each stream that a replaced table broke gets a step of its own.
            f.check
            for f in incident.failing
            if f.subject == incident.subject or f.result.verdict.footing
        ]
        manifests = [project.generated_at for project in self.context.watches.origin.projects]
        return digest(own, manifests, hour)
