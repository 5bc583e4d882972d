"""A rerun that the orchestrator does in parts, as Airflow does around a task that it spares."""

from datetime import timedelta

import pytest

from tests.support.ads import FINANCE, HEAD, LEAD, STG, domain, table


@pytest.fixture
def halfway(bot):
    """Stopped once the first of two parts is done."""
    bot.airflow.add_dag("hourly", tasks={"first": ["export"], "export": ["second"]})
    bot.airflow.add_run("hourly", "success", bot.clock() - timedelta(minutes=5), bot.clock())
    bot.rows.load(STG, null_every=3)
    rerun = {"job": "hourly", "tasks": ["first", "second"], "deadline": "30m"}
    bot.start(tables={STG: table(rerun=rerun)}, admins=[HEAD])
    bot.click(LEAD)
    bot.command("stop")
    bot.airflow.work_off("hourly")
    bot.wait(minutes=2)
    return bot


def cleared(bot):
    return [task for _, tasks in bot.airflow.cleared for task in tasks]


def test_the_next_part_waits_out_a_stop_and_a_restart(halfway):
    halfway.start()
    assert cleared(halfway) == ["first"]

    halfway.command("resume", HEAD)
    halfway.wait(minutes=1)
    halfway.rows.mend(STG)
    halfway.airflow.work_off("hourly")
    halfway.wait(minutes=1)

    assert cleared(halfway) == ["first", "second"]
    assert len(halfway.receipts) == 1


def test_a_part_that_is_held_past_the_deadline_never_runs(halfway):
    halfway.wait(minutes=35)
    halfway.command("resume", HEAD)
    halfway.wait(minutes=2)

    assert cleared(halfway) == ["first"]
    assert any("held part-way" in reply.plain for reply in halfway.thread)


def test_a_freeze_that_begins_between_the_parts_asks_its_approver(halfway):
    close = {"approvers": FINANCE, "days_of_month": 12}
    halfway.start(domains={"ads": domain(freezes={"close": close})})
    halfway.command("resume", HEAD)
    halfway.wait(minutes=1)
    assert cleared(halfway) == ["first"]

    halfway.click(FINANCE, card=halfway.cards[0])
    halfway.wait(minutes=1)
    assert cleared(halfway) == ["first", "second"]
