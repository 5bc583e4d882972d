"""Put an incident or a request together, from its rows in several tables."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from incidents.model import Attention, Decision, Diagnosis, Failure, Incident, Request, State, Wish
from incidents.steps import Plan
from incidents.stored import runs
from store.database import Transaction, decode
from store.rows import Lookup, as_keys
from store.tables import countersignatures, decisions, failures, incidents, requests, step_approvals

_DECIDED = select(requests, decisions.c.decision).outerjoin(decisions)
_INCIDENTS = Lookup(select(incidents), by=incidents.c.id)
_FAILURES = Lookup(select(failures).order_by(failures.c.id), by=failures.c.incident_id)
_REQUESTS = Lookup(_DECIDED, by=requests.c.id)
_THEIR_REQUESTS = Lookup(_DECIDED.order_by(requests.c.number), by=requests.c.incident_id)
_APPROVALS = Lookup(select(step_approvals), by=step_approvals.c.request_id)
_COUNTERSIGNATURES = Lookup(select(countersignatures), by=countersignatures.c.request_id)

_Signatures = tuple[dict[int, str], dict[str, tuple[str, ...]]]
"""Who has approved each step, and who has countersigned in each role."""


def incident(tx: Transaction, id: int) -> Incident | None:
    return next(iter(_whole(tx, list(_INCIDENTS(tx, as_keys(id))))), None)


def incidents_where(tx: Transaction, which: ColumnElement[bool]) -> list[Incident]:
    """Oldest first. Asked for that order, SQLite would pass over its indexes and read them all."""
    rows = tx.db.execute(select(incidents).where(which))
    return _whole(tx, sorted(rows, key=attrgetter("id")))


def request(tx: Transaction, id: str) -> Request | None:
    row = next(_REQUESTS(tx, [id]), None)
    return _request(tx, row, _signed(tx, [id])) if row else None


def _whole(tx: Transaction, rows: Sequence[Row[Any]]) -> list[Incident]:
    ids = [row.id for row in rows]
    by_check: dict[int, dict[str, Failure]] = defaultdict(dict)  # A relapse replaces the earlier.
    for row in _FAILURES(tx, ids):
        own = by_check[row.incident_id]
        if row.check_id not in own or own[row.check_id].mended:
            own[row.check_id] = decode(row.failure, Failure)
    latest = {row.incident_id: row for row in _THEIR_REQUESTS(tx, ids)}
    signed = _signed(tx, [row.id for row in latest.values()])
    return [
        Incident(
            id=row.id,
            state=State(row.state),
            subject=row.subject,
            domain=row.domain,
            opened_at=row.opened_at,
            closed_at=row.closed_at,
            diagnosis=decode(row.diagnosis, Diagnosis) if row.diagnosis else None,
            failures=tuple(by_check[row.id].values()),
            request=_request(tx, latest[row.id], signed) if row.id in latest else None,
            outage=row.outage,
            attention=decode(row.attention or "{}", Attention),
            wish=decode(row.wish, Wish) if row.wish else None,
        )
        for row in rows
    ]


def _signed(tx: Transaction, ids: Sequence[str]) -> dict[str, _Signatures]:
    signed: dict[str, _Signatures] = defaultdict(lambda: ({}, {}))
    for row in _APPROVALS(tx, ids):
        approved, _ = signed[row.request_id]
        approved[row.step] = row.approver
    for row in _COUNTERSIGNATURES(tx, ids):
        _, roles = signed[row.request_id]
        roles[row.role] = (*roles.get(row.role, ()), row.approver)
    return signed


def _request(tx: Transaction, row: Row[Any], signatures: dict[str, _Signatures]) -> Request:
    decision = decode(row.decision, Decision) if row.decision else None
    plan = decode(row.plan, Plan)
    approved, signed = signatures[row.id]
    return Request(
        row.id,
        row.incident_id,
        row.number,
        plan,
        row.expires_at,
        decision,
        approved,
        signed,
        row.asked_by,
        runs.steps_begun(tx, row.id) if approved else 0,
    )
