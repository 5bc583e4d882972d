import pytest

from tests.support import ads
from tests.support.sales import ONLY_PAID, ORDERS, composed, simple

METRICS = {
    "revenue": simple("gross", ONLY_PAID),
    "order_count": simple("rows"),
    "order_value": composed(
        "ratio", numerator={"name": "revenue"}, denominator={"name": "order_count"}
    ),
    "to_date": composed("cumulative", measure={"name": "gross"}),
    "new_revenue": simple("gross", "{{ Dimension('customer__is_new') }}"),
}
MEASURES = {
    "tax_share": "sum(amount) / sum(tax)",
    "tiny": "sum(tax) / sum(amount) / 100000",
    "unpaid": "sum(amount) filter (where status = 'unpaid')",
    "buyers": "count(distinct email)",
    "typical": "quantile_cont(amount, 0.5) filter (where status = 'paid')",
    "last_status": "max(status)",
    "everyone": "string_agg(email, ',')",
    "top_pay": "max(salary)",
    "each": "my_function(amount)",
    "loose": "sum(amount) + tax",
    "ticket": "sum(nextval('tickets'))",
    "gone": "sum(discount)",
}
ANSWERS = {
    "Order Count": "order_count is 4",
    "`order_value`": "order_value is 301",
    "buyers?": "buyers is 4",
    "typical": "typical is 200",
    "tiny": "tiny is 0.0000002431,",
    "unpaid": "unpaid has no value",
    "revenue by REGION": "north 1,000\n• south 200\n• (null) 4",
    "tax_share by region": "north 103\n• south 10\n• (null) without a value",
}
REFUSALS = {
    "revenu": "No metric is called revenu. Did you mean revenue?",
    "revenue by": "Write it as",
    "to_date": "since it is cumulative",
    "new_revenue": "since it needs a join",
    "revenue by amount": "cannot be split by amount. Use region, status or area.",
    "revenue by region; drop table x": "cannot be split by",
    "revenue by contact": "contact looks like an e-mail address",
    "buyers by id": "id has more than 3 values",
    "last_status": "would give a row's value of status",
    "everyone": "could give away email",
    "top_pay": "could give away salary",
    "each": "There is no number. Warehouse main",
    "loose": "is not an aggregate that gives one number",
    "ticket": "may only read, and it calls NEXTVAL",
    "gone": "has no column discount",
}


def stocked(office):
    office.dbt(**METRICS)
    office.rill(MEASURES, dimensions=[{"column": "id"}])
    office.start(definitions={"most_groups": 3})
    return office


@pytest.mark.parametrize(
    "kind",
    ["duckdb", "postgres", "snowflake"],
)
def test_the_only_definition_gives_the_number(office_on, request, kind):
    office = stocked(office_on(request.getfixturevalue(f"{kind}_warehouse")))
    for asked, expected in ANSWERS.items():
        assert expected in office.ask(f"metric {asked}")


def test_what_has_no_safe_number_gets_a_reason_and_no_row(office):
    stocked(office)
    for asked, expected in REFUSALS.items():
        answer = office.ask(f"metric {asked}")
        assert expected in answer
        assert "example.com" not in answer


def test_the_tables_health_and_the_sql_are_beside_the_number(office):
    office.dbt(**METRICS)
    bot = office.start(definitions={})
    answer = office.ask("metric revenue")
    assert f"✅ Checks on {ORDERS}: 1 passing" in answer
    assert """SUM(CASE WHEN "status" = 'paid' THEN "amount" END)""" in answer
    assert "/headwater metric" in office.ask("help")
    bot.wait(hours=3)
    answer = office.ask("metric revenue")
    assert f"is 1,204, over all time\n⚠️ Checks on {ORDERS}: 1 failing" in answer
    assert "Incident 1" in answer


def test_a_table_without_checks_is_said_not_to_be_watched(office):
    office.dbt(**METRICS)
    office.start(tables={ads.STG: {"checks": [{"unique": {"columns": "id"}}]}})
    assert f"{ORDERS} is not watched" in office.ask("metric revenue")


def test_a_rill_models_filter_counts_and_a_views_security_is_not_bypassed(office):
    model = f"select amount - tax as net from {ORDERS} where status = 'paid'"
    office.rill({"net": "sum(net)"}, model=model)
    office.rill({"gross": "sum(amount)"}, view="secret", security={"access": "{{ .user.admin }}"})
    office.start()
    assert "net is 1,174" in office.ask("metric net")
    assert "with a security policy" in office.ask("metric gross")
