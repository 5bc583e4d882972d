import os
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bot import ticks
from checks.measure import Measurement
from checks.results import CheckId, Result, Status, Verdict
from core.names import TableName
from incidents import recovery
from incidents.events import Opened
from incidents.stored import history, latest, records
from lineage.model import Node
from tests.support.ads import (
    DEPUTY,
    FCT,
    FINANCE,
    FRESH,
    LEAD,
    NOT_NULL,
    ON_CALL,
    RAW,
    STG,
    domain,
    table,
)
from tests.support.browser import open_page


def digests(bot):
    return [card for card in bot.cards if "igest for" in card.plain]


def be_late_twice(bot):
    """Each load comes after 3 hours, and the limit is 2."""
    for _ in range(2):
        bot.wait(hours=2, minutes=59)
        bot.rows.load(RAW)
        bot.wait(minutes=1)


def test_a_day_tells_what_waits_then_what_ended_and_a_quiet_one_is_one_line(bot):
    bot.rows.load(STG, null_every=3)
    daily = domain(digest="0 14 * * *", timezone="Europe/Berlin", approval_expires="3d")
    bot.start(domains={"ads": daily}, tables={STG: table(NOT_NULL, window="9d", every="12h")})

    bot.wait(minutes=59)
    assert digests(bot) == []
    bot.wait(minutes=1)
    for schedule, tick in ticks.ticks(bot.context):
        if schedule.latest(bot.clock()) == bot.clock():
            tick()  # As another replica would.
    bot.rows.mend(STG)
    bot.wait(days=2)

    first, second, third = digests(bot)
    assert f"#1 {STG} null rate · for 1h · waits for ads-lead to approve" in first.plain
    assert "Median time to detect 59m (of 1 incident)\n" in first.plain
    assert not first.mentions
    assert bot.cards[0].ts.replace(".", "") in next(iter(first.links))
    assert "recovered by itself in 12h" in second.plain
    assert "Median time to resolve 12h (of 1 incident)" in second.plain
    assert third.plain == "🟢 Digest for ads · 1 check: 1 passing. No incidents."


def test_monday_covers_the_week_and_alone_gives_standing_advice(bot):
    bot.clock.advance(days=2)  # Friday noon
    bot.rows.load(STG)
    bot.start(
        domains={"ads": domain(digest="0 9 * * 1-5")},
        tables={STG: table(NOT_NULL, window="9d", every="1d", reads=[RAW], owner=LEAD)},
        consumers={"invoices": {"reads": [STG], "owner": FINANCE}},
    )
    bot.wait(days=4)

    monday, tuesday = digests(bot)
    assert f"unguarded\n• {RAW} · no check or owner; reaches invoices\n" in monday.plain
    assert "Since 2025-03-10 09:00 UTC" in monday.plain
    assert tuesday.plain == "🟢 Digest for ads · 1 check: 1 passing. No incidents."


@pytest.mark.parametrize("settles_in", ["1m", "4h"], ids=["two incidents", "one that flaps"])
def test_a_noisy_check_gets_a_limit_that_silences_it(bot, settles_in):
    bot.rows.load(RAW)
    bot.start(
        domains={"ads": domain(settles_in=settles_in)},
        tables={RAW: table(FRESH, job=None, every="30m")},
    )
    be_late_twice(bot)

    advice = "2 alarms, no repair. At worst 2h 31m: set max_age: 3h (now 2h)."
    assert advice in bot.command("digest").plain

    bot.start(tables={RAW: table({"freshness": {"max_age": "3h"}}, job=None, every="30m")})
    cards = len(bot.cards)
    be_late_twice(bot)
    assert len(bot.cards) == cards
    assert "Noisy" not in bot.command("digest").plain


def test_a_check_that_has_led_to_a_repair_is_never_called_noisy(bot):
    bot.rows.load(RAW)
    bot.start(domains={"ads": domain(settles_in="1m")}, tables={RAW: table(FRESH, every="30m")})
    be_late_twice(bot)
    assert "Noisy" in bot.command("digest").plain

    bot.wait(hours=2)
    bot.click(LEAD, card=bot.cards[-1])
    bot.rows.load(RAW)
    bot.end_run()

    told = bot.command("digest").plain
    assert f"Ended\n• #3 {RAW} freshness · mended in 1m: Rerun hourly, approved by ads-lead" in told
    assert f"• 2 recovered by themselves, on {RAW}" in told
    assert "Noisy" not in told


def test_a_closing_by_hand_resolves_nothing_and_a_wish_is_no_incident(bot):
    bot.rows.load(STG)
    bot.start(tables={STG: table({"row_count": {"min": 100}})})
    bot.command("resolve 1 a holiday", LEAD)
    bot.command(f"rerun {STG}", LEAD)

    told = bot.command("digest").plain
    assert len(bot.cards) == 2
    assert told.startswith("⚪ Digest for ads · 1 ended.")
    assert "closed by ads-lead: a holiday" in told
    assert "Median" not in told  # A count shows no onset either.


def test_the_command_takes_a_period_and_a_domain_in_any_order(bot):
    bot.rows.load(STG)
    bot.start(domains={"ads": domain(), "shop": domain()}, tables={STG: table(domain="shop")})

    assert bot.command("digest weekly").plain.count("Weekly digest for") == 2
    for typed in ("weekly shop", "`Shop` WEEKLY"):
        assert bot.command(f"digest {typed}").plain.startswith("🟢 Weekly digest for shop")
    assert "Did you mean weekly?" in bot.command("digest weakly").plain
    assert "Try daily, weekly, ads or shop." in bot.command("digest daily zzz").plain


def test_a_stream_is_named_before_its_check_warns(on_call, snowflake_warehouse):
    bot = on_call(snowflake_warehouse)
    stream = {"type": "snowflake_stream", "stream": "analytics.changes", "every": "1d"}
    bot.start(domains={"ads": domain(autonomy="L0")}, tables={}, streams={"changes": stream})
    left = timedelta(days=3).total_seconds()
    result = Result(CheckId("changes", stream["type"]), Verdict(Status.PASS, "", left), bot.clock())
    with bot.context.store.write() as tx:
        latest.record(tx, Measurement([result]))

    assert "stale" not in bot.command("digest").plain
    assert "About to go stale\n• changes · in 3d" in bot.command("digest weekly").plain


def test_200_incidents_and_10_000_tables_make_a_short_digest(bot):
    tables = {f"analytics.t{n}": table(NOT_NULL, owner=LEAD) for n in range(200)}
    bot.start(domains={"ads": domain(autonomy="L0")}, tables=tables)
    with bot.context.store.write() as tx:
        for name, watch in bot.context.watches.items():
            result = Result(next(iter(watch.checks)), Verdict(Status.FAIL, "Nulls"), tx.now)
            incident = records.create(tx, name, "ads")
            records.save_failures(tx, incident.id, [recovery.begin(result)])
            history.record(tx, bot.context, incident, Opened(result))
    graph = bot.context.watches.graph
    for n in range(10_000):  # A chain, on which a walk for each table would take 50 million steps.
        graph.add(Node(f"m{n}", "model", f"m{n}", TableName.parse(f"m{n}")))
        graph.link(f"m{n - 1}", f"m{n}")

    told = bot.command("digest weekly").plain

    assert "…and 195 more" in told
    assert "• m0 · no check or owner; reaches at least 50 tables" in told
    assert "…and 9,987 more" in told  # The last ten reach too few.
    assert len(told.splitlines()) < 16


def test_a_busy_week_reads_on_a_phone(bot, tmp_path):
    bot.rows.load(RAW, STG, FCT)
    weekly = domain(weekly_digest="20 19 * * 3", settles_in="1m", on_call=[ON_CALL])
    bot.start(
        domains={"ads": weekly},
        tables={
            RAW: table(FRESH, job=None, every="30m"),
            STG: table(NOT_NULL, every="1h", owner=LEAD),
            FCT: table(NOT_NULL, every="1h", owner=LEAD, reads=["analytics.rates"]),
        },
        consumers={"invoices": {"reads": [FCT], "owner": FINANCE}},
    )
    be_late_twice(bot)
    bot.rows.load(STG, null_every=3, hours_ago=(0.5, 0))
    bot.command(f"check {STG}")
    bot.click(LEAD, card=bot.cards[-1])
    bot.wait(minutes=20)
    bot.rows.mend(STG)
    bot.end_run()
    bot.rows.load(FCT, null_every=3, hours_ago=(0.3, 0))
    bot.wait(minutes=40)
    bot.click(DEPUTY, "acknowledge", card=bot.cards[-1])
    bot.wait(minutes=19)

    [digest] = digests(bot)
    assert not digest.mentions
    with open_page(bot.slack.page_url, width=390, height=844) as page:
        shown = page.get_by_role("main").get_by_role("article").last
        for words in ("to approve · deputy has it", "mended in 21m", "max_age: 3h", "no check"):
            expect(shown).to_contain_text(words)
        shown.scroll_into_view_if_needed()
        expect(shown).to_be_in_viewport(ratio=1)
        assert shown.evaluate("each => each.scrollWidth <= each.clientWidth")
        shown.screenshot(path=Path(os.environ.get("SCREENSHOTS", tmp_path)) / "digest.png")
