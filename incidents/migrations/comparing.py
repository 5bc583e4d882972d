"""Compare each table of a wave with its source, in one scan of each as a rule."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Self

from sqlglot import exp

from checks.kinds.totals import Gap, Sum, Tolerance, Total
from checks.places import Place
from checks.scan import count_rows, is_present
from checks.scanning.survey import Survey
from checks.table import Column, Table, Unmeasurable
from connectors.warehouses.sizes import sized_types
from core.errors import Fault, OutsideError
from core.settings import UTC_ZONE
from core.wording import count, quote, series
from incidents.migrations.columns import Pair, Pairing
from incidents.migrations.moves import Move
from incidents.migrations.parity import Parity, Standing

_NOT_FINITE = {"NaN value": "NaN", "infinite value": "inf", "negative infinite value": "-inf"}


def compare(moves: Sequence[Move]) -> list[Parity]:
    """The worst first. Raises `OutsideError` if a whole warehouse does not answer."""
    old, new = moves[0].source.warehouse, moves[0].target.warehouse
    threads = min(old.concurrency, new.concurrency)
    with old.in_use(), new.in_use(), ThreadPoolExecutor(threads, "reconcile") as pool:
        survey = Survey(place for move in moves for place in (move.source, move.target))
        return sorted(pool.map(partial(_compare, survey), moves), key=lambda each: each.rank)


@dataclass(frozen=True)
class _Scan:
    sql: str
    rows: int
    counts: Mapping[str, Mapping[str, int]]
    """By what is counted, and then by column."""
    sums: Sequence[Sum]

    @classmethod
    def of(
        cls,
        table: Table,
        columns: list[Column],
        flags: list[Column],
        summed: list[Column],
        endless: list[Column],
        only: str | None,
    ) -> Self:
        """Those of `summed` that are `endless` have NaN and infinity counted, and left out."""
        filled = {f"filled_{n}": column for n, column in enumerate(columns, 1)}
        true = {f"true_{n}": column for n, column in enumerate(flags, 1)}
        odd = {
            noun: {
                f"{text.lower().replace('-', 'minus_')}_{n}": c for n, c in enumerate(endless, 1)
            }
            for noun, text in _NOT_FINITE.items()
        }
        totals = [
            Total(table, _finite(column) if column in endless else column, f"total_{n}")
            for n, column in enumerate(summed, 1)
        ]
        wanted = {"all_rows": count_rows()}
        wanted |= {name: count_rows(is_present(column.sql)) for name, column in filled.items()}
        wanted |= {name: count_rows(column.sql) for name, column in true.items()}
        for noun, text in _NOT_FINITE.items():
            wanted |= {name: count_rows(_is(column, text)) for name, column in odd[noun].items()}
        wanted |= {name: sql for total in totals for name, sql in total.aggregates.items()}
        query = exp.select(*(exp.alias_(sql, name) for name, sql in wanted.items()))
        query = query.from_(table.relation.sql)
        if only:
            query = query.where(table.expression(only, "where"))
        sql = table.warehouse.render(query, pretty=True)
        [figures] = table.warehouse.execute(sql).by_name()
        rows = int(figures["all_rows"])
        counts = {"null": {c.name: rows - int(figures[name]) for name, c in filled.items()}}
        for noun, counted in {"true value": true, **odd}.items():
            counts[noun] = {column.name: int(figures[name]) for name, column in counted.items()}
        return cls(sql, rows, counts, [total.read(figures, rows) for total in totals])


def _is(column: Column, text: str) -> exp.Expr:
    """NaN stays bare text, which is how a warehouse whose NaN equals nothing knows to ask."""
    value = exp.Literal.string(text)
    return column.sql.eq(value if text == "NaN" else exp.cast(value, exp.DType.DOUBLE))


def _finite(column: Column) -> Column:
    is_odd = exp.or_(*(_is(column, text) for text in _NOT_FINITE.values()))
    return replace(column, sql=exp.case().when(is_odd, exp.null()).else_(column.sql))


def _compare(survey: Survey, move: Move) -> Parity:
    told = partial(Parity, move.source.name, move.target.name)
    is_there = [_is_there(survey, place) for place in (move.source, move.target)]
    if not is_there[0]:
        where = f"warehouse {quote(move.source.warehouse.name)}"
        problem = f"Its source {quote(move.source.name)} is missing from {where}, or not visible."
        return told(Standing.UNKNOWN, (problem,))
    if not is_there[1]:
        return told(Standing.NOT_MOVED)
    try:
        source, target = _table(survey, move.source), _table(survey, move.target)
        return _measure(move, Pairing.of(source, target, move.terms))
    except (OutsideError, Unmeasurable) as error:
        if isinstance(error, OutsideError) and error.hides_all:
            raise
        return told(Standing.UNKNOWN, (str(error),))


def _is_there(survey: Survey, place: Place) -> bool:
    try:
        return survey.find(place) is not None
    except OutsideError as error:
        if error.fault is not Fault.MISSING:  # Its database may not have been made yet.
            raise
        return False


def _table(survey: Survey, place: Place) -> Table:
    relation = survey.find(place)
    assert relation, "it has been looked for"
    relation = replace(relation, columns=sized_types(place.warehouse, relation))
    name = f"{place.warehouse.name}:{place.name}"  # The two sides often have the same.
    return Table(name, place.warehouse, relation, None, UTC_ZONE)


def _measure(move: Move, pairing: Pairing) -> Parity:
    terms, summed = move.terms, pairing.summed

    def scans(endless: Sequence[Pair] = ()) -> Iterator[_Scan]:
        sides = (pairing.source, terms.source_where or terms.where), (pairing.target, terms.where)
        for end, (table, only) in enumerate(sides):
            columns, flags, numbers, odd = (
                [pair[end] for pair in pairs]
                for pairs in (pairing.pairs, pairing.flags, summed, endless)
            )
            yield _Scan.of(table, columns, flags, numbers, odd, only)

    source, target = scans()
    # Few tables need it, and three more counts of every float would be too many for a wide one.
    sums = zip(summed, source.sums, target.sums, strict=True)
    if endless := [pair for pair, old, new in sums if old.value is None and new.value is None]:
        source, target = scans(endless)
    counts = f"{count(target.rows, 'row')} against {source.rows:,}"
    has_rows = source.rows and target.rows  # No tolerance is meant to let an empty table pass.
    rows = (move.tolerance if has_rows else Tolerance()).on_counts(target.rows, source.rows, counts)
    gaps = list(_gaps(move.tolerance, source, target)) if has_rows else []
    differences = [
        *([] if rows.is_tolerable else [rows.summary]),
        *pairing.differences,
        *(gap.summary for gap in sorted(gaps, key=lambda gap: -gap.share) if not gap.is_tolerable),
    ]
    if not differences and (lost := [quote(s.column) for s in target.sums if s.value is None]):
        raise Unmeasurable(
            f"On both sides, the total of {series(lost, most=3)} is too large for a float. "
            "List the other columns in `totals`."
        )
    is_shown = source.rows or terms.may_be_empty
    return Parity(
        move.source.name,
        move.target.name,
        Standing.DIFFERS if differences else Standing.PARITY if is_shown else Standing.EMPTY,
        tuple(differences),
        float(max(gap.share for gap in (rows, *gaps))),
        source_rows=source.rows,
        target_rows=target.rows,
        columns=len(pairing.pairs),
        totals=len(summed),
        allowances=tuple(_allowances(move, pairing)),
        source_sql=source.sql,
        target_sql=target.sql,
    )


def _gaps(tolerance: Tolerance, source: _Scan, target: _Scan) -> Iterator[Gap]:
    for ours, theirs in zip(target.sums, source.sums, strict=True):
        if ours.value is not None or theirs.value is not None:
            yield tolerance.on_totals(ours, theirs)
    for noun, new in target.counts.items():
        for (name, here), there in zip(new.items(), source.counts[noun].values(), strict=True):
            summary = f"{quote(name)} has {count(here, noun)} against {there:,}"
            gap = tolerance.on_counts(here, there, summary)
            # One against none is no wide gap, so it is ranked by its share of the rows.
            yield replace(gap, share=Fraction(abs(here - there), max(source.rows, target.rows)))


def _allowances(move: Move, pairing: Pairing) -> Iterator[str]:
    if move.tolerance != Tolerance():
        yield f"tolerance {move.tolerance}"
    if move.terms.where or move.terms.source_where:
        yield "filtered rows only"
    summed = {new.name for _, new in pairing.summed}
    unsummed = [new.name for _, new in pairing.numbers if new.name not in summed]
    kinds = {"ignored": pairing.ignored, "retyped": pairing.retyped, "not summed": unsummed}
    for how, names in kinds.items():
        if names:
            yield f"{series([quote(name) for name in names], most=3)} {how}"
