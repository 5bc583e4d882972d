import pytest

from bot.loading.config import ConfigFile
from checks.kinds import CHECKS
from checks.streams import STREAMS
from connectors.orchestrators import ORCHESTRATORS
from connectors.warehouses import WAREHOUSES

GOOD = """\
warehouses:
  main: {type: duckdb, path: warehouse.duckdb}
orchestrators:
  local: {type: command, jobs: {rebuild: [dbt, build]}}
domains:
  ads:
    channel: C0ADSONCALL
    approvers: [U0ADSLEAD]
    autonomy: L2
    timezone: Europe/Berlin
tables:
  analytics.stg:
    domain: ads
    every: 15m
    time_column: loaded_at
    rerun: {orchestrator: local, job: rebuild}
    checks:
      - freshness: {max_age: 2h}
      - null_rate:
          column: item
          max: 1%
"""

MISTAKES = [
    ("tables:", "tabels:", 11, "Unknown key `tabels`. Did you mean `tables`?"),
    ("time_column", "time_colum", 15, "Did you mean `time_column`?"),
    ("null_rate", "nullrate", 19, "Unknown check `nullrate`. Did you mean `null_rate`?"),
    ("max_age", "maxage", 18, "Did you mean `max_age`?"),
    ("type: duckdb", "type: duckbd", 2, "Did you mean `duckdb`?"),
    ("domain: ads", "domain: adz", 13, "Unknown domain `adz`. Did you mean `ads`?"),
    ("job: rebuild", "job: rebiuld", 16, "Did you mean `rebuild`?"),
    ("orchestrator: local", "orchestrator: locl", 16, "Did you mean `local`?"),
    ("Europe/Berlin", "Europe/Berln", 10, "Did you mean `Europe/Berlin`?"),
    ("every: 15m", "every: 15", 14, "`15` is not a duration"),
    ("every: 15m", "cron: 61 * * * *", 14, "is not a cron expression: bad minute"),
    ("every: 15m", "cron: */5 * * * *", 14, "Put quotes around"),
    ("max: 1%", "max: 5", 21, "Did you mean `5%`?"),
    ("          max: 1%\n", "", 19, "This needs `max`."),
    ("    time_column: loaded_at\n", "", 17, "`freshness` needs the table's `time_column`"),
    ("[U0ADSLEAD]", "[the lead]", 8, "names no one in Slack"),
    ("    approvers: [U0ADSLEAD]\n", "", 8, "At L2 a domain needs `approvers`"),
    ("L2", "L5", 9, "Use L0 (manual), L1 (observe), L2 (propose), L3"),
    ("warehouse.duckdb", '"${NO_SUCH_THING}"', 2, "`NO_SUCH_THING` is not set"),
    ("[dbt, build]", "dbt build", 4, "A job is a list"),
    ("    every: 15m\n", "    every: 15m\n    every: 1h\n", 15, "`every` is given twice"),
    ("    every", "\tevery", 14, "not tabs"),
    ("analytics.stg:", "a.b.c.d:", 12, "is not a table name"),
    ("tables:", "dbt: [{manifest: no.json}]\ntables:", 11, "There is no manifest"),
    ("tables:", "store: mysql://a:hunter2@b/c\ntables:", 11, "The store must be"),
    ("tables:", "store: postgres://a:p@hunter2@127.0.0.1:1/c\ntables:", 11, "as %40"),
    ("every: 15m", "window:", 14, "analytics.stg › window: This has no value. Give it one"),
    ("C0ADSONCALL", "#data", 7, "`#` starts a comment. Put quotes"),
    ("{max_age: 2h}", "{max_age: }", 18, "max_age: This has no value"),
    ("tables:", "store:\ntables:", 11, "store: This has no value"),
    ("every: 15m", "every: 1M", 14, "minutes or months"),
    ("freshness: {max_age: 2h}", "row_count: {min: 1,000,000}", 18, "min: Inside { }, a comma"),
    ("freshness: {max_age: 2h}", "null_rate: {column: a, max: 0,5%}", 18, "max: Inside { }"),
    ("warehouse.duckdb", "a,hunter2", 2, "a comma splits this value"),
    ("every: 15m", "reads: a.b, a.c", 14, "Write a list: `[a.b, a.c]`"),
    ("    every", "\xa0\xa0\xa0\xa0every", 14, "Column 1 holds a non-breaking space"),
    ("every: 15m", "every:\xa015m", 14, "Column 11 holds a non-breaking space"),
    (GOOD, "", 1, "There is nothing to watch"),
    (GOOD, "- a list", 1, "must be a block of keys and values"),
    (GOOD, "tables: &a {x: *a}", 1, "contains itself"),
]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"), MISTAKES, ids=[m[3] for m in MISTAKES]
)
def test_a_mistake_gets_its_file_line_and_cause(headwater, tmp_path, right, wrong, line, words):
    (tmp_path / "headwater.yml").write_text(GOOD.replace(right, wrong))

    outcome = headwater("check", "--json")

    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.startswith(f"headwater.yml:{line}: ")
    assert words in outcome.err
    assert "hunter2" not in outcome.err


def test_several_mistakes_are_reported_at_once(headwater, tmp_path):
    (tmp_path / "headwater.yml").write_text(GOOD.replace("15m", "soon").replace("L2", "high"))

    assert [line.split(":")[1] for line in headwater("check").err.splitlines()] == ["9", "14"]


def test_a_missing_file_suggests_the_one_beside_it(headwater, tmp_path):
    (tmp_path / "headwater.yaml").write_text(GOOD)

    assert "Did you mean `headwater.yaml`?" in headwater("check").err


def test_a_variable_is_filled_in_after_parsing_so_it_stays_one_value(
    headwater, tmp_path, monkeypatch
):
    monkeypatch.setenv("WHERE", 'a: [b" #${c}')
    (tmp_path / "headwater.yml").write_text(GOOD.replace("warehouse.duckdb", '"${WHERE}$${d}"'))

    assert 'a: [b" #${c}${d}' in headwater("check", "--json").json["results"][0]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(headwater, tmp_path, rows, encoding):
    rows.load("analytics.stg")
    (tmp_path / "headwater.yml").write_text(GOOD, encoding, newline="\r\n")

    assert headwater("check").code == 0


def test_serve_says_what_it_lacks(headwater, tmp_path):
    (tmp_path / "headwater.yml").write_text(GOOD)
    assert headwater("serve").err.startswith("SLACK_BOT_TOKEN is not set")

    (tmp_path / "headwater.yml").write_text(GOOD.replace("    channel: C0ADSONCALL\n", ""))
    assert headwater("serve").err.startswith("headwater.yml:6: domains › ads: A domain needs a")


def test_a_null_and_a_block_with_no_settings_are_allowed(headwater, tmp_path, rows):
    rows.load("analytics.stg")
    (tmp_path / "headwater.yml").write_text(
        "warehouses: {main: {type: duckdb, path: warehouse.duckdb}}\n"
        "consumers:\n"
        "domains:\n  ads:\n"
        "tables:\n  analytics.stg:\n    window: null\n    every: ~\n"
        "    checks:\n      - row_count:  # any\n"
    )

    assert headwater("check").code == 0


def test_serve_names_no_domain_that_was_never_written(headwater, configure):
    configure(domains={})

    error = headwater("serve").err

    assert error.startswith("headwater.yml:1: Cards need a channel. Add one")
    assert "default" not in error


@pytest.mark.parametrize("kinds", [CHECKS, STREAMS, WAREHOUSES, ORCHESTRATORS])
def test_every_registered_kind_can_be_loaded_and_goes_by_its_registered_name(kinds):
    assert [getattr(kind, "kind", name) for name, kind in kinds.items()] == list(kinds)


def test_codes_that_look_like_numbers_keep_their_spelling(tmp_path):
    path = tmp_path / "headwater.yml"
    path.write_text("tables: {t: {checks: [accepted_values: {column: c, values: [01, 1.10, 7]}]}}")

    [check] = ConfigFile.read(path).validate().tables["t"].checks

    assert check.values == ("01", "1.10", "7")
