"""Files as people save and type them."""

import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from bot.loading.config import ConfigFile
from core.errors import ConfigError
from lineage.dbt.runs import read_run
from tests.support.dbt_project import FCT, STG, DbtProject, run_results
from tests.support.projects import checkout  # noqa: F401

PLAIN = """\
warehouses:
  main: {type: duckdb, path: entrepôt.duckdb}
on_call:
  data: {type: rotation, people: [U0ADSLEAD], starts: 2026-01-05 09:00}
domains:
  ads:
    approvers: [on-call:data]
    autonomy: L2
    pagerduty: {routing_key: key, severity: major}
    freezes:
      close:
        approvers: [U0FINANCE]
        from: 2026-12-24
        until: 2027-01-02 18:00
tables:
  analytics.stg:
    every: 90m
    time_column: loaded_at
    checks:
      - freshness:
          max_age: 2h
          holidays: [2026-04-03]
      - null_rate:
          column: item
          max: 0.5%
          severity: warn
      - null_rate: {column: id, max: baseline}
      - range:
          column: price
          max: 1500.5
"""
WINDOWS = [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", newline="\n"):
        (path := tmp_path / "headwater.yml").write_text(text, encoding, newline=newline)
        return ConfigFile.read(path).validate()

    return read


def in_capitals(text):
    """Every keyword, and no name."""
    return re.sub(r"\b(?!main|data|ads|close|stg|call)\w+:(?=\s)", lambda k: k[0].upper(), text)


def test_the_plain_file_means_what_it_says(read):
    config = read(PLAIN)
    _, nulls, learned, prices = config.tables["analytics.stg"].checks

    assert (nulls.max, learned.baseline, prices.max) == (Fraction(1, 200), True, Decimal("1500.5"))
    assert config.domains["ads"].freezes["close"].start == date(2026, 12, 24)
    assert config.warehouses["main"].path.name == "entrepôt.duckdb"


@pytest.mark.parametrize(("encoding", "newline"), WINDOWS)
def test_a_configuration_is_the_same_however_it_is_saved(read, encoding, newline):
    assert read(f"---\n\n{PLAIN}\n  \n", encoding, newline) == read(PLAIN)


def test_keywords_are_the_same_in_any_case(read):
    text = in_capitals(PLAIN)
    for word in ("duckdb,", "rotation", "major", "warn", "baseline"):
        text = text.replace(word, word.title())

    assert "- NULL_RATE: {COLUMN: id, MAX: Baseline}" in text
    assert read(text.replace("L2", "l2")) == read(PLAIN)


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        *(("90m", each) for each in ("1.5h", "1,5 h", "1 Hour, 30 Minutes", "1h and 30min")),
        ("2h", "2 hours"),
        *(("0.5%", each) for each in ("0.005", "0,005", "0,5 %", "'0.5%'", "5e-3")),
        ("1500.5", "1500,5"),
        *(("2026-12-24", each) for each in ("24.12.2026", "12/24/2026", "Dec 24, 2026")),
        *(("2027-01-02 18:00", each) for each in ("2 Jan 2027 6:00 PM", "2027/01/02 18:00")),
        ("2026-01-05 09:00", "5.1.2026 9:00"),
        *(("2026-04-03", each) for each in ("3 April 2026", "Fri 03/04/2026")),
        ("2026-12-24", "Thursday, December 24, 2026"),
    ],
)
def test_another_spelling_of_a_value_means_the_same(read, plain, other):
    assert read(PLAIN.replace(plain, other)) == read(PLAIN)


@pytest.mark.parametrize(
    ("plain", "other", "line", "words"),
    [
        ("1500.5", "1,500", 30, "`1,500` could mean 1500 or 1.5"),
        ("90m", "1,500s", 17, "`1,500` could mean 1500 or 1.5"),
        ("null_rate: {column: id, max: baseline}", "row_count: {min: 10.000}", 27, "10000 or 10."),
        ("2026-12-24", "Mon, 24 Dec 2026", 13, "is not a time"),
        ("0.5%", "1", 25, "could mean 1% or 100%"),
        ("2026-12-24", "01/02/2026", 13, "Write `2026-01-02` or `2026-02-01`"),
        ("every: 90m", "every: 90m\n    every: 1h", 18, "`every` is given twice, first in line 17"),
        ("every: 90m", "every: 90m\n    Every: 1h", 18, "`every` is given twice"),
        ("every: 90m", "<<: {window: 1h}\n    every: 1m\n    every: 2m", 19, "given twice"),
        ("type: duckdb", "type: duckdb, Type: postgres", 2, "`type` is given twice"),
        ("tables:\n", "tables:\n  1: {}\n  '1': {}\n", 17, "`1` is given twice"),
        ("max_age: 2h", "MAX_AGE: soon", 21, "`soon` is not a duration"),
        ("path: entrepôt", "path:entrepôt", 2, "Put a space after the colon"),
        ("warehouses:", "```yaml\nwarehouses:", 1, "Remove the ``` lines"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line_and_cause(read, plain, other, line, words):
    with pytest.raises(ConfigError, match=rf"yml:{line}: .*{re.escape(words)}"):
        read(PLAIN.replace(plain, other))


def test_an_alias_may_be_merged_and_overridden(read):
    tables = read("tables: {a: &a {every: 1h, window: 2h}, b: {<<: *a, every: 2h}}").tables

    assert tables["b"].every == tables["b"].window == tables["a"].window


def test_a_table_and_its_columns_are_found_in_any_case(headwater, configure, rows):
    rows.load("analytics.stg", null_every=4)
    check = {"Null_Rate": {"Column": "ITEM", "Max": "1%"}}
    configure(tables={"ANALYTICS.Stg": {"Time_Column": "Loaded_At", "Checks": [check]}})

    [result] = headwater("check", "--json").json["results"]

    assert (result["check"], result["status"], result["value"]) == ("null_rate", "fail", 0.25)


@pytest.mark.parametrize(("encoding", "newline"), WINDOWS)
def test_dbts_files_are_the_same_however_they_are_saved(headwater, tmp_path, encoding, newline):
    (project := DbtProject(tmp_path)).write()
    manifest = json.dumps(json.loads(project.path.read_text()), indent=1)
    project.path.write_text(manifest.replace('"model"', '"Model"'), encoding, newline=newline)
    results = json.dumps(run_results(datetime.now(UTC), {STG: "error"}), indent=1)
    (run := tmp_path / "run_results.json").write_text(results, encoding, newline=newline)

    reached = headwater("impact", "raw", "--manifest", project.path, "--json").json["downstream"]

    assert [(each["id"], each["kind"]) for each in reached] == [(STG, "model"), (FCT, "model")]
    assert [(each.unique_id, each.status) for each in read_run(run).results] == [(STG, "error")]


@pytest.mark.parametrize(("encoding", "newline"), WINDOWS)
def test_a_rill_project_is_the_same_however_it_is_saved(checkout, encoding, newline):  # noqa: F811
    checkout.write({"rill.yaml": ""})
    view = "type: metrics_view\nversion: 1\ntable: orders\n"
    (checkout.folder / "project/café.yaml").write_text(view, encoding, newline=newline)
    project = checkout.load("bi", {"type": "rill", "reads": {"orders": ["analytics.orders"]}}, {})

    assert "café" in project.reached("analytics.orders")
    assert not project.gaps


def test_an_answer_names_the_file_that_it_lacks(headwater, configure, rows, tmp_path):
    (folder := tmp_path / "bi").mkdir()
    (folder / "rill.yaml").touch()
    (folder / "sales.yaml").write_text("type: metrics_view\ndimensions:\n\t- column: item\n")
    configure(lineage={"bi": {"type": "rill", "path": "bi"}})

    said = headwater("impact", "analytics.stg").out

    assert "too little: the lineage of `sales.yaml` in Rill project `bi` could not be read" in said
