import pytest

from tests.support.shop import STG

ENOUGH = {"row_count": {"min": 220}}
FRESH = {"freshness": {"max_age": "2h"}}
REVENUE = {"metric": {"name": "revenue", "value": "sum(revenue)", "bucket": "1h"}}
HOURLY = """select date_trunc('hour', sold_at) as sold_at, sum(amount) as revenue
from {{ ref('stg_sales') }} group by 1"""
RENAMED = "select id, amount, sold_at as booked_at from {{ ref('stg_sales') }}"
PAID = """select sales.* from {{ ref('stg_sales') }} as sales
join {{ source('raw', 'payments') }} as payments on payments.sale = sales.id"""


def lose(shop, where, table="raw.sales"):
    shop.run(f"delete from {table} where {where}")


def test_a_segment_that_did_not_arrive_is_traced_to_the_source(any_shop):
    lose(any_shop, f"{any_shop.between(3, 11)} and store = 'north_1'")

    cause = any_shop.watch(ENOUGH, segments=["store"])

    assert (cause.kind, cause.table) == ("partial_load", "raw.sales")
    assert "40% of its rows from 2025-03-12 03:00 UTC to 2025-03-12 11:00 UTC" in cause.summary
    assert "only where `store` is `north_1`" in cause.summary
    assert [step.kind for step in any_shop.incident.plan.steps] == ["owner_action", "rerun"]


@pytest.mark.parametrize("views", [False, True])
def test_a_sum_that_fell_leads_through_an_aggregate_to_the_short_source(shop, views):
    lose(shop, f"{shop.between(7, 12)} and id % 10 < 7")

    cause = shop.watch(REVENUE, fct=HOURLY, views=views)

    assert (cause.kind, cause.table) == ("partial_load", "raw.sales")
    assert "70% of its rows from 2025-03-12 07:00 UTC" in cause.summary


def test_a_filter_in_a_model_is_no_partial_load(shop):
    cause = shop.watch(ENOUGH, stg=f"{STG} where not ({shop.between(3, 11)} and id % 2 = 0)")

    assert cause.kind == "unknown"
    assert any("first go missing in `stg_sales`" in each for each in cause.ruled_out)


def test_smaller_amounts_are_no_partial_load(shop):
    shop.run(f"update raw.sales set amount = 1 where {shop.between(7, 12)}")

    assert shop.watch(REVENUE, fct=HOURLY).kind != "partial_load"


def test_a_limit_that_no_day_reaches_is_not_blamed_on_the_hour_that_is_still_loading(shop):
    lose(shop, shop.between(11, 12))

    assert shop.watch({"row_count": {"min": 400}}).kind == "unknown"


@pytest.mark.parametrize(
    ("materialized", "kind", "steps"),
    [("incremental", "partial_load", ["owner_action"]), ("table", "unknown", ["rerun"])],
)
def test_a_model_that_lacks_rows_which_its_source_has_is_rebuilt(shop, materialized, kind, steps):
    gap = f"delete from analytics.fct_sales where {shop.between(3, 8)}"
    model = "{{ config(materialized='%s') }} select * from {{ ref('stg_sales') }}"

    cause = shop.watch(ENOUGH, fct=model % materialized, then=[gap])

    assert (cause.kind, cause.table) == (kind, "analytics.fct_sales")
    assert [step.kind for step in shop.incident.plan.steps] == steps


def test_a_paused_job_first_shows_in_the_highest_table_that_it_left_behind(shop):
    shop.bot.airflow.pause("hourly")
    late = [f"delete from analytics.{t}_sales where {shop.between(6, 12)}" for t in ("stg", "fct")]

    cause = shop.watch(FRESH, then=late)

    assert (cause.kind, cause.table) == ("run_missing", "stg_sales")


def test_a_count_that_fell_because_the_source_stopped_is_a_stale_source(shop):
    lose(shop, shop.between(6, 12))

    cause = shop.watch(ENOUGH)

    assert (cause.kind, cause.table) == ("source_stale", "raw.sales")
    assert "since 2025-03-12 05:45" in cause.summary


def test_one_of_two_sources_of_a_union_is_found_stale(shop):
    shop.workshop.source("online", "select * from raw.sales where store = 'north_1'")
    lose(shop, "store = 'north_1'")
    lose(shop, shop.between(2, 12), "raw.online")

    cause = shop.watch(ENOUGH, stg=f"{STG} union all {STG.replace('sales', 'online')}")

    assert (cause.kind, cause.table) == ("source_stale", "raw.online")


@pytest.mark.parametrize("views", [False, True])
def test_a_stale_source_is_found_under_another_name_for_its_time(shop, views):
    shop.run("alter table raw.sales add column promised_at timestamp default '2030-01-01'")
    lose(shop, shop.between(6, 12))

    cause = shop.watch(FRESH, fct=RENAMED, time_column="booked_at", views=views)

    assert (cause.kind, cause.table) == ("source_stale", "raw.sales")


@pytest.mark.parametrize("views", [False, True])
def test_the_stale_one_of_two_joined_sources_is_named(shop, views):
    shop.workshop.source("payments", "select id as sale, sold_at as paid_at from raw.sales")
    lose(shop, f"paid_at >= {shop.day(0)}", "raw.payments")

    cause = shop.watch(FRESH, fct=PAID, views=views)

    assert (cause.kind, cause.table) == ("source_stale", "raw.payments")


def test_a_quiet_source_is_not_blamed_where_a_rebuild_would_bring_new_rows(shop):
    shop.workshop.source("payments", "select id as sale, sold_at as paid_at from raw.sales")
    lose(shop, f"paid_at >= {shop.day(0)}", "raw.payments")
    unbuilt = f"delete from analytics.fct_sales where {shop.since(0)}"

    cause = shop.watch(FRESH, fct=PAID.replace("join", "left join"), then=[unbuilt])

    assert cause.kind == "unknown"


def test_rows_that_went_from_a_table_which_is_built_whole_are_no_partial_load(shop):
    gap = f"delete from analytics.fct_sales where {shop.between(3, 5)}"

    cause = shop.watch({"reconcile": {"source": "raw.sales"}}, then=[gap])

    assert (cause.kind, cause.table) == ("unknown", "analytics.fct_sales")
    assert cause.summary.endswith("Its SQL, run now, gives them.")


def test_without_lineage_a_table_that_stopped_is_not_called_a_source(shop):
    lose(shop, shop.between(6, 12))

    assert shop.watch(ENOUGH, dbt=False).kind == "unknown"
