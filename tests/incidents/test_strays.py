"""Two faults on one table."""

import subprocess

import pytest

from tests.support import ads
from tests.support.events import BROKEN, ITEM, Events

PRICED = {"range": {"column": "price", "min": 0}}


@pytest.fixture
def events(bot, workshop):
    events = Events(bot, workshop)
    events.send({"itemId": ITEM})
    return events


def watch(bot, workshop):
    tables = {name: ads.table(ads.NOT_NULL, PRICED) for name in ("stg", "fct")}
    bot.start(dbt=workshop.settings, tables=tables)


def causes(bot):
    return {
        each.diagnosis.cause.kind: [(f.subject, f.check.column) for f in each.failing]
        for each in bot.incidents
    }


@pytest.mark.usefixtures("events")
def test_each_cause_has_a_card_with_its_own_symptoms_and_ends_by_itself(bot, workshop):
    bot.warehouse.run("update raw.events set price = -1 where id < 60")
    workshop.build()

    watch(bot, workshop)
    first = causes(bot)
    bot.wait(hours=1)

    prices = {"upstream_data": [("stg", "price"), ("fct", "price")]}
    assert first == causes(bot) == {"key_renamed": [("stg", "item"), ("fct", "item")]} | prices
    key, _ = bot.cards

    bot.click(ads.LEAD, card=key)
    diff = bot.incidents[0].plan.diff.encode()
    subprocess.run(["git", "apply"], input=diff, cwd=workshop.folder, check=True)
    workshop.compile()
    bot.wait(seconds=20)
    workshop.build()
    bot.end_run()

    assert any(reply.text.startswith("Receipt") for reply in bot.slack.replies(key))
    assert (causes(bot), len(bot.cards)) == (prices, 2)


@pytest.mark.usefixtures("events")
def test_a_fault_without_a_known_cause_stays_on_the_card(bot, workshop):
    workshop.build()
    bot.warehouse.run("update analytics.stg set price = -1 where id < 60")

    watch(bot, workshop)

    [incident] = bot.incidents
    assert incident.diagnosis.cause.kind == "key_renamed"
    assert len(incident.failing) == 3


def test_one_fault_in_two_columns_keeps_one_card(bot, workshop):
    events = Events(bot, workshop)
    events.source(
        item=f"case when {BROKEN} then null else 7 end",
        price=f"case when {BROKEN} then -1 else 10 end",
    )
    events.stage()
    workshop.build()

    watch(bot, workshop)

    assert [*causes(bot)] == ["upstream_data"]
    assert len(bot.cards) == 1


def test_a_double_load_is_told_from_a_renamed_key(bot, events):
    bot.warehouse.run("insert into raw.events select * from raw.events where id < 60")
    events.workshop.build()

    checks = ads.NOT_NULL, {"unique": {"columns": ["id"]}}
    bot.start(dbt=events.workshop.settings, tables={"stg": ads.table(*checks)})

    assert causes(bot) == {"key_renamed": [("stg", "item")], "duplicate_load": [("stg", "id")]}
    assert all(each.diagnosis.proof for each in bot.incidents)
