"""Incidents, their failures and their requests, to and from the store's rows."""

from collections.abc import Collection, Iterable
from datetime import datetime
from operator import attrgetter

from msgspec import Struct, structs
from sqlalchemy import (
    and_,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from checks.results import CheckId
from core.batches import batched
from incidents.model import (
    TRANSITIONS,
    Attention,
    Chore,
    Decision,
    Diagnosis,
    Failure,
    Incident,
    Request,
    State,
    Wish,
)
from incidents.stored import assembly
from incidents.stored.assembly import incidents_where
from store.database import Transaction, decode, encode
from store.rows import MOST_KEYS, Lookup
from store.tables import countersignatures, decisions, failures, incidents, requests, step_approvals

# Built once, since one transaction may send each hundreds of times while clicks wait.
_IS_OPEN = (failures.c.check_id == bindparam("check")) & failures.c.closed_at.is_(None)
_NEW_INCIDENT = insert(incidents).returning(incidents.c.id)
_CHANGE_INCIDENT = update(incidents).where(incidents.c.id == bindparam("incident"))
_CHANGE_FAILURE = update(failures).where(_IS_OPEN)
_OPEN_CHECKS = Lookup(select(failures.c.check_id).filter_by(closed_at=None), by=failures.c.check_id)


class _Passing(Struct):
    """Stored with a decision, and read apart from it, since it can name every check there is."""

    passing: set[CheckId]


def find(tx: Transaction, id: int) -> Incident | None:
    return assembly.incident(tx, id)


def get(tx: Transaction, id: int) -> Incident:
    incident = find(tx, id)
    assert incident, "no incident is ever removed"
    return incident


def all_open(tx: Transaction, *, with_wishes: bool = False) -> list[Incident]:
    """Oldest first."""
    is_open = incidents.c.closed_at.is_(None)
    return incidents_where(tx, is_open if with_wishes else is_open & incidents.c.wish.is_(None))


def open_in(tx: Transaction, domain: str) -> list[Incident]:
    is_open = incidents.c.closed_at.is_(None) & incidents.c.wish.is_(None)
    return incidents_where(tx, is_open & (incidents.c.domain == domain))


def failing_subjects(tx: Transaction) -> list[tuple[str, int, str]]:
    """Each with the id and the domain of its open incident, oldest first."""
    wanted = select(failures.c.subject, incidents.c.id, incidents.c.domain).join(incidents)
    wanted = wanted.where(incidents.c.closed_at.is_(None), failures.c.closed_at.is_(None))
    rows = sorted(tx.db.execute(wanted), key=attrgetter("id"))
    return [(row.subject, row.id, row.domain) for row in rows]


def tally(tx: Transaction) -> dict[State, int]:
    """Of the open ones, without wishes."""
    counted = select(incidents.c.state, func.count().label("n")).group_by(incidents.c.state)
    rows = tx.db.execute(counted.filter_by(closed_at=None, wish=None))
    return {State(row.state): row.n for row in rows}


def wishes(tx: Transaction) -> list[Incident]:
    return incidents_where(tx, incidents.c.wish.is_not(None))


def chores(tx: Transaction, topic: str, key: str | None = None) -> list[Incident]:
    """The latest about each of a topic's matters, or about one. Oldest first."""
    latest = select(func.max(incidents.c.id)).filter_by(topic=topic).group_by(incidents.c.matter)
    return incidents_where(
        tx, incidents.c.id.in_(latest if key is None else latest.filter_by(matter=key))
    )


def chore_askers(tx: Transaction, topic: str, since: datetime) -> list[str]:
    """One name for each of a topic's chores."""
    own = select(incidents.c.wish).where(incidents.c.topic == topic, incidents.c.opened_at > since)
    return [decode(row.wish, Wish).by for row in tx.db.execute(own)]


def newest(tx: Transaction, most: int) -> list[Incident]:
    """Newest first. Merged ones live on in others."""
    ids = select(incidents.c.id).where(incidents.c.state != State.MERGED)
    return incidents_where(tx, incidents.c.id.in_(ids.order_by(incidents.c.id.desc()).limit(most)))[
        ::-1
    ]


def ids_concerning(tx: Transaction, subject: str) -> list[int]:
    """Of all in which one of its checks failed, newest first. Merged ones live on in others."""
    wanted = select(incidents.c.id).join(failures).distinct().order_by(incidents.c.id.desc())
    wanted = wanted.where(failures.c.subject == subject, incidents.c.state != State.MERGED)
    return list(tx.db.scalars(wanted))


def under_way(tx: Transaction) -> list[Incident]:
    states = [state for state in State if state.is_under_way]
    return incidents_where(tx, incidents.c.closed_at.is_(None) & incidents.c.state.in_(states))


def in_outage(tx: Transaction, outage: int) -> list[Incident]:
    return incidents_where(tx, incidents.c.outage == outage)


def closed_since(tx: Transaction, moment: datetime, **having: str) -> list[Incident]:
    """`having` narrows them to one `domain`, `subject` or `state`."""
    narrowed = (incidents.c[column] == value for column, value in having.items())
    return incidents_where(
        tx, and_(incidents.c.closed_at >= moment, incidents.c.wish.is_(None), *narrowed)
    )


def repaired_since(tx: Transaction, moment: datetime) -> set[CheckId]:
    """The checks whose failures a verified repair has mended."""
    verified = (
        select(failures.c.check_id).join(incidents).filter_by(state=State.VERIFIED, wish=None)
    )
    ids: Iterable[str] = tx.db.scalars(verified.where(incidents.c.closed_at >= moment))
    return {decode(id, CheckId) for id in ids}


def create(tx: Transaction, subject: str, domain: str, wish: Wish | None = None) -> Incident:
    row = {"state": State.OPEN, "subject": subject, "domain": domain, "opened_at": tx.now}
    row["wish"] = encode(wish) if wish else None
    if wish and wish.chore:
        row |= {"topic": wish.chore.topic, "matter": wish.chore.key}
    id: int = tx.db.execute(_NEW_INCIDENT, row).scalar_one()
    return Incident(id, State.OPEN, subject, domain, tx.now, wish=wish)


def transition(tx: Transaction, incident: Incident, state: State) -> Incident:
    if state not in TRANSITIONS.get(incident.state, ()):
        raise RuntimeError(f"incident {incident.id} cannot go from {incident.state} to {state}")
    closed_at = None if state.is_open else tx.now
    _update(tx, incident, state=state, closed_at=closed_at)
    if closed_at:
        still_open = (failures.c.incident_id == incident.id, failures.c.closed_at.is_(None))
        tx.db.execute(update(failures).where(*still_open).values(closed_at=closed_at))
    return structs.replace(incident, state=state, closed_at=closed_at)


def set_subject(tx: Transaction, incident: Incident, subject: str) -> None:
    _update(tx, incident, subject=subject)


def set_domain(tx: Transaction, incident: Incident, domain: str) -> Incident:
    _update(tx, incident, domain=domain)
    return structs.replace(incident, domain=domain)


def set_chore(tx: Transaction, incident: Incident, chore: Chore) -> Incident:
    assert incident.wish, "a chore is a wish's"
    wish = structs.replace(incident.wish, chore=chore)
    _update(tx, incident, wish=encode(wish))
    return structs.replace(incident, wish=wish)


def set_outage(tx: Transaction, incident: Incident, outage: int) -> Incident:
    _update(tx, incident, outage=outage)
    return structs.replace(incident, outage=outage)


def set_attention(tx: Transaction, incident: Incident, attention: Attention) -> Incident:
    _update(tx, incident, attention=encode(attention))
    return structs.replace(incident, attention=attention)


def set_diagnosis(tx: Transaction, incident: Incident, diagnosis: Diagnosis) -> Incident:
    _update(tx, incident, diagnosis=encode(diagnosis))
    return structs.replace(incident, diagnosis=diagnosis)


def save_failures(tx: Transaction, incident_id: int, saved: Iterable[Failure]) -> None:
    """Add each check's open failure, or bring it up to date. It may move to another incident."""
    for some in batched(saved, MOST_KEYS):
        _save_failures(tx, incident_id, some)


def _save_failures(tx: Transaction, incident_id: int, saved: Iterable[Failure]) -> None:
    rows = {
        encode(failure.check): {
            "incident_id": incident_id,
            "subject": failure.subject,
            "failure": encode(failure),
            "closed_at": tx.now if failure.mended else None,
        }
        for failure in saved
    }
    if known := [rows.pop(check) | {"check": check} for (check,) in _OPEN_CHECKS(tx, list(rows))]:
        tx.db.execute(_CHANGE_FAILURE, known)
    if rows:
        tx.db.execute(insert(failures), [row | {"check_id": check} for check, row in rows.items()])


def reopen_failures(tx: Transaction, incident_id: int, mended: Iterable[Failure]) -> None:
    """Count each as open again, unless its check has since failed anew."""
    again = {encode(failure.check): structs.replace(failure, mended=()) for failure in mended}
    for (check,) in _OPEN_CHECKS(tx, list(again)):
        del again[check]
    save_failures(tx, incident_id, again.values())


def drop_failure(tx: Transaction, check: CheckId) -> None:
    tx.db.execute(delete(failures).where(_IS_OPEN), {"check": encode(check)})


def add_request(tx: Transaction, request: Request) -> None:
    row = structs.asdict(request) | {"plan": encode(request.plan)}
    del row["decision"], row["approved"], row["countersigned"], row["begun"]
    tx.db.execute(insert(requests).values(row))


def askers(tx: Transaction, domain: str, expiring_after: datetime) -> list[str]:
    """One name for each request that someone asked for, decided or not."""
    asked = select(requests.c.asked_by).join(incidents).where(incidents.c.domain == domain)
    return list(filter(None, tx.db.scalars(asked.where(requests.c.expires_at > expiring_after))))


def find_request(tx: Transaction, id: str) -> Request | None:
    return assembly.request(tx, id)


def get_request(tx: Transaction, id: str) -> Request:
    request = find_request(tx, id)
    assert request, "no request is ever removed"
    return request


def add_decision(
    tx: Transaction, request: Request, decision: Decision, passing: Iterable[CheckId] = ()
) -> None:
    stored = encode(structs.asdict(decision) | {"passing": list(passing)})
    tx.db.execute(insert(decisions).values(request_id=request.id, decision=stored))


def passed_at_approval(
    tx: Transaction, incident_id: int, checks: Collection[CheckId]
) -> set[CheckId]:
    """Those that passed as an open incident's repair was approved, and so must pass after it."""
    own = select(decisions.c.decision).select_from(incidents.join(requests).outerjoin(decisions))
    own = own.where(incidents.c.id == incident_id, incidents.c.closed_at.is_(None))
    stored = tx.db.scalar(own.order_by(requests.c.number.desc()).limit(1)) if checks else None
    return decode(stored, _Passing).passing.intersection(checks) if stored else set()


def approve_steps(tx: Transaction, request: Request, steps: Iterable[int], approver: str) -> None:
    rows = [{"request_id": request.id, "step": step, "approver": approver} for step in steps]
    tx.db.execute(insert(step_approvals), rows)


def countersign(tx: Transaction, request: Request, role: str, approver: str) -> None:
    row = {"request_id": request.id, "role": role, "approver": approver}
    tx.db.execute(insert(countersignatures).values(row))


def _update(tx: Transaction, incident: Incident, **values: object) -> None:
    tx.db.execute(_CHANGE_INCIDENT, values | {"incident": incident.id})
