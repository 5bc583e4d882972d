"""A change is run as a query, and the table's checks are applied to it."""

from datetime import timedelta

import pytest

from incidents.fixes.keys import read_both
from incidents.proof import Disproof, Unprovable, prove
from lineage.model import Field
from tests.support import ads
from tests.support.mending import Bench, node

STG, FCT = "model.shop.staged", "analytics.facts"
NULLS = {"null_rate": {"column": "item", "max": "1%"}}
BROKEN = "select id, old_item as item, loaded_at from raw.events"
MENDED = BROKEN.replace("old_item", "coalesce(old_item, new_item)")
STAGED = BROKEN.replace("raw.events", "{{ source('raw', 'events') }}")
INCREMENTAL = "{{ config(materialized='incremental') }}\n"
EPHEMERAL = "{{ config(materialized='ephemeral') }}\n"
WATERMARK = "loaded_at > (select max(loaded_at) from {{ this }})"

everywhere = pytest.mark.parametrize(
    "kind",
    ["duckdb", "postgres", "snowflake"],
)


class Shop(Bench):
    """An event every ten minutes. Of the newest 36, every other has its item in a new place."""

    def __init__(self, bot, events=144):
        super().__init__(bot.folder, bot.warehouse)
        self.bot = bot
        rows = []
        for n in range(1, events + 1):
            old, new = ("null", 7) if n <= 36 and n % 2 else (7, "null")
            stamp = bot.clock() - timedelta(minutes=10 * n - 5)
            rows.append(f"({n}, {old}, {new}, '{stamp:%Y-%m-%d %H:%M:%S}')")
        columns = "id, old_item, new_item, stamp"
        self.source(
            "events",
            "select id, old_item, new_item, cast(stamp as timestamp) as loaded_at "
            f"from (values {', '.join(rows)}) as r({columns})",
        )
        self.model("staged", STAGED)
        self.model("facts", "select * from {{ ref('staged') }}")

    def watch(self, *checks, **tables):
        self.build()
        watched = {FCT: ads.table(*checks or [NULLS], job=None)}
        watched |= {f"analytics.{name}": block for name, block in tables.items()}
        self.bot.start(dbt=self.settings, tables=watched)

    def prove(self, sql, *guards, **how):
        [incident] = self.bot.incidents
        return prove(self.bot.context, incident, {STG: sql}, guards, **how)


@pytest.fixture
def shop(bot):
    return Shop(bot)


def figures(proof):
    assert not isinstance(proof, Disproof), proof.reason
    return proof.before, proof.after, proof.rows_before, proof.rows_after


@everywhere
def test_a_change_is_followed_through_a_diamond_of_all_kinds_of_model(kind, on_call, request):
    shop = Shop(on_call(request.getfixturevalue(f"{kind}_warehouse")))
    shop.model(
        "lefts", f"{EPHEMERAL}with s as (select * from {{{{ ref('staged') }}}}) select * from s"
    )
    shop.model(
        "rights",
        f"{INCREMENTAL}select id, item, loaded_at from {{{{ ref('staged') }}}}\n"
        f"{{% if is_incremental() %}} where {WATERMARK} {{% endif %}}",
    )
    shop.model(
        "facts",
        "with staged as (select * from {{ ref('lefts') }})\n"
        "select staged.id, staged.item + {{ ref('rights') }}.item as item, staged.loaded_at\n"
        "from staged join {{ ref('rights') }} on staged.id = rights.id -- done",
    )
    shop.watch()

    proof = shop.prove(MENDED)

    before, after, rows_before, rows_after = figures(proof)
    assert (round(before * rows_before), after, rows_after) == (18, 0, rows_before)
    assert rows_before < 40
    assert proof.summary.endswith(
        "→ 0% null, same row count. It ran the full-refresh branch of `rights`; "
        "the `is_incremental()` branch and the merge are unproved."
    )
    assert len(shop.warehouse.run(proof.evidence[-1].sql)) == 144
    assert "this would stay" in shop.prove(BROKEN).reason
    assert "does not run" in shop.prove(MENDED.replace("new_item", "missing")).reason


def test_a_change_that_mends_by_losing_rows_or_harms_something_else_is_disproved(shop):
    shop.model("below", "select * from {{ ref('staged') }}")
    small = {"range": {"column": "item", "max": 10}}
    shop.watch(NULLS, {"unique": {"columns": ["id"]}}, below=ads.table(small, job=None))
    filtered = f"{BROKEN} where old_item is not null"

    assert figures(shop.prove(MENDED, keeps_rows=True))[1] == 0
    assert "would lose rows" in shop.prove(filtered, keeps_rows=True).reason
    assert shop.prove(filtered).summary.endswith(" rows.")  # As a revert may.
    assert not shop.prove(f"{MENDED} where false").mends
    assert "would lose rows" in shop.prove(f"{MENDED} where id > 40").reason
    doubled = shop.prove(f"{MENDED} union all {MENDED}")
    assert doubled.mends
    assert "newly fail: `id` is repeated" in doubled.reason
    assert "analytics.below" in shop.prove(MENDED.replace("new_item", "99")).reason
    assert "`item` is gone" in shop.prove("select id, loaded_at from raw.events").reason
    assert figures(shop.prove(MENDED, "select * from analytics.facts where item is null"))
    assert "with 144 rows" in shop.prove(MENDED, "select * from analytics.staged").reason
    with pytest.raises(Unprovable, match="read-only"):
        shop.prove("delete from raw.events")


def test_only_the_repeats_may_go(shop):
    shop.model("staged", f"{STAGED} union all {STAGED} where id <= 10")
    shop.watch({"unique": {"columns": ["id"]}})

    assert shop.prove(BROKEN).summary == "10 → 0 repeats, 154 → 144 rows."
    assert "154 → 134 rows" in shop.prove(f"{BROKEN} where id > 10", keeps_rows=True).reason


@pytest.mark.parametrize(
    ("block", "branch", "words"),
    [
        (
            "{% if is_incremental() %} where id < {{ var('newest', 5) }} {% endif %}",
            "full_refresh",
            "It ran the full-refresh branch of `facts`",
        ),
        (
            f"where {{% if is_incremental() %}} {WATERMARK} {{% else %}} id > 0 {{% endif %}}",
            "incremental",
            "the full-refresh branch and the merge are unproved",
        ),
        ("", "as_compiled", "It ran incremental `facts` as last compiled"),
    ],
)
def test_a_proof_names_its_branch_and_the_old_rows_that_a_refresh_would_drop(
    shop, block, branch, words
):
    shop.model("facts", f"{INCREMENTAL}select * from {{{{ ref('staged') }}}} {block}")
    shop.watch()
    shop.warehouse.run("delete from raw.events where id > 100")

    proof = shop.prove(MENDED)

    assert proof.branches == {"facts": branch}
    assert words in proof.summary
    assert proof.summary.endswith("A full refresh would drop 44 other rows.")


def test_a_model_that_is_built_from_its_own_rows_cannot_be_proved(shop):
    own = "{% if is_incremental() %} union select * from {{ this }} {% else %} {% endif %}"
    shop.model("facts", f"{INCREMENTAL}select * from {{{{ ref('staged') }}}} {own}")
    shop.watch()

    with pytest.raises(Unprovable, match="its own earlier rows"):
        shop.prove(MENDED)


def test_a_check_that_calls_its_tables_by_name_reads_them_as_they_would_be(shop):
    query = f"select count(*) from {FCT} f join analytics.staged s using (id) where s.item is null"
    shop.watch({"sql": {"name": "unbilled", "query": query}})

    assert figures(shop.prove(MENDED)) == (18, 0, 144, 144)


def test_a_baseline_is_asked_about_the_broken_buckets(bot):
    shop = Shop(bot, events=144 * 9)
    shop.watch({"metric": {"name": "items", "value": "sum(item)", "bucket": "1h"}})

    assert figures(shop.prove(MENDED))[:2] == (21, 42)
    assert "this would stay" in shop.prove(BROKEN).reason


@everywhere
def test_a_column_that_comes_back_mends_a_schema_check(kind, on_call, request):
    shop = Shop(on_call(request.getfixturevalue(f"{kind}_warehouse")))
    more = ", cast(id as numeric(9, 2)) as price, cast('a' as varchar(9)) as code from"
    shop.model("staged", STAGED.replace(" from", more))
    shop.watch({"schema": {}})
    shop.model("staged", STAGED.replace(" from", more).replace("old_item as item, ", ""))
    shop.build()
    shop.bot.wait(minutes=15)

    assert figures(shop.prove(BROKEN.replace(" from", more)))[2:] == (143, 143)


@everywhere
def test_a_drafted_patch_proves_out_with_its_guard_on_a_view(kind, on_call, request):
    shop = Shop(on_call(request.getfixturevalue(f"{kind}_warehouse")))
    payload = """case when old_item = 7 then '{"a": {"k": 7}}' else '{"a": {"K": 7}}' end"""
    typed, read = {
        "duckdb": (f"({payload})::json", "json_extract_string(p, '$.a.k')"),
        "postgres": (f"({payload})::jsonb", "(p #>> '{a,k}')"),
        "snowflake": (f"parse_json({payload})", "p:a.k"),
    }[kind]
    shop.source("sent", f"select id, loaded_at, {typed} as p from raw.events")
    code = f"select id, {read}::int as item, loaded_at from {{{{ source('raw', 'sent') }}}}"
    shop.model("staged", code)
    shop.watch()
    shop.warehouse.run(f"drop table {FCT}")
    shop.warehouse.run(f"create view {FCT} as select * from analytics.staged")
    context = shop.bot.context
    patch, _ = read_both(
        context, node(context, "staged"), Field("p", ("a", "k")), Field("p", ("a", "K"))
    )

    assert figures(shop.prove(patch.compiled[STG], *patch.guards, keeps_rows=True))[1] == 0
    assert shop.warehouse.run(patch.guards[0]) == [(18, 144)]
