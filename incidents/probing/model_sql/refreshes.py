"""A model as a full refresh would leave it, read as a query."""

from collections.abc import Sequence
from dataclasses import replace

from core.errors import OutsideError
from incidents.probing.trail import Stop, UpstreamTrail
from incidents.proof.inlining import Inliner, Unprovable
from lineage.model import Node


def as_its_sql_gives(trail: UpstreamTrail, stop: Stop) -> Stop | None:
    """The model as a full refresh would leave it. None where no query can show that."""
    return _rebuilt(trail, stop, [stop.node])


def as_its_sources_give(trail: UpstreamTrail, stop: Stop) -> Stop | None:
    """The same, after a full refresh of the models above it too."""
    above = [node for node in trail.graph.upstream(stop.node.id) if node.kind == "model"]
    return _rebuilt(trail, stop, [stop.node, *above])


def _rebuilt(trail: UpstreamTrail, stop: Stop, models: Sequence[Node]) -> Stop | None:
    sql = {each.id: trail.graph.definition(each.id).sql or "" for each in models}
    if not all(sql.values()) or stop.table.relation.query:
        return None
    try:
        query = Inliner(trail.graph, stop.table.warehouse, sql).table(stop.node)
        return replace(stop, table=stop.table.built_from(query))
    except Unprovable:
        return None
    except OutsideError as error:
        if error.fault.passes:
            raise
        return None
