"""Every metric: its versions from the lineage, and its owner's decision from the store.

A source that cannot be read just now has not dropped its definitions. So those that have a namesake
are remembered, with the gaps that their sources had then, and stand in while there is a new gap.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct, structs

from core.digests import digest
from incidents.context import Context
from incidents.definitions.metric import Agreement, Metric
from incidents.definitions.settings import TOPIC
from incidents.model import Incident
from incidents.stored import records
from lineage.discovery import Discovery
from lineage.metrics.versions import Version, in_order, versions
from lineage.sources.project import LAST_GOOD
from store import documents

_REMEMBERED = "versions of metrics"


class Facts(Struct, frozen=True):
    """A conflict's, as its chore keeps them."""

    options: dict[str, Agreement] = {}
    """What each would settle, by its key."""
    before: Agreement | None = None
    """What stands until one is chosen."""


class _Seen(Struct, frozen=True):
    version: Version
    gaps: frozenset[tuple[str, str]] = frozenset()


def read(context: Context, keys: Collection[str] | None = None) -> dict[str, Metric]:
    """By key, from the lineage as it is."""
    lineage = context.watches.lineage
    found = versions(lineage.graph, keys, lineage.unread)
    stale = {each.id for own in found.values() for each in own if _is_stale(each, lineage)}
    for seen in _recall(context):
        old = seen.version
        own = {each.id: each for each in found.get(old.key, ())}
        if (keys is None or old.key in keys) and _stands_in(seen, own.get(old.id), lineage):
            found[old.key] = in_order((own | {old.id: old}).values())
            stale.add(old.id)
    with context.store.read() as tx:
        chores = records.chores(tx, TOPIC) if found else []
    latest = {each.chore.key: each for each in chores if each.chore}
    return {key: _metric(own, latest.get(key), stale) for key, own in found.items()}


def remember(context: Context, metrics: Iterable[Metric]) -> None:
    before = {seen.version.id: seen for seen in _recall(context)}
    seen = [
        before[each.id]
        if each.id in metric.stale and each.id in before
        else _Seen(each, _gaps(each, context.watches.lineage))
        for metric in metrics
        if metric.versions[1:] or metric.stale
        for each in metric.versions
    ]
    documents.put(context.store, _REMEMBERED, msgspec.json.encode(seen, order="deterministic"))


def _recall(context: Context) -> list[_Seen]:
    with suppress(msgspec.DecodeError):  # Another release may have written it.
        if TOPIC in context.topics and (kept := documents.get(context.store, _REMEMBERED)):
            return msgspec.json.decode(kept.content, type=list[_Seen])
    return []


def _metric(own: list[Version], chore: Incident | None, stale: set[str]) -> Metric:
    unsure = frozenset(stale.intersection(each.id for each in own))
    if not (chore and chore.chore):
        return Metric(own, stale=unsure)
    facts = msgspec.json.decode(chore.chore.facts, type=Facts)
    decision = chore.request and chore.request.decision
    if decision and decision.choice:
        chosen = structs.replace(facts.options[decision.choice], by=decision.by, at=decision.at)
        return Metric(own, chosen, stale=unsure)
    return Metric(own, facts.before, chore.id if chore.state.is_open else None, unsure)


def _is_stale(version: Version, lineage: Discovery) -> bool:
    path = (version.formula.place or version.node.path).partition(":")[0]
    own = (gap for source, gap in lineage.gaps if source == version.origin)
    is_old = any(gap.startswith(f"`{path}") and gap.endswith(LAST_GOOD) for gap in own)
    return is_old or version.origin in lineage.failing


def _stands_in(seen: _Seen, fresh: Version | None, lineage: Discovery) -> bool:
    old, graph = seen.version, lineage.graph
    troubled = {source for source, _ in _gaps(old, lineage) - seen.gaps}
    if fresh is None:
        is_silent = old.node.id not in graph.nodes or not graph.definition(old.node.id).formulas
        return is_silent and old.origin in troubled
    if not (troubled and old.meaning):
        return False
    if not fresh.meaning:
        return old.origin in troubled
    lost_its_way = fresh.mark == old.mark and len(fresh.meaning.tables) < len(old.meaning.tables)
    is_in_doubt = fresh.meaning.is_shallow and not old.meaning.is_shallow
    return lost_its_way or (is_in_doubt and old.origin in troubled)


def _gaps(version: Version, lineage: Discovery) -> frozenset[tuple[str, str]]:
    """Its source's, and those of the warehouses, which know the views. Line numbers drift."""
    return frozenset(
        (source, digest(re.sub(r"\d+", "", gap)))
        for source, gap in lineage.gaps
        if source == version.origin or source.startswith("warehouse ")
    )
