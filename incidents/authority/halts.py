"""`/headwater stop`. It is a row in the store, which every replica reads before it sends a step."""

from sqlalchemy import delete, insert, select

from incidents.authority.announcements import Halted, Resumed, announce
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.notices import notify
from incidents.stored import records
from store.database import Transaction, decode, encode
from store.tables import halts

_THE_ONE = 1


def in_force(tx: Transaction) -> Halted | None:
    stored = tx.db.scalar(select(halts.c.halt))
    return decode(stored, Halted) if stored else None


def stop(context: Context, user: str, reason: str, *, on_host: bool = False) -> None:
    """Anyone may: whoever sees harm being done should not have to find an approver first."""
    with context.store.write() as tx:
        if in_force(tx):
            raise Refusal("Headwater is stopped already.")
        halt = Halted(user, reason, context.admins, on_host)
        tx.db.execute(insert(halts).values(id=_THE_ONE, halt=encode(halt)))
        _tell(tx, context, halt)


def resume(context: Context, user: str, directory: Directory) -> None:
    if not context.admins:
        raise Refusal("Only an admin can resume, and there is none. Add one under `admins`.")
    if not directory.is_among(user, context.admins):
        raise Refusal("Only an admin can resume.", ask=context.admins)
    with context.store.write() as tx:
        if not tx.db.execute(delete(halts)).rowcount:
            raise Refusal("Headwater is not stopped.")
        _tell(tx, context, Resumed(user))


def _tell(tx: Transaction, context: Context, change: Halted | Resumed) -> None:
    announce(tx, context, change, context.domains)
    for incident in records.all_open(tx, with_wishes=True):
        notify(tx, context, incident)
