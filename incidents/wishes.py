"""A rerun that a person asks for. It is an incident in which nothing fails, with one request.

So it is approved, cleared, run, verified and receipted as a repair is. Sweeps do not see it: what
fails on its tables meanwhile, or because of it, is an incident of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from checks.settings import JobName
from checks.watches import TableWatch
from checks.watchlist import Watchlist
from core import matching, periods
from core.clock import Interval
from core.errors import Mistake, OutsideError
from core.wording import quote, series
from incidents import proposals
from incidents.context import Context
from incidents.directory import Refusal
from incidents.events import Wished
from incidents.inquiry import Jobs
from incidents.model import Diagnosis, Incident, State, Wish
from incidents.steps import RerunStep
from incidents.stored import history, records
from store.database import Transaction

_PLANNING = timedelta(minutes=1)  # From reading `last 6h` to filing it, at the most.


class Filing(StrEnum):
    NEW = "new"
    SAME = "same"
    """It had been asked for already."""
    INCIDENT = "incident"
    """The table has an open incident, whose plan goes first."""
    RAISED_AGAIN = "raised_again"
    """So has it, and that incident's request had lapsed."""


@dataclass(frozen=True)
class Filed:
    how: Filing
    incident: Incident
    tables: tuple[str, ...]
    """What the name was taken for."""


Allow = Callable[[Transaction, str], None]
"""Raises `Refusal` if this domain's people are not to be asked."""


def ask(
    context: Context,
    typed: str,
    by: str,
    *,
    when: str = "",
    reason: str = "",
    allow: Allow = lambda tx, domain: None,
) -> Filed:
    """Put a rerun of a table or a job to its approvers. Raises `Mistake` and `Refusal`.

    `when` is as `core.periods.past` reads it. What follows the interval there is the reason,
    unless that is given apart.
    """
    tables = _tables(context.watches, typed)
    first, now = tables[0], context.store.clock()
    domain = context.domain(first.domain)
    interval, rest = periods.past(when.strip(), now, domain.timezone)
    if rest and reason:
        raise Mistake(f"{quote(when)} is not an interval. Write {periods.EXAMPLES}.")
    names = tuple(table.name for table in tables)
    wish = Wish(by, names, interval, rest or reason)
    if not domain.acts:
        level = "in shadow mode" if context.shadow else f"at {domain.autonomy}"
        raise Refusal(
            f"{quote(first.name)} is in {quote(first.domain)}, which is {level}, so Headwater "
            "runs nothing there. A rerun needs `autonomy: L2`."
        )
    with context.store.write() as tx:
        if filed := _answered(tx, context, wish, allow):
            return filed
        allow(tx, first.domain)
    context.watches.lineage.update(context.store, context.focus(wish.tables))
    diagnosis = _plan(context, Incident(0, State.OPEN, first.name, first.domain, now, wish=wish))
    assert diagnosis.plan, "without one it is refused"
    with context.store.write() as tx:
        if filed := _answered(tx, context, wish, allow):
            return filed
        allow(tx, first.domain)
        incident = records.create(tx, first.name, first.domain, wish)
        incident = records.set_diagnosis(tx, incident, diagnosis)
        history.record(tx, context, incident, Wished(wish))
        proposals.ask(tx, context, incident, diagnosis.plan, with_card=True, by=by)
        return Filed(Filing.NEW, records.get(tx, incident.id), names)


def jobs_of(watches: Watchlist) -> dict[str, list[TableWatch]]:
    """The tables that name each job as their `rerun` or their `backfill`."""
    found: dict[str, list[TableWatch]] = {}
    for table in watches.values():
        if isinstance(table, TableWatch) and (rerun := table.rerun):
            for name in {job.job for job in (rerun, rerun.backfill) if job}:
                found.setdefault(name, []).append(table)
    return found


def _tables(watches: Watchlist, typed: str) -> list[TableWatch]:
    """Upstream first. A table goes before a job of the very same name."""
    jobs = jobs_of(watches)
    name = watches.spelling(typed, besides=jobs)
    if name in jobs and name not in watches:
        if len(domains := sorted({quote(table.domain) for table in jobs[name]})) > 1:
            raise Mistake(f"{quote(name)} builds tables of {series(domains)}. Name a table.")
        order = watches.in_order([table.name for table in jobs[name]])
        return sorted(jobs[name], key=lambda table: order.index(table.name))
    if name is None:
        hint = matching.hint(typed, [*watches, *jobs])
        raise Mistake(f"No watched table and no job is called {quote(typed)}.{hint}")
    table = watches[name]
    if not isinstance(table, TableWatch):
        raise Refusal(f"{quote(name)} is not a table, so no job builds it.")
    if not table.rerun and table.node.kind not in ("model", "snapshot", "seed"):
        raise Refusal(f"{quote(name)} has no `rerun` job in the configuration.")
    return [table]


def _plan(context: Context, incident: Incident) -> Diagnosis:
    from incidents.plans import wished  # Too heavy for the bot's start.

    jobs = Jobs(context.systems)
    try:
        diagnosis = wished.draft(context, incident, jobs)
        for step in diagnosis.plan.steps if diagnosis.plan else ():
            assert isinstance(step, RerunStep), "any other is refused"
            if jobs.status(JobName(orchestrator=step.orchestrator, job=step.job)).paused:
                raise Refusal(f"{quote(step.job)} is paused. Ask again once it is unpaused.")
    except OutsideError as error:
        raise Refusal(f"Headwater cannot tell what would run, so it asks nobody. {error}") from None
    return diagnosis


def _answered(tx: Transaction, context: Context, wish: Wish, allow: Allow) -> Filed | None:
    """By a card that is there already."""
    for incident in records.all_open(tx, with_wishes=True):
        plan, request = proposals.offer(context, incident), incident.request
        if plan and _grants(incident, wish, tx):
            return Filed(Filing.SAME, incident, wish.tables)
        if set(wish.tables).isdisjoint(incident.subjects):
            continue
        if plan and request and request.decision and incident.state is State.OPEN:
            allow(tx, plan.domain)
            proposals.ask(tx, context, incident, plan, by=wish.by)
            return Filed(Filing.RAISED_AGAIN, records.get(tx, incident.id), wish.tables)
        return Filed(Filing.INCIDENT, incident, wish.tables)
    return None


def _grants(earlier: Incident, wish: Wish, tx: Transaction) -> bool:
    """`last 6h` is the same wish a minute later, though it is not the same interval."""
    if earlier.chore or not (earlier.wish and set(wish.tables) <= set(earlier.wish.tables)):
        return False
    old, new = earlier.wish.interval, wish.interval
    if not (old and new):
        return old == new
    is_up_to_now = earlier.opened_at - old.end < _PLANNING
    covered = Interval(old.start, tx.now if is_up_to_now else old.end)
    return covered | new == covered
