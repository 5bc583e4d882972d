"""A running bot, as dbt's manifest changes under it and dbt's results arrive."""

import json
from datetime import timedelta

import pytest

from bot import doctor
from incidents.stored import latest
from incidents.sweeping import dbt_results
from tests.support import ads
from tests.support.dbt_project import FCT, SOURCE, STG, DbtProject, relation, run_results

NOT_NULL, UNCOMPILED = "test.shop.item", "test.shop.balanced"
FAILED = {"status": "fail", "failures": 12, "message": "row (ada@example.com)"}


@pytest.fixture
def project(tmp_path):
    project = DbtProject(tmp_path)
    project.test("item", STG, "not_null", column_name="item")
    return project


@pytest.fixture
def running(bot, project):
    """Its rows are healthy, and it has swept once."""
    bot.rows.load(ads.RAW, ads.STG, ads.FCT)

    def start(**config):
        bot.start(**{"dbt": project.write(), "tables": {}} | config)
        bot.clock.advance(minutes=1)
        return bot

    return start


def results(bot):
    with bot.context.store.read() as tx:
        return list(latest.results(tx).values())


def finish(bot, statuses, **args):
    answer = bot.post("run-finished", run_results(bot.clock(), statuses, **args))
    bot.wait(seconds=10)
    return answer


def test_a_failed_test_opens_an_incident_without_the_warehouse_and_keeps_no_message(running):
    bot = running()
    bot.warehouse.path.rename(away := bot.folder / "away.duckdb")

    answer = finish(bot, {STG: "success", NOT_NULL: FAILED})

    assert answer.json() == {"tables": ["stg"], "results": 1, "unknown": {}}
    assert "is null in 12 rows" in bot.card.plain
    assert not any(b"ada@" in path.read_bytes() for path in bot.folder.glob("headwater.db*"))
    bot.wait(hours=1)
    assert [each.status for each in results(bot)] == ["fail"]  # It stood for that tick too.
    away.rename(bot.warehouse.path)
    bot.wait(hours=1)
    assert not bot.incidents


def test_only_a_recent_result_of_this_target_counts(running):
    bot = running()
    now, ci = bot.clock(), {"compiled_code": f"select item from {relation('stg', 'ci')}"}
    here = {"compiled_code": f"select item from {relation('stg')} where item is null"}

    def counts(body):
        assert bot.post("run-finished", body).status_code == 202
        return bool(dbt_results.unused(bot.context, ["stg"]))

    assert not counts(run_results(now - timedelta(minutes=2), {NOT_NULL: "pass"}))
    assert not counts(run_results(now + timedelta(hours=1), {NOT_NULL: "pass"}))
    assert not counts(run_results(now, {NOT_NULL: "pass"}, target="ci"))
    assert not counts({"target": "ci", "run_results": run_results(now, {NOT_NULL: "pass"})})
    assert not counts(run_results(now, {NOT_NULL: {"status": "pass"} | ci}))
    assert not counts(run_results(now, {NOT_NULL: "pass"}, empty=True))
    for status in ("skipped", "error", "success"):
        assert not counts(run_results(now, {NOT_NULL: status}))
    assert counts({"run_results": run_results(now, {NOT_NULL: {"status": "pass"} | here})})
    assert counts(run_results(now - timedelta(seconds=1), {NOT_NULL: "skipped"}))
    bot.clock.advance(minutes=61)
    assert not dbt_results.unused(bot.context, ["stg"])


def test_files_beside_the_manifest_are_taken_as_they_appear(running, project):
    project.source["freshness"] = {"error_after": {"count": 2, "period": "hour"}}
    project.test("balanced", FCT)
    bot = running()
    stale = {"status": "Error", "max_loaded_at": (bot.clock() - timedelta(hours=5)).isoformat()}
    files = {"sources.json": {SOURCE: stale}, "run_results.json": {UNCOMPILED: FAILED}}
    for name, found in files.items():
        (bot.folder / name).write_text(json.dumps(run_results(bot.clock(), found)))

    bot.wait(seconds=10)

    failing = {each.subject for each in results(bot) if each.status == "fail"}
    assert failing == {"app.raw", "fct"}


def test_a_file_that_cannot_be_read_is_told_of_once_and_ends_no_failure(running, project, caplog):
    project.test("balanced", FCT)
    bot = running()
    file = bot.folder / "run_results.json"
    file.write_text(whole := json.dumps(run_results(bot.clock(), {UNCOMPILED: FAILED})))
    bot.wait(seconds=10)

    file.write_text(whole[:-9])
    (bot.folder / "sources.json").mkdir()
    bot.wait(seconds=30)
    bot.command("check fct")

    to_mend = " ".join(f.message for f in doctor.examine(bot.context) if f.grade.name == "MEND")
    for cause in (
        "run_results.json` cannot be read as dbt's results: Input data was truncated.",
        "sources.json` cannot be read: Is a directory.",
    ):
        assert (caplog.text.count(cause), to_mend.count(cause)) == (1, 1)
    assert [each.state for each in bot.incidents] == ["open"]
    file.write_text(json.dumps(run_results(bot.clock(), {UNCOMPILED: "pass"})))
    bot.wait(seconds=10)
    assert not bot.incidents


def test_a_person_who_asks_is_told_of_rows_that_broke_after_dbts_pass(running):
    bot = running()
    bot.post("run-finished", run_results(bot.clock(), {NOT_NULL: "pass"}))
    bot.rows.load(ads.STG, null_every=3)
    bot.clock.advance(seconds=1)

    assert "is null in 20 rows" in bot.command("check stg").plain
    bot.wait(seconds=10)
    assert [each.subject for each in bot.incidents] == ["stg"]


@pytest.mark.parametrize(("then", "is_broken"), [("pass", True), ("fail", False)])
def test_dbts_older_word_does_not_return_when_a_manifest_loses_its_sql(
    running, project, then, is_broken
):
    project.test("balanced", FCT, sql=f"select 1 from {relation('fct')} where item is null")
    bot = running()
    (bot.folder / "run_results.json").write_text(
        json.dumps(run_results(bot.clock(), {UNCOMPILED: then}))
    )
    bot.wait(seconds=10)
    bot.rows.load(ads.FCT, null_every=3 if is_broken else None)
    bot.command("check fct")

    project.test("balanced", FCT)
    project.write()
    bot.wait(seconds=10)

    assert "is not run" in bot.command("check fct").plain
    assert bool(bot.incidents) is is_broken
    finish(bot, {UNCOMPILED: "pass"})
    assert "when dbt ran it" in bot.command("check fct").plain
    assert not bot.incidents


def test_a_rerun_is_verified_by_the_data_and_not_by_a_pass_from_within_it(running):
    bot = running(tables={"stg": {"rerun": {"job": "hourly"}}})
    bot.rows.load(ads.STG, null_every=3)
    finish(bot, {NOT_NULL: FAILED})
    bot.click(ads.LEAD)
    bot.clock.advance(minutes=1)
    bot.post("run-finished", run_results(bot.clock(), {NOT_NULL: "pass"}))

    bot.end_run()

    assert not bot.receipts
    assert [each.state for each in bot.incidents] == ["open"]


def test_a_burst_of_calls_by_table_selector_and_job_is_one_sweep(running, project):
    project.nodes[FCT]["tags"] = ["finance"]
    counted = {"checks": ["row_count"]}
    bot = running(
        tables={"stg": {"rerun": {"job": "hourly"}}, "fct": counted, "source:app": counted}
    )
    calls = [{"job": "hourly"}, {"select": "tag:finance"}, {"tables": ["analytics.raw", "nope"]}]
    answers = []
    for call in calls:
        answers.append(bot.post("run-finished", call).json())
        bot.wait(seconds=1)
    bot.wait(seconds=10)

    assert [each["tables"] for each in answers] == [["stg"], ["fct"], ["app.raw"]]
    assert list(answers[-1]["unknown"]) == ["nope"]
    assert {each.measured_at for each in results(bot)} == {bot.clock()}
    for body, told in (
        (b"{", "not JSON"),
        ({}, "Send JSON"),
        ({"tables": 7}, "$.tables"),
        ({"job": "hourl"}, "Did you mean `hourly`?"),
        ({"results": []}, "metadata"),
    ):
        refusal = bot.post("run-finished", body)
        assert (refusal.status_code, told in refusal.json()["error"]) == (400, True)


def test_checks_come_and_go_with_the_manifest_but_not_with_half_of_one(running, project, caplog):
    project.nodes[STG]["tags"] = ["staging"]
    project.nodes[FCT]["tags"] = ["any"]
    bot = running(tables={"tag:staging": {}, "tag:any": {"every": "5m"}})
    bot.rows.load(ads.STG, null_every=3)
    finish(bot, {STG: "success"})

    project.path.write_text(project.path.read_text()[:100])
    bot.wait(seconds=10)
    assert [each.subject for each in bot.incidents] == ["stg"]

    del project.nodes[STG], project.nodes[NOT_NULL]
    project.test("few", FCT, "accepted_values", column_name="id", values=[1])
    project.write()
    bot.wait(minutes=5)

    assert [each.subject for each in bot.incidents] == ["fct"]
    assert "The last good manifest stays in use" in caplog.text
    assert "`tag:staging`: This selector matches no table" in caplog.text


@pytest.mark.slow
def test_a_new_table_in_a_schema_is_watched_within_the_hour(bot):
    bot.rows.load(ads.RAW, ads.STG, ads.FCT)
    bot.start(tables={"analytics.*": {"checks": ["row_count"]}})
    bot.rows.create("analytics.empty")

    bot.wait(hours=2)

    assert [each.subject for each in bot.incidents] == ["analytics.empty"]
