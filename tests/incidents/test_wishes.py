"""A rerun that a person asks for goes the way of a repair, but is no data incident."""

from datetime import timedelta

import pytest

from incidents import wishes
from incidents.authority import standings
from tests.incidents.test_reruns import APPENDING, KEYED, Team, model
from tests.support.ads import BYSTANDER, FCT, FRESH, HEAD, LEAD, NOT_NULL, RAW, STG, chain, domain


@pytest.fixture
def well(bot):
    bot.rows.load(RAW, STG, FCT, hours_ago=(40, 0), rows=400)
    bot.start(tables=chain(FRESH, NOT_NULL, {"row_count": {"min": 100}}), admins=[HEAD])
    return bot


def test_a_backfill_is_approved_run_verified_and_receipted(well):
    answer = well.command("rerun STG yesterday the vendor <!channel> resent").plain
    assert f"Asked for {STG}, as request 1" in answer
    assert f"🔁 Backfill of {STG} · asked for by @bystander" in well.card.plain
    assert well.card.mentions == {BYSTANDER, LEAD}
    assert "No incident is open" in well.command("incidents").plain
    well.click(BYSTANDER)
    well.wait(minutes=20)
    assert not well.airflow.triggered

    well.click(LEAD)
    assert "2025-03-11T00:00" in str(well.airflow.triggered)
    well.end_run()
    [receipt] = well.receipts
    assert "by @bystander for the rows from" in receipt.plain
    assert well.command("receipt #1").plain == receipt.plain
    assert "Request 1 Backfill" in well.command("history stg").plain
    with well.context.store.read() as tx:
        assert not standings.in_domain(tx, "ads")


def test_a_short_backfill_is_not_held_to_a_whole_windows_row_count(well):
    well.command("rerun stg last 2h")
    well.click(LEAD)
    well.end_run()
    assert "backfilled interval" in well.receipts[0].plain


def test_old_rows_that_are_still_bad_get_no_receipt(well):
    well.warehouse.run(f"update {STG} set item = null where id < 60")
    well.command("rerun stg yesterday")
    well.click(LEAD)
    well.end_run()
    assert "so no receipt" in well.thread[-1].plain
    assert not well.receipts
    assert not well.card.buttons


def test_what_a_rerun_breaks_gets_a_card_of_its_own(well):
    well.command("rerun stg")
    well.click(LEAD)
    well.rows.load(FCT, null_every=2)
    well.end_run()
    well.wait(minutes=1)
    assert not well.receipts
    assert [each.subject for each in well.incidents] == [FCT]
    assert well.cards[0].plain.startswith("⚪")


@pytest.mark.parametrize("ending", ["rejected", "expired", "failed"])
def test_a_wish_that_comes_to_nothing_closes_and_escalates_to_nobody(well, ending):
    well.start(domains={"ads": domain(autonomy="L4", approval_expires="45m")})
    well.command("rerun hourly last 6h")
    well.wait(minutes=5)
    assert "asked for already" in well.command("rerun “stg” last 6h").plain
    if ending != "expired":
        well.click(LEAD, "reject" if ending == "rejected" else "approve")
    if ending == "failed":
        well.end_run("failed")
    well.live(hours=1)
    assert not well.card.buttons
    assert well.thread[-1].mentions >= {BYSTANDER}
    assert not any(HEAD in reply.mentions or "open" in reply.plain for reply in well.thread)
    assert len(well.airflow.triggered) == (ending == "failed")
    assert "as request 2" in well.command("rerun hourly last 6h").plain


def test_a_stop_holds_a_wish_and_does_not_take_it_for_healed(well):
    well.command("rerun stg")
    card = well.card
    well.command("stop")
    well.click(LEAD, card=card)
    well.wait(minutes=20)
    assert not well.airflow.triggered
    well.command("resume", HEAD)
    well.wait(minutes=1)
    assert len(well.airflow.triggered) == 1


def test_an_open_incident_is_pointed_to_and_its_lapsed_request_raised_again(broken):
    assert "since incident 1 in #ads-oncall is open" in broken.command("rerun stg").plain
    broken.click(LEAD, "reject")
    assert "Asked again for the plan of incident 1" in broken.command("rerun stg").plain
    assert broken.incidents[0].waiting.asked_by == BYSTANDER
    assert "approve" in broken.card.buttons


def test_it_says_why_it_cannot_and_shows_an_outside_asker_as_text(well):
    assert "has no rerun job" in well.command("rerun raw").plain
    assert f"Did you mean {STG}?" in well.command("rerun stgg").plain
    assert "could be" in well.command("rerun analytics").plain
    assert "does not begin with an interval" in well.command("rerun stg last 6").plain
    assert not well.cards

    wishes.ask(well.context, "fct", "@data-oncall")
    well.work()
    assert well.card.mentions == {LEAD}
    well.start(domains={"ads": domain(autonomy="L1")})
    assert "is at L1" in well.command("rerun stg").plain


def test_an_incremental_model_needs_a_backfill_job_and_an_append_is_never_replayed(bot, workshop):
    team = Team(bot, workshop)
    team.build(keyed=model(**KEYED), log=model(**APPENDING))
    team.dag("stg", "keyed", "log")
    team.watch("keyed", "log", full_refresh={"orchestrator": "local", "job": "models"})
    assert "backfill job" in bot.command("rerun keyed last 2h").plain

    team.watch("keyed", "log", backfill={"job": "hourly"})
    assert "add them twice" in bot.command("rerun log last 2h").plain
    assert "add them twice" in bot.command("rerun log").plain
    assert not bot.cards
    assert "Backfill keyed with hourly" in bot.command("rerun keyed last 2h").plain
    bot.click(LEAD)
    for _ in range(3):
        team.finish()
        bot.clock.now += timedelta(minutes=1)
        bot.work()
    assert len(bot.receipts) == 1
