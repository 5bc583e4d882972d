import json
from datetime import timedelta

import pytest

from demo.stand_ins.kafka import KafkaStandIn
from tests.support.ads import FCT, FRESH, LEAD, RAW, STG, chain, choices, table


def ago(bot, hours):
    return bot.clock() - timedelta(hours=hours)


def dbt_project(bot, *, lookup=False, **statuses):
    """raw is a source that `stg` reads, perhaps with `fct` as a second source, a lookup table."""

    def node(kind, name, **more):
        relation = f'"warehouse"."analytics"."{name}"'
        return {"name": name, "resource_type": kind, "relation_name": relation} | more

    sources = {"source.p.in.raw": node("source", "raw", source_name="in")}
    if lookup:
        sources["source.p.in.fct"] = node("source", "fct", source_name="in")
    nodes = {"model.p.stg": node("model", "stg", depends_on={"nodes": list(sources)})}
    (bot.folder / "manifest.json").write_text(json.dumps({"nodes": nodes, "sources": sources}))
    run = {
        "metadata": {"generated_at": ago(bot, statuses.pop("hours_ago", 1)).isoformat()},
        "args": {"which": "build"},
        "results": [
            {"unique_id": f"model.p.{name}", "status": status, "message": "a secret row"}
            for name, status in statuses.items()
        ],
    }
    (bot.folder / "run_results.json").write_text(json.dumps(run))
    bot.config["dbt"] = [{"manifest": "manifest.json"}]


@pytest.fixture
def late(bot):
    """`stg` is three hours behind its source."""
    bot.rows.load(RAW, STG, hours_ago=(4, 3))
    bot.rows.load(RAW)
    bot.config["tables"] = {STG: table(reads=[RAW])}
    return bot


@pytest.mark.parametrize(
    ("runs", "kind", "summary"),
    [
        ([], "run_missing", "`hourly` has never run."),
        ([("success", 3)], "run_missing", "`hourly` has not run since 2025-03-12 09:00 UTC."),
        (
            [("success", 3), ("failed", 1)],
            "run_failed",
            "The last run of `hourly` failed, 2025-03-12 11:00 UTC.",
        ),
        (
            [("failed", 2), ("success", 1)],
            "unknown",
            "Unknown. Ruled out: a failed run, a missing run and a stale source.",
        ),
    ],
)
def test_the_jobs_history_names_the_cause_and_a_rerun_is_offered(late, runs, kind, summary):
    for state, hours in runs:
        late.airflow.add_run("hourly", state, ago(late, hours), ago(late, hours))
    late.start()

    assert (late.cause.kind, late.cause.table, late.cause.summary) == (kind, STG, summary)
    assert "approve" in late.card.buttons
    assert ("This is a guess" in late.card.plain) == (kind == "unknown")


def test_no_rerun_is_offered_while_the_dag_is_paused_and_one_is_once_it_is_not(late):
    late.airflow.pause("hourly")
    late.start()
    assert (late.cause.kind, late.cause.summary) == ("run_missing", "`hourly` is paused.")
    assert choices(late.card) == []

    late.airflow.pause("hourly", False)
    late.wait(minutes=15)

    assert "approve" in late.card.buttons
    assert LEAD in late.thread[-1].mentions  # An edit alone would wake nobody.


def test_a_paused_dag_is_not_blamed_for_wrong_rows_but_still_gets_no_rerun(broken):
    broken.airflow.pause("hourly")
    broken.wait(minutes=15)

    assert broken.cause.kind == "unknown"
    assert choices(broken.card) == []
    assert "is paused" in broken.card.plain


def test_a_run_that_failed_before_the_rows_went_wrong_is_not_blamed(broken):
    broken.airflow.add_run("hourly", "failed", ago(broken, 4), ago(broken, 4))
    broken.wait(minutes=15)

    assert broken.cause.kind == "unknown"


@pytest.mark.parametrize("watched", [True, False])
def test_a_stale_source_is_found_with_or_without_checks_of_its_own(bot, watched):
    bot.rows.load(RAW, STG, hours_ago=(4, 3))
    bot.airflow.add_run("hourly", "success", ago(bot, 0.5), ago(bot, 0.5))
    dbt_project(bot)
    bot.start(tables={STG: table()} | ({RAW: table(FRESH)} if watched else {}))

    assert (bot.cause.kind, bot.cause.table) == ("source_stale", RAW)
    assert (bot.incidents[0].plan, choices(bot.card)) == (None, [])
    for evidence in bot.cause.evidence:
        assert f"{bot.warehouse.run(evidence.sql)[0][0]:%H:%M}" == "08:59"


def test_a_failed_run_gets_no_rerun_while_the_source_is_stale_too(bot):
    bot.rows.load(RAW, STG, hours_ago=(4, 3))
    bot.airflow.add_run("hourly", "failed", ago(bot, 1), ago(bot, 1))
    bot.start(tables={STG: table(reads=[RAW])})

    assert (bot.cause.kind, choices(bot.card)) == ("run_failed", [])


def test_a_source_whose_own_loader_failed_is_offered_that_loader(bot):
    bot.rows.load(RAW, hours_ago=(4, 3))
    bot.airflow.add_run("hourly", "failed", ago(bot, 1), ago(bot, 1))
    dbt_project(bot)
    bot.start(tables={RAW: table(FRESH)})

    assert bot.cause.kind == "run_failed"
    assert "approve" in bot.card.buttons


def test_a_lookup_table_that_never_changes_is_not_blamed(bot):
    bot.rows.load(STG, hours_ago=(4, 3))
    bot.rows.load(FCT, hours_ago=(900, 899))
    bot.warehouse.run(f"alter table {RAW} drop column loaded_at")
    bot.airflow.add_run("hourly", "success", ago(bot, 0.5), ago(bot, 0.5))
    dbt_project(bot, lookup=True)
    bot.start()

    assert bot.cause.kind == "unknown"
    assert "loaded_at_field" in bot.thread[0].plain


@pytest.mark.parametrize(
    ("last_run", "kind"),
    [
        ({"stg": "error"}, "run_failed"),
        ({"stg": "success"}, "unknown"),
        ({"stg": "error", "hours_ago": 50}, "unknown"),
    ],
)
def test_without_an_orchestrators_history_dbts_own_results_tell(late, last_run, kind):
    dbt_project(late, **last_run)
    late.start(orchestrators={"cron": {"type": "command", "jobs": {"hourly": ["true"]}}})

    assert late.cause.kind == kind
    assert "secret" not in repr(late.incidents)


@pytest.mark.parametrize("counts", [True, False])
def test_dbts_results_that_cannot_be_read_are_named_unless_they_are_ignored(late, counts):
    dbt_project(late)
    late.config["dbt"][0]["results"] = counts
    (late.folder / "run_results.json").write_text("[]")
    late.start(orchestrators={"cron": {"type": "command", "jobs": {"hourly": ["true"]}}})

    assert "keeps no history" in late.thread[0].plain
    assert ("run_results.json cannot be read as dbt's results" in late.thread[0].plain) is counts


def test_a_known_cause_outlasts_an_orchestrator_outage(late):
    late.airflow.add_run("hourly", "failed", ago(late, 1), ago(late, 1))
    late.start()
    late.airflow.down = True

    late.wait(minutes=15)

    assert late.cause.kind == "run_failed"
    assert "The rerun may not start" in late.card.plain
    assert len(late.thread) == 1


def test_a_failed_connector_task_heads_the_incident_of_the_tables_it_feeds(bot):
    bot.rows.load(RAW, STG, FCT, hours_ago=(4, 3))
    with KafkaStandIn() as kafka:
        kafka.set("sink", tasks=["RUNNING", "FAILED"], trace="a secret row")
        bot.start(
            kafka_connect={"prod": {"url": kafka.url}},
            streams={"events": {"type": "kafka_connect", "connector": "sink", "feeds": [RAW]}},
            tables=chain(),
        )

    assert (bot.cause.kind, bot.cause.table) == ("stream_stalled", RAW)
    assert "task 1 is FAILED" in bot.card.plain
    assert "1. Restart the failed tasks of sink.\n2. Rerun hourly" in bot.card.plain
    assert "secret" not in repr((bot.incidents, bot.slack.calls))
    assert "Neither a stream's failure" in bot.command("accept events").plain


def test_a_stream_that_is_about_to_go_stale_warns_and_explains_nothing(
    on_call, snowflake_warehouse
):
    bot = on_call(snowflake_warehouse)
    bot.rows.load(STG, hours_ago=(4, 3))
    snowflake_warehouse.add_stream("analytics.changes", RAW, stale_after=ago(bot, -5))
    stream = {"type": "snowflake_stream", "stream": "analytics.changes", "feeds": [STG]}
    bot.start(streams={"changes": stream})

    assert sorted(incident.subject for incident in bot.incidents) == [STG, "changes"]
    assert any("goes stale in 5h" in card.plain for card in bot.cards)


@pytest.mark.parametrize(("started", "kind"), [(1.5, "run_failed"), (0.2, "unknown")])
def test_a_failed_run_is_blamed_for_wrong_rows_only_if_it_ran_as_they_began(broken, started, kind):
    broken.airflow.add_run("hourly", "failed", ago(broken, started), ago(broken, 0.1))
    broken.wait(minutes=15)

    assert broken.cause.kind == kind


def test_a_rerun_that_fails_does_not_become_the_cause(late):
    late.start()
    late.click(LEAD)
    late.end_run("failed")
    late.wait(minutes=15)

    assert late.cause.summary == "`hourly` has never run."


def test_dbts_own_results_tell_while_the_orchestrator_is_down(late):
    dbt_project(late, stg="error")
    late.airflow.down = True
    late.start()

    assert late.cause.kind == "run_failed"


def test_a_thin_source_that_still_gets_rows_is_not_called_stale(bot):
    bot.rows.load(RAW, rows=10)
    dbt_project(bot)
    bot.start(tables={RAW: table({"row_count": {"min": 50}}, job=None)})

    assert bot.cause.kind == "unknown"


def test_one_fresh_source_does_not_clear_another_that_stands_still(bot):
    bot.rows.load(STG, FCT, hours_ago=(4, 3))
    bot.rows.load(RAW)
    bot.airflow.add_run("hourly", "success", ago(bot, 0.5), ago(bot, 0.5))
    dbt_project(bot, lookup=True)
    bot.start()

    assert "stale source" not in bot.cause.summary
    assert "new rows come to analytics.raw, but not to analytics.fct" in bot.thread[0].plain
