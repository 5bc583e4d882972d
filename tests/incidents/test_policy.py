"""A policy is named where it explains the failure, and not merely because it is there."""

import uuid
from datetime import timedelta

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from tests.support import ads
from tests.support.ads import RAW, STG
from tests.support.warehouses import run_all

ENOUGH = {"row_count": {"min": 80}}
STORED_RAW, STORED_STG = "PROD.ANALYTICS.RAW", "PROD.ANALYTICS.STG"
COPY = f"insert into {STG} select * from {RAW}"


def watch(bot, check, **more):
    bot.start(tables={STG: ads.table(check, **more)})
    return bot.cause


def three_days(bot, table=STG, today=100, **more):
    bot.rows.load(table, hours_ago=(72, 24), rows=200)
    bot.rows.load(table, hours_ago=(24, 0), rows=today, **more)


def said(lines):
    return " ".join(lines)


@pytest.fixture
def postgres(on_call, postgres_warehouse):
    """Headwater logs in with a role that may only read, and so is subject to policies."""
    bot = on_call(postgres_warehouse)
    bot.role = f"reader_{uuid.uuid4().hex[:6]}"
    grants = ["usage on schema analytics", "select on all tables in schema analytics"]
    postgres_warehouse.run(f"create role {bot.role} login")
    run_all(postgres_warehouse, [f"grant {each} to {bot.role}" for each in grants])
    url = make_conninfo(postgres_warehouse.url, user=bot.role)
    bot.config["warehouses"] = {"main": {"type": "postgres", "url": url}}
    return bot


def secure(bot, lets_through, table=STG):
    policy = [f"create policy tenant on {table} using ({lets_through})"] if lets_through else []
    run_all(bot.warehouse, [f"alter table {table} enable row level security", *policy])
    bot.warehouse.run(f"analyze {table}")


def test_row_security_that_thins_old_and_new_rows_alike_is_named_with_no_rerun(postgres):
    three_days(postgres)
    secure(postgres, "id % 2 = 0")
    cause = watch(postgres, ENOUGH)

    assert (cause.kind, cause.table) == ("policy", STG)
    assert f"`{postgres.role}` sees 150 of about 300" in cause.summary
    assert "No rerun" in postgres.card.plain
    assert "to look at the policy tenant" in postgres.card.plain
    assert "approve" not in postgres.card.buttons
    assert "% 2" not in said(each.plain for each in [postgres.card, *postgres.thread])
    assert all(postgres.warehouse.run(each.sql) for each in cause.evidence if each.sql)


@pytest.mark.parametrize("lets_through", [None, "loaded_at < '2025-03-11'"])
def test_row_security_that_hides_the_newest_rows_only_looks_stale(postgres, lets_through):
    three_days(postgres)
    secure(postgres, lets_through)

    assert watch(postgres, ads.FRESH).kind == "policy"


@pytest.mark.parametrize("lets_through", ["id % 2 = 0", "loaded_at > '2025-03-10'"])
def test_a_load_that_stopped_is_not_blamed_on_row_security(postgres, lets_through):
    postgres.rows.load(STG, hours_ago=(72, 6), rows=300)
    secure(postgres, lets_through)
    cause = watch(postgres, ads.FRESH)

    assert cause.kind != "policy"
    assert "`tenant`" in said(cause.unchecked)


def test_row_security_is_ruled_out_where_only_recent_rows_are_lacking(postgres):
    three_days(postgres, today=40)
    secure(postgres, "id % 10 > 0")
    cause = watch(postgres, ENOUGH)

    assert cause.kind != "policy"
    assert "only recent rows are lacking" in said(cause.ruled_out)


def test_row_security_from_which_the_role_is_exempt_is_ruled_out(postgres):
    three_days(postgres, today=40)
    secure(postgres, "false")
    postgres.warehouse.run(f"alter role {postgres.role} bypassrls")

    assert "hides no rows" in said(watch(postgres, ENOUGH).ruled_out)


def test_a_load_that_the_statistics_count_twice_is_not_taken_for_hidden_rows(postgres):
    with psycopg.connect(postgres.warehouse.url, autocommit=True) as loader:
        loader.execute(f"select count(*) from {STG}")
        loader.execute(f"insert into {STG} (id) select generate_series(1, 50)")
        loader.execute(f"analyze {STG}")
    postgres.warehouse.run(f"alter table {STG} enable row level security")
    postgres.warehouse.run(f"create policy everyone on {STG} using (true)")

    assert "hides no rows" in said(watch(postgres, ENOUGH, window=None).ruled_out)


def test_a_short_reload_under_an_older_policy_is_not_blamed_on_it(postgres):
    secure(postgres, "id % 2 = 0")
    postgres.rows.load(STG, rows=100)
    postgres.warehouse.run(f"analyze {STG}")

    assert watch(postgres, ENOUGH, window=None).kind != "policy"


def test_row_security_above_the_failing_table_is_its_origin(postgres):
    postgres.rows.load(RAW, rows=100)
    secure(postgres, "id % 2 = 0", RAW)
    postgres.warehouse.run(f"{COPY} where id % 2 = 0")
    cause = watch(postgres, ENOUGH, window=None, reads=[RAW])

    assert (cause.kind, cause.table) == ("policy", RAW)


class TestOnSnowflake:
    @pytest.fixture
    def bot(self, on_call, snowflake_warehouse):
        bot = on_call(snowflake_warehouse)
        bot.policies = snowflake_warehouse.server.policies
        bot.long_ago = bot.clock() - timedelta(days=90)
        return bot

    def test_a_mask_that_blanks_the_column_is_named_with_its_owner(self, bot):
        three_days(bot)
        bot.policies.mask("PII", STORED_STG, "ITEM", bot.clock())
        cause = watch(bot, ads.NOT_NULL)

        assert (cause.kind, cause.table) == ("policy", STG)
        assert "No rerun" in bot.card.plain
        assert "SECURITY, to look at PROD.GOVERNANCE.PII" in bot.card.plain

    @pytest.mark.parametrize("by_tag", [False, True])
    def test_a_mask_is_found_by_a_role_that_may_not_apply_policies(self, bot, by_tag):
        three_days(bot)
        bot.policies.may_apply, bot.policies.may_see_account_usage = False, by_tag
        bot.policies.mask("PII", STORED_STG, "ITEM", bot.clock(), by_tag=by_tag)

        assert "`PROD.GOVERNANCE.PII` hides `ITEM`" in watch(bot, ads.NOT_NULL).summary

    def test_a_mask_beneath_a_view_is_its_origin(self, bot):
        three_days(bot, RAW)
        run_all(bot.warehouse, [f"drop table {STG}", f"create view {STG} as select * from {RAW}"])
        bot.policies.mask("PII", STORED_RAW, "ITEM", bot.long_ago)
        cause = watch(bot, ads.NOT_NULL, reads=[RAW])

        assert (cause.kind, cause.table) == ("policy", RAW)

    @pytest.mark.parametrize("is_new", [True, False])
    def test_a_mask_above_explains_recent_nulls_only_if_it_is_new(self, bot, is_new):
        three_days(bot, RAW)
        bot.rows.load(STG, hours_ago=(72, 6), rows=200)
        bot.rows.load(STG, hours_ago=(3, 0), null_every=1)
        created = bot.clock() - timedelta(hours=4) if is_new else bot.long_ago
        bot.policies.mask("PII", STORED_RAW, "ITEM", created)

        cause = watch(bot, ads.NOT_NULL, reads=[RAW])
        assert (cause.kind == "policy") is is_new

    @pytest.mark.parametrize(
        ("column", "reason"), [("ID", "masks another column"), ("ITEM", "only recent rows")]
    )
    def test_a_mask_that_does_not_fit_the_nulls_is_ruled_out(self, bot, column, reason):
        three_days(bot, null_every=2)
        bot.policies.mask("PII", STORED_STG, column, bot.long_ago, hides=False)
        cause = watch(bot, ads.NOT_NULL)

        assert cause.kind != "policy"
        assert reason in said(cause.ruled_out)

    @pytest.mark.parametrize("is_listed", [True, False])
    def test_a_row_access_policy_shows_in_the_count_even_if_it_is_not_listed(self, bot, is_listed):
        three_days(bot)
        bot.policies.may_apply = bot.policies.may_see_account_usage = is_listed
        bot.policies.restrict("REGION", STORED_STG, "id % 2 = 0", bot.clock())
        cause = watch(bot, ENOUGH)

        assert "`HEADWATER` sees 150 of about 300" in cause.summary
        assert ("REGION" in cause.summary) is is_listed
