"""The key or column that has the values which another has lost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from checks.scan import count_rows, is_present
from checks.table import Unmeasurable
from connectors.warehouses.base import ColumnType
from core.wording import count, quote
from incidents.model import Evidence
from incidents.probing.expressions import all_of, as_text, has_a_loose_step
from incidents.probing.names import abbreviates, similarity
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.hops import Sighting
from incidents.probing.values.json_keys import Documents
from incidents.probing.values.likeness import Likeness, comparison
from incidents.probing.values.onsets import Share
from lineage.model import Field

_SAMPLE = 5000
_MOST_COMPARED = 6
_FURTHER_DOWN = 2  # How much deeper than it was a key may have moved.
_ALIKE = 0.7


@dataclass(frozen=True)
class Successor:
    old: Field
    field: Field
    evidence: tuple[Evidence, ...]

    @property
    def labels(self) -> tuple[str, str]:
        """Of the old and the new. A key that has moved to another column goes with that."""
        name = label if self.old.column == self.field.column else str
        return name(self.old), name(self.field)


@dataclass(frozen=True)
class Search:
    """In a table where `old` is null. Each method raises `OutsideError`."""

    trail: UpstreamTrail
    sighting: Sighting
    old: Field

    def among_keys(self) -> Successor | None:
        if has_a_loose_step(self.sighting.symptom.value):
            raise Unmeasurable("Headwater cannot look for a renamed key under a wildcard.")
        keys, old = self._keys(self.old.column), self._text(self.old)
        texts = {key: self._text(key) for key in keys if key != self.old}
        # A producer that still sends the key, as null, has hardly renamed it.
        return self._best(old, texts, by_form=self.old not in keys) or self._moved(old)

    def other_spellings(self, new: Successor) -> list[Successor]:
        """Producers may each write the same words in a way of their own."""
        keys = [key for key in self._keys(self.old.column) if key not in (self.old, new.field)]
        texts = {key: self._text(key) for key in keys if _resemblance(self.old, key) == 1}
        filling = self._filling(self._text(self.old), texts) if texts else {}
        return [Successor(self.old, key, (shown,)) for key, shown in filling.items()]

    def renamed_with_it(self, others: Sequence[Field]) -> list[Successor]:
        """Of these other keys of the column, those that the same rows send under a new name."""
        present, found = self._keys(self.old.column), []
        for key in [each for each in others if each not in present][:_MOST_COMPARED]:
            nulls = self.sighting.symptom.of_nulls(self._text(key))
            course = nulls.chart(self.trail)
            if course.spell or (not course.slices and course.total.bad < course.total.rows):
                found.append(Search(self.trail, Sighting(nulls, course), key).among_keys())
        return list(filter(None, found))

    def among_columns(self) -> Successor | None:
        names = self.sighting.symptom.stop.table.relation.columns
        texts = {Field(name): as_text(exp.column(name, quoted=True)) for name in names}
        return self._best(texts.pop(self.old), texts)

    def _moved(self, old: exp.Expr) -> Successor | None:
        """To another JSON column, under much the same name."""
        declared = self.sighting.symptom.stop.table.relation.columns
        others = [
            name
            for name, its_type in declared.items()
            if name != self.old.column and ColumnType.of(its_type) is ColumnType.JSON
        ]
        keys = (key for name in others[:_MOST_COMPARED] for key in self._keys(name))
        texts = {key: self._text(key) for key in keys if _resemblance(self.old, key) >= _ALIKE}
        return self._best(old, texts)

    def _text(self, key: Field) -> exp.Expr:
        return Documents(self.sighting.symptom.stop, key.column).text(key.path)

    def _keys(self, column: str) -> list[Field]:
        documents = Documents(self.sighting.symptom.stop, column)
        path = self.old.path
        element = max((path[:n] for n, key in enumerate(path, 1) if key.isdigit()), default=())
        return documents.common_keys(self.trail, self._lost, len(path) + _FURTHER_DOWN, element)

    def _best(
        self, old: exp.Expr, texts: Mapping[Field, exp.Expr], *, by_form: bool = True
    ) -> Successor | None:
        stop = self.sighting.symptom.stop
        filling = self._filling(old, texts) if texts else {}
        by_name = sorted(filling, key=lambda each: -_resemblance(self.old, each))
        for field in by_name[:_MOST_COMPARED]:
            new = stop.select(texts[field].as_("held")).where(self._lost).limit(_SAMPLE)
            reply = self.trail.ask(stop, comparison(self._kept(old.as_("held")), new))
            likeness, resemblance = Likeness.of(reply.rows[0]), _resemblance(self.old, field)
            if (
                resemblance == 1
                or (likeness.is_telling and (by_form or likeness.is_familiar))
                or (resemblance >= _ALIKE and likeness.is_possible)
            ):
                filled = self._filling(old, {field: texts[field]})  # Short enough to re-run.
                shown = [reply.shows(self._told(field, likeness))] if likeness.is_possible else []
                return Successor(self.old, field, (*filled.values(), *shown))
        return None

    def _filling(self, old: exp.Expr, texts: Mapping[Field, exp.Expr]) -> dict[Field, Evidence]:
        """Those that the bad rows have, and the good ones lack or have with the very same value."""
        stop, course = self.sighting.symptom.stop, self.sighting.course
        columns = [
            old.as_("held"),
            *(each.as_(f"new_{n}") for n, each in enumerate(texts.values())),
        ]
        lost = stop.select(*columns).where(self._lost).limit(_SAMPLE)
        held = exp.column("held")
        is_lost = held.is_(exp.null())
        figures = [count_rows(is_lost).as_("lost"), count_rows(is_present(held)).as_("kept")]
        for n in range(len(texts)):
            new = exp.column(f"new_{n}")
            figures += [
                count_rows(exp.and_(is_lost, is_present(new))).as_(f"filled_{n}"),
                count_rows(new.neq(held)).as_(f"unlike_{n}"),
            ]
        rows = _both(lost, self._kept(*columns)).subquery("sampled")
        reply = self.trail.ask(stop, exp.select(*figures).from_(rows))
        [row], spell = reply.rows, course.spell
        # Some of the bad rows would have been so anyway.
        enough = 0.6 * course.excess(spell) / course.during(spell).bad if spell else 0.5
        return {
            field: reply.shows(
                f"{quote(label(field))} is set in {Share(row['lost'], row[f'filled_{n}']).percent} "
                f"of {count(row['lost'], 'row')} without {quote(label(self.old))}."
            )
            for n, field in enumerate(texts)
            # The same words may come in several spellings, each with a part of the rows.
            if row[f"filled_{n}"]
            > row["lost"] * (enough / 3 if _resemblance(self.old, field) == 1 else enough)
            if row[f"unlike_{n}"] <= 0.01 * min(row["kept"], row[f"filled_{n}"])
        }

    @property
    def _lost(self) -> exp.Expr | None:
        symptom = self.sighting.symptom
        return all_of(symptom.rows, symptom.stop.within(self.sighting.course.spell), symptom.bad)

    def _kept(self, *columns: exp.Expr) -> exp.Query:
        """Good rows: the last before the fault, and some beside it."""
        symptom, spell = self.sighting.symptom, self.sighting.course.spell
        stop = symptom.stop
        rows = stop.select(*columns).where(symptom.where, is_present(symptom.value)).limit(_SAMPLE)
        if not (spell and (during := stop.within(spell))):
            return rows
        latest = stop.table.time.sql.desc()
        before = rows.where(
            exp.not_(stop.table.time.between(spell.start, None)), stop.during(symptom.start)
        )
        return _both(before.order_by(latest), rows.where(during))

    def _told(self, new: Field, likeness: Likeness) -> str:
        one, other = quote(label(new)), quote(label(self.old))
        if likeness.is_familiar:
            return f"{likeness.familiar:.0%} of the values of {one} are ones that {other} has had."
        return f"The values of {one} have the length and the form of those of {other}."


def label(field: Field) -> str:
    """As its producer knows it: a key goes without the column that it was loaded into."""
    return ".".join(field.path) or field.column


def _resemblance(old: Field, new: Field) -> float:
    """1 for the same words in another case or nesting."""
    last = [label(each).rpartition(".")[2] for each in (old, new)]
    return max(
        similarity(label(old), label(new)), 0.9 * similarity(*last), _ALIKE * abbreviates(*last)
    )


def _both(one: exp.Query, other: exp.Query) -> exp.Query:
    sides = (exp.select("*").from_(each.subquery("part")) for each in (one, other))
    return exp.union(*sides, distinct=False)
