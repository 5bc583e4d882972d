"""A wave from real Postgres, from its first card to its receipt."""

import re

import pytest

from tests.support import ads
from tests.support.ads import FINANCE, LEAD
from tests.support.warehouses import run_all

ORDERS = "(1, 12345.67, 'ada'), (2, 20000.01, null), (3, 44444.44, 'kay')"


def create(warehouse, name, rows=ORDERS):
    columns = "id integer, amount numeric(12, 2), note varchar(20)"
    run_all(warehouse, [f"create table {name} ({columns})", f"insert into {name} values {rows}"])


def start(bot, *tables, **more):
    wave = {"source": "legacy", "target": "main", "every": "1h", "tables": tables or ["orders"]}
    bot.start(migrations={"one": wave | more})


def prepared(bot, source):
    bot.config["warehouses"]["legacy"] = source.settings
    bot.config["tables"] = {}
    create(source, "orders")
    return bot


@pytest.fixture
def moving(bot, postgres_warehouse):
    return prepared(bot, postgres_warehouse)


@pytest.fixture
def ready(moving):
    create(moving.warehouse, "orders")
    start(moving)
    assert ads.choices(moving.card) == ["approve", "reject"]
    return moving


@pytest.mark.parametrize("target", ["duckdb", "snowflake"])
def test_one_card_follows_a_wave_to_its_receipt(on_call, postgres_warehouse, request, target):
    new = request.getfixturevalue(f"{target}_warehouse")
    bot = prepared(on_call(new), postgres_warehouse)
    create(postgres_warehouse, "refunds", "(1, 5, 'late')")
    create(new, "orders", "(1, 12345.67, 'ada'), (2, 20000.01, null), (3, 4444.44, null)")
    start(bot, "orders", "refunds", owner=FINANCE)

    said = bot.card.plain.lower()
    assert "0 of 2 tables at parity, 1 different, 1 not moved yet" in said
    assert "the total of amount is 52% lower and note has 2 nulls against 1" in said
    assert "not moved yet: refunds" in said
    assert ads.choices(bot.card) == []
    assert "/headwater reconcile" in bot.command("help").plain
    [evidence] = bot.thread
    theirs, ours = re.findall(r"SELECT[^;]*", evidence.plain)
    assert (postgres_warehouse.run(theirs)[0][0], new.run(ours)[0][0]) == (3, 3)

    new.run("update orders set amount = 44444.44, note = 'kay' where id = 3")
    create(new, "refunds", "(1, 5, 'late')")
    assert "2 of 2 tables at parity" in bot.command("reconcile").plain
    bot.click(LEAD)
    assert "Only a named approver" in bot.told(LEAD)
    bot.click(FINANCE)

    [receipt] = bot.receipts
    assert "4 rows against 4, the types and nulls of 6 columns, and 4 totals" in receipt.plain
    assert "orders 3 and refunds 1" in receipt.plain
    everything = " ".join(each.plain for each in (bot.card, *bot.thread)).replace(",", "")
    assert not any(secret in everything for secret in ("76790", "36790", "ada", "12345"))


def test_replies_call_a_request_what_its_card_does(ready):
    assert "Request 1" in ready.card.plain
    replies = {
        "ack 1": "You have request 1.",
        f"assign 1 <@{FINANCE}>": "Request 1 is assigned to",
        "snooze 1 2h": "Request 1 is snoozed until",
        "why request 1": "Request 1 Wave one",
        "accept 1": "Request 1 has no failure",
        "resolve 1 not wanted": "Request 1 is closed.",
        "ack #1": "This request is no longer open.",
        "resolve 1 again": "Request 1 is not open.",
    }
    assert "close this request" in ready.command("resolve 1 no", user=FINANCE).plain
    for typed, reply in replies.items():
        assert reply in ready.command(typed, user=LEAD).plain


def test_a_click_is_refused_if_parity_was_lost_since_the_card(ready, postgres_warehouse):
    postgres_warehouse.run("insert into orders values (4, 1, 'new')")
    ready.click(LEAD)
    assert "Nothing was approved" in ready.told(LEAD)
    assert "orders differs: 3 rows against 4" in ready.told(LEAD)
    assert (ready.receipts, ads.choices(ready.card)) == ([], [])


@pytest.mark.parametrize("target", ["duckdb", "snowflake"])
def test_flags_nan_and_infinity_are_counted_and_the_other_values_summed(
    on_call, postgres_warehouse, request, target
):
    bot = prepared(on_call(request.getfixturevalue(f"{target}_warehouse")), postgres_warehouse)
    scores = {
        "alike": ("NaN inf -inf 1.5", "1.5 -inf inf NaN"),
        "lower": ("NaN 2", "NaN 1"),
        "spoilt": ("NaN 0 1", "NaN NaN 1"),
        "flipped": ("inf", "-inf"),
    }
    for end, warehouse in enumerate((postgres_warehouse, bot.warehouse)):
        warehouse.run(f"create table flags as select {not end} as is_paid")
        for name, sides in scores.items():
            rows = (f"select cast('{n}' as double precision) as score" for n in sides[end].split())
            warehouse.run(f"create table {name} as {' union all '.join(rows)}")
    start(bot, "flags", *scores)

    said = bot.card.plain.lower()
    assert "1 of 5 tables at parity" in said
    assert "flags differs: is_paid has 0 true values against 1" in said
    assert "lower differs: the total of score is 50% lower" in said
    assert "spoilt differs: score has 2 nan values against 1" in said
    assert "flipped differs: score has 0 infinite values against 1" in said


def test_a_sweep_withdraws_the_request_and_asks_again_at_parity(ready):
    stale = ready.card
    ready.warehouse.run("delete from orders where id = 3")
    ready.wait(hours=1)
    [_, withdrawal] = ready.thread  # The same SQL is not given twice.
    assert "withdrawn" in withdrawal.plain
    ready.click(LEAD, card=stale)
    assert "Sign-off waits for parity in orders" in ready.told(LEAD)

    ready.warehouse.run("insert into orders values (3, 44444.44, 'kay')")
    ready.wait(hours=1)
    ready.click(LEAD)
    assert len(ready.receipts) == 1


def test_a_warehouse_that_is_away_is_told_of_and_allows_no_sign_off(ready):
    card, path = ready.card, ready.warehouse.path
    path.rename(path.with_suffix(".away"))
    ready.click(LEAD)
    assert "has to look first, and cannot. Warehouse main cannot be" in ready.told(LEAD)
    assert "one could not be compared" in ready.command("reconcile one").plain
    ready.wait(hours=1)
    [notice] = [each for each in ready.cards if each.ts != card.ts]
    assert "cannot be reached" in notice.plain
    assert ready.receipts == []


def test_a_signed_wave_is_left_alone_until_its_list_changes(ready, postgres_warehouse):
    ready.click(LEAD)
    postgres_warehouse.run("insert into orders values (4, 1, 'new')")
    start(ready, {"source": "ORDERS", "tolerance": "1%"})
    ready.wait(hours=2)
    assert "was signed off" in ready.command("reconcile ONE").plain
    assert [each.meter.billed for each in ready.context.systems.warehouses.values()] == [0, 0]
    assert len(ready.cards) == 1

    create(postgres_warehouse, "refunds")
    start(ready, "orders", "refunds")
    assert "0 of 2 tables at parity" in ready.cards[-1].plain
    assert len(ready.cards) == 2


def test_looser_terms_void_the_buttons_and_are_shown_to_the_signer(ready):
    stale = ready.card
    start(ready, tolerance="5%", ignore="note")
    assert "Allowed for: tolerance 5% in orders; note ignored in orders" in ready.card.plain
    ready.click(LEAD, card=stale)
    assert "out of date" in ready.told(LEAD)
    ready.click(LEAD)
    assert "tolerance 5%" in ready.receipts[0].plain


def test_a_rejected_wave_keeps_its_card_and_can_be_asked_for_again(ready):
    ready.click(LEAD, "reject")
    ready.wait(hours=1)
    assert ads.choices(ready.card) == ["ask_again"]
    ready.click(LEAD, "ask_again")
    ready.click(LEAD)
    assert len(ready.receipts) == 1


def test_a_wave_that_is_put_back_into_the_configuration_gets_a_card_again(ready):
    ready.start(
        migrations={}, tables={ads.STG: ads.table({"row_count": {"min": 0}}, warehouse="main")}
    )
    assert "No wave is set up" in ready.command("reconcile").plain
    ready.config["tables"] = {}
    start(ready)
    assert ads.choices(ready.cards[-1]) == ["approve", "reject"]
    assert "Unknown wave once. Did you mean one?" in ready.command("reconcile once").plain


def test_a_card_fits_200_tables_with_the_worst_first(moving, postgres_warehouse):
    names = [f"a_table_with_quite_a_long_name_as_they_go_{n:03}" for n in range(200)]
    made = "create table {} as select n as id, n * 2 as twice from generate_series(1, {}) as s(n)"
    postgres_warehouse.run(";".join(made.format(name, 200) for name in names))
    run_all(
        moving.warehouse, [made.format(name, 200 - n // 2) for n, name in enumerate(names[:150])]
    )
    start(moving, *names)

    said = moving.card.plain
    assert "2 of 200 tables at parity, 148 different, 50 not moved yet" in said
    assert said.index("_148 differs: 126 rows against 200") < said.index("_146 differs")
    assert "At parity" in said
    assert "cut short" not in said
    assert len(moving.thread) <= 3
