"""Snowflake's catalog through SHOW, which unlike INFORMATION_SCHEMA wakes no warehouse."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from connectors.warehouses.base import Relation, Warehouse
from connectors.warehouses.stability import stable_sources
from core.digests import digest
from core.errors import Fault, OutsideError
from core.names import Identifier, TableName, caseless

MOST_ROWS = 10_000  # SHOW gives no more than this, and may not say so.
_DEEPEST_VIEW = 20
_AS_DECLARED = {"FIXED": "NUMBER", "REAL": "FLOAT"}  # As INFORMATION_SCHEMA spells them.
# Their rows can change with no commit in Snowflake.
_CHANGE_UNSEEN = ("is_external", "is_iceberg", "is_hybrid", "is_event")
_NEEDED = {
    "COLUMNS": ("table_name", "column_name", "data_type"),
    "TABLES": ("name",),
    "VIEWS": ("name", "database_name", "schema_name"),
}

_Row = dict[str, Any]
_Path = tuple[str, ...]
"""The stored names of a database, a schema and perhaps a table."""


@dataclass
class ShownCatalog:
    """For one sweep. Each schema is listed at most once."""

    warehouse: Warehouse
    session: tuple[str | None, str | None]
    """The stored names of the database and schema that complete a name."""
    _listings: dict[tuple[str, _Path], list[_Row]] = field(default_factory=dict)

    def relations(self, names: Collection[TableName]) -> list[Relation]:
        """Raises `OutsideError` where a schema is not found as typed, or cannot be shown."""
        home = tuple(part or "" for part in self.session)
        wanted = defaultdict(set)
        for name in names:
            wanted[self._path(name, home)[:2]].add(caseless(name.table.text))
        columns: dict[_Path, dict[str, str]] = defaultdict(dict)
        for path, tables in wanted.items():
            if not (listing := all(path) and self._show("COLUMNS", path)):
                raise OutsideError(Fault.MISSING, "SHOW finds nothing in the schema.")
            for row in listing:
                if caseless(row["table_name"]) in tables:
                    stored = (*path, row["table_name"])
                    columns[stored][row["column_name"]] = declared_type(row["data_type"])

        entries = {stored: self._entry(stored) for stored in columns}
        shapes = {stored: self._shape(entry) for stored, entry in entries.items()}
        commits = self._last_commits([stored for stored, shape in shapes.items() if shape])
        return [
            Relation(
                database=stored[0],
                schema=stored[1],
                name=stored[2],
                columns=columns[stored],
                on_path=stored[:2] == home,
                creation=str(entry["created_on"]) if entry.get("created_on") else None,
                rows=entry.get("rows"),
                change=digest(shapes[stored], columns[stored], commits[stored])
                if commits.get(stored)
                else None,
                is_view="text" in entry,
            )
            for stored, entry in entries.items()
        ]

    def _path(self, name: TableName, home: _Path) -> _Path:
        return (*home[: 3 - len(name.parts)], *map(self._stored, name.parts))

    def _stored(self, part: Identifier) -> str:
        return part.text if part.quoted else self.warehouse.fold(part.text)

    def _show(self, what: str, path: _Path) -> list[_Row]:
        if (what, path) not in self._listings:
            rows = self.warehouse.execute(f"SHOW {what} IN SCHEMA {quoted_path(path)}").by_name()
            if len(rows) >= MOST_ROWS:
                raise OutsideError(Fault.REFUSED, "The schema is too large to show.")
            if not all(isinstance(row.get(key), str) for row in rows for key in _NEEDED[what]):
                raise OutsideError(Fault.REFUSED, "SHOW gives an answer of an unknown shape.")
            self._listings[what, path] = rows
        return self._listings[what, path]

    def _entry(self, path: _Path) -> _Row:
        """What SHOW says of a table or view, or nothing if it is out of the role's sight."""
        for what in ("TABLES", "VIEWS"):
            try:
                listing = self._show(what, path[:2])
            except OutsideError as error:
                if error.fault.hides_all:
                    raise
                listing = self._listings[what, path[:2]] = []
            for row in listing:
                if row["name"] == path[-1]:
                    return {"text": None, **row} if what == "VIEWS" else row
        return {}

    def _shape(self, entry: _Row, depth: int = 0) -> list[object] | None:
        """All that decides its rows besides commits. None if they can change unseen.

        A view's last commit is that of the tables beneath it, and shows neither a new definition
        nor one that reads the clock.
        """
        if not entry.get("created_on") or depth > _DEEPEST_VIEW:
            return None
        if "text" not in entry:  # A table.
            is_unseen = any(entry.get(flag) in ("Y", "true", True) for flag in _CHANGE_UNSEEN)
            return None if is_unseen else [entry["created_on"], entry.get("rows")]
        sources = stable_sources(entry["text"] or "", self.warehouse.dialect)
        home = (entry["database_name"], entry["schema_name"])
        beneath = [
            self._shape(self._entry(self._path(name, home)), depth + 1) for name in sources or ()
        ]
        return [entry["created_on"], entry["text"], beneath] if beneath and all(beneath) else None

    def _last_commits(self, tables: list[_Path]) -> dict[_Path, object]:
        """Of those for which Snowflake gives a number. The others are scanned."""
        if not tables:
            return {}
        calls = [
            exp.Anonymous(
                this="SYSTEM$LAST_CHANGE_COMMIT_TIME",
                expressions=[exp.Literal.string(quoted_path(table))],
            ).as_(f"t{number}")
            for number, table in enumerate(tables)
        ]
        try:
            [commits] = self.warehouse.query(exp.select(*calls)).rows
            answers = dict(zip(tables, commits, strict=True))
        except (OutsideError, ValueError):
            return {}
        return {table: commit for table, commit in answers.items() if str(commit).isdigit()}


def declared_type(data_type: str) -> str:
    try:
        name = str(json.loads(data_type)["type"])
    except (ValueError, KeyError, TypeError):
        raise OutsideError(Fault.REFUSED, "SHOW gives a type of an unknown shape.") from None
    return _AS_DECLARED.get(name, name)


def quoted_path(path: Iterable[str]) -> str:
    return ".".join(exp.to_identifier(part, quoted=True).sql("snowflake") for part in path)
