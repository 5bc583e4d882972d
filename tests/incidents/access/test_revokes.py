"""On real Postgres: all that can happen between a request and its receipt."""

import pytest

from tests.support.ads import BYSTANDER, FINANCE, HEAD, LEAD, domain
from tests.support.crm import (
    ORDERS,
    PEOPLE,
    ask,
    carry_out,
    last_asked,
    lend,
    replies,
    said,
    statements,
)


def test_a_revoke_is_chased_until_the_catalog_shows_all_of_it(crm):
    crm.bot.start(access={"masking": "off", "every": "1d", "chase_every": "1h"})
    card = lend(crm)

    for _ in range(4):
        crm.bot.wait(hours=1)
    chases = said(crm, card, "has waited for over 1h")
    assert len(chases) == 2
    assert HEAD in chases[0].text

    crm.run(f"REVOKE SELECT ON crm.people FROM {crm.analyst}")
    crm.bot.click(FINANCE, "done", last_asked(crm, card))
    assert "still has USAGE" in replies(crm, card)[-1].plain
    assert statements(last_asked(crm, card)) == [
        f'REVOKE USAGE ON SCHEMA "crm" FROM "{crm.analyst}";'
    ]
    crm.run(*statements(last_asked(crm, card)))
    crm.bot.wait(hours=1)
    assert crm.bot.receipts


def test_the_revoke_leaves_the_schema_and_the_columns_that_the_role_had_before(crm):
    crm.run(f"GRANT USAGE ON SCHEMA crm TO {crm.analyst}")
    crm.run(f"GRANT SELECT (id, country) ON crm.people TO {crm.analyst}")
    before = crm.grants
    crm.bot.start()
    card = lend(crm)
    assert crm.can_read(crm.analyst)

    crm.bot.wait(hours=2)
    carry_out(crm, card)

    assert crm.grants == before
    assert crm.bot.receipts


@pytest.mark.parametrize(("first", "second"), [("1h", "2h"), ("2h", "1h"), ("1h", "1h")])
def test_the_last_of_two_grants_in_a_schema_takes_its_usage_away(crm, first, second):
    before = crm.grants
    crm.bot.start()
    loans = [
        (first, lend(crm, duration=first), FINANCE, PEOPLE),
        (second, lend(crm, ORDERS, LEAD, duration=second), LEAD, ORDERS),
    ]

    for now in ("1h", "2h"):
        crm.bot.wait(hours=1)
        for duration, card, owner, _ in loans:
            if duration == now:
                carry_out(crm, card, owner)
        for duration, *_, table in loans:
            assert crm.can_read(crm.analyst, table) == (duration > now)

    assert crm.grants == before
    assert len(crm.bot.receipts) == 2


def test_usage_stays_for_a_grant_that_was_made_by_hand_meanwhile(crm):
    crm.bot.start()
    card = lend(crm)
    crm.run(f"GRANT SELECT ON crm.orders TO {crm.analyst}")

    crm.bot.wait(hours=2)
    carry_out(crm, card)

    assert crm.can_read(crm.analyst, ORDERS)
    assert not crm.can_read(crm.analyst)
    assert "stays, since the role needs it for crm.orders" in crm.bot.receipts[0].plain


def test_the_owner_is_told_what_else_usage_opens_and_it_is_closed_again(crm):
    crm.run("GRANT SELECT ON crm.orders TO PUBLIC")
    crm.bot.start()
    card = lend(crm)
    assert "may also open crm.orders" in card.plain

    crm.bot.wait(hours=2)
    carry_out(crm, card)

    assert not crm.can_read(crm.analyst, ORDERS)


def test_an_early_revoke_gets_its_receipt(crm):
    crm.bot.start()
    card = lend(crm, duration="3d")

    crm.run(statements(card)[1])
    crm.bot.wait(hours=1)

    assert "before its expiry" in crm.bot.receipts[0].plain


def test_a_rebuild_that_drops_the_grant_is_told_and_the_expiry_stays(crm):
    crm.bot.start()
    card = lend(crm, duration="3h")

    crm.run("DROP TABLE crm.people; CREATE TABLE crm.people AS SELECT 1 AS id")
    crm.bot.wait(hours=2)
    [remark] = said(crm, card, "has been rebuilt")
    assert BYSTANDER in remark.text
    assert FINANCE in remark.text
    assert not crm.bot.receipts

    crm.run(statements(card)[0])
    crm.bot.wait(hours=1)
    assert crm.can_read(crm.analyst)
    carry_out(crm, card)
    assert not crm.can_read(crm.analyst)
    assert crm.bot.receipts


def test_a_dropped_table_leaves_only_its_schema_to_revoke(crm):
    crm.bot.start()
    card = lend(crm)

    crm.run("DROP TABLE crm.people")
    crm.bot.wait(hours=2)

    assert said(crm, card, "which is gone")
    assert "SELECT" not in statements(last_asked(crm, card))[0]
    carry_out(crm, card)
    assert "no table has that name now" in crm.bot.receipts[0].plain


def test_a_dropped_role_has_nothing_left_to_revoke(crm):
    crm.bot.start()
    lend(crm, duration="3d")

    crm.admin.run(f"DROP OWNED BY {crm.analyst}; DROP ROLE {crm.analyst}")
    crm.bot.wait(hours=1)

    assert crm.bot.receipts


def test_a_grant_is_followed_when_its_role_and_its_table_are_renamed(crm):
    crm.bot.start()
    card = lend(crm)

    crm.admin.run(f"ALTER ROLE {crm.analyst} RENAME TO {crm.analyst}_2")
    crm.run("ALTER TABLE crm.people RENAME TO persons")
    crm.bot.wait(hours=2)

    assert not crm.bot.receipts
    assert crm.can_read(f"{crm.analyst}_2", "crm.persons")
    carry_out(crm, card)
    assert not crm.can_read(f"{crm.analyst}_2", "crm.persons")
    assert crm.bot.receipts


def test_the_receipt_says_so_if_the_role_has_found_another_way_in(crm):
    crm.bot.start()
    card = lend(crm)
    crm.admin.run(f"GRANT pg_read_all_data TO {crm.analyst}")

    crm.bot.wait(hours=2)
    carry_out(crm, card)

    assert "can still read the table, through pg_read_all_data" in crm.bot.receipts[0].plain


def test_a_catalog_that_cannot_be_read_is_no_revoke(crm):
    crm.bot.start()
    card = lend(crm)

    crm.admin.run(f"ALTER ROLE {crm.headwater} NOLOGIN")
    crm.bot.wait(hours=2)
    assert said(crm, card, "cannot tell whether this is revoked")
    carry_out(crm, card)
    assert not crm.bot.receipts

    crm.admin.run(f"ALTER ROLE {crm.headwater} LOGIN")
    crm.bot.wait(hours=1)
    assert crm.bot.receipts


def test_a_grant_that_was_applied_without_approval_is_pointed_out_and_can_be_approved(crm):
    crm.bot.start()
    card = ask(crm)
    crm.run(statements(card)[0])

    crm.bot.wait(hours=2)
    assert len(said(crm, card, "nobody has approved it")) == 1
    crm.bot.click(FINANCE)

    assert "step 2 is due" in crm.bot.card.plain


def test_a_grant_that_was_applied_and_then_rejected_is_taken_back(crm):
    bot, before = crm.bot, crm.grants
    bot.start()
    crm.run(statements(ask(crm))[0])
    bot.click(FINANCE, "reject")

    bot.wait(hours=2)
    _, card = bot.cards
    assert "Unapproved access" in card.plain
    bot.click(FINANCE, card=card)
    carry_out(crm, card)

    assert crm.grants == before
    assert len(bot.receipts) == 1


def test_a_rejected_request_that_was_never_applied_is_the_end_of_it(crm):
    crm.bot.start()
    ask(crm)
    crm.bot.click(FINANCE, "reject")

    crm.bot.wait(hours=2)

    assert "rejected by" in crm.bot.card.plain


def test_a_request_is_not_approved_if_its_revoke_would_take_what_was_granted_since(crm):
    crm.bot.start()
    ask(crm)
    crm.run(f"GRANT USAGE ON SCHEMA crm TO {crm.analyst}")

    crm.bot.click(FINANCE)

    assert "has since been granted USAGE on schema crm" in crm.bot.told(FINANCE)


def test_hostile_names_stay_names(crm):
    role, table = crm.role("x\"; DROP TABLE crm.orders; -- <!here> 'é\\"), 'crm."My ""T"" %s {0}"'
    crm.run(f"CREATE VIEW {table} AS SELECT 1 AS id")
    crm.bot.start(tables={table: crm.bot.config["tables"][PEOPLE]})
    typed = role.replace('"', '""').replace("<", "&lt;").replace(">", "&gt;")

    card = lend(crm, table, role=f'"{typed}"')
    assert crm.can_read(role, table)
    assert "<!here>" not in card.text
    crm.bot.wait(hours=2)
    carry_out(crm, card)

    assert not crm.can_read(role, table)
    assert crm.can_read(crm.owner, ORDERS)
    assert crm.bot.receipts


def test_a_members_grant_outlasts_that_of_the_role_it_belongs_to(crm):
    member, before = crm.role("member", f"IN ROLE {crm.analyst}"), crm.grants
    crm.bot.start()
    short, long = lend(crm, duration="1h"), lend(crm, ORDERS, LEAD, role=member)

    crm.bot.wait(hours=1)
    carry_out(crm, short)
    assert crm.can_read(member, ORDERS)

    crm.bot.wait(hours=1)
    carry_out(crm, long, LEAD)
    assert crm.grants == before


def test_what_was_granted_beyond_the_draft_is_named_at_once_and_in_the_receipt(crm):
    crm.run(f"GRANT INSERT ON crm.people TO {crm.analyst}")
    crm.bot.start()
    card = ask(crm)
    crm.bot.click(FINANCE)
    crm.run(f"GRANT INSERT, UPDATE, DELETE ON crm.people TO {crm.analyst}")
    carry_out(crm, card)
    assert said(crm, card, "it has also gained DELETE and UPDATE on the table")

    crm.bot.wait(hours=2)
    carry_out(crm, card)
    assert "the role keeps DELETE and UPDATE on the table" in crm.bot.receipts[0].plain


def test_a_grant_that_is_no_longer_followed_keeps_its_revoke_on_the_card(crm):
    before = crm.grants
    crm.bot.start()
    card = lend(crm)
    del crm.bot.config["access"]
    crm.bot.start()

    assert "What was done stays" in replies(crm, card)[-1].plain
    crm.run(statements(crm.bot.card)[-1])
    assert crm.grants == before


def test_no_level_approves_a_grant_and_no_stop_mute_or_restart_hides_a_late_revoke(crm):
    crm.bot.start(domains={"ads": domain(autonomy="L4")})
    card = ask(crm)
    crm.bot.wait(hours=1)
    assert "for 2h · waiting for approval" in crm.bot.command("incidents").plain
    crm.bot.click(FINANCE)
    carry_out(crm, card)

    for command in ("stop", "mute ads 1d"):
        crm.bot.command(command, LEAD)
    crm.bot.start()
    for hours in (2, 5):
        crm.bot.wait(hours=hours)

    assert "REVOKE" in statements(last_asked(crm, card))[0]
    assert "for 2h · a step is overdue" in crm.bot.command("incidents").plain
