"""A replaced table under a stream, from the break to the receipt."""

import json
import subprocess
import sys

import pytest

from tests.support import ads
from tests.support.stockroom import (
    AS_TABLE,
    DATA_STREAM,
    PLANNER,
    STOCK,
    STREAM,
    Stockroom,
)

DELETE = "CALL RELATIONALAI.api.delete_data_stream('PROD.ANALYTICS.STOCK')"


@pytest.fixture
def stockroom(on_call, snowflake_warehouse):
    return Stockroom(on_call(snowflake_warehouse))


@pytest.fixture
def stalled(stockroom):
    """Headwater has seen the model as incremental, and has now posted the card."""
    stockroom.start()
    assert not stockroom.bot.cards
    stockroom.replace()
    stockroom.bot.wait(hours=1)
    return stockroom


def evidence(bot):
    return "\n".join(each.summary for each in bot.cause.evidence)


def test_one_incident_links_the_change_the_statement_the_tracking_and_the_stream(stalled):
    bot = stalled.bot

    assert (bot.cause.kind, bot.cause.table) == ("table_rebuilt", STOCK)
    assert "`stock` went from `incremental` to `table`" in evidence(bot)
    assert "`DBT` ran `CREATE OR REPLACE TABLE` on it" in evidence(bot)
    assert "its change tracking is off" in evidence(bot)
    assert "04:00 UTC, @deputy" in bot.card.plain
    assert "@ads-lead" in bot.card.plain
    assert "cannot be proved" in bot.card.plain
    assert "Advice" not in bot.card.plain
    assert "a row" not in str([each.plain for each in bot.thread])
    merge, rerun, owner = bot.incidents[0].plan.steps
    assert (merge.approvers, rerun.approvers) == ((ads.LEAD,), (ads.LEAD,))
    assert (owner.approvers, owner.statement) == ((PLANNER,), DELETE)


def test_the_steps_go_in_order_and_only_a_synced_stream_earns_the_receipt(stalled):
    bot = stalled.bot
    bot.click(PLANNER)
    assert not stalled.asked("It is live")

    bot.click(ads.LEAD)
    bot.wait(minutes=5)
    assert not bot.airflow.runs("hourly")

    stalled.merge()
    assert len(bot.airflow.runs("hourly")) == 1
    assert not stalled.asked("Done")

    stalled.rerun()
    assert DELETE in stalled.asked("Done").plain
    stalled.press_done(PLANNER)
    assert "has lost its source" in bot.thread[-1].plain

    stalled.app.delete()
    stalled.press_done(PLANNER)
    assert "has not been made anew" in bot.thread[-1].plain
    bot.wait(minutes=5)
    assert not bot.receipts

    stalled.app.recreate(bot.clock())
    bot.wait(minutes=5)
    [receipt] = bot.receipts
    assert "@ads-lead" in receipt.plain
    assert "@deputy" in receipt.plain
    assert not bot.incidents
    assert len(bot.cards) == len(bot.airflow.runs("hourly")) == 1


def test_nobody_but_the_streams_owner_can_answer_for_its_step(stalled):
    bot = stalled.bot
    bot.click(ads.LEAD)
    stalled.merge()
    stalled.rerun()
    assert "step 3 waits for @deputy" in bot.card.plain

    stalled.press_done(ads.LEAD)
    assert "@deputy" in bot.told(ads.LEAD)
    assert sorted(bot.incidents[0].request.approved) == [0, 1]

    stalled.app.recreate(bot.clock())
    stalled.press_done(PLANNER)
    assert len(bot.receipts) == 1


def test_a_synced_stream_on_a_table_that_the_rerun_spoiled_earns_no_receipt(stalled):
    bot = stalled.bot
    bot.click(ads.LEAD)
    stalled.merge()
    bot.warehouse.run(f"delete from {STOCK} where site = 'north'")
    stalled.rerun()
    stalled.app.recreate(bot.clock())
    stalled.press_done(PLANNER)

    assert not bot.receipts
    assert [each.subject for each in bot.incidents] == [STOCK]


def test_the_first_sweep_ever_takes_the_key_from_the_de_duplication(stockroom):
    stockroom.replace()
    stockroom.start()

    assert "dbt builds it as a `table`" in stockroom.bot.cause.summary
    assert "unique_key=['site', 'sku']" in stockroom.bot.incidents[0].plan.steps[0].diff


def test_the_first_sweep_ever_learns_of_the_models_change_from_git(stockroom):
    stockroom.commit("Build the stock")
    stockroom.replace()
    stockroom.commit("Remove duplicates")
    stockroom.start()

    assert "went from `incremental` to `table` in commit" in stockroom.bot.cause.summary
    assert "Remove duplicates" in evidence(stockroom.bot)


def test_the_check_command_finds_an_old_statement_in_account_usage(stockroom):
    stockroom.replace()
    stockroom.start()
    stockroom.bot.stop()
    stockroom.bot.clock.advance(hours=1)
    for file in stockroom.bot.folder.glob("headwater.db*"):
        file.unlink()
    command = [sys.executable, "-m", "bot", "check", "--json"]
    done = subprocess.run(command, cwd=stockroom.bot.folder, capture_output=True, check=False)

    [incident] = json.loads(done.stdout)["incidents"]
    assert (incident["cause"]["kind"], incident["cause"]["table"]) == ("table_rebuilt", STOCK)
    assert "ACCOUNT_USAGE" in next(
        each["sql"] for each in incident["cause"]["evidence"] if "`DBT` ran" in each["summary"]
    )
    kinds = [step["kind"] for step in incident["plan"]["steps"]]
    assert (kinds, incident["plan"]["proof"]) == (["merge_diff", "rerun", "owner_action"], None)


def test_without_a_key_there_is_no_diff_and_the_owner_turns_tracking_on(stockroom):
    stockroom.replace(AS_TABLE.partition("qualify")[0])
    stockroom.start()

    [step] = stockroom.bot.incidents[0].plan.steps
    assert step.statement == (
        f"ALTER TABLE PROD.ANALYTICS.STOCK SET CHANGE_TRACKING = TRUE;\n{DELETE}"
    )


def test_a_replace_by_hand_under_a_plain_stream_is_named_without_dbt(stockroom):
    bot = stockroom.bot
    statement = f"CREATE OR REPLACE TABLE {STOCK} AS SELECT * FROM raw.movements"
    bot.warehouse.run(statement)
    stockroom.history.add(statement, user="SAM", role="SYSADMIN")
    bot.clock.advance(minutes=2)
    stockroom.start({"changes": STREAM}, dbt=[])

    assert (bot.cause.kind, bot.cause.table) == ("table_rebuilt", STOCK)
    assert "`SAM` ran `CREATE OR REPLACE TABLE`" in evidence(bot)
    [step] = bot.incidents[0].plan.steps
    assert step.statement.endswith(
        "CREATE OR REPLACE STREAM PROD.ANALYTICS.CHANGES COPY GRANTS ON TABLE PROD.ANALYTICS.STOCK"
    )

    bot.click(ads.LEAD)
    stockroom.add_stream()
    stockroom.press_done(ads.LEAD)
    assert len(bot.receipts) == 1


def test_two_streams_on_one_replaced_table_share_a_card_and_get_a_step_each(stockroom):
    stockroom.replace()
    stockroom.start({"changes": STREAM, "stock_feed": DATA_STREAM})
    stockroom.bot.wait(minutes=15)

    [incident] = stockroom.bot.incidents
    assert [step.shown_by for step in incident.plan.steps[2:]] == ["changes", "stock_feed"]
    assert len(stockroom.bot.cards) == 1


def test_the_cause_stands_where_query_history_is_out_of_sight(stockroom):
    stockroom.history.may_monitor = stockroom.history.may_see_account_usage = False
    stockroom.replace()
    stockroom.start()

    assert stockroom.bot.cause.kind == "table_rebuilt"
    assert "needs MONITOR" in evidence(stockroom.bot)


def test_a_suspended_stream_beside_an_unrelated_replace_is_only_stalled(stockroom):
    statement = "CREATE OR REPLACE TABLE raw.stock AS SELECT 1 AS n"
    stockroom.bot.warehouse.run(statement)
    stockroom.history.add(statement)
    stockroom.app.sync = "SUSPENDED"
    stockroom.start()

    assert stockroom.bot.cause.kind == "stream_stalled"
    assert "is older than the stream" in " ".join(stockroom.bot.cause.ruled_out)
