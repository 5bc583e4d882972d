"""What `check` prints: JSON for programs, and text for people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

from typer import echo, style

from checks import quality
from checks.results import Result, Status
from checks.scanning.unmeasured import DOES_NOT_APPLY
from checks.watchlist import Watchlist
from core.wording import count, quote, series
from incidents import reach
from incidents.answers.reporting import advice, chore_json, incident_json, results_json
from incidents.model import Diagnosis, Incident
from incidents.steps import OwnerStep

_COLOURS = {
    Status.PASS: "green",
    Status.FAIL: "red",
    Status.NO_DATA: "bright_black",
    Status.LEARNING: "bright_black",
    Status.BUILDING: "blue",
    Status.ERROR: "yellow",
}
_SCREENFUL = 50  # Past this many results, the passes are counted by table and not listed.


def sweep_json(
    watches: Watchlist,
    results: Sequence[Result],
    incidents: Sequence[Incident],
    chores: Sequence[Incident] = (),
) -> dict[str, Any]:
    return {
        "results": results_json(results),
        "incidents": [incident_json(watches, incident) for incident in incidents],
        "requests": [chore_json(chore) for chore in chores],
        "quality": [each.as_json() for each in quality.scores(watches.values(), results)],
    }


def print_sweep(
    watches: Watchlist,
    results: Sequence[Result],
    incidents: Sequence[Incident],
    chores: Sequence[Incident] = (),
) -> None:
    unfit = [each for each in results if each.message.startswith(DOES_NOT_APPLY)]
    shown = [each for each in results if not each.message.startswith(DOES_NOT_APPLY)]
    lines = [(each.status, each.message) for each in shown]
    if len(shown) > _SCREENFUL:
        passes = Counter(each.subject for each in shown if _is_clean(each))
        lines = [(Status.PASS, f"{quote(name)}: {count(n, 'check')}") for name, n in passes.items()]
        lines += [(each.status, each.message) for each in shown if not _is_clean(each)]
    if unfit:
        tables = series([quote(name) for name in dict.fromkeys(r.subject for r in unfit)], most=3)
        lines.append((Status.NO_DATA, f"Shared checks name a column that is not in {tables}"))
    for status, message in dict.fromkeys(lines):
        echo(style(f"{status:<9}", _COLOURS[status]) + message)
    for incident in incidents:
        lead = incident.lead
        echo(style(f"\nIncident {incident.id}: {lead and lead.result.message}", bold=True))
        for label, fact in _facts(watches, incident):
            if fact:
                echo(style(f"  {label:<13}", bold=True) + fact)
        if incident.plan and incident.plan.diff:
            echo(f"\n{incident.plan.diff}", nl=False)
    for chore in chores:
        _print_chore(chore)
    echo(f"\n{_tally(results)}; {count(len(incidents), 'open incident')}.")


def _print_chore(incident: Incident) -> None:
    chore, diagnosis = incident.chore, incident.diagnosis
    assert chore
    assert diagnosis, "it is filed with one"
    echo(style(f"\nRequest {incident.id}: {chore.title}", bold=True))
    said = [diagnosis.cause.summary, *diagnosis.notes, diagnosis.advice]
    for step in diagnosis.plan.steps if diagnosis.plan else ():
        said += [f"{step.summary}.", step.statement if isinstance(step, OwnerStep) else None]
    echo(indent("\n".join(filter(None, said)), "  "))


def _is_clean(result: Result) -> bool:
    return result.status is Status.PASS and not result.verdict.tolerated


def _facts(watches: Watchlist, incident: Incident) -> Iterator[tuple[str, str | None]]:
    lead, diagnosis = incident.lead, incident.diagnosis
    yield "Still open", lead.doubt.message if lead and lead.doubt else None
    yield "Also failing", ", ".join(incident.subjects[1:])
    if diagnosis:
        yield "Cause", diagnosis.cause.summary
        for index, unchecked in enumerate(diagnosis.cause.unchecked):
            yield "" if index else "Not checked", unchecked
    reached = [each.node.name for each in reach.of(watches, incident)]
    yield "Reaches", series(reached, most=10)
    if diagnosis:
        yield "Plan", _plan(diagnosis)
        yield "Proof", diagnosis.proof.summary if diagnosis.proof else None
        yield "Unproven", diagnosis.unproven
        for index, errand in enumerate(diagnosis.errands):
            yield "" if index else "For others", f"{errand.summary}."
        yield "Last time", diagnosis.lesson


def _plan(diagnosis: Diagnosis) -> str:
    plan = diagnosis.plan
    sentences = [f"{plan.summary}." if plan else "No rerun."]
    if plan and not diagnosis.cause.is_known:
        sentences.append("This is a guess, since the cause is unknown.")
    return " ".join(filter(None, [*sentences, advice(diagnosis), *diagnosis.notes]))


def _tally(results: Sequence[Result]) -> str:
    statuses = Counter(result.status for result in results)
    others = {
        Status.FAIL: f"{statuses[Status.FAIL]:,} failed",
        Status.ERROR: count(statuses[Status.ERROR], "error"),
        Status.NO_DATA: f"{statuses[Status.NO_DATA]:,} with no data",
        Status.LEARNING: f"{statuses[Status.LEARNING]:,} learning",
        Status.BUILDING: f"{statuses[Status.BUILDING]:,} waiting for a build",
    }
    passed = f"{statuses[Status.PASS]:,} of {count(len(results), 'check')} passed"
    return ", ".join([passed, *(words for status, words in others.items() if statuses[status])])
