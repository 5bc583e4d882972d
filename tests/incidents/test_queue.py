"""Reruns of two incidents that meet in the queue."""

from datetime import timedelta

import pytest

from store.jobs import Queue
from tests.support.ads import FCT, FRESH, HEAD, LEAD, STG, table


def approve_both(bot):
    for card in bot.cards:
        bot.slack.click(LEAD, card, "approve")
    bot.work(Queue.DECISIONS)
    bot.work()


@pytest.fixture
def queued(bot):
    """The second incident has waited for longer than its deadline, behind the first one's run."""
    bot.airflow.add_dag("marts")
    bot.rows.load(STG, FCT, null_every=3)
    nulls = {"null_rate": {"column": "item", "max": "1%"}}
    tables = {STG: table(nulls), FCT: table(nulls, job="marts")}
    bot.start(tables=tables, dispatch={"concurrent_runs": 1}, admins=[HEAD])
    approve_both(bot)
    bot.clock.advance(hours=3)
    bot.work()
    assert bot.airflow.runs("marts") == []
    return bot


def test_a_short_stop_does_not_drop_a_step_that_has_long_waited_its_turn(queued):
    queued.command("stop")
    queued.end_run()
    queued.command("resume", HEAD)
    queued.wait(minutes=1)

    assert len(queued.airflow.runs("marts")) == 1


def test_a_step_that_starts_after_it_was_overdue_is_escalated_again_if_its_run_hangs(queued):
    queued.airflow.add_run("marts", "running", queued.clock())
    queued.end_run()
    queued.end_run(job="marts")
    queued.clock.advance(hours=3)
    queued.work()

    assert any("The run of marts is past its deadline" in each.plain for each in queued.thread)


def test_a_shared_order_that_never_arrived_is_not_sent_for_an_incident_closed_since(bot):
    bot.rows.load(STG, null_every=3)
    bot.rows.load(FCT, hours_ago=(9, 8), null_every=3)
    nulls = {"null_rate": {"column": "item", "max": "1%"}}
    bot.start(tables={STG: table(nulls), FCT: table(nulls)})
    bot.airflow.drop_next_trigger()
    approve_both(bot)

    bot.command("resolve 2 those rows are not needed", LEAD)
    bot.wait(minutes=1)
    bot.wait(minutes=1)

    [order] = bot.airflow.triggered
    assert order["conf"]["headwater_start"] > (bot.clock() - timedelta(hours=3)).isoformat()


def test_a_rerun_waits_for_an_earlier_incidents_undo_of_its_table(bot):
    bot.airflow.add_dag("restore")
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(rerun={"job": "hourly", "undo": {"job": "restore"}})})
    bot.click(LEAD)
    bot.rows.mend(STG)
    bot.end_run()
    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=15)

    bot.airflow.drop_next_trigger()
    bot.click(LEAD, "undo", bot.receipts[0])
    bot.click(LEAD, card=bot.cards[-1])
    bot.wait(minutes=1)

    assert [len(bot.airflow.runs(job)) for job in ("hourly", "restore")] == [1, 1]


def test_a_recovery_plan_counts_all_the_tasks_of_a_shared_run(bot):
    bot.airflow.add_dag("hourly", tasks={"stg": [], "fct": [], "export": []})
    ended = bot.clock() - timedelta(minutes=30)
    bot.airflow.add_run("hourly", "success", ended - timedelta(minutes=5), ended)
    bot.rows.load(STG, FCT, hours_ago=(5, 4))
    tasks = {STG: "stg", FCT: "fct"}
    tables = {n: table(FRESH, rerun={"job": "hourly", "tasks": [t]}) for n, t in tasks.items()}
    bot.start(tables=tables, dispatch={"share_from": 2})

    [recovery] = [each for each in bot.cards if "Recovery plan" in each.plain]
    assert "1. 2 tasks of hourly (incidents 1 and 2)" in recovery.plain
