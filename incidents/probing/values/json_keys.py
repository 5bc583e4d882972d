"""The keys of a JSON column, and what is under them. Each warehouse has its own words for that."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from checks.scan import count_rows
from checks.table import Unmeasurable
from connectors.warehouses.base import ColumnType
from incidents.probing.trail import Stop, UpstreamTrail
from lineage.columns.uses import Path
from lineage.model import Field

_SAMPLE = 1000
_MOST_KEYS = 150  # At each depth.
_ONE_IN = 5  # A rarer key explains little, and may be data: an id that a map is keyed by.


@dataclass(frozen=True)
class Documents:
    stop: Stop
    column: str

    def __post_init__(self) -> None:
        if self._dialect not in ("duckdb", "postgres", "snowflake"):
            raise Unmeasurable("Headwater cannot list JSON keys in this warehouse.")

    def text(self, path: Path) -> exp.Expr:
        """Null for a key that is missing, and for JSON's null."""
        if self._dialect == "snowflake":
            return exp.cast(self._at(self._parsed, path), "text")
        name = "jsonb_extract_path_text" if self._dialect == "postgres" else "json_extract_string"
        return _call(name, self._parsed, *self._steps(path))

    def common_keys(
        self, trail: UpstreamTrail, where: exp.Expr | None, depth: int, within: Path = ()
    ) -> list[Field]:
        """Those that many of these rows have, the outer ones first."""
        sample = self.stop.select(self._parsed.as_("document")).where(where).limit(_SAMPLE)
        found: list[Path] = []
        parents = [within]
        while parents and len(parents[0]) < depth:
            rows = trail.ask(self.stop, self._census(sample, parents)).rows
            parents = [(*parents[row["parent"]], row["member"]) for row in rows]
            found += parents
        return [Field(self.column, path) for path in found]

    def _census(self, sample: exp.Select, parents: Sequence[Path]) -> exp.Select:
        each = [
            self._keys(self._at(exp.column("document"), path)).select(exp.convert(n).as_("parent"))
            for n, path in enumerate(parents)
        ]
        listed = exp.union(*each, distinct=False) if len(each) > 1 else each[0]
        return (
            exp.select("parent", "member")
            .with_("sampled", sample)
            .from_(listed.subquery("listed"))
            .group_by("parent", "member")
            .having(count_rows() * _ONE_IN >= exp.select(count_rows()).from_("sampled").subquery())
            .order_by("parent", "member")
            .limit(_MOST_KEYS)
        )

    def _keys(self, value: exp.Expr) -> exp.Select:
        """A row for each key of each sampled value that is an object."""
        rows = exp.select().from_("sampled")
        if self._dialect == "duckdb":
            return rows.select(_call("unnest", _call("json_keys", value)).as_("member"))
        if self._dialect == "postgres":
            whole = exp.case().when(_call("jsonb_typeof", value).eq("object"), value)
            return rows.select(_call("jsonb_object_keys", whole).as_("member"))
        whole = exp.case().when(exp.cast(value, "text").like("{%"), value)
        members = exp.Explode(this=exp.Kwarg(this=exp.var("input"), expression=whole))
        flat = exp.Lateral(this=members, alias=exp.TableAlias(this=exp.to_identifier("flat")))
        return rows.join(exp.Join(this=flat)).select(exp.column("key", "flat").as_("member"))

    def _at(self, value: exp.Expr, path: Path) -> exp.Expr:
        if self._dialect == "snowflake":
            for key in path:
                value = _call("get", value, int(key) if key.isdigit() else key)
            return value
        name = "jsonb_extract_path" if self._dialect == "postgres" else "json_extract"
        return _call(name, value, *self._steps(path)) if path else value

    def _steps(self, path: Path) -> Sequence[str]:
        if self._dialect == "postgres":
            return path
        return ["".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in path)]

    @property
    def _parsed(self) -> exp.Expr:
        column = exp.column(self.column, quoted=True)
        if self._dialect == "postgres":
            return exp.cast(column, "jsonb")
        if self._dialect == "duckdb":
            return exp.TryCast(this=column, to=exp.DataType.build("json"))
        is_text = ColumnType.of(self.stop.table.relation.columns[self.column]) is ColumnType.TEXT
        return _call("try_parse_json", column) if is_text else column

    @property
    def _dialect(self) -> str:
        return self.stop.table.warehouse.dialect


def _call(name: str, *arguments: exp.Expr | str | int) -> exp.Expr:
    return exp.Anonymous(
        this=name, expressions=[exp.convert(each, copy=True) for each in arguments]
    )
