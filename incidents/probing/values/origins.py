"""Follow bad values up their column's lineage, to where they first appear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from checks.results import Aspect
from checks.watches import TableWatch
from core.clock import Interval, format_moment
from core.errors import OutsideError
from core.wording import quote
from incidents.inquiry import Inquiry
from incidents.model import Evidence, Failure
from incidents.probing.expressions import fields_of
from incidents.probing.model_sql.derivation import Opaque
from incidents.probing.trail import Stop, UpstreamTrail
from incidents.probing.values import hops, lookups
from incidents.probing.values.failed_rows import swollen_segment, symptom_of
from incidents.probing.values.hops import Sighting
from incidents.probing.values.segments import Gathering, gathering
from incidents.probing.values.successors import Search, Successor
from incidents.probing.values.symptoms import Flaw, Lookup, Symptom
from lineage.model import Field, Node

_MOST_FAILURES = 6
_MOST_HOPS = 20
_FIGURES = ("metric", "row_count")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Origin:
    """Where bad values first appear: in a source, or in a model whose inputs do not give them."""

    way: tuple[Sighting, ...]
    """From the failing table up."""
    lacking: Lookup | None = None
    """Where the values are sound, and this table lacks their match."""
    starts_here: bool = False
    """Whether it is a model whose inputs were all read, and do not give them."""

    @property
    def symptom(self) -> Symptom:
        return self.way[-1].symptom

    @property
    def stop(self) -> Stop:
        return self.lacking.stop if self.lacking else self.symptom.stop

    @property
    def field(self) -> Field:
        """The first, of several."""
        return self.symptom.fields[0]

    @property
    def fields(self) -> tuple[Field, ...]:
        if self.lacking:
            return tuple(fields_of(self.lacking.key))
        return tuple(self.symptom.fields)

    @property
    def is_null(self) -> bool:
        return self.symptom.flaw is Flaw.NULL

    @property
    def is_total(self) -> bool:
        """Whether every row that was read there is bad."""
        total = self.way[-1].course.total
        return total.bad == total.rows

    @property
    def may_be_misread(self) -> bool:
        """Whether such values are the rule there, so that a model may be taking them wrongly."""
        course, flaw = self.way[-1].course, self.symptom.flaw
        if not self.reader or self.lacking:
            return False
        if flaw is Flaw.UNMATCHED:  # A few keys of the wrong column match by chance.
            return course.total.rate > _NEARLY_ALL
        return flaw is Flaw.REFUSED and not self.spell and course.total.rate > 1 / 2

    @property
    def has_ended(self) -> bool:
        return self.way[-1].course.has_ended

    @property
    def reader(self) -> Node | None:
        """The model that takes the values from there. None if that is the failing table."""
        return self.readings[-1][0] if self.readings else None

    @property
    def readings(self) -> list[tuple[Node, Symptom]]:
        """Each model on the way, the lowest first, with what it reads that is bad."""
        symptoms = [each.symptom for each in self.way]
        models = [symptoms[0].dropped_by, *(each.stop for each in symptoms)]
        return [(model.node, read) for model, read in zip(models, symptoms, strict=False) if model]

    @property
    def spell(self) -> Interval | None:
        """From the first bad row to the last. None if undated, or bad as far back as was read."""
        return next(filter(None, (each.course.spell for each in reversed(self.way))), None)

    def circumstances(self, gathered: Gathering | None) -> str:
        """When and where, to end a sentence; or nothing."""
        where = gathered or self.way[0].symptom.segment
        return self._when + (f", {where}" if where else "")

    @property
    def _when(self) -> str:
        if not (spell := self.spell):
            return ""
        if self.has_ended:
            return f" from {format_moment(spell.start)} to {format_moment(spell.end)}"
        return f" since {format_moment(spell.start)}"

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        first, seen = self.way[0].symptom, tuple(map(_evidence, self.way))
        if not first.dropped_by:
            return seen
        return Evidence(
            f"{quote(first.dropped_by.name)} leaves out the rows in which {first}."
        ), *seen


def origins(inquiry: Inquiry) -> Iterator[Origin]:
    """One for each failure of values, figures last. Raises `OutsideError` and `Unmeasurable`."""
    return filter(None, (origin_of(inquiry, failure) for failure in _failures(inquiry)))


def of_swollen_segments(inquiry: Inquiry) -> Iterator[Origin]:
    """A segment's rows are no fault in themselves, but a lost key may be what puts them there."""
    for failure in _failures(inquiry):
        follow = partial(_follow, inquiry, failure, swollen_segment)
        if origin := inquiry.once(("swollen", failure.check), follow):
            yield origin


def origin_of(inquiry: Inquiry, failure: Failure) -> Origin | None:
    return inquiry.once(("origin", failure.check), partial(_follow, inquiry, failure, symptom_of))


def followed(inquiry: Inquiry) -> list[Origin]:
    """Those that have been found so far. Nothing is asked."""
    found = (inquiry.notebook.get(("origin", each.check)) for each in _failures(inquiry))
    return list(filter(None, found))


def successor(inquiry: Inquiry, origin: Origin) -> Successor | None:
    """What holds the values now, where they have gone null. Raises as `origins` does."""
    if not origin.is_null or origin.lacking:
        return None
    search = Search(inquiry.trail, origin.way[-1], origin.field)
    probe = search.among_keys if origin.field.path else search.among_columns
    return inquiry.once(("successor", origin.way[-1].course.sql), probe)


def segment(inquiry: Inquiry, origin: Origin) -> Gathering | None:
    """From the first table on the way that lists one. A cause stands without it."""
    found = filter(None, (gathering(inquiry.trail, each) for each in origin.way))
    try:
        return inquiry.once(("segment", origin.way[0].course.sql), lambda: next(found, None))
    except OutsideError:
        return None


def _failures(inquiry: Inquiry) -> list[Failure]:
    failures = [each for each in inquiry.failures if each.aspect in (Aspect.CONTENT, Aspect.VOLUME)]
    return sorted(failures, key=lambda each: each.check.kind in _FIGURES)[:_MOST_FAILURES]


def _follow(
    inquiry: Inquiry,
    failure: Failure,
    rows_of: Callable[[UpstreamTrail, TableWatch, Failure], Symptom | None],
) -> Origin | None:
    trail = inquiry.trail
    if not (inquiry.table and (symptom := rows_of(trail, inquiry.table, failure))):
        return None
    way = [Sighting(symptom, symptom.chart(trail))]
    if not way[0].course.total.bad:  # It has been mended since the check.
        return None
    while len(way) < _MOST_HOPS:
        try:
            above = hops.above(trail, way[-1])
        except Opaque:
            break
        if not above:
            return Origin(tuple(way), starts_here=True)
        if any(each.symptom.stop.node == above.symptom.stop.node for each in way):
            break
        way.append(above)
    return Origin(tuple(way), lookups.at_fault(trail, way[-1]))


def _evidence(sighting: Sighting) -> Evidence:
    symptom, course = sighting.symptom, sighting.course
    place = " ".join(filter(None, [quote(symptom.stop.name), symptom.segment]))
    summary = f"In {place}, {symptom} in {course.during(course.spell)}"
    if spell := course.spell:
        summary += (
            f" from {format_moment(spell.start)}, and in {course.before(spell).percent} before"
        )
    return Evidence(f"{summary}.", course.sql)
