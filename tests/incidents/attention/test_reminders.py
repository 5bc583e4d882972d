from datetime import timedelta

import pytest

from incidents.attention import responses
from incidents.directory import Refusal
from tests.support.ads import (
    BYSTANDER,
    DEPUTY,
    FINANCE,
    HEAD,
    LEAD,
    NOT_NULL,
    ON_CALL,
    STG,
    domain,
    table,
)


def start(bot, consumer=None, checks=(NOT_NULL,), **more):
    """It is noon. The job takes 40 minutes."""
    bot.airflow.add_run("hourly", "success", bot.clock() - timedelta(minutes=40), bot.clock())
    bot.rows.load(STG, null_every=3)
    bot.start(
        tables={STG: table(*checks)},
        domains={"ads": domain(on_call=ON_CALL, escalate_to=[HEAD, FINANCE], **more)},
        consumers={} if consumer is None else {"export": {"reads": [STG]} | consumer},
    )


def calls(bot, minutes):
    """Who is mentioned in the thread, by the minute."""
    heard = []
    for minute in range(1, minutes + 1):
        before = len(bot.thread)
        bot.live(minutes=1)
        heard += [(minute, each.mentions) for each in bot.thread[before:] if each.mentions]
    return heard


def test_a_break_that_reaches_nobody_calls_only_its_approver_and_only_once(bot):
    start(bot)

    assert bot.card.mentions == {LEAD}
    assert calls(bot, 110) == []


def test_a_break_that_reaches_a_consumer_is_escalated_one_step_at_a_time(bot):
    start(bot, {})

    assert bot.card.mentions == {LEAD, ON_CALL}
    assert "· major ·" in bot.card.plain
    assert calls(bot, 110) == [(30, {ON_CALL, LEAD}), (60, {HEAD, LEAD}), (90, {FINANCE, LEAD})]


def test_every_step_comes_before_the_time_to_approve_by(bot):
    start(bot, {"deadline": "0 13 * * *"})

    assert "· critical ·" in bot.card.plain
    assert "approve by 2025-03-12 12:20" in bot.card.plain
    assert [minute for minute, _ in calls(bot, 40)] == [5, 10, 15]


def test_an_acknowledgement_stops_the_calls_until_time_runs_short(bot):
    start(bot, {"deadline": "0 14 * * *"})

    bot.click(DEPUTY, "acknowledge")

    assert "@deputy has it" in bot.card.plain
    assert calls(bot, 90) == [(50, {DEPUTY, LEAD}), (60, {HEAD, LEAD}), (70, {FINANCE, LEAD})]


def test_a_nearing_deadline_makes_it_critical(bot):
    start(bot, {"deadline": "20 18 * * *"})

    assert calls(bot, 31) == [(20, {ON_CALL, LEAD}), (30, {HEAD, LEAD})]
    assert "This is now critical: export is due 2025-03-12 18:20" in bot.thread[-2].plain


def test_whoever_is_assigned_is_called_first(bot):
    start(bot, {})

    responses.assign(bot.context, "1", LEAD, bot.desk.directory, to=BYSTANDER)
    bot.work()

    assert "assigned to @bystander" in bot.card.plain
    assert calls(bot, 30) == [(30, {BYSTANDER, LEAD})]


def test_a_snooze_is_silent_through_an_expiry_and_a_restart_and_then_ends(bot):
    start(bot, {}, approval_expires="20m")
    with pytest.raises(Refusal):
        responses.snooze(bot.context, "1", BYSTANDER, bot.desk.directory, length=timedelta(hours=1))

    responses.snooze(bot.context, "1", DEPUTY, bot.desk.directory, length=timedelta(hours=1))
    bot.start()

    assert calls(bot, 60) == [(60, {ON_CALL})]
    assert "The snooze is over" in bot.thread[-1].plain


def test_a_snooze_does_not_cover_a_second_check_of_the_same_kind(bot):
    start(bot, checks=(NOT_NULL, {"null_rate": {"column": "item", "max": "50%"}}))
    responses.snooze(bot.context, "1", LEAD, bot.desk.directory, length=timedelta(days=1))

    bot.rows.load(STG, rows=200, null_every=1)
    bot.live(minutes=15)

    assert "Another check fails, so the snooze is over" in bot.thread[-1].plain


def test_a_flapping_check_keeps_one_card_and_closes_once_it_has_settled(bot):
    start(bot, autonomy="L1")
    for _ in range(8):
        bot.rows.mend(STG)
        bot.live(minutes=15)
        bot.rows.load(STG, hours_ago=(0.2, 0), null_every=2)
        bot.live(minutes=15)

    assert "it comes and goes" in bot.card.plain
    assert len([reply for reply in bot.thread if reply.mentions]) == 1
    assert len(bot.thread) == 3

    bot.rows.mend(STG)
    bot.live(minutes=105)
    assert "passes just now" in bot.card.plain
    bot.live(minutes=15)
    assert (bot.incidents, bot.thread[-1].plain[:9]) == ([], "Recovered")


def test_the_calls_start_again_when_a_repair_fails(bot):
    start(bot, {})
    bot.click(DEPUTY, "acknowledge")
    bot.click(LEAD)

    bot.end_run("failed")

    assert "acknowledge" in bot.card.buttons
    assert calls(bot, 60) == [(30, {DEPUTY}), (60, {HEAD})]
