"""The largest incident there can be: one model stops, and all below it are late."""

import time
from contextlib import contextmanager

from benchmarks.load import figures, people
from benchmarks.load.estate import DOMAINS, LEAD
from incidents.stored import records


def run(estate, slack, replica):
    """Gives each row's title and its figure."""
    root, waits, spent = estate.models[0], [], {}
    other_card = people.a_card(slack, replica, estate.families[1][-1])
    replica.wait_until(replica.is_at_rest)

    @contextmanager
    def stage(title):
        began, cpu = time.perf_counter(), replica.cpu_seconds
        with people.pestering(slack, other_card, waits):
            yield
        spent[f"{title}, s (CPU)"] = figures.spent(replica, began, cpu)

    def questions(when, *asked):
        for title, text, sign in asked:
            yield f"`{title}` {when}, s", figures.command(slack, replica, text, sign)
        yield f"Home tab {when}, s", figures.home(slack, replica, root.subject)

    with estate.late():
        with stage("sweep that opens it"):
            replica.tick()
            replica.wait_until(replica.is_at_rest)
        yield spent.popitem()
        with replica.store.read() as tx:
            [incident] = records.all_open(tx)
        assert len(incident.failing) == len(estate.models), len(incident.failing)
        yield from questions(
            "while it is open",
            ("status", "status", "failing"),
            ("why", f"why {root.subject}", "no new rows"),
            ("digest daily <domain>", f"digest daily {root.domain}", root.subject),
        )
        [card] = slack.messages(DOMAINS[root.domain])
        with stage("from Approve to the run"):
            slack.click(LEAD, card, "approve")
            replica.wait_until(replica.is_rebuilding)
        yield spent.popitem()
    with stage("from the run to the receipt"):
        replica.end_rebuild()
        replica.wait_until(lambda: any(r.text.startswith("Receipt") for r in slack.replies(card)))
    yield spent.popitem()
    yield from questions(
        "afterwards",
        ("receipt", f"receipt {incident.id}", "mended and verified"),
        ("digest daily <domain>", f"digest daily {root.domain}", root.subject),
    )
    yield from figures.acknowledgements(waits)
