"""A wave as a chore: one card while its tables move, and a sign-off that needs parity."""

from collections.abc import Mapping

from msgspec import Struct

from connectors.systems import Systems
from core.digests import digest
from core.errors import Mistake
from core.settings import choose, unknown
from core.wording import count, quote
from incidents.chores import finding
from incidents.chores.topic import Finding, Inspection, Inspector, Sight
from incidents.context import Context
from incidents.migrations import moves
from incidents.migrations.comparing import compare
from incidents.migrations.report import Report, SignOff, names
from incidents.migrations.settings import WaveSettings
from incidents.model import Cause, Chore, Diagnosis, Incident, Outcome, State
from incidents.settings import Domain
from incidents.steps import TIME_TO_ACT, OwnerStep, Plan
from incidents.stored import records
from store.database import decode, encode

_MOST_OBJECTIONS = 3


class _Facts(Struct, frozen=True):
    tables: str
    """A digest of their list."""
    proof: str = ""


class Wave(Inspector):
    kind = "migration"

    def __init__(
        self, key: str, settings: WaveSettings, systems: Systems, domains: Mapping[str, Domain]
    ) -> None:
        self.key, self.name = key, f"wave.{key}"
        self.source, self.target = settings.source, settings.target
        self.domain = choose("domain", settings.domain, domains)
        self.schedule = settings.schedule(domains[self.domain].timezone)
        self._signers = settings.owner or domains[self.domain].approvers
        self._moves = moves.bind(settings, systems.warehouses)
        self._tables = digest(sorted(move.identity for move in self._moves))
        self._terms = digest(sorted((m.identity, repr(m.terms)) for m in self._moves))
        self.fingerprint = digest(self._terms, self.domain, self._signers)

    def reconcile(self, context: Context) -> Report | SignOff:
        """Compare it now, and bring its card up to date. Raises `OutsideError`."""
        if signed := self._sign_off(context):
            return signed
        report = self._compare(context)
        with context.store.write() as tx:
            finding.review(tx, context, self.name, [self._finding(report)], report.measured_at)
        return report

    def inspect(self, context: Context) -> Inspection:
        if signed := self._sign_off(context):
            return Inspection(f"Wave {quote(self.key)} was {signed.summary}")
        report = self._compare(context)
        return Inspection(f"Wave {quote(self.key)} has {report.tally}", [self._finding(report)])

    def objection(self, context: Context, incident: Incident) -> str | None:
        report = self.reconcile(context)
        if isinstance(report, SignOff) or not report.short:
            return None
        said = " ".join(each.sentence() for each in report.short[:_MOST_OBJECTIONS])
        return f"The wave is no longer at parity, measured just now: {report.tally}. {said}"

    def look(self, context: Context, incident: Incident, step: int) -> Sight:
        """The approval is the whole step, and `objection` has just measured for it."""
        assert incident.chore
        return Sight(True, decode(incident.chore.facts, _Facts).proof)

    def _compare(self, context: Context) -> Report:
        began = context.store.clock()
        return Report(self.source, self.target, compare(self._moves), began)

    def _sign_off(self, context: Context) -> SignOff | None:
        """It holds for the list of tables that it was given for."""
        with context.store.read() as tx:
            last = next(iter(records.chores(tx, self.name, self.key)), None)
        if not (last and last.chore and last.request and last.state is not State.CLOSED):
            return None
        decision, facts = last.request.decision, decode(last.chore.facts, _Facts)
        if not (decision and decision.outcome is Outcome.APPROVED and facts.tables == self._tables):
            return None
        return SignOff(last.id, decision.by or "", decision.at, facts.proof)

    def _finding(self, report: Report) -> Finding:
        title = f"Wave {quote(self.key)}, from {quote(self.source)} to {quote(self.target)}"
        facts = _Facts(self._tables, "" if report.short else report.proof)
        chore = Chore(self.name, self.key, title, encode(facts), outlasts_rejection=True)
        evidence = report.evidence
        # The thread is given evidence again only when the worst tables are others.
        origin = digest(sorted(each.sql for each in evidence if each.sql))
        cause = Cause(self.kind, None, report.summary, evidence, origin)
        if report.short:
            plan, advice = None, f"Sign-off waits for parity in {names(report.short)}."
        else:
            plan, advice = self._plan(), None
        diagnosis = Diagnosis(cause, plan, advice, notes=tuple(report.lines))
        return Finding(chore, self.domain, (), diagnosis)

    def _plan(self) -> Plan:
        """The digest is in its hash, so other tables or a looser tolerance void the buttons."""
        tables, terms = count(len(self._moves), "table"), quote(self._terms[:8])
        summary = f"Sign off the move of {tables}, compared on terms {terms}"
        step = OwnerStep(summary, approvers=self._signers, deadline=TIME_TO_ACT)
        return Plan(self.domain, (step,))


def waves(context: Context, typed: str | None) -> list[Wave]:
    """The one that is named, or else all."""
    known = {each.key: each for each in context.topics.values() if isinstance(each, Wave)}
    if not known:
        raise Mistake("No wave is set up. List its tables under `migrations` in headwater.yml.")
    if not typed:
        return list(known.values())
    alike = [wave for key, wave in known.items() if key.casefold() == typed.casefold()]
    if typed not in known and len(alike) != 1:
        raise Mistake(unknown("wave", typed, known))
    return [known.get(typed) or alike[0]]
