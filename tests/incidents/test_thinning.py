"""Only the record grows with time."""

from datetime import timedelta

from sqlalchemy import func, select

from incidents.stored.thinning import MESSAGES_KEPT, UNWATCHED_KEPT
from store import tables
from tests.support.ads import LEAD, NOT_NULL, RAW, STG, domain, table

METRIC = {"metric": {"name": "rows", "value": "count(*)", "bucket": "1h"}}
RARELY = {"every": "1000d", "window": "1000d"}


def sizes(bot):
    with bot.context.store.read() as tx:
        count = select(func.count()).select_from
        return {name: tx.db.scalar(count(each)) for name, each in tables.metadata.tables.items()}


def skip(bot, length):
    bot.clock.now += length
    bot.wait(hours=1)


def test_another_day_of_healthy_sweeps_and_commands_adds_no_row(bot):
    bot.rows.load(STG)
    bot.start(tables={STG: table(NOT_NULL, every="1h", window="30d")})

    def a_day():
        bot.command("status")
        bot.wait(days=1)
        return sizes(bot)

    assert a_day() == a_day()


def test_what_was_learnt_of_a_table_outlasts_a_pause_but_not_its_removal(bot):
    bot.rows.load(RAW, STG, hours_ago=(5, 0))
    both = {name: table(METRIC, every="1000d") for name in (RAW, STG)}
    bot.start(tables=both)

    def learnt():
        return [sizes(bot)[name] for name in ("memories", "seen_tables")]

    for watched in ({STG: both[STG]}, both, {STG: both[STG]}):
        bot.start(tables=watched)
        bot.wait(hours=1)
        skip(bot, UNWATCHED_KEPT - timedelta(days=1))
        assert learnt() == [2, 2]
    skip(bot, timedelta(days=1))
    assert learnt() == [1, 1]


def test_an_old_card_is_known_while_it_is_open_and_its_ledger_is_kept_after(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(NOT_NULL, **RARELY)}, domains={"ads": domain(autonomy="L1")})
    skip(bot, MESSAGES_KEPT)

    bot.command("resolve 1 a holiday", LEAD)
    assert "Closed" in bot.card.plain
    record = sizes(bot)["ledger"]
    skip(bot, MESSAGES_KEPT)

    assert (sizes(bot)["messages"], sizes(bot)["ledger"]) == (0, record)
    assert "a holiday" in bot.command("receipt 1").plain


def test_troubles_that_ended_long_ago_are_forgotten(bot):
    bot.rows.load(STG)
    for missing in ("analytics.one", "analytics.two", "analytics.three", STG):
        bot.start(tables={missing: table(NOT_NULL, **RARELY)})
    assert sizes(bot)["troubles"] == 3

    skip(bot, MESSAGES_KEPT)

    assert (sizes(bot)["troubles"], sizes(bot)["messages"]) == (1, 0)
