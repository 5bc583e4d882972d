"""Which rows of a model's inputs become the rows that a symptom is about."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from incidents.probing.expressions import all_of, bare, conjuncts, leaves
from incidents.probing.model_sql.derivation import Branch, Input, Join, Opaque
from incidents.probing.trail import UpstreamTrail
from incidents.probing.values.operands import is_time
from incidents.probing.values.symptoms import Symptom


@dataclass(frozen=True)
class Passage:
    trail: UpstreamTrail
    symptom: Symptom
    branch: Branch

    def ends(self, join: Join) -> tuple[Input, Input] | None:
        near, far = self.branch.read_by(join.near), self.branch.read_by(join.far)
        is_plain = not any(each.find(exp.AggFunc, exp.Window) for each in (join.near, join.far))
        return (near[0], far[0]) if len(near) == len(far) == 1 and is_plain else None

    def on(self, input: Input, *, but_for: exp.Expr | None = None) -> Symptom:
        """The symptom, moved to the rows of an input that the model takes."""
        symptom, stop = self.symptom, input.stop
        if symptom.stop.table.time_column:
            for time in self._own(input, [symptom.stop.table.time.sql]):
                if not stop.table.time_column or any(
                    leaf.find(exp.JSONPath) for leaf in leaves(time)
                ):
                    stop = self.trail.dated_by(stop, time, symptom.stop)
        where = all_of(
            self.filters(input, but_for=but_for), *self._own(input, conjuncts(symptom.where))
        )
        return replace(symptom, stop=stop, where=where)

    def _own(self, input: Input, values: list[exp.Expr]) -> Iterator[exp.Expr]:
        """Those that are made of one row of this input alone, written over its columns."""
        for value in values:
            try:
                written = self.branch.written_out(value)
            except Opaque:
                continue
            if self._is_of(input, written):
                yield bare(written)

    def filters(self, input: Input, *, but_for: exp.Expr | None = None) -> exp.Expr | None:
        """Without those on times, which would hide the rows before the onset."""
        own = (e for e in self.branch.filters() if self._is_of(input, e) and e != but_for)
        return all_of(*(bare(each) for each in own if not is_time(input.stop, each)))

    def _is_of(self, input: Input, value: exp.Expr) -> bool:
        return self.branch.read_by(value) == [input] and not value.find(exp.AggFunc, exp.Window)
