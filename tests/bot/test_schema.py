import json
from pathlib import Path
from textwrap import indent

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from bot.loading.schema import json_schema
from tests.support.manual import ROOT, configurations


@pytest.fixture(scope="module")
def refusals():
    Draft202012Validator.check_schema(schema := json_schema())
    validator = Draft202012Validator(schema)

    def of(text):
        as_an_editor_reads_it = json.loads(json.dumps(YAML(pure=True).load(text), default=str))
        return [error.message for error in validator.iter_errors(as_an_editor_reads_it)]

    return of


def test_the_published_schema_is_the_one_that_is_printed(headwater):
    published = json.loads((ROOT / "docs/headwater.schema.json").read_text())
    assert headwater("schema").json == published, "headwater schema > docs/headwater.schema.json"


def test_it_takes_every_configuration_in_the_project(refusals):
    files = [*ROOT.glob("demo/projects/*/headwater.yml"), *ROOT.glob("tests/**/headwater.yml")]
    texts = [file.read_text() for file in files]
    for text in (each.text for each in configurations()):
        is_of_checks = text.startswith("- ")
        texts.append("defaults:\n checks:\n" + indent(text, " ") if is_of_checks else text)

    assert len(texts) > 40
    assert {text: found for text in texts if (found := refusals(text))} == {}


@pytest.mark.parametrize(
    "text",
    [
        "tables: {a: }\ndomains:\ncost:",
        "dispatch: {concurrent_runs: '${RUNS}'}",
        "consumers: {a: {reads: b, columns: [c]}}",
        "defaults: {checks: [schema, null_rate: {column: 7, max: baseline}]}",
        "access: {masking: off}",
        "warehouses: {a: {type: snowflake, account: b, login_timeout: 5}}",
    ],
)
def test_it_takes_the_short_forms(refusals, text):
    assert refusals(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "tabels: {}",
        "warehouses: {a: {type: oracle}}",
        "warehouses: {a: {type: duckdb}}",
        "warehouses: {a: {type: duckdb, path: b, url: c}}",
        "tables: {a: {checks: [freshnes]}}",
        "tables: {a: {checks: [freshness: {maxage: 2h}]}}",
        "tables: {a: {checks: [{schema: {}, unique: {}}]}}",
        "tables: {a: {every: [1h]}}",
        "domains: {a: {approvals_needed: 3}}",
    ],
)
def test_it_refuses_what_the_loader_would(refusals, headwater, text):
    Path("headwater.yml").write_text(text)
    assert refusals(text)
    assert "headwater.yml:1" in headwater("check").err.replace(", line ", ":")
