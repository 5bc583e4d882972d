"""Take a check's result from dbt where dbt has just measured it, so that no table is scanned twice.

A result that is missing, skipped, stale or from elsewhere is simply not used, and Headwater
measures for itself, as it does whenever a person asks. A posted result waits in its check's
memory.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

import msgspec

from checks.dbt.base import DbtCheck, Outcome
from checks.past import Past
from checks.results import CheckId, Result, Status
from checks.tolerance import tolerate
from checks.watches import TableWatch, Watch
from checks.watchlist import Watchlist
from incidents.context import Context
from incidents.stored import latest, pasts, records
from lineage.dbt.runs import DbtRun, NodeResult, usable_run
from store.database import Transaction

# A result is stale after one period of its table's schedule. It takes a while to arrive, though.
_SHORTEST_LIFE = timedelta(minutes=10)
_CLOCK_SKEW = timedelta(minutes=1)  # A result from further ahead would outrank every later one.


def dbt_checks(watches: Iterable[Watch]) -> dict[str, tuple[CheckId, DbtCheck]]:
    """By dbt's unique id."""
    return {
        check.origin: (id, check)
        for watch in watches
        if isinstance(watch, TableWatch)
        for id, check in watch.checks.items()
        if isinstance(check, DbtCheck)
    }


def outcomes(
    watches: Watchlist, run: DbtRun, now: datetime, target: str | None = None
) -> dict[CheckId, Outcome]:
    """What a run found of the watched checks. `target` is its own, if the run does not say."""
    if not run.met_the_data:
        return {}
    checks, found = dbt_checks(watches.values()), {}
    target = run.args.target or target
    for result in run.results:
        id, check = checks.get(result.unique_id, (None, None))
        at = run.time_of(result)
        if id is None or check is None or at is None or at > now + _CLOCK_SKEW:
            continue
        if (target and check.target and target != check.target) or _is_elsewhere(result, check):
            continue
        failures = result.failures if isinstance(result.failures, int | float) else None
        found[id] = Outcome(at, result.status.lower(), failures, result.max_loaded_at)
    return found


def keep(tx: Transaction, posted: Mapping[CheckId, Outcome]) -> None:
    held = pasts.of(tx, {id.subject for id in posted})
    pasts.remember(
        tx,
        {
            id: msgspec.json.encode(outcome).decode()
            for id, outcome in posted.items()
            if (earlier := held.get(id, Past()).recall(Outcome)) is None or earlier.at <= outcome.at
        },
    )


def touched(watches: Watchlist, run: DbtRun) -> list[str]:
    """The tables that a run built or tested, or should have."""
    checks, nodes = dbt_checks(watches.values()), watches.graph.nodes
    names = []
    for id in (result.unique_id for result in run.results if run.met_the_data):
        if id in checks:
            names.append(checks[id][0].subject)
        elif id in nodes and (watch := watches.at(nodes[id])):
            names.append(watch.name)
    return list(dict.fromkeys(names))


def unused(context: Context, names: Collection[str]) -> list[Result]:
    """The results for these tables that are news. Each serves once, and then Headwater looks."""
    return [
        result
        for result, last in _current(context, names)
        if last is None or last.measured_at < result.measured_at
    ]


def irreplaceable(context: Context, names: Collection[str]) -> list[Result]:
    """The results of the checks that only dbt can measure."""
    checks = dbt_checks(context.watches[name] for name in names if name in context.watches)
    unrun = {id for id, check in checks.values() if check.obstacle}
    subjects = {id.subject for id in unrun}
    return [result for result in unused(context, subjects) if result.check in unrun]


def standing(context: Context, names: Collection[str]) -> set[CheckId]:
    """The checks whose latest result is dbt's, and recent enough to stand for a tick."""
    return {
        result.check
        for result, last in _current(context, names)
        if last and last.measured_at == result.measured_at
    }


def _current(context: Context, names: Collection[str]) -> list[tuple[Result, Result | None]]:
    """dbt's results that are not stale, each with its check's latest."""
    watches, now = context.watches, context.store.clock()
    projects = [project for project in watches.origin.projects if project.settings.tests]
    checks = dbt_checks(watches[name] for name in names if name in watches) if projects else {}
    if not checks:
        return []
    files = [file for each in projects for file in each.result_files]
    beside = [outcomes(watches, run, now) for run in map(usable_run, files) if run]
    with context.store.read() as tx:
        past, last = pasts.of(tx, names), latest.results(tx, names)
        repairs = _under_repair(tx, watches)
    current = []
    for id, check in checks.values():
        own, watch = past.get(id, Past()), watches[id.subject]
        found = filter(None, (own.recall(Outcome), *(each.get(id) for each in beside)))
        outcome = max(found, key=lambda each: each.at, default=None)
        if outcome is None or not (verdict := check.reported(id.subject, outcome, now)):
            continue
        is_stale = now - outcome.at > max(_period(watch, now), _SHORTEST_LIFE)
        if not check.obstacle:
            # An accepted failure is held against a figure, and dbt gives no rate.
            compares = verdict.value is not None or not own.acceptances
            counts, at = compares and not is_stale and id.subject not in repairs, outcome.at
        else:  # Only dbt can measure it, so a failure stands until dbt says otherwise.
            is_new = not is_stale and outcome.at >= repairs.get(id.subject, outcome.at)
            counts, at = is_new or verdict.status is Status.FAIL, now
        if counts:
            result = Result(id, tolerate(check, verdict, own), at, watch.fingerprint)
            current.append((result, None if check.obstacle else last.get(id)))
    return current


def _under_repair(tx: Transaction, watches: Watchlist) -> dict[str, datetime]:
    """Since when each table is. A test in the middle of a run says nothing of how it ends."""
    return {
        name: incident.request.decision.at
        for incident in records.all_open(tx)
        if incident.state.is_held and incident.request and incident.request.decision
        for name in watches.with_downstream(incident.touched)
    }


def _period(watch: Watch, now: datetime) -> timedelta:
    return watch.schedule.next(now) - watch.schedule.latest(now)


def _is_elsewhere(result: NodeResult, check: DbtCheck) -> bool:
    """Whether the test's SQL shows that it read another schema or database."""
    if not (result.compiled_code and check.relation):
        return False
    relation, sql = (re.sub(r'["`]', "", each) for each in (check.relation, result.compiled_code))
    return not re.search(rf"(?<![\w.]){re.escape(relation)}(?!\w)", sql, re.IGNORECASE)
