"""On real Postgres, where column privileges stand in for a masking policy."""

from tests.support.ads import FINANCE
from tests.support.crm import PEOPLE, statements


def open_to(crm, *roles):
    crm.run(f"GRANT USAGE ON SCHEMA crm TO PUBLIC; GRANT SELECT ON crm.people TO {','.join(roles)}")


def test_a_sensitive_column_is_hidden_from_all_but_the_listed_roles(crm):
    bot, support, partial = crm.bot, crm.role("support"), crm.role("partial")
    open_to(crm, "PUBLIC", crm.analyst)
    crm.run(f"GRANT SELECT (id, email) ON crm.people TO {partial}")
    crm.run(f"REVOKE SELECT ON crm.people FROM {crm.headwater}")
    bot.start(access={"masking": {"visible_to": support}, "every": "1d"})

    assert "Postgres has no masking policies" in bot.card.plain
    bot.click(FINANCE)
    asked = bot.thread[-1]
    bot.click(FINANCE, "done", asked)
    assert "email in the clear" in bot.thread[-1].plain
    crm.run(*statements(asked))
    bot.click(FINANCE, "done", asked)

    assert len(bot.receipts) == 1
    for role in (crm.analyst, partial):
        assert crm.can_read(role, columns="id, country")
        assert not crm.can_read(role, columns="email")
    assert all(map(crm.can_read, (support, crm.headwater, crm.owner)))

    bot.wait(days=1)
    assert len(bot.cards) == 1
    open_to(crm, crm.analyst)  # As dbt's grants would.
    bot.wait(days=1)
    assert len(bot.cards) == 2


def test_a_table_that_no_other_role_reads_gets_no_card(crm):
    crm.bot.start(access={})

    assert not crm.bot.cards


def test_names_can_be_added_and_ignored(crm):
    open_to(crm, crm.analyst)

    crm.bot.start(access={"masking": {"also": "COUNT*", "ignore": ["people.email", "orders.*"]}})

    assert "on them: country (listed as sensitive)." in crm.bot.card.plain


def test_the_owner_is_warned_of_what_the_table_feeds(crm):
    open_to(crm, crm.analyst)

    crm.bot.start(access={}, consumers={"mailer": {"reads": [PEOPLE]}})

    assert "It feeds mailer" in crm.bot.card.plain


def test_a_misspelt_role_is_reported_and_nothing_is_drafted(crm):
    open_to(crm, crm.analyst)

    crm.bot.start(access={"masking": {"visible_to": f"{crm.analyst}s"}})

    assert f"Did you mean {crm.analyst}?" in crm.bot.card.plain
    assert not statements(crm.bot.card)


def test_a_role_with_access_for_a_time_is_left_to_its_expiry(crm):
    crm.bot.start(access={"masking": {"every": "1h"}, "every": "1d"})
    crm.bot.command(f"access {PEOPLE} {crm.analyst} 1d a study")
    crm.bot.click(FINANCE)
    crm.run(statements(crm.bot.card)[0])

    crm.bot.wait(hours=1)

    assert "step 2 is due" in crm.bot.card.plain


def test_a_wide_tables_statement_is_shown_whole(crm):
    columns = ", ".join(f"ADD COLUMN a_rather_long_name_{n} int" for n in range(150))
    crm.run(f"ALTER TABLE crm.people {columns}")
    open_to(crm, crm.analyst)
    crm.bot.start(access={})

    crm.run("\n".join(statements(crm.bot.card)))

    assert crm.can_read(crm.analyst, columns="a_rather_long_name_149")
    assert not crm.can_read(crm.analyst)
