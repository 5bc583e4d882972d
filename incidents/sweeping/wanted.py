"""Sweeps that a hook or the end of a build asks for. A burst of askings becomes one sweep."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete, insert, select

from checks.settings import JobName
from core.errors import OutsideError
from incidents import loop
from incidents.context import Context
from incidents.stored import latest
from incidents.sweeping.builds import Builder
from incidents.tasks import AwaitBuild, SweepWanted
from store import jobs
from store.database import Transaction
from store.jobs import Later
from store.tables import wanted_sweeps

# Long enough for the callbacks of tasks that end together, and too short to matter on call.
_BURST = timedelta(seconds=5)


def want(tx: Transaction, names: Collection[str], *, after: timedelta = _BURST) -> None:
    if names:
        tx.db.execute(
            insert(wanted_sweeps), [{"subject": name, "asked_at": tx.now} for name in names]
        )
        if not jobs.is_waiting(tx, SweepWanted()):
            jobs.enqueue(tx, SweepWanted(), at=tx.now + after)


def await_build(context: Context, job: AwaitBuild) -> None:
    """Each poll asks only the orchestrator. The warehouse is read once, at the end."""
    is_over = context.store.clock() >= job.until or _is_at_rest(context, job)
    with context.store.write() as tx:
        if is_over:  # Another sweep may have come first.
            results = latest.results(tx, job.tables).values()
            want(tx, {each.subject for each in results if each.deferred_since}, after=timedelta())
        elif not jobs.is_waiting(tx, job):  # `Later` would hide it from the sweeps that ask this.
            jobs.enqueue(tx, job, at=min(tx.now + context.poll, job.until))


def _is_at_rest(context: Context, job: AwaitBuild) -> bool:
    if job.orchestrator not in context.systems.orchestrators:
        return True
    try:
        status = context.systems.orchestrators[job.orchestrator].status(job.name)
    except OutsideError:  # One lost answer is no reason to judge half a table.
        return False
    builder = Builder(JobName(orchestrator=job.orchestrator, job=job.name), job.deadline)
    return not builder.at_work(status, context.store.clock())


def sweep(context: Context, job: SweepWanted) -> None:
    if job.system is None:
        return _share_out(context)
    own = {watch.name for watch in context.scheduled if watch.system == job.system}
    with context.store.read() as tx:
        rows = [row for row in tx.db.execute(select(wanted_sweeps)) if row.subject in own]
    if not rows:
        return None
    names = {row.subject for row in rows}
    due = [watch.name for watch in context.scheduled if watch.name in names]
    if loop.sweep_unless_locked(context, due, since=min(row.asked_at for row in rows)):
        raise Later(context.poll)
    with context.store.write() as tx:
        done = wanted_sweeps.c.subject.in_(names), wanted_sweeps.c.id <= max(r.id for r in rows)
        tx.db.execute(delete(wanted_sweeps).where(*done))


def _share_out(context: Context) -> None:
    systems = {watch.name: watch.system for watch in context.scheduled}
    with context.store.write() as tx:
        names: set[str] = set(tx.db.scalars(select(wanted_sweeps.c.subject)))
        unwatched = wanted_sweeps.c.subject.in_(names - systems.keys())
        tx.db.execute(delete(wanted_sweeps).where(unwatched))
        for share in map(SweepWanted, sorted({systems[name] for name in names & systems.keys()})):
            if not jobs.is_waiting(tx, share):
                jobs.enqueue(tx, share)
