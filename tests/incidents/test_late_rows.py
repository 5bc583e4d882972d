"""Rows that stop, where the first suspect is the wrong one or the way up is hard to read."""

import json
from datetime import timedelta

import pytest

from tests.support.ads import FRESH, table

ENOUGH = {"row_count": {"min": 1200}}
ORDERS = """
    select n as id, timestamp '2025-03-12 11:59:00' - to_minutes(n) as created_at,
           created_at as _loaded_at
    from range(4000) as numbers(n)
"""
RENAMED = "select id as order_id, created_at as ordered_at from {{ source('raw', 'orders') }}"
SINCE_THREE = "created_at > '2025-03-12 03:00'"


@pytest.fixture
def diagnose(bot, workshop):
    """Call it with a check, what spoils the source, and the job's runs by their hours ago."""

    def start(check, fault=None, *, model=RENAMED, then=None, runs=None, parsed=False):
        workshop.source("orders", ORDERS)
        if fault:
            bot.warehouse.run(fault)
        workshop.model("clean", model)
        workshop.build()
        if then:
            bot.warehouse.run(then)
        if parsed:
            path = workshop.folder / "target/manifest.json"
            manifest = json.loads(path.read_text())
            del manifest["nodes"]["model.shop.clean"]["compiled_code"]
            path.write_text(json.dumps(manifest))
        for hours, state in (runs or {1: "success"}).items():
            at = bot.clock() - timedelta(hours=hours)
            bot.airflow.add_run("hourly", state, at, at)
        bot.start(dbt=workshop.settings, tables={"clean": table(check, time_column="ordered_at")})
        return bot.cause.kind, bot.cause.table

    return start


@pytest.mark.parametrize(
    ("check", "lost", "kind"),
    [
        (FRESH, SINCE_THREE, "source_stale"),
        (ENOUGH, f"{SINCE_THREE} and id % 5 > 0", "partial_load"),
    ],
)
def test_a_run_that_failed_long_after_the_rows_stopped_is_not_blamed(diagnose, check, lost, kind):
    runs = {3: "success", 2: "success", 1: "failed"}

    assert diagnose(check, f"delete from raw.orders where {lost}", runs=runs) == (
        kind,
        "raw.orders",
    )


def test_a_count_that_fell_when_the_job_stopped_is_a_missing_run(diagnose):
    unbuilt = "delete from analytics.clean where ordered_at > '2025-03-12 03:00'"
    runs = dict.fromkeys([11, 10, 9], "success")

    assert diagnose(ENOUGH, then=unbuilt, runs=runs) == ("run_missing", "clean")


def test_a_source_whose_new_rows_are_misdated_is_not_stale(diagnose):
    fault = f"update raw.orders set created_at = created_at - interval 1 year where {SINCE_THREE}"

    assert diagnose(FRESH, fault) == ("unknown", "clean")


def test_a_renamed_time_is_followed_without_compiled_sql(diagnose):
    fault = f"delete from raw.orders where {SINCE_THREE}"

    assert diagnose(FRESH, fault, parsed=True) == ("source_stale", "raw.orders")


def test_a_time_in_a_document_dates_its_source(diagnose):
    fault = f"""create or replace table raw.orders as
        select json_object('at', epoch_ms(created_at)) as body
        from raw.orders where not {SINCE_THREE}"""
    model = """select epoch_ms(cast(body ->> 'at' as bigint)) as ordered_at
        from {{ source('raw', 'orders') }}"""

    assert diagnose(FRESH, fault, model=model) == ("source_stale", "raw.orders")


def test_hourly_batches_need_no_full_day_of_history(bot, workshop):
    workshop.source(
        "orders",
        """select n as id, timestamp '2025-03-12 11:31:00' - to_hours(n // 60) as loaded_at
           from range(600) as numbers(n) where n >= 60 or n % 6 = 0""",
    )
    workshop.model("clean", "select * from {{ source('raw', 'orders') }}")
    workshop.build()
    enough = table({"row_count": {"min": 50}}, window="1h", job=None)
    bot.start(dbt=workshop.settings, tables={"clean": enough})

    assert (bot.cause.kind, bot.cause.table) == ("partial_load", "raw.orders")
