"""Through the real connector, against the stand-in."""

import pytest

from tests.support.ads import LEAD
from tests.support.crm import statements
from tests.support.snowflake_grants import Grants
from tests.support.warehouses import FAR_OFF

TABLE = {"every": "1w", "checks": [{"row_count": {"min": 0}}]}
ASK = "access analytics.people analyst 2h a study"


@pytest.fixture
def bot(on_call, snowflake_warehouse):
    bot = on_call(snowflake_warehouse)
    bot.warehouse.run("CREATE TABLE analytics.people (id int, email text, phone text, dob date)")
    bot.config |= {
        "tables": {"analytics.people": TABLE},
        "access": {"masking": False, "every": "1d"},
    }
    return bot


@pytest.fixture
def account(bot):
    return Grants(bot.warehouse.server, "ANALYST", "TEAM", "Support")


def carry_out(bot, account):
    asked = [reply for reply in bot.thread if "done" in reply.buttons][-1]
    account.run(*statements(asked))
    bot.click(LEAD, "done", asked)


def lend(bot, account):
    bot.start()
    bot.command(ASK)
    bot.click(LEAD)
    carry_out(bot, account)


def test_a_grant_holds_only_what_the_role_lacks_and_its_revoke_takes_only_that(bot, account):
    account.run(
        "GRANT USAGE ON ROLE team TO ROLE analyst; GRANT USAGE ON DATABASE prod TO ROLE team"
    )
    account.run("GRANT SELECT ON TABLE prod.analytics.people TO USER analyst")
    before = set(account.grants)

    lend(bot, account)
    assert statements(bot.card)[0] == (
        'GRANT USAGE ON SCHEMA "PROD"."ANALYTICS" TO ROLE "ANALYST";\n'
        'GRANT SELECT ON TABLE "PROD"."ANALYTICS"."PEOPLE" TO ROLE "ANALYST";'
    )
    assert "step 2 is due" in bot.card.plain
    bot.wait(hours=2)
    carry_out(bot, account)

    assert account.grants == before
    assert len(bot.receipts) == 1
    assert all(
        sql.startswith(("SHOW", "SELECT", "DESC")) for sql in bot.warehouse.server.statements
    )


def test_a_view_is_granted_as_a_view(bot, account):
    bot.warehouse.run("CREATE VIEW analytics.names AS SELECT id FROM analytics.people")
    bot.start(tables={"analytics.names": TABLE})

    bot.command('access names "Support" 2h a study')

    assert 'ON VIEW "PROD"."ANALYTICS"."NAMES" TO ROLE "Support";' in statements(bot.card)[0]


def test_a_role_can_already_read_through_a_database_role(bot, account):
    account.run(
        "GRANT USAGE ON ROLE team TO ROLE analyst; GRANT USAGE ON DATABASE prod TO ROLE public;"
        "GRANT USAGE ON DATABASE ROLE prod.reader TO ROLE team;"
        "GRANT USAGE ON SCHEMA prod.analytics TO DATABASE ROLE prod.reader;"
        "GRANT SELECT ON TABLE prod.analytics.people TO DATABASE ROLE prod.reader"
    )
    bot.start()

    assert "can already read analytics.people, through PROD.READER" in bot.command(ASK).plain


def test_the_owner_is_told_when_the_roles_hierarchy_is_out_of_sight(bot, account):
    account.unseen.add("ANALYST")

    lend(bot, account)

    assert "cannot see all that ANALYST inherits" in bot.card.plain
    assert "step 2 is due" in bot.card.plain


@pytest.mark.parametrize("hidden", ["the table", "the grants of others"])
def test_a_grant_that_is_out_of_sight_is_not_revoked(bot, account, hidden):
    lend(bot, account)

    account.unseen = {"PEOPLE"} if hidden == "the table" else set()
    account.shows_only_its_own = not account.unseen
    bot.wait(hours=2)

    assert not bot.receipts
    assert "cannot tell whether this is revoked" in bot.thread[-2].plain
    assert "REVOKE SELECT" in bot.thread[-1].plain
    bot.command("resolve 1 the table was dropped", LEAD)
    assert "closed by" in bot.card.plain


def test_unmasked_columns_get_one_policy_for_each_type(bot, account):
    bot.warehouse.run("ALTER TABLE analytics.people ADD COLUMN ssn text")
    bot.warehouse.server.policies.mask("PII", "PROD.ANALYTICS.PEOPLE", "SSN", FAR_OFF, by_tag=True)
    bot.start(access={"masking": {"visible_to": "support", "policy_schema": "prod.governance"}})
    assert "SSN" not in bot.card.plain

    bot.click(LEAD)
    assert not bot.receipts
    carry_out(bot, account)

    body = (
        "CASE WHEN IS_ROLE_IN_SESSION('HEADWATER') OR IS_ROLE_IN_SESSION('Support') "
        "OR IS_ROLE_IN_SESSION('TRANSFORMER') THEN val END"
    )
    assert sorted(account.policies.values()) == [("DATE", body), ("TEXT", body)]
    assert {name[:2] for name in account.policies} == {("PROD", "GOVERNANCE")}
    assert len(bot.receipts) == 1
