import pytest

from core.errors import HeadwaterError

REGION = """case
        when store like 'north%' then 'north'
        when store like 'south%' then 'south'
        else 'other'
    end"""
FCT = f"""select
    date_trunc('hour', sold_at) as sold_at,
    {REGION} as region,
    sum(amount) as revenue
from {{{{ ref('stg_sales') }}}}
group by 1, 2
"""
BY_REGION = {"metric": {"name": "sold", "value": "sum(revenue)", "by": "region", "bucket": "1d"}}
BY_STORE = {"metric": {"name": "sold", "value": "sum(amount)", "by": "store", "bucket": "1d"}}
POOLED = "case when id % 20 < 10 then 'pool_a' else 'pool_b' end"


def rename(shop, stores, to, days_ago=2):
    shop.run(
        f"update raw.sales set store = {to} where store like '{stores}' and {shop.since(days_ago)}"
    )


def test_a_pool_that_takes_from_two_segments_is_named_and_not_mapped(shop):
    rename(shop, "%th_1", POOLED)

    cause = shop.watch(BY_REGION, fct=FCT)

    assert (cause.kind, cause.table) == ("segment_shift", "analytics.fct_sales")
    assert "Since 2025-03-10 00:00 UTC, 69% of the total" in cause.summary
    assert "from `north` and `south` to `other`" in cause.summary
    assert all(name in cause.summary for name in ("`store`", "`pool_a`", "`pool_b`"))
    assert "web" not in cause.summary
    assert "`models/fct_sales.sql`" in shop.incident.obstacle


def test_the_source_that_the_team_has_named_is_read_instead(shop):
    shop.workshop.source("attributed", "select * from raw.sales")
    rename(shop, "%th_1", POOLED)

    shop.watch(BY_REGION, fct=FCT, alternatives={"raw.sales": "raw.attributed"})

    diff, proof = shop.incident.plan.diff, shop.incident.diagnosis.proof
    assert "+select id, store, amount, sold_at from {{ source('raw', 'attributed') }}" in diff
    assert "+++ b/tests/assert_fct_sales_region_is_mapped.sql" in diff
    assert proof.before != proof.after


def test_a_value_that_took_an_old_ones_place_is_mapped_like_it(any_shop):
    shop = any_shop
    rename(shop, "north_1", "'flagship'")

    assert shop.watch(BY_REGION, fct=FCT).kind == "segment_shift"
    assert "+        when store = 'flagship' then 'north'" in shop.incident.plan.diff
    assert shop.incident.diagnosis.proof


def test_a_value_that_took_most_of_an_old_ones_rows_is_mapped_too(shop):
    rename(shop, "north_1", "case when id % 7 > 1 then 'flagship' else store end")

    shop.watch(BY_REGION, fct=FCT)

    assert "+        when store = 'flagship' then 'north'" in shop.incident.plan.diff


@pytest.mark.parametrize("views", [False, True])
def test_the_case_is_found_above_the_failing_table_and_behind_a_cte(shop, views):
    stg = f"""with named as (
            select lower(store) as outlet, amount, sold_at from {{{{ source('raw', 'sales') }}}}
        )
        select {REGION.replace("store", "outlet")} as area, amount, sold_at from named"""
    fct = "select area as region, amount as revenue, sold_at from {{ ref('stg_sales') }}"
    rename(shop, "south_1", "'HARBOUR'", days_ago=4)

    cause = shop.watch(BY_REGION, stg=stg, fct=fct, views=views)

    assert (cause.kind, cause.table.split(".")[-1]) == ("segment_shift", "stg_sales")
    assert "2025-03-08 00:00" in cause.summary
    assert "`outlet`: `harbour`" in cause.summary
    assert views or "when outlet = 'harbour' then 'south'" in shop.incident.plan.diff


@pytest.mark.parametrize(("check", "more"), [(BY_STORE, {}), (BY_REGION, {"fct": FCT})])
def test_a_shift_that_no_else_explains_is_traced_to_the_source(shop, check, more):
    rename(shop, "north_1", "'south_1'")

    cause = shop.watch(check, **more)

    assert (cause.kind, cause.table) == ("segment_shift", "raw.sales")
    assert shop.incident.plan is None


def test_no_more_than_ten_values_leave_the_warehouse(shop):
    rename(shop, "north_1", "'till_' || cast(id % 120 as varchar)")

    cause = shop.watch(BY_REGION, fct=FCT)

    assert cause.summary.count("till_") == 10
    assert shop.incident.plan is None


def test_a_segment_whose_value_went_nowhere_is_no_shift(shop):
    shop.run(f"delete from raw.sales where store = 'south_1' and {shop.since(2)}")

    assert shop.watch(BY_REGION, fct=FCT).kind == "partial_load"


def test_a_shift_that_a_fall_leads_is_not_blamed_on_a_paused_job(shop):
    rename(shop, "north_1", "'flagship'")
    shop.bot.airflow.add_dag("hourly", paused=True)

    assert shop.watch(BY_STORE).kind == "segment_shift"


def test_a_check_on_one_listed_segment_finds_the_shift_too(shop):
    rename(shop, "north_1", "'flagship'")
    other = {"name": "other", "value": "sum(revenue)", "where": "region = 'other'", "bucket": "1d"}

    cause = shop.watch({"metric": other}, fct=FCT, segments=["region"])

    assert "from `north` to `other`" in cause.summary


def test_a_case_with_an_operand_and_no_else_is_extended(shop):
    fct = """select sold_at, amount as revenue,
        case store when 'north_1' then 'north' when 'north_2' then 'north'
            when 'south_1' then 'south' when 'web' then 'web' end as region
    from {{ ref('stg_sales') }}"""
    rename(shop, "south_1", "'harbour'")

    cause = shop.watch(BY_REGION, {"null_rate": {"column": "region", "max": "1%"}}, fct=fct)

    assert "from `south` to null" in cause.summary
    assert "when 'harbour' then 'south'" in shop.incident.plan.diff


def test_an_alternative_to_a_table_that_is_not_known_is_a_mistake(shop):
    with pytest.raises(HeadwaterError, match="Did you mean"):
        shop.watch(BY_STORE, alternatives={"raw.sails": "raw.attributed"})


def test_a_busy_day_just_before_a_shift_is_not_its_onset(shop):
    busy = f"store = 'web' and {shop.since(3)} and not {shop.since(2)}"
    shop.run(f"update raw.sales set amount = amount * 1.4 where {busy}")
    rename(shop, "%th_1", POOLED)

    assert "Since 2025-03-10 00:00 UTC" in shop.watch(BY_REGION, fct=FCT).summary
