"""Replacing a table broke a stream on it. A new stream mends that, until it is replaced again."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from checks.results import Footing, Remedy
from checks.table import Unmeasurable
from checks.watches import StreamWatch
from connectors.warehouses.snowflake_ddl import Creation
from connectors.warehouses.snowflake_objects import spell, tracking
from core.clock import format_moment
from core.wording import quote, series
from incidents import versions
from incidents.causes.shared import remedies
from incidents.fixes import incremental
from incidents.fixes.patch import Patch
from incidents.inquiry import Finding, Found, Inquiry, RuledOut
from incidents.model import Cause, Evidence
from incidents.probing.changes import replaced_tables
from incidents.probing.changes.replaced_tables import Beneath
from incidents.probing.rows.keys import merge_key
from incidents.steps import Errand, OwnerStep
from incidents.stored import records
from incidents.versions.model import Change, Version
from lineage.model import Node

_MATERIALIZED = re.compile(r"""\bmaterialized['"]?\s*[=:]\s*['"](\w+)['"]""")


@dataclass(frozen=True)
class _Habit:
    """Why the table would be replaced again, and what prevents that."""

    summary: str = ""
    evidence: tuple[Evidence, ...] = ()
    patches: tuple[Patch, ...] = ()
    advice: str = "Load it with MERGE or INSERT OVERWRITE, which keep the table."


def investigate(inquiry: Inquiry) -> Finding:
    watch, footing = inquiry.watch, inquiry.failures[0].result.verdict.footing
    if not (footing and isinstance(watch, StreamWatch)):
        return None
    if not (own := replaced_tables.beneath(inquiry, watch, footing)):
        return None
    if not (made := own.replaced):
        return RuledOut("a replaced table", f"{quote(own.source.name)} is older than the stream")

    watches = inquiry.context.watches
    nodes = watches.graph.tables(made.name, footing.warehouse)
    node = max(nodes, key=lambda each: each.is_from_dbt, default=None)
    table = watches.at(node) if node else None
    name = inquiry.name_of(node) if node else str(made.name)
    habit = _habit(inquiry, own, node) if node and node.kind == "model" else _Habit()
    broken = sorted([own, *_others(inquiry, own)], key=lambda each: each.stream.name)
    streams = series([quote(each.stream.name) for each in broken], most=3)
    cause = Cause(
        "table_rebuilt",
        name,
        f"{quote(name)} was replaced at {format_moment(made.at)}, which broke the "
        f"stream{'s' if broken[1:] else ''} {streams}. {habit.summary}".strip(),
        (
            _age(name, made, footing),
            replaced_tables.statement(inquiry, own.snowflake, made),
            *habit.evidence,
        ),
        origin=f"{footing.warehouse} {made.name}",
        node=node.id if node else None,
    )

    # Only a watched table is rebuilt by the plan, and only then does its new hook run.
    steps = tuple(_renewals(inquiry, broken, made, has_hook=bool(habit.patches and table)))
    if habit.patches and steps:
        return Found(cause, patches=habit.patches, last=steps)
    summary = f"Keep {quote(name)} from being replaced again"
    errand = Errand(summary, node.owners if node else (), detail=habit.advice)
    return Found(cause, f"Its owner has to recreate {streams}.", first=steps, errands=(errand,))


def _age(name: str, made: Creation, footing: Footing) -> Evidence:
    return Evidence(
        f"{quote(name)} was created at {format_moment(made.at)}, after the stream "
        f"({format_moment(footing.made_at)})"
        f"{', and its change tracking is off' if made.is_untracked else ''}.",
        made.sql,
    )


def _habit(inquiry: Inquiry, own: Beneath, model: Node) -> _Habit:
    context = inquiry.context
    if model.materialized == "incremental":
        return _Habit(advice="A full refresh replaces it. `full_refresh=false` forbids that.")
    if model.materialized != "table":
        return _Habit(advice="dbt replaces it at each run. Put the stream on an incremental model.")

    change = next(filter(_leaves_incremental, versions.changes(context, model.id)), None)
    commit = change.commit if change else None
    summary = "dbt builds it as a `table`, so every run replaces it."
    evidence = [Evidence(f"{quote(model.name)} is materialized as `table`.")]
    if change:
        how = f"{quote(model.name)} went from `incremental` to `table`"
        by = f" in commit {quote(commit.sha[:7])} by {quote(commit.author)}" if commit else ""
        summary = f"Its model went from `incremental` to `table`{by}, so every run replaces it."
        said = f" at {format_moment(commit.at)}: {quote(commit.subject)}" if commit else ""
        evidence = [Evidence(f"{how}{by}{said}.", url=commit.url or None if commit else None)]

    present = (Version.of(project, model.id) for project in context.watches.origin.projects)
    configs = [each.config for each in (change.old if change else None, *present) if each]
    stop = inquiry.trail.at(model, own.snowflake)
    key = merge_key(inquiry, stop, configs) if stop else None
    advice = "Make it incremental, with the merge strategy and a post-hook for change tracking."
    if key is None:
        lack = "Headwater drafts that once a `unique` test names a key that is never null."
        return _Habit(summary, tuple(evidence), advice=f"{advice} {lack}")
    patches = incremental.merge_on(context, model, key.columns)
    return _Habit(summary, (*evidence, key.evidence), patches, advice)


def _leaves_incremental(change: Change) -> bool:
    old, new = map(_materialized, (change.old, change.new))
    return old == "incremental" and new != old


def _materialized(version: Version) -> str | None:
    """A version from git has only its text to tell, since dbt never read it here."""
    stated: list[str] = _MATERIALIZED.findall(version.code)
    return stated[-1] if stated else version.config.materialized


def _others(inquiry: Inquiry, own: Beneath) -> list[Beneath]:
    """The domain's other streams that the same replacement broke. Their incidents become one."""
    with inquiry.context.store.read() as tx:
        incidents = [i for i in records.all_open(tx) if i.domain == inquiry.incident.domain]
    found = []
    for failure in (failure for incident in incidents for failure in incident.failing):
        watch, footing = (
            inquiry.context.watches.get(failure.subject),
            failure.result.verdict.footing,
        )
        if footing and isinstance(watch, StreamWatch) and watch.name != own.stream.name:
            with suppress(Unmeasurable):
                found.append(replaced_tables.beneath(inquiry, watch, footing))
    return [each for each in found if each and each.is_broken_like(own)]


def _renewals(
    inquiry: Inquiry, broken: Sequence[Beneath], made: Creation, *, has_hook: bool
) -> Iterator[OwnerStep]:
    first = [tracking(made.name, made.kind)] if made.is_untracked and not has_hook else []
    for each in broken:
        if renewal := each.footing.renewal:
            statement = renewal.statement.replace(Footing.BLANK, spell(*each.source.name.parts))
            remedy = Remedy(renewal.summary, ";\n".join([*first, statement]))
            yield remedies.step(inquiry.context.watches.graph, each.stream, remedy)
