"""One replica's working day. Each figure is given only if the work behind it came out right."""

import time
from contextlib import contextmanager

from benchmarks.load import figures, people
from benchmarks.load.estate import CHECKS, DOMAINS
from checks.results import Status
from incidents.stored import latest, records


def run(estate, slack, replica):
    """Gives each row's title and its figure."""
    yield from _sweeps(estate, slack, replica)
    yield from _questions(estate, slack, replica)


def _sweeps(estate, slack, replica):
    card, waits, spent = people.a_card(slack, replica, estate.tables[2]), [], {}
    checks, failing = len(estate.tables) * len(CHECKS), sum(map(len, estate.faults))

    @contextmanager
    def sweep(title, tally, incidents=0):
        began, cpu = time.perf_counter(), replica.cpu_seconds
        with people.pestering(slack, card, waits):
            yield
            replica.wait_until(replica.has_swept)
            spent[f"{title}, s (CPU)"] = figures.spent(replica, began, cpu)
            replica.wait_until(replica.is_at_rest)
        with replica.store.read() as tx:
            found = latest.tally(tx), len(records.all_open(tx))
        assert found == (tally, incidents), found

    with sweep("first sweep", {Status.PASS: checks}):
        pass
    yield spent.popitem()
    with sweep("later sweep", {Status.PASS: checks}):
        replica.tick()
    yield spent.popitem()
    with estate.away():
        with sweep("sweep in an outage", {Status.ERROR: checks}):
            replica.tick()
        yield spent.popitem()
        yield from _questions_in_an_outage(slack, replica)
    estate.spoil()
    tally = {Status.PASS: checks - failing, Status.FAIL: failing}
    with sweep("sweep in which 2% fail", tally, len(estate.faults)):
        replica.tick()
    yield spent.popitem()
    yield from figures.acknowledgements(waits)


def _questions(estate, slack, replica):
    with replica.store.read() as tx:
        broken = records.all_open(tx)[0]
    well, root, domain = estate.tables[-2].subject, estate.tables[1].subject, next(iter(DOMAINS))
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
        yield f"`{title}`, s", figures.command(slack, replica, text, sign)
    yield "Home tab, s", figures.home(slack, replica, "passing")


def _questions_in_an_outage(slack, replica):
    """Those that are about every check."""
    for text, sign in [("status", "unable to run"), ("quality", "not answered"), ("digest", "⚠️")]:
        yield f"`{text}` in it, s", figures.command(slack, replica, text, sign)
    yield "Home tab in it, s", figures.home(slack, replica, "unable to run")
