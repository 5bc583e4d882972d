"""The tables that one sweep reads, each database's looked up once."""

from collections import defaultdict
from collections.abc import Iterable

from checks.places import Place
from connectors.warehouses.base import Relation, Warehouse
from connectors.warehouses.catalog import describe
from core.errors import OutsideError
from core.names import Identifier, TableName

_Database = tuple[Warehouse, Identifier | None]


class Survey:
    def __init__(self, places: Iterable[Place]) -> None:
        wanted: dict[_Database, set[TableName]] = defaultdict(set)
        for place in places:
            wanted[place.warehouse, place.relation.database].add(place.relation)
        self._found: dict[_Database, dict[TableName, Relation] | OutsideError] = {}
        for (warehouse, database), names in wanted.items():
            try:
                self._found[warehouse, database] = describe(warehouse, database, names)
            except OutsideError as error:
                self._found[warehouse, database] = error

    def find(self, place: Place) -> Relation | None:
        """Raises whatever kept the place's database from being read."""
        found = self._found[place.warehouse, place.relation.database]
        if isinstance(found, OutsideError):
            raise found.with_traceback(None)  # Or it would keep the frames of every table.
        return found.get(place.relation)
