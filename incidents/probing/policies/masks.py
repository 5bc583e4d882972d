"""Whether a mask is why a column is null. A mask blanks old rows and new ones alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlglot import exp

from checks.scan import count_rows
from connectors.warehouses import snowflake_policies
from connectors.warehouses.policies import Mask
from connectors.warehouses.snowflake_sql import Snowflake
from core.clock import format_moment
from core.names import Identifier
from core.wording import count, quote
from incidents.model import Evidence, Failure
from incidents.probing.policies.outcomes import MOST_TABLES, Cleared, Doubt, Hiding, Outcome
from incidents.probing.trail import Stop, UpstreamTrail
from lineage import impact
from lineage.model import Field

_RUN_UP = timedelta(days=2)  # From a new policy to the first rows that are built under it.


@dataclass(frozen=True)
class _Nulls:
    rows: int
    nulls: int
    older_rows: int
    older_nulls: int
    """Of the rows from before the failure."""
    sql: str

    @property
    def are_all(self) -> bool:
        return 0 < self.rows == self.nulls

    @property
    def are_all_since(self) -> bool:
        return 0 < self.rows - self.older_rows == self.nulls - self.older_nulls

    @property
    def are_recent(self) -> bool:
        """Whether older rows are null less than half as often as the others."""
        rows, nulls = self.rows - self.older_rows, self.nulls - self.older_nulls
        return 2 * self.older_nulls * rows < nulls * self.older_rows


def outcomes(trail: UpstreamTrail, start: Stop, column: str, failure: Failure) -> Iterator[Outcome]:
    """One for each mask on the column's way, the nearest first."""
    onset = failure.broken.start if failure.broken else failure.since
    own = None
    for stop, stored in _way_up(trail, start, column):
        snowflake, relation = stop.table.warehouse, stop.table.relation
        if not isinstance(snowflake, Snowflake) or relation.query:
            continue
        own = own or _count(trail, start, column, onset)
        for mask in snowflake_policies.masks(snowflake, relation, thorough=own.are_all_since):
            if mask.column != stored:
                yield Cleared(f"{quote(mask.name)} masks another column")
            else:
                there = own if stop is start else _count(trail, stop, stored, onset)
                yield _judge(stop, mask, there, own, onset)


def _judge(stop: Stop, mask: Mask, there: _Nulls, own: _Nulls, onset: datetime) -> Outcome:
    name, column, table = quote(mask.name), quote(mask.column), quote(stop.name)
    is_new = mask.created_at is not None and abs(onset - mask.created_at) < _RUN_UP
    # A table that is built bit by bit keeps what it read before the mask came.
    is_inherited = there is not own and own.are_all_since and is_new
    if there.are_all and (own.are_all or is_inherited):
        since = f", created at {format_moment(mask.created_at)}," if mask.created_at else ""
        rows = f"{column} is null in all {count(there.rows, 'row')} of {table}, old and new."
        return Hiding(
            stop,
            f"The masking policy {name} hides {column} of {table} from role {quote(mask.role)}.",
            (Evidence(f"{name}{since} is set on {column}.", mask.sql), Evidence(rows, there.sql)),
            name,
            mask.role,
            mask.owner,
        )
    if there is not own and (own.are_all or is_inherited):
        return Doubt(f"Whether {name} hides {column} of {table} from the role that builds on it.")
    if own.are_recent:
        return Cleared(f"only recent rows are null, and {name} would hide the older ones too")
    if there.are_all or not there.nulls:
        return Cleared(f"{name} hides {column} in all rows or none, and only some are null")
    return Doubt(f"Whether {name} hides {column} in only some rows of {table}.")


def _way_up(trail: UpstreamTrail, start: Stop, column: str) -> Iterator[tuple[Stop, str]]:
    """The column, and those that its values come from, each as stored."""
    way, seen = [(start, column)], {(start.node.id, column)}
    for stop, name in way:
        yield stop, name
        inputs = impact.inputs(trail.graph, stop.node.id, Field(name))
        # Where there is no SQL to read, it may be a parent's column of the same name.
        namesakes = [(id, Field(name)) for id in trail.graph.parents(stop.node.id)]
        for id, field in inputs.values or (() if inputs.certain else namesakes):
            parent = trail.parent(stop, id) if len(way) < MOST_TABLES else None
            if parent is None:
                continue
            table = parent.table
            stored = Identifier(field.column).resolve(table.relation.columns, table.warehouse.fold)
            if stored and (id, stored) not in seen:
                seen.add((id, stored))
                way.append((parent, stored))


def _count(trail: UpstreamTrail, stop: Stop, column: str, onset: datetime) -> _Nulls:
    null = exp.column(column, quoted=True).is_(exp.null())
    recent = stop.during(onset)
    older = exp.not_(recent) if recent else exp.false()
    figures = {
        "all_rows": count_rows(),
        "null_rows": count_rows(null),
        "older_rows": count_rows(older),
        "older_null_rows": count_rows(exp.and_(older, null)),
    }
    reply = trail.ask(stop, stop.select(*(each.as_(name) for name, each in figures.items())))
    rows, nulls, older_rows, older_nulls = (int(reply.rows[0][name] or 0) for name in figures)
    return _Nulls(rows, nulls, older_rows, older_nulls, reply.sql)
