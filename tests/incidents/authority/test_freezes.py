from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from incidents.authority.freezes import Freeze
from incidents.settings import Domain
from tests.support.ads import DEPUTY, FINANCE, LEAD, STG, domain

BERLIN = ZoneInfo("Europe/Berlin")
CLOSE = {"approvers": [FINANCE], "days_of_month": [12]}  # The fake clock starts on the 12th.


@pytest.mark.parametrize(
    ("when", "moment", "holds"),
    [
        ({"days_of_month": [-2, "last", 1]}, "2028-02-28T12:00Z", True),
        ({"days_of_month": [-2, "last", 1]}, "2028-02-27T22:59Z", False),
        ({"days_of_month": [-2, "last", 1]}, "2028-02-27T23:00Z", True),
        ({"days_of_month": 1}, "2028-03-01T23:00Z", False),
        ({"from": "2026-12-24", "until": "2027-01-02"}, "2027-01-02T22:59Z", True),
        ({"from": "2026-12-24", "until": "2027-01-02"}, "2027-01-02T23:00Z", False),
        ({"from": "2026-12-24 18:00", "until": "2026-12-24"}, "2026-12-24T16:59Z", False),
        ({"from": "2026-12-24 18:00", "until": "2026-12-24"}, "2026-12-24T17:00Z", True),
    ],
)
def test_a_freeze_goes_by_the_domains_own_calendar(when, moment, holds):
    freeze = Freeze.model_validate({"approvers": FINANCE} | when)

    assert freeze.holds(datetime.fromisoformat(moment), BERLIN) is holds


@pytest.mark.parametrize(
    ("freeze", "message"),
    [
        ({"approvers": FINANCE}, "needs `days_of_month`, or both"),
        (CLOSE | {"days_of_month": [0]}, "`0` is not a day of the month"),
        (CLOSE | {"from": "1/12/2026"}, "Write `2026-01-12` or `2026-12-01`"),
        (CLOSE | {"from": "2026-12-24", "until": "2026-12-01"}, "ends before it begins"),
        (CLOSE | {"approvers": [LEAD]}, "needs a second person"),
    ],
)
def test_a_freeze_that_could_not_work_is_refused(freeze, message):
    with pytest.raises(ValidationError, match=message):
        Domain.model_validate(domain(freezes={"close": freeze}))


@pytest.mark.parametrize("order", [(LEAD, FINANCE), (FINANCE, LEAD)])
def test_in_a_freeze_a_rerun_needs_the_extra_approver_too(broken, order):
    broken.start(domains={"ads": domain(freezes={"month-end close": CLOSE})})
    assert "During month-end close, @finance has to approve too" in broken.card.plain

    broken.click(order[0])
    broken.click(order[0])
    broken.wait(minutes=1)
    assert broken.airflow.triggered == []
    assert "waits for others" in broken.told(order[0])

    broken.click(order[1])
    broken.wait(minutes=1)
    broken.rows.mend(STG)
    broken.end_run()
    assert len(broken.airflow.triggered) == 1
    assert "by @finance for month-end close" in broken.receipts[0].plain


def test_one_person_cannot_fill_both_roles(broken):
    both = CLOSE | {"approvers": [LEAD, FINANCE]}
    broken.start(domains={"ads": domain(approvers=[LEAD, DEPUTY], freezes={"close": both})})

    for _ in range(3):
        broken.click(LEAD)
    assert broken.airflow.triggered == []

    broken.click(DEPUTY)
    assert len(broken.airflow.triggered) == 1


def test_a_freeze_that_begins_after_the_approval_still_holds_the_run(broken):
    soon = {"approvers": [FINANCE], "from": "2025-03-12 12:03", "until": "2025-03-13"}
    broken.start(domains={"ads": domain(freezes={"audit": soon})})
    broken.airflow.add_run("hourly", "running", broken.clock())
    broken.click(LEAD)
    broken.wait(minutes=4)
    broken.end_run()

    assert broken.airflow.triggered == []
    assert broken.thread[-1].mentions == {FINANCE}

    broken.click(FINANCE, "reject")
    broken.wait(minutes=1)
    assert broken.airflow.triggered == []
    assert "ask_again" in broken.card.buttons


def test_a_freeze_has_no_say_over_a_plan_whose_last_run_has_begun(broken):
    waiting = broken.card
    broken.click(LEAD)
    broken.start(domains={"ads": domain(freezes={"close": CLOSE})})

    broken.click(FINANCE, "reject", waiting)
    broken.command("stop")  # It brings the card up to date.

    assert "is running" in broken.cards[0].plain
    assert not broken.cards[0].buttons
