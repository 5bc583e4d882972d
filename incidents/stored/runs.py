"""The steps that Headwater has sent. A row is written first, so that none is sent twice."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Row, delete, insert, select, update

from connectors.orchestrators.base import Order, Run, RunState
from incidents.model import Incident
from incidents.tasks import Repair
from store.database import Transaction, decode, encode
from store.tables import requests, runs


class Sent(Struct, frozen=True):
    order: Order
    at: datetime
    serves: tuple[Repair, ...]
    """The steps that share the run. The first of them sends it."""


class Begun(Struct, frozen=True):
    sent: Sent | None
    """None for a restart, and for a run from before orders were stored."""
    run: Run | None
    """None until the orchestrator has been seen to have it."""

    @property
    def has_ended(self) -> bool:
        return self.run is not None and self.run.state is not RunState.ACTIVE

    @property
    def is_out(self) -> bool:
        if not self.sent:
            return True
        return self.has_ended or (self.run is not None and not self.run.wants_start)


def get(tx: Transaction, step: Repair) -> Begun | None:
    row = tx.db.execute(select(runs).where(_is(step))).first()
    return _begun(row) if row else None


def begin(tx: Transaction, step: Repair, sent: Sent | None = None) -> None:
    row = {"request_id": step.request_id, "step": step.step, "sent": sent and encode(sent)}
    tx.db.execute(insert(runs).values(row))


def forget(tx: Transaction, step: Repair) -> None:
    """Only for a step that is known not to have been sent."""
    tx.db.execute(delete(runs).where(_is(step)))


def set_run(tx: Transaction, step: Repair, run: Run) -> None:
    tx.db.execute(update(runs).where(_is(step)).values(run=encode(run)))


def steps_begun(tx: Transaction, request_id: str) -> int:
    """Up to the last that has wholly gone out. Not a run that may yet be sent, or carried on."""
    rows = tx.db.execute(select(runs).where(runs.c.request_id == request_id))
    return max((row.step + 1 for row in rows if _begun(row).is_out), default=0)


def has_any(tx: Transaction, incident: Incident) -> bool:
    """Whether anything was ever started for the incident."""
    own = select(runs).join(requests).where(requests.c.incident_id == incident.id)
    return bool(tx.db.scalar(select(own.exists())))


def _begun(row: Row[Any]) -> Begun:
    return Begun(row.sent and decode(row.sent, Sent), row.run and decode(row.run, Run))


def _is(step: Repair) -> ColumnElement[bool]:
    return (runs.c.request_id == step.request_id) & (runs.c.step == step.step)
