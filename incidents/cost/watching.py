"""Hold every model's credits against its baseline. One inspection reads the trail for them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from checks.credits import rises
from checks.past import Past
from checks.results import CREDITS, CheckId, Result, Status, Verdict
from checks.watches import CreditsWatch
from checks.watchlist import Watchlist
from core.clock import format_moment
from core.schedules import Schedule
from core.wording import count, quote
from incidents.attention import mutes
from incidents.chores.topic import Inspection, Inspector
from incidents.context import Context
from incidents.cost.journal import Journal, last_day
from incidents.events import StepDone
from incidents.model import Incident, State
from incidents.stored import history, pasts, records
from store.database import Transaction

_DAY = timedelta(days=1)


@dataclass
class ModelCredits(Inspector):
    """It files no chore: a rise is a failure of that model's own check."""

    domain: str
    schedule: Schedule
    journal: Journal
    min_rise: float
    name = CreditsWatch.EVERY
    kind = "credit_trail"

    def inspect(self, context: Context) -> Inspection:
        trail = self.journal.current(context.store)
        models = count(len(self.journal.models(trail)), "model")
        return Inspection(f"The credits of {models} are traced up to {last_day(trail)}")

    def look(self, context: Context, incident: Incident, step: int) -> None:
        return None


def topic(context: Context) -> ModelCredits:
    found = context.topics[CreditsWatch.EVERY]
    assert isinstance(found, ModelCredits)
    return found


def model_name(watches: Watchlist, id: str) -> str:
    node = watches.graph.nodes.get(id)
    return node.name if node else id.split(".", 2)[-1]


def measure(context: Context, asked: Sequence[CreditsWatch], *, every: bool) -> list[Result]:
    """From the store alone. Of `every` model, only those with something to tell have a result."""
    own, watches = topic(context), context.watches
    trail = own.journal.kept(context.store)
    spends = own.journal.models(trail) if trail else {}
    names = {CreditsWatch.name_for(id): id for id in spends}
    with context.store.read() as tx:
        incidents = [each for each in records.all_open(tx) if each.is_about_credits]
        since = {f.subject: f.since for each in incidents for f in each.failing}
        mended = {name: _mended_at(tx, each) for each in incidents for name in each.subjects}
        said, muted = pasts.of(tx, names), mutes.muted(tx, watches)
        tolerated = {check.subject for check in pasts.tolerated(tx, names)}

    def result(name: str) -> Result:
        check, id = CheckId(name, CREDITS), CreditsWatch.model_of(name)
        model, until = model_name(watches, id), trail.interval.end if trail else tx.now
        past = said.get(check, Past())
        verdict = rises.judge(model, spends.get(id, ()), until, own.min_rise, past, since.get(name))
        return Result(check, _unless_awaited(verdict, model, mended.get(name)), tx.now)

    def is_muted(id: str) -> bool:
        node = watches.graph.nodes.get(id)
        return own.name in muted or bool(node and watches.name_of(node) in muted)

    wanted = [watch.name for watch in asked]
    if not every:
        return list(map(result, wanted))
    wanted = list(dict.fromkeys([*wanted, *since, *sorted(tolerated)]))
    suspects = [
        result(name)
        for name, id in names.items()
        if name not in wanted and rises.may_have_risen(spends[id], own.min_rise)
        if not is_muted(id)
    ]
    suspects.sort(key=lambda each: -(each.verdict.value or 0))
    return [*map(result, wanted), *(each for each in suspects if each.status is Status.FAIL)]


def _mended_at(tx: Transaction, incident: Incident) -> datetime | None:
    if incident.state is not State.VERIFYING:
        return None
    return max(at for _, at in history.timeline(tx, incident.id, StepDone))


def _unless_awaited(verdict: Verdict, model: str, mended: datetime | None) -> Verdict:
    """A day that began before the change says nothing against it."""
    if not (mended and verdict.broken and verdict.broken.end - _DAY < mended):
        return verdict
    awaited = f"a whole day with a run of {quote(model)} after {format_moment(mended)}"
    return Verdict(Status.BUILDING, f"The usage views do not yet have {awaited}")
