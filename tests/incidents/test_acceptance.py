import pytest

from core.errors import Mistake
from incidents import acceptance, checking, grouping
from incidents.directory import Refusal
from incidents.events import Excused
from incidents.stored import history, latest
from store.jobs import Queue
from tests.support.ads import BYSTANDER, DEPUTY, FCT, LEAD, NOT_NULL, RAW, STG, domain, table


def test_an_accepted_failure_is_quiet_until_worse_and_news_again_once_it_has_passed(broken):
    bot, card = broken, broken.card
    assert "Only an approver" in bot.command("accept all", BYSTANDER).plain
    assert "Accepted 1 failure" in bot.command("accept all", LEAD).plain

    assert "accepted as known, to alert if worse · by @ads-lead" in bot.card.plain
    assert len(bot.thread) == 1  # The evidence.
    assert "1 passing, 1 tolerated" in bot.command("status").plain
    bot.click(LEAD, card=card)
    assert bot.airflow.triggered == []
    assert "🟡 item is null" in bot.command(f"check {STG}").plain
    assert bot.incidents == []

    bot.rows.load(STG, null_every=1)
    bot.command(f"check {STG}")
    assert len(bot.cards) == 2

    bot.rows.mend(STG)
    bot.wait(minutes=15)
    assert bot.incidents == []
    bot.rows.load(STG, null_every=6)  # Less than what was accepted.
    bot.command(f"check {STG}")
    assert len(bot.incidents) == 1


def test_one_table_is_accepted_and_another_domains_symptom_stays_open(bot):
    bot.rows.load(STG, FCT, null_every=3)
    tables = {STG: table(domain="ads"), FCT: table(reads=[STG], domain="shop")}
    bot.start(tables=tables, domains={"ads": domain(), "shop": domain(approvers=[DEPUTY])})

    assert "Still open" in bot.command("accept all", LEAD).plain
    bot.wait(seconds=10)

    [incident] = bot.incidents
    assert (incident.subjects, incident.domain, incident.plan.domain) == ([FCT], "shop", "shop")
    assert "has no open failure" in bot.command(f"accept {STG}", DEPUTY).plain
    bot.command(f"accept #{incident.id}", DEPUTY)
    assert bot.incidents == []


def test_accepting_on_the_host_posts_nothing_and_outlasts_a_sweep_under_way(bot):
    bot.rows.load(STG, RAW, null_every=3)
    bot.slack.fail("chat.postMessage", times=None, status=503)
    bot.start(tables={STG: table(NOT_NULL), RAW: table(NOT_NULL)})
    context, under_way = bot.context, checking.check(bot.context, [STG])

    with pytest.raises(Mistake, match="has no checks"):
        acceptance.accept_existing(context, [STG, "nowhere"], "sam")
    with pytest.raises(Refusal, match="Incident 9 is not open"):
        acceptance.accept_existing(context, [STG, "9"], "sam")
    assert {each.subject for each in acceptance.accept_existing(context, [], "sam")} == {STG, RAW}
    with context.store.write() as tx:
        grouping.group(tx, context, latest.record(tx, under_way), {}, None)
        last = history.of(tx, 1)[-1].event
    bot.slack.mend()
    bot.clock.advance(minutes=5)
    bot.work(Queue.NOTICES)

    assert (bot.incidents, bot.cards) == ([], [])
    assert (type(last), last.by, last.on_host) == (Excused, "sam", True)
