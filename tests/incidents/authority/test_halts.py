import pytest
from typer.testing import CliRunner

from bot.cli import app
from store.jobs import Queue
from tests.support.ads import BYSTANDER, FCT, HEAD, LEAD, STG, table


@pytest.fixture
def bot(bot):
    bot.config["admins"] = [HEAD]
    return bot


def test_a_stop_holds_queued_work_through_a_restart_until_an_admin_resumes(broken):
    card = broken.card
    broken.slack.click(LEAD, card, "approve")
    broken.slack.command(BYSTANDER, card.channel, "stop the warehouse is on fire")
    broken.work(Queue.DECISIONS)
    broken.start()
    broken.wait(minutes=5)

    assert broken.airflow.triggered == []
    assert "Stopped by bystander: the warehouse is on fire" in broken.cards[1].plain
    assert "held since Headwater is stopped" in broken.cards[0].plain
    assert "Stopped by" in broken.command("status").plain
    assert "Only an admin can resume. Ask @data-head" in broken.command("resume", LEAD).plain

    broken.command("resume", HEAD)
    broken.wait(minutes=1)
    assert len(broken.airflow.triggered) == 1


def test_checks_go_on_during_a_stop(bot):
    bot.rows.load(STG, FCT)
    bot.start(tables={STG: table(), FCT: table(job="daily")})
    bot.command("stop")

    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=15)

    assert "item is null" in bot.cards[-1].plain
    assert "Stopped by" in bot.cards[-1].plain


def test_an_approval_does_not_outlast_a_long_stop(broken):
    broken.command("stop")
    broken.click(LEAD, card=broken.cards[0])
    broken.rows.load(STG, hours_ago=(0, -2))
    broken.clock.advance(hours=2, minutes=1)
    broken.work()

    broken.command("resume", HEAD)
    broken.wait(minutes=15)

    assert broken.airflow.triggered == []
    assert "ask_again" in broken.cards[0].buttons


def test_an_order_that_never_arrived_is_not_sent_again_during_a_stop(broken):
    broken.airflow.drop_next_trigger()
    broken.click(LEAD)
    broken.command("stop")
    broken.wait(minutes=2)
    assert broken.airflow.triggered == []

    broken.command("resume", HEAD)
    broken.wait(minutes=1)
    assert len(broken.airflow.triggered) == 1


def test_an_operator_can_stop_from_the_host(broken):
    config = str(broken.folder / "headwater.yml")

    assert CliRunner().invoke(app, ["stop", "Slack is down", "--config", config]).exit_code == 0

    broken.click(LEAD, card=broken.cards[0])
    assert broken.airflow.triggered == []
    assert "on the host: Slack is down" in broken.command("status").plain


def test_asking_the_bot_to_stop_paging_halts_nothing(broken):
    broken.slack.mention(LEAD, broken.card, "stop paging me")
    broken.work()

    assert "say snooze 2h" in broken.thread[-1].plain
    broken.click(LEAD)
    assert len(broken.airflow.triggered) == 1
