import pytest

from demo.stand_ins.snowflake_replies import result
from incidents.model import Ownership
from tests.support import ads
from tests.support.history import STG, Story

STAR = "select * from {{ source('raw', 'orders') }}\n"


@pytest.fixture
def story(bot, workshop):
    return Story(bot, workshop)


def rename_on_the_first_sweep(story):
    story.workshop.build()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders rename column price to amount")

    story.start(build=False)

    cause = story.bot.cause
    assert (cause.kind, cause.table) == ("schema_change", "raw.orders")
    assert cause.summary == (
        "`price` of `raw.orders` was renamed to `amount`, so `stg` can no longer be built."
    )
    assert "+    amount as price," in story.edits
    assert story.diagnosis.proof.after < story.diagnosis.proof.before


def test_a_renamed_column_is_known_by_its_values_with_no_history(story):
    rename_on_the_first_sweep(story)


def test_a_column_added_as_another_is_dropped_is_no_rename(story, bot):
    story.workshop.sources["source.shop.raw.orders"]["meta"] = {"owner": "shop@example.com"}
    story.start()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders drop column price")
    story.run("alter table raw.orders add column price_band bigint default 1")

    story.sweep()

    assert bot.cause.summary.startswith("`price` of `raw.orders` was dropped, so `stg`")
    assert story.diagnosis.plan is None
    assert "`models/stg.sql`" in story.diagnosis.advice
    assert story.diagnosis.owners == (Ownership("raw.orders", ("shop@example.com",)),)


def test_a_dropped_column_that_nothing_reads_is_not_blamed(story, bot):
    story.run("alter table raw.orders add column doubled int")
    story.start()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders drop column doubled")

    story.sweep()

    assert bot.cause.kind != "schema_change"


def test_a_column_gone_from_a_star_model_is_followed_to_the_source(story, bot):
    story.workshop.model("stg", STAR)
    story.workshop.model("fct", "select * from {{ ref('stg') }}")
    story.start({"null_rate": {"column": "price", "max": "1%"}})
    story.run("alter table raw.orders rename column price to amount")

    story.deploy()

    assert bot.cause.summary == "`price` of `raw.orders` was renamed to `amount`."
    assert any("amount as price" in line for line in story.edits)


def test_postgres_gives_the_same_answer(on_call, postgres_warehouse):
    rename_on_the_first_sweep(Story.on(on_call(postgres_warehouse)))


def test_snowflake_says_who_altered_the_table(on_call, snowflake_warehouse):
    bot = on_call(snowflake_warehouse)
    bot.rows.load(ads.STG)
    bot.start()
    answer = result(["user", ("at", "timestamp_ltz")], [["LOADER", "1798200000.000"]])
    snowflake_warehouse.server.answer("SELECT last_ddl_by.*'ANALYTICS'.*'STG'", lambda _: answer)
    snowflake_warehouse.run(f"alter table {ads.STG} drop column item")

    bot.wait(minutes=15)

    assert "last altered by `LOADER`, at 2026-12-25 12:00" in bot.cause.evidence[-1].summary


def test_a_checked_source_that_is_dropped_is_its_own_cause(story, bot):
    story.workshop.build()
    bot.start(dbt=story.workshop.settings, tables={"raw.orders": ads.table(ads.FRESH)})
    story.run("drop table raw.orders")

    story.sweep()

    assert (bot.cause.kind, bot.cause.summary) == ("schema_change", "`raw.orders` is gone.")


def test_views_that_a_cascade_took_lead_to_the_column(on_call, postgres_warehouse):
    story = Story.on(on_call(postgres_warehouse))
    story.build_as_views()
    story.start(build=False)
    story.run("alter table raw.orders drop column price cascade")

    story.sweep()

    assert story.bot.cause.summary.startswith("`price` of `raw.orders` was dropped")


def test_a_renamed_table_is_named(story, bot):
    story.start()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders rename to purchases")

    story.sweep()

    assert "`raw.orders` is gone, and seems to be called `purchases` now" in bot.cause.summary


def test_a_new_type_that_a_model_trips_over_is_named(story, bot):
    story.start()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders alter price type text using price || ' EUR'")

    story.sweep()

    assert "went from `BIGINT` to `VARCHAR`, so `stg` can no longer" in bot.cause.summary


def test_a_new_type_that_every_model_takes_is_not_blamed(story, bot):
    story.start()
    story.an_hourly_job_fails()
    story.run("alter table raw.orders alter id type text")

    story.sweep()

    assert bot.cause.kind != "schema_change"


def test_a_model_that_renames_its_column_is_named_with_its_change(story, bot):
    story.start()
    story.an_hourly_job_fails()
    story.workshop.model("stg", STG.replace("    price,", "    price as amount,"))
    story.workshop.compile()
    story.run("alter table analytics.stg rename column price to amount")

    story.sweep()

    assert (bot.cause.kind, bot.cause.table) == ("schema_change", "stg")
    assert "A change to `stg`" in bot.cause.summary
    assert story.diagnosis.proof


def test_a_schema_check_names_the_models_change(story, bot):
    story.start({"schema": {}})

    story.deploy(fct="select id, item, loaded_at\nfrom {{ ref('stg') }}\n")

    assert bot.cause.kind == "schema_change"
    assert bot.cause.summary.startswith("A change to `fct`")


def test_nulls_from_a_cast_are_traced_to_the_new_type(story, bot):
    cast = STG.replace("    price,", "    try_cast(price as int) as price,")
    story.workshop.model("stg", cast.replace("price * 2", "2"))
    story.start({"null_rate": {"column": "price", "max": "1%"}})
    story.run("alter table raw.orders alter price type text")
    story.run("update raw.orders set price = price || ' EUR' where id < 40")

    story.deploy()

    assert (bot.cause.kind, bot.cause.table) == ("schema_change", "raw.orders")
    assert "went from `BIGINT` to `VARCHAR`" in bot.cause.summary


def test_a_view_that_a_rename_has_broken_fails_and_gets_its_patch(story, bot):
    story.build_as_views()
    story.run("alter table raw.orders rename column price to unit_price")

    story.start(build=False)

    assert bot.cause.summary.endswith("to `unit_price`, so `stg` can no longer be read.")
    assert story.diagnosis.proof.rows_after == 100


def test_a_view_without_dbt_names_the_table_that_is_gone(story, bot):
    story.build_as_views()
    story.run("drop table raw.orders")

    bot.start(tables={ads.FCT: ads.table()})

    assert (bot.cause.kind, bot.cause.table) == ("schema_change", "raw.orders")


def test_a_view_that_is_refused_for_another_reason_stays_an_error(story, bot):
    story.workshop.model("stg", STG.replace("coalesce(item, 0)", "cast(item || 'x' as int)"))
    story.build_as_views()

    story.start(build=False)

    assert not bot.incidents
    assert "Headwater cannot check `fct`" in bot.card.text


def test_a_manifest_without_compiled_sql_gives_the_same_cause(story, bot):
    story.workshop.build()
    story.workshop.forget("compiled_code")
    story.an_hourly_job_fails()
    story.run("alter table raw.orders rename column price to unit_price")

    story.start(build=False)

    assert bot.cause.summary.startswith("`price` of `raw.orders` was renamed to `unit_price`")


def test_a_checked_source_is_told_which_models_read_its_column(story, bot):
    story.workshop.build()
    check = {"null_rate": {"column": "price", "max": "1%"}}
    bot.start(dbt=story.workshop.settings, tables={"raw.orders": ads.table(check, job=None)})
    story.run("alter table raw.orders rename column price to amount")

    story.sweep()

    assert "change `models/stg.sql` and its checks to read `amount`" in story.diagnosis.advice
