"""The way from an incident's cause to the consumers that it reaches, short enough to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from checks.watchlist import Watchlist
from incidents.model import Incident
from lineage import impact, wording
from lineage.impact import Reached
from lineage.trees import Row, Tree

_MOST_FAILING = 3
_MOST_CONSUMERS = 4
_MOST_NODES = 9


@dataclass(frozen=True)
class ImpactTrail:
    rows: Sequence[Row]
    cause: str | None
    """The node where the fault starts, if that is known."""
    failing: frozenset[str]
    consumers: tuple[str, ...]
    """All that are reached, shown or not, in order of their ids."""

    def mark(self, each: Reached) -> str:
        """What a node is to the incident, beyond being reached."""
        marks = {
            "cause": each.node.id == self.cause,
            "failing": each.node.id in self.failing,
            "possibly": not each.certain and each.node.id not in self.failing,
        }
        return ", ".join(word for word, holds in marks.items() if holds)


def of(
    watches: Watchlist, incident: Incident, reached: Sequence[Reached], now: datetime
) -> ImpactTrail | None:
    """None if no consumer is reached."""
    urgent = [each.node.id for each in wording.consumers(reached, now)]
    if not urgent:
        return None
    failing = [watches[name].node for name in incident.subjects if name in watches]
    ends, ways = [node.id for node in failing], {each.node.id: each for each in reached}
    cause = _cause(watches, incident)
    if cause and cause not in ways and cause not in ends:
        ways = _ways_from(watches, cause, ends) | ways
    leads_on = any(each.via == cause for each in ways.values())
    tops = [watches.graph.nodes[cause]] if cause and leads_on else []
    starts = sorted([*tops, *failing], key=lambda node: node.id in ways)
    roots = [Reached(node, node.id) for node in starts]
    whole = Tree(roots, ways.values())

    on_a_way = {*ends, *urgent}
    for id in reversed(whole.nodes):
        if id in on_a_way:
            on_a_way.add(whole.nodes[id].via)
    tree = Tree(roots, (each for id, each in ways.items() if id in on_a_way))
    wanted = [id for id in (*urgent[:_MOST_CONSUMERS], *ends[:_MOST_FAILING]) if id in tree.nodes]
    rows = tree.rows(tree.with_ways(wanted, _MOST_NODES))
    return ImpactTrail(rows, cause, frozenset(ends), tuple(sorted(urgent)))


def _cause(watches: Watchlist, incident: Incident) -> str | None:
    if incident.diagnosis and (cause := incident.diagnosis.cause).is_known:
        for name in filter(None, (cause.origin, cause.table)):
            if name in watches:
                return watches[name].node.id
            if name in watches.graph.nodes:
                return name
            if same := [id for id, node in watches.graph.nodes.items() if node.name == name]:
                return same[0]
    return None


def _ways_from(watches: Watchlist, cause: str, failing: Sequence[str]) -> dict[str, Reached]:
    """What lies between a cause that does not itself fail and the nodes that do."""
    below = {each.node.id: each for each in impact.downstream(watches.graph, {cause: None})}
    ways: dict[str, Reached] = {}
    for id in failing:
        while id in below and id not in ways:
            ways[id] = below[id]
            id = below[id].via
    return ways
