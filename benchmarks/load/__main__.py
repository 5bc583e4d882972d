"""Print a table of docs/load.md: `python -m benchmarks.load --help`. It needs Linux."""
# ruff: noqa: T201

import argparse
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from benchmarks.load import figures, history, one_cause, people, working_day
from benchmarks.load.estate import Estate
from benchmarks.load.replica import serving
from benchmarks.sweep.workload import postgres
from core.clock import system_clock
from store.database import Store, parse_url

_STORES = {"sqlite": "SQLite", "postgres": "Postgres"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--stores", nargs="+", choices=_STORES, default=list(_STORES))
    parser.add_argument("--results", type=int, default=1_000_000, help="in past incidents")
    parser.add_argument("--written-out", action="store_true", help="list each table's checks")
    parser.add_argument("--one-cause", action="store_true", help="let all models fail together")
    options = parser.parse_args()
    if min(options.tables) < 50 or options.results < 10:
        parser.error("It takes at least 50 tables and 10 results.")

    columns, rows = [], defaultdict(list)
    for size in options.tables:
        with postgres() as url:
            estate = Estate(url, size)
            estate.build()
            for store in dict.fromkeys(options.stores):
                columns.append(f"{len(estate.tables):,} tables, {_STORES[store]}")
                for title, figure in _trial(estate, store, options):
                    print(f"{columns[-1]}: {title}: {figure}", file=sys.stderr)
                    rows[title].append(figure)
    print(f"| | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for title, row in rows.items():
        print(f"| {title} | {' | '.join(row)} |")


def _trial(estate, kind_of_store, options):
    url = "sqlite:///headwater.db"
    if kind_of_store == "postgres":
        with psycopg.connect(estate.url, autocommit=True) as connection:
            connection.execute("CREATE DATABASE store")
        url = f"{estate.url.rpartition('/')[0]}/store"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="headwater-benchmark-")))
        estate.mend()
        estate.configure(folder, url, written_out=options.written_out)
        store = stack.enter_context(closing(Store(parse_url(url, folder), system_clock)))
        store.migrate()
        history.fill(store, estate, options.results)
        slack = stack.enter_context(people.workspace())
        began = time.perf_counter()
        replica = stack.enter_context(serving(folder, store, slack))
        yield "start-up, s (CPU)", figures.spent(replica, began, 0)
        yield from (one_cause if options.one_cause else working_day).run(estate, slack, replica)
        yield "**peak memory, MB**", f"{replica.peak_megabytes:.0f}"
        yield "warnings in the log", str(replica.log.count("WARNING"))


main()
