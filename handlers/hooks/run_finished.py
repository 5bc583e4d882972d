"""`POST /hooks/run-finished`: check the tables that a run touched, and take dbt's results."""

from collections.abc import Iterator, Mapping

from msgspec import Raw, Struct

from checks.watches import TableWatch
from checks.watchlist import Watchlist
from core.errors import Mistake
from core.files import decode_body
from core.settings import unknown
from core.wording import quote
from incidents.context import Context
from incidents.sweeping import dbt_results, wanted
from lineage.dbt.runs import DbtRun
from lineage.selectors import Selector, is_selector

_USAGE = (
    'Send JSON with "tables", "select" or "job"; or dbt\'s run_results.json or sources.json, '
    'as it is or under "run_results" or "sources".'
)


class _Call(Struct):
    """Other keys are passed over, since an orchestrator's callback has many."""

    tables: list[str] | str = []
    select: list[str] | str = []
    job: str | None = None
    target: str | None = None
    run_results: DbtRun | None = None
    sources: DbtRun | None = None
    results: Raw = Raw()
    """Shows that the body is one of dbt's files itself."""


def receive(context: Context, body: bytes) -> Mapping[str, object]:
    call, runs = _parse(body)
    watches, now = context.watches, context.store.clock()
    names: list[str] = []
    problems: dict[str, str] = {}
    for typed in (*_listed(call.tables), *_listed(call.select)):
        try:
            names += _named(watches, typed)
        except Mistake as mistake:
            problems[typed] = str(mistake)
    if call.job is not None:
        jobs = [(w.rerun.job, w.name) for w in _tables(watches) if w.rerun]
        names += (built := [name for job, name in jobs if job == call.job])
        if not built:
            problems[call.job] = unknown("`rerun` job", call.job, dict(jobs))
    if not (names or runs):
        raise Mistake(next(iter(problems.values()), _USAGE))

    used = 0
    with context.store.write() as tx:
        for run in runs:
            dbt_results.keep(tx, found := dbt_results.outcomes(watches, run, now, call.target))
            names += dbt_results.touched(watches, run)
            used += len(found)
        names = list(dict.fromkeys(names))
        wanted.want(tx, names)
    return {"tables": names, "results": used, "unknown": problems}


def _parse(body: bytes) -> tuple[_Call, list[DbtRun]]:
    call: _Call = decode_body(body, _Call, _USAGE)
    bare: DbtRun | None = decode_body(body, DbtRun, _USAGE) if call.results else None
    return call, [run for run in (bare, call.run_results, call.sources) if run]


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _named(watches: Watchlist, typed: str) -> list[str]:
    if typed in watches or not (is_selector(typed) or " " in typed.strip()):
        return [watches.named(typed).name]
    selector = Selector.parse(typed)
    ids = selector.select(watches.graph)
    if names := [watch.name for watch in _tables(watches) if watch.node.id in ids]:
        return names
    raise Mistake(f"{quote(typed)} matches no table with checks.{selector.hint(watches.graph)}")


def _tables(watches: Watchlist) -> Iterator[TableWatch]:
    return (watch for watch in watches.values() if isinstance(watch, TableWatch))
