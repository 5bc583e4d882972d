import pytest

from demo.stand_ins.snowflake_replies import error
from tests.support import ads
from tests.support.events import BROKEN, FCT, ITEM, Events
from tests.support.workshop import Workshop


@pytest.fixture
def events(bot, workshop):
    return Events(bot, workshop)


def added(diagnosis):
    return [line[1:].strip() for line in diagnosis.plan.diff.splitlines() if line[:2] == "+ "]


@pytest.mark.parametrize(
    "kind",
    ["duckdb", "postgres", "snowflake"],
)
def test_the_first_sweep_names_both_keys_the_onset_and_the_segment(kind, on_call, request):
    bot = on_call(request.getfixturevalue(f"{kind}_warehouse"))
    events = Events(bot, Workshop(bot.folder / "shop", bot.warehouse, bot.clock))
    events.send({"itemId": ITEM})

    diagnosis = events.check()

    assert (diagnosis.cause.kind, diagnosis.cause.table) == ("key_renamed", "raw.events")
    assert diagnosis.cause.summary == (
        f"`raw.events` now sends `itemId` in place of `item_id` since {events.onset}, "
        "only where `format` is `host`."
    )
    assert "A rerun alone will not help." in bot.card.plain
    assert "itemId" in added(diagnosis)[0]
    assert "assert_fct_item_is_filled" in diagnosis.plan.diff
    assert diagnosis.proof.before > 0.3
    assert diagnosis.proof.after == 0
    assert "cut short" not in bot.thread[0].plain
    for evidence in diagnosis.cause.evidence:
        assert bot.warehouse.run(evidence.sql)


def _named(diagnosis):
    assert diagnosis.cause.kind == "key_renamed", diagnosis.cause
    return diagnosis.cause.summary.split("`")[3], diagnosis.cause.summary.split("`")[5]


@pytest.mark.parametrize(
    ("old", "new"),
    [("item_id", "ITEM_ID"), ("item_id", "ad.slot"), ("ad.item", "booking"), ("ad.id", "spot.id")],
)
def test_a_key_is_found_in_another_case_or_place_and_under_any_name(events, old, new):
    def members(path):
        outer, _, inner = path.partition(".")
        return {outer: events.object(**{inner: ITEM}) if inner else ITEM}

    events.send(members(new) | {"attempt": "n % 3"}, members(old), read=old.split("."))

    diagnosis = events.check()

    assert _named(diagnosis) == (new, old)
    assert diagnosis.proof.after == 0


@pytest.mark.parametrize(
    "new",
    [
        {"item_name": "'spot ' || n % 40", "latency": "100 + n * 13 % 900", "version": "101"},
        {"item_id": "null"},
        {},
    ],
)
def test_a_key_that_vanished_or_went_null_is_not_renamed_whatever_came_with_that(events, new):
    events.send(new)

    diagnosis = events.check()

    assert (diagnosis.cause.kind, diagnosis.cause.table) == ("upstream_data", "raw.events")
    assert "A renamed key: no new key has taken over" in diagnosis.cause.ruled_out[0]
    assert diagnosis.plan is None


def test_a_key_that_was_always_there_is_not_the_new_one_though_its_values_are_alike(events):
    other = {"parent_item_id": "100 + n * 11 % 37"}
    events.send(other, {"item_id": ITEM} | other)

    assert events.check().cause.kind == "upstream_data"


def test_values_that_never_repeat_are_known_by_their_form(events):
    old = "'ORD-' || (100000 + n)"
    new = {"trace": "md5(n::text)", "reference": old}
    events.send(new, {"order": old}, read=["order"], cast="text")

    assert _named(events.check()) == ("reference", "order")


def test_a_small_share_is_found_among_the_usual_nulls_and_in_no_segment(events):
    old = {"item_id": f"case when n % 199 > 0 then {ITEM} end"}
    events.send({"slot": ITEM}, old, when="age < 1200 and n % 47 = 0")

    diagnosis = events.check()

    assert _named(diagnosis) == ("slot", "item_id")
    assert "where" not in diagnosis.cause.summary


def test_tables_without_a_time_column_give_the_keys_all_the_same(events):
    events.send({"slot": ITEM})

    diagnosis = events.check(table={"time_column": None, "window": None})

    assert _named(diagnosis) == ("slot", "item_id")
    assert f"since {events.onset}" in diagnosis.cause.summary


def test_the_model_that_takes_the_key_is_changed_and_not_one_that_hands_the_json_on(events):
    events.send({"itemId": ITEM})
    events.workshop.model("base", "select * from {{ source('raw', 'events') }}")
    events.workshop.model(
        "stg",
        "with typed as (select *, payload ->> 'item_id' as found from {{ ref('base') }})\n"
        "select id, coalesce(found, 'none') as item, format, price, loaded_at from typed\n",
    )

    accepted = {"column": "item", "values": [str(n) for n in range(100, 140)]}
    diagnosis = events.check({"accepted_values": accepted})

    assert (diagnosis.cause.table, *_named(diagnosis)) == ("raw.events", "itemId", "item_id")
    assert "--- a/models/stg.sql" in diagnosis.plan.diff
    assert len(diagnosis.errands) == 1


def test_a_key_that_was_renamed_with_it_is_mended_too_though_no_check_reads_it(events):
    events.send({"itemId": ITEM, "netPrice": "n % 9"}, {"item_id": ITEM, "net_price": "n % 9"})
    events.stage("payload ->> 'item_id'", "payload ->> 'kind' as kind, payload ->> 'net_price'")

    diagnosis = events.check()

    assert (
        "`itemId` and `netPrice` in place of `item_id` and `net_price`" in diagnosis.cause.summary
    )
    assert "coalesce(payload ->> 'net_price', payload ->> 'netPrice')" in diagnosis.plan.diff


def test_views_alone_lead_to_an_oddly_named_key_in_a_text_column(on_call, postgres_warehouse):
    bot = on_call(postgres_warehouse)
    events = Events(bot, Workshop(bot.folder / "shop", bot.warehouse, bot.clock))
    old, new = (events.object(**{key: ITEM}) for key in ("item_id", "it''s a/slot"))
    events.source(body=f"cast(case when {BROKEN} then {new} else {old} end as text)")
    bot.warehouse.run(
        "create view analytics.typed as "
        "select (body::json #>> '{item_id}')::int as item, loaded_at from raw.events"
    )

    bot.start(tables={"analytics.typed": ads.table(ads.NOT_NULL)})

    assert _named(events.diagnosis) == ("it's a/slot", "item_id")
    assert events.diagnosis.plan is None
    assert "Change `analytics.typed` to read" in events.diagnosis.advice


def test_a_key_is_followed_through_its_second_renaming(events):
    payloads = (events.object(**{key: ITEM}) for key in ("third", "second", "first"))
    cases = "case when age < 180 then {} when age < 2000 then {} else {} end".format(*payloads)
    events.source(payload=cases, price="1")
    events.stage("coalesce(payload ->> 'first', payload ->> 'second')")

    diagnosis = events.check()

    assert _named(diagnosis) == ("third", "second")
    assert diagnosis.proof.after == 0


def test_a_key_that_a_left_join_needs_explains_the_nulls_of_what_it_looks_up(events):
    events.send({"itemId": ITEM})
    events.workshop.source("items", "select n as id, 'a' as name from range(100, 140) as r (n)")
    events.workshop.model(
        "fct",
        "select s.id, i.name as item, s.format, s.loaded_at from {{ ref('stg') }} as s "
        "left join {{ source('raw', 'items') }} as i on i.id = s.item",
    )

    diagnosis = events.check()

    assert _named(diagnosis) == ("itemId", "item_id")
    assert diagnosis.proof.after == 0


@pytest.mark.parametrize(
    "rest", ["where item is not null", "join {{ source('raw', 'items') }} using (item)"]
)
def test_a_metric_that_drops_with_the_rows_that_lack_the_key_leads_to_it(events, rest):
    events.minutes = 16 * 1440
    events.send({"itemId": ITEM})
    events.workshop.source("items", "select n as item from range(100, 140) as r (n)")
    events.workshop.model(
        "fct",
        "select date_trunc('hour', loaded_at) as loaded_at, format, count(*) as shown "
        f"from {{{{ ref('stg') }}}} {rest} group by 1, 2",
    )

    metric = {"name": "shown", "value": "sum(shown)", "by": "format", "bucket": "1h"}
    diagnosis = events.check({"metric": metric})

    assert _named(diagnosis) == ("itemId", "item_id")
    assert diagnosis.cause.summary.endswith(f"since {events.onset}, where `format` is `host`.")
    assert "--- a/models/stg.sql" in diagnosis.plan.diff


def test_those_who_read_the_same_source_are_reached_and_told_what_to_reindex(events):
    events.send({"itemId": ITEM})
    consumers = {
        "druid": {"reads": ["raw.events"], "owner": ads.FINANCE},
        "audit": {"reads": ["raw.events"], "columns": ["price"], "owner": ads.HEAD},
    }

    diagnosis = events.check(consumers=consumers)

    assert "Reaches druid" in events.bot.card.plain
    assert "audit" not in events.bot.card.plain
    hold, producer, reader = diagnosis.errands
    assert (hold.holds, producer.owners, reader.owners) == ("druid", (ads.DEPUTY,), (ads.FINANCE,))
    assert reader.summary == "Make `druid` read `itemId` as well as `item_id`, and reindex it"
    assert events.onset in reader.detail


def test_a_column_that_took_the_values_of_another_is_a_schema_change(events):
    events.source(
        item=f"case when not ({BROKEN}) then {ITEM} end",
        remark=f"case when {BROKEN} then 'new' end",
        slot=f"case when {BROKEN} then {ITEM} end",
        price="100 + n % 40",
    )
    events.stage()

    diagnosis = events.check()

    assert (diagnosis.cause.kind, diagnosis.cause.table) == ("schema_change", "raw.events")
    assert diagnosis.cause.summary.startswith("`raw.events` now fills `slot` in place of `item`")
    assert added(diagnosis)[0] == "coalesce(item, slot) as item,"
    assert diagnosis.proof.after == 0


def test_no_value_of_a_row_and_no_rare_key_leaves_the_warehouse(events):
    secret = "'secret-' || n % 40"
    seen = "json_object('secret-' || n, 1)"
    events.send({"slot": secret, "seen": seen}, {"item_id": secret}, cast="text")

    assert _named(events.check()) == ("slot", "item_id")

    said = [events.diagnosis, *(each.plain for each in (events.bot.card, *events.bot.thread))]
    assert "secret" not in str(said)


def test_keys_that_cannot_be_listed_leave_the_cause_unknown_and_placed(
    on_call, snowflake_warehouse
):
    bot = on_call(snowflake_warehouse)
    events = Events(bot, Workshop(bot.folder / "shop", bot.warehouse, bot.clock))
    events.send({"itemId": ITEM})
    snowflake_warehouse.server.answer(r".*FLATTEN.*", lambda _: error(100069, "Bad JSON: secret"))

    cause = events.check().cause

    assert (cause.kind, cause.table) == ("unknown", "raw.events")
    assert f"The fault first appears in raw.events since {events.onset}" in bot.card.plain
    assert "100069" in cause.unchecked[0]
    assert "secret" not in str(cause)


def test_the_next_incident_recalls_the_key_that_a_receipt_named(events):
    bot = events.bot
    events.send({"itemId": ITEM})
    events.check()
    bot.click(ads.LEAD)
    events.stage("cast(coalesce(payload ->> 'item_id', payload ->> 'itemId') as integer)")
    bot.clock.advance(minutes=1)
    events.workshop.build()
    bot.wait(minutes=15)
    assert len(bot.receipts) == 1

    bot.warehouse.run("update analytics.fct set item = null where id < 100")
    bot.wait(minutes=15)

    assert "Last time Incident 1" in bot.cards[-1].plain
    assert "itemId in place of item_id" in bot.cards[-1].plain


def test_a_key_that_is_still_sent_as_null_has_not_given_way_to_an_id_of_its_form(events):
    id = "'ORD-' || (100000 + n)"
    events.send({"order": "null", "session": id}, {"order": id}, read=["order"], cast="text")

    assert events.check().cause.kind == "upstream_data"


def test_a_constant_is_found_under_its_name_spelled_out(events):
    events.send({"amount": "5"}, {"amt": "5"}, read=["amt"])

    assert _named(events.check()) == ("amount", "amt")


def test_a_key_within_an_array_is_read_under_both_names_inside_a_call(events):
    def listed(key):
        return {"ads": f"json_array({events.object(**{key: ITEM})})"}

    events.send(listed("itemId"), listed("item_id"))
    events.stage("nullif(payload -> 'ads' -> 0 ->> 'item_id', '')")

    diagnosis = events.check()

    assert _named(diagnosis) == ("ads.0.itemId", "ads.0.item_id")
    assert diagnosis.proof.after == 0


def test_a_key_that_moved_to_another_column_is_read_in_both(events):
    has, lacks = events.object(item_id=ITEM), events.object(kind="'ad'")
    events.source(
        payload=f"case when {BROKEN} then {lacks} else {has} end",
        context=f"case when {BROKEN} then {has} else {lacks} end",
        price="1",
    )
    events.stage(events.key("item_id"))

    diagnosis = events.check()

    assert _named(diagnosis) == ("context.item_id", "payload.item_id")
    assert diagnosis.proof.after == 0


def test_a_key_that_comes_in_two_new_spellings_is_read_in_all_three(events):
    old, one, other = (events.object(**{key: ITEM}) for key in ("item_id", "itemId", "ItemID"))
    new = f"case when n % 2 = 0 then {one} else {other} end"
    events.source(payload=f"case when {BROKEN} then {new} else {old} end", price="1")
    events.stage(events.key("item_id"))

    diagnosis = events.check()

    assert "`ItemID` and `itemId` in place of `item_id` since" in diagnosis.cause.summary
    assert diagnosis.proof.after == 0


def test_a_key_that_a_filter_needs_explains_too_few_rows(events):
    events.send({"itemId": ITEM}, when="age < 900")
    events.workshop.model("fct", FCT + "where item is not null\n")

    diagnosis = events.check({"row_count": {"min": 1000}}, table={"window": "24h"})

    assert _named(diagnosis) == ("itemId", "item_id")
    assert diagnosis.proof.after > 1400


def test_a_key_that_only_a_case_reads_is_renamed_and_no_shift_between_segments(events):
    events.minutes = 16 * 1440
    usual = "case when n % 20 = 1 then 'other' else 'spot' end"
    events.send({"itemKind": usual}, {"item_kind": usual}, when="age < 240 and n % 2 = 0")
    events.stage(f"case {events.key('item_kind')} when 'spot' then 'sold' else 'rest' end")

    metric = {"name": "ads", "value": "count(*)", "by": "item", "bucket": "1h"}
    diagnosis = events.check({"metric": metric})

    assert _named(diagnosis) == ("itemKind", "item_kind")
    assert "itemKind" in diagnosis.plan.diff


def test_a_key_is_followed_through_models_that_were_only_parsed(events, bot):
    events.send({"itemId": ITEM})
    events.workshop.build()
    events.workshop.forget("compiled_code")

    bot.start(dbt=events.workshop.settings, tables={"fct": ads.table(ads.NOT_NULL)})

    assert _named(events.diagnosis) == ("itemId", "item_id")
    assert events.diagnosis.unproven
