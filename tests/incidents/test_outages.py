from datetime import timedelta

import pytest

from tests.support.ads import BYSTANDER, FRESH, HEAD, LEAD, domain, table

# Each table's job, and what it reads. `mart` is below two incidents, and belongs to only one.
TABLES = {
    "orders": ("orders", []),
    "clicks": ("events", []),
    "views": ("events", []),
    "users": ("users", []),
    "mart": ("marts", ["orders", "users"]),
    "ads": ("ads", []),
}


@pytest.fixture
def outage(bot):
    names = [f"analytics.{name}" for name in TABLES]
    bot.rows.create(*names)
    bot.rows.load(*names, hours_ago=(5, 4))
    for job, _ in TABLES.values():
        bot.airflow.add_dag(job)
        ended = bot.clock() - timedelta(hours=4)
        bot.airflow.add_run(job, "success", ended - timedelta(minutes=5), ended)
    tables = {
        f"analytics.{name}": table(FRESH, job=job, reads=[f"analytics.{r}" for r in reads])
        for name, (job, reads) in TABLES.items()
    }
    bot.start(tables=tables, dispatch={"concurrent_runs": 2})
    return bot


def recovery(bot):
    [card] = [each for each in bot.cards if "Recovery plan" in each.plain]
    return card


def active(bot):
    jobs = dict.fromkeys(job for job, _ in TABLES.values())
    return [job for job in jobs for run in bot.airflow.runs(job) if run["state"] == "queued"]


def run_them_all(bot, failing=()):
    """Returns the jobs in the order in which they ended."""
    ended = []
    while running := active(bot):
        assert len(running) <= 2
        job = running[0]
        if job not in failing:
            own = [f"analytics.{name}" for name, (its, _) in TABLES.items() if its == job]
            bot.rows.load(*own, hours_ago=(4, 0))
        bot.end_run("failed" if job in failing else "success", job)
        bot.wait(minutes=1)
        ended.append(job)
    return ended


def test_one_click_recovers_all_in_order_with_each_job_once_and_few_at_a_time(outage):
    assert "5 runs, upstream first and at most 2 at a time" in recovery(outage).plain
    assert "\n2. marts" in recovery(outage).plain
    incidents = len(outage.incidents)

    outage.click(BYSTANDER, card=recovery(outage))
    assert active(outage) == []

    outage.click(LEAD, card=recovery(outage))
    ended = run_them_all(outage)

    assert sorted(ended) == ["ads", "events", "marts", "orders", "users"]
    assert ended.index("marts") > max(ended.index("orders"), ended.index("users"))
    assert (len(outage.receipts), outage.incidents) == (incidents, [])
    assert f"{incidents} mended" in recovery(outage).plain


def test_a_failed_job_holds_back_only_what_reads_it(outage):
    outage.click(LEAD, card=recovery(outage))

    ended = run_them_all(outage, failing=["users"])

    assert sorted(ended) == ["ads", "events", "orders", "users"]


def test_the_shared_button_approves_only_the_plans_that_it_showed(outage):
    shown = recovery(outage)
    for action in ("reject", "ask_again"):
        outage.click(LEAD, action, next(c for c in outage.cards if "analytics.ads" in c.plain))

    outage.click(LEAD, card=shown)

    assert "ads" not in run_them_all(outage)
    assert "Approve all 1" in str(recovery(outage).blocks)


def test_approvals_that_a_long_stop_has_used_up_are_asked_for_again_with_one_click(outage):
    outage.command("stop")
    outage.click(LEAD, card=recovery(outage))
    outage.clock.advance(hours=3)
    outage.work()
    lapsed = recovery(outage)

    outage.click(LEAD, "ask_again", lapsed)
    assert f"Approve all {len(outage.incidents)}" in str(recovery(outage).blocks)

    outage.click(LEAD, "reject", recovery(outage))
    outage.start(domains={"ads": domain(autonomy="L1")}, admins=[HEAD])
    outage.command("resume", HEAD)
    assert not recovery(outage).buttons
