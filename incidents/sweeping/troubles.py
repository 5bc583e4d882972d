"""Headwater's own trouble: checks that cannot run. One notice per cause, never an incident."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

from sqlalchemy import ColumnElement, insert, select, update

from checks.results import Result
from core.errors import Fault
from incidents.attention import mutes
from incidents.context import Context
from incidents.notices import TroubleNotice
from incidents.steps import OwnerStep
from incidents.stored import latest, records
from incidents.sweeping import blackouts
from incidents.tasks import sweeps_of
from store import jobs
from store.database import Transaction, decode, encode
from store.tables import troubles


@dataclass(frozen=True)
class Trouble:
    id: int
    domain: str
    """In whose channel it is told. Its subjects can be of others that share that."""
    cause: str
    message: str
    subjects: list[str]
    opened_at: datetime
    closed_at: datetime | None


def get(tx: Transaction, id: int) -> Trouble:
    [trouble] = _load(tx, troubles.c.id == id)
    return trouble


def all_open(tx: Transaction) -> list[Trouble]:
    return _load(tx, troubles.c.closed_at.is_(None))


def of_domain(tx: Transaction, context: Context, domain: str, since: datetime) -> list[Trouble]:
    """Those that are open or have ended `since`, each with only this domain's subjects."""
    own = {watch.name for watch in context.watches.values() if watch.domain == domain}
    recent = _load(tx, troubles.c.closed_at.is_(None) | (troubles.c.closed_at > since))
    narrowed = (replace(t, subjects=[name for name in t.subjects if name in own]) for t in recent)
    return [trouble for trouble in narrowed if trouble.subjects]


def review(tx: Transaction, context: Context) -> None:
    """Open, update and close troubles to match the latest results."""
    errors = [error for error in latest.errors(tx) if error.subject in context.watches]
    dark = blackouts.current(tx, context, errors)
    errors += [result for blackout in dark.values() for result in blackout.errors()]
    if any(error.verdict.fault is Fault.MISSING for error in errors):
        awaited = _being_recreated(tx)
        errors = [
            e for e in errors if not (e.verdict.fault is Fault.MISSING and e.subject in awaited)
        ]
    if errors:  # A mute starts no trouble, and ends none.
        told = {name for each in all_open(tx) for name in each.subjects}
        spared = mutes.muted(tx, context.watches).keys() - told
        errors = [error for error in errors if error.subject not in spared]
    causes: dict[tuple[str, str], list[Result]] = defaultdict(list)
    audience_of = cache(partial(_audience, context))
    for error in errors:
        audience = audience_of(context.watches[error.subject].domain)
        causes[audience, error.verdict.trouble or ""].append(error)
    # An outage hides a table's own trouble, and does not end it.
    hidden = {e.subject for e in errors if e.verdict.fault and e.verdict.fault.hides_all}
    hidden |= {error.subject for error in errors if blackouts.is_dark(context, error)}

    def notify(domain: str, id: int) -> None:
        if context.domain(domain).posts:
            jobs.enqueue(tx, TroubleNotice(id))

    for trouble in all_open(tx):
        same = update(troubles).where(troubles.c.id == trouble.id)
        if results := causes.pop((audience_of(trouble.domain), trouble.cause), None):
            is_ending = trouble.cause in dark and not dark[trouble.cause].watches
            if is_ending and _catch_up(tx, context, trouble, results):
                continue
            subjects, message = _subjects(results), _message_now(trouble, results)
            if (subjects, message) != (trouble.subjects, trouble.message):
                tx.db.execute(same.values(subjects=encode(subjects), message=message))
                notify(trouble.domain, trouble.id)
        elif hidden.isdisjoint(trouble.subjects):
            tx.db.execute(same.values(closed_at=tx.now))
            notify(trouble.domain, trouble.id)
    for (_, cause), results in causes.items():
        domain = context.watches[results[0].subject].domain
        new = insert(troubles).values(
            domain=domain,
            cause=cause,
            message=results[0].message,
            subjects=encode(_subjects(results)),
            opened_at=tx.now,
        )
        notify(domain, tx.db.execute(new.returning(troubles.c.id)).scalar_one())


def _audience(context: Context, name: str) -> str:
    """Domains that share a channel share a notice."""
    domain = context.domain(name)
    channel = domain.configured.channel if domain.posts else None
    return f"channel {channel.removeprefix('#')}" if channel else f"domain {name}"


def _catch_up(tx: Transaction, context: Context, trouble: Trouble, missed: list[Result]) -> bool:
    """Make up, once, for the sweeps that an outage cost. Returns whether any is still to come."""
    sweeps = sweeps_of((context.watches[each.subject] for each in missed), tx.now, at_start=True)
    for sweep in sweeps:
        jobs.enqueue(tx, sweep, key=f"{sweep.lane} after trouble {trouble.id}")
    return any(jobs.is_waiting(tx, sweep) for sweep in sweeps)


def _being_recreated(tx: Transaction) -> set[str | None]:
    """A stream is gone for a while once its owner has deleted it, as a plan says to."""
    steps = (step for each in records.all_open(tx) if each.plan for step in each.plan.steps)
    return {step.shown_by for step in steps if isinstance(step, OwnerStep)}


def _message_now(trouble: Trouble, results: list[Result]) -> str:
    """A system that was out of reach may be back, and refuse the login."""
    messages = [result.message for result in results if result.verdict.fault]
    return messages[0] if messages and trouble.message not in messages else trouble.message


def _subjects(results: list[Result]) -> list[str]:
    return sorted({result.subject for result in results})


def _load(tx: Transaction, which: ColumnElement[bool]) -> list[Trouble]:
    rows = tx.db.execute(select(troubles).where(which).order_by(troubles.c.id)).mappings()
    return [Trouble(**{**row, "subjects": decode(row["subjects"], list[str])}) for row in rows]
