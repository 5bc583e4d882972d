"""Have a diff merged, and wait until it is deployed. Headwater itself never merges."""

from contextlib import suppress
from datetime import timedelta

from connectors.github_project import ProjectSettings, PullRequest
from core.errors import OutsideError
from incidents.events import StepAsked, StepClaimed, StepDoubted
from incidents.model import Proof
from incidents.repairs import deployment, pull_requests, readiness
from incidents.repairs.deployment import Deployed
from incidents.repairs.diffs import Conflict
from incidents.repairs.turn import Turn
from incidents.steps import MergeStep
from incidents.stored import history
from store.jobs import Later

_PATIENCE = timedelta(minutes=5)  # With GitHub, before people are asked to apply the diff.


class MergeTurn(Turn[MergeStep]):
    def take(self) -> None:
        asked, claim = self.recorded(StepAsked) or self._own_up(), self.recorded(StepClaimed)
        if not asked:
            self.require_clearance()
        live = deployment.deployed(self.context.watches, self.step)
        if not (asked or (live and live.is_as_drafted)):
            self.end_if_healed(afresh=True)
            if reason := readiness.lapse(self.context, self.request.plan, self.step):
                return self.stop(reason, blocked=True)
            self._ask()
            self.wait()

        pull = self._pull_request() if asked and asked.pull_request else None
        if live:
            is_ours = live.is_as_drafted or bool(claim or (pull and pull.merged_at))
            if self._judge(live, is_ours=is_ours, by=claim.by if claim else None):
                return None
        if claim:
            return self.done(None, claim.by)
        if pull and pull.is_abandoned:
            return self.stop("Its pull request was closed without being merged.")
        self.end_if_healed()
        self.wait()

    def _own_up(self) -> StepAsked | None:
        """Tell of a pull request that a try which was cut off has opened, whatever became of it."""
        if self.job.step not in self.request.approved or not (pull := self._pull_request()):
            return None
        with self.context.store.read() as tx:
            earlier = history.events(tx, self.request.incident_id, StepAsked)
        if any(each.pull_request == pull.html_url for each in earlier):
            return None  # An earlier approval's.
        self.record(asked := StepAsked(*self.place, self.step, pull.html_url))
        return asked

    def _ask(self) -> None:
        url = hitch = None
        if github := self._github:
            with self.context.store.read() as tx:
                incident = self.incident(tx)
            try:
                url = pull_requests.open_one(github, incident, self.request, self.step).html_url
            except (OutsideError, Conflict) as error:
                may_pass = isinstance(error, OutsideError) and error.fault.passes
                if may_pass and tx.now - self.job.since < _PATIENCE:
                    raise Later(self.context.poll) from None
                hitch = f"No pull request was opened. {error}"
        self.record(StepAsked(self.request.id, self.job.step, self.step, url, hitch))

    def _judge(self, live: Deployed, *, is_ours: bool, by: str | None) -> bool:
        """Whether the step has ended. What is live is proved again, since it may be altered."""
        from incidents.proof import Disproof, Unprovable, prove

        doubt = self.recorded(StepDoubted)
        if doubt and doubt.version == live.version:
            return False
        with self.context.store.read() as tx:
            incident = self.incident(tx)
        found: Proof | Disproof | None = None
        try:
            with suppress(Unprovable):
                if live.compiled:
                    drafted = incident.diagnosis.proof if incident.diagnosis else None
                    found = prove(
                        self.context,
                        incident,
                        live.compiled,
                        keeps_rows=self.step.keeps_rows,
                        in_part=bool(drafted and drafted.is_partial),
                    )
        except OutsideError:
            self.wait()

        if isinstance(found, Disproof) and is_ours:
            self.stop(f"It is live, but as it was merged it does not prove out. {found.reason}")
        elif isinstance(found, Proof) or (found is None and is_ours):
            how = "the change" if live.is_as_drafted else "another change to the same models"
            self.done(f"the production manifest shows {how}", by, found)
        else:
            reason = "the models have changed in production, but not so that it mends the data"
            self.record(StepDoubted(self.request.id, self.job.step, reason, (), live.version))
            return False
        return True

    def _pull_request(self) -> PullRequest | None:
        with suppress(OutsideError):  # The manifest, or a person, can tell all the same.
            return pull_requests.find(self._github, self.request) if self._github else None
        return None

    @property
    def _github(self) -> ProjectSettings | None:
        project = deployment.project_of(self.context.watches, self.step)
        return project.settings.github if project else None
