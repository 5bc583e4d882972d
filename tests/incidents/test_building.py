"""Sweeps that fall in the middle of a build."""

import threading
from datetime import timedelta

import pytest

from checks.results import Status
from demo.stand_ins.kafka import KafkaStandIn
from incidents import loop
from incidents.stored import latest, pasts
from tests.support.ads import FCT, FRESH, LEAD, NOT_NULL, RAW, STG, chain, table

COUNT = {"row_count": {"min": 50}}
METRIC = {"metric": {"name": "rows", "bucket": "1h"}}
DAILY = {"every": None, "cron": "0 6 * * *"}


def begin_run(bot, job="hourly", minutes_ago=0):
    return bot.airflow.add_run(job, "running", bot.clock() - timedelta(minutes=minutes_ago))


def usually_takes(bot, minutes):
    began = bot.clock() - timedelta(hours=3)
    bot.airflow.add_run("hourly", "success", began, began + timedelta(minutes=minutes))


def results(bot, name=STG):
    with bot.context.store.read() as tx:
        return list(latest.results(tx, [name]).values())


def statuses(bot, name=STG):
    return {each.status for each in results(bot, name)}


def remembered(bot):
    with bot.context.store.read() as tx:
        return {id.kind for id in pasts.of(tx, [STG])}


def askings(bot):
    return sum(request.path[-1] == "hourly" for request in bot.airflow.requests)


@pytest.fixture
def half_built(bot):
    """A job that usually takes ten minutes, and a table with a third of its rows."""
    usually_takes(bot, minutes=10)
    bot.rows.load(STG, rows=20)
    bot.config["tables"] = {STG: table(COUNT, window=None, time_column=None, **DAILY)}
    return bot


def test_a_half_built_table_is_judged_when_its_build_ends_and_not_at_its_next_sweep(half_built):
    bot, run, began = half_built, begin_run(half_built, minutes_ago=5), half_built.clock()
    bot.start()
    assert (bot.cards, askings(bot)) == ([], 1)
    assert bot.command(f"check {STG}").plain.splitlines()[:2] == [
        "analytics.stg: 0 of 1 check passed, 1 waiting for a build",
        f"⏳ Run {run} of hourly is in progress, so row_count of analytics.stg is judged "
        "after it, by 2025-03-12 12:25 UTC at the latest",
    ]
    bot.wait(minutes=5)
    assert results(bot)[0].measured_at == began

    bot.end_run()

    assert [failure.since for failure in bot.incidents[0].failing] == [began]


def test_a_hung_build_alerts_and_is_named_as_the_cause(half_built):
    bot, run = half_built, begin_run(half_built)
    bot.start()
    bot.wait(minutes=29)
    assert bot.cards == []

    bot.wait(minutes=1)

    assert "A run of hourly has been running for 30m; it usually takes 10m." in bot.card.plain
    [link] = [each.url for each in bot.cause.evidence if run in each.summary]
    assert (bot.cause.kind, link.startswith(bot.airflow.url)) == ("run_missing", True)


def test_a_healthy_sweep_asks_the_orchestrator_nothing_and_a_failing_one_asks_once(bot):
    bot.rows.load(STG, FCT)
    bot.start(tables={STG: table(), FCT: table()})
    assert bot.airflow.requests == []

    bot.rows.load(STG, FCT, null_every=2)
    bot.wait(minutes=15)

    assert (len(bot.incidents), askings(bot)) == (2, 1)


def test_a_view_waits_for_the_job_above_it_and_a_source_for_none_below(bot):
    bot.rows.load(RAW, STG, FCT, null_every=2)
    begin_run(bot)
    below = {STG: table(NOT_NULL, reads=[RAW]), FCT: table(NOT_NULL, job=None, reads=[STG])}
    bot.start(tables={RAW: table(NOT_NULL, job=None)} | below)

    assert [each.subjects for each in bot.incidents] == [[RAW]]
    assert statuses(bot, STG) == statuses(bot, FCT) == {Status.BUILDING}


def test_a_pass_in_the_middle_of_a_build_trains_nothing_until_the_build_has_ended(bot):
    bot.rows.load(STG, hours_ago=(6, 0))
    begin_run(bot)
    bot.start(tables={STG: table(METRIC, "schema", FRESH, **DAILY)})
    assert (remembered(bot), Status.BUILDING in statuses(bot)) == (set(), False)

    bot.end_run()

    assert remembered(bot) >= {"metric", "schema"}


def test_an_open_incident_stands_as_it_is_through_a_build(broken):
    before = broken.card
    broken.wait(minutes=14)
    begin_run(broken)
    broken.warehouse.run(f"delete from {STG} where id % 3 = 0")  # Its bad rows are yet to come.
    broken.wait(minutes=16)

    assert Status.BUILDING in statuses(broken)
    assert (broken.card.edits, broken.card.buttons) == (0, before.buttons)
    broken.end_run()
    assert broken.incidents == []


@pytest.mark.parametrize(
    ("usual", "deadline", "minutes"), [(25, "2h", 50), (25, "40m", 40), (None, "1h", 60)]
)
def test_a_run_is_given_twice_the_usual_up_to_the_deadline(bot, usual, deadline, minutes):
    if usual:
        usually_takes(bot, usual)
    begin_run(bot, minutes_ago=minutes - 1)
    bot.start(tables={STG: table(COUNT, rerun={"job": "hourly", "deadline": deadline})})
    assert bot.cards == []
    bot.wait(minutes=1)
    assert bot.cause.kind == "run_missing"


def test_runs_that_follow_one_another_defer_only_once_even_across_restarts(half_built):
    bot, run, seen = half_built, begin_run(half_built), []
    bot.start(tables={STG: table(COUNT, every="10m")})
    for _ in range(5):
        bot.airflow.finish("hourly", run, "success")
        bot.clock.advance(minutes=10)
        run = begin_run(bot)
        bot.start()
        seen += statuses(bot)

    assert seen == [Status.BUILDING] * 2 + [Status.FAIL] * 3
    assert len(bot.cards) == 1


def test_a_baseline_learns_in_the_end_though_its_job_never_rests(bot):
    usually_takes(bot, minutes=10)
    bot.rows.load(STG, hours_ago=(6, 0))
    begin_run(bot)
    bot.start(tables={STG: table(METRIC)})
    bot.wait(minutes=20)
    begin_run(bot)
    assert remembered(bot) == set()
    bot.wait(minutes=10)
    assert "metric" in remembered(bot)


def test_a_run_that_never_leaves_the_queue_alerts(half_built):
    half_built.airflow.trigger("hourly")
    half_built.start()
    assert half_built.cards == []
    half_built.wait(minutes=30)
    assert "has been queued for at least 30m" in half_built.card.plain


def test_what_a_paused_job_has_queued_defers_nothing(half_built):
    half_built.airflow.trigger("hourly")
    half_built.airflow.pause("hourly")
    half_built.start()
    assert half_built.cause.summary == "`hourly` is paused."


def test_a_hung_run_that_a_good_one_has_overtaken_is_not_blamed(half_built):
    begin_run(half_built, minutes_ago=24 * 60)
    half_built.start()
    assert half_built.cause.kind == "unknown"


def test_a_backfill_defers_too(half_built):
    half_built.airflow.add_dag("refill")
    begin_run(half_built, "refill")
    half_built.start(tables={STG: table(COUNT, rerun={"job": "hourly", "backfill": "refill"})})
    assert statuses(half_built) == {Status.BUILDING}


def test_a_check_waits_for_the_other_table_that_it_reads(bot):
    bot.rows.load(FCT)
    begin_run(bot)
    keys = {"relationships": {"column": "id", "to": STG, "field": "id"}}
    bot.start(tables={STG: table(), FCT: table(keys, FRESH, job=None)})
    assert statuses(bot, FCT) == {Status.BUILDING, Status.PASS}


def test_a_run_that_ended_during_the_measurement_defers_it(half_built):
    bot, answer = half_built, half_built.airflow.answer

    def after_a_quick_run(request):
        bot.airflow.answer = answer
        bot.clock.advance(seconds=20)
        bot.airflow.add_run("hourly", "success", bot.clock() - timedelta(seconds=9), bot.clock())
        return answer(request)

    bot.airflow.answer = after_a_quick_run
    bot.start()
    assert statuses(bot) == {Status.BUILDING}
    bot.rows.load(STG)
    bot.wait(minutes=1)
    assert (statuses(bot), bot.cards) == ({Status.PASS}, [])


def test_a_table_that_is_being_swapped_raises_no_notice(on_call, warehouse):
    bot = on_call(warehouse)
    bot.rows.load(STG)
    bot.start()
    begin_run(bot)
    bot.warehouse.run(f"drop table {STG}")
    bot.wait(minutes=15)
    assert (statuses(bot), bot.cards) == ({Status.BUILDING}, [])


def test_a_misspelled_table_is_told_of_once_however_many_builds_come(bot):
    bot.start(tables={"analytics.sgt": table()})
    begin_run(bot)
    bot.wait(minutes=15)
    bot.end_run()
    assert (len(bot.cards), bot.card.edits) == (1, 0)


def test_an_orchestrator_that_is_down_hides_no_failure(half_built):
    begin_run(half_built)
    half_built.airflow.down = True
    half_built.start()
    assert len(half_built.incidents) == 1


def test_an_orchestrator_that_is_silent_holds_up_no_sweep(bot):
    bot.rows.load(STG)
    bot.start(tables={STG: table("schema")})
    bot.warehouse.run(f"alter table {STG} add column note text")
    begin_run(bot)
    answer, woken = bot.airflow.answer, threading.Event()
    bot.airflow.answer = lambda request: woken.wait() and answer(request)
    try:
        [result] = loop.sweep(bot.context, [STG])
    finally:
        woken.set()
    assert (result.status, result.deferred_since) == (Status.PASS, None)


def test_a_connector_is_restarted_though_the_job_below_it_is_running(bot):
    bot.rows.load(RAW, STG, FCT, hours_ago=(4, 3))
    with KafkaStandIn() as kafka:
        kafka.set("sink", tasks=["FAILED"])
        bot.start(
            kafka_connect={"prod": {"url": kafka.url, "lineage": False}},
            streams={"events": {"type": "kafka_connect", "connector": "sink", "feeds": [RAW]}},
            tables=chain(),
        )
        begin_run(bot)
        bot.click(LEAD)

    assert (len(kafka.restarts), statuses(bot) >= {Status.BUILDING}) == (1, True)


@pytest.mark.parametrize("ends_well", [True, False])
def test_verification_waits_for_another_run_of_the_job(broken, ends_well):
    usually_takes(broken, minutes=10)
    broken.click(LEAD)
    [rerun] = [each for each in broken.airflow.runs("hourly") if each["state"] == "queued"]
    broken.wait(minutes=45)  # Longer than a wait lasts.
    broken.airflow.finish("hourly", rerun["dag_run_id"], "success")
    begin_run(broken)
    broken.wait(minutes=5)
    assert "cannot be verified yet" in broken.thread[-1].plain

    if ends_well:
        broken.rows.mend(STG)
    broken.end_run()
    broken.wait(minutes=10)

    assert len(broken.receipts) == ends_well
    assert any("still wrong" in each.plain for each in broken.thread) != ends_well


@pytest.mark.parametrize("had_rows", [True, False])
def test_a_check_that_is_building_at_approval_has_to_pass_after_the_repair_if_it_did(bot, had_rows):
    bot.airflow.add_dag("nightly")
    bot.rows.load(STG, null_every=3)
    bot.rows.load(*[FCT] * had_rows)
    bot.start(tables={STG: table(NOT_NULL), FCT: table(NOT_NULL, job="nightly", reads=[STG])})
    run = begin_run(bot, "nightly")
    bot.warehouse.run(f"delete from {FCT}")
    bot.wait(minutes=25)
    assert statuses(bot, FCT) == {Status.BUILDING}

    bot.click(LEAD)
    bot.airflow.finish("nightly", run, "success")
    bot.rows.mend(STG)
    bot.end_run()
    bot.wait(minutes=2)

    assert bool(bot.receipts) is not had_rows
