"""After a run, measure the broken interval and everything downstream. Green is not enough."""

from collections import Counter
from datetime import timedelta

from checks.quality import Standing
from checks.results import CheckId, Result, Status
from incidents import closing, errands, lessons, loop, proposals, recovery, run_credits
from incidents.authority import promotions
from incidents.context import Context
from incidents.events import StillWrong, Unverifiable, Verified
from incidents.model import Incident, Request, State, Wish
from incidents.stored import history, records
from incidents.tasks import Verify
from store.database import Transaction
from store.jobs import Later

_LONGEST_WAIT = timedelta(minutes=10)  # Between tries, while the warehouse cannot be read.
MOST_PASSES_KEPT = 1000  # The rest are counted, since an incident's entries are read at each look.


def verify(context: Context, job: Verify) -> None:
    with context.store.read() as tx:
        request = records.get_request(tx, job.request_id)
        incident = _awaiting(tx, request)
    if not incident:
        return None
    subjects = dict.fromkeys(context.at_stake(incident.touched, request.plan))
    results = loop.sweep(context, subjects, repairing=incident.id)
    results = [result for result in results if result.subject in subjects]
    wished = recovery.recheck_wished(context, incident)

    with context.store.write() as tx:
        if not (incident := _awaiting(tx, request)):
            return None
        unwell = [result.check for result in results if result.status is not Status.PASS]
        passed_before = records.passed_at_approval(tx, incident.id, unwell)
        wrong, unknown = _shortfalls(incident, passed_before, results, wished)
        if wrong:
            incident = records.transition(tx, incident, State.OPEN)
            event = StillWrong(wrong, job.green, request.to_tell, bool(incident.failing))
            history.record(tx, context, incident, event)
            promotions.discredit(tx, context, incident, request)
            if incident.failing or incident.wish:
                return proposals.keep_request_current(tx, context, incident)
            return closing.recover(tx, context, incident, _holding(tx, wrong))
        if not unknown:
            incident = records.transition(tx, incident, State.VERIFIED)
            history.record(tx, context, incident, _verified(incident, results, wished))
            run_credits.expect(tx, context, incident)
            promotions.credit(tx, context, incident, request)
            if incident.diagnosis and not incident.wish:
                lessons.leave(tx, context, incident, incident.diagnosis.cause, request.plan)
            return errands.release(tx, context, incident, is_verified=True)
        history.record_once(tx, context, incident, Unverifiable(request.id, unknown))
    raise Later(min(max(tx.now - job.since, context.poll), _LONGEST_WAIT))


def _awaiting(tx: Transaction, request: Request) -> Incident | None:
    incident = records.get(tx, request.incident_id)
    return incident if incident.state is State.VERIFYING and incident.request == request else None


def _verified(incident: Incident, results: list[Result], wished: tuple[Result, ...]) -> Verified:
    own = {failure.check for failure in incident.failures}
    others = [result for result in results if result.check not in own]
    passes = [each.check for each in others if Standing.of(each) is Standing.PASSING]
    counted = passes[MOST_PASSES_KEPT:]
    left_out = set(counted)
    kept = tuple(result for result in others if result.check not in left_out)
    return Verified(incident.failures, kept, wished, Counter(each.subject for each in counted))


def _holding(tx: Transaction, results: tuple[Result, ...]) -> list[int]:
    """The open incidents that these results' failures are part of."""
    checks = {result.check for result in results}
    return [i.id for i in records.all_open(tx) if any(f.check in checks for f in i.failing)]


def _shortfalls(
    incident: Incident,
    passed_before: set[CheckId],
    results: list[Result],
    wished: tuple[Result, ...],
) -> tuple[tuple[Result, ...], tuple[Result, ...]]:
    """The results that show wrong data, and those that show nothing where they have to."""
    must_pass = passed_before | {failure.check for failure in incident.failures}
    must_pass.update(r.check for r in results if incident.wish and _fails_in(r, incident.wish))
    short = {r.check: r for r in results if r.check in must_pass and r.status is not Status.PASS}
    short |= {failure.check: failure.doubt or failure.result for failure in incident.failing}
    short |= {result.check: result for result in results if result.status is Status.BUILDING}
    short |= {r.check: r for r in wished if r.status is not Status.PASS}
    unknown = tuple(r for r in short.values() if r.status in (Status.ERROR, Status.BUILDING))
    return tuple(result for result in short.values() if result not in unknown), unknown


def _fails_in(result: Result, wish: Wish) -> bool:
    return result.subject in wish.tables and result.status in (Status.FAIL, Status.ERROR)
