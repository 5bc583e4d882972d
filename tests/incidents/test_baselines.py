"""The buttons that answer a baseline or a schema, with the real checks behind them."""

from datetime import timedelta

import pytest

from incidents.events import Excused
from incidents.stored import history
from tests.support.ads import BYSTANDER, LEAD, NOT_NULL, OUTSIDER, RAW, STG, choices, domain, table

METRIC = {"metric": {"name": "impressions", "bucket": "1d"}}


def load(bot, *days):
    """Each day's rows, up to last midnight."""
    midnight = bot.clock().replace(hour=0, tzinfo=None)
    starts = [(midnight - timedelta(days=len(days) - n), rows) for n, rows in enumerate(days)]
    values = ", ".join(f"(timestamp '{start}', {rows})" for start, rows in starts)
    bot.warehouse.run(
        f"insert into {STG} select n, 7, start + to_seconds(n * 86399 // size) "
        f"from (values {values}) days(start, size), generate_series(1, size) rows(n)"
    )


def live(bot, *days):
    for rows in days:
        bot.clock.advance(days=1)
        load(bot, rows)
        answer = bot.command(f"check {STG}")
    return answer.plain


def start(bot, *checks, **config):
    load(bot, *[1000 + 13 * (n * 5 % 7) - 9 * (n % 4) for n in range(35)], 600)
    bot.start(tables={STG: table(METRIC, *checks, window="3d")}, **config)
    return bot


def kinds(message):
    return [block["type"] for block in message.blocks]


def test_after_a_one_off_the_same_drop_a_week_later_alerts_again(bot):
    card = start(bot).card
    assert choices(card) == ["approve", "reject", "one_off", "new_normal"]
    assert "data_visualization" in kinds(card)
    bot.click(BYSTANDER, "one_off")
    assert "Only an approver or an admin" in bot.told(BYSTANDER)

    bot.slack.click(LEAD, card, "one_off")
    bot.slack.click(LEAD, card, "new_normal")
    bot.start()  # A restart, with both clicks acknowledged and neither decided.

    assert "accepted as a one-off · by @ads-lead" in bot.card.plain
    assert "has been answered" in bot.told(LEAD)
    with bot.context.store.read() as tx:
        [said] = [each.event for each in history.of(tx, 1) if isinstance(each.event, Excused)]
    assert (said.kind, said.by, bot.incidents) == ("one_off", LEAD, [])
    assert "1 of 1 check passed" in live(bot, *[1020] * 6)
    assert len(bot.cards) == 1
    live(bot, 600)
    bot.click(LEAD, "one_off", card)  # Last week's card does not answer this week's drop.
    assert (len(bot.cards), len(bot.incidents)) == (2, 1)


def test_after_new_normal_the_new_level_passes_and_anyone_inside_may_say_so(bot):
    bot.slack.fail("chat.postMessage", error="invalid_blocks")
    start(bot, domains={"ads": domain(autonomy="L1", approvers=[])})
    assert "data_visualization" not in kinds(bot.card)
    assert "█[▅]" in bot.card.plain
    assert "Cause" in bot.card.plain
    bot.click(OUTSIDER, "new_normal")
    assert len(bot.incidents) == 1

    bot.click(BYSTANDER, "new_normal")

    assert "1 of 1 check passed" in live(bot, 610, 595, 605)
    assert (len(bot.cards), bot.incidents) == (1, [])
    live(bot, 300)
    assert len(bot.incidents) == 1


@pytest.mark.parametrize("answer", ["one_off", "new_normal"])
def test_either_answer_closes_a_dormant_card(bot, answer):
    start(bot)
    live(bot, 1020, 1010)
    assert "Still open" in bot.card.plain

    bot.click(LEAD, answer)

    bot.command(f"check {STG}")
    assert (len(bot.cards), bot.incidents) == (1, [])


def test_the_incident_stays_open_for_what_else_fails(bot):
    bot.rows.load(STG, null_every=1)
    start(bot, NOT_NULL)

    bot.click(LEAD, "one_off")
    bot.wait(seconds=10)

    [incident] = bot.incidents
    assert [failure.check.kind for failure in incident.failing] == ["null_rate"]
    assert choices(bot.card) == ["approve", "reject"]
    assert "stays open" in bot.thread[1].plain


def test_a_drifted_schema_is_offered_new_normal_alone_and_no_rerun(bot):
    bot.start(tables={STG: table({"schema": {}})})
    bot.warehouse.run(f"alter table {STG} drop column item")
    bot.command(f"check {STG}")
    first = bot.card
    assert (choices(first), bot.cause.kind) == (["new_normal"], "schema_change")
    bot.warehouse.run(f"alter table {STG} drop column id")
    bot.command(f"check {STG}")

    bot.click(LEAD, "new_normal", first)
    assert "has changed" in bot.told(LEAD)
    bot.click(LEAD, "new_normal")

    assert "1 of 1 check passed" in bot.command(f"check {STG}").plain
    assert bot.incidents == []


def test_a_pushed_metric_gets_advice_its_segments_are_shown_and_it_can_be_accepted(bot):
    def push(segment, hours, value):
        stamps = [(bot.clock() + timedelta(hours=n)).isoformat() for n in hours]
        item = {"name": "plays", "segment": segment, "value": value}
        assert bot.post("metrics", [item | {"timestamp": each} for each in stamps]).is_success

    bot.start(tables={}, metrics={"plays": {}}, domains={"ads": domain(digest="5 12 * * *")})
    push("audio", range(-120, 0), 1000)
    push("video", range(-120, -1), 1000)
    push("video", [-1], 400)
    push("live", [-1], 5)
    bot.wait(seconds=10)

    assert "Cause Unknown. Its values are pushed" in bot.card.plain
    assert "Advice Push the right values" in bot.card.plain
    assert "No rerun. Look at the system that pushes plays" in bot.card.plain
    assert choices(bot.card) == ["one_off", "new_normal"]
    assert "Segments: video failing; live learning; 1 passing" in bot.command("check plays").plain

    bot.command("accept plays", LEAD)
    assert "0 of 1 check passed, 1 tolerated" in bot.command("check plays").plain
    bot.wait(minutes=5)
    assert "1 check: 1 tolerated" in bot.cards[-1].plain
    assert "Tolerated: plays" in bot.command("digest weekly").plain


def test_rows_that_reconcile_misses_are_not_blamed_on_a_quiet_source(bot):
    bot.rows.load(RAW, STG, hours_ago=(50, 49))
    bot.rows.load(RAW, hours_ago=(20, 19))
    bot.airflow.add_run("hourly", "success", bot.clock(), bot.clock())
    bot.start(tables={STG: table({"reconcile": {"source": RAW}}, reads=[RAW])})

    assert "A stale source: the source has the rows that are missing here." in bot.cause.ruled_out
    assert "approve" in bot.card.buttons
