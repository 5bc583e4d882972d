"""From an approved diff to its receipt. Merged is not deployed."""

import json
import subprocess

import pytest

from incidents.fixes.patch import Patch
from incidents.repairs import diffs
from tests.support.ads import BYSTANDER, HEAD, LEAD, NOT_NULL, choices, domain, table
from tests.support.github_repository import GitHubRepository

pytestmark = pytest.mark.slow

MODEL = """\
select
    id,
    cast(payload ->> 'item_id' as integer) as item,
    loaded_at
from {{ source('raw', 'events') }}
"""
EVENTS = """
    select n as id, timestamp '2025-03-12 11:59:00' - to_minutes(n) as loaded_at,
           json_object(case when n < 90 and n % 3 = 0 then 'itemId' else 'item_id' end, n % 7)
           as payload
    from range(600) as numbers(n)
"""


@pytest.fixture
def renamed(bot, workshop):
    """Call it, with more settings for the project, for a card that offers to read both keys."""

    def start(consumers=None, **project):
        workshop.source("events", EVENTS)
        workshop.model("clean", MODEL)
        workshop.build()
        dbt = [workshop.settings[0] | project]
        bot.start(dbt=dbt, tables={"clean": table(NOT_NULL)}, consumers=consumers or {})
        return bot

    return start


@pytest.fixture
def github():
    with GitHubRepository({"dbt/models/clean.sql": MODEL, "README.md": "Shop\n"}) as repository:
        repository.project = repository.settings | {"path": "dbt"}
        yield repository


def deploy(bot, workshop):
    diff = bot.incidents[0].request.plan.diff
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=workshop.folder, check=True)
    workshop.compile()
    bot.wait(seconds=20)


def reading(item):
    return MODEL.replace("payload ->> 'item_id'", item)


def said(bot):
    return "\n".join(reply.plain for reply in bot.thread)


def test_the_rerun_waits_until_the_manifest_shows_the_change(renamed, workshop):
    bot = renamed()
    assert "+    cast(coalesce(" in said(bot).lower()
    assert (
        "Proof The patched SQL, run read-only on the broken rows: 25% → 0% null" in bot.card.plain
    )

    bot.click(LEAD)
    bot.wait(minutes=5)
    assert bot.airflow.triggered == []

    deploy(bot, workshop)
    assert len(bot.airflow.triggered) == 1
    workshop.build()
    bot.end_run()
    [receipt] = bot.receipts
    assert "the production manifest shows the change" in receipt.plain
    assert "itemId" in receipt.plain


def test_approve_by_allows_for_deploying_and_says_when_a_job_has_never_been_timed(renamed):
    bot = renamed({"invoices": {"reads": "clean", "deadline": "0 14 * * *"}})

    assert "takes over 30m, so approve well before 2025-03-12 13:30 UTC" in bot.card.plain


def test_an_approver_can_say_that_it_is_live_and_nobody_else(renamed):
    bot = renamed()
    bot.click(LEAD)
    asking = bot.thread[-1]

    bot.click(BYSTANDER, "done", card=asking)
    bot.wait(seconds=20)
    assert bot.airflow.triggered == []

    bot.click(LEAD, "done", card=asking)
    bot.wait(seconds=20)
    assert len(bot.airflow.triggered) == 1
    assert "Step 1 is done, as reported by ads-lead" in said(bot)


def test_approval_opens_one_pull_request_although_a_reply_is_lost(renamed, github):
    bot = renamed(github=github.project)
    assert github.pulls == []
    github.loses_replies_to = ("POST", "pulls")

    bot.click(LEAD)
    bot.wait(minutes=1)

    [pull] = github.pulls
    files = github.files(pull["head"])
    assert "itemId" in files["dbt/models/clean.sql"]
    assert files["README.md"] == "Shop\n"
    assert github.files(pull["base"])["dbt/models/clean.sql"] == MODEL
    assert pull["html_url"] in bot.thread[-1].links

    pull |= {"state": "closed", "merged_at": "2025-03-12T12:01:00Z"}
    bot.wait(minutes=1)
    assert bot.airflow.triggered == []


def test_a_pull_request_that_is_closed_before_its_lost_reply_is_missed_is_not_opened_again(
    renamed, github
):
    bot = renamed(github=github.project)
    github.loses_replies_to = ("POST", "pulls")
    bot.click(LEAD)

    github.pulls[0]["state"] = "closed"
    bot.wait(minutes=1)
    assert len(github.pulls) == 1
    assert "closed without being merged" in said(bot)

    bot.click(LEAD, "ask_again")
    bot.click(LEAD)
    assert len(github.pulls) == 2


def test_one_that_is_deployed_by_then_is_on_the_receipt(renamed, workshop, github):
    bot = renamed(github=github.project)
    github.loses_replies_to = ("POST", "pulls")
    bot.click(LEAD)

    workshop.model("clean", github.files(github.pulls[0]["head"])["dbt/models/clean.sql"])
    workshop.compile()
    bot.start()
    bot.wait(minutes=1)
    workshop.build()
    bot.end_run()

    [receipt] = bot.receipts
    assert github.pulls[0]["html_url"] in receipt.links


def test_a_pull_request_that_is_closed_stops_the_plan_and_is_on_no_receipt(
    renamed, workshop, github
):
    bot = renamed(github=github.project)
    bot.click(LEAD)

    github.pulls[0]["state"] = "closed"
    bot.wait(seconds=20)

    assert "closed without being merged" in said(bot)
    assert choices(bot.card) == ["ask_again"]

    github.trees[0]["dbt/models/clean.sql"] = "select 1\n"  # So the diff is applied by hand.
    bot.click(LEAD, "ask_again")
    bot.click(LEAD)
    deploy(bot, workshop)
    workshop.build()
    bot.end_run()
    [receipt] = bot.receipts
    assert "pull request" not in receipt.plain


def test_where_the_diff_does_not_fit_the_repository_people_are_told(renamed, github):
    github.trees[0]["dbt/models/clean.sql"] = "select 1\n"
    bot = renamed(github=github.project)

    bot.click(LEAD)

    assert github.pulls == []
    assert "The diff does not fit models/clean.sql" in bot.thread[-1].plain


@pytest.mark.parametrize(
    ("merged", "reruns", "finding"),
    [
        (reading("coalesce(payload ->> 'itemId', payload ->> 'item_id')"), 1, "Proved again"),
        (reading("payload ->> 'itemId'"), 0, "as it was merged it does not prove out"),
        (f"{MODEL}where payload ->> 'item_id' is not null", 0, "would lose rows"),
    ],
)
def test_a_diff_that_reviewers_altered_is_proved_again(
    renamed, workshop, github, merged, reruns, finding
):
    bot = renamed(github=github.project)
    bot.click(LEAD)

    github.pulls[0] |= {"state": "closed", "merged_at": "2025-03-12T12:01:00Z"}
    workshop.model("clean", merged)
    workshop.compile()
    bot.wait(seconds=20)

    assert finding in said(bot)
    assert len(bot.airflow.triggered) == reruns


def test_an_unrelated_deployment_is_not_taken_for_the_fix(renamed, workshop):
    bot = renamed()
    bot.click(LEAD)

    workshop.model("clean", MODEL.replace("    id,", "    id,\n    1 as one,"))
    workshop.compile()
    bot.wait(minutes=1)

    assert said(bot).count("not so that it mends the data") == 1
    assert bot.airflow.triggered == []


def test_a_diff_that_nobody_merges_is_escalated(renamed):
    bot = renamed()
    bot.click(LEAD)

    bot.clock.now += bot.incidents[0].plan.steps[0].deadline
    bot.wait(seconds=20)

    assert HEAD in bot.thread[-1].mentions


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "select 1\n"),
        ("a\nb", "a\nc"),
        ("a\r\n-- b\r\n", "a\r\n++ b/c\r\n"),
        ("x\n" * 20, "y\n" + "x\n" * 20 + "z"),
    ],
)
def test_a_diff_is_read_back_as_it_was_written(old, new):
    [file] = diffs.parse(Patch("", {"models/a b.sql": (old, new)}, {}).diff)

    assert (file.path, file.apply(old)) == ("models/a b.sql", new)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"domains": {"ads": domain(autonomy="L1")}}, "no longer lets Headwater act"),
        ({"domains": {"ads": domain(approvers=[HEAD])}}, "have changed since it was approved"),
        ({"tables": {"clean": table(NOT_NULL, job="nightly")}}, "no longer the job"),
    ],
)
def test_authority_that_ends_while_the_merge_is_awaited_starts_no_rerun(
    renamed, workshop, change, reason
):
    bot = renamed()
    bot.click(LEAD)
    bot.start(**change)

    deploy(bot, workshop)
    bot.wait(minutes=1)

    assert bot.airflow.triggered == []
    assert reason in said(bot)


def test_a_job_that_stands_for_another_command_since_its_approval_is_not_run(renamed, workshop):
    def local(*command):
        return {"local": {"type": "command", "jobs": {"hourly": command}}}

    bot = renamed()
    bot.start(orchestrators=local("true"))
    bot.click(LEAD)
    bot.start(orchestrators=local("touch", str(bot.folder / "ran")))

    deploy(bot, workshop)
    bot.wait(minutes=1)

    assert "no longer the job that was approved" in said(bot)
    assert not (bot.folder / "ran").exists()


def test_without_compiled_sql_another_edit_does_not_hide_the_change_that_follows(renamed, workshop):
    def parse(code):
        manifest = workshop.folder / workshop.settings[0]["manifest"]
        whole = json.loads(manifest.read_text())
        [node] = (each for each in whole["nodes"].values() if each["name"] == "clean")
        node.update(raw_code=code, compiled_code=None)
        manifest.write_text(json.dumps(whole))
        bot.wait(seconds=20)

    bot = renamed()
    bot.click(LEAD)
    [change, *_] = diffs.parse(bot.incidents[0].request.plan.diff)
    parse(f"{MODEL}-- Tidied.")
    assert bot.airflow.triggered == []

    parse(f"{change.apply(MODEL)}-- Tidied.")
    assert len(bot.airflow.triggered) == 1
