"""One replica's working day. Each figure is given only if the work behind it came out right."""

import math
import time
from contextlib import closing, contextmanager
from functools import partial

from benchmarks.load import history, people
from benchmarks.load.estate import CHECKS, DOMAINS
from benchmarks.load.replica import serving
from checks.results import Status
from core.clock import system_clock
from incidents import latest, records
from store.database import Store, parse_url


def run(estate, folder, url, *, results, written_out):
    """Gives each row's title and its figure."""
    estate.mend()
    estate.configure(folder, url, written_out=written_out)
    with closing(Store(parse_url(url, folder), system_clock)) as store, people.workspace() as slack:
        store.migrate()
        history.fill(store, estate, results)
        began = time.perf_counter()
        with serving(folder, store, slack) as replica:
            yield "start-up, s (CPU)", _spent(replica, began, 0)
            yield from _sweeps(estate, slack, replica)
            yield from _questions(estate, slack, replica)
            yield "**peak memory, MB**", f"{replica.peak_megabytes:.0f}"
            yield "warnings in the log", str(replica.log.count("WARNING"))


def _sweeps(estate, slack, replica):
    card, waits, figures = people.a_card(slack, replica, estate.tables[2]), [], {}
    checks, failing = len(estate.tables) * len(CHECKS), sum(map(len, estate.faults))

    @contextmanager
    def sweep(title, tally, incidents=0):
        began, cpu = time.perf_counter(), replica.cpu_seconds
        with people.pestering(slack, card, waits):
            yield
            replica.wait_until(replica.has_swept)
            figures[f"{title}, s (CPU)"] = _spent(replica, began, cpu)
            replica.wait_until(replica.is_at_rest)
        with replica.store.read() as tx:
            found = latest.tally(tx), len(records.all_open(tx))
        assert found == (tally, incidents), found

    with sweep("first sweep", {Status.PASS: checks}):
        pass
    yield figures.popitem()
    with sweep("later sweep", {Status.PASS: checks}):
        replica.tick()
    yield figures.popitem()
    with estate.away():
        with sweep("sweep in an outage", {Status.ERROR: checks}):
            replica.tick()
        yield figures.popitem()
        yield from _questions_in_an_outage(slack, replica)
    estate.spoil()
    tally = {Status.PASS: checks - failing, Status.FAIL: failing}
    with sweep("sweep in which 2% fail", tally, len(estate.faults)):
        replica.tick()
    yield figures.popitem()

    waits.sort()
    p99 = waits[math.ceil(len(waits) * 0.99) - 1]
    yield "**acknowledgement at p99, ms**", f"{p99 * 1000:.0f}"
    yield "the slowest, ms (of how many)", f"{waits[-1] * 1000:.0f} ({len(waits):,})"


def _questions(estate, slack, replica):
    with replica.store.read() as tx:
        broken = records.all_open(tx)[0]
    well, root, domain = estate.tables[-2].subject, estate.tables[1].subject, next(iter(DOMAINS))
    # Each with what its answer must hold, so that no refusal is timed.
    for title, text, sign in [
        ("status", "status", "passing"),
        ("incidents", "incidents", "open incident"),
        ("why", f"why {well}", well),
        ("history", "history", "Incident"),
        ("history <table>", f"history {broken.subject}", "Incident"),
        ("receipt", "receipt 1", "ecovered"),
        ("quality", "quality", broken.subject.split("_")[0]),
        ("check", f"check {well}", "100"),
        ("explain", f"explain {well}", "Quality"),
        ("impact", f"impact {root}", "reaches"),
        ("lineage", f"lineage {root}", "raw_0"),
        ("digest", "digest", domain),
        ("digest weekly <domain>", f"digest weekly {domain}", "Weekly"),
        ("autonomy", "autonomy", "L2"),
        ("mute <domain>", f"mute {domain} for 1h", domain),
    ]:
        yield f"`{title}`, s", _wait(partial(people.answer, slack, replica, text), sign)
    yield "Home tab, s", _wait(partial(people.home, slack, replica), "passing")


def _questions_in_an_outage(slack, replica):
    """Those that are about every check."""
    for text, sign in [("status", "unable to run"), ("quality", "not answered"), ("digest", "⚠️")]:
        yield f"`{text}` in it, s", _wait(partial(people.answer, slack, replica, text), sign)
    yield "Home tab in it, s", _wait(partial(people.home, slack, replica), "unable to run")


def _wait(ask, sign):
    seconds, answer = people.usually(ask)
    assert sign in answer, answer
    return f"{seconds:.2f}"


def _spent(replica, began, cpu):
    return f"{time.perf_counter() - began:.1f} ({replica.cpu_seconds - cpu:.1f})"
