import pytest

from tests.support import ads
from tests.support.history import FCT, STG, Story

BROKEN = STG.replace("coalesce(item, 0) as item", "item")
REVERT = ["-    item,", "+    coalesce(item, 0) as item,"]
MACRO = (
    "{% macro filled(column, blank=0) -%}\n  coalesce({{ column }}, {{ blank }})\n{%- endmacro %}\n"
)
UNIQUE = {"unique": {"columns": ["id"]}}


@pytest.fixture
def story(bot, workshop):
    return Story(bot, workshop)


def test_of_several_changes_only_the_guilty_line_is_blamed_and_reverted(story, bot):
    story.start()

    story.deploy(stg=BROKEN.replace("* 2", "* 3"), fct=FCT.replace("price", "price + 1 as price"))

    cause, proof = bot.cause, story.diagnosis.proof
    assert (cause.kind, cause.table) == ("code_change", "stg")
    assert "Also changed, and not to blame: `fct`." in [each.summary for each in cause.evidence]
    assert story.edits == REVERT
    assert (proof.before, proof.after) == (0.25, 0)


def test_a_harmless_change_is_ruled_out_by_name(story, bot):
    story.start({"range": {"column": "price", "min": 0}})
    story.run("update raw.orders set price = -1 where id < 30")

    story.deploy(stg=STG.replace("* 2", "* 3"))

    assert bot.cause.kind != "code_change"
    assert any(each.startswith("A code change: `stg` changed") for each in bot.cause.ruled_out)


def test_a_change_is_not_blamed_for_what_a_rebuild_alone_would_mend(story, bot):
    story.start()
    story.deploy(stg=STG.replace("* 2", "* 3"))
    story.run("update analytics.stg set item = null; update analytics.fct set item = null")

    story.sweep()

    assert bot.cause.kind != "code_change"


def test_a_change_deployed_late_is_found_behind_a_later_one(story, bot):
    story.start()
    story.workshop.model("stg", BROKEN)
    story.workshop.compile()
    story.sweep()
    assert not bot.incidents

    story.deploy(stg=BROKEN.replace("* 2", "* 3"))

    assert story.edits == REVERT


def test_a_change_that_has_been_reverted_needs_only_the_rebuild(story, bot):
    story.start()
    story.deploy(stg=BROKEN)
    story.workshop.model("stg", STG)
    bot.clock.advance(minutes=1)
    story.workshop.compile()

    story.sweep()

    assert "mended since" in bot.cause.summary
    assert [type(step).__name__ for step in story.diagnosis.plan.steps] == ["RerunStep"]


def test_on_the_first_sweep_git_gives_the_commit_and_the_macros_revert(story, bot):
    story.workshop.write("macros/filled.sql", MACRO)
    story.workshop.model("stg", STG.replace("coalesce(item, 0)", "{{ filled('item') }}"))
    story.commit("Start")
    story.workshop.write("macros/filled.sql", MACRO.replace("coalesce", "nullif"))
    story.commit("Tidy up")

    story.start()

    assert bot.cause.summary.startswith("A change to the macro `filled` (`")
    assert "by `Analyst`" in bot.cause.summary
    assert story.diagnosis.proof.after == 0
    story.git("apply", given=story.diagnosis.plan.diff)
    assert (story.workshop.folder / "macros/filled.sql").read_text() == MACRO


def test_an_uncommitted_edit_that_reads_an_ephemeral_model_is_reverted(story, bot):
    source = "{{ source('raw', 'orders') }}"
    story.workshop.model("base", "{{ config(materialized='ephemeral') }} select * from " + source)
    story.workshop.model("stg", STG.replace(source, "{{ ref('base') }}"))
    story.commit("Start")
    edited = BROKEN.replace(source, "{{ ref('base') }}")
    story.workshop.model("stg", edited.replace("\n", "\r\n"))

    story.start()

    assert story.edits == REVERT
    assert story.diagnosis.proof.after == 0


def test_two_changes_that_each_lose_rows_are_reverted_together(story, bot):
    story.start({"row_count": {"min": 90}})

    story.deploy(stg=STG + "where id > 50\n", fct=FCT + "where id > 40\n")

    assert story.edits == ["-where id > 50", "-where id > 40"]


def test_a_column_that_never_was_is_the_models_slip(story, bot):
    story.start()
    story.workshop.model("stg", STG.replace("price * 2", "prize * 2"))
    story.an_hourly_job_fails()
    story.workshop.compile()

    story.sweep()

    assert (bot.cause.kind, bot.cause.table) == ("code_change", "stg")


def test_a_changed_variable_is_named(story, bot):
    story.workshop.model("stg", STG + "where id > {{ var('first_id', 0) }}")
    story.start({"row_count": {"min": 90}})
    manifest = story.workshop.folder / "target/manifest.json"
    manifest.write_text(manifest.read_text().replace("id > 0", "id > 50"))
    story.run("delete from analytics.fct where id <= 50")

    story.sweep()

    assert "the variable `first_id` of `stg`" in story.diagnosis.advice


def test_repeats_after_a_unique_key_is_removed_get_an_unproven_revert(story, bot):
    settings = "{{ config(materialized='incremental', unique_key='id') }}\n"
    story.workshop.model("fct", settings + FCT)
    story.start(UNIQUE)
    story.workshop.model("fct", settings.replace(", unique_key='id'", "") + FCT)
    story.workshop.compile()
    story.run("insert into analytics.fct select * from analytics.fct")

    story.sweep()

    assert story.edits[1] == f"+{settings.strip()}"
    assert story.diagnosis.unproven == "No query can replay an incremental run."


def test_without_compiled_sql_from_before_the_edit_is_carried_over(story, bot):
    story.workshop.build()
    story.workshop.forget("compiled_code")
    story.start(ads.NOT_NULL, build=False)

    story.deploy(stg=BROKEN)

    assert story.edits == REVERT


def test_postgres_gives_the_same_answer(on_call, postgres_warehouse):
    story = Story.on(on_call(postgres_warehouse))
    story.start()

    story.deploy(stg=BROKEN.replace("* 2", "* 3"))

    assert story.edits == REVERT


@pytest.mark.parametrize("lacking", ["compiled_code", "raw_code"])
def test_either_text_of_a_model_is_enough_to_name_it(story, bot, lacking):
    story.workshop.build()
    story.workshop.forget(lacking)
    story.start(build=False)
    story.workshop.model("stg", BROKEN)
    bot.clock.advance(minutes=1)
    story.workshop.build()
    story.workshop.forget(lacking)

    story.sweep()

    assert (bot.cause.kind, bot.cause.table) == ("code_change", "stg")
    assert story.diagnosis.proof is None


def test_git_alone_shows_the_edit_within_a_macros_branch(story, bot):
    macro = MACRO.replace("  coalesce", "{% if column %} coalesce").replace(
        "}})", "}}) {% endif %}"
    )
    story.workshop.write("macros/filled.sql", macro)
    story.workshop.model("stg", STG.replace("coalesce(item, 0)", "{{ filled('item') }}"))
    story.commit("Start")
    story.workshop.write("macros/filled.sql", macro.replace("coalesce", "nullif"))

    story.start()

    assert story.diagnosis.proof.after == 0


def test_a_change_that_ran_well_for_days_is_not_blamed_for_a_sources_nulls(story, bot):
    story.run("update raw.orders set item = 7")
    story.start()
    story.deploy(stg=BROKEN)
    bot.clock.advance(days=3)
    story.run("update raw.orders set loaded_at = loaded_at + interval '3 days'")
    story.run("update raw.orders set item = null where id < 30")

    story.deploy()

    assert (bot.cause.kind, bot.cause.table) == ("upstream_data", "raw.orders")


def test_a_change_is_blamed_only_for_its_own_of_two_faults(story, bot):
    story.start(ads.NOT_NULL, {"range": {"column": "price", "min": 0}})
    story.run("update raw.orders set price = -1 where id < 30")

    story.deploy(stg=BROKEN)

    change, data = (each.diagnosis for each in bot.incidents)
    assert (change.cause.kind, change.proof.after) == ("code_change", 0)
    assert (data.cause.kind, data.cause.table) == ("upstream_data", "raw.orders")


def test_a_filter_comes_back_though_it_drops_more_than_the_repeats(story, bot):
    story.run("insert into raw.orders select id * 2, 7, -1, loaded_at from raw.orders")
    story.workshop.model("stg", STG + "where price > 0\n")
    story.start(UNIQUE)

    story.deploy(stg=STG)

    assert story.edits == ["+where price > 0"]


def test_a_replaced_view_is_named_without_dbt(story, bot):
    story.build_as_views()
    bot.start(tables={ads.FCT: ads.table()})
    story.sweep()
    story.run("create or replace view analytics.stg as select * from raw.orders")
    bot.clock.advance(hours=1)

    story.sweep()

    assert (bot.cause.kind, bot.cause.table) == ("code_change", ads.STG)
