"""Maintenance windows."""

import pytest

from incidents.stored import pasts
from tests.incidents import test_baselines as baselines
from tests.incidents.authority import test_autonomy as autonomy
from tests.support.ads import FCT, LEAD, RAW, STG, chain, table


@pytest.fixture
def well(bot):
    bot.rows.load(RAW, STG, FCT)
    bot.start(tables=chain())
    return bot


def test_under_a_mute_nothing_opens_and_what_still_fails_at_its_end_gets_a_card(well):
    assert "Only someone on call" in well.command("mute stg for 20m").plain
    answer = well.command("mute stg for 20m moving house", LEAD).plain
    assert answer.startswith(f"Muted {STG}, with 1 table below it, until")
    well.rows.load(STG, null_every=2)
    well.warehouse.run(f"alter table {FCT} rename to away")
    well.live(minutes=19)
    assert "Muted" in well.card.plain
    assert "moving house" in well.command("status").plain
    assert "1 failing" in well.command("why stg").plain

    well.warehouse.run("alter table analytics.away rename to fct")
    well.live(minutes=2)
    assert "is over" in well.cards[1].plain
    assert [each.subject for each in well.incidents] == [STG]
    assert well.command("mute").plain == "Nothing is muted."


def test_a_mute_needs_an_end_and_one_clear_name(well):
    for typed, answer in {
        "mute stg": "Say when",
        "mute for 2h": "Name the table first",
        "mute stg for 8d": "more than 7d",
        "mute stg until 2025-03-01": "over already",
        "mute analytics for 1h": "could be",
        "unmute": "Nothing is muted",
    }.items():
        assert answer in well.command(typed, LEAD).plain
    assert not well.cards


def test_a_window_snoozes_open_incidents_from_its_start_until_it_is_lifted(broken):
    broken.command("mute ADS from 12:10 to 18:00", LEAD)
    assert not broken.incidents[0].attention.snoozed_until
    broken.live(minutes=11)
    assert broken.incidents[0].attention.snoozed_until.hour == 18
    assert "covered by the mute of ads" in broken.command("unmute stg", LEAD).plain

    broken.command("mute stg until 13:00", LEAD)
    broken.command("unmute ads", LEAD)
    assert broken.incidents[0].attention.snoozed_until.hour == 13
    assert "Only someone on call" in broken.command("unmute").plain
    broken.command("unmute", LEAD)
    assert not broken.incidents[0].attention.snoozed_until
    assert any("snooze is over" in reply.plain for reply in broken.thread)


def test_nothing_runs_unattended_above_a_muted_table(bot):
    autonomy.start(bot, "L4", causes=["run_failed"])
    bot.rows.load(FCT)
    bot.start(tables=bot.config["tables"] | {FCT: table(reads=[STG])})
    bot.command("mute fct for 1d", LEAD)
    assert "was muted" in autonomy.fail_a_run(bot).plain
    assert not bot.airflow.triggered


def test_a_baseline_learns_nothing_under_a_mute(bot):
    def memories():
        with bot.context.store.read() as tx:
            return {id: past.memory for id, past in pasts.of(tx, [STG]).items()}

    baselines.start(bot).command("mute stg for 36h", LEAD)
    before = memories()
    baselines.live(bot, 1000)
    assert memories() == before
    baselines.live(bot, 1000)
    assert memories() != before
