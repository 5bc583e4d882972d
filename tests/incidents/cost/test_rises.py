import json
import re
import subprocess
import sys
from datetime import timedelta

import pytest

from core.clock import system_clock
from incidents.answers import spot_checks
from tests.support import ads, dbt_change
from tests.support.ads import FINANCE, LEAD, STG, choices
from tests.support.credits import POOL

USUAL = range(-28, -1)
CHEAP = "select id, sum(amount) as amount\nfrom {{ source('app', 'orders') }}\ngroup by id"
DEAR = CHEAP.replace("\ngroup", "\ncross join calendar\ngroup")
GB = 2**30


def said(bot):
    return "\n".join(reply.plain for reply in bot.thread)


def changed_today(account, before, after, *, until=3):
    """It costs ten times as much from tomorrow's run on, which the views have the day after."""
    account.runs(range(-28, 1), 2)
    account.runs(range(1, until), 20)
    account.runs(range(until, 6), 2)
    account.deploy(**before)
    bot = account.start()
    account.deploy(**after)
    bot.wait(days=2)
    return bot


def test_a_dear_change_is_named_reverted_and_verified_once_the_views_catch_up(account):
    bot = changed_today(account, {"totals": CHEAP}, {"totals": DEAR})
    assert "Credits of totals rose to 20 on 2025-03-13" in bot.card.plain
    assert "Since a change to totals, a run costs 20 credits, up from 2." in bot.card.plain
    assert choices(bot.card) == ["approve", "reject", "one_off", "new_normal"]
    [step] = bot.incidents[0].plan.steps
    assert "\n-cross join calendar\n" in step.diff
    assert FINANCE in str(bot.card.blocks)
    sql = bot.cause.evidence[0].sql
    assert all(line.strip() in said(bot) for line in sql.splitlines())
    rows = bot.context.tracer.views.snowflake.execute(sql).by_name()
    assert sorted(row["credits"] for row in rows) == [2, 20]

    assert "totals costs more than it did, in incident 1" in bot.command("why totals").plain
    assert "#1 totals credits · for" in bot.command("digest").plain

    bot.click(LEAD)
    account.deploy(totals=CHEAP)
    bot.wait(days=1)
    assert "waiting for the usage views" in bot.card.plain
    assert not bot.receipts

    bot.wait(days=1)
    [receipt] = bot.receipts
    assert "Credits of totals was 2 on 2025-03-15" in receipt.plain
    assert "Receipt: totals credits mended" in receipt.plain
    assert "Mended and verified: totals credits" in bot.card.plain
    assert not bot.airflow.runs("hourly")
    assert account.reads == 5  # One for each day, whatever was asked in it.


def test_a_revert_that_saves_nothing_gets_no_receipt_and_clears_the_change(account):
    bot = changed_today(account, {"totals": CHEAP}, {"totals": DEAR}, until=6)
    bot.click(LEAD)
    account.deploy(totals=CHEAP)
    bot.wait(days=3)
    assert "The change is live, but the credits are still up." in said(bot)
    assert (bot.cause.kind, bot.incidents[0].plan, bot.receipts) == ("unknown", None, [])
    assert "A code change: one was taken back, and the credits stayed up." in bot.cause.ruled_out


def test_a_new_comment_is_not_blamed(account):
    bot = changed_today(account, {"totals": CHEAP}, {"totals": f"-- By order.\n{CHEAP}"})
    assert bot.cause.kind == "unknown"


def test_a_macro_of_a_view_that_it_reads_is_named(account):
    def project(sql):
        macro = {
            "name": "spread",
            "package_name": "shop",
            "original_file_path": "macros/spread.sql",
        }
        macro["macro_sql"] = f"{{% macro spread() %}}{sql}{{% endmacro %}}"
        calls = {"macros": ["macro.shop.spread"], "config": {"materialized": "view"}}
        return {
            "macros": {"macro.shop.spread": macro},
            "base": dbt_change.model("{{ spread() }}", sql, **calls),
            "totals": "select * from {{ ref('base') }}",
        }

    bot = changed_today(account, project("select 1"), project("select 1 from calendar"))
    assert bot.cause.summary.startswith("Since a change to the macro `spread`, a run costs 20")


def test_a_new_materialization_is_named(account):
    before = dbt_change.model(CHEAP, config={"materialized": "incremental"})
    bot = changed_today(account, {"totals": before}, {"totals": CHEAP})
    assert "It is materialized as `table`, and was as `incremental`." in bot.cause.summary
    assert "approve" not in choices(bot.card)


@pytest.mark.parametrize(
    ("credits", "how", "kind", "summary"),
    [
        (2, {"each_day": 12}, "more_runs", "It had 12 runs in the day, up from 1."),
        (20, {"size": "2X-Large"}, "warehouse_change", "runs on TRANSFORMING (2X-Large), not"),
        (20, {"warehouse": POOL}, "routing", "runs on pool warehouses (Medium), not on TRANS"),
        (20, {"scanned": 90 * GB}, "more_data", "A run scans 90GB, up from 10GB"),
        (20, {"type": "CREATE_TABLE_AS_SELECT"}, "full_refresh", "fully refreshed 1 time that day"),
        (20, {}, "unknown", "Ruled out: a full refresh, another warehouse, more runs and more"),
    ],
)
def test_a_model_that_only_the_trail_knows_gets_its_cause(account, credits, how, kind, summary):
    account.runs(USUAL, 2, scanned=10 * GB)
    account.runs([-1], credits, **{"scanned": 10 * GB} | how)
    bot = account.start()
    assert (bot.cause.kind, choices(bot.card)) == (kind, ["one_off", "new_normal"])
    assert summary in bot.card.plain
    assert "in no manifest" in bot.cause.unchecked[0]
    assert len(bot.warehouse.run(bot.cause.evidence[0].sql)) == 2


def test_a_dear_run_elsewhere_beside_the_usual_one_is_not_taken_for_a_move(account):
    account.runs([*USUAL, -1], 2)
    account.runs([-1], 30, target="dev", warehouse="DEV")
    cause = account.start().cause
    assert (cause.kind, cause.summary) == (
        "more_runs",
        "Beside its usual runs it ran on `DEV` (`Medium`), in target `dev`, for 30 credits.",
    )
    assert not any(each.startswith("More runs") for each in cause.ruled_out)


def test_one_resized_warehouse_is_one_card_and_one_read(account):
    for model in ("a", "b", "c", "d", "e", "f"):
        account.runs(USUAL, 2, model)
        account.runs([-1], 16, model, size="X-Large")
    bot = account.start()
    assert re.search("Also failing [a-f] credits, [a-f] credits", bot.card.plain)
    bot.start()
    assert (len(bot.incidents[0].failing), account.reads) == (6, 1)


@pytest.mark.parametrize(("answer", "cards"), [("one_off", 2), ("new_normal", 1)])
def test_the_same_again_alerts_after_one_off_but_not_after_new_normal(account, answer, cards):
    account.runs(USUAL, 2)
    account.runs(range(-1, 3), 20)
    bot = account.start()
    bot.wait(days=1)
    bot.click(LEAD, answer)
    bot.wait(hours=12)
    assert not bot.incidents
    bot.wait(hours=12)
    assert len(bot.cards) == cards


def test_one_dear_day_recovers_by_itself(account):
    account.runs([*USUAL, 0], 2)
    account.runs([-1], 20)
    bot = account.start()
    bot.wait(days=1)
    assert "Recovered" in bot.card.plain


def test_it_stays_apart_from_the_data_and_wakes_nobody(account, pagerduty):
    account.runs(USUAL, 2, "stg")
    account.runs([-1], 20, "stg", size="X-Large")
    account.deploy(stg={"tags": ["critical"]} | dbt_change.model(CHEAP))
    account.bot.rows.load(STG)
    bot = account.start(
        tables={STG: ads.table()},
        domains={"ads": ads.domain(pagerduty=pagerduty.pager(severity="minor"))},
        consumers={"export": {"reads": [STG], "owner": FINANCE, "deadline": "0 13 * * *"}},
    )
    assert (pagerduty.requests, spot_checks.scores(bot.context, STG)[0].score) == ([], 100)
    assert "export" not in bot.card.plain + said(bot)
    assert "No table, model or consumer" in bot.command("explain credits:shop.stg").plain

    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=15)
    assert [each.subjects for each in bot.incidents] == [["credits:shop.stg"], [STG]]


def test_healthy_spending_a_fall_a_small_rise_and_an_unsettled_day_raise_nothing(account):
    for model, last in {"steady": 30, "cheaper": 1}.items():
        account.runs(USUAL, 30, model)
        account.runs([-1], last, model)
    account.runs(USUAL, 0.1, "small")
    account.runs([-1], 4, "small")
    account.runs([0], 500, "steady")
    account.runs([-1], 500, "steady", target="ci")
    account.runs([-2, -1], 500, "new")
    bot = account.start({"targets": "prod"})
    assert bot.cards == []
    assert (
        "credits of 4 models are traced up to 2025-03-11"
        in bot.command("check model_credits").plain
    )


def test_views_that_cannot_be_read_are_one_notice_and_no_incident(account):
    account.bot.start(tables={}, cost={"usage": "snowflake.nowhere"})
    assert "USAGE_VIEWER" in account.bot.card.plain
    assert (account.bot.incidents, account.reads) == ([], 1)


def test_taking_the_block_away_closes_the_incident(account):
    account.runs(USUAL, 2)
    account.runs([-1], 20)
    bot = account.start()
    bot.start(cost={"rises": "off"})
    assert "no longer watched" in bot.card.plain


def test_a_mute_holds_the_card_back_until_it_ends(account):
    account.runs(range(-28, 0), 2)
    account.runs([0, 1], 20)
    bot = account.start()
    bot.command("mute model_credits 30h", LEAD)
    bot.wait(days=1)
    assert not bot.incidents
    bot.wait(hours=12)
    assert bot.incidents[0].subject == "credits:shop.totals"


def test_the_command_line_reports_it(account):
    account.bot.clock.now = system_clock() - timedelta(days=1)
    account = type(account)(account.bot)
    account.runs(USUAL, 2)
    account.runs(range(-1, 2), 20, size="X-Large")
    account.start().stop()
    command = ["headwater", "check", "--json", "--dry-run"]
    ran = subprocess.run(command, cwd=account.bot.folder, capture_output=True, check=False)
    [incident] = json.loads(ran.stdout)["incidents"]
    assert (ran.returncode, incident["table"]) == (1, "credits:shop.totals")
    assert (incident["cause"]["kind"], incident["blast_radius"]) == ("warehouse_change", [])


def test_without_the_block_only_its_settings_and_a_record_are_imported():
    code = "import sys, bot.cli, bot.wiring, incidents.loop; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {each for each in modules if each.startswith(("incidents.cost.", "checks.credits."))}
    assert ours == {"incidents.cost.settings", "checks.credits.settings", "checks.credits.runs"}
