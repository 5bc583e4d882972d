"""What keeps a large sweep, and a long history, from slowing everything else."""

from contextlib import contextmanager

import pytest
from sqlalchemy import event

from checks.measure import Measurement
from checks.results import CheckId, Result, Status, Verdict
from incidents.events import Verified
from incidents.stored import history, latest
from incidents.sweeping.uneventful import TABLES_AT_ONCE
from incidents.verification import MOST_PASSES_KEPT
from store.jobs import Queue
from store.rows import MOST_KEYS
from tests.support.ads import FCT, LEAD, NOT_NULL, STG, table
from tests.support.views import home

NAMES = [f"analytics.t{number}" for number in range(2 * TABLES_AT_ONCE + 2)]


@contextmanager
def results_by_transaction(store):
    counts = [0]

    def count(db, cursor, statement, rows, context, is_many):
        if statement.startswith("INSERT INTO latest_results"):
            counts[-1] += len(rows) if is_many else 1

    def commit(db):
        counts.append(0)

    event.listen(store.engine, "before_cursor_execute", count)
    event.listen(store.engine, "commit", commit)
    yield counts
    event.remove(store.engine, "before_cursor_execute", count)
    event.remove(store.engine, "commit", commit)


def test_a_large_sweep_is_kept_in_short_transactions_and_still_opens_and_closes_incidents(bot):
    bot.rows.create(*NAMES)
    bot.rows.load(*NAMES)
    passing_beside_it = {NAMES[30]: table(NOT_NULL, {"row_count": {"min": 1}})}
    bot.start(tables={name: table(NOT_NULL) for name in NAMES} | passing_beside_it)
    bot.rows.load(NAMES[30], null_every=2)

    with results_by_transaction(bot.context.store) as counts:
        bot.wait(minutes=15)

    assert [each for each in counts if each] == [TABLES_AT_ONCE, TABLES_AT_ONCE, 2, 1]
    assert [each.subject for each in bot.incidents] == [NAMES[30]]
    assert "53 checks: 52 passing, 1 failing" in bot.command("status").plain

    bot.rows.mend(NAMES[30])
    bot.wait(minutes=15)
    assert bot.incidents == []


def test_an_incident_from_card_to_receipt_reads_no_table_of_the_history_whole(bot):
    bot.rows.load(STG)
    bot.start()
    plans = set()

    @event.listens_for(bot.context.store.engine, "before_cursor_execute")
    def explain(db, cursor, statement, values, context, is_many):
        if not is_many and statement.startswith(("SELECT", "UPDATE", "DELETE")):
            steps = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", values)
            plans.update(tuple(step[-1].split()[:2]) for step in steps)

    bot.rows.load(STG, null_every=3)
    bot.wait(minutes=15)
    bot.click(LEAD)
    bot.rows.mend(STG)
    bot.end_run()
    for command in ("status", "digest", "receipt 1"):
        bot.command(command)
    home(bot, LEAD)

    assert len(bot.receipts) == 1
    for_good = {"incidents", "failures", "ledger", "requests", "runs"}
    assert {how for how, name in plans if name in for_good} == {"SEARCH"}


def test_the_home_tab_does_not_wait_behind_cards(broken):
    broken.slack.open_home(LEAD)
    broken.work(*(queue for queue in Queue if queue is not Queue.NOTICES))

    assert "Incident 1" in broken.slack.home(LEAD).plain


def test_a_receipt_counts_the_passes_that_are_too_many_for_the_ledger(bot):
    many = [{"row_count": {"min": 1, "max": 10_000 + n}} for n in range(MOST_PASSES_KEPT)]
    bot.rows.load(STG, FCT)
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(NOT_NULL, *many), FCT: table(NOT_NULL, reads=[STG])})
    bot.click(LEAD)
    bot.rows.mend(STG)
    bot.end_run()

    [receipt] = bot.receipts
    assert "1,001 other checks passed, on analytics.stg and analytics.fct" in receipt.plain
    with bot.context.store.read() as tx:
        [verified] = history.events(tx, 1, Verified)
    assert (len(verified.others), verified.more_passed) == (MOST_PASSES_KEPT, {FCT: 1})


@pytest.mark.parametrize("asked", [2, MOST_KEYS + 1])
def test_results_read_in_bulk_are_of_the_subjects_that_were_asked_for(bot, asked):
    bot.start()
    failed, *passed, other = (CheckId(f"t{n}", "unique") for n in range(asked + 1))
    never_run, now = CheckId("t0", "range"), bot.clock()
    failure = Result(failed, Verdict(Status.FAIL, "It fails"), now)
    passes = [Result(check, Verdict(Status.PASS, "It passes"), now) for check in (*passed, other)]
    another = Result(CheckId(other.subject, "range"), failure.verdict, now)

    with bot.context.store.write() as tx:
        latest.record(tx, Measurement([failure, another, *passes]))
        found = latest.exceptions(tx, [failed, never_run, *passed])
        well = latest.last_passed(tx, {check.subject for check in (failed, *passed)})

    assert found == {failed: failure, never_run: None}
    assert set(well) == set(passed)
