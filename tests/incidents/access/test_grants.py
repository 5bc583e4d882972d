"""On real Postgres. The statements are run as the card shows them, by the tables' owner."""

from datetime import timedelta

from core.clock import format_moment
from incidents.events import StepScheduled
from incidents.stored import history
from tests.support.ads import BYSTANDER, FINANCE, LEAD
from tests.support.crm import (
    ORDERS,
    carry_out,
    last_asked,
    statements,
)


def test_a_role_reads_from_the_grant_until_the_revoke_and_then_all_is_as_before(crm):
    bot, before = crm.bot, crm.grants
    bot.start()

    answer = bot.command(f"access people {crm.analyst} 2 hours churn study")

    assert "for 2h: asked for as request 1" in answer.plain
    assert "email (an e-mail address)" in bot.card.plain
    assert statements(bot.card)[0] == (
        f'GRANT USAGE ON SCHEMA "crm" TO "{crm.analyst}";\n'
        f'GRANT SELECT ON TABLE "crm"."people" TO "{crm.analyst}";'
    )
    bot.click(LEAD)
    assert "Only a named approver" in bot.told(LEAD)
    bot.click(FINANCE)
    bot.click(FINANCE, "done", last_asked(crm, bot.card))
    assert "That does not show yet" in bot.thread[-1].plain
    assert not crm.can_read(crm.analyst)

    bot.wait(minutes=30)
    carry_out(crm, bot.card)
    expiry = bot.clock() + timedelta(hours=2)
    assert crm.can_read(crm.analyst)
    assert not crm.can_read(crm.analyst, ORDERS)
    assert f"<@{BYSTANDER}> Step 1 is done" in bot.thread[-2].text
    assert format_moment(expiry) in bot.card.text
    with bot.context.store.read() as tx:
        events = [each.event for each in history.of(tx, 1)]
    assert [each.due for each in events if isinstance(each, StepScheduled)] == [expiry]

    bot.start()
    bot.wait(minutes=119)
    assert "Revoke" not in last_asked(crm, bot.card).plain
    bot.wait(minutes=1)
    assert "Revoke" in last_asked(crm, bot.card).plain
    assert not bot.receipts

    carry_out(crm, bot.card)
    assert not crm.can_read(crm.analyst)
    assert crm.grants == before
    [receipt] = bot.receipts
    assert "after its expiry" in receipt.plain
