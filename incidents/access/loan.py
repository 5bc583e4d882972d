"""A grant for a time, as its chore remembers it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

import msgspec
from msgspec import Struct

from connectors.warehouses.privileges import Path, Privilege, Privileges
from core.wording import quote
from incidents.events import StepDone
from incidents.model import Incident
from incidents.stored import history, records
from store.database import Transaction

LENT, UNAPPROVED = "access", "unapproved_grants"  # The topics whose chores hold a loan.
GRANT = 0  # Its place in the plan.


class Loan(Struct, frozen=True):
    warehouse: str
    table: str
    """As configured."""
    role: str
    role_id: str
    duration: timedelta
    needs: tuple[Privilege, ...]
    """All that it takes to read the table. SELECT is the last."""
    lent: tuple[Privilege, ...]
    """Those that the role lacked, or had only from another loan."""
    creation: str | None = None
    """The table's, when it was asked for."""
    columns: tuple[str, ...] = ()
    """Those that the role could read before."""
    opens_more: bool = False
    """Whether the role had grants beside the table that were of no use without what is lent."""
    besides: tuple[str, ...] | None = None
    """The role's other privileges on the table before. None if that was not recorded."""

    @classmethod
    def of(cls, incident: Incident) -> Self:
        assert incident.chore, "a loan is a chore's"
        return msgspec.json.decode(incident.chore.facts, type=cls)

    @property
    def facts(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def select(self) -> Privilege:
        return self.needs[-1]

    @property
    def path(self) -> Path:
        return self.select.path

    @property
    def key(self) -> str:
        return msgspec.json.encode([self.warehouse, *self.path, self.role]).decode()

    @property
    def subject(self) -> str:
        return f"{quote(self.table)} for {quote(self.role)}"

    def granting(self, privileges: Privileges) -> str:
        return "\n".join(privileges.grant(each, self.role) for each in self.lent)

    def revoking(self, privileges: Privileges, owed: Iterable[Privilege]) -> str:
        return "\n".join(
            privileges.revoke(each, self.role, self.columns if each == self.select else ())
            for each in reversed(list(owed))
        )


def open_loans(tx: Transaction, warehouse: str) -> list[tuple[Incident, Loan]]:
    return [
        (incident, loan)
        for incident in records.all_open(tx, with_wishes=True)
        if incident.chore and incident.chore.topic in (LENT, UNAPPROVED)
        if (loan := Loan.of(incident)).warehouse == warehouse
    ]


def expiry(tx: Transaction, incident: Incident) -> datetime | None:
    """It runs from when the catalog showed the grant. One that nobody approved has no time."""
    if incident.chore and incident.chore.topic == UNAPPROVED:
        return incident.opened_at
    for done, at in history.timeline(tx, incident.id, StepDone):
        if done.number == GRANT:
            return at + Loan.of(incident).duration
    return None
