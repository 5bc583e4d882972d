"""A plan on its card: the steps, their proof, their undo, and by when it has to be approved."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from msgspec import structs

from core.clock import Interval, format_moment
from core.durations import format_estimate
from core.wording import quote, series
from handlers.cards.markup import Markup, Mention, Paragraph, labelled, lines, markup, people
from incidents.model import Diagnosis, Incident, State
from incidents.steps import OwnerStep, Plan, RerunStep, Step
from lineage.model import Node

_MOST_LINES = 6  # Of a plan that is read on a phone.
_MOST_NUMBERS = 3


@dataclass(frozen=True)
class Race:
    """A repair against the nearest deadline among its consumers."""

    consumer: Node
    due: datetime
    approve_by: datetime
    is_lost: bool
    is_least: bool
    """Whether some of the repair's time is unknown."""

    @classmethod
    def of(cls, incident: Incident, reached: Sequence[Node], now: datetime) -> "Race | None":
        diagnosis = incident.diagnosis
        due = [(node.deadline.next(now), node) for node in reached if node.deadline]
        if not (due and diagnosis and diagnosis.takes and incident.state is State.OPEN):
            return None
        at, node = min(due, key=lambda each: each[0])
        approve_by = at - diagnosis.takes
        return cls(node, at, approve_by, approve_by < now, diagnosis.takes_longer)

    @property
    def takes(self) -> str:
        return _length(self.due - self.approve_by, is_least=self.is_least)


def _length(takes: timedelta, *, is_least: bool) -> str:
    return f"{'over' if is_least else 'about'} {format_estimate(takes, is_least=is_least)}"


def hold(race: Race | None, mention: Mention) -> Paragraph | None:
    if not (race and race.is_lost):
        return None
    owners = race.consumer.owners
    return labelled(
        "Hold",
        quote(race.consumer.name),
        markup(" (", people(owners, mention), ")") if owners else "",
        ". It is due ",
        format_moment(race.due),
        f", and a repair takes {race.takes}.",
    )


def describe(
    incident: Incident, diagnosis: Diagnosis, race: Race | None, mention: Mention
) -> list[Paragraph | None]:
    running = incident.state is not State.OPEN and incident.request
    plan = running.plan if running else diagnosis.plan
    if plan is None:
        whose = [markup(" ", *o.told(people(o.owners, mention))) for o in diagnosis.owners]
        return [labelled("Plan", f"No rerun. {diagnosis.advice}", *whose)]
    dated = [s for s in plan.steps if isinstance(s, RerunStep) and not s.scope.full_refresh]
    last_rerun = next((s for s in reversed(dated) if s.is_backfill), dated[-1] if dated else None)
    steps = {}
    for places in _alike(plan):
        own = [plan.steps[n] for n in places]
        rows = covering(incident.broken if any(each is last_rerun for each in own) else None)
        numbers = ", ".join(str(n + 1) for n in places[:_MOST_NUMBERS])
        label = f"{numbers}…" if places[_MOST_NUMBERS:] else f"{numbers}."
        steps[label] = markup(step_of(_as_one(own), mention), rows, ".")
    notes = [guess(incident)] if running else caveats(incident, diagnosis, race)
    said = markup(*(markup(" ", note) for note in notes if note))
    if len(steps) > 1:
        numbered = [markup(f"{label} ", step) for label, step in steps.items()]
        what = labelled(
            "Plan", Markup(said.strip()), "\n", lines(numbered, most=len(steps), bullet="")
        )
    else:
        what = labelled("Plan", *steps.values(), said)
    is_current = diagnosis.plan is not None and diagnosis.plan.hash == plan.hash
    return [
        what,
        labelled("Note", " ".join(diagnosis.notes)) if diagnosis.notes and is_current else None,
        proof(diagnosis) if plan.diff else None,
        labelled("Undo", undo(plan)),
    ]


def caveats(incident: Incident, diagnosis: Diagnosis, race: Race | None) -> list[str]:
    """What to know of a plan before approving it."""
    return list(filter(None, (guess(incident), diagnosis.advice, _timing(diagnosis, race))))


def guess(incident: Incident) -> str:
    is_sure = incident.wish or (incident.diagnosis and incident.diagnosis.cause.is_known)
    return "" if is_sure else "This is a guess, since the cause is unknown."


def _alike(plan: Plan) -> list[list[int]]:
    """The steps of each line. A deep project takes turns between the same few jobs."""
    found: dict[object, list[int]] = {}
    for n, step in enumerate(plan.steps):
        if isinstance(step, RerunStep) and len(plan.steps) > _MOST_LINES:
            way = step.is_backfill, step.scope.full_refresh, bool(step.scope.tasks)
            found.setdefault((step.orchestrator, step.job, *way), []).append(n)
        else:
            found[n] = [n]
    return list(found.values())


def _as_one(steps: Sequence[Step]) -> Step:
    if not (reruns := [each for each in steps if isinstance(each, RerunStep)]):
        return steps[0]
    return structs.replace(
        reruns[0],
        scope=reduce(or_, (each.scope for each in reruns)),
        builds=tuple(dict.fromkeys(name for each in reruns for name in each.builds)),
        others=tuple(dict.fromkeys(task for each in reruns for task in each.others)),
    )


def step_of(step: Step, mention: Mention) -> Markup:
    is_theirs = isinstance(step, OwnerStep) and step.approvers
    owners = markup(" (", people(step.approvers, mention, last="or"), ", by hand)")
    return markup(step.summary, owners if is_theirs else "")


def covering(interval: Interval | None) -> Markup:
    if interval is None:
        return Markup()
    return markup(
        " for the rows from ", format_moment(interval.start), " to ", format_moment(interval.end)
    )


def undo(plan: Plan) -> Markup:
    stated = [_undo(step) for step in plan.steps if _undo(step)]
    # Undoing a merge takes a rerun, which undoes the first rerun too.
    final = [
        s.noun for s in plan.steps if not (_undo(s) or (plan.diff and isinstance(s, RerunStep)))
    ]
    if nouns := series(list(dict.fromkeys(final))):
        rest = f"{nouns} cannot be undone."
        stated.append(rest.capitalize())
    return markup(" ".join(dict.fromkeys(stated)))


def _undo(step: Step) -> str:
    """A rerun's is the team's own job, or its own text."""
    if not isinstance(step, RerunStep):
        return step.undo or ""
    if step.undo_job:
        return f"The Undo button runs {quote(step.undo_job.job)}."
    return quote(step.undo) if step.undo else ""


def _timing(diagnosis: Diagnosis, race: Race | None) -> str:
    if not diagnosis.takes or (race and race.is_lost):  # The hold says it then.
        return ""
    if not race:
        return f"The repair takes {_length(diagnosis.takes, is_least=diagnosis.takes_longer)}."
    by = "well before" if race.is_least else "by"
    return f"The repair takes {race.takes}, so approve {by} {format_moment(race.approve_by)}."


def proof(diagnosis: Diagnosis) -> Paragraph:
    if diagnosis.proof:
        return labelled(
            "Proof", f"The patched SQL, run read-only on the broken rows: {diagnosis.proof.summary}"
        )
    return labelled("Unproven", diagnosis.unproven or "")
