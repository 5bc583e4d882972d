"""One step up from a symptom: the input that went bad with it, and by enough to account for it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlglot import exp

from incidents.probing.expressions import all_of, bare, leaves
from incidents.probing.model_sql.derivation import Branch, Input, Join, Opaque, ways_into
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.input_rows import Passage
from incidents.probing.values.onsets import Course
from incidents.probing.values.operands import as_number, by_row, is_kept, is_time, operands
from incidents.probing.values.outliers import movement, outliers, shifts
from incidents.probing.values.symptoms import Flaw, Lookup, Symptom

_ENOUGH_OF_A_RISE = 0.45  # Two sides of a union may share a fault.
_ENOUGH_OF_ALL = 0.7


@dataclass(frozen=True)
class Sighting:
    symptom: Symptom
    course: Course


@dataclass(frozen=True)
class Hop:
    trail: UpstreamTrail
    below: Sighting
    branch: Branch
    is_union: bool

    def find(self) -> Sighting | None:
        symptom, branch = self.below.symptom, self.branch
        bad, value = map(branch.written_out, (symptom.bad, symptom.value))
        is_summed = bool(value.find(exp.Sum, exp.Avg))
        bad, value = by_row(bad), by_row(value)
        read = branch.read_by(bad)
        found = self._in_one(read[0], bad, value) if len(read) == 1 else None
        if not found and (len(leaves(value)) > 1 or is_summed):
            found = (self._by_period() if is_summed else self)._in_any(value)
        outer = (j for j in branch.joins() if j.is_outer and {*branch.read_by(j.far)} & {*read})
        found = found or next(filter(None, map(self._in_the_join, outer)), None)
        is_untried = len(read) > 1 and symptom.flaw is not Flaw.NULL and not self.below.course.spell
        if is_untried and not found:
            raise Opaque
        return found

    @property
    def _passage(self) -> Passage:
        return Passage(self.trail, self.below.symptom, self.branch)

    def _by_period(self) -> "Hop":
        """A sum is stamped with the start of its period, and its rows come after that."""
        course = self.below.course.gapless(self.trail.now)
        return replace(self, below=replace(self.below, course=course))

    def _in_one(self, input: Input, bad: exp.Expr, value: exp.Expr) -> Sighting | None:
        """The model's own SQL must give the fault from this input as it is now."""
        whole = replace(self._passage.on(input), bad=bare(bad), value=bare(value))
        if not (found := self._tied(input, whole)):
            return None
        parts = leaves(whole.value)
        if whole.flaw is Flaw.NULL and whole.value.unnest() in parts:
            return found
        if narrower := self._in_nulls(input, whole):
            return narrower
        if whole.flaw is Flaw.NULL:
            is_cast = any(not each.is_type("json", "jsonb") for each in value.find_all(exp.Cast))
            flaw = Flaw.UNPARSED if is_cast or value.find(exp.RegexpExtract) else Flaw.REFUSED
            found = Sighting(replace(found.symptom, flaw=flaw), found.course)
        if is_kept(value, found.course.total.rate):
            return found
        if len(parts) > 1:
            return self._in_an_outlier(input, found)
        # A model that computes is cleared only if its one input has changed under it.
        has_onset = self.below.course.spell or found.course.spell
        if not has_onset and whole.flaw is Flaw.REFUSED and found.course.total.rate > 1 / 2:
            return found  # A wrong factor, or an input in another unit: see `may_be_misread`.
        return found if has_onset and not is_time(input.stop, parts[0]) else None

    def _in_an_outlier(self, input: Input, whole: Sighting) -> Sighting | None:
        """A wrong formula would spoil most rows, and not just those with a stray operand."""
        symptom = whole.symptom
        if symptom.flaw is not Flaw.REFUSED or whole.course.total.rate > 1 / 3:
            return None
        numbers = (as_number(symptom.value, each) for each in operands(symptom.value))
        suspects = (each for number in numbers for each in outliers(symptom, number))
        return next(filter(None, (self._tied(input, each) for each in suspects)), None)

    def _in_nulls(self, input: Input, whole: Symptom) -> Sighting | None:
        """The part of a value that is null in its bad rows. Of several, the most newly so."""
        parts = [whole.of_nulls(each) for each in leaves(whole.value)]
        found = {}
        for nulls in parts:
            if both := self._tied(input, replace(nulls, bad=exp.and_(whole.bad, nulls.bad))):
                if len(parts) == 1:
                    return self._tied(input, nulls)
                course, spell = nulls.chart(self.trail), self.below.course.spell
                found[course.excess(spell) if spell else -course.total.bad] = both
        return found[max(found)] if found else None

    def _in_any(self, value: exp.Expr) -> Sighting | None:
        """For a value of several columns or several rows: the one that has moved."""
        symptom, spell = self.below.symptom, self.below.course.spell
        for leaf in operands(value):
            [input] = self.branch.read_by(leaf)
            blank = self._passage.on(input)
            if symptom.flaw is Flaw.NULL:
                suspects = [blank.of_nulls(bare(leaf))]
            elif spell:
                change = movement(self.trail, symptom, spell)
                suspects = list(shifts(self.trail, blank, as_number(value, leaf), spell, change))
            else:
                return None
            for suspect in suspects:
                if found := self._tied(input, suspect, by_count=symptom.flaw is not Flaw.NULL):
                    return found
        return None

    def _in_the_join(self, join: Join) -> Sighting | None:
        if not (ends := self._passage.ends(join)):
            return None
        near, far = ends
        blank, key = self._passage.on(near), bare(join.near)
        if nulls := self._in_key(near, blank, key):
            return nulls
        lookup = Lookup(far.stop, bare(join.far))
        lost = blank.unmatched(key, lookup)
        course, spell = lost.chart(self.trail), self.below.course.spell
        # A row that the lookup has lost is missing for old rows too, which may be built already.
        spell = spell if course.slices else None
        is_enough = course.during(spell).bad >= _ENOUGH_OF_ALL * self.below.course.during(spell).bad
        return Sighting(lost, course) if is_enough else None

    def _in_key(self, input: Input, blank: Symptom, key: exp.Expr) -> Sighting | None:
        suspects = map(blank.of_nulls, [*leaves(key)])
        return next(filter(None, (self._tied(input, each) for each in suspects)), None)

    def _tied(self, input: Input, symptom: Symptom, *, by_count: bool = False) -> Sighting | None:
        trail, witness = self.trail, symptom
        if not symptom.stop.table.time_column:
            for join in self.branch.joins():  # A lookup's rows count as often as they are used.
                if (ends := self._passage.ends(join)) and ends[1] is input:
                    lookup = Lookup(
                        symptom.stop, bare(join.far), all_of(symptom.bad, symptom.where)
                    )
                    witness = replace(self._passage.on(ends[0]), bad=lookup.holds(bare(join.near)))
                    break
        course = witness.chart(trail)
        if not _accounts_for(self.below.course, course, by_count=by_count or self.is_union):
            return None
        if witness is symptom and (course.slices or self.below.course.slices):
            return Sighting(symptom, course)
        symptom = replace(symptom, start=None, not_before=None)
        if witness.stop is symptom.stop:
            symptom = replace(symptom, stop=trail.by_its_own_time(symptom.stop))
        return Sighting(symptom, symptom.chart(trail))


def above(trail: UpstreamTrail, below: Sighting) -> Sighting | None:
    """None if its inputs do not give the fault. Raises `Opaque` if that cannot be told."""
    stop = below.symptom.stop
    branches = ways_into(trail, stop)
    answers = []
    for branch in branches:
        with suppress(Opaque):
            answers.append(Hop(trail, below, branch, is_union=len(branches) > 1).find())
    found, has_sql = list(filter(None, answers)), trail.graph.definition(stop.node.id).sql
    if not found and not (has_sql and answers and len(answers) == len(branches)):
        raise Opaque
    return max(found, key=lambda each: each.course.during(each.course.spell).bad, default=None)


def _accounts_for(below: Course, above: Course, *, by_count: bool) -> bool:
    """By the number of bad rows; or by their rate, since a join can multiply rows."""
    if (spell := below.spell) and above.slices:
        own, theirs, enough = below.excess(spell), above.excess(spell), _ENOUGH_OF_A_RISE
        during = above.during(spell)
        if theirs <= 0 or (above.before(spell).bad and theirs < 2 * during.bad**0.5):
            return False
        rows = below.during(spell).rows, during.rows
    else:
        own, theirs, enough = below.total.bad, above.total.bad, _ENOUGH_OF_ALL
        rows = below.total.rows, above.total.rows
        if not theirs or (spell and theirs * enough > own):  # It has many others besides.
            return False
    return theirs >= enough * own or (not by_count and theirs / rows[1] >= enough * own / rows[0])
