"""Prove a change: run the changed SQL as a read-only query, and apply the checks to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec import structs
from sqlglot import exp

from checks.results import CheckId, Status, Verdict
from checks.scan import Scope, count_rows
from checks.table import Unmeasurable
from checks.watches import TableWatch
from core.errors import OutsideError
from core.wording import count, quote
from incidents.context import Context
from incidents.model import Evidence, Failure, Incident, Proof
from incidents.proof import wording
from incidents.proof.inlining import Inliner, Unprovable
from incidents.proof.trial import Trial
from incidents.stored import latest, pasts

__all__ = ["Disproof", "Unprovable", "prove"]

_MOST_TABLES = 5  # Each costs about what a sweep of it does, and a build of what lies between.

_Retries = Mapping[CheckId, tuple[Scope, Verdict]]
"""What each failing check says of the table as it would be, and of which rows."""


@dataclass(frozen=True)
class Disproof:
    reason: str
    mends: bool = False
    """Whether the failure goes away, and only something else speaks against the change."""


def prove(
    context: Context,
    incident: Incident,
    changed: Mapping[str, str],
    guards: Sequence[str] = (),
    *,
    keeps_rows: bool = False,
    in_part: bool = False,
) -> Proof | Disproof:
    """What comes of building these nodes from this SQL, on their inputs as they are now.

    With `in_part`, a failure on another column may stay, if the change does nothing to it.
    Raises `Unprovable` where that cannot be tried, and `OutsideError` if the warehouse is away.
    """
    watches = context.watches
    reached = [*map(watches.graph.nodes.__getitem__, changed), *watches.graph.downstream(*changed)]
    tables = {w.name: w for node in reached if isinstance(w := watches.at(node), TableWatch)}
    failing = [each for each in incident.failing if each.subject in tables]
    if not failing:
        raise Unprovable("No failing check is on a table that it changes.")
    lead = tables[watches.in_order([each.subject for each in failing])[0]]
    inliner = Inliner(watches.graph, lead.warehouse, changed)
    others = [w for w in tables.values() if w is not lead and w.warehouse is lead.warehouse]
    with lead.warehouse.in_use():
        try:
            trial = _trial(context, inliner, lead)
            own = [each for each in failing if each.subject == lead.name]
            retries = {each.check: _retry(trial, each) for each in own}
            apart = _untouched(trial, own, retries) if in_part else []
            proof = _mend(trial, [f for f in own if f not in apart], retries, keeps_rows=keeps_rows)
            if isinstance(proof, Disproof):
                return proof
            harm = _harm(context, incident, trial) or _tripped(guards, inliner, lead)
            for watch in others[: _MOST_TABLES - 1]:
                harm = harm or _harm_below(context, incident, inliner, watch)
        except OutsideError as error:
            if error.fault.passes:
                raise
            return Disproof(f"The changed SQL does not run. {error}")
        except Unmeasurable as error:
            return Disproof(f"{str(error).rstrip('.')}.")
    if harm:
        return Disproof(harm, mends=True)
    summary = proof.summary + wording.leaves([each.result.verdict for each in apart])
    return structs.replace(proof, summary=summary, is_partial=bool(apart))


def _trial(context: Context, inliner: Inliner, watch: TableWatch) -> Trial:
    with context.store.read() as tx:
        known = pasts.of(tx, [watch.name])
    return Trial.prepare(watch, inliner, known, tx.now)


def _untouched(trial: Trial, failures: Sequence[Failure], retries: _Retries) -> list[Failure]:
    """Those of other columns that would stay exactly as they are. Never all of them."""
    same = []
    for failure in failures:
        id, (scope, after) = failure.check, retries[failure.check]
        if id.column and after.status is Status.FAIL:
            before = _answered(trial.judge(trial.as_it_is, scope, id)[id])
            same += [failure] * (before.value == after.answering(before).value)
    moved = {each.check.column for each in failures if each not in same}
    return [each for each in same if each.check.column not in moved] if moved else []


def _mend(
    trial: Trial, failures: Sequence[Failure], retries: _Retries, *, keeps_rows: bool
) -> Proof | Disproof:
    """The figures are those of the first failure. Each of the others has to end too."""
    ordered = sorted(
        failures, key=lambda f: (bool(f.result.verdict.chart), f.check.kind != "unique")
    )
    retried = [retries[failure.check] for failure in ordered]
    if staying := [after for _, after in retried if after.status is not Status.PASS]:
        return Disproof(wording.stays(staying[0]), mends=len(staying) < len(retried))

    id, (scope, after) = ordered[0].check, retried[0]
    before = _answered(trial.judge(trial.as_it_is, scope, id)[id])
    was, would_be = before.value, after.answering(before).value
    rows = trial.rows(scope)
    is_emptied = scope != trial.scope_of(ordered[0])  # The broken rows have moved, or are gone.
    if _loses_rows(id, was, *rows, keeps_rows=keeps_rows or is_emptied):
        loss = f"With it, {quote(trial.watch.name)} would lose rows: {wording.rows(*rows)}."
        return Disproof(loss, mends=rows[1] > 0)
    summary = f"{wording.change(id, was, would_be)}, {wording.rows(*rows)}."
    if incremental := trial.inliner.incremental(trial.watch.node):
        whole = trial.rows(Scope(trial.now)) if scope.start else rows
        summary += wording.branches(incremental, (whole[0] - rows[0]) - (whole[1] - rows[1]))
    ran = {name: branch.name.lower() for name, branch in incremental.items()}
    evidence = [Evidence(f"Now: {before.message}.", before.sql)]
    sql = trial.watch.warehouse.render(trial.rebuilt.relation.query or exp.select(), pretty=True)
    evidence += [Evidence(f"With the change: {each.message}.", sql) for _, each in retried]
    return Proof(summary, was, would_be, *rows, tuple(evidence), scope.interval, branches=ran)


def _retry(trial: Trial, failure: Failure) -> tuple[Scope, Verdict]:
    scope, id = trial.scope_of(failure), failure.check
    after = _answered(trial.judge(trial.rebuilt, scope, id)[id])
    if after.status is Status.NO_DATA:  # The model may stamp its rows as it builds them.
        scope = trial.watch.scope(trial.now)
        after = _answered(trial.judge(trial.rebuilt, scope, id)[id])
    return scope, after.answering(failure.result.verdict)


def _loses_rows(
    check: CheckId, was: float | None, before: int, after: int, *, keeps_rows: bool
) -> bool:
    """A revert may well bring back a filter. But no check is mended by an empty table."""
    repeats = (was or 0) if check.kind == "unique" else 0
    return after < before - repeats if keeps_rows else after == 0 < before


def _harm(context: Context, incident: Incident, trial: Trial) -> str | None:
    """A check that passes now, and would not."""
    with context.store.read() as tx:
        known = latest.results(tx, [trial.watch.name])
    for id, verdict in trial.judge_all(incident.broken).items():
        passes = id in known and known[id].status is Status.PASS
        if passes and _answered(verdict).status is Status.FAIL:
            return f"With it, this would newly fail: {verdict.message}."
    return None


def _harm_below(
    context: Context, incident: Incident, inliner: Inliner, watch: TableWatch
) -> str | None:
    try:
        return _harm(context, incident, _trial(context, inliner, watch))
    except Unprovable:  # The verification after the rerun still covers it.
        return None


def _tripped(guards: Sequence[str], inliner: Inliner, watch: TableWatch) -> str | None:
    for sql in guards:
        query = exp.select(count_rows()).from_(inliner.query(sql).subquery("failures"))
        if rows := watch.warehouse.query(query).rows[0][0]:
            return f"The test that it adds would fail, with {count(rows, 'row')}."
    return None


def _answered(verdict: Verdict) -> Verdict:
    if verdict.fault and verdict.fault.passes:
        raise OutsideError(verdict.fault, verdict.message)
    return verdict
