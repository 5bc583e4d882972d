"""A week on call in Berlin, where the clocks go forward on Sunday at 02:00."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from incidents import approvals
from tests.support.ads import DEPUTY, FCT, FINANCE, HEAD, LEAD, NOT_NULL, RAW, STG, domain, table

BERLIN = ZoneInfo("Europe/Berlin")
NAMES = {DEPUTY: "deputy", LEAD: "lead", HEAD: "head", FINANCE: "finance"}
PARTNERS = [f"analytics.partner_{n}" for n in range(8)]

# When, by the clocks in Berlin; where; who is notified, or how the alert stands; and what is said.
HEARD = """
Wed 09:00 | channel |                | Weekly digest for ads · No incidents
Thu 03:00 | channel | deputy finance | 🚨 item is null
Thu 03:00 | thread  | finance        | Hold export
Thu 03:00 | pager   | triggered      | analytics.stg
Thu 03:04 | pager   | acknowledged   | analytics.stg
Thu 03:26 | thread  | deputy         | Receipt
Thu 03:26 | thread  | finance        | Release export
Thu 03:26 | pager   | resolved       | analytics.stg
Thu 09:00 | channel |                | Digest for ads · 1 ended
Fri 09:00 | channel |                | Digest for ads · 11 checks: 11 passing
Fri 11:00 | channel | deputy         | analytics.raw
Fri 13:00 | thread  | deputy         | Failing again
Sat 09:00 | channel |                | 2 alarms, no repair
Sat 22:00 | channel | deputy         | analytics.fct
Sun 09:00 | channel |                | major · for 10h
Sun 09:00 | thread  | deputy         | The snooze is over
Sun 13:30 | channel |                | Muted analytics.fct
Sun 16:30 | channel |                | The mute of analytics.fct is over
Mon 04:00 | channel | deputy finance | 🚨 item is null
Mon 04:00 | thread  | finance        | Hold export
Mon 04:00 | pager   | triggered      | analytics.stg
Mon 04:10 | thread  | deputy         | Nobody has acknowledged this
Mon 04:20 | thread  | deputy head    | Escalated to you
Mon 06:00 | thread  | deputy head    | the request has expired
Mon 09:00 | channel |                | Digest for ads · 1 open, 1 ended
Mon 09:06 | thread  | lead           | Receipt
Mon 09:06 | thread  | finance        | Release export
Mon 09:06 | pager   | resolved       | analytics.stg
Mon 19:00 | channel |                | Headwater cannot check
Tue 09:00 | channel |                | for 3h, now over
Tue 14:00 | channel | lead           | 8 incidents in ads at once
Tue 14:30 | thread  | lead           | Nobody has acknowledged this
Wed 03:00 | pager   | triggered      | analytics.stg
Wed 03:25 | pager   | acknowledged   | analytics.stg
Wed 03:31 | pager   | resolved       | analytics.stg
Wed 04:01 | channel |                | Mended and verified
Wed 04:01 | thread  | lead           | Receipt
Wed 04:01 | thread  | finance        | Release export
Wed 09:00 | channel |                | Weekly digest for ads · 13 ended
"""


class Week:
    """Notes each message in the channel, each reply that mentions someone, and each page.

    An edit notifies nobody, so a message counts as it was first seen.
    """

    def __init__(self, bot, pagerduty):
        self.bot, self.pagerduty = bot, pagerduty
        self.heard, self._seen, self._pages = [], set(), {}
        work = bot.work
        bot.work = lambda: (work(), self._listen())

    def until(self, moment):
        """A day of March or April and a time, by the clocks in Berlin."""
        local = datetime.strptime(f"2025 {moment}", "%Y %b %d %H:%M").replace(tzinfo=BERLIN)
        self.bot.live(seconds=(local.astimezone(UTC) - self.bot.clock()).total_seconds())

    def breaks(self, *tables):
        self.bot.rows.load(*tables, hours_ago=(0.2, 0), null_every=2)

    def card(self, about):
        return [each for each in self.bot.cards if about in each.plain.partition("\n")[0]][-1]

    def _listen(self):
        for message in sorted((*self.bot.cards, *self.bot.thread), key=lambda each: each.ts):
            if message.ts not in self._seen and (message.mentions or not message.thread_ts):
                who = " ".join(sorted(NAMES[each] for each in message.mentions))
                self._note("thread" if message.thread_ts else "channel", who, message.plain)
            self._seen.add(message.ts)
        for n, alert in enumerate(self.pagerduty.alerts):
            if self._pages.get(n) != alert.status:
                self._pages[n] = alert.status
                self._note("pager", alert.status, alert.payload["summary"])

    def _note(self, where, who, text):
        self.heard.append((f"{self.bot.clock().astimezone(BERLIN):%a %H:%M}", where, who, text))


@pytest.fixture
def week(bot, pagerduty):
    """`stg` feeds an export at 05:00, `fct` a dashboard, and `raw` nothing."""
    bot.clock.now = datetime(2025, 3, 26, 8, 30, tzinfo=BERLIN).astimezone(UTC)
    bot.airflow.add_run("hourly", "success", bot.clock() - timedelta(minutes=40), bot.clock())
    bot.rows.create(*PARTNERS)
    bot.rows.load(RAW, STG, FCT, *PARTNERS)
    week = Week(bot, pagerduty)
    hourly = {"every": "1h", "window": "9d"}
    rotation = {"type": "rotation", "people": [DEPUTY, LEAD], "starts": "2025-03-24 09:00"}
    bot.start(
        on_call={"data": rotation | {"timezone": BERLIN.key}},
        domains={
            "ads": domain(
                on_call="on-call:data",
                approvers="on-call:data",
                timezone=BERLIN.key,
                digest="0 9 * * *",
                weekly_digest="0 9 * * 3",
                pagerduty=pagerduty.pager(),
                settles_in="3h",
            )
        },
        tables={
            STG: table(NOT_NULL, **hourly),
            FCT: table(NOT_NULL, job=None, **hourly),
            RAW: table(NOT_NULL, job=None, **hourly),
            **{name: table(NOT_NULL, job=None, every="12h", window="9d") for name in PARTNERS},
        },
        consumers={
            "export": {"reads": [STG], "owner": FINANCE, "deadline": "0 5 * * *"},
            "dashboard": {"reads": [FCT, *PARTNERS]},
        },
    )
    return week


def a_critical_break_at_night_is_taken_approved_and_receipted(week, bot):
    week.until("Mar 27 02:50")
    week.breaks(STG)
    week.until("Mar 27 03:04")
    bot.click(DEPUTY, "acknowledge", week.card(STG))
    week.until("Mar 27 03:20")
    bot.click(DEPUTY, "approve", week.card(STG))
    week.until("Mar 27 03:25")
    bot.rows.mend(STG)
    bot.end_run()


def a_check_flaps_all_day(week, bot):
    for hour in (10, 12, 14):
        week.until(f"Mar 28 {hour}:50")
        week.breaks(RAW)
        week.until(f"Mar 28 {hour + 1}:50")
        bot.rows.mend(RAW)


def a_snooze_spans_the_change_of_the_clocks_and_a_restart(week, bot):
    week.until("Mar 29 21:50")
    week.breaks(FCT)
    week.until("Mar 29 22:10")
    bot.click(DEPUTY, "snooze", week.card(FCT), choice="Until morning (09:00)")
    week.until("Mar 30 03:30")
    bot.start()
    week.until("Mar 30 09:10")
    bot.click(DEPUTY, "acknowledge", week.card(FCT))
    bot.rows.mend(FCT)


def a_table_is_rebuilt_under_a_mute(week, bot):
    week.until("Mar 30 13:30")
    bot.command("mute fct until 16:30 moving house", DEPUTY)
    week.breaks(FCT)
    week.until("Mar 30 16:15")
    bot.rows.mend(FCT)


def a_request_is_slept_through_and_raised_again_after_the_handover(week, bot):
    week.until("Mar 31 03:50")
    week.breaks(STG)
    week.until("Mar 31 09:05")
    bot.click(DEPUTY, "ask_again", week.card(STG))
    assert "Ask @ads-lead" in bot.told(DEPUTY)
    bot.click(LEAD, "ask_again", week.card(STG))
    bot.click(LEAD, "approve", week.card(STG))
    bot.rows.mend(STG)
    bot.end_run()


def the_warehouse_is_down_for_three_hours(week, bot):
    week.until("Mar 31 18:30")
    away = bot.warehouse.path.rename(bot.folder / "away")
    week.until("Mar 31 21:30")
    assert "unknown since" in bot.command("status").plain
    away.rename(bot.warehouse.path)


def eight_tables_break_at_once(week, bot):
    week.until("Apr 01 13:50")
    week.breaks(*PARTNERS)
    week.until("Apr 01 14:40")
    bot.click(LEAD, "acknowledge", week.card("at once"))
    bot.rows.mend(*PARTNERS)


def slack_is_down_and_the_plan_is_approved_on_the_host(week, bot):
    """The host takes only an approver who is named directly."""
    week.until("Apr 02 02:50")
    bot.start(
        domains={"ads": bot.config["domains"]["ads"] | {"host_approval": True, "approvers": [LEAD]}}
    )
    for method in ("auth.test", "chat.postMessage", "chat.update", "conversations.history"):
        bot.slack.fail(method, times=None, status=503)
    week.breaks(STG)
    week.until("Apr 02 03:25")
    [incident] = bot.incidents
    approvals.approve_on_host(bot.context, incident.id, LEAD, None)
    week.until("Apr 02 03:30")
    bot.rows.mend(STG)
    bot.end_run()
    week.until("Apr 02 04:00")
    bot.slack.mend()


def test_a_week_on_call_disturbs_these_people_at_these_times_and_no_others(week, bot):
    a_critical_break_at_night_is_taken_approved_and_receipted(week, bot)
    a_check_flaps_all_day(week, bot)
    a_snooze_spans_the_change_of_the_clocks_and_a_restart(week, bot)
    a_table_is_rebuilt_under_a_mute(week, bot)
    a_request_is_slept_through_and_raised_again_after_the_handover(week, bot)
    the_warehouse_is_down_for_three_hours(week, bot)
    eight_tables_break_at_once(week, bot)
    slack_is_down_and_the_plan_is_approved_on_the_host(week, bot)
    week.until("Apr 02 09:30")

    expected = [tuple(map(str.strip, line.split("|"))) for line in HEARD.strip().splitlines()]
    for (*heard, text), (*due, words) in zip(week.heard, expected, strict=True):
        assert (heard, words in text) == (due, True), text
    assert (len(bot.airflow.triggered), len(bot.receipts), bot.incidents) == (3, 3, [])
    assert "on the host" in bot.receipts[-1].plain
