"""The tables in Postgres, the dbt manifest that links them, and the configuration."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg

ROWS = 200
CHECKS = (
    "freshness: {max_age: 48h}",
    "row_count: {min: 100}",
    "unique: {columns: [id]}",
    *(f"null_rate: {{column: {c}, max: 1%}}" for c in ("id", "account_id", "country", "price")),
    "range: {column: price, min: 0, max: 500}",
    "range: {column: quantity, min: 0, max: 100}",
    "range: {column: score, min: 0, max: 1}",
)
DOMAINS = {f"team{n}": f"C0TEAM{n}" for n in range(5)}
"""Each with its channel."""
LEAD = "U0LEAD"
REBUILDING = "rebuilding"
"""The job makes this file, and lasts until it is gone. The benchmark mends the tables."""

_MARTS = 8
_REBUILD = f"[sh, -c, 'touch {REBUILDING}; while test -e {REBUILDING}; do sleep 0.1; done']"
_COLUMNS = ("id", "account_id", "country", "price", "quantity", "score", "loaded_at")
_RAW = f"""
    SELECT n AS id, n % 50 AS account_id, 'c' || (n % 40) AS country,
           CAST(n * 7919 % 50000 / 100.0 AS double precision) AS price, n % 100 AS quantity,
           CAST(n / {ROWS}.0 AS double precision) AS score,
           CAST(now() AS timestamp) - ({ROWS} - n) * INTERVAL '5 minutes' AS loaded_at
    FROM generate_series(1, {ROWS}) AS numbers(n)
"""


@dataclass(frozen=True)
class Table:
    name: str
    domain: str
    parents: tuple["Table", ...] = ()

    @property
    def id(self):
        return f"model.shop.{self.name}" if self.parents else f"source.shop.bench.{self.name}"

    @property
    def subject(self):
        """As Headwater calls it."""
        return self.name if self.parents else f"bench.{self.name}"

    def select(self, spell):
        first, *others = self.parents
        joins = "".join(f"\njoin {spell(other)} as u on u.id = t.id" for other in others)
        return f"select {', '.join(f't.{c}' for c in _COLUMNS)}\nfrom {spell(first)} as t{joins}"


class Estate:
    """Families of ten: a source, its staging model, and eight marts.

    Each staging model also joins an earlier one, so the first reaches nearly every table.
    """

    def __init__(self, url, size):
        self.url, self.families = url, []
        for n in range(size // (_MARTS + 2)):
            domain = list(DOMAINS)[n % len(DOMAINS)]
            raw = Table(f"raw_{n}", domain)
            joined = [self.families[(n - 1) // 2][1]] if n else []
            staged = Table(f"stg_{n}", domain, (raw, *joined))
            marts = [Table(f"mart_{n}_{m}", domain, (staged,)) for m in range(_MARTS)]
            self.families.append([raw, staged, *marts])
        self.tables = [table for family in self.families for table in family]

    @property
    def faults(self):
        """The tables of each cause: one mart of every tenth family, and every hundredth family."""
        return [*([family[-1]] for family in self.families[::10]), *self.families[1::100]]

    @property
    def models(self):
        """The first staging model, and all that it reaches."""
        return [table for table in self.tables if table.parents]

    def build(self):
        self._run(["CREATE SCHEMA bench"])
        self._run(
            f"CREATE TABLE bench.{t.name} WITH (autovacuum_enabled = false) "
            f"AS {t.select(_relation) if t.parents else _RAW}"
            for t in self.tables
        )

    def spoil(self):
        self._set_country("NULL")

    def mend(self):
        self._set_country("'c' || (id % 40)")

    @contextmanager
    def late(self):
        """Meanwhile no model has a new row, though every source does."""
        shift = "UPDATE bench.{} SET loaded_at = loaded_at {} INTERVAL '3 days'"
        self._run(shift.format(table.name, "-") for table in self.models)
        yield
        self._run(shift.format(table.name, "+") for table in self.models)

    @contextmanager
    def away(self):
        """Meanwhile the warehouse refuses every connection."""
        server, _, database = self.url.rpartition("/")
        with psycopg.connect(f"{server}/template1", autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
            yield
            connection.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")

    def configure(self, folder, store, *, written_out):
        """`written_out` gives each table an entry of its own, where a selector would do."""
        (folder / "manifest.json").write_text(json.dumps(self._manifest()))
        lines = [
            f"store: {store}",
            f'warehouses: {{main: {{type: postgres, url: "{self.url}"}}}}',
            "dbt: [{manifest: manifest.json, warehouse: main}]",
            f"orchestrators: {{local: {{type: command, jobs: {{rebuild: {_REBUILD}}}}}}}",
            f"admins: [{LEAD}]",
            "defaults: {every: 7d, time_column: loaded_at, rerun: {job: rebuild}}",
            "domains:",
        ]
        for name, channel in DOMAINS.items():
            settings = f'channel: {channel}, approvers: [{LEAD}], claims: ["tag:{name}"]'
            lines.append(f"  {name}: {{{settings}, autonomy: L2}}")
        lines.append("tables:")
        for key in [table.subject for table in self.tables] if written_out else ["bench.*"]:
            lines += [f"  {key}:", "    checks:", *(f"      - {check}" for check in CHECKS)]
        (folder / "headwater.yml").write_text("\n".join(lines))

    def _set_country(self, value):
        newest = f"id > {ROWS - ROWS // 5}"
        tables = (table for fault in self.faults for table in fault)
        self._run(f"UPDATE bench.{t.name} SET country = {value} WHERE {newest}" for t in tables)

    def _run(self, statements):
        with psycopg.connect(self.url, autocommit=True, options="-c TimeZone=UTC") as connection:
            for statement in statements:
                connection.execute(statement)

    def _manifest(self):
        return {
            "metadata": {"project_name": "shop", "adapter_type": "postgres"},
            "sources": {t.id: _node(t) for t in self.tables if not t.parents},
            "nodes": {t.id: _node(t) for t in self.tables if t.parents},
            "parent_map": {t.id: [parent.id for parent in t.parents] for t in self.tables},
        }


def _node(table):
    node = {
        "unique_id": table.id,
        "name": table.name,
        "package_name": "shop",
        "fqn": ["shop", table.name],
        "database": "postgres",
        "schema": "bench",
        "relation_name": _relation(table),
        "tags": [table.domain],
        "columns": {column: {"name": column} for column in _COLUMNS},
    }
    if not table.parents:
        return node | {"resource_type": "source", "source_name": "bench", "identifier": table.name}
    return node | {
        "resource_type": "model",
        "alias": table.name,
        "original_file_path": f"models/{table.name}.sql",
        "config": {"materialized": "table"},
        "depends_on": {"nodes": [parent.id for parent in table.parents]},
        "raw_code": table.select(_reference),
        "compiled_code": table.select(_relation),
    }


def _relation(table):
    return f'"postgres"."bench"."{table.name}"'


def _reference(table):
    call = f"ref('{table.name}')" if table.parents else f"source('bench', '{table.name}')"
    return f"{{{{ {call} }}}}"
