"""Put each failure in the incident of its cause, so that one cause has one card."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from checks.harm import Harm
from checks.past import Accepted, Past
from checks.results import CheckId, Result, Status
from checks.tolerance import unless_worse
from checks.watches import StreamWatch, TableWatch
from incidents import closing, recovery, routing
from incidents.attention import flapping, mutes
from incidents.context import Context
from incidents.events import Opened, Relapsed, Spread
from incidents.model import Cause, Failure, Incident, State
from incidents.notices import notify
from incidents.recovery import Rechecks
from incidents.roots import find_roots
from incidents.stored import history, pasts, records, runs
from store.database import Transaction

# A sweep reads what was accepted as it begins, and can take this long to come to its last table.
_LONGEST_SWEEP = timedelta(minutes=10)


def group(
    tx: Transaction,
    context: Context,
    results: Sequence[Result],
    rechecks: Rechecks,
    repairing: int | None,
) -> None:
    """Follow the open failures, place the new ones, and close incidents that have none left."""
    unfollowed = _follow(tx, context, results, rechecks, repairing)
    empty = [result.check for result in unfollowed if result.status is Status.NO_DATA]
    emptied = records.passed_at_approval(tx, repairing, empty) if repairing else set()
    new = [recovery.begin(r) for r in unfollowed if r.status is Status.FAIL or r.check in emptied]
    muted = mutes.muted(tx, context.watches) if new else {}
    new = [failure for failure in new if failure.subject not in muted]
    said = pasts.of(tx, {failure.subject for failure in new}) if new else {}
    new = [f for f in new if not _is_answered(context, f.result, said.get(f.check, Past()))]
    _Grouping(tx, context, new).settle()
    pasts.lapse(tx, results)
    routing.follow_the_configuration(tx, context)


def merge_by_cause(tx: Transaction, context: Context, found: Mapping[int, Cause]) -> None:
    """Join a domain's incidents that lineage keeps apart, but one job or source explains."""
    first: dict[object, Incident] = {}
    for incident in records.all_open(tx):
        cause = found.get(incident.id) or (incident.diagnosis and incident.diagnosis.cause)
        if cause and cause.is_known:
            home = first.setdefault((incident.domain, cause.identity), incident)
            if home is not incident and incident.state is State.OPEN:
                _take_in(tx, context, home, incident.failing)
                closing.merge(tx, context, incident, home)


def split(
    tx: Transaction, context: Context, incident: Incident, strays: Iterable[Sequence[Failure]]
) -> list[Incident]:
    """Give each of the `strays` an incident. Returns those and the old one, with their symptoms."""
    ids = [incident.id]
    for failures in strays:
        new = records.create(tx, incident.subject, incident.domain)
        history.record(tx, context, new, Opened(failures[0].result))
        records.save_failures(tx, new.id, failures)
        ids.append(new.id)
    _Grouping(tx, context, []).settle()
    return [each for each in records.all_open(tx) if each.id in ids]


def _follow(
    tx: Transaction,
    context: Context,
    results: Sequence[Result],
    rechecks: Rechecks,
    repairing: int | None,
) -> list[Result]:
    """Bring the open failures up to date. Returns the results of the checks that have none."""
    fresh = {result.check: result for result in results}
    for incident in records.all_open(tx):
        news = [(each, fresh.pop(each.check)) for each in incident.failing if each.check in fresh]
        if news and (incident.id == repairing or not incident.state.is_held):
            notify(tx, context, incident)
            followed = [recovery.follow(context, old, result, rechecks) for old, result in news]
            if incident.id != repairing:
                followed = [flapping.until_settled(context, incident, f, tx.now) for f in followed]
            records.save_failures(tx, incident.id, followed)
            for failure, result in news:
                if failure.is_dormant and result.status is Status.FAIL:
                    _relapse(tx, context, incident, result)
    return list(fresh.values())


def _is_answered(context: Context, result: Result, past: Past) -> bool:
    """Whether a person accepted this failure while the sweep that found it was under way."""
    if not past.acceptances:
        return False
    last = past.acceptances[-1]
    if last.kind is Accepted.IF_WORSE:
        watch = context.watches.get(result.subject)
        check = watch.checks.get(result.check) if isinstance(watch, TableWatch) else None
        return unless_worse(result.verdict, past, check).tolerated
    return result.message == last.message and result.measured_at < last.at + _LONGEST_SWEEP


def _relapse(tx: Transaction, context: Context, incident: Incident, result: Result) -> None:
    """An edit to an old card wakes nobody. But a flapping check must not wake them each time."""
    domain = context.domain(incident.domain)
    past = history.of(tx, incident.id)
    told = [h.at for h in past if isinstance(h.event, Opened | Relapsed)]
    is_news = not incident.attention.is_flapping or flapping.has_lapsed_unheard(past)
    if tx.now - max(told) >= domain.approval_expires and is_news:
        history.record(tx, context, incident, Relapsed(result, domain.approvers))


def _take_in(tx: Transaction, context: Context, home: Incident, failures: list[Failure]) -> None:
    records.save_failures(tx, home.id, failures)
    told = context.concerned([failure.result for failure in home.failures])
    concerned = context.concerned([failure.result for failure in failures])
    tell = tuple(person for person in concerned if person not in told)
    history.record(tx, context, home, Spread(tuple(failure.result for failure in failures), tell))
    if home.is_dormant and not failures[0].is_dormant:
        _relapse(tx, context, home, failures[0].result)


class _Grouping:
    def __init__(self, tx: Transaction, context: Context, new: list[Failure]) -> None:
        self.tx, self.context = tx, context
        self.incidents = records.all_open(tx)
        self.was_in = {f.check: incident for incident in self.incidents for f in incident.failing}
        self.failures = {
            failure.check: failure
            for failure in (*(f for incident in self.incidents for f in incident.failing), *new)
            if failure.subject in context.watches
        }
        self.harm = Harm(context.watches)
        self.roots = find_roots(
            {check: failure.aspect for check, failure in self.failures.items()},
            upstream=self._possible_causes,
            reaches=self._reaches,
            together=self._together,
        )

    def settle(self) -> None:
        now_in: dict[CheckId, Incident] = {}
        for (root, _), members in self._families().items():
            held = {check: holder for check in members if (holder := self._holder(check))}
            home = None if len(held) == len(members) else self._home(root, members)
            now_in |= {check: where for check in members if (where := held.get(check, home))}

        housed = defaultdict(list)
        for check in self.failures:
            housed[id(now_in[check])].append(check)
        for home in {incident.id: incident for incident in now_in.values()}.values():
            members = housed[id(home)]
            had = {failure.check for failure in home.failing}
            if arrivals := [self.failures[check] for check in members if check not in had]:
                order = self.context.watches.in_order(dict.fromkeys(c.subject for c in members))
                places = {subject: place for place, subject in enumerate(order)}
                arrivals.sort(key=lambda failure: places[failure.subject])
                _take_in(self.tx, self.context, home, arrivals)
            top = [
                check for check in members if self.roots[check].subject == check.subject
            ] or members
            if all(check.subject != home.subject for check in top):
                records.set_subject(self.tx, home, top[0].subject)
        for incident in self.incidents:
            if incident.state is State.OPEN and not housed.get(id(incident)):
                self._close(incident, now_in)

    def _families(self) -> dict[tuple[str, int | None], list[CheckId]]:
        """By the subject on top. Those of its failures that were split apart stay apart."""
        led = {root: each.id for root, each in self.was_in.items() if each.subject == root.subject}
        first = {root.subject: led[root] for root in reversed(self.roots.values()) if root in led}
        families = defaultdict(list)
        for check, root in self.roots.items():
            families[root.subject, led.get(root, first.get(root.subject))].append(check)
        return families

    def _holder(self, check: CheckId) -> Incident | None:
        """A repair keeps its failures, and answers for new ones on the tables that it rebuilds."""
        if old := self.was_in.get(check):
            return None if old.state is State.OPEN else old
        repairs = (each for each in self.incidents if each.state is not State.OPEN)
        return next((each for each in repairs if check.subject in each.touched), None)

    def _home(self, root: str, members: list[CheckId]) -> Incident:
        domain = routing.domains(self.context, [root, *(check.subject for check in members)])[0]
        top = [check for check in members if check.subject == root]
        own = [each for check in top if (each := self.was_in.get(check) or self._holder(check))]
        # An incident whose table fails in a new way, just as the old way heals, goes on.
        own += [each for each in self.incidents if each.subject == root and self._is_vacant(each)]
        if kept := [each for each in own if not self._outlived(each, root)]:
            return max(kept, key=lambda each: each.subject == root)
        if not own:
            upstream = set(self._upstream(root))
            for incident in self.incidents:
                # What breaks below a repair in progress is that repair's to answer for.
                if incident.state.is_held and not upstream.isdisjoint(incident.touched):
                    return incident
            for incident in self.incidents:
                if incident.domain == domain and self._roots_of(incident) == {root}:
                    return incident
        for check in (each for each in top if each not in self.was_in):
            if again := flapping.reopen(self.tx, self.context, domain, self.failures[check]):
                return again
        incident = records.create(self.tx, root, domain)
        history.record(self.tx, self.context, incident, Opened(self.failures[top[0]].result))
        return incident

    def _roots_of(self, incident: Incident) -> set[str]:
        """Of the failures on the incident's own subject."""
        own = (f.check for f in incident.failing if f.subject == incident.subject)
        return {self.roots[check].subject for check in own if check in self.roots}

    def _is_vacant(self, incident: Incident) -> bool:
        return incident.state is State.OPEN and not self._roots_of(incident)

    def _outlived(self, incident: Incident, root: str) -> bool:
        """Whether `root` was a symptom of a fault that has healed. After a run, it stays."""
        return (
            incident.state is State.OPEN
            and incident.subject in self._upstream(root)
            and not runs.has_any(self.tx, incident)
            and not self._roots_of(incident)
        )

    def _close(self, incident: Incident, now_in: Mapping[CheckId, Incident]) -> None:
        failing = incident.failing
        if failing and failing[0].subject == incident.subject and failing[0].check in now_in:
            closing.merge(self.tx, self.context, incident, now_in[failing[0].check])
        elif all(failure.check in now_in for failure in failing):
            heirs = sorted({now_in[failure.check].id for failure in failing})
            closing.recover(self.tx, self.context, incident, heirs)

    def _possible_causes(self, subject: str) -> list[str]:
        is_stream = isinstance(self.context.watches[subject], StreamWatch)
        return [] if is_stream else self._upstream(subject)  # A late source fails no stream.

    def _reaches(self, cause: CheckId, symptom: CheckId) -> bool:
        """An old fault keeps its symptoms. It cannot explain a new one, and must not hide it."""
        if self.failures[cause].is_dormant and not self._together(cause, symptom):
            return False
        return self.harm.shows_in(self.failures[cause].result, symptom)

    def _together(self, one: CheckId, other: CheckId) -> bool:
        return self.was_in.get(one) is self.was_in.get(other)

    def _upstream(self, subject: str) -> list[str]:
        return [watch.name for watch in self.context.watches.upstream(subject)]
