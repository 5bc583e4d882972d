"""What to do about an incident. A step is offered only where it could help.

`damage` finds the models to rebuild, `routes` who builds each and how, `stages` their order, and
`rebuilding` makes steps of that.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from statistics import median

from msgspec import structs

from checks.results import Aspect, Status
from checks.settings import JobName
from checks.watches import MetricWatch, TableWatch
from connectors.orchestrators.base import RunState
from core.errors import OutsideError
from core.people import address_of
from core.wording import quote
from incidents.context import Context
from incidents.fixes.choice import Choice, choose
from incidents.fixes.patch import Patch
from incidents.inquiry import Found, Inquiry
from incidents.model import Diagnosis
from incidents.plans.damage import Damage, rebuilt
from incidents.plans.fitting import Fitting
from incidents.plans.rebuilding import Rebuilding, undo_job
from incidents.steps import TIME_TO_ACT, MergeStep, OwnerStep, Plan, RerunStep, Step
from incidents.stored import latest

__all__ = ["draft", "is_configured", "rebuilt", "stalled_upstream"]


class _NoPlan(Exception):
    """Its message is the advice."""


def draft(inquiry: Inquiry, found: Found) -> Diagnosis:
    if inquiry.incident.is_about_credits:
        return _without_a_run(inquiry, found)
    choice = choose(inquiry, found.patches)
    try:
        return _with_a_plan(inquiry, found, choice)
    except _NoPlan as reason:
        advice = " ".join(filter(None, [str(reason), choice.refusal]))
        owners = found.owners if str(reason) == found.obstacle else ()
        return Diagnosis(found.cause, None, advice, owners=owners)


def stalled_upstream(context: Context, tables: Sequence[TableWatch]) -> str | None:
    """A stale source need not explain a failure to make its rerun pointless."""
    first = next((table.name for table in tables if table.rerun), None)
    upstream = [watch.name for watch in context.watches.upstream(first)] if first else []
    with context.store.read() as tx:
        results = latest.results(tx, upstream).values()
    for result in results:
        if result.verdict.aspect is Aspect.ARRIVAL:
            return f"Mend {quote(result.subject)} first: no new rows are coming from it."
    return None


def is_configured(context: Context, domain: str, step: RerunStep) -> bool:
    """Whether a domain still has this job, and its name still stands for the same thing."""
    tables = (watch for watch in context.watches.values() if isinstance(watch, TableWatch))
    return any(
        (job.orchestrator, job.job) == (step.orchestrator, step.job)
        and context.systems.target(job.orchestrator, job.job) == step.target
        and undo_job(context, rerun) == step.undo_job
        for table in tables
        if (rerun := table.rerun) and table.domain == domain
        for job in filter(None, (rerun, rerun.backfill, rerun.full_refresh))
    )


def _without_a_run(inquiry: Inquiry, found: Found) -> Diagnosis:
    """No rerun brings credits back, and no query can prove a saving."""
    if not found.patches:
        return Diagnosis(found.cause, None, found.obstacle)
    [patch], domain = found.patches, inquiry.incident.domain
    merge = structs.replace(_merge(patch), undo="Make the change again.")
    plan = Plan(domain, (_for(merge, inquiry.context.domain(domain).approvers),))
    return Diagnosis(found.cause, plan, found.obstacle, unproven=patch.unprovable)


def _with_a_plan(inquiry: Inquiry, found: Found, choice: Choice) -> Diagnosis:
    context, patch = inquiry.context, choice.patch
    changed = patch.models if patch else found.rebuild
    damage = Damage(context.watches, inquiry.incident, found.cause, changed)
    if not (patch or found.first or found.last):
        _require_that_a_rerun_can_help(inquiry, found, damage)
    domain = next((table.domain for table in damage.tables if table.rerun), inquiry.watch.domain)
    rebuilding = Rebuilding(context, damage, Fitting(damage, inquiry.jobs), domain)
    try:
        plan = Plan(domain, _steps(rebuilding, found, patch))
    except OutsideError as error:
        return _as_last_drafted(inquiry, found, patch, error)
    if not plan.steps:
        raise _NoPlan(f"No job of {quote(domain)} builds {quote(inquiry.incident.subject)}.")

    reruns = [step for step in plan.steps if isinstance(step, RerunStep)]
    caveat, lengths = _ask_the_jobs(inquiry, reruns, rebuilding.lengths)
    takes = sum(lengths, context.domain(domain).time_to_deploy if patch else timedelta())
    advice = " ".join(
        filter(None, ["A rerun alone will not help." if patch else choice.refusal, caveat])
    )
    return Diagnosis(
        found.cause,
        plan,
        advice or None,
        choice.proof,
        choice.unproven,
        takes=takes or None,
        takes_longer=len(lengths) < len(reruns),
        notes=(*_losses(inquiry, rebuilding), *rebuilding.notes()),
        falls_short=any(rebuilding.shortcomings()),
    )


def _steps(rebuilding: Rebuilding, found: Found, patch: Patch | None) -> tuple[Step, ...]:
    watches = rebuilding.context.watches
    approvers = rebuilding.context.domain(rebuilding.domain).approvers
    # What a stream feeds cannot be rebuilt before its owner has mended it.
    streams = [step.shown_by for step in found.last if step.shown_by]
    fed = {node.id for node in watches.reach(streams)}
    steps: list[Step] = [*found.first, *([_merge(patch)] if patch else [])]
    steps += rebuilding.steps({node.id for node in rebuilding.damage.nodes} - fed)
    steps += [*found.last, *rebuilding.steps(fed)]
    return tuple(_for(step, approvers) for step in steps)


def _losses(inquiry: Inquiry, rebuilding: Rebuilding) -> list[str]:
    from incidents.plans import losses  # Its probes are too heavy for the bot's start.

    return list(losses.of_refreshing(inquiry, rebuilding.refreshed, rebuilding.remade))


def _merge(patch: Patch) -> MergeStep:
    return MergeStep(
        f"Merge {patch.summary}",
        patch.diff,
        dict(patch.models),
        patch.keeps_rows,
        approvers=(),
        deadline=TIME_TO_ACT,
        undo="Revert the change and rerun.",
    )


def _as_last_drafted(
    inquiry: Inquiry, found: Found, patch: Patch | None, error: OutsideError
) -> Diagnosis:
    """An orchestrator that is away neither widens a plan nor voids its buttons."""
    before = inquiry.incident.diagnosis
    if not (before and before.plan and before.plan.diff == (patch and patch.diff)):
        raise _NoPlan(f"There is no plan yet: Headwater cannot tell what would run. {error}")
    return structs.replace(before, cause=found.cause, advice=f"The rerun may not start. {error}")


def _require_that_a_rerun_can_help(inquiry: Inquiry, found: Found, damage: Damage) -> None:
    name, tables = quote(inquiry.incident.subject), damage.tables
    if obstacle := found.obstacle or stalled_upstream(inquiry.context, tables):
        raise _NoPlan(obstacle)
    if isinstance(inquiry.watch, MetricWatch):
        raise _NoPlan(f"Look at the system that pushes {name}. Headwater has no job to run there.")
    if all(f.doubt and f.doubt.status is Status.LEARNING for f in inquiry.incident.failing):
        raise _NoPlan(
            f"The baseline of {name} is learning again, so a rerun could not be verified."
        )
    if any(damage.recipes[id].is_incremental for id in found.rebuild):
        return  # Its owner can be told the command.
    # Rebuilding the models below a source would only copy its fault again.
    is_bare_source = inquiry.watch.node.kind == "source" and not inquiry.rerun
    if is_bare_source or not any(table.rerun for table in tables):
        raise _NoPlan(f"{name} has no `rerun` job in the configuration.")


def _ask_the_jobs(
    inquiry: Inquiry, reruns: Sequence[RerunStep], known: Mapping[RerunStep, timedelta]
) -> tuple[str | None, list[timedelta]]:
    """What may keep them from starting, and how long those that have run usually take."""
    caveat, lengths = None, []
    for rerun in reruns:
        try:
            status = inquiry.jobs.status(JobName(orchestrator=rerun.orchestrator, job=rerun.job))
        except OutsideError as error:
            caveat = f"The rerun may not start. {error}"
            continue
        if status.paused:
            raise _NoPlan(
                f"{quote(rerun.job)} is paused. Headwater offers a rerun once someone unpauses it."
            )
        took = [r.duration for r in status.runs if r.duration and r.state is RunState.SUCCEEDED]
        if rerun in known:
            lengths.append(known[rerun])
        elif took:
            lengths.append(timedelta(seconds=median(each.total_seconds() for each in took)))
    return caveat, lengths


def _for(step: Step, approvers: tuple[str, ...]) -> Step:
    """The domain's approvers stand in where nobody who can press a button owns the thing."""
    reachable = tuple(filter(address_of, step.approvers)) if isinstance(step, OwnerStep) else ()
    return structs.replace(step, approvers=reachable or approvers)
