"""What a configuration knows of a project's readers. No warehouse or other system is asked."""

import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bot.loading.config import ConfigFile
from bot.loading.settings import Configuration
from bot.loading.sources import every_source
from bot.reviewing.offline import read_without_secrets
from bot.reviewing.watched import add_checks
from checks.streams.relationalai import RelationalAIStream
from connectors.systems import Systems
from core.clock import system_clock
from core.errors import HeadwaterError, Mistake
from core.settings import UTC_ZONE, within
from core.wording import quote, series
from lineage.changes.edition import Project, table_of
from lineage.dbt.drawing import add_manifest, join_projects
from lineage.declared import add_consumer, add_mentioned, link_reads
from lineage.discovery import Discovery
from lineage.graph import Graph
from lineage.model import Node
from store.database import Store, parse_url
from store.scratch import scratch_copy


@dataclass
class World:
    graph: Graph
    notes: list[str] = field(default_factory=list)
    runs_tests: bool = False
    """Whether dbt's tests are Headwater's checks."""

    @classmethod
    def read(cls, path: Path, base: Project) -> Self:
        file = ConfigFile.read(path)
        config, notes = read_without_secrets(file)
        world = cls(base.graph.copy(), notes)
        with file.locating():
            world._add_other_projects(config, base)
            world._add_declared(config)
            world._note_strays(base)
        try:
            world._recall(config, file.folder)
        except Mistake as mistake:  # It may be about a system that was left out.
            world.notes.append(f"Other sources of lineage are left out. {mistake}")
        return world

    def _add_other_projects(self, config: Configuration, base: Project) -> None:
        """Those that lie here as files. The base stands in for the project under review."""
        elsewhere = []
        for settings in config.dbt:
            try:
                other = Project.read(settings.manifest) if settings.manifest else None
            except Mistake:
                other = None
            if other and other.manifest.project() != base.manifest.project():
                borrowed = self.graph.nodes.keys() & other.graph.nodes.keys()
                add_manifest(self.graph, other.manifest, borrowed=borrowed)
            else:
                self.runs_tests |= settings.tests
                elsewhere.append(settings.origin)
        if len(elsewhere) > 1:
            self.notes.append(
                f"Of dbt's manifests from {series(elsewhere)}, only the base is read."
            )
        join_projects(self.graph)

    def _add_declared(self, config: Configuration) -> None:
        graph = self.graph
        add_checks(graph, config)
        for name, stream in config.streams.items():
            with within("streams", name):
                node = graph.add(Node(f"stream.{name}", "stream", name, owners=stream.owner))
                followed = [stream.table] if isinstance(stream, RelationalAIStream) else []
                link_reads(graph, node, [*stream.reads, *followed])
                for table in stream.feeds:
                    graph.link(node.id, add_mentioned(graph, table).id)
        for name, metric in config.metrics.items():
            with within("metrics", name):
                node = graph.add(Node(f"pushed.{name}", "pushed_metric", name, owners=metric.owner))
                link_reads(graph, node, metric.reads)
        for name, consumer in config.consumers.items():
            with within("consumers", name):
                add_consumer(graph, name, consumer, UTC_ZONE)

    def _note_strays(self, base: Project) -> None:
        """A base that was built for another target has none of the tables that others name."""
        tables = set(map(table_of, base.built.values()))
        strays = [
            quote(node.name)
            for node in self.graph.nodes.values()
            if node.kind == "table" and table_of(node) in tables
        ]
        if strays:
            self.notes.append(
                f"The configuration names {series(strays, most=3)}, which the base builds in "
                "another schema, so their readers are not counted. Use production's manifest."
            )

    def _recall(self, config: Configuration, folder: Path) -> None:
        """Projects' files are read, and the last answers of other systems if the store is here."""
        warehouses = {name: settings.connect(name) for name, settings in config.warehouses.items()}
        clusters = {name: settings.connect() for name, settings in config.kafka_connect.items()}
        with ExitStack() as stack:
            systems, own = stack.enter_context(closing(Systems(warehouses, {}, clusters))), []
            for name, settings in config.lineage.items():
                with within("lineage", name):
                    own.append(settings.source(name, systems))
            discovery = Discovery(self.graph, lambda: every_source(config, systems, own))
            discovery.recall(self._store(config, folder, stack))
        self.graph = discovery.graph
        self.notes += (f"The lineage of {name} could not be read." for name in discovery.unread)

    def _store(self, config: Configuration, folder: Path, stack: ExitStack) -> Store:
        """The bot's, which is only read; or else an empty one."""
        try:
            url = parse_url(os.getenv("DATABASE_URL") or config.store.get_secret_value(), folder)
            store = stack.enter_context(closing(Store(url, system_clock)))
            if store.is_reachable():
                return store
        except HeadwaterError:
            pass
        self.notes.append(
            "The bot's store is out of reach, so readers that only it knows are not counted: "
            "notes, OpenLineage jobs, and what warehouses and Kafka Connect have told."
        )
        nowhere = Store(parse_url("sqlite:///none.db", Path(os.devnull)), system_clock)
        return stack.enter_context(scratch_copy(stack.enter_context(closing(nowhere))))
