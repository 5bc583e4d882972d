"""From a sweep to the receipt, and hours later to its credits."""

from datetime import timedelta

import pytest

from incidents.tasks import CountCredits
from store import jobs
from tests.support import ads
from tests.support.credits import Usage
from tests.support.dbt_project import FCT, STG, DbtProject


def mend(bot, others=(), **config):
    """Returns a moment of the run. The `others` break too, and stay broken."""
    bot.rows.load(ads.STG, *others, null_every=3)
    project = DbtProject(bot.folder)
    for entry in (*project.nodes.values(), project.source):
        entry["relation_name"] = f"analytics.{entry['name']}"
    tables = dict.fromkeys([ads.STG, *others], ads.table(ads.NOT_NULL, every="6h", window="7d"))
    bot.start(dbt=[project.write()[0] | {"warehouse": "main"}], tables=tables, **config)
    bot.click(ads.LEAD, card=next(e for e in bot.thread if ads.STG in e.plain) if others else None)
    bot.wait(minutes=5)
    during = bot.clock() - timedelta(minutes=2)
    bot.rows.mend(ads.STG)
    bot.end_run()
    [receipt] = bot.receipts
    assert "Cost" not in receipt.plain
    return during


def waiting(bot):
    with bot.context.store.read() as tx:
        return jobs.unfinished(tx, CountCredits)


@pytest.fixture
def usage(snowflake_warehouse):
    usage = Usage(snowflake_warehouse)
    usage.publish()
    return usage


@pytest.fixture
def snowflake_bot(on_call, snowflake_warehouse):
    return on_call(snowflake_warehouse)


def test_the_receipt_gains_its_runs_credits_in_place_after_a_restart(snowflake_bot, usage):
    bot = snowflake_bot
    during = mend(bot, cost={})
    usage.model(STG, during, 1.5, "ours")
    usage.model(FCT, during, 0.25, "ours", acceleration=0.25)
    usage.model("test.shop.unique", during, None, "ours")
    usage.model("model.shop.other", during, 70, "theirs")
    usage.model(STG, during + timedelta(minutes=30), 80, "the next")
    thread = [each.ts for each in bot.thread]

    bot.live(hours=7)
    assert "Cost" not in bot.receipts[0].plain
    usage.publish()
    bot.start()
    bot.live(hours=2)

    said = "Cost 2 credits, for 3 queries of dbt's invocation ours. Snowflake gives no figure for 1"
    assert said in bot.receipts[0].plain
    assert said in bot.command("receipt 1").plain
    assert [each.ts for each in bot.thread] == thread
    assert "the receipt is in the thread" in bot.card.plain
    assert not waiting(bot)


def test_late_views_are_waited_for_and_two_builds_are_not_told_apart(snowflake_bot, usage):
    bot = snowflake_bot
    during = mend(bot, cost={})
    bot.live(hours=9)
    usage.model(STG, during, 1)
    usage.model(STG, during, 2, target="dev")
    usage.publish()
    bot.live(hours=4)
    assert "Cost Up to 3 credits. More than one run built stg" in bot.receipts[0].plain


@pytest.mark.parametrize(
    ("schema", "why"),
    [("snowflake.account_usage", "No query in its time"), ("a.b", "USAGE_VIEWER")],
)
def test_the_waiting_ends_and_the_receipt_says_why(snowflake_bot, usage, schema, why):
    bot = snowflake_bot
    mend(bot, cost={"usage": schema, "rises": "off", "idle": "off", "routing": "off"})
    bot.live(hours=33)
    assert "Cost Unknown." in bot.receipts[0].plain
    assert why in bot.receipts[0].plain
    assert not waiting(bot)


def test_a_deleted_receipt_is_not_posted_again(snowflake_bot, usage):
    bot = snowflake_bot
    usage.model(STG, mend(bot, cost={}), 1)
    usage.publish()
    bot.slack.delete(bot.receipts[0])
    bot.live(hours=9)
    assert not bot.receipts
    assert "Cost 1 credit, for 1 query of stg. dbt's" in bot.command("receipt 1").plain


def test_a_receipt_in_a_storms_thread_is_edited_too(bot, usage, snowflake_warehouse):
    bot.rows.create(*(others := [f"analytics.t{n}" for n in range(5)]))
    bot.config["warehouses"]["account"] = snowflake_warehouse.settings | {"lineage": False}
    during = mend(bot, others, cost={"delay": "10m"}, defaults={"warehouse": "main"})
    usage.model(STG, during, 2)
    usage.publish()
    bot.live(minutes=15)
    [receipt] = bot.receipts
    assert "Cost 2 credits" in receipt.plain
    assert receipt.plain.endswith(ads.STG)


def test_without_cost_nothing_waits(bot):
    mend(bot)
    assert not waiting(bot)
