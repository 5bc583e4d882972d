"""Plans with steps other than reruns, and what is asked of other owners beside them."""

from datetime import timedelta

import pytest

from demo.stand_ins.kafka import KafkaStandIn
from incidents.stored import runs
from incidents.tasks import Repair
from store.jobs import Queue
from tests.support.ads import BYSTANDER, FCT, FINANCE, HEAD, LEAD, RAW, STG, chain, domain, table


@pytest.fixture
def stalled(bot):
    bot.rows.load(RAW, STG, FCT, hours_ago=(4, 3))
    with KafkaStandIn() as kafka:
        kafka.set("sink", tasks=["RUNNING", "FAILED"])
        bot.kafka = kafka
        bot.start(
            kafka_connect={"prod": {"url": kafka.url, "lineage": False}},
            streams={"events": {"type": "kafka_connect", "connector": "sink", "feeds": [RAW]}},
            tables=chain(),
        )
        yield bot


def test_a_failed_task_is_restarted_once_and_the_job_is_rerun_when_rows_come(stalled):
    bot, kafka = stalled, stalled.kafka
    assert kafka.restarts == []

    bot.click(LEAD)
    bot.wait(minutes=1)
    [(connector, query)] = kafka.restarts
    assert (connector, sorted(query)) == ("sink", ["includeTasks", "onlyFailed"])
    assert told_of_the_restart(bot) == ["Restarted"]

    kafka.set("sink")
    bot.wait(minutes=1)
    assert bot.airflow.triggered == []  # The raw table is still stale.

    bot.rows.load(RAW, hours_ago=(3, 0))
    bot.wait(minutes=1)
    bot.rows.load(STG, FCT, hours_ago=(3, 0))
    bot.end_run()
    [receipt] = bot.receipts
    assert "Restart the failed tasks of sink: Connector sink runs 1 task" in receipt.plain
    assert (len(kafka.restarts), len(bot.airflow.triggered)) == (1, 1)


def told_of_the_restart(bot):
    openings = ("Restarted", "Headwater lost track of the restart")
    return [each for reply in bot.thread for each in openings if reply.plain.startswith(each)]


def test_a_restart_whose_sender_died_is_reported_as_unknown_and_not_repeated(stalled):
    bot, request = stalled, stalled.incidents[0].request
    bot.slack.click(LEAD, bot.card, "approve")
    bot.work(Queue.DECISIONS)
    with bot.context.store.write() as tx:  # All that its worker did.
        runs.begin(tx, Repair(request.id, 0, tx.now))

    bot.wait(minutes=1)

    assert bot.kafka.restarts == []
    assert told_of_the_restart(bot) == ["Headwater lost track of the restart"]


def test_a_restart_that_gets_no_reply_is_not_said_to_have_been_made(stalled):
    bot, answer = stalled, stalled.kafka.answer
    bot.kafka.answer = lambda request: answer(request) if request.method == "GET" else None

    bot.click(LEAD)
    bot.wait(minutes=1)

    assert [each.method for each in bot.kafka.requests].count("POST") == 1
    assert told_of_the_restart(bot) == ["Headwater lost track of the restart"]


def test_a_task_that_fails_again_stops_the_plan(stalled):
    stalled.click(LEAD)
    stalled.wait(minutes=6)
    stalled.wait(minutes=6)

    assert "The plan stops at this step: Restart" in stalled.thread[-1].plain
    assert (len(stalled.kafka.restarts), stalled.airflow.triggered) == (1, [])


def test_a_restart_that_does_not_help_drops_its_cause_to_l2(stalled):
    ads = domain(autonomy="L4", unattended={"causes": "stream_stalled"})
    stalled.start(domains={"ads": ads})
    stalled.click(LEAD)
    stalled.wait(minutes=12)

    assert "stream_stalled: L2, after a failure" in stalled.command("autonomy").plain


def invoices(deadline="0 4 * * *"):
    return {"invoices": {"reads": [STG], "owner": FINANCE, "deadline": deadline}}


def test_a_reports_owner_is_asked_once_to_hold_it_and_to_release_it_after_the_receipt(broken):
    bot = broken
    bot.start(consumers=invoices())
    bot.wait(minutes=30)
    [hold] = [reply for reply in bot.thread if "Hold invoices" in reply.plain]
    assert hold.mentions == {FINANCE}

    bot.click(BYSTANDER, "reported", card=hold)
    assert "Only its owner" in bot.told(BYSTANDER)
    bot.click(FINANCE, "reported", card=hold)
    bot.click(LEAD)
    bot.rows.mend(STG)
    bot.end_run()

    receipt, release = bot.thread[-2:]
    assert "until the data is verified, as reported by @finance" in receipt.plain
    assert release.plain == "@finance Release invoices: the data is verified."


def test_a_hold_is_released_once_what_still_fails_no_longer_reaches_its_report(bot):
    bot.rows.load(STG, FCT, null_every=3)
    below = {"forecast": {"reads": [FCT], "owner": FINANCE}}
    bot.start(tables={STG: table(), FCT: table(reads=[STG])}, consumers=invoices() | below)
    first = bot.card

    bot.rows.mend(STG)
    bot.wait(minutes=15)

    released = [reply.plain for reply in bot.slack.replies(first) if "Release" in reply.plain]
    assert released == ["@finance Release invoices: the data is verified."]


def test_where_headwater_only_observes_nobody_is_asked_to_hold(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(consumers=invoices(), domains={"ads": domain(autonomy="L1")})

    assert not any(reply.buttons for reply in bot.thread)


@pytest.mark.parametrize(
    ("deadline", "second_line", "timing"),
    [
        ("0 13 * * *", "Cause", "The repair takes about 40m, so approve by 2025-03-12 12:20 UTC."),
        ("30 12 * * *", "Hold invoices (@finance). It is due 2025-03-12 12:30 UTC", ""),
    ],
)
def test_a_card_says_by_when_to_approve_or_leads_with_the_hold(bot, deadline, second_line, timing):
    bot.rows.load(STG, hours_ago=(4, 3))
    for hours, minutes in ((9, 30), (7, 39.9), (5, 90)):
        start = bot.clock() - timedelta(hours=hours)
        bot.airflow.add_run("hourly", "success", start, start + timedelta(minutes=minutes))
    bot.start(consumers=invoices(deadline))

    assert bot.card.plain.splitlines()[1].startswith(second_line)
    assert timing in bot.card.plain
    assert any("Hold invoices" in reply.plain for reply in bot.thread) == (not timing)


def test_the_next_incident_on_a_table_recalls_the_last_receipt(broken):
    bot = broken
    bot.click(LEAD)
    bot.rows.mend(STG)
    bot.end_run()

    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=15)

    assert "Last time Incident 1, " in bot.cards[-1].plain
    assert "What mended it: Rerun hourly." in bot.cards[-1].plain
    assert HEAD not in bot.cards[-1].mentions
