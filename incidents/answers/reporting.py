"""Results and incidents as JSON, the same for `check --json` and for coding agents."""

from collections.abc import Iterable
from typing import Any

from checks.results import Part, Result
from checks.watches import StreamWatch
from checks.watchlist import Watchlist
from core.wording import series
from incidents import reach
from incidents.model import Cause, Diagnosis, Incident, Proof
from incidents.steps import MergeStep, OwnerStep, RerunStep


def results_json(results: Iterable[Result]) -> list[dict[str, Any]]:
    """A baseline gives one for each segment."""
    return [
        {
            "table": result.subject,
            "check": result.check.kind,
            "column": result.check.column,
            "segment": found.segment if isinstance(found, Part) else None,
            "status": found.status,
            "value": found.value,
            "message": found.message,
            "expected": found.expected,
            "tolerated": result.verdict.tolerated,
        }
        for result in results
        for found in result.verdict.parts or [result.verdict]
    ]


def advice(diagnosis: Diagnosis) -> str | None:
    whose = ("".join(each.told(series(each.owners))) for each in diagnosis.owners)
    return diagnosis.advice and " ".join([diagnosis.advice, *whose])


def incident_json(watches: Watchlist, incident: Incident) -> dict[str, Any]:
    # A stream heads its incident, but is no table. It is named only where no table fails.
    tables = [name for name in incident.subjects if not isinstance(watches.get(name), StreamWatch)]
    if incident.subject not in tables:
        tables = watches.in_order(tables)
    table, *symptoms = tables or [incident.subject]
    cause = incident.diagnosis and incident.diagnosis.cause
    return {
        "id": incident.id,
        "table": table,
        "symptoms": symptoms,
        "blast_radius": [each.node.id for each in reach.of(watches, incident)],
        "cause": cause
        and {
            "kind": cause.kind,
            "table": cause.table,
            "summary": cause.summary,
            "evidence": _evidence_json(cause),
            "ruled_out": cause.ruled_out,
            "unchecked": cause.unchecked,
        },
        "plan": _plan_json(incident.diagnosis) if incident.diagnosis else None,
        "advice": incident.diagnosis and advice(incident.diagnosis),
    }


def chore_json(incident: Incident) -> dict[str, Any]:
    chore, diagnosis = incident.chore, incident.diagnosis
    assert chore
    assert diagnosis, "it is filed with one"
    return {
        "id": incident.id,
        "kind": diagnosis.cause.kind,
        "title": chore.title,
        "tables": incident.touched,
        "summary": diagnosis.cause.summary,
        "notes": diagnosis.notes,
        "evidence": _evidence_json(diagnosis.cause),
        "plan": _plan_json(diagnosis),
        "advice": diagnosis.advice,
    }


def _evidence_json(cause: Cause) -> list[dict[str, Any]]:
    return [{"summary": each.summary, "sql": each.sql, "url": each.url} for each in cause.evidence]


def _plan_json(diagnosis: Diagnosis) -> dict[str, Any] | None:
    if not (plan := diagnosis.plan):
        return None
    steps = [
        {
            "kind": step.kind,
            "summary": step.summary,
            "diff": step.diff if isinstance(step, MergeStep) else None,
            "statement": step.statement if isinstance(step, OwnerStep) else None,
            "run": _run_json(step) if isinstance(step, RerunStep) else None,
            "approvers": step.approvers,
            "advisory": False,
        }
        for step in plan.steps
    ]
    asides = [
        dict.fromkeys(steps[0])
        | {
            "kind": "owner_action",
            "summary": each.summary,
            "approvers": each.owners,
            "advisory": True,
        }
        for each in diagnosis.errands
    ]
    proof = _proof_json(diagnosis.proof) if diagnosis.proof else None
    return {
        "steps": [*steps, *asides],
        "proof": proof,
        "unproven": diagnosis.unproven,
        "notes": diagnosis.notes,
        "seconds": diagnosis.takes.total_seconds() if diagnosis.takes else None,
    }


def _run_json(step: RerunStep) -> dict[str, Any]:
    return {
        "orchestrator": step.orchestrator,
        "job": step.job,
        "models": step.scope.models,
        "tasks": step.scope.tasks,
        "others": step.others,
        "backfill": step.is_backfill,
        "full_refresh": step.scope.full_refresh,
    }


def _proof_json(proof: Proof) -> dict[str, Any]:
    figures = ("before", "after", "rows_before", "rows_after", "summary", "branches")
    start, end = (proof.rows.start, proof.rows.end) if proof.rows else (None, None)
    return {key: getattr(proof, key) for key in figures} | {"start": start, "end": end}
