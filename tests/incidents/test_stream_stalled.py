import pytest

from demo.stand_ins.kafka import KafkaStandIn
from tests.support.ads import FCT, FRESH, LEAD, RAW, STG, choices, table

# The stream copies `analytics.raw` to `analytics.stg`.
SOURCE, TARGET = RAW, STG
PROGRESS = {
    "source": {"table": SOURCE, "time_column": "loaded_at"},
    "target": {"table": TARGET, "time_column": "loaded_at"},
    "max_lag": "30m",
}


@pytest.fixture
def kafka():
    with KafkaStandIn() as server:
        server.set("sink")
        yield server


def start(bot, kafka, tables=None, **stream):
    bot.start(
        kafka_connect={"prod": {"url": kafka.url}},
        streams={"events": {"type": "kafka_connect", "connector": "sink"} | stream},
        tables={
            SOURCE: table({"freshness": {"max_age": "1d"}}, job=None),
            TARGET: table(FRESH, job=None),
        }
        | (tables or {}),
    )


@pytest.fixture
def stalled(bot):
    bot.rows.load(SOURCE, TARGET, hours_ago=(4, 3))
    bot.rows.load(SOURCE)
    return bot


def test_progress_heads_one_card_which_closes_when_the_rows_arrive(stalled, kafka):
    start(stalled, kafka, progress=PROGRESS, every="15m")
    assert (stalled.cause.kind, stalled.cause.table) == ("stream_stalled", TARGET)
    assert "60 rows of analytics.raw have waited" in stalled.card.plain
    assert "It says that it is up, but analytics.stg has no row later" in stalled.card.plain

    stalled.rows.load(TARGET)
    stalled.wait(minutes=15)
    assert stalled.incidents == []


def test_a_stream_that_says_it_is_up_is_blamed_when_what_it_reads_has_new_rows(stalled, kafka):
    start(stalled, kafka, reads=[SOURCE], feeds=[TARGET])
    assert (stalled.cause.kind, stalled.cause.table) == ("stream_stalled", TARGET)
    assert "events says that it is up, but 60 rows of analytics.raw" in stalled.card.plain
    assert choices(stalled.card) == []


def test_a_stream_is_cleared_when_what_it_reads_is_quiet(bot, kafka):
    bot.rows.load(SOURCE, TARGET, hours_ago=(4, 3))
    start(bot, kafka, reads=[SOURCE], feeds=[TARGET])
    assert bot.cause.kind == "source_stale"
    assert any("no row waits in `analytics.raw`" in each for each in bot.cause.ruled_out)


def test_being_up_rules_nothing_out_where_its_source_cannot_be_seen(stalled, kafka):
    start(stalled, kafka, feeds=[TARGET])
    assert stalled.cause.kind != "stream_stalled"
    assert not any("stream" in each for each in stalled.cause.ruled_out)
    assert "nothing shows whether its source moves" in stalled.cause.unchecked[0]


def test_a_stream_is_cleared_for_a_late_table_below_a_fresh_one(bot, kafka):
    bot.rows.load(SOURCE, TARGET)
    bot.rows.load(FCT, hours_ago=(4, 3))
    start(bot, kafka, {FCT: table(FRESH, reads=[TARGET])}, reads=[SOURCE], feeds=[TARGET])
    assert "A stalled stream: new rows come to `analytics.stg`." in bot.cause.ruled_out


def test_a_job_that_takes_the_streams_rows_and_has_not_run_is_blamed_instead(stalled, kafka):
    start(stalled, kafka, {TARGET: table(FRESH)}, reads=[SOURCE], feeds=[TARGET])
    assert stalled.cause.kind == "run_missing"
    assert "approve" in stalled.card.buttons


def test_a_card_gives_the_streams_own_cause_and_the_command_that_mends_it(stalled, kafka):
    kafka.set("sink", "PAUSED")
    start(stalled, kafka, feeds=[TARGET])
    assert "Cause Stream events: A person or a deployment has halted it." in stalled.card.plain
    assert "Plan Resume sink, unless it is meant to be halted" in stalled.card.plain

    stalled.click(LEAD)
    assert f"curl -X PUT {kafka.url}/connectors/sink/resume" in stalled.thread[-1].plain
    kafka.set("sink")
    stalled.rows.load(TARGET)
    stalled.click(LEAD, "done", stalled.thread[-1])
    stalled.wait(minutes=1)
    assert len(stalled.receipts) == 1


def test_a_later_step_that_is_approved_once_it_is_overdue_still_runs(stalled, kafka):
    kafka.set("sink", "PAUSED")
    below = table(FRESH, reads=[TARGET])
    start(stalled, kafka, {"analytics.fct": below}, feeds=[TARGET], owner="U0FINANCE")
    stalled.click("U0FINANCE")
    kafka.set("sink")
    stalled.rows.load(TARGET, hours_ago=(3, -4))
    stalled.click("U0FINANCE", "done", stalled.thread[-1])
    stalled.wait(minutes=1)
    stalled.clock.advance(hours=3)
    stalled.work()

    stalled.click(LEAD)
    stalled.wait(minutes=1)
    assert len(stalled.airflow.triggered) == 1


def test_new_rows_in_one_of_a_streams_sources_are_not_owed_to_another_target(stalled, kafka):
    stalled.rows.create("analytics.quiet")
    stalled.rows.load("analytics.quiet", hours_ago=(5, 4))
    tables = {"analytics.quiet": table({"freshness": {"max_age": "1d"}}, job=None)}
    start(stalled, kafka, tables, reads=[SOURCE, *tables], feeds=[TARGET, FCT])
    assert stalled.cause.kind != "stream_stalled"
    assert "Whether `events` delivers" in stalled.cause.unchecked[0]
