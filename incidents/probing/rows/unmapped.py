"""The new values of a CASE's input that fall into its ELSE, and which old ones they replace."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import product
from math import isclose

from sqlglot import exp

from checks.scan import count_rows
from connectors.warehouses.base import ColumnType
from core.sensitive import sensitive_kind
from incidents.probing.expressions import bare, dotted
from incidents.probing.model_sql.derivation import Opaque
from incidents.probing.model_sql.formulas import formula, lifted, over, query_of, ways_from
from incidents.probing.rows.history import Change, History, history
from incidents.probing.rows.shifts import Segment, Shift
from incidents.probing.trail import Reply, Stop, UpstreamTrail

_MOST_SEGMENTS = 5
_MOST_OF_IT = 0.5  # Of the ELSE's gain, which new values explain; and of an old value's volume.
_NEARLY_ALL = 0.9
_SAME_VOLUME = 0.25
_WITHIN = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtractScalar, exp.Dot, exp.Bracket)
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


@dataclass(frozen=True)
class Unmapped:
    input: str
    """By the name that the CASE uses."""
    parent: Stop
    otherwise: Segment
    values: tuple[str, ...]
    """The largest first."""
    reply: Reply
    heirs: Mapping[str, tuple[str, str]]
    """The old value whose place each has taken, and its segment. Empty unless all are plain."""


def unmapped(trail: UpstreamTrail, shift: Shift) -> Unmapped | None:
    """Where this table's own SQL has the CASE."""
    columns = [each.name for each in shift.by.find_all(exp.Column)]
    for parent in (each for each in trail.parents(shift.stop) if each.table.time_column):
        is_own = any(formula(trail, shift.stop, name, parent).find(exp.Case) for name in columns)
        by = lifted(trail, shift.stop, shift.by, parent) if is_own else None
        if by and (case := by.find(exp.Case)):
            for name, read in _inputs(trail, shift.stop, parent, case):
                if found := _Probe(trail, shift, parent, by, read).run(name, case):
                    return found
    return None


@dataclass(frozen=True)
class _Probe:
    trail: UpstreamTrail
    shift: Shift
    parent: Stop
    by: exp.Expr
    read: exp.Expr

    def run(self, name: str, case: exp.Case) -> Unmapped | None:
        gain, otherwise = self.shift.gainers, _literal(case.args.get("default"))
        if otherwise not in gain:
            otherwise = next(iter(gain))  # The CASE may be wrapped, or pass its input on.
        past, changes = self._changes(_falls_through(case))
        new = {
            value: change.size
            for value, change in changes.items()
            if change.actual > 0 and change.usual <= (1 - _NEARLY_ALL) * change.actual
        }
        is_counted_alike = lifted(self.trail, self.shift.stop, self.shift.value, self.parent)
        gained = gain[otherwise].size if is_counted_alike else sum(c.size for c in changes.values())
        if not new or sum(new.values()) < _MOST_OF_IT * gained:
            return None
        values = tuple(sorted(new, key=lambda value: (-new[value], value)))
        return Unmapped(name, self.parent, otherwise, values, past.reply, self._heirs(new))

    def _heirs(self, new: Mapping[str, float]) -> dict[str, tuple[str, str]]:
        stopped: dict[str, tuple[str, float]] = {}
        for segment in [each for each in self.shift.losers if each][:_MOST_SEGMENTS]:
            past, changes = self._changes(exp.cast(self.by, exp.DType.TEXT).eq(segment))
            buckets = past.covering(self.shift.span, self.trail.now)
            for old, change in past.changes(buckets[1:] or buckets).items():  # The first is mixed.
                if old is not None and change.lost >= _MOST_OF_IT:
                    stopped[old] = segment, -changes[old].size
        if not isclose(
            sum(new.values()), sum(v for _, v in stopped.values()), rel_tol=_SAME_VOLUME
        ):
            return {}
        heirs = {}
        for value, volume in new.items():
            [old] = get_close_matches(value, stopped, n=1, cutoff=0)
            segment, usual = stopped[old]
            # A pool that takes from several segments belongs to none, whatever its size.
            is_alike = get_close_matches(value, [old]) and isclose(
                volume, usual, rel_tol=_SAME_VOLUME
            )
            if len(self.shift.losers) > 1 and not is_alike:
                return {}
            heirs[value] = old, segment
        return heirs

    def _changes(self, where: exp.Expr) -> tuple[History, dict[str, Change]]:
        trail, shift, parent = self.trail, self.shift, self.parent
        value = lifted(trail, shift.stop, shift.value, parent) or count_rows()
        past = history(
            trail, parent, shift.span, shift.bucket, value=value, by=self.read, where=where
        )
        past = replace(past, began=shift.past.first)  # An ELSE may have had no rows until now.
        changes = past.changes(past.covering(shift.span, trail.now))
        return past, {each: change for each, change in changes.items() if each is not None}


def _inputs(
    trail: UpstreamTrail, stop: Stop, parent: Stop, case: exp.Case
) -> Iterator[tuple[str, exp.Expr]]:
    """What it tells apart by name. Amounts, whole documents and personal data are never read."""
    names, seen = _as_written(trail, stop, parent), set()
    for column in _tested(case):
        within = [column, *_around(column)]
        read = next(
            (each for each in within[::-1] if each in names or type(each) in _WITHIN), column
        )
        label = dotted(read)
        is_document = read is column and parent.table.column(column.sql()).type is ColumnType.JSON
        if not (
            read in seen or is_document or column.find_ancestor(*_RANGES) or sensitive_kind(label)
        ):
            seen.add(read)
            yield names.get(read, label), read


def _as_written(trail: UpstreamTrail, stop: Stop, parent: Stop) -> dict[exp.Expr | None, str]:
    """The name by which the model's CASEs test each expression over the parent's columns."""
    query = query_of(trail, stop)
    cases = query.find_all(exp.Case) if query else ()
    tested = [column.name for case in cases for column in _tested(case)]
    steps = [step for way in ways_from(trail, stop, parent) for step in way.within()]
    names = {over(parent, exp.column(name)): name for name in tested}
    for step, name in product(steps, tested):
        with suppress(Opaque):
            names[over(parent, bare(step.column(name)))] = name
    return names


def _around(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent and not isinstance(node.parent, exp.Predicate | exp.If | exp.Case):
        yield (node := node.parent)


def _tested(case: exp.Case) -> list[exp.Column]:
    tests = [case.this] if case.this else [branch.this for branch in case.args["ifs"]]
    return [column for test in tests for column in test.find_all(exp.Column)]


def _falls_through(case: exp.Case) -> exp.Expr:
    flag = case.copy()
    for branch in flag.args["ifs"]:
        branch.set("true", exp.convert(0))
    return flag.else_("1").eq(1)


def _literal(value: exp.Expr | None) -> Segment:
    literal = value.find(exp.Literal) if value else None
    return literal.name if literal else None
