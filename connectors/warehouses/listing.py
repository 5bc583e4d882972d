"""For warehouses whose catalog is a query with one row for each column."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from typing import cast
from unicodedata import normalize

from sqlglot import exp

from connectors.warehouses.base import Relation, Warehouse
from core.errors import OutsideError
from core.names import Identifier, TableName, caseless

_MANY_TABLES = 50  # A filter on more names than this costs more than listing their schemas whole.


class ListedWarehouse(Warehouse):
    has_index_of_names = False
    """Then an exact spelling is tried first, since a search in any case reads the whole catalog."""

    @abstractmethod
    def catalog(self, database: Identifier | None) -> exp.Select:
        """Every column of a database, or of the default one.

        Selects `db`, `sch`, `tbl`, `col`, `declared`, and `on_path`. It may add `creation`,
        `row_count` and `is_view`, as in `Relation`, and `may_lag` for columns that can be out
        of date.
        """

    def relations(
        self, database: Identifier | None, names: Collection[TableName]
    ) -> list[Relation]:
        listing = exp.select("*").from_(self.catalog(database).subquery("columns"), copy=False)
        are_few, has_schemas = len(names) < _MANY_TABLES, all(name.schema for name in names)
        if has_schemas:
            listing.where(_may_be("sch", (n.schema for n in names if n.schema)), copy=False)
        if are_few and self.has_index_of_names:
            spelled = _is_in(exp.column("tbl"), (name.table.taken(self.fold) for name in names))
            found = self._listed(listing.where(spelled), names)
            if all(any(self._takes(name, each) for each in found) for name in names):
                return found
        if are_few or not has_schemas:
            listing.where(_may_be("tbl", (name.table for name in names)), copy=False)
        return self._listed(listing, names)

    def table_names(self, database: Identifier | None) -> list[TableName]:
        columns = self.catalog(database).subquery("columns")
        listing = exp.select("db", "sch", "tbl").distinct().from_(columns)
        return [
            TableName(tuple(map(Identifier, row if database else row[1:])))
            for row in sorted(map(tuple, self.query(listing).rows))
            if row[1].lower() not in ("information_schema", "pg_catalog")
        ]

    def _listed(self, listing: exp.Select, names: Collection[TableName]) -> list[Relation]:
        wanted, tables = {caseless(name.table.text) for name in names}, defaultdict(list)
        for row in self.query(listing).by_name():
            if caseless(row["tbl"]) in wanted:
                tables[row["db"], row["sch"], row["tbl"]].append(row)
        relations = []
        for (db, schema, table), [first, *rest] in tables.items():
            columns = {row["col"]: row["declared"] for row in (first, *rest)}
            facts = first.get("creation"), first.get("row_count")
            on_path, is_view = bool(first["on_path"]), bool(first.get("is_view"))
            relation = Relation(db, schema, table, columns, on_path, *facts, is_view=is_view)
            relations.append(self._refreshed(relation) if first.get("may_lag") else relation)
        return relations

    def _takes(self, name: TableName, relation: Relation) -> bool:
        """Whether the warehouse itself would read this table under that name."""
        is_there = (
            name.schema.taken(self.fold) == relation.schema if name.schema else relation.on_path
        )
        return is_there and name.table.taken(self.fold) == relation.name

    def _refreshed(self, relation: Relation) -> Relation:
        try:
            return replace(relation, columns=self.columns_of(relation.sql))
        except OutsideError as error:
            if error.fault.passes:
                raise
            return relation  # Its own checks will report what is wrong with it.


@cache
def parsed(catalog: str, dialect: str) -> exp.Select:
    return exp.maybe_parse(catalog, dialect=dialect, into=exp.Select)


def bound(sql: str, dialect: str, **values: str) -> exp.Select:
    """With a string in place of each `:name`."""
    strings = {name: exp.Literal.string(value) for name, value in values.items()}
    query = exp.replace_placeholders(parsed(sql, dialect), **strings)
    return cast(exp.Select, query)


def _may_be(column: str, names: Iterable[Identifier]) -> exp.Expr:
    # Warehouses disagree on the lower case of letters outside ASCII, so ask for each spelling.
    typed = {name.text for name in names}
    typed |= {form for text in typed for form in (normalize("NFC", text), normalize("NFD", text))}
    spellings = {spelling for text in typed for spelling in (text, text.lower(), text.upper())}
    stored = exp.column(column)
    return exp.or_(_is_in(stored, spellings), _is_in(exp.Lower(this=stored), spellings))


def _is_in(stored: exp.Expr, spellings: Iterable[str]) -> exp.Expr:
    return stored.isin(*map(exp.Literal.string, sorted(spellings)))
