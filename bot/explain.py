"""`headwater check --explain`. Its text is SQL, with all else in comments."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from checks.explain import Explanation, explain, wakings_a_day
from checks.measure import Known
from checks.watches import TableWatch
from core.wording import count, quote
from incidents.context import Context
from incidents.stored import pasts


def explanations(context: Context) -> list[Explanation]:
    tables = [watch for watch in context.watches.values() if isinstance(watch, TableWatch)]
    with context.store.read() as tx:
        known = Known(pasts=pasts.of(tx, [watch.name for watch in tables]))
    return explain(tables, tx.now, known)


def as_json(found: Sequence[Explanation]) -> dict[str, Any]:
    return {
        "tables": [
            {
                "table": each.watch.name,
                "warehouse": each.watch.warehouse.name,
                "statements": [{"sql": s.sql, "bytes": s.bytes} for s in each.statements],
                "sweeps_a_day": each.sweeps_a_day,
                "rows_a_day": each.rows_a_day,
                "bytes_a_day": each.bytes_a_day,
                "skipped_while_unchanged": each.sleeps,
                "problems": each.problems,
            }
            for each in found
        ]
    }


def as_text(context: Context, found: Sequence[Explanation]) -> Iterator[str]:
    by_warehouse = defaultdict(list)
    for each in found:
        by_warehouse[each.watch.warehouse.name].append(each)
        sleeps = " Scans can be skipped while it is unchanged." if each.sleeps else ""
        yield f"-- {quote(each.watch.name)}: {_sweeps(each.sweeps_a_day)}, {_day([each])}.{sleeps}"
        yield from (f"-- Not measured: {problem}" for problem in each.problems)
        yield from (f"{statement.sql};" for statement in each.statements)
        yield ""
    for name, own in by_warehouse.items():
        wakings = wakings_a_day((each.watch.schedule for each in own), context.store.clock())
        tables = count(len(own), "table")
        yield f"-- Warehouse {quote(name)}: {tables}, {_sweeps(wakings)}, {_day(own)}."


def _sweeps(rate: float) -> str:
    return f"{round(rate, 1):,g} {'sweep' if rate == 1 else 'sweeps'} a day"


def _day(found: Sequence[Explanation]) -> str:
    """Upper bounds: a window and the warehouse's pruning read less."""
    statements = round(sum(len(each.statements) * each.sweeps_a_day for each in found))
    sized = [each for each in found if each.bytes_a_day is None and each.rows_a_day]
    amounts = []
    if size := _total(each.bytes_a_day for each in found):
        amounts.append(_size(size))
    if sized:
        amounts.append(count(_total(each.rows_a_day for each in sized), "row"))
    reads = f" that read at most {' and '.join(amounts)}" if amounts else ""
    unknown = sum(each.bytes_a_day is None and each.rows_a_day is None for each in found)
    aside = f" (the catalog gives no size for {count(unknown, 'table')})" if unknown else ""
    return f"in {count(statements, 'statement')}{reads}{aside}"


def _total(numbers: Iterable[int | None]) -> int:
    return sum(filter(None, numbers))


def _size(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 5)
    return f"{size / 1000**power:,.3g} {('bytes', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"
