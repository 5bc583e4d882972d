import pytest

from tests.support.ads import BYSTANDER, FINANCE, FRESH, HEAD, LEAD, STG, domain, table

UNDOABLE = {"job": "hourly", "undo": {"job": "restore"}}


def start(bot, level, rerun=UNDOABLE, freezes=None, **unattended):
    bot.airflow.add_dag("restore")
    bot.rows.load(STG)
    ads = domain(autonomy=level, unattended=unattended, freezes=freezes)
    bot.start(admins=[HEAD], domains={"ads": ads}, tables={STG: table(FRESH, rerun=rerun)})


def fail_a_run(bot):
    """Three hours pass, in which the job fails. Returns the card."""
    bot.clock.advance(hours=3)
    bot.airflow.add_run("hourly", "failed", bot.clock(), bot.clock())
    bot.wait(minutes=15)
    return [card for card in bot.cards if "Incident" in card.plain][-1]


def mend(bot):
    bot.rows.load(STG, hours_ago=(3.5, 0))
    finish(bot, "success")


def finish(bot, state, job="hourly"):
    bot.airflow.finish(job, bot.airflow.triggered[-1]["dag_run_id"], state)
    bot.wait(minutes=1)


def test_at_l3_it_announces_acts_verifies_and_offers_undo(bot):
    start(bot, "L3", causes=["run_failed"])

    fail_a_run(bot)
    [announced] = [reply for reply in bot.thread if "acts without asking" in reply.plain]
    assert announced.mentions == {LEAD}
    assert "approve" not in bot.card.buttons

    mend(bot)
    [receipt] = bot.receipts
    assert "at L3 for run_failed, as granted by the configuration" in receipt.plain
    assert "undo" in receipt.buttons
    assert "undo" in bot.card.buttons


def test_a_receipt_offers_undo_as_the_card_does_whatever_an_earlier_plan_ran(bot):
    start(bot, "L2", rerun={"job": "hourly"})
    fail_a_run(bot)
    bot.click(LEAD)
    finish(bot, "failed")

    bot.start(tables={STG: table(FRESH, rerun=UNDOABLE)})
    bot.wait(minutes=15)
    bot.click(LEAD)
    mend(bot)

    [receipt] = bot.receipts
    assert ("undo" in bot.card.buttons, "undo" in receipt.buttons) == (True, True)


def test_at_l4_nobody_is_paged_while_it_goes_well(bot):
    start(bot, "L4", rerun={"job": "hourly"}, causes="run_failed")

    card = fail_a_run(bot)
    mend(bot)

    assert len(bot.receipts) == 1
    assert not set().union(*(each.mentions for each in (card, bot.card, *bot.thread)))


@pytest.mark.parametrize("state", ["success", "failed"])
def test_a_repair_that_fails_pages_asks_a_person_and_drops_the_class_to_l2(bot, state):
    start(bot, "L4", causes=["run_failed"], cool_down="1m")
    fail_a_run(bot)

    finish(bot, state)
    bot.wait(minutes=15)

    assert len(bot.airflow.triggered) == 1
    assert {LEAD, HEAD} <= set().union(*(each.mentions for each in bot.thread))
    assert "approve" in bot.card.buttons
    assert "run_failed: L2, after a failure" in bot.command("autonomy").plain

    bot.click(LEAD)
    mend(bot)
    bot.start()
    assert "approve" in fail_a_run(bot).buttons
    assert len(bot.airflow.triggered) == 2


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"rerun": {"job": "hourly", "undo": "Restore it by hand"}}, "needs an undo job"),
        ({"freezes": {"close": {"approvers": FINANCE, "days_of_month": 12}}}, "during close"),
        ({"causes": ["run_missing"]}, "waiting for"),
    ],
)
def test_what_its_mandate_does_not_cover_waits_for_a_person(bot, settings, why):
    start(bot, "L3", **{"causes": ["run_failed"]} | settings)

    assert why in fail_a_run(bot).plain
    assert bot.airflow.triggered == []


@pytest.mark.parametrize(
    ("limit", "why"), [({"cool_down": "6h"}, "cool-down"), ({"daily_cap": 1}, "cap of 1")]
)
def test_unattended_runs_have_a_cool_down_and_a_daily_cap(bot, limit, why):
    start(bot, "L4", causes=["run_failed"], **limit)
    fail_a_run(bot)
    mend(bot)

    card = fail_a_run(bot)
    assert why in card.plain
    assert len(bot.airflow.triggered) == 1

    bot.click(LEAD, card=card)
    mend(bot)
    bot.clock.advance(hours=20)
    bot.rows.load(STG, hours_ago=(20, 0))
    fail_a_run(bot)
    assert len(bot.airflow.triggered) == 3


def test_a_record_earns_a_suggestion_which_only_an_admin_grants_up_to_the_ceiling(bot):
    start(bot, "L3", suggest_after=2)
    for _ in range(2):
        assert not any("promote" in card.buttons for card in bot.cards)
        bot.click(LEAD, card=fail_a_run(bot))
        mend(bot)
    suggestion = bot.cards[-1]
    assert suggestion.mentions == {HEAD}

    bot.click(LEAD, "promote", suggestion)
    assert "Only an admin" in bot.told(LEAD)
    assert "nothing can be granted above" in bot.command("autonomy ads run_failed L4", HEAD).plain

    bot.click(HEAD, "promote", suggestion)
    fail_a_run(bot)
    mend(bot)
    assert "as granted by @data-head" in bot.receipts[-1].plain

    assert "Only an admin" in bot.command("autonomy ads run_failed L2", BYSTANDER).plain
    assert "now at L2" in bot.command("autonomy ads run_failed l2", LEAD).plain
    bot.click(HEAD, "promote", suggestion)
    assert "no longer stands" in bot.told(HEAD)


def test_a_mandate_lapses_if_the_level_is_lowered_before_the_run(bot):
    start(bot, "L4", causes=["run_failed"])
    bot.airflow.drop_next_trigger()
    fail_a_run(bot)

    bot.start(domains={"ads": domain()})
    bot.wait(minutes=1)

    assert bot.airflow.triggered == []
    assert "approve" in bot.card.buttons


def test_undo_runs_the_teams_job_once_for_an_approver_and_ends_the_trust(bot):
    start(bot, "L3", causes=["run_failed"])
    fail_a_run(bot)
    mend(bot)
    [receipt], [rerun] = bot.receipts, bot.airflow.triggered

    bot.click(BYSTANDER, "undo", receipt)
    assert bot.airflow.runs("restore") == []

    bot.airflow.lose_next_reply()
    bot.click(LEAD, "undo", receipt)
    bot.click(LEAD, "undo", receipt)
    bot.start()
    bot.wait(minutes=1)
    finish(bot, "success", "restore")
    bot.click(LEAD, "undo", receipt)

    [undo] = bot.airflow.runs("restore")
    assert undo["conf"] == rerun["conf"]
    assert "Repair undone" in bot.card.plain
    assert "run_failed: L2" in bot.command("autonomy").plain


def test_an_undo_waits_out_a_stop_can_be_tried_again_and_does_not_keep_for_ever(bot):
    start(bot, "L3", causes=["run_failed"])
    fail_a_run(bot)
    mend(bot)
    [receipt] = bot.receipts

    bot.command("stop")
    bot.click(LEAD, "undo", receipt)
    assert bot.airflow.runs("restore") == []
    assert "held since Headwater is stopped" in bot.cards[0].plain
    assert bot.thread[-1].mentions == {HEAD}

    bot.command("resume", HEAD)
    bot.wait(minutes=1)
    assert "being undone" in bot.cards[0].plain
    finish(bot, "failed", "restore")
    assert "undo" in bot.cards[0].buttons

    bot.clock.advance(hours=24)
    bot.slack.click(LEAD, receipt, "undo")
    bot.work()
    assert len(bot.airflow.runs("restore")) == 1


def test_a_click_that_is_heard_after_its_undo_has_failed_starts_no_second_one(bot):
    start(bot, "L3", causes=["run_failed"])
    fail_a_run(bot)
    mend(bot)
    [receipt] = bot.receipts
    bot.click(LEAD, "undo", receipt)
    finish(bot, "failed", "restore")

    bot.click(LEAD, "undo", receipt)
    assert len(bot.airflow.runs("restore")) == 1
    assert "newest Undo button" in bot.told(LEAD)

    failure = bot.thread[-1]
    assert failure.buttons["undo"]["value"] == bot.card.buttons["undo"]["value"]
    for _ in range(2):
        bot.click(LEAD, "undo", failure)
        finish(bot, "failed", "restore")
    assert len(bot.airflow.runs("restore")) == 2


def test_the_cool_down_counts_from_the_run_however_long_that_was_held(bot):
    start(bot, "L4", causes=["run_failed"], cool_down="4h")
    bot.airflow.drop_next_trigger()
    bot.clock.advance(hours=3)
    bot.airflow.add_run("hourly", "failed", bot.clock(), bot.clock())
    bot.start()
    bot.command("stop")
    bot.clock.advance(minutes=90)
    bot.command("resume", HEAD)
    bot.wait(minutes=1)
    bot.rows.load(STG, hours_ago=(5, 3))
    mend(bot)

    assert "cool-down" in fail_a_run(bot).plain
    assert len(bot.airflow.triggered) == 1


def test_trust_that_ends_under_a_lowered_ceiling_does_not_come_back_with_it(bot):
    start(bot, "L4", causes=["run_failed", "run_missing"])
    trusting = bot.config["domains"]
    fail_a_run(bot)

    bot.start(domains={"ads": domain()})
    finish(bot, "failed")
    bot.command("autonomy ads run_missing L2", HEAD)
    bot.start(domains=trusting)

    levels = bot.command("autonomy").plain
    assert "run_failed: L2" in levels
    assert "run_missing: L2" in levels


def test_an_undo_that_hangs_is_escalated_once_and_not_offered_again(bot):
    start(bot, "L3", causes=["run_failed"])
    fail_a_run(bot)
    mend(bot)
    bot.click(LEAD, "undo")

    bot.rows.load(STG, hours_ago=(0, -3))
    bot.clock.advance(hours=3)
    bot.work()
    bot.wait(minutes=1)

    [late] = [each for each in bot.thread if "restore is past its deadline" in each.plain]
    assert late.mentions == {LEAD, HEAD}
    assert "undo" not in bot.card.buttons
