"""The shape of dbt's manifest and catalog. Only the fields in use are decoded."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Raw, Struct, field

from core.clock import assume_utc
from core.errors import Mistake
from core.files import TooLargeError, as_utf8, gunzip, read_bytes
from core.wording import quote
from lineage import lenient

T = TypeVar("T")

LARGEST = 512 << 20  # Five times the manifest of 10,000 models.
TESTS = ("test", "unit_test")
NULL = Raw(b"null")


class Config(Struct, gc=False):
    meta: dict[str, Any] | None = None
    group: str | None = None
    tags: list[str] | str | None = None
    enabled: Any = None  # Old manifests leave a source's as unrendered Jinja.
    materialized: str | None = None
    # Of an incremental model, or a snapshot.
    unique_key: Any = None
    incremental_strategy: str | None = None
    partition_by: Any = None
    event_time: Any = None
    updated_at: Any = None
    check_cols: Any = None
    # Of a source.
    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness: Any = None
    # Of a test.
    severity: Any = None
    where: Any = None
    warn_if: Any = None
    error_if: Any = None
    fail_calc: Any = None
    limit: Any = None


class DependsOn(Struct, gc=False):
    nodes: list[str] | None = None
    macros: list[str] | None = None


class Generic(Struct, gc=False):
    """Which generic test a test is an instance of."""

    name: str = ""
    namespace: str | None = None
    kwargs: dict[str, Any] | None = None


class Entry(Struct, gc=False):
    name: str = ""
    resource_type: str = ""
    package_name: str | None = None
    original_file_path: str | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    source_name: str | None = None
    relation_name: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    language: str | None = None
    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness: Any = None
    group: str | None = None
    tags: list[str] | str | None = None
    owner: Any = None
    config: Config | None = None
    meta: dict[str, Any] | None = None
    source_meta: dict[str, Any] | None = None
    depends_on: DependsOn | None = None
    test_metadata: Generic | None = None
    column_name: str | None = None
    attached_node: str | None = None
    # Most of a manifest's bytes, and wanted for a few nodes only.
    columns: Raw = NULL
    compiled_code: Raw = NULL
    compiled_sql: Raw = NULL
    raw_code: Raw = NULL
    raw_sql: Raw = NULL
    description: Raw = NULL

    def __post_init__(self) -> None:
        self.resource_type = self.resource_type.strip().lower()

    @property
    def parents(self) -> list[str]:
        return (self.depends_on and self.depends_on.nodes) or []

    @property
    def all_tags(self) -> tuple[str, ...]:
        stated = (self.tags or [], (self.config and self.config.tags) or [])
        return tuple(
            dict.fromkeys(t for tags in stated for t in ([tags] if isinstance(tags, str) else tags))
        )

    @property
    def compiled(self) -> str | None:
        sql = text(self.compiled_code) or text(self.compiled_sql)
        return sql and sql.replace("\ufeff", "")  # dbt keeps a file's byte-order mark.

    @property
    def is_stub(self) -> bool:
        """Whether it only stands for another project's model, which a `ref` here names."""
        return self.resource_type == "model" and self.original_file_path == ""

    def stated(self, *keys: str) -> Iterator[Any]:
        """What its `meta` has under these keys, the most specific first."""
        for meta in (self.config and self.config.meta, self.meta, self.source_meta):
            if meta:
                yield from (meta[key] for key in keys if meta.get(key))


class Exposure(Entry):
    type: str | None = None
    url: str | None = None


class Element(Struct, gc=False):
    """A semantic model's entity, dimension or measure."""

    name: str
    expr: str | int | float | None = None
    agg: str | None = None
    description: str | None = None
    type: str | None = None
    agg_params: dict[str, Any] | None = None
    non_additive_dimension: Any = None


class SemanticModel(Entry):
    primary_entity: str | None = None
    entities: list[Element] | None = None
    dimensions: list[Element] | None = None
    measures: list[Element] | None = None

    @property
    def elements(self) -> list[Element]:
        return [*(self.entities or ()), *(self.dimensions or ()), *(self.measures or ())]


class Metric(Entry):
    type: str | None = None
    type_params: Raw = NULL
    filter: Raw = NULL
    # Before dbt 1.6.
    calculation_method: str | None = None
    expression: str | None = None
    filters: Raw = NULL
    window: Any = None
    dimensions: list[str] | None = None


class Metadata(Struct):
    dbt_schema_version: str = ""
    adapter_type: str | None = None
    generated_at: str | None = None
    invocation_id: str | None = None
    project_name: str | None = None
    project_id: str | None = None

    @property
    def moment(self) -> datetime | None:
        with suppress(ValueError):
            return assume_utc(datetime.fromisoformat(self.generated_at or ""))
        return None


class Manifest(Struct):
    nodes: dict[str, Entry]
    metadata: Metadata = field(default_factory=Metadata)
    sources: dict[str, Entry] | None = None
    exposures: dict[str, Exposure] | None = None
    metrics: dict[str, Metric] | None = None
    semantic_models: dict[str, SemanticModel] | None = None
    saved_queries: dict[str, Entry] | None = None
    functions: dict[str, Entry] | None = None
    groups: dict[str, Entry] | None = None
    child_map: dict[str, list[str]] | None = None

    def entries(self) -> Iterator[tuple[str, Entry]]:
        """All but the tests."""
        readers = (self.exposures, self.metrics, self.semantic_models, self.saved_queries)
        for section in (self.sources, self.nodes, self.functions, *readers):
            for id, entry in (section or {}).items():
                if entry.resource_type not in TESTS:
                    yield id, entry

    def entry(self, id: str) -> Entry | None:
        return self.nodes.get(id) or (self.sources or {}).get(id)

    def models(self) -> dict[str, Entry]:
        """Those that this project builds."""
        return {id: node for id, node in self.nodes.items() if self.builds(id)}

    def builds(self, id: str) -> bool:
        node = self.nodes.get(id)
        return node is not None and node.resource_type == "model" and not node.is_stub

    def project(self) -> str | None:
        """Its name. Before dbt 1.6 a manifest has only the name's hash."""
        if self.metadata.project_name:
            return self.metadata.project_name
        packages = Counter(filter(None, (node.package_name for node in self.nodes.values())))
        hashes = {hashlib.md5(p.encode(), usedforsecurity=False).hexdigest(): p for p in packages}
        usual = max(packages, key=packages.__getitem__, default=None)
        return hashes.get(self.metadata.project_id or "", usual)


class Place(Struct, gc=False):
    database: str | None = None
    schema: str | None = None


class CatalogEntry(Struct, gc=False):
    columns: Raw = NULL
    metadata: Place | None = None


class Catalog(Struct):
    nodes: dict[str, CatalogEntry]
    sources: dict[str, CatalogEntry] = {}
    metadata: Metadata = field(default_factory=Metadata)


def text(raw: Raw) -> str | None:
    return lenient.decode(raw, str) if bytes(memoryview(raw)[:1]) == b'"' else None


def members(raw: Raw) -> dict[str, Raw]:
    """Those of an object. Anything else has none."""
    return lenient.decode(raw, dict[str, Raw]) if bytes(memoryview(raw)[:1]) == b"{" else {}


def catalog_beside(manifest: Path) -> Path:
    plain, packed = manifest.with_name("catalog.json"), manifest.with_name("catalog.json.gz")
    return packed if packed.exists() and not plain.exists() else plain


def read(path: Path, shape: type[T]) -> T:
    return decode(content_of(path), shape, quote(path))[0]


def content_of(path: Path) -> bytes:
    try:
        return read_bytes(path, LARGEST)
    except TooLargeError as error:
        raise Mistake(f"{quote(path)} is larger than {error.limit}.") from None
    except FileNotFoundError:
        raise Mistake(f"There is no manifest at {quote(path)}. `dbt parse` writes one.") from None
    except OSError as error:
        raise Mistake(f"{quote(path)} cannot be read: {error.strerror}.") from None


def decode(content: bytes, shape: type[T], subject: str) -> tuple[T, bytes]:
    """The artifact, and its plain JSON. `subject` begins the sentence that tells of a mistake."""
    kind, other = ("catalog", "manifest") if shape is Catalog else ("manifest", "catalog")
    try:
        content = gunzip(content, LARGEST) if content.startswith(b"\x1f\x8b") else content
        content = as_utf8(content)
        found = lenient.decode(content, shape)
        if (
            isinstance(found, Manifest | Catalog)
            and f"/{other}/" in found.metadata.dbt_schema_version
        ):
            raise ValueError(f"It is a {other}")
    except (ValueError, RecursionError) as error:
        reason = "It is nested too deeply" if isinstance(error, RecursionError) else str(error)
        reason = reason.rstrip(".")
        raise Mistake(f"{subject} cannot be read as a dbt {kind}: {reason}.") from None
    return found, content
