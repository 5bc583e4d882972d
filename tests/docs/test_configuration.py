"""Each fragment of headwater.yml, with only what it takes for granted added to it."""

import json
import re
import socket

import pytest

from bot.loading.config import ConfigFile
from bot.wiring import wired
from demo.stand_ins.json_server import JsonServer, Reply
from tests.support.dbt_cloud_stand_in import TOKEN, DbtCloudStandIn
from tests.support.dbt_project import SOURCE, DbtProject
from tests.support.manual import configurations, on_loopback

FRAGMENTS = configurations()
CHECKS = configurations(r"^- |\n +checks:\n")
TABLE, NOTES = "analytics.stg_ad_impressions", "analytics.notes"
DUCKDB = {"type": "duckdb", "path": "warehouse.duckdb"}
SNOWFLAKE = {"type": "snowflake", "connection_name": "absent"}
VARIABLES = {"PG_URL": "postgresql://host/analytics", "DBT_CLOUD_TOKEN": TOKEN}
HEALTHY = f"""
create schema analytics; create schema raw; create schema public;
create table {TABLE} as
  select n as id, n as impression_id, 7 as line_item_id, 'video' as ad_format,
         20 as price, 1 as quantity, 20 as amount, now()::timestamp - to_minutes(n) as loaded_at
  from range(1, 40 * 24 * 60) minutes(n);
create table {NOTES} (id bigint, note text);
create table public.orders as select * rename (amount as total) from {TABLE};
create table raw.refunds as select 1 as order_id, 5 as amount
"""


@pytest.fixture(autouse=True)
def no_way_out(monkeypatch, tmp_path):
    """An account's name is no address to rewrite, so a login has to end before it starts."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *more, **named):
        if host != "127.0.0.1":
            pytest.fail(f"The example would connect to {host}.")
        return look_up(host, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in ("HOME", "SNOWFLAKE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture
def manifest(tmp_path):
    (folder := tmp_path / "target").mkdir()
    project = DbtProject(folder)
    orders = project.model("fct_orders", SOURCE)
    project.model("old_orders", SOURCE, tags=["deprecated"])
    project.exposures["exposure.shop.pacing"] = {
        "resource_type": "exposure",
        "name": "pacing",
        "depends_on": {"nodes": [orders]},
    }
    project.write()
    return project.path.read_bytes()


@pytest.fixture
def elsewhere(manifest):
    """Every host that an example names. It has the manifest, as a file and as dbt Cloud."""
    cloud = DbtCloudStandIn()

    def answer(request):
        if request.path[0] == "api":
            return cloud.answer(request)
        return Reply(200, manifest) if request.path[-1] == "manifest.json" else Reply(404)

    cloud.run({"dbt build": {"manifest.json": manifest}})
    with JsonServer(answer) as server:
        yield server.url


@pytest.fixture
def configure(tmp_path, elsewhere, duckdb_warehouse, monkeypatch):
    def write(example):
        text = on_loopback(example.text, elsewhere)
        for name in re.findall(r"\$\{(\w+)\}", text):
            value = VARIABLES.get(name, "https://host" if name.endswith("URL") else "0" * 32)
            monkeypatch.setenv(name, on_loopback(value, elsewhere))
        for folder in re.findall(r"path: (\w+)/", text):
            (tmp_path / folder).mkdir()
        for file in re.findall(r"_file: ([\w.]+)", text):
            (tmp_path / file).touch()
        path = tmp_path / "headwater.yml"
        path.write_text(text)
        fragment = ConfigFile.read(path).document
        path.write_text(json.dumps(completed(fragment, text, elsewhere), default=str))
        return path

    return write


def completed(fragment, text, url):
    if isinstance(fragment, list):
        table = {NOTES: {}} if "schema" in fragment else {TABLE: {"time_column": "loaded_at"}}
        fragment = {"tables": {name: keys | {"checks": fragment} for name, keys in table.items()}}
    others = re.findall(r"\b(?:warehouse|source): (\w+)\s", text)
    domains = re.findall(r"\bdomain: (\w+)", text) or ["data"]
    config = {
        "warehouses": dict.fromkeys(["main", *others], SNOWFLAKE if "cost" in fragment else DUCKDB),
        "orchestrators": {"airflow": {"type": "airflow", "url": url, "version": 3, "token": "a"}},
        "domains": {name: {} for name in domains},
        "tables": {TABLE: {}},
    } | fragment
    if "exposure:" in text:
        config.setdefault("dbt", [{"manifest": "target/manifest.json"}])
    for domain in config["domains"].values():
        domain.setdefault("channel", "C0DATA")
        domain.setdefault("approvers", ["U0DATA"])
    for table in config["tables"].values():
        table.setdefault("checks", ["row_count"])
        if len(config["warehouses"]) > 1:
            table.setdefault("warehouse", "main")
    return config


@pytest.mark.parametrize("example", FRAGMENTS, ids=str)
def test_the_fragment_loads(example, configure):
    with wired(ConfigFile.read(configure(example))) as context:
        assert list(context.watches.values())


@pytest.mark.parametrize("example", CHECKS, ids=str)
def test_the_checks_pass_on_healthy_rows(example, configure, duckdb_warehouse, headwater):
    duckdb_warehouse.run(HEALTHY)
    configure(example)
    outcome = headwater("check", "--json")
    assert {each["status"] for each in outcome.json["results"]} == {"pass"}, outcome.out
