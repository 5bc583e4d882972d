import re
import shlex

from typer.testing import CliRunner

from bot.cli import app
from core.clock import system_clock
from incidents import wishes
from incidents.answers.agenda import agenda
from incidents.directory import AsWritten
from tests.support.ads import DEPUTY, LEAD, ON_CALL, STG, domain


def test_two_approvals_have_to_come_from_two_people_though_one_is_named_twice(broken):
    twice = [LEAD, "lead@example.com", ON_CALL]
    broken.start(domains={"ads": domain(approvers=twice, approvals_needed=2)})
    assert "Two different approvers have to approve" in broken.card.plain

    broken.click(LEAD)
    broken.click(LEAD)
    assert broken.airflow.triggered == []

    broken.click(DEPUTY)
    broken.rows.mend(STG)
    broken.end_run()
    assert all(f"by @{name}" in broken.receipts[0].plain for name in ("ads-lead", "deputy"))


def test_one_of_two_approvals_expires_like_none(broken):
    broken.start(domains={"ads": domain(approvers=[LEAD, DEPUTY], approvals_needed=2)})
    broken.click(LEAD)
    broken.wait(hours=2, minutes=1)

    broken.click(DEPUTY, "ask_again")
    broken.click(DEPUTY)

    assert broken.airflow.triggered == []


def test_a_domain_can_forbid_approving_ones_own_request(broken):
    broken.start(domains={"ads": domain(approvers=[LEAD, DEPUTY], self_approval=False)})
    broken.click(LEAD, "reject")
    broken.click(LEAD, "ask_again")

    broken.click(LEAD)
    assert "You asked for this, so someone else has to approve it. Ask @deputy" in broken.told(LEAD)

    broken.click(DEPUTY)
    assert len(broken.airflow.triggered) == 1


def test_a_request_made_over_mcp_is_its_askers_own_too(bot):
    bot.rows.load(STG)
    bot.start(domains={"ads": domain(approvers=[LEAD, DEPUTY], self_approval=False)})
    wishes.ask(bot.context, STG, "lead@example.com over MCP")
    bot.work()

    bot.click(LEAD)
    assert bot.airflow.triggered == []

    bot.click(DEPUTY)
    assert len(bot.airflow.triggered) == 1


def test_whoever_asked_over_mcp_is_not_offered_an_approval_that_would_be_refused(bot):
    bot.rows.load(STG)
    bot.start(domains={"ads": domain(approvers=[LEAD, DEPUTY], self_approval=False)})
    wishes.ask(bot.context, STG, f"{LEAD} over MCP")

    assert not agenda(bot.context, LEAD, AsWritten()).duties
    assert agenda(bot.context, DEPUTY, AsWritten()).duties


def test_an_operator_lists_what_waits_and_approves_exactly_that(bot):
    bot.clock.now = system_clock()  # The command line goes by the real one.
    bot.rows.load(STG, null_every=3)
    bot.start(domains={"ads": domain(host_approval=True)})

    def headwater(*words):
        return CliRunner().invoke(app, [*words, "--config", str(bot.folder / "headwater.yml")])

    listed = headwater("waiting").stdout
    assert "Step 1   Rerun `hourly`" in listed
    _, *offered = shlex.split(re.search(r"Approve +(.*)", listed)[1])

    assert headwater("approve", "1", "--as", LEAD, "--plan", "0000").exit_code != 0
    assert "takes it from here" in headwater(*offered).stdout
    assert headwater("waiting").stdout == "Nothing waits for an approval.\n"

    bot.wait(minutes=5)
    assert len(bot.airflow.triggered) == 1
    assert any("from the command line on the host" in each.plain for each in bot.thread)
