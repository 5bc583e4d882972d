from datetime import timedelta

import pytest

from core.errors import ConfigError
from incidents.stored import records
from tests.support.ads import BYSTANDER, FINANCE, LEAD
from tests.support.credits import POOL

WEEK = range(-7, 0)
SLOW = {"warehouse": POOL, "requested": "TRANSFORMING", "elapsed": timedelta(minutes=9)}


def idling(account, name, idle=8, busy=2, **columns):
    account.warehouses.add(name, **columns)
    for day in WEEK:
        account.usage.query(account.day(day), busy, warehouse=name)
        account.usage.meter(name, account.day(day), idle=idle)


def drafted(bot):
    with bot.context.store.read() as tx:
        [chore] = records.wishes(tx)
    return chore.plan.steps[0]


def test_an_idle_warehouse_gets_a_setting_that_is_confirmed_to_a_receipt(account):
    idling(account, "REPORTING")
    bot = account.start({"idle": {"owners": {"reporting": FINANCE}}})
    assert "idle for 80% of its credits in the week to 2025-03-11: 56 of 70" in bot.card.plain
    assert "saves up to 50.4 credits a week" in bot.card.plain
    assert "Undo ALTER WAREHOUSE REPORTING SET AUTO_SUSPEND = 600" in bot.card.plain

    bot.click(BYSTANDER)
    assert "waiting for" in bot.card.plain
    bot.click(FINANCE)
    bot.click(FINANCE, "done", bot.thread[-1])
    bot.wait(minutes=30)
    assert "REPORTING suspends after 10m" in bot.thread[-1].plain

    account.warehouses.run(drafted(bot).statement)
    bot.wait(hours=12)
    [receipt] = bot.receipts
    assert "SHOW WAREHOUSES says that REPORTING suspends after 1m" in receipt.plain
    assert len(bot.cards) == 1
    assert not any("ALTER WAREHOUSE" in each for each in bot.warehouse.server.statements)


def test_one_that_never_suspends_is_made_to_resume_and_the_undo_restores_both(account):
    name = 'odd "name"; --'
    idling(account, name, auto_suspend=None, auto_resume="false")
    before, step = dict(account.warehouses[name]), drafted(account.start())
    account.warehouses.run(step.statement)
    assert account.warehouses[name] == before | {"auto_suspend": 60, "auto_resume": "true"}
    account.warehouses.run(step.undo.strip("`"))
    assert account.warehouses[name] == before


def test_busy_small_tight_pool_and_unseen_warehouses_get_no_draft(account):
    idling(account, "BUSY", idle=4, busy=6)
    idling(account, "SMALL", idle=1, busy=0.1)
    idling(account, "TIGHT", auto_suspend=90)
    idling(account, POOL)
    idling(account, "INTERACTIVE", is_interactive="Y")
    idling(account, "UNSEEN")
    del account.warehouses["UNSEEN"]
    bot = account.start()
    assert bot.cards == []
    assert "3 of 6 warehouses were mostly idle" in bot.command("check idle_warehouses").plain


def test_a_rejected_setting_is_not_offered_again(account):
    idling(account, "REPORTING")
    bot = account.start()
    bot.click(LEAD, "reject")
    bot.wait(days=1)
    assert "rejected by" in bot.card.plain


def test_a_model_that_routing_slows_gets_an_exception_that_the_trail_confirms(account):
    account.runs(range(-14, -6), 1)
    account.runs(range(-6, 1), 1, spilled=5 * 2**30, **SLOW)
    account.runs([1, 2], 1)
    account.deploy(totals="select 1")
    bot = account.start()
    assert "takes 9m (was 1m) and spills 5GB (was 0B)" in bot.card.plain
    assert "does not know how your router takes exceptions" in bot.card.plain

    bot.click(FINANCE)
    bot.click(FINANCE, "done", bot.thread[-1])
    bot.wait(days=1)
    assert not bot.receipts
    bot.wait(days=2)
    [receipt] = bot.receipts
    assert "since 2025-03-13 it has run only on TRANSFORMING. A run took 1m" in receipt.plain
    assert len(bot.cards) == 1


def test_the_exception_takes_the_configured_form_though_no_comment_names_the_warehouse(account):
    account.runs(range(-14, -6), 1)
    account.runs(range(-6, 0), 2, warehouse=POOL)
    bot = account.start({"routing": {"exception": '{{"pin": "{model}", "to": "{warehouse}"}}'}})
    assert drafted(bot).statement == '{"pin": "totals", "to": "TRANSFORMING"}'
    assert "costs 2 credits (was 1 credit)" in bot.card.plain


def test_routing_is_not_blamed_for_a_bad_night_more_data_few_runs_or_a_few_seconds(account):
    for model in ("bad_night", "grown", "few", "seconds"):
        account.runs(range(-14, -6), 1, model, scanned=2**30)
    account.runs(range(-6, -1), 1, "bad_night", warehouse=POOL)
    account.runs([-1], 1, "bad_night", **SLOW)
    account.runs(range(-6, 0), 1, "grown", scanned=2**33, **SLOW)
    account.runs(range(-3, 0), 1, "few", **SLOW)
    account.runs(range(-6, 0), 1, "seconds", **SLOW | {"elapsed": timedelta(seconds=150)})
    account.runs(range(-6, 0), 1, "always_routed", **SLOW)
    bot = account.start()
    assert bot.cards == []
    assert "harms 0 of 5 routed models" in bot.command("check routing_exceptions").plain


@pytest.mark.parametrize(
    ("cost", "complaint"),
    [
        ({"routing": {"exception": "{model.__class__}"}}, "can hold"),
        ({"routing": {"exception": "pin {"}}, "can hold"),
        ({"idle": {"auto_suspend": "5s"}}, "1m or more"),
        ({"history": "3d"}, "21d or more"),
        ({"rises": {"min_credits": 0}}, "min_credits"),
        ({"domain": "nope"}, "nope"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(account, cost, complaint):
    with pytest.raises(ConfigError, match=complaint):
        account.bot.start(cost=cost)
