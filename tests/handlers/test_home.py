from dataclasses import replace

import pytest
from msgspec import structs

from handlers.views import home as home_view
from incidents.answers.agenda import Duty, Mended, agenda
from incidents.attention.severity import Severity
from incidents.model import Attention
from tests.support.ads import (
    BYSTANDER,
    DEPUTY,
    FCT,
    FINANCE,
    LEAD,
    ON_CALL,
    OTHER_CHANNEL,
    OUTSIDER,
    STG,
    domain,
    table,
)
from tests.support.views import home, opened, part, submit

WAITING = "Waiting for you"


def waits_for(bot):
    return [user for user in (LEAD, DEPUTY, FINANCE) if "approve" in home(bot, user).buttons]


@pytest.mark.slow
def test_an_approver_decides_from_home_and_later_finds_the_receipt_there(broken):
    assert part(home(broken, BYSTANDER), WAITING) == "\nNothing."
    tab = home(broken, LEAD)
    assert "Plan Rerun hourly. This is a guess" in part(tab, WAITING)
    assert tab.links == {
        f"{broken.slack.page_url}archives/C0ADSONCALL/p{broken.card.ts.replace('.', '')}"
    }

    broken.click(LEAD, "approve", tab)
    assert len(broken.airflow.triggered) == 1
    assert part(broken.slack.home(LEAD), WAITING) == "\nNothing."

    broken.click(LEAD, "approve", tab)
    assert broken.slack.home(LEAD).plain.startswith("⚠️ This plan has already been approved")

    broken.rows.mend(STG)
    broken.end_run()
    broken.click(LEAD, "refresh", tab)
    assert "Incident 1 analytics.stg verified in" in part(broken.slack.home(LEAD), "receipts")


@pytest.mark.slow
def test_a_request_waits_for_a_groups_members_and_a_freezes_approvers_until_each_answers(broken):
    freezes = {"close": {"approvers": [FINANCE], "days_of_month": [12]}}
    broken.start(domains={"ads": domain(approvers=[ON_CALL], freezes=freezes)})
    broken.wait(minutes=15)

    assert waits_for(broken) == [DEPUTY, FINANCE]
    broken.click(DEPUTY, "approve", home(broken, DEPUTY))
    assert waits_for(broken) == [FINANCE]
    broken.click(FINANCE, "approve", home(broken, FINANCE))
    broken.wait(minutes=1)
    assert (waits_for(broken), len(broken.airflow.triggered)) == ([], 1)


@pytest.mark.slow
def test_home_does_not_say_that_nothing_waits_when_a_group_cannot_be_looked_up(broken):
    broken.start(domains={"ads": domain(approvers=[ON_CALL])})
    broken.slack.fail("usergroups.users.list", times=None, status=503)

    assert "more may be waiting" in part(home(broken, DEPUTY), WAITING)


@pytest.mark.slow
def test_an_incident_that_is_assigned_from_home_waits_on_its_holders(broken):
    broken.click(LEAD, "more", home(broken, LEAD), choice="Assign…")
    submit(broken, opened(broken, LEAD, "Assign"), answer=DEPUTY)
    assert "assigned to @deputy" in part(broken.slack.home(LEAD), "Open incidents")

    broken.click(DEPUTY, "acknowledge", home(broken, DEPUTY))
    assert "@deputy has it" in part(broken.slack.home(DEPUTY), WAITING)


@pytest.mark.slow
def test_a_rerun_that_was_asked_for_waits_for_its_approver_but_is_no_incident(bot):
    bot.rows.load(STG, FCT)
    bot.start(tables={STG: table(), FCT: table(job=None, reads=[STG])})
    bot.command(f"rerun {STG}")

    tab = home(bot, LEAD)
    bot.click(LEAD, "review", tab)
    modal = opened(bot, LEAD, "Request 1")

    assert "Request 1 · ads · asked for by @bystander" in part(tab, WAITING)
    assert part(tab, "Open incidents") == "\nNone."
    assert f"• {FCT}" in modal.plain
    submit(bot, modal)
    assert len(bot.airflow.triggered) == 1


@pytest.mark.slow
def test_a_request_does_not_wait_for_who_may_not_approve_it_or_has_already(bot):
    bot.rows.load(STG)
    strict = domain(approvers=[LEAD, DEPUTY, FINANCE], self_approval=False, approvals_needed=2)
    bot.start(domains={"ads": strict})
    bot.command(f"rerun {STG}", LEAD)
    assert waits_for(bot) == [DEPUTY, FINANCE]

    bot.click(DEPUTY, "approve", home(bot, DEPUTY))

    assert waits_for(bot) == [FINANCE]


@pytest.mark.slow
def test_a_domain_that_cannot_be_checked_is_unknown_and_a_stop_is_shown(bot):
    bot.rows.load(STG)
    others = domain(channel=OTHER_CHANNEL)
    bot.start(
        admins=[LEAD],
        domains={"ads": domain(), "shop": others, "idle": others | {"autonomy": "L0"}},
        tables={
            STG: table(domain="ads"),
            "analytics.unseen": table(domain="shop"),
            FCT: table(domain="idle"),
        },
    )
    bot.command("stop a migration", LEAD)

    tab = home(bot, BYSTANDER)

    assert tab.plain.startswith("⏸️ Stopped by @ads-lead: a migration")
    assert part(tab, "Health").splitlines()[1::2] == [
        "⚠️ shop (L2) unknown since 2025-03-12 12:00 UTC",
        "⚪ idle (L0) not known to be healthy",
        "🟢 ads (L2) healthy",
    ]


@pytest.mark.slow
def test_someone_from_another_workspace_has_an_empty_home(broken):
    assert home(broken, OUTSIDER).plain == "Headwater answers only members of its own workspace."


@pytest.mark.slow
def test_two_hundred_incidents_in_forty_domains_fit_and_the_rest_is_counted(broken):
    one = agenda(broken.context, LEAD, broken.desk.directory)
    [incident], grave = one.open, Attention(Severity.MAJOR)
    many = [structs.replace(incident, id=n, attention=grave) for n in range(30)]
    many += [structs.replace(incident, id=n) for n in range(30, 200)]
    broken.command(f"mute {STG} for 1h", LEAD)
    broken.command("stop", LEAD)
    full = replace(
        agenda(broken.context, LEAD, broken.desk.directory),
        open=many,
        duties=[Duty(each, incident.request, None) for each in many],
        is_complete=False,
        domains=[*one.domains] * 40,
        mended=[Mended(incident, False)] * 5,
    )

    view = home_view.render(full, "Too late.", lambda _: None, broken.desk.mention)
    broken.desk.slack.publish_home(LEAD, view)

    assert "…and 175 more: 5 major, 170 minor" in broken.slack.home(LEAD).plain
