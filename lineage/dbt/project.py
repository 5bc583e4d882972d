"""A dbt project, as Headwater has it at one moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lineage.dbt.definitions import Definitions
from lineage.dbt.runs import RUN_RESULTS, SOURCES
from lineage.dbt.settings import DbtSettings
from lineage.manifest import Catalog, Manifest

if TYPE_CHECKING:
    from connectors.http import Download
    from lineage.artifacts.guard import Outline
    from lineage.dbt.details import Details

MANIFEST, CATALOG = "manifest.json", "catalog.json"


@dataclass(frozen=True, eq=False)
class Project:
    settings: DbtSettings
    manifest: Manifest = field(default_factory=lambda: Manifest({}))
    catalog: Catalog | None = None
    files: Mapping[str, Download] = field(default_factory=dict, repr=False)
    """The JSON of those two, by file name."""
    outline: Outline | None = None
    """Of the last manifest that was known to be good."""
    problem: str | None = None
    """Why this is not all that it should be."""

    @property
    def is_awaited(self) -> bool:
        return MANIFEST not in self.files

    @cached_property
    def name(self) -> str:
        return self.manifest.project() or self.settings.upload or "project"

    @property
    def generated_at(self) -> datetime | None:
        return self.manifest.metadata.moment

    @cached_property
    def details(self) -> Details:
        from lineage.dbt.details import Details

        return Details() if self.is_awaited else Details(self.files[MANIFEST].content)

    @cached_property
    def definitions(self) -> Definitions:
        catalog = self.catalog
        return Definitions(self.manifest, catalog.nodes | catalog.sources if catalog else {})

    @property
    def result_files(self) -> list[Path]:
        """Those beside the manifest that are read. Without `tests`, they only tell of causes."""
        path, settings = self.settings.manifest, self.settings
        names = (RUN_RESULTS, SOURCES) if settings.tests else (RUN_RESULTS,)
        return [path.with_name(name) for name in names] if path and settings.results else []
