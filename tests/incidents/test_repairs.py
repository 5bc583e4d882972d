import os
import sys

import pytest

from incidents.stored import runs
from incidents.tasks import Repair
from store import jobs
from store.jobs import Queue
from tests.support.ads import FCT, HEAD, LEAD, RAW, STG, table
from tests.support.machine import eventually


def test_a_dag_that_was_paused_after_the_card_is_not_triggered(broken):
    broken.airflow.pause("hourly")

    broken.click(LEAD)

    assert broken.airflow.triggered == []
    assert "was not started. hourly is paused" in broken.thread[-1].plain

    broken.airflow.pause("hourly", False)
    broken.wait(minutes=15)
    assert broken.airflow.triggered == []
    assert "approve" in broken.card.buttons
    assert broken.thread[-1].mentions == {LEAD}


def test_one_rerun_covers_every_bad_spell(bot):
    bot.rows.load(STG, hours_ago=(9, 8), null_every=6)
    bot.rows.load(STG, hours_ago=(8, 1), rows=1500)
    bot.rows.load(STG, null_every=2)
    bot.start()

    assert "from 2025-03-12 03:00 UTC to 2025-03-12 11:59 UTC" in bot.card.plain


def test_a_source_that_went_stale_after_the_card_stops_the_rerun(bot):
    bot.rows.load(RAW, hours_ago=(2, 1.9))
    bot.rows.load(STG, hours_ago=(4, 3))
    bot.start(tables={STG: table(reads=[RAW])})
    bot.clock.advance(minutes=10)

    bot.click(LEAD)

    assert bot.airflow.triggered == []
    assert "was not started" in bot.thread[-1].plain


def test_a_break_that_healed_before_the_click_starts_nothing(broken):
    broken.rows.mend(STG)

    broken.click(LEAD)

    assert (broken.airflow.triggered, broken.receipts) == ([], [])
    assert broken.thread[-1].plain.startswith("Recovered. Headwater reran nothing.")


@pytest.mark.parametrize("mends", [True, False])
def test_a_run_already_in_progress_is_waited_for(broken, mends):
    broken.airflow.trigger("hourly")
    broken.click(LEAD)
    broken.wait(minutes=20)
    assert broken.airflow.triggered == []
    assert sum("already has a run in progress" in reply.plain for reply in broken.thread) == 1

    if mends:
        broken.rows.mend(STG)
    broken.end_run()

    assert len(broken.airflow.triggered) == (0 if mends else 1)


def test_a_trigger_whose_reply_is_lost_starts_one_run(broken):
    broken.airflow.lose_next_reply()
    broken.click(LEAD)
    broken.start()
    broken.wait(minutes=1)

    broken.rows.mend(STG)
    broken.end_run()

    assert len(broken.airflow.triggered) == len(broken.receipts) == 1


def test_an_orchestrator_outage_delays_the_start_but_not_past_the_deadline(broken):
    broken.airflow.down = True
    broken.click(LEAD)
    broken.wait(hours=2, minutes=15)
    broken.airflow.down = False
    broken.wait(minutes=15)

    assert broken.airflow.triggered == []
    [stopped] = [reply for reply in broken.thread if "was not started" in reply.plain]
    assert stopped.mentions == {LEAD, HEAD}


def test_an_approval_does_not_outlast_the_authority_that_it_rested_on(broken):
    broken.slack.click(LEAD, broken.card, "approve")
    broken.work(Queue.DECISIONS)

    broken.config["domains"]["ads"]["autonomy"] = "L1"
    broken.start()

    assert broken.airflow.triggered == []


def test_a_run_that_stalls_is_escalated_once_and_still_followed(broken):
    broken.click(LEAD)
    broken.airflow.pause("hourly")
    broken.wait(hours=3)

    [overdue] = [reply for reply in broken.thread if "past its deadline of 2h" in reply.plain]
    assert overdue.mentions == {HEAD}
    assert "is paused" in overdue.plain

    broken.rows.mend(STG)
    broken.rows.load(STG)
    broken.wait(minutes=15)  # A sweep may see the table half built.
    broken.end_run()
    assert len(broken.receipts) == 1


def test_a_failed_run_keeps_the_incident_open_and_a_retry_needs_a_new_approval(broken):
    first = broken.card
    broken.click(LEAD)
    broken.end_run("failed")
    assert "failed" in broken.thread[-1].plain
    assert broken.thread[-1].mentions == {LEAD}

    broken.click(LEAD, card=first)
    broken.wait(minutes=30)
    assert len(broken.airflow.triggered) == 1

    broken.click(LEAD, "ask_again")
    broken.click(LEAD)
    assert len(broken.airflow.triggered) == 2


@pytest.fixture
def two_jobs(bot):
    bot.airflow.add_dag("marts")
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(tables={FCT: table(job="marts", reads=[STG]), STG: table()})
    assert "1. Rerun hourly.\n2. Rerun marts" in bot.card.plain
    bot.click(LEAD)
    return bot


def test_one_click_runs_a_plans_jobs_in_the_order_of_the_lineage(two_jobs):
    assert two_jobs.airflow.runs("marts") == []
    two_jobs.rows.mend(STG)
    two_jobs.end_run()
    two_jobs.rows.mend(FCT)
    two_jobs.end_run(job="marts")

    assert len(two_jobs.airflow.triggered) == 2
    assert "Ran hourly (succeeded in 0s) and marts" in two_jobs.receipts[0].plain


@pytest.mark.parametrize(("mended", "receipts"), [([], 0), ([STG, FCT], 1)])
def test_a_later_job_is_not_run_when_it_cannot_help_or_is_not_needed(two_jobs, mended, receipts):
    two_jobs.rows.mend(*mended)
    two_jobs.end_run()

    assert two_jobs.airflow.runs("marts") == []
    assert len(two_jobs.receipts) == receipts


def command(bot, script):
    jobs = {"hourly": [sys.executable, "-c", script, "; not a shell"]}
    bot.start(orchestrators={"local": {"type": "command", "jobs": jobs}})


def test_a_command_gets_the_broken_interval(broken):
    command(broken, "import os; open('got', 'w').write(os.environ['HEADWATER_START'])")

    broken.click(LEAD)
    eventually(lambda: broken.wait(seconds=10) or "still wrong" in broken.thread[-1].plain)

    assert (broken.folder / "got").read_text() == "2025-03-12T11:00:59+00:00"


def test_a_command_whose_outcome_was_lost_in_a_restart_is_not_repeated(broken):
    command(broken, "raise SystemExit('must not run')")
    broken.slack.click(LEAD, broken.card, "approve")
    broken.work(Queue.DECISIONS)
    with broken.context.store.write() as tx:  # The process dies just as it starts the command.
        runs.begin(tx, *jobs.unfinished(tx, Repair))
    broken.rows.mend(STG)

    broken.start()

    assert broken.context.systems.orchestrators["local"].status("hourly").runs == ()
    assert "Ran hourly (outcome unknown)" in broken.receipts[0].plain


def test_a_command_that_outlives_a_restart_is_followed_to_its_end(broken):
    os.mkfifo(broken.folder / "gate")
    command(broken, "open('gate').read()")
    broken.click(LEAD)

    broken.start()
    broken.wait(minutes=2)
    assert "is running" in broken.card.plain

    broken.rows.mend(STG)
    (broken.folder / "gate").write_text("")
    [receipt] = eventually(lambda: broken.wait(seconds=10) or broken.receipts)
    assert "Ran hourly (outcome unknown)" in receipt.plain


def test_two_incidents_do_not_start_one_job_side_by_side(bot):
    bot.rows.load(STG, FCT, null_every=3)
    bot.config["tables"] = {STG: table(), FCT: table()}
    command(bot, "open('gate').read()")
    os.mkfifo(bot.folder / "gate")
    bot.click(LEAD, card=bot.cards[0])

    bot.start()  # Like another replica, it does not know of that run.
    bot.click(LEAD, card=bot.cards[1])
    bot.wait(minutes=2)

    started = bot.context.systems.orchestrators["local"].status("hourly").runs
    (bot.folder / "gate").write_text("")
    assert started == ()
