"""Checks' memories, and what people have said of their failures, to and from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec import structs
from sqlalchemy import insert, select, update

from checks.past import Acceptance, Accepted, Past
from checks.results import CheckId, Result, Status
from store.database import Transaction, decode, encode
from store.rows import Lookup, put
from store.tables import acceptances, memories

_MEMORIES = Lookup(select(memories), by=memories.c.subject)
_ACCEPTANCES = Lookup(select(acceptances).order_by(acceptances.c.id), by=acceptances.c.subject)


def of(tx: Transaction, subjects: Collection[str]) -> dict[CheckId, Past]:
    memory = {row.check_id: row.memory for row in _MEMORIES(tx, subjects)}
    accepted = defaultdict(list)
    for row in _ACCEPTANCES(tx, subjects):
        accepted[row.check_id].append(decode(row.acceptance, Acceptance))
    return {
        decode(id, CheckId): Past(memory.get(id), tuple(accepted[id]))
        for id in {*memory, *accepted}
    }


def remember(tx: Transaction, changed: Mapping[CheckId, str]) -> None:
    rows = [
        {"check_id": encode(check), "subject": check.subject, "memory": memory}
        for check, memory in changed.items()
    ]
    put(tx, memories, rows)


def accept(tx: Transaction, check: CheckId, acceptance: Acceptance) -> None:
    row = {"check_id": encode(check), "subject": check.subject, "acceptance": encode(acceptance)}
    tx.db.execute(insert(acceptances).values(row))


def tolerated(tx: Transaction, subjects: Collection[str]) -> set[CheckId]:
    """The checks with an acceptance that a pass would end."""
    said = _ACCEPTANCES(tx, subjects)
    standing = (row for row in said if _can_lapse(decode(row.acceptance, Acceptance)))
    return {decode(row.check_id, CheckId) for row in standing}


def lapse(tx: Transaction, results: Iterable[Result]) -> None:
    """Once a check has truly passed, its next failure is news, however small."""
    passed = {r.check: r for r in results if r.status is Status.PASS and not r.verdict.tolerated}
    for row in _ACCEPTANCES(tx, {id.subject for id in passed}):
        result = passed.get(decode(row.check_id, CheckId))
        acceptance = decode(row.acceptance, Acceptance)
        if result and _can_lapse(acceptance) and acceptance.at <= result.measured_at:
            lapsed = encode(structs.replace(acceptance, has_lapsed=True))
            tx.db.execute(
                update(acceptances).where(acceptances.c.id == row.id).values(acceptance=lapsed)
            )


def _can_lapse(acceptance: Acceptance) -> bool:
    return acceptance.kind is Accepted.IF_WORSE and not acceptance.has_lapsed
