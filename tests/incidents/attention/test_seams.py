"""Where summaries, pages, second approvers, requested reruns and quiet modes meet."""

from tests.handlers.test_views_in_browser import Visitor
from tests.incidents.attention.test_paging import L4, stale
from tests.support.ads import (
    BYSTANDER,
    CHANNEL,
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
from tests.support.browser import open_page
from tests.support.views import home

SIX = [f"analytics.t{n}" for n in range(6)]
SOON = {"deadline": "0 16 * * *"}  # It is noon, so what reaches this is critical.
TWO = {"approvers": [LEAD, DEPUTY], "approvals_needed": 2}


def start(bot, tables, export=None, shadow=None, **ads):
    consumers = {"export": {"reads": list(tables)} | (export or {})}
    ads = domain(**ads)
    bot.start(tables=tables, domains={"ads": ads}, consumers=consumers, shadow=shadow, admins=HEAD)
    bot.live(minutes=1)


def nulls(bot, *names, job="hourly"):
    bot.rows.create(*(name for name in names if name != STG))
    bot.rows.load(*names, null_every=3)
    return {name: table(NOT_NULL, job=job, every="1h") for name in names}


def heard(bot, **length):
    """The mentions of each new message in that time."""
    before = {each.ts for each in (*bot.cards, *bot.thread)}
    bot.live(**length)
    return [e.mentions for e in (*bot.cards, *bot.thread) if e.mentions and e.ts not in before]


def everyone(bot):
    return set().union(*(each.mentions for each in (*bot.cards, *bot.thread)))


def test_a_summary_pages_once_and_one_press_stops_the_ringing(bot, pagerduty):
    start(bot, nulls(bot, *SIX), SOON, pagerduty=pagerduty.pager())
    [alert] = pagerduty.alerts
    assert alert.event["links"][0]["href"].endswith(bot.card.ts.replace(".", ""))

    bot.click(DEPUTY, "acknowledge")
    bot.live(minutes=1)
    assert pagerduty.statuses == ["acknowledged"]


def test_a_summary_says_once_that_its_page_was_refused(bot, pagerduty):
    start(bot, nulls(bot, *SIX), SOON, pagerduty=pagerduty.pager(routing_key="short"))

    assert [each.mentions for each in bot.thread if "Nobody was paged" in each.plain] == [{LEAD}]


def test_a_summary_calls_those_who_are_named_for_critical_breaks(bot):
    start(bot, nulls(bot, *SIX), SOON, severities={"critical": {"mention": FINANCE}})

    assert len([each for each in (bot.card, *bot.thread) if FINANCE in each.mentions]) == 1


def test_a_summary_of_late_tables_calls_a_consumers_owner_once(bot):
    start(bot, stale(bot, *"abcdef"), SOON | {"owner": FINANCE})

    assert len([each for each in (bot.card, *bot.thread) if FINANCE in each.mentions]) == 1


def test_home_links_to_each_card_in_a_summarys_thread(bot):
    start(bot, nulls(bot, *SIX))

    links = home(bot, LEAD).links
    assert len(links) == 6
    assert all(f"thread_ts={bot.card.ts}" in each for each in links)


def test_a_summary_is_snoozed_as_one_and_wakes_as_one(bot, pagerduty):
    start(bot, nulls(bot, *SIX, job=None), SOON, pagerduty=pagerduty.pager())
    bot.click(BYSTANDER, "snooze", choice="1 hour")
    assert "Only someone on call" in bot.told(BYSTANDER)

    bot.click(LEAD, "snooze", choice="4 hours")
    assert "snoozed until 2025-03-12 16:01" in bot.card.plain
    bot.click(LEAD, "unsnooze")
    bot.click(LEAD, "snooze", choice="1 hour")

    assert heard(bot, minutes=59) == []
    assert heard(bot, minutes=2) == [{LEAD}]
    assert pagerduty.statuses == ["resolved", "triggered"]


def test_a_command_in_a_summarys_thread_needs_a_number(bot):
    start(bot, nulls(bot, *SIX))

    for text in ("ack", "ack #2", "why #3"):
        bot.slack.mention(DEPUTY, bot.card, text)
        bot.work()

    assert [each.id for each in bot.incidents if each.attention.holder] == [2]
    assert "analytics.t2" in bot.thread[-1].plain


def test_a_deleted_summary_comes_back_with_its_cards_when_someone_is_called(bot):
    start(bot, nulls(bot, *SIX))
    bot.slack.delete(bot.card)

    bot.live(minutes=30)

    assert "6 incidents in ads at once" in bot.card.plain
    assert len([each for each in bot.thread if "approve" in each.buttons]) == 6
    assert "Nobody has acknowledged" in "".join(each.plain for each in bot.thread)


def test_asking_again_on_a_summary_calls_the_other_approvers_once(bot):
    start(bot, nulls(bot, *SIX), approvers=[LEAD, DEPUTY], approval_expires="5m")
    bot.live(minutes=5)

    bot.click(DEPUTY, "ask_again")

    assert [LEAD in each.mentions for each in bot.thread if "asks again" in each.plain] == [True]


def test_at_l4_a_summary_calls_for_what_the_cool_down_leaves_to_people(bot, pagerduty):
    start(bot, stale(bot, *"abcdef"), SOON, pagerduty=pagerduty.pager(), **L4)

    assert len(bot.airflow.triggered) == 1
    assert (bot.card.mentions, pagerduty.statuses) == ({LEAD}, ["triggered"])


def test_in_shadow_mode_a_summary_has_names_and_calls_nobody(bot):
    start(bot, nulls(bot, *SIX), SOON, shadow=CHANNEL, on_call=ON_CALL)
    bot.live(minutes=30)

    assert everyone(bot) == set()
    assert "data-oncall and ads-lead" in bot.card.plain


def test_at_l4_a_rising_severity_calls_nobody_and_people_have_names(bot, pagerduty):
    export = {"deadline": "5 18 * * *", "owner": FINANCE}
    start(bot, stale(bot, "a"), export, pagerduty=pagerduty.pager(), on_call=ON_CALL, **L4)
    bot.live(minutes=10)

    assert "critical" in bot.card.plain
    assert (everyone(bot), pagerduty.alerts) == (set(), [])
    assert FINANCE not in bot.card.plain


def test_whoever_gave_the_first_of_two_approvals_is_not_reminded(bot):
    start(bot, nulls(bot, STG), **TWO)
    bot.click(LEAD)

    assert heard(bot, minutes=65) == [{DEPUTY}, {HEAD, DEPUTY}]


def test_whoever_gave_the_first_of_two_approvals_is_not_shown_as_awaited(bot):
    start(bot, nulls(bot, STG), **TWO)
    bot.click(LEAD)

    assert "waiting for @deputy ·" in bot.card.plain
    assert "waits for deputy to" in bot.command("digest daily").plain
    assert "approve" not in home(bot, LEAD).buttons


def test_the_last_calls_go_to_the_second_approver_though_the_first_has_it(bot):
    start(bot, nulls(bot, STG), {"deadline": "0 13 * * *"}, **TWO)
    bot.click(LEAD, "acknowledge")
    bot.click(LEAD)

    assert heard(bot, minutes=45) == [{DEPUTY}]


def test_whoever_may_not_approve_their_own_request_is_not_reminded_to(bot):
    start(bot, nulls(bot, STG), approvers=[LEAD, DEPUTY], self_approval=False)
    bot.click(LEAD, "reject")
    bot.click(LEAD, "ask_again")

    assert heard(bot, minutes=31) == [{DEPUTY}]


def test_a_requested_rerun_waits_out_a_stop_and_a_freeze_and_is_no_incident(bot, pagerduty):
    bot.rows.load(STG)
    freezes = {"close": {"approvers": FINANCE, "days_of_month": 12}}
    start(bot, {STG: table(NOT_NULL)}, SOON, pagerduty=pagerduty.pager(), freezes=freezes)
    bot.command("rerun stg")
    card = bot.card
    assert heard(bot, minutes=35) == []
    assert "No incidents" in bot.command("digest daily").plain
    assert "🔴" not in bot.command("status").plain

    bot.click(LEAD, card=card)
    assert "approve" in home(bot, FINANCE).buttons
    bot.command("stop", HEAD)
    bot.click(FINANCE, card=card)
    bot.live(minutes=2)
    assert bot.airflow.triggered == []

    bot.command("resume", HEAD)
    bot.live(minutes=2)
    assert (len(bot.airflow.triggered), pagerduty.alerts) == (1, [])


def flap(bot):
    bot.rows.mend(STG)
    bot.live(hours=1)
    bot.rows.load(STG, hours_ago=(0.2, 0), null_every=2)
    bot.live(hours=1)


def test_a_flapping_check_asks_for_a_hold_twice_at_most(bot):
    start(bot, nulls(bot, STG, job=None), {"owner": FINANCE, "deadline": "0 23 * * *"})
    for _ in range(3):
        flap(bot)

    told = [each.plain for each in bot.thread if FINANCE in each.mentions]
    assert ["Release" in each for each in told] == [False, True, False]


def test_nobody_is_escalated_to_while_a_flapping_check_passes(bot):
    start(bot, nulls(bot, STG), settles_in="4h")
    flap(bot)
    bot.click(LEAD, "acknowledge")
    bot.rows.mend(STG)

    assert heard(bot, hours=3) == []


def test_a_flapping_check_that_passes_pages_nobody_as_a_deadline_nears(bot, pagerduty):
    export = {"deadline": "30 21 * * *"}
    start(bot, nulls(bot, STG, job=None), export, pagerduty=pagerduty.pager(), settles_in="4h")
    flap(bot)
    bot.click(LEAD, "acknowledge")
    bot.rows.mend(STG)

    assert (heard(bot, hours=2), pagerduty.alerts) == ([], [])

    bot.rows.load(STG, hours_ago=(0.2, 0), null_every=2)
    bot.live(hours=1)
    assert pagerduty.statuses == ["triggered"]


def test_a_mute_stops_the_ringing_until_it_ends(bot, pagerduty):
    start(bot, nulls(bot, STG), SOON, pagerduty=pagerduty.pager())
    bot.command("mute stg for 30m", LEAD)

    assert heard(bot, minutes=29) == []
    assert pagerduty.statuses == ["acknowledged"]
    bot.live(minutes=2)
    assert pagerduty.statuses == ["resolved", "triggered"]


def test_calls_that_slack_held_up_notify_nobody_once_the_incident_is_over(bot):
    start(bot, nulls(bot, STG), SOON)
    for method in ("chat.postMessage", "chat.update"):
        bot.slack.fail(method, times=None, status=503)
    bot.rows.mend(STG)
    bot.live(minutes=61)
    bot.slack.mend()

    assert heard(bot, minutes=20) == []
    assert "Recovered" in bot.card.plain


def test_nobody_is_notified_of_their_own_click(bot):
    start(bot, nulls(bot, STG))

    bot.click(LEAD, "snooze", choice="1 hour")
    bot.click(LEAD, "reject")
    bot.click(LEAD, "ask_again")
    bot.click(LEAD)

    assert [each.plain for each in bot.thread if each.mentions] == []


def test_nobody_is_notified_of_their_own_mute_or_stop(bot):
    bot.rows.load(STG)
    start(bot, {STG: table(NOT_NULL)})

    bot.command("mute stg for 1h", LEAD)
    bot.command("stop", HEAD)

    assert [each.mentions for each in bot.cards] == [set(), set()]


def test_a_deleted_card_comes_back_when_someone_is_called(bot):
    start(bot, nulls(bot, STG))
    bot.slack.delete(bot.card)

    bot.live(minutes=30)

    assert "approve" in bot.card.buttons


def test_a_signer_who_is_named_by_e_mail_is_not_notified_by_a_reminder(bot):
    start(bot, nulls(bot, STG), approvers=["lead@example.com", DEPUTY], approvals_needed=2)
    bot.click(LEAD)

    assert heard(bot, minutes=31) == [{DEPUTY}]


def test_a_flapping_check_that_fails_again_is_asked_about_if_its_request_lapsed_unheard(bot):
    start(bot, nulls(bot, STG), settles_in="5h")
    bot.rows.mend(STG)
    bot.live(hours=1)
    bot.rows.load(STG, hours_ago=(0.2, 0), null_every=2)
    bot.live(hours=1)
    bot.click(LEAD, "acknowledge")
    bot.rows.mend(STG)
    bot.live(hours=3)
    bot.rows.load(STG, hours_ago=(0.2, 0), null_every=2)

    assert {LEAD} in heard(bot, hours=1)
    assert "approve" in bot.card.buttons


def test_a_summary_that_slack_held_up_arrives_with_each_card_once(bot):
    bot.slack.fail("chat.postMessage", times=None, status=503)
    start(bot, nulls(bot, *SIX))
    bot.start()
    bot.slack.mend()
    bot.live(minutes=15)

    assert len([each for each in bot.thread if "approve" in each.buttons]) == 6


def test_two_approvers_each_press_once_for_a_whole_summary(bot):
    start(bot, stale(bot, *"abcdef"), **TWO)
    bot.click(LEAD)
    assert (bot.airflow.triggered, "waiting for @deputy ·" in bot.card.plain) == ([], True)

    bot.click(DEPUTY)
    assert bot.airflow.triggered


def test_without_the_scope_for_names_a_quiet_card_has_ids(bot):
    bot.slack.fail("users.info", times=None, error="missing_scope")
    start(bot, nulls(bot, STG), {"owner": FINANCE}, shadow=CHANNEL)

    assert FINANCE in bot.card.plain


def test_a_summary_and_a_critical_card_fit_a_phone(bot, tmp_path):
    tables = stale(bot, "orders", "clicks", "users", "spend", "bids", "views")
    start(bot, tables, SOON | {"owner": FINANCE}, on_call=ON_CALL)
    bot.live(minutes=16)
    start(bot, tables | nulls(bot, STG), SOON | {"owner": FINANCE}, on_call=ON_CALL)

    with open_page(bot.slack.page_url, width=390, height=844) as page:
        visitor = Visitor(bot, page, tmp_path)
        visitor.finds("Due first")
        visitor.finds("item is null")
        visitor.looks("summary")
