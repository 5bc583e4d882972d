import pytest

from tests.support.ads import table

UNIQUE = {"unique": {"columns": ["id"]}}
REVENUE = {"metric": {"name": "revenue", "value": "sum(revenue)", "bucket": "1h"}}
HOURLY = """select date_trunc('hour', sold_at) as sold_at, sum(amount) as revenue
from {{ ref('stg_sales') }} group by 1"""
JOINED = """select sales.*, stores.manager
from {{ ref('stg_sales') }} as sales join {{ source('raw', 'stores') }} as stores using (store)"""


def test_copies_are_traced_to_the_source_and_dropped_in_the_first_model(any_shop):
    any_shop.repeat(f"{any_shop.between(8, 11)} and store = 'north_2'")

    cause = any_shop.watch(UNIQUE, segments=["store"])

    assert (cause.kind, cause.table) == ("duplicate_load", "raw.sales")
    assert "6 rows from 2025-03-12 08:20 UTC on, only where `store` is `north_2`" in cause.summary
    assert "+++ b/models/stg_sales.sql" in any_shop.incident.plan.diff
    assert any_shop.incident.diagnosis.proof.after == 0


@pytest.mark.parametrize("views", [False, True])
def test_copies_may_carry_a_later_time_and_another_delivery(shop, views):
    shop.run("alter table raw.sales add column delivery integer")
    shop.run("update raw.sales set delivery = id // 10")
    shop.repeat(shop.between(2, 4), "id, store, amount, sold_at + interval 7 hour, 9999")

    cause = shop.watch(UNIQUE, views=views)

    assert (cause.kind, cause.table) == ("duplicate_load", "raw.sales")
    assert "20 rows from 2025-03-12 09:00 UTC" in cause.summary


def test_a_sum_that_rose_leads_to_copies_in_a_table_with_no_stated_key(any_shop):
    any_shop.repeat(any_shop.between(7, 12))

    cause = any_shop.watch(REVENUE, fct=HOURLY)

    assert (cause.kind, cause.table) == ("duplicate_load", "raw.sales")
    assert any_shop.incident.diagnosis.proof


def test_a_count_over_its_limit_leads_to_the_copies(shop):
    shop.repeat(shop.between(0, 6))

    assert shop.watch({"row_count": {"max": 260}}).kind == "duplicate_load"


def test_more_sales_are_no_copies(shop):
    shop.repeat(shop.between(7, 12), "id + 100000, store, amount, sold_at + interval 1 minute")

    cause = shop.watch(REVENUE, fct=HOURLY)

    assert cause.kind == "unknown"
    assert any("no repeated rows" in each for each in cause.ruled_out)


def test_an_incremental_model_that_took_a_batch_twice_is_rebuilt_in_full(shop):
    fct = "{{ config(materialized='incremental') }} select * from {{ ref('stg_sales') }}"
    again = f"insert into analytics.fct_sales from raw.sales where {shop.between(9, 10)}"

    cause = shop.watch(UNIQUE, fct=fct, then=[again])

    assert (cause.kind, cause.table) == ("duplicate_load", "analytics.fct_sales")
    assert shop.incident.plan.steps[0].statement == "dbt build --full-refresh --select fct_sales"


def test_a_join_that_fans_out_is_no_double_load(shop):
    shop.workshop.source(
        "stores", "select distinct store, store || '_boss' as manager from raw.sales"
    )
    shop.run("insert into raw.stores values ('web', 'deputy')")

    cause = shop.watch(UNIQUE, fct=JOINED)

    assert (cause.kind, cause.table) == ("upstream_data", "raw.stores")
    assert shop.incident.plan is None


def test_a_join_at_the_wrong_grain_is_no_double_load(shop):
    shop.workshop.source(
        "stores", "from (select distinct store from raw.sales), range(3) t(manager)"
    )

    assert shop.watch(UNIQUE, fct=JOINED).kind == "unknown"


def test_rows_that_share_a_key_and_say_different_things_are_no_copies(shop):
    shop.repeat(shop.between(8, 11), "id, store, amount + 1, sold_at")

    cause = shop.watch(UNIQUE)

    assert (cause.kind, cause.table) == ("upstream_data", "raw.sales")
    assert shop.incident.plan is None


def test_without_lineage_a_repeat_that_is_no_copy_is_not_blamed_on_a_source(shop):
    shop.repeat(shop.between(8, 11), "id, store, amount + 1, sold_at")

    assert shop.watch(UNIQUE, dbt=False).kind == "unknown"


def test_a_source_that_fails_its_own_check_is_cleaned_before_the_rerun(shop):
    shop.repeat(shop.between(8, 11))
    source = {"raw.sales": table(UNIQUE, job=None, time_column="sold_at")}

    assert shop.watch(UNIQUE, beside=source).kind == "duplicate_load"
    kinds = [step.kind for step in shop.incident.plan.steps]
    assert kinds == ["owner_action", "merge_diff", "rerun"]


@pytest.mark.parametrize("also", [[], [{"unique": {"columns": ["id"]}}]])
def test_a_count_that_copies_raised_is_mended_by_losing_them(shop, also):
    shop.repeat(shop.between(1, 11))

    shop.watch({"row_count": {"max": 280}}, *also)

    proof = shop.incident.diagnosis.proof
    assert proof.rows_before - proof.rows_after == 100
