"""Keys without a match: whether they are wrong, or the table that should have them is."""

from dataclasses import replace

from sqlglot import exp

from checks.scan import count_rows
from incidents.probing.expressions import as_text, bare
from incidents.probing.model_sql import derivation
from incidents.probing.model_sql.derivation import Opaque
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.hops import Sighting
from incidents.probing.values.symptoms import Lookup, is_numeric

_NEARLY_ALL = 0.8
_MOST_HOPS = 12


def at_fault(trail: UpstreamTrail, sighting: Sighting) -> Lookup | None:
    """The furthest table up that lacks the keys, where they themselves look sound."""
    lookup = sighting.symptom.lookup
    if not lookup or not _look_sound(trail, sighting, lookup):
        return None
    for _ in range(_MOST_HOPS):
        if not (further := _above(trail, sighting, lookup)):
            break
        lookup = further
    return lookup


def _look_sound(trail: UpstreamTrail, sighting: Sighting, lookup: Lookup) -> bool:
    """Whether they lie among the lookup's own, or for text are as long and in the same case."""
    symptom = sighting.symptom
    own, theirs = symptom.value, lookup.key
    if is_numeric(symptom.stop, own) and is_numeric(lookup.stop, theirs):
        low, high = exp.Min(this=theirs.copy()), exp.Max(this=theirs.copy())
        reach = exp.paren(high - low) / 2 + 1  # The rows that it lost may be its first or last.
        least, most = (lookup.stop.select(edge).subquery() for edge in (low - reach, high + reach))
        is_sound = exp.and_(exp.paren(own).between(least, most), exp.paren(own) > 0)
    elif sighting.course.spell:  # A new code and a garbled one look alike, and both are news.
        return False
    else:
        tidy = replace(lookup, key=exp.Lower(this=as_text(theirs)))
        lengths = replace(lookup, key=exp.Length(this=as_text(theirs)))
        is_sound = exp.and_(
            lengths.holds(exp.Length(this=as_text(own))),
            tidy.lacks(exp.Lower(this=exp.Trim(this=as_text(own)))),
        )
    flag = exp.alias_(exp.case().when(is_sound, "1"), "sound")
    rows = symptom.stop.select(flag).where(symptom.rows, symptom.bad)
    query = exp.select(exp.Count(this=exp.column("sound")).as_("sound"), count_rows().as_("lost"))
    [row] = trail.ask(symptom.stop, query.from_(rows.subquery("unmatched"))).rows
    return bool(row["sound"] >= _NEARLY_ALL * row["lost"])


def _above(trail: UpstreamTrail, sighting: Sighting, lookup: Lookup) -> Lookup | None:
    stop, symptom = lookup.stop, sighting.symptom
    sql = trail.graph.definition(stop.node.id).sql or ""
    branches = derivation.branches(sql, stop.table.warehouse.dialect, trail.parents(stop))
    try:
        key = branches[0].written_out(lookup.key) if len(branches) == 1 else None
    except Opaque:
        return None
    if not key or key.find(exp.AggFunc, exp.Window) or len(read := branches[0].read_by(key)) != 1:
        return None
    further = Lookup(read[0].stop, bare(key))
    still = replace(symptom, bad=exp.and_(symptom.bad, further.lacks(symptom.value)))
    is_lacking = still.chart(trail).total.bad >= _NEARLY_ALL * sighting.course.total.bad
    return further if is_lacking else None
