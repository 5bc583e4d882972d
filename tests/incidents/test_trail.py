"""The way up from a failing table."""

from datetime import timedelta

import pytest

from checks.scan import count_rows
from incidents.probing.trail import UpstreamTrail
from tests.support.workshop import Workshop


@pytest.mark.parametrize("warehouse", ["duckdb", "postgres", "snowflake"], indirect=True)
def test_rows_are_dated_through_renames_and_ephemeral_models_but_not_in_a_lookup(
    on_call, warehouse
):
    bot = on_call(warehouse)
    shop, now = Workshop(bot.folder / "shop", warehouse, bot.clock), bot.clock()
    at = f"cast('{now - timedelta(minutes=30):%F %T}' as timestamp)"
    shop.source("sales", f"select 1 as shop, {at} as sold, {at} - interval '9 days' as made")
    shop.source("shops", f"select 1 as shop, 'a' as town, {at} as opened")
    shop.model(
        "named",
        "{{ config(materialized='ephemeral') }} "
        "select shop, sold as sold_at, made from {{ source('raw', 'sales') }}",
    )
    shop.model(
        "daily",
        "select cast(sold_at as date) as sold_on, town from {{ ref('named') }} n "
        "join {{ source('raw', 'shops') }} s on n.shop = s.shop",
    )
    shop.build()
    checks = [{"row_count": {"min": 1}}]
    bot.start(dbt=shop.settings, tables={"daily": {"time_column": "sold_on", "checks": checks}})

    trail = UpstreamTrail(bot.context, now, bot.context.watches.graph)
    named, shops = trail.parents(trail.start(bot.context.watches["daily"]))
    [sales] = trail.parents(named)

    dated_by = [(stop.table.time_column or "").lower() for stop in (named, sales, shops)]
    assert dated_by == ["sold_at", "sold", ""]
    assert [trail.is_source(stop.node) for stop in (named, sales)] == [False, True]
    for stop in (named, sales):
        recent = stop.select(count_rows().as_("n")).where(stop.during(now - timedelta(hours=1)))
        assert trail.ask(stop, recent).rows == [{"n": 1}]
