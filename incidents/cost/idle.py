"""A warehouse that is mostly idle gets a shorter `AUTO_SUSPEND`, drafted for its owner."""

from dataclasses import dataclass
from datetime import timedelta

from checks.credits.trail import CreditTrail, Parts
from checks.credits.wording import amount, figure
from connectors.warehouses.snowflake_compute import SHOW, Compute, suspendable
from core.durations import format_duration
from core.schedules import Schedule
from core.wording import count, quote
from incidents.chores.topic import Finding, Inspection, Inspector, Sight
from incidents.context import Context
from incidents.cost.journal import Journal, last_day, last_week
from incidents.cost.owners import or_approvers
from incidents.cost.settings import IdleSettings
from incidents.model import Cause, Chore, Diagnosis, Evidence, Incident
from incidents.steps import OwnerStep, Plan

_TIGHT = 2  # Times the drafted setting. So near to it, a change would save next to nothing.
_DEADLINE = timedelta(days=3)
_CACHE = "A warehouse loses its cache when it suspends, so the next queries can be slower."


@dataclass
class IdleWarehouses(Inspector):
    domain: str
    schedule: Schedule
    journal: Journal
    settings: IdleSettings
    name = "idle_warehouses"
    kind = "idle_warehouse"

    def inspect(self, context: Context) -> Inspection:
        week = last_week(self.journal.current(context.store))
        idle = [name for name, parts in week.warehouses.items() if self._is_idle(name, parts)]
        idle.sort(key=lambda name: -week.warehouses[name].idle)
        shown = suspendable(self.journal.tracer.views.snowflake) if idle else {}
        loose = [shown[name] for name in idle if name in shown and not self._is_tight(shown[name])]
        summary = f"{len(idle)} of {count(len(week.warehouses), 'warehouse')} were mostly idle"
        if unseen := sum(name not in shown for name in idle):
            summary += f"; {SHOW} has no suspend setting for {unseen} of them"
        return Inspection(summary, [self._finding(context, each, week) for each in loose])

    def look(self, context: Context, incident: Incident, step: int) -> Sight:
        assert incident.chore
        name = incident.chore.key
        if not (compute := suspendable(self.journal.tracer.views.snowflake).get(name)):
            return Sight(False, f"{SHOW} does not list {quote(name)}")
        seen = f"{SHOW} says that {quote(name)} {_habit(compute)}"
        if self._is_tight(compute) and not compute.auto_resume:
            return Sight(False, f"{seen}, but does not resume by itself")
        return Sight(self._is_tight(compute), seen)

    @property
    def _seconds(self) -> int:
        return round(self.settings.auto_suspend.total_seconds())

    def _is_idle(self, name: str, parts: Parts) -> bool:
        least = max(self.settings.min_credits, parts.metered * float(self.settings.min_share))
        return parts.idle >= least and not self.journal.tracer.is_pool(name)

    def _is_tight(self, compute: Compute) -> bool:
        return compute.auto_suspend is not None and compute.auto_suspend <= _TIGHT * self._seconds

    def _finding(self, context: Context, compute: Compute, week: CreditTrail) -> Finding:
        name, parts = quote(compute.name), week.warehouses[compute.name]
        # Every pause shrinks by this share only if each outlasted the present setting.
        saving = parts.idle * (1 - self._seconds / (compute.auto_suspend or float("inf")))
        idled = (
            f"{name} was idle for {parts.idle / parts.metered:.0%} of its credits in the week to "
            f"{last_day(week)}: {figure(parts.idle)} of {figure(parts.metered)}."
        )
        role = f" Role {quote(compute.role)} owns it." if compute.role else ""
        cause = Cause(
            self.kind,
            None,
            f"{idled} It {_habit(compute)}.",
            (
                Evidence(idled, self.journal.tracer.views.statement([week.interval])),
                Evidence(f"It {_habit(compute)}.{role}", SHOW),
            ),
            origin=compute.name,
        )
        owners = {key.upper(): each for key, each in self.settings.owners.items()}
        step = OwnerStep(
            f"Have {name} suspend after {format_duration(self.settings.auto_suspend)}",
            compute.alter(self._seconds, auto_resume=True),
            approvers=or_approvers(context, self.domain, owners.get(compute.name.upper(), ())),
            deadline=_DEADLINE,
            undo=quote(compute.alter(compute.auto_suspend, auto_resume=False)),
        )
        notes = [
            f"This saves up to {amount(saving)} a week, less if pauses are short.",
            _CACHE,
        ]
        if not compute.auto_resume:
            notes.append("It does not resume by itself now. Suspended, it would fail its queries.")
        if compute.min_clusters > 1:
            notes.append(f"It always starts {compute.min_clusters} clusters. Fewer may save more.")
        chore = Chore(self.name, compute.name, f"Cut the idle time of warehouse {name}")
        plan = Plan(self.domain, (step,))
        return Finding(chore, self.domain, (), Diagnosis(cause, plan, notes=tuple(notes)))


def _habit(compute: Compute) -> str:
    if compute.auto_suspend is None:
        return "never suspends"
    return f"suspends after {format_duration(timedelta(seconds=compute.auto_suspend))}"
