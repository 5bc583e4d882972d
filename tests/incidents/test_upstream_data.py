import pytest

from bot.reports import sweep_json
from incidents.events import Diagnosed
from incidents.stored import history
from tests.support import ads
from tests.support.events import BROKEN, ITEM, Events
from tests.support.workshop import Workshop

IN_RANGE = {"range": {"column": "price", "min": 0, "max": 500}}
LOOKED_UP = (
    "select s.id, i.name as item, s.format, s.loaded_at from {{ ref('stg') }} as s "
    "left join {{ source('raw', 'items') }} as i on i.id = %s"
)


@pytest.fixture
def events(bot, workshop):
    return Events(bot, workshop)


def _items(events, where="true"):
    rows = f"select n as id, 'a' as name from generate_series(100, 139) as r (n) where {where}"
    events.workshop.source("items", rows)


def _placed(diagnosis):
    assert not diagnosis.cause.unchecked
    return diagnosis.cause.kind, diagnosis.cause.table


@pytest.mark.parametrize(
    "kind",
    ["duckdb", "postgres", "snowflake"],
)
def test_values_out_of_range_in_the_source_are_its_owners_to_correct(kind, on_call, request):
    bot = on_call(request.getfixturevalue(f"{kind}_warehouse"))
    events = Events(bot, Workshop(bot.folder / "shop", bot.warehouse, bot.clock))
    events.source(item=ITEM, cents=f"case when {BROKEN} then -987654 else 1000 + n end")
    events.stage(price="cents / 100")

    diagnosis = events.check(IN_RANGE)

    assert _placed(diagnosis) == ("upstream_data", "raw.events")
    assert diagnosis.cause.summary.endswith(f"{events.onset}, only where `format` is `host`.")
    assert diagnosis.plan is None
    assert "correct `cents` in `raw.events`" in diagnosis.advice.lower()
    assert "`models/stg.sql`" in diagnosis.advice
    assert [each.owners for each in diagnosis.errands] == [(ads.DEPUTY,)]
    assert "9876" not in str(diagnosis)


def test_a_card_mentions_the_owner_that_check_names_as_configured(events, bot):
    events.source(item=ITEM, cents=f"case when {BROKEN} then -1 else 1000 end")
    events.stage(price="cents / 100")

    events.check(IN_RANGE)

    [incident] = sweep_json(bot.context.watches, [], bot.incidents)["incidents"]
    assert incident["advice"].endswith(f". `raw.events` belongs to {ads.DEPUTY}.")
    assert f". `raw.events` belongs to <@{ads.DEPUTY}>." in str(bot.card.blocks)


def test_a_fault_that_a_model_makes_is_placed_there_in_few_words(events):
    events.source(item=ITEM, price="1")
    events.stage("case when id >= 180 or format <> 'host' then item end")

    diagnosis = events.check()

    assert _placed(diagnosis) == ("unknown", "stg")
    assert diagnosis.cause.summary.startswith(
        f"Unknown. The fault first appears in `stg` since {events.onset}, only where `format` is "
    )
    assert len(diagnosis.cause.summary) < 220


def test_the_usual_nulls_of_a_source_are_not_blamed_for_a_rise_below_it(events):
    events.source(item=f"case when n % 150 > 0 then {ITEM} end", price="1")
    events.stage("case when id >= 180 then item end")

    assert _placed(events.check()) == ("unknown", "stg")


def test_a_wrong_factor_in_a_model_is_not_the_sources_fault(events):
    events.source(item=ITEM, price="10 + n % 50")
    events.stage(price="price * 100")

    cause = events.check(IN_RANGE).cause

    assert cause.kind == "unknown"
    assert "`stg` or a model below misreads them" in cause.summary


def test_a_stray_operand_is_the_sources_fault_though_it_has_no_onset(events):
    events.source(
        item=ITEM, price="10 + n % 50", sold="case when n % 50 = 0 then -3 else 1 + n % 5 end"
    )
    events.stage(price="price * sold")

    diagnosis = events.check(IN_RANGE)

    assert _placed(diagnosis) == ("upstream_data", "raw.events")
    assert diagnosis.cause.summary.endswith("`sold` is lower than usual in 2% of rows.")


def test_a_key_that_no_row_ever_had_is_not_the_sources_fault(events):
    events.send({}, when="false", read=["never_sent"])

    assert events.check().cause.kind == "unknown"


def test_a_lookup_source_that_lacks_rows_is_the_origin(events):
    events.source(item=ITEM, price="1")
    events.stage()
    _items(events, "n % 5 > 0")
    events.workshop.model("fct", LOOKED_UP % "s.item")

    diagnosis = events.check()

    assert _placed(diagnosis) == ("upstream_data", "raw.items")
    assert "Add the missing rows to `raw.items`" in diagnosis.advice


@pytest.mark.parametrize("key", ["s.item + 1000", "s.item + 10", "s.item and i.id < 130"])
def test_a_join_that_misses_rows_which_the_lookup_has_is_not_upstream_data(events, key):
    events.source(item=ITEM, price="1")
    events.stage()
    _items(events)
    events.workshop.model("fct", LOOKED_UP % key)

    assert events.check().cause.kind == "unknown"


def test_new_keys_that_the_lookup_has_yet_to_get_are_its_lack(events):
    events.source(item=f"case when {BROKEN} then 140 + n % 4 else {ITEM} end", price="1")
    events.stage()
    _items(events)
    events.workshop.model("fct", LOOKED_UP % "s.item")

    assert _placed(events.check()) == ("upstream_data", "raw.items")


def test_keys_that_come_garbled_are_the_fault_of_their_own_source(events):
    events.source(item=f"case when {BROKEN} then -1 else {ITEM} end", price="1")
    events.stage()
    _items(events)
    events.workshop.model("fct", LOOKED_UP % "s.item")

    assert _placed(events.check()) == ("upstream_data", "raw.events")


def test_the_side_of_a_union_that_has_the_fault_is_named_through_an_aggregate(events):
    events.source(item=ITEM, price="1")
    events.source("more", item=ITEM, price=f"case when {BROKEN} then 9000 else 1 end")
    sides = (f"select * from {{{{ source('raw', '{name}') }}}}" for name in ("events", "more"))
    events.workshop.model("stg", " union all ".join(sides))
    events.workshop.model(
        "fct",
        "select date_trunc('hour', loaded_at) as loaded_at, format, sum(price) as price "
        "from {{ ref('stg') }} group by 1, 2",
    )

    assert _placed(events.check(IN_RANGE)) == ("upstream_data", "raw.more")


def test_a_fault_that_has_ended_is_told_with_its_end(events):
    events.source(item=f"case when age not between 300 and 400 then {ITEM} end", price="1")
    events.stage()

    assert events.check().cause.summary.endswith(
        "from 2025-03-12 05:20 UTC to 2025-03-12 07:00 UTC."
    )


def test_a_metric_that_wild_values_move_leads_to_their_source(events):
    events.minutes = 16 * 1440
    events.source(item=ITEM, price=f"(10 + n % 50) * case when {BROKEN} then 100 else 1 end")
    events.stage()

    metric = {"name": "revenue", "value": "sum(price)", "bucket": "1h"}

    assert _placed(events.check({"metric": metric})) == ("upstream_data", "raw.events")


def test_a_card_does_not_wait_for_probes_and_gains_their_cause_afterwards(events):
    events.source(item=f"case when not ({BROKEN}) then {ITEM} end", price="1")
    events.stage()

    assert events.check(diagnosis={"patience": "1ms"}).cause.kind == "upstream_data"

    with events.bot.context.store.read() as tx:
        told = [each.event for each in history.of(tx, 1) if isinstance(each.event, Diagnosed)]
    assert [each.cause.kind for each in told] == ["unknown", "upstream_data"]
    assert told[0].cause.unchecked
    assert "already in the source" in events.bot.card.plain


def test_values_that_a_source_has_always_had_may_be_a_models_lost_conversion(events):
    events.source(item=ITEM, cents="400 + n")
    events.stage(price="cents")

    cause = events.check(IN_RANGE).cause

    assert cause.kind == "unknown"
    assert "Either they are wrong, or `stg` or a model below misreads them." in cause.summary


def test_a_join_on_the_wrong_column_is_not_the_sources_fault(events):
    events.source(item=ITEM, price="1")
    events.stage()
    _items(events)
    events.workshop.model("fct", LOOKED_UP % "s.id")

    assert events.check().cause.kind == "unknown"


def test_wild_values_in_one_period_of_a_sum_lead_to_their_source(events):
    events.source(item=ITEM, price="case when age between 10 and 20 then -9000 else 1 end")
    events.stage()
    events.workshop.model(
        "fct",
        "select date_trunc('hour', loaded_at) as loaded_at, format, sum(price) as price "
        "from {{ ref('stg') }} group by 1, 2",
    )

    assert _placed(events.check(IN_RANGE)) == ("upstream_data", "raw.events")
