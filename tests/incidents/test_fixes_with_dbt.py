"""dbt itself builds each kind of diff, and gives what its proof has foretold."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from core.names import TableName
from incidents.fixes.columns import read_renamed
from incidents.fixes.duplicates import deduplicate
from incidents.fixes.guards import Bucket
from incidents.fixes.keys import read_both
from incidents.fixes.mapping import extend_case, swap_source
from incidents.proof import prove
from lineage.model import Field
from tests.support import ads
from tests.support.mending import Bench, node
from tests.support.warehouses import run_all

CENTRE = "case\n\t\twhen pool = 'ads' then 'ads'\n\t\telse 'shared'\n\tend as centre"
SELECTED = {
    "keyed": "cast(payload ->> 'item' as {{ dbt.type_int() }}) as item",
    "renamed": "{% for n in [1, 2] %}amount * {{ n }} as times_{{ n }}, {% endfor %}amount",
    "repeated": "pool  -- déjà vu",
    "mapped": CENTRE,
    "swapped": CENTRE,
}
NO_ITEM, NO_AMOUNT = "avg((item is null)::int)", "avg((amount is null)::int)"
SHARED = "count(*) filter (centre = 'shared')"
FIGURES = {
    "keyed": NO_ITEM,
    "renamed": NO_AMOUNT,
    "repeated": "count(*) - count(distinct id)",
    "mapped": SHARED,
    "swapped": SHARED,
}


class Project(Bench):
    """Each source has a view on it, and that a table, which is watched."""

    def __init__(self, bot):
        super().__init__(bot.folder, bot.warehouse)
        target = {"type": "duckdb", "path": str(bot.warehouse.path), "schema": "analytics"}
        profile = {"shop": {"target": "prod", "outputs": {"prod": target}}}
        tables = [{"name": name} for name in (*SELECTED, "attributed")]
        self.write("profiles.yml", json.dumps(profile))
        self.write("models/raw.yml", json.dumps({"sources": [{"name": "raw", "tables": tables}]}))
        for name, item in SELECTED.items():
            source = f"{{{{ source('raw', '{name}') }}}}"
            code = f"select\n\tid,\n\tloaded_at,\n\t{item}\nfrom {source}"
            self.model(f"stg_{name}", "\ufeff" + code.replace("\n", "\r\n"))
            table = "{{ config(materialized='table') }}"
            self.model(name, f"{table}\nselect * from {{{{ ref('stg_{name}') }}}}\n")

    def load(self, broken):
        """An event every ten minutes, of which the newest are broken."""
        rows = f"""
            select n as id, timestamp '{self.clock():%Y-%m-%d %H:%M}' - to_minutes(10 * n - 5)
                as loaded_at,
                if(n <= {broken}, '{{"itemId": 7}}', '{{"item": 7}}')::json as payload,
                if(n <= {broken}, null, 5) as amount, if(n <= {broken}, 5, null) as total,
                if(n <= {broken}, 'pool 1', 'ads') as pool
            from range(1, 101) as r(n)"""
        tables = dict.fromkeys(SELECTED, rows) | {
            "repeated": f"{rows} union all {rows} where n <= {broken}",
            "attributed": f"select * replace ('ads' as pool) from ({rows})",
        }
        creates = [f"create or replace table raw.{name} as {sql}" for name, sql in tables.items()]
        run_all(self.warehouse, creates)

    def dbt(self, command):
        """The statuses of the models, and those of the tests."""
        dbt = [Path(sys.executable).with_name("dbt"), "--no-send-anonymous-usage-stats", command]
        run = subprocess.run(dbt, cwd=self.folder, capture_output=True, text=True, check=False)
        assert run.returncode < 2, run.stdout
        results = json.loads((self.folder / "target/run_results.json").read_text())["results"]
        return [
            [each["status"] for each in results if each["unique_id"].startswith(kind)]
            for kind in ("model", "test")
        ]

    def measure(self, name, interval):
        rows = (
            f"loaded_at >= '{interval.start}' and loaded_at < '{interval.end}'" if interval else 1
        )
        sql = f"select {FIGURES[name]}, count(*) from analytics.{name} where {rows}"
        return self.warehouse.run(sql)[0]


def watched():
    def unmapped(name):
        return {"sql": {"name": "unmapped", "query": f"select {SHARED} from analytics.{name}"}}

    checks = {
        "keyed": {"null_rate": {"column": "item", "max": "1%"}},
        "renamed": {"null_rate": {"column": "amount", "max": "1%"}},
        "repeated": {"unique": {"columns": ["id"]}},
        "mapped": unmapped("mapped"),
        "swapped": unmapped("swapped"),
    }
    return {f"analytics.{name}": ads.table(check, job=None) for name, check in checks.items()}


def drafts(context):
    keyed, renamed, repeated, mapped, swapped = (node(context, f"stg_{n}") for n in SELECTED)
    mapped_bucket, swapped_bucket = (Bucket(m, "centre", "shared", 0.05) for m in (mapped, swapped))
    keys = Field("payload", ("item",)), Field("payload", ("itemId",))
    source, metering = node(context, "raw.renamed"), node(context, "raw.swapped")
    return [
        read_both(context, keyed, *keys),
        read_renamed(context, renamed, source, "amount", "total", both=True),
        deduplicate(context, repeated, ["id"], "loaded_at"),
        extend_case(context, mapped, "pool", {"pool 1": "ads"}, mapped_bucket),
        swap_source(context, swapped, metering, TableName.parse("raw.attributed"), swapped_bucket),
    ]


def test_dbt_builds_each_diff_to_its_proof_and_each_guard_fails_on_broken_data_only(bot):
    project, built = Project(bot), ["success"] * 10
    project.load(broken=30)
    assert project.dbt("run") == [built, []]
    bot.start(dbt=project.settings, tables=watched())

    incidents = {each.failing[0].subject: each for each in bot.incidents}
    proofs, changes = {}, []
    for name, (patch, bare) in zip(SELECTED, drafts(bot.context), strict=True):
        incident, keeps_rows = incidents[f"analytics.{name}"], patch.keeps_rows
        proof = prove(bot.context, incident, patch.compiled, patch.guards, keeps_rows=keeps_rows)
        assert project.measure(name, proof.rows) == (proof.before, proof.rows_before)
        assert proof.before > proof.after == 0
        proofs[name], changes = proof, [*changes, bare]
        guard = {path: texts for path, texts in patch.files.items() if path not in bare.files}
        project.apply(replace(patch, files=guard))
    bot.stop()

    assert project.dbt("test") == [[], ["fail"] * 5]
    project.load(broken=0)
    assert project.dbt("build") == [built, ["pass"] * 5]
    project.load(broken=30)
    project.apply(*changes)
    assert project.dbt("build") == [built, ["pass"] * 5]
    for name, proof in proofs.items():
        assert project.measure(name, proof.rows) == (proof.after, proof.rows_after)
