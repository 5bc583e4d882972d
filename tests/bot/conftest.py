import json
import os
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.cli import main
from core.clock import system_clock
from tests.support import ads
from tests.support.serving import served


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def headwater(tmp_path, monkeypatch, capsys):
    """The command line, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for module in (sys, threading):  # It sets its own, and pytest's are to come back.
        monkeypatch.setattr(module, "excepthook", module.excepthook)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["headwater", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def rows(duckdb_warehouse):
    rows = ads.Rows(duckdb_warehouse, system_clock)
    rows.create(ads.RAW, ads.STG, ads.FCT)
    return rows


@pytest.fixture
def configure(tmp_path):
    def write(**more):
        config = {
            "jobs": {"poll": "100ms"},
            "warehouses": {"main": {"type": "duckdb", "path": "warehouse.duckdb"}},
            "orchestrators": {"local": {"type": "command", "jobs": {"hourly": ["touch", "ran"]}}},
            "domains": {"ads": ads.domain()},
            "tables": ads.chain(),
        }
        (tmp_path / "headwater.yml").write_text(json.dumps(config | more))

    return write


@pytest.fixture
def ci_manifest(tmp_path):
    """The `dbt` block for raw → stg → fct, as built in a database that is called `ci`."""

    def entry(kind, name, *parents, **more):
        stored = {"relation_name": f'"ci"."analytics"."{name}"', "depends_on": {"nodes": parents}}
        return {"resource_type": kind, "name": name} | stored | more

    source = entry("source", "raw", source_name="app", loaded_at_field="loaded_at")
    models = {
        "model.analytics.stg": entry("model", "stg", "source.analytics.app.raw"),
        "model.analytics.fct": entry("model", "fct", "model.analytics.stg"),
    }
    manifest = {"sources": {"source.analytics.app.raw": source}, "nodes": models}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return [{"manifest": "manifest.json"}]


@pytest.fixture
def serving(tmp_path, slack):
    def serve(under=(), /, **environment):
        program = [*under, Path(sys.executable).with_name("headwater")]
        return served(program, tmp_path, slack, os.environ | environment)

    return serve
