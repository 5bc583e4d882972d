"""How far the table behind a number can be trusted, by the latest sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checks.results import CheckId, Result
from checks.watches import TableWatch
from incidents.context import Context
from incidents.model import Incident
from incidents.stored import records
from incidents.sweeping import blackouts
from lineage.metrics.versions import Meaning


@dataclass(frozen=True)
class Health:
    watch: TableWatch | None
    """Of the table, or else of the nearest that it only passes on."""
    checks: dict[CheckId, Result | None] = field(default_factory=dict)
    incidents: Sequence[Incident] = ()
    upstream: Sequence[Incident] = ()
    """Open in what feeds it, though not in it."""


def of(context: Context, meaning: Meaning) -> Health:
    watches, graph = context.watches, context.watches.graph
    on_the_way = (watches.at(graph.nodes[id]) for id in meaning.tables if id in graph.nodes)
    watch = next((each for each in on_the_way if isinstance(each, TableWatch)), None)
    feeders = {
        each.name for node in graph.upstream(meaning.tables[0]) if (each := watches.at(node))
    }
    with context.store.read() as tx:
        results = blackouts.known(tx, context, [watch.name] if watch else [])
        every = records.all_open(tx)
    own = [each for each in every if watch and watch.name in each.subjects]
    above = [each for each in every if each not in own and feeders.intersection(each.subjects)]
    return Health(
        watch, {id: results.get(id) for id in (watch.checks if watch else ())}, own, above
    )
