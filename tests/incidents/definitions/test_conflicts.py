import pytest

from demo.stand_ins.snowflake_replies import error
from incidents import approvals
from incidents.directory import Refusal
from incidents.events import Approved
from incidents.stored import history
from tests.support import ads
from tests.support.ads import BYSTANDER, DEPUTY, FINANCE, LEAD
from tests.support.agent import Agent
from tests.support.on_call import API_TOKEN
from tests.support.sales import ONLY_PAID, PAID, add_semantic_view, simple

BROKEN = "type: metrics_view\nmeasures: ["


@pytest.fixture
def disputed(office):
    """dbt counts only paid orders, and Rill all."""
    office.dbt(revenue=simple("gross", ONLY_PAID))
    office.rill({"Revenue": "sum(amount)"})
    office.start()
    return office


@pytest.fixture
def decided(disputed):
    disputed.choose("version 1")
    return disputed


def test_four_sources_get_one_card_and_the_owners_choice_ends_in_a_receipt(
    office_on, snowflake_warehouse
):
    office = office_on(snowflake_warehouse)
    office.dbt(revenue=simple("gross", ONLY_PAID))
    office.rill({"Revenue": "sum(amount)"})
    office.pyrel("m.define(revenue(agg.sum(Order.total).where(Order.status != 'refunded')))")
    add_semantic_view(
        snowflake_warehouse,
        ("FACT", "PAID", "IFF(o.status = 'paid', o.amount, 0)"),
        ("METRIC", "REVENUE", "SUM(o.paid)"),
    )
    bot = office.start()
    card = bot.card.plain
    assert "revenue is defined in 3 different ways" in card
    assert "as in the dbt metric and the Snowflake metric" in card
    for origin in (
        "metric.shop.revenue",
        "metrics/sales.yaml",
        "planning.py:8",
        "ANALYTICS.FINANCE",
    ):
        assert origin in card
    assert "no agreed definition, so no number" in office.ask("metric revenue")

    office.choose("version 1")

    [receipt] = bot.receipts
    assert "@finance Change the Rill measure Revenue of sales" in receipt.plain
    assert "@deputy Change the PyRel rule planning.revenue in planning.py:8" in receipt.plain
    assert "Snowflake metric" not in receipt.plain.partition("To change")[2]
    assert "revenue is 1,204" in office.ask("metric revenue")
    assert "NORTH 1,000\n• SOUTH 200\n• (null) 4" in office.ask("metric revenue by area")


def test_a_semantic_view_that_cannot_be_described_ends_no_conflict(office_on, snowflake_warehouse):
    office = office_on(snowflake_warehouse)
    office.dbt(revenue=simple("gross"))
    add_semantic_view(snowflake_warehouse, ("METRIC", "REVENUE", "SUM(o.amount - o.tax)"))
    bot = office.start()
    snowflake_warehouse.server.answer("DESCRIBE SEMANTIC.*", lambda _: error(3001, "No privilege."))
    bot.wait(minutes=65)
    assert "as it last could be read" in bot.card.plain
    assert "choose" in bot.card.buttons


def test_equal_definitions_and_those_that_cannot_be_compared_raise_nothing(office):
    office.dbt(revenue=simple("gross", ONLY_PAID))
    office.rill({"revenue": PAID})
    office.pyrel("m.define(revenue(forecast(Order.total)))")
    assert not office.start().cards
    answer = office.ask("metric revenue")
    assert "revenue is 1,204" in answer
    assert "Whether all of these mean the same by revenue is not known" in answer


def test_unconfigured_there_is_no_card_no_check_and_no_reading(office):
    office.dbt(revenue=simple("gross", ONLY_PAID))
    office.rill({"revenue": "sum(amount)"})
    bot = office.start(definitions=None)
    assert not bot.cards
    assert list(bot.context.watches) == ["analytics.orders"]
    assert not bot.context.watches.graph.find("sales")
    assert "Add definitions: {}" in office.ask("metric revenue")


def test_only_the_owner_chooses_and_only_once(disputed):
    bot, card = disputed.bot, disputed.bot.card
    disputed.choose("version 2", BYSTANDER)
    assert "Only a named approver" in bot.told(BYSTANDER)
    disputed.choose("version 1", card=card)
    disputed.choose("version 2", card=card)
    assert "already been approved" in bot.told(LEAD)
    with bot.context.store.read() as tx:
        [approval] = [e.event for e in history.of(tx, 1) if isinstance(e.event, Approved)]
    assert (approval.by, approval.choice.name) == (LEAD, "version 1")
    assert len(bot.receipts) == 1
    assert not bot.card.buttons


def test_a_plain_approval_chooses_nothing(disputed):
    bot = disputed.start(domains={"ads": ads.domain(host_approval=True)})
    assert "approve" not in bot.card.buttons
    with pytest.raises(Refusal, match="This is a choice"):
        approvals.approve_on_host(bot.context, 1, LEAD)


@pytest.mark.parametrize(
    ("settings", "owner"),
    [({"owner": DEPUTY}, "@finance"), ({"owners": {"Revenue": DEPUTY}}, "@deputy")],
)
def test_the_owner_is_the_one_stated_for_the_name_or_else_dbts(office, settings, owner):
    office.dbt(revenue=simple("gross", ONLY_PAID, meta={"owner": FINANCE}))
    office.rill({"revenue": "sum(amount)"})
    assert f"waiting for {owner}" in office.start(definitions=settings).card.plain


def test_a_choice_among_definitions_that_have_changed_is_refused(disputed):
    disputed.rill({"Revenue": "sum(amount - tax)"})
    disputed.choose("version 2")
    assert "have changed since you saw them" in disputed.bot.told(LEAD)
    assert "SUM(amount - tax)" in disputed.bot.card.plain
    disputed.choose("version 2")
    assert "is 1,204" in disputed.ask("metric revenue")


def test_explain_shows_all_versions_and_then_the_agreed_one_also_after_a_restart(disputed):
    assert "SUM(amount)\n" in disputed.ask("explain revenue")
    assert "nobody has decided. See request 1" in disputed.ask("explain sales")
    disputed.choose("version 1")
    bot = disputed.start()
    bot.wait(minutes=10)
    explained = disputed.ask("explain revenue")
    assert "Agreed by @ads-lead" in explained
    assert "SUM(amount)\n" not in explained
    assert "Still different: Rill measure Revenue" in explained
    assert len(bot.cards) == 1


def test_an_agent_is_told_which_version_is_agreed(decided):
    [metric] = Agent(decided.bot.url, API_TOKEN).ask("explain_table", table="revenue")["metrics"]
    assert (metric["status"], metric["decided_by"]) == ("agreed", LEAD)
    assert [each["is_agreed"] for each in metric["versions"]] == [True, False]


def test_a_rival_that_is_reworded_or_falls_in_line_asks_nothing(decided):
    for expression in ('(SUM("Amount"))', PAID):
        decided.rill({"Revenue": expression})
        decided.bot.wait(minutes=5)
    assert len(decided.bot.cards) == 1
    assert "Still different" not in decided.ask("explain revenue")


def test_a_new_rival_asks_again_while_the_agreed_one_stands(decided):
    decided.rill({"Revenue": "sum(tax)"})
    decided.bot.wait(minutes=5)
    assert "and stands. Another has changed since" in decided.bot.cards[1].plain
    assert "is 1,204" in decided.ask("metric revenue")
    decided.choose("version 2")
    assert "is 30" in decided.ask("metric revenue")


def test_a_change_to_the_agreed_one_asks_again_and_there_is_no_number(decided):
    decided.dbt(revenue=simple("tax"))
    bot = decided.start()
    bot.wait(minutes=5)
    assert "has since been changed or removed" in bot.cards[1].plain
    assert "nobody has decided since they changed" in decided.ask("metric revenue")


def test_different_things_each_have_their_number(disputed):
    disputed.choose("both")
    disputed.bot.wait(minutes=5)
    assert "Consider another name for the Rill measure" in disputed.bot.receipts[0].plain
    answer = disputed.ask("metric revenue")
    assert answer.startswith("These are different things, as decided by @ads-lead")
    assert "is 1,204" in answer
    assert "is 1,234" in answer
    assert len(disputed.bot.cards) == 1


def test_renaming_a_rival_ends_the_conflict(disputed):
    disputed.rill({"gross revenue": "sum(amount)"})
    disputed.bot.wait(minutes=5)
    assert "no longer needed" in disputed.bot.card.plain


@pytest.mark.parametrize("path", ["rill/metrics/sales.yaml", None])
def test_a_source_that_cannot_be_read_after_a_restart_ends_no_conflict(disputed, path):
    if path:
        disputed.write(path, BROKEN)
    for file in () if path else list(disputed.folder.glob("rill/**/*.*")):
        file.unlink()
    bot = disputed.start()
    bot.wait(minutes=10)
    assert "choose" in bot.card.buttons
    assert "no agreed definition" in disputed.ask("metric revenue")


def test_no_conflict_opens_with_a_source_that_cannot_be_read(office):
    office.dbt(revenue=simple("gross"))
    office.rill({"revenue": "sum(amount)"})
    office.start()
    office.dbt(revenue=simple("gross", ONLY_PAID))
    office.write("rill/metrics/sales.yaml", BROKEN)
    bot = office.start()
    bot.wait(minutes=5)
    assert not bot.cards
    office.rill({"revenue": "sum(amount)"})
    bot.wait(minutes=5)
    assert "2 different ways" in bot.card.plain


def test_an_ignored_name_gets_no_card_and_an_observing_domain_no_button(office):
    office.dbt(revenue=simple("gross", ONLY_PAID), taxes=simple("tax"))
    office.rill({"revenue": "sum(amount)", "taxes": "max(tax)"})
    bot = office.start(definitions={"ignore": "Taxes"}, domains={"ads": ads.domain(autonomy="L1")})
    assert "Version 2: as in the Rill measure\nSUM(amount)" in bot.card.plain
    assert not bot.card.buttons
