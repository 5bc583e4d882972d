"""Find tables and their columns, under the spellings that the warehouse stores."""

from collections import defaultdict
from collections.abc import Collection

from connectors.warehouses.base import Relation, Warehouse
from core.errors import Fault
from core.names import Identifier, TableName, caseless


def describe(
    warehouse: Warehouse, database: Identifier | None, names: Collection[TableName]
) -> dict[TableName, Relation]:
    """Those of one database's tables that can be found."""
    alike = defaultdict(list)
    for each in warehouse.relations(database, names):
        alike[caseless(each.name)].append(each)
    return {
        name: relation
        for name in names
        if (relation := _choose(warehouse, name, alike[caseless(name.table.text)]))
    }


def require(warehouse: Warehouse, name: TableName) -> Relation:
    """One table. dbt may know the only database by another name."""
    name = name.without_database() if warehouse.has_one_database else name
    if found := describe(warehouse, name.database, [name]):
        return found[name]
    raise warehouse.failure(Fault.MISSING, "")


def _choose(warehouse: Warehouse, name: TableName, found: list[Relation]) -> Relation | None:
    if name.database:
        database = name.database.resolve({each.database for each in found}, warehouse.fold)
        found = [each for each in found if each.database == database]
    if name.schema:
        schema = name.schema.resolve({each.schema for each in found}, warehouse.fold)
        found = [each for each in found if each.schema == schema]
    else:
        found = [each for each in found if each.on_path]
    table = name.table.resolve({each.name for each in found}, warehouse.fold)
    return next((each for each in found if each.name == table), None)
