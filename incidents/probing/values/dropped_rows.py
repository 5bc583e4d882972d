"""Rows that a model leaves out, by a filter or an inner join, because a value has gone bad."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from core.clock import Interval
from incidents.probing.expressions import bare, leaves, one_if
from incidents.probing.model_sql.derivation import ways_into
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.input_rows import Passage
from incidents.probing.values.symptoms import Lookup, Symptom

_MOST_MODELS = 8


def dropped(trail: UpstreamTrail, blank: Symptom, spell: Interval, fall: float) -> Symptom | None:
    """The nearest that accounts for at least half of a figure's relative `fall` in the spell."""
    queue, seen = [blank], {blank.stop.node.id}
    for below in queue:
        for branch in ways_into(trail, below.stop):
            passage = Passage(trail, below, branch)
            for suspect in (*_filtered_out(passage), *_not_joined(passage)):
                if suspect.stop.table.time_column and _explains(trail, suspect, spell, fall):
                    return replace(suspect, dropped_by=below.stop)
            for above in map(passage.on, branch.inputs):
                is_new = above.stop.node.id not in seen and len(seen) < _MOST_MODELS
                if is_new and above.stop.table.time_column:
                    seen.add(above.stop.node.id)
                    queue.append(above)
    return None


def _filtered_out(passage: Passage) -> Iterator[Symptom]:
    """A null fails nearly any condition. One that lets it through leaves no such rows."""
    for condition in passage.branch.filters():
        read = passage.branch.read_by(condition)
        if len(read) == 1 and not condition.find(exp.AggFunc, exp.Window):
            blank = passage.on(read[0], but_for=condition)
            is_refused = one_if(bare(condition)).eq(0)
            for nulls in map(blank.of_nulls, leaves(bare(condition))):
                yield replace(nulls, bad=exp.and_(nulls.bad, is_refused))


def _not_joined(passage: Passage) -> Iterator[Symptom]:
    for join in passage.branch.joins():
        if not join.is_outer and (ends := passage.ends(join)):
            keys = bare(join.near), bare(join.far)
            for near, far in ((0, 1), (1, 0)):
                blank = passage.on(ends[near])
                yield from map(blank.of_nulls, leaves(keys[near]))
                if not passage.on(ends[far]).stop.table.time_column:  # A lookup, and no stream.
                    yield blank.unmatched(keys[near], Lookup(ends[far].stop, keys[far]))


def _explains(trail: UpstreamTrail, suspect: Symptom, spell: Interval, fall: float) -> bool:
    course = suspect.chart(trail)
    return bool(course.spell) and course.excess(spell) > fall / 2 * course.during(spell).rows
