"""Finding tables and columns, and what happens when one cannot be measured."""

import json

import pytest

FRESH = {"freshness": {"max_age": "1h"}}
NAMES = [
    'say "hi"',
    "it's",
    "a.b",
    "Loaded At",
    "100%s %(x)s",
    "why?",
    ":name",
    "back\\slash\\",
    "Größe 日本",
    "total_amount",
    "select",
    "a; -- /* {b}",
]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def nulls(column):
    return {"null_rate": {"column": column, "max": 0}}


def all_about(column):
    return [
        nulls(column),
        {"unique": {"columns": [column]}},
        {"range": {"column": column, "max": 0}},
    ]


def statuses(verdicts):
    return [each.status for each in verdicts]


def test_any_legal_name_can_be_a_schema_a_table_a_column_and_a_time_column(bench):
    tables = {}
    for name in NAMES:
        table, time = quoted(name.replace("'", "")), f"t {name}"
        if bench.dialect != "snowflake":  # fakesnow cannot create these schemas, nor "it's".
            bench.run(f"CREATE SCHEMA {quoted(name)}")
            table = f"{quoted(name)}.{quoted(name)}"
        rows = [f"{x}, '2025-03-12 10:00'" for x in ("1", "1", "0", "NULL")]
        bench.create(f"{quoted(name)} int, {quoted(time)} timestamp", *rows, name=table)
        checks = [FRESH, *all_about(name), nulls(quoted(name))]
        tables[table] = {"time_column": time, "window": "1d", "checks": checks}
    verdicts = bench.sweep(tables=tables)
    assert [each.value for each in verdicts] == [7200, 0.25, 1, 2, 0.25] * len(NAMES)
    assert [bench.run(each.sql) for each in verdicts[1::5]] == [[(4, 1, 4, 1)]] * len(NAMES)


@pytest.mark.parametrize(("column", "time"), [("m0", "oldest"), ("all_rows", "null_rows")])
def test_columns_may_be_named_like_the_statements_aliases(bench, column, time):
    rows = ["1, '2025-03-12 10:00'", "NULL, '2025-03-12 09:00'", "1, '2025-03-01 09:00'"]
    bench.create(f"{column} int, {time} timestamp", *rows, name="pass0")
    verdicts = bench.check(FRESH, *all_about(column), name="pass0", time_column=time, window="1d")
    assert [each.value for each in verdicts] == [7200, 0.5, 0, 1]
    assert bench.run(verdicts[1].sql) == [(2, 1, 1, 1)]


def test_a_name_is_found_in_any_case_and_with_or_without_its_database(bench):
    bench.run("CREATE SCHEMA analytics")
    bench.create('"Größe" int', "1", name='analytics."Orders"')
    [(database,)] = bench.run("SELECT current_database()")
    for name in ("analytics.orders", "ANALYTICS.ORDERS", f"{database}.analytics.Orders"):
        assert statuses(bench.check(nulls("größe"), name=name)) == ["pass"]
    assert statuses(bench.check(nulls("größe"), name="orders")) == ["error"]


def test_an_accent_is_the_same_as_one_character_or_as_two(bench):
    bench.create('"gro\u0308sse" int', "1", name='"caf\xe9s"')
    assert statuses(bench.check(nulls("gr\xf6sse"), name="cafe\u0301s")) == ["pass"]


def test_names_that_differ_only_in_case_are_told_apart(postgres):
    postgres.create('id int, "ID" int, "Id" int', "1, NULL, 1", "1, NULL, NULL", name="orders")
    postgres.create("id int", "NULL", name='"Orders"')
    tables = {
        "orders": {"checks": [nulls("ID"), nulls('"ID"'), nulls('"Id"')]},
        '"Orders"': {"checks": [nulls("id")]},
    }
    assert [each.value for each in postgres.sweep(tables=tables)] == [0, 1, 0.5, 1]


def test_views_are_measured_like_tables(bench):
    bench.create("x int", "1", "NULL")
    kinds = ["VIEW", "MATERIALIZED VIEW"] if bench.dialect == "postgres" else ["VIEW"]
    for index, kind in enumerate(kinds):
        bench.run(f"CREATE {kind} v{index} AS SELECT * FROM t")
        assert bench.check(nulls("x"), name=f"v{index}")[0].value == 0.5


def test_a_duckdb_view_has_the_columns_that_its_table_has_now(duck):
    duck.create("id int, old int, doc json", "1, 1, 'null'")
    duck.run("CREATE VIEW v AS SELECT * FROM t")
    checks = [nulls("old"), nulls("new"), nulls("doc")]
    assert statuses(duck.check(*checks, name="v")) == ["pass", "error", "fail"]
    duck.run("ALTER TABLE t RENAME old TO new")
    assert statuses(duck.check(*checks, name="v")) == ["fail", "pass", "fail"]
    duck.run("DROP TABLE t")
    assert statuses(duck.check("row_count", name="v")) == ["error"]


def test_a_sweep_reads_each_schemas_metadata_once_and_sends_one_statement_for_each_table(snowflake):
    table = {"time_column": "ts", "window": "1d", "checks": [FRESH, "row_count", *all_about("x")]}
    for name in "abc":
        snowflake.create("x int, ts timestamp", "0, '2025-03-12 12:00'", name=name)
    assert set(statuses(snowflake.sweep(tables=dict.fromkeys("abc", table)))) == {"pass"}
    queries = [sql for sql in snowflake.warehouse.server.statements if sql != "COMMIT"]
    kinds = [" ".join(sql.split()[:2]).partition("(")[0] for sql in queries]
    metadata = ["SHOW COLUMNS", "SHOW TABLES", "SELECT SYSTEM$LAST_CHANGE_COMMIT_TIME"]
    assert kinds == [*metadata, *["SELECT *"] * 3]


def test_a_check_that_does_not_fit_leaves_the_others_running(bench):
    bench.create("price int, note varchar", "1, 'a'")
    checks = [nulls("prize"), {"range": {"column": "note", "min": 0}}, FRESH, nulls("price")]
    verdicts = bench.check(*checks, time_column="note")
    assert statuses(verdicts) == ["error", "error", "error", "pass"]
    assert "did you mean `price`?" in verdicts[0].message.lower()


def test_a_check_that_the_warehouse_refuses_leaves_the_others_running_and_quotes_no_row(
    bench, caplog
):
    bench.create("x int, email varchar", "1, 'ada@example.com'", "NULL, 'ada@example.com'")
    bench.run("CREATE VIEW v AS SELECT x, email, CAST(email AS int) AS bad FROM t")
    checks = [FRESH, {"range": {"column": "bad", "min": 0}}, nulls("x"), "row_count"]
    verdicts = bench.check(*checks, name="v", time_column="CAST(email AS timestamp)")
    assert statuses(verdicts) == ["error", "error", "fail", "pass"]
    assert "ada@" not in repr(verdicts) + caplog.text


def test_a_time_expression_that_cannot_run_leaves_checks_that_need_no_time_running(duck):
    duck.create("x int", "NULL")
    assert statuses(duck.check(FRESH, nulls("x"), time_column="nope(x)")) == ["error", "fail"]


def test_failures_give_counts_and_never_the_values_of_rows(bench):
    bench.create("email varchar, salary int", *["'ada@example.com', 987654"] * 2, "NULL, 1")
    verdicts = bench.check(*all_about("email")[:2], {"range": {"column": "salary", "max": 10}})
    assert statuses(verdicts) == ["fail"] * 3
    shown = repr([(each, bench.run(each.sql)) for each in verdicts])
    assert "ada@" not in shown
    assert "987" not in shown


@pytest.mark.parametrize("time", ["ts", "loaded-at", "CAST(ts AS timestamp)"])
def test_a_column_that_is_gone_fails_only_if_it_was_seen(duck, time):
    duck.create('id int, x int, ts timestamp, "loaded-at" timestamp', "1, 1, NULL, NULL")
    duck.check("row_count")
    duck.run("CREATE OR REPLACE TABLE t AS SELECT 1 AS id")
    checks = [nulls("x"), FRESH, nulls("never"), nulls("id")]
    verdicts = duck.check(*checks, time_column=time)
    assert statuses(verdicts) == ["fail", "fail", "error", "pass"]
    assert (verdicts[0].message, verdicts[0].aspect) == ("Column `x` is gone from `t`", "shape")


def test_a_column_that_dbt_lists_fails_when_it_is_gone(bench, tmp_path):
    bench.create("id int", "1")
    model = {"name": "orders", "resource_type": "model", "relation_name": "t", "columns": {"x": {}}}
    (tmp_path / "manifest.json").write_text(json.dumps({"nodes": {"model.shop.orders": model}}))
    tables = {"orders": {"checks": [nulls("x"), nulls("y")]}}
    verdicts = bench.sweep(dbt=[{"manifest": "manifest.json"}], tables=tables)
    assert statuses(verdicts) == ["fail", "error"]


def test_a_missing_table_fails_only_if_it_was_seen_and_cannot_be_merely_out_of_sight(bench):
    assert statuses(bench.check("row_count")) == ["error"]
    bench.create("x int", "1")
    assert statuses(bench.check("row_count")) == ["pass"]
    bench.run("DROP TABLE t")
    dropped = "error" if bench.dialect == "snowflake" else "fail"
    assert statuses(bench.check("row_count")) == [dropped]


def test_a_warehouse_that_is_down_is_one_trouble_for_all_of_its_tables(duck):
    duck.warehouse.path.unlink()
    verdicts = duck.sweep(tables={name: {"checks": ["row_count"]} for name in "ab"})
    assert [(each.status, each.trouble) for each in verdicts] == [("error", "warehouse main")] * 2


def test_a_role_that_may_read_only_some_columns_has_those_checked(postgres):
    role = postgres.warehouse.url.rpartition("/")[2]
    postgres.create("x int, secret int, ts timestamp", "NULL, 1, NULL")
    postgres.run(f"CREATE ROLE {role} LOGIN; GRANT SELECT (x) ON t TO {role}")
    postgres.warehouse.settings["url"] += f"?user={role}"
    allowed, denied = postgres.check(nulls("x"), nulls("secret"), time_column="ts")
    assert (allowed.status, denied.status, denied.fault) == ("fail", "error", "denied")


def test_an_expired_snowflake_session_is_no_failure(snowflake):
    snowflake.create("x int", "1")
    snowflake.warehouse.server.fail_next(390114)
    assert statuses(snowflake.check("row_count")) == ["pass"]
    assert len(snowflake.warehouse.server.logins) == 2


def test_several_columns_in_one_string_are_told_to_be_a_list_unless_that_is_a_column(duck):
    duck.create('id int, price int, "a, b" int', "1, 2, 3")
    several, one, rate = duck.check(
        {"unique": {"columns": "id, price"}}, {"unique": {"columns": "a, b"}}, nulls("id, price")
    )
    assert "write a list: `columns: [id, price]`." in several.message
    assert rate.message.endswith("write one check for each column.")
    assert one.status == "pass"


def test_a_table_whose_database_was_renamed_has_not_been_dropped(duck):
    duck.create("id int", "1")
    assert statuses(duck.check("row_count", name="warehouse.main.t")) == ["pass"]
    path = duck.warehouse.path
    duck.warehouse.settings["path"] = str(path.rename(path.with_stem("moved")))
    [verdict] = duck.check("row_count", name="warehouse.main.t")
    assert verdict.status == "error"
    assert verdict.message.endswith("Did you mean `main.t`?")
