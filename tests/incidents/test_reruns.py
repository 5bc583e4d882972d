"""A plan rebuilds what the break has reached and no more, and repairs old rows without harm."""

import sys
from datetime import timedelta
from itertools import cycle, pairwise

import pytest

from core.clock import Interval
from core.errors import ConfigError
from tests.support.ads import FRESH, LEAD, NOT_NULL, table
from tests.support.machine import eventually

EVENTS = """
    select n as id, 7 as item, n % 5 as price,
           timestamp '2025-03-12 11:59:00' - to_minutes(n * 10) as loaded_at
    from range(600) as numbers(n)
"""
STG = "select id, item, price, loaded_at from {{ source('raw', 'events') }}"
WATERMARK = (
    "{% if is_incremental() %} where loaded_at > (select max(loaded_at) from {{ this }}) "
    "{% endif %}"
)
STEERED = WATERMARK.replace("where", "where loaded_at >= '{{ var('start', '2100-01-01') }}' or")
KEYED = {"materialized": "incremental", "unique_key": "id"}
APPENDING = {"materialized": "incremental"}
SELECTING = [sys.executable, "-c", "pass", "--select", "{models}"]


def model(parent="stg", columns="id, item, loaded_at", where="", **config):
    stated = ", ".join(f"{key}={value!r}" for key, value in config.items())
    return f"{{{{ config({stated}) }}}} select {columns} from {{{{ ref('{parent}') }}}} {where}"


class Team:
    """Its watched `stg` lacks an item in some recent rows, although the source has them all."""

    def __init__(self, bot, workshop):
        self.bot, self.workshop, self.airflow = bot, workshop, bot.airflow
        workshop.source("events", EVENTS)
        self.build(stg=STG)

    def build(self, **models):
        for name, code in models.items():
            self.workshop.model(name, code)
        self.workshop.build()

    def dag(self, *tasks, name="hourly"):
        """Of these tasks in a row, with an hourly run of ten minutes for each of six hours."""
        self.airflow.add_dag(name, tasks={a: [b] for a, b in pairwise(tasks)})
        for hours in range(5, -1, -1):
            end = self.bot.clock() - timedelta(hours=hours)
            covers = Interval(end - timedelta(hours=1), end)
            self.airflow.add_run(name, "success", end - timedelta(minutes=10), end, covers)

    def spoil(self, *names):
        for name in ("stg", *names):
            self.bot.warehouse.run(f"update analytics.{name} set item = null where id < 12")

    def mend(self, *names):
        self.bot.rows.mend(*(f"analytics.{name}" for name in names))

    def watch(self, *more, checks=(NOT_NULL,), **rerun):
        block = table(*checks) | {"rerun": {"orchestrator": "airflow", "job": "hourly"} | rerun}
        jobs = {"models": SELECTING, "all": SELECTING[:3]}
        self.bot.start(
            dbt=self.workshop.settings,
            orchestrators={
                "airflow": self.airflow.settings,
                "local": {"type": "command", "jobs": jobs},
            },
            tables=dict.fromkeys(("stg", *more), block),
        )

    def finish(self):
        self.airflow.work_off("hourly")
        self.bot.wait(minutes=1)

    @property
    def diagnosis(self):
        [incident] = self.bot.incidents
        return incident.diagnosis

    @property
    def steps(self):
        """An owner's by its command, if it has one."""
        return [getattr(s, "statement", None) or s.summary for s in self.diagnosis.plan.steps]

    @property
    def cleared(self):
        return list(dict.fromkeys(task for _, tasks in self.airflow.cleared for task in tasks))


@pytest.fixture
def team(bot, workshop):
    return Team(bot, workshop)


def local(job):
    return {"orchestrator": "local", "job": job}


def test_only_the_tables_that_read_the_broken_column_are_rebuilt_watched_or_not(team):
    team.build(
        between=model(materialized="ephemeral"),
        shown=model(materialized="view"),
        items=model("between"),
        prices=model(columns="id, price"),
    )
    team.dag("stg_run", "shown_run", "items_run", "prices_run", "export")
    team.spoil()
    team.watch()

    assert team.steps == ["Rebuild `stg` and `items` with 2 tasks of `hourly`"]
    assert "The repair takes about" in team.bot.card.plain

    team.bot.click(LEAD)
    team.mend("stg")
    team.finish()
    team.finish()

    assert sorted(team.cleared) == ["items_run", "stg_run"]
    assert not team.airflow.triggered
    assert team.bot.receipts


def test_a_whole_job_names_its_tasks_that_are_not_dbts(team):
    team.dag("dbt_build", "send_invoices")
    team.spoil()
    team.watch()

    assert team.steps == ["Rerun `hourly` (not dbt's: `send_invoices`)"]

    offered = team.diagnosis.plan.hash
    team.airflow.add_task("hourly", "mail_customers", after="dbt_build")
    team.bot.wait(minutes=15)

    assert team.diagnosis.plan.hash != offered


def test_a_model_goes_to_the_job_that_builds_it_and_one_that_none_builds_is_named(team):
    team.build(items=model(), adhoc=model(), other=model(columns="price as item, loaded_at"))
    team.dag("stg_run", "export")
    team.dag("items_run", "other_run", name="nightly")
    team.spoil()
    tables = {"stg": table(NOT_NULL), "other": table(NOT_NULL, job="nightly")}
    team.bot.start(dbt=team.workshop.settings, tables=tables)

    assert team.steps == [
        "Rebuild `stg` with 1 task of `hourly`",
        "Rebuild `items` with 1 task of `nightly`",
    ]
    assert "No job of ads rebuilds adhoc" in team.bot.card.plain


def test_an_outage_neither_widens_a_plan_nor_voids_its_buttons(team):
    team.dag("stg_run", "export")
    team.spoil()
    team.airflow.down = True
    team.watch()

    assert team.diagnosis.plan is None
    assert "no plan yet" in team.bot.card.plain

    team.airflow.down = False
    team.bot.wait(minutes=15)
    [request] = [each.request for each in team.bot.incidents]
    team.airflow.down = True
    team.bot.wait(minutes=15)

    assert team.steps == ["Rebuild `stg` with 1 task of `hourly`"]
    assert team.bot.incidents[0].waiting == request


@pytest.mark.parametrize(
    ("config", "rerun", "step"),
    [
        (KEYED, {"backfill": local("models")}, "Backfill `facts` with `models`"),
        (
            KEYED,
            {"backfill": local("all"), "full_refresh": local("models")},
            "Fully refresh `facts` with `models`, discarding all present rows",
        ),
        (KEYED, {}, "dbt build --full-refresh --select facts"),
        (
            KEYED | {"incremental_strategy": "append"},
            {"backfill": local("models")},
            "dbt build --full-refresh --select facts",
        ),
        (
            APPENDING | {"pre_hook": "delete from {{ this }} where loaded_at > now()"},
            {"backfill": local("models")},
            "Backfill `facts` with `models`",
        ),
        (
            KEYED | {"full_refresh": False},
            {"full_refresh": local("models")},
            "Correct the broken rows of `facts` in place, "
            "since `full_refresh: false` forbids building it anew",
        ),
        (
            APPENDING | {"incremental_strategy": "microbatch", "full_refresh": False},
            {},
            "dbt build --select facts --event-time-start 2025-03-12 --event-time-end 2025-03-13",
        ),
    ],
)
def test_an_incremental_model_below_the_break_has_its_old_rows_repaired(team, config, rerun, step):
    team.build(facts=model(**config), totals=model("facts"))
    team.dag("stg_run", "facts_run", "totals_run")
    team.spoil()
    team.watch(**rerun)

    assert team.steps == [
        "Rebuild `stg` with 1 task of `hourly`",
        step,
        "Rebuild `totals` with 1 task of `hourly`",
    ]


def test_a_job_that_skips_the_rows_which_are_there_is_no_backfill_for_an_unwatched_model(team):
    team.build(facts=model(where=WATERMARK, **KEYED))
    team.dag("stg_run", "facts_run")
    team.spoil()
    team.watch(backfill="hourly")

    assert team.steps[1:] == ["dbt build --full-refresh --select facts"]


@pytest.mark.parametrize(
    ("where", "step"),
    [
        (WATERMARK, "dbt build --full-refresh --select facts"),
        (STEERED, "Backfill `facts` with `models`"),
    ],
    ids=["deaf", "steered"],
)
def test_a_watermark_is_backfilled_only_if_a_variable_can_move_it(team, where, step):
    team.build(facts=model(where=where, **KEYED))
    team.spoil()
    team.watch(**local("all"), backfill="models")

    assert team.steps[1:] == [step]


SINCE = "where loaded_at >= '{{ var('start', '2000-01-01') }}'"
DAILY = model(
    columns="loaded_at::date as id, max(item) as item", where=f"{SINCE} group by 1", **KEYED
)
SHIFTED = "id, item, loaded_at - interval 2 day as ordered_at"
LOOKBACK = WATERMARK.replace("max(loaded_at)", "max(loaded_at) - to_hours({{ var('hours', 2) }})")
RECENT = "{% if is_incremental() %} where loaded_at > current_date {% endif %}"


@pytest.mark.parametrize(
    "code",
    [
        DAILY,
        model(columns=SHIFTED, where=SINCE.replace("loaded_at", "ordered_at"), **KEYED),
        model(
            columns=SHIFTED, incremental_strategy="microbatch", event_time="ordered_at", **APPENDING
        ),
        model(where=LOOKBACK, **KEYED),
        model(where=RECENT, **KEYED),
    ],
    ids=["daily", "another time", "batches of another time", "lookback", "recent"],
)
def test_an_unwatched_model_that_a_backfill_would_leave_wrong_is_refreshed(team, code):
    team.build(facts=code)
    team.spoil()
    team.watch(**local("all"), backfill="models")

    assert team.steps[1:] == ["dbt build --full-refresh --select facts"]


def test_copies_are_backfilled_away_by_deleting_but_not_by_merging(team):
    team.build(
        merged=model(incremental_strategy="merge", **KEYED),
        deleted=model(incremental_strategy="delete+insert", **KEYED),
    )
    team.bot.warehouse.run("insert into analytics.stg from analytics.stg where id < 12")
    team.watch(checks=[{"unique": {"columns": ["id"]}}], **local("models"), backfill="models")

    assert team.steps[1:] == [
        "Backfill `deleted` with `models`",
        "dbt build --full-refresh --select merged",
    ]


def test_a_watched_model_keeps_a_backfill_that_is_in_doubt_with_a_warning(team):
    team.build(facts=model(where=LOOKBACK, **KEYED))
    team.spoil("facts")
    team.watch("facts", **local("models"), backfill="models")

    assert team.steps[1:] == ["Backfill `facts` with `models`"]
    assert "facts reads no variable for an interval" in team.bot.card.plain


@pytest.mark.parametrize(("where", "runs"), [(LOOKBACK, False), (SINCE, True)])
def test_a_backfill_that_is_in_doubt_is_never_run_unattended(team, where, runs):
    team.build(facts=model(where=where, incremental_strategy="delete+insert", **KEYED))
    for name in ("stg", "facts"):
        team.bot.warehouse.run(f"insert into analytics.{name} from analytics.{name} where id < 12")
    trust = {"autonomy": "L4", "unattended": {"causes": ["duplicate_load"]}}
    team.bot.config["domains"]["ads"] |= trust
    team.watch(
        "facts", checks=[{"unique": {"columns": ["id"]}}], **local("models"), backfill="models"
    )

    assert any("acts without asking" in each.plain for each in team.bot.thread) is runs
    assert ("Someone has to read the note" in team.bot.card.plain) is not runs


def test_a_backfill_that_a_person_asks_for_has_the_same_warning(team):
    team.build(facts=model(where=WATERMARK, **KEYED))
    team.watch("facts", **local("models"), backfill="models")
    team.bot.command("rerun facts yesterday")

    assert "facts reads no variable for an interval" in team.bot.card.plain


def test_an_append_with_a_guard_is_not_backfilled_even_if_it_is_watched(team):
    team.build(facts=model(where=WATERMARK, **APPENDING))
    team.spoil("facts")
    team.watch("facts", **local("models"), backfill="models")

    assert team.steps[1:] == ["dbt build --full-refresh --select facts"]


def test_a_guard_that_gives_way_to_an_interval_is_none(team):
    team.build(log=model(columns="id, price", where=STEERED, **APPENDING))
    team.spoil()
    team.watch()

    assert "hourly would append to log again" in team.bot.card.plain


def test_an_append_that_is_late_gets_a_run_of_its_own_for_just_the_rows_that_it_lacks(team):
    bot, source = team.bot, "select * from {{ source('raw', 'events') }}"
    team.build(log=f"{{{{ config(materialized='incremental') }}}} {source}")
    bot.warehouse.run("delete from analytics.log where id < 18")
    bot.warehouse.run("delete from analytics.stg where id < 30")
    note = ["sh", "-c", 'echo "$* $HEADWATER_START" >> ran', "sh", "{models}"]
    bot.start(
        dbt=team.workshop.settings,
        orchestrators={"local": {"type": "command", "jobs": {"models": note}}},
        tables=dict.fromkeys(("stg", "log"), table(FRESH, job="models")),
        admins=[LEAD],
    )
    bot.command("stop")
    for card in bot.cards[:2]:
        bot.click(LEAD, card=card)
    bot.command("resume", LEAD)

    def ran():
        bot.wait(minutes=1)
        lines = (bot.folder / "ran").read_text().splitlines()
        return lines if "log" in str(lines) and "stg" in str(lines) else None

    (bot.folder / "ran").touch()
    assert sorted(eventually(ran)) == [
        "log 2025-03-12T08:59:00.000001+00:00",
        "stg 2025-03-12T06:59:00+00:00",
    ]


def test_a_job_that_can_only_run_whole_runs_once_for_the_rerun_and_the_backfill(team):
    team.build(facts=model(**KEYED), totals=model("facts"))
    team.spoil("facts")
    team.watch("facts", backfill="hourly")

    assert team.steps == ["Backfill `facts` with `hourly`"]


def test_a_whole_job_that_would_append_again_is_not_offered(team):
    team.build(log=model(columns="id, price", **APPENDING))
    team.spoil()
    team.watch()

    assert team.steps == ["dbt build --select stg"]
    assert "hourly would append to log again" in team.bot.card.plain


@pytest.mark.parametrize("tasks", [("stg_run", "facts_run", "history_run"), ("dbt_build", "end")])
def test_a_job_that_would_refresh_an_unrelated_model_too_is_not_offered(team, tasks):
    team.build(facts=model(**KEYED), history=model(columns="id, price", **KEYED))
    team.dag(*tasks)
    team.spoil()
    team.watch(full_refresh="hourly")

    assert team.steps[1:] == ["dbt build --full-refresh --select facts"]


def test_a_snapshot_is_run_as_usual_and_its_history_left_to_its_owner(team):
    team.build(kept=model())
    kept = {"resource_type": "snapshot", "config": {"materialized": "snapshot"}}
    team.workshop.amend(lambda manifest: manifest["nodes"]["model.shop.kept"].update(kept))
    team.spoil()
    team.watch(**local("models"), full_refresh="models")

    assert team.steps == ["Rebuild `stg` and `kept` with `models`"]
    assert "The wrong rows stay in the history of kept" in team.bot.card.plain


@pytest.mark.parametrize("trimmed", ["analytics.stg", "raw.events"])
def test_a_full_refresh_warns_of_the_history_that_its_input_will_not_have(team, trimmed):
    team.build(facts=model(**KEYED))
    team.bot.warehouse.run(f"delete from {trimmed} where id > 200")
    team.spoil()
    team.watch(**local("models"), full_refresh="models")

    assert "lose the rows of facts from 2025-03-08 to 2025-03-11" in team.bot.card.plain


def test_rows_that_are_only_late_need_only_an_ordinary_run(team):
    team.bot.warehouse.run("create table raw.late as from raw.events where id < 24")
    team.bot.warehouse.run("delete from raw.events where id < 24")
    team.build(facts=model(where=WATERMARK, **APPENDING))
    team.bot.warehouse.run("insert into raw.events from raw.late")
    team.watch(checks=[FRESH], **local("models"), full_refresh="models")

    assert team.steps == ["Rebuild `stg` and `facts` with `models`"]
    assert "An ordinary run is enough for facts" in team.bot.card.plain


def test_a_long_plan_has_a_line_for_each_job_and_way(team):
    names = ["stg", *(f"level_{n}" for n in range(1, 8))]
    configs = cycle([KEYED, {}])
    team.build(**{name: model(above, **next(configs)) for above, name in pairwise(names)})
    team.spoil()
    team.watch(**local("models"), backfill="models")

    assert len(team.steps) == 8
    assert "1, 3, 5… Rebuild stg, level_2, level_4 and 1 more with models." in team.bot.card.plain
    assert "2, 4, 6… Backfill level_1, level_3, level_5 and 1 more" in team.bot.card.plain


@pytest.mark.parametrize("kind", ["view", "materialized_view"])
def test_on_postgres_the_views_that_a_rebuilt_table_drops_are_made_again(team, kind):
    team.build(prices=model(columns="id, price", materialized=kind))
    team.workshop.amend(lambda manifest: manifest["metadata"].update(adapter_type="postgres"))
    team.spoil()
    team.watch(**local("models"))

    assert team.steps == ["Rebuild `stg` and `prices` with `models`"]


def test_on_postgres_a_view_that_would_be_dropped_for_good_is_warned_of(team):
    team.build(prices=model(columns="id, price", materialized="view"))
    team.workshop.amend(lambda manifest: manifest["metadata"].update(adapter_type="postgres"))
    team.dag("stg_run", "export")
    team.spoil()
    team.watch()

    assert "dbt will drop prices on the way" in team.bot.card.plain


def test_a_model_that_is_named_as_a_folder_is_selected_by_its_full_name(team):
    def move(manifest):
        node = manifest["nodes"]["model.shop.stg"]
        node.update(original_file_path="models/stg/stg.sql", fqn=["shop", "stg", "stg"])

    team.workshop.amend(move)
    team.spoil()
    team.watch(**local("models"))

    assert team.diagnosis.plan.steps[0].scope.models == ("shop.stg.stg",)


@pytest.fixture
def backfilling(team):
    team.build(facts=model(**KEYED), totals=model("facts"))
    team.dag("stg_run", "facts_run", "totals_run", "export")
    team.spoil()
    team.watch(backfill="hourly")
    return team


def test_a_plan_that_has_begun_goes_on_below_the_watched_tables_once_they_heal(backfilling):
    team = backfilling
    team.bot.click(LEAD)
    team.mend("stg")
    for _ in range(6):
        team.finish()

    assert team.cleared == ["stg_run", "facts_run", "totals_run"]
    assert team.bot.receipts


def test_a_backfill_job_that_has_left_the_configuration_is_not_started(team):
    team.build(facts=model(**KEYED))
    team.dag("stg_run", "facts_run")
    team.dag("stg_run", "facts_run", name="backfill")
    team.spoil()
    team.watch(backfill="backfill")
    team.bot.click(LEAD)
    team.mend("stg")
    team.watch()
    team.finish()

    assert team.cleared == ["stg_run"]
    assert any("no longer the job" in each.plain for each in team.bot.thread)


def test_no_step_copies_what_an_earlier_one_left_broken(backfilling):
    team = backfilling
    team.bot.click(LEAD)
    for _ in range(3):
        team.finish()

    assert team.cleared == ["stg_run"]
    assert team.bot.incidents[0].state == "open"


def test_a_break_that_has_healed_before_the_first_step_starts_nothing(backfilling):
    backfilling.mend("stg")
    backfilling.bot.click(LEAD)

    assert not backfilling.cleared
    assert not backfilling.bot.incidents
    told = backfilling.bot.thread[-1]
    assert ("This was not done:\n• Backfill facts" in told.plain, told.mentions) == (True, {LEAD})


@pytest.mark.parametrize("failing", ["facts_run", "totals_run"])
def test_a_recovery_after_half_a_plan_names_the_backfill_that_did_not_succeed(backfilling, failing):
    team = backfilling
    team.bot.click(LEAD)
    team.mend("stg")
    for _ in range(5):
        team.airflow.work_off("hourly", failing)
        team.bot.wait(minutes=1)
    team.bot.wait(minutes=15)

    told = team.bot.thread[-1].plain
    assert told.startswith("Recovered")
    assert ("This was not done:\n• Backfill facts" in told) is (failing == "facts_run")


@pytest.mark.parametrize("kind", ["unknown", "run_failed"])
def test_a_clearing_that_fails_does_not_become_the_cause_or_replace_it(team, kind):
    bot = team.bot
    team.dag("stg_run", "export")
    if kind == "run_failed":
        began = bot.clock() - timedelta(minutes=5)
        team.airflow.add_run("hourly", "failed", began, bot.clock(), tasks={"stg_run": "failed"})
    bot.warehouse.run("delete from analytics.stg where id < 20")
    team.watch(checks=[FRESH])
    cause = bot.cause
    bot.click(LEAD)
    bot.wait(minutes=3)
    team.airflow.work_off("hourly", "stg_run")
    bot.wait(minutes=30)

    assert team.cleared == ["stg_run"]
    assert (bot.cause.kind, bot.cause.summary) == (kind, cause.summary)


def test_a_plan_whose_later_step_has_grown_is_asked_anew(backfilling):
    team = backfilling
    team.build(more=model("facts"))
    team.spoil()
    team.dag("stg_run", "facts_run", "totals_run", "more_run")
    team.bot.follower.look()
    team.bot.click(LEAD)

    assert not team.cleared
    assert team.bot.incidents[0].waiting.plan.steps[-1].builds == ("more", "totals")


@pytest.mark.parametrize("is_mended", [True, False])
def test_an_owner_is_asked_to_refresh_once_what_the_model_reads_is_right(team, is_mended):
    team.build(facts=model(**KEYED))
    team.dag("stg_run", "facts_run")
    team.spoil()
    team.watch()
    team.bot.click(LEAD)
    team.mend(*["stg"] * is_mended)
    team.finish()

    assert any("This step is yours" in each.plain for each in team.bot.thread) is is_mended
    assert not team.bot.receipts


@pytest.mark.parametrize(
    ("key", "value"), [("full_refresh", True), ("backfill", ""), ("undo", True)]
)
def test_a_job_that_is_switched_on_and_not_named_is_a_mistake(team, key, value):
    with pytest.raises(ConfigError, match=f"rerun › {key}: Give .*job"):
        team.watch(**{key: value})


def test_an_undo_that_is_the_bare_name_of_a_job_is_a_mistake(team):
    with pytest.raises(ConfigError, match=r"rerun › undo: .*`undo: \{job: all\}`"):
        team.watch(**local("models"), undo="all")
