"""The segment in which bad rows gather. Only those that are listed may be named."""

from dataclasses import dataclass

from sqlglot import exp

from checks.scan import count_rows
from checks.table import Unmeasurable
from checks.watches import TableWatch
from incidents.model import Evidence
from incidents.probing.expressions import as_text, one_if
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.hops import Sighting
from incidents.probing.values.onsets import Share
from incidents.probing.wording import in_segments

_MOST_NAMED = 3
_MOST_OF_IT = 0.8
_CONTRAST = 4  # Times the rate of the other rows.


@dataclass(frozen=True)
class Gathering:
    column: str
    values: tuple[str | None, ...]
    inside: Share
    outside: Share
    is_only: bool
    """Whether the other rows are no worse than they were."""
    sql: str

    def __str__(self) -> str:
        return f"{'only' if self.is_only else 'mostly'} where {self._condition}"

    @property
    def evidence(self) -> Evidence:
        summary = f"Where {self._condition}, {self.inside} are bad; elsewhere, {self.outside}."
        return Evidence(summary, self.sql)

    @property
    def _condition(self) -> str:
        return in_segments(self.column, self.values)


def gathering(trail: UpstreamTrail, sighting: Sighting) -> Gathering | None:
    """Of several that hold the bad rows, the one with the fewest others. Raises `OutsideError`."""
    watch = trail.context.watches.at(sighting.symptom.stop.node)
    found = []
    for segment in watch.segments if isinstance(watch, TableWatch) else ():
        try:
            found.append(_within(trail, sighting, segment))
        except Unmeasurable:
            continue
    return max(filter(None, found), key=lambda each: (each.is_only, each.inside.rate), default=None)


def _within(trail: UpstreamTrail, sighting: Sighting, segment: str) -> Gathering | None:
    symptom, course, spell = sighting.symptom, sighting.course, sighting.course.spell
    stop = symptom.stop
    rows = stop.select(
        as_text(stop.table.column(segment).sql).as_("segment"),
        one_if(symptom.bad).as_("bad"),
    ).where(symptom.rows, stop.within(spell))
    figures = {"all_rows": count_rows(), "bad_rows": count_rows(exp.column("bad").eq(1))}
    totals = (exp.Window(this=exp.Sum(this=f.copy())).as_(f"total_{n}") for n, f in figures.items())
    query = (
        exp.select("segment", *(figure.as_(name) for name, figure in figures.items()), *totals)
        .from_(rows.subquery("judged"))
        .group_by("segment")
        .order_by("bad_rows desc", "segment")
        .limit(20)
    )
    reply = trail.ask(stop, query)
    if not reply.rows:
        return None
    whole = Share(int(reply.rows[0]["total_all_rows"]), int(reply.rows[0]["total_bad_rows"]))
    usual = course.before(spell).rate if spell else 0
    shares = {row["segment"]: Share(row["all_rows"], row["bad_rows"]) for row in reply.rows}
    worst = sorted(shares, key=lambda value: -_excess(shares[value], usual))
    found = None
    for named in (worst[:n] for n in range(1, _MOST_NAMED + 1)):
        inside = Share.of(shares[value] for value in named)
        outside = Share(whole.rows - inside.rows, whole.bad - inside.bad)
        # Enough other rows to have shown the fault, if it were theirs too.
        is_apart = outside.rows * inside.rate >= 10 and inside.rate >= _CONTRAST * outside.rate
        if is_apart and _excess(inside, usual) >= _MOST_OF_IT * _excess(whole, usual):
            is_only = _excess(outside, usual) <= 3 * (usual * outside.rows) ** 0.5
            gathered = Gathering(segment, tuple(named), inside, outside, is_only, reply.sql)
            if is_only and shares[named[-1]].rate >= inside.rate / _CONTRAST:
                return gathered
            found = found or gathered
    return found


def _excess(share: Share, usual: float) -> float:
    return share.bad - usual * share.rows
