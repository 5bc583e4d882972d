"""The tables and streams under watch, bound to their systems and their place in the lineage."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import ClassVar
from zoneinfo import ZoneInfo

from checks.kinds.base import Check
from checks.places import Place
from checks.results import CREDITS, CheckId
from checks.scan import Scope
from checks.series.pushed import Feed
from checks.settings import Rerun
from checks.streams.base import Probe
from connectors.warehouses.base import Warehouse
from core.digests import digest
from core.names import TableName
from core.schedules import Schedule
from core.wording import quote
from lineage.model import Node


@dataclass(frozen=True, eq=False)
class TableWatch:
    name: str
    node: Node
    domain: str
    schedule: Schedule
    warehouse: Warehouse
    relation: TableName
    time_column: str | None
    zone: ZoneInfo
    window: timedelta | None
    rerun: Rerun | None
    checks: Mapping[CheckId, Check]
    inherited: frozenset[CheckId] = frozenset()
    """The checks that `defaults` or a selector gave it. They apply where it has their columns."""
    inherits_time: bool = False
    """Whether the same goes for its `time_column`."""
    segments: tuple[str, ...] = ()
    """The columns whose values a diagnosis may name."""
    alternatives: tuple[tuple[str, TableName], ...] = ()
    """The id of a table that it is built from, and what a fix may read in its place."""

    @property
    def system(self) -> str:
        """What it is measured in."""
        return f"warehouse {self.warehouse.name}"

    @property
    def place(self) -> str:
        """Which table this is. A configured name can be pointed at another."""
        return f"{self.warehouse.name} {self.relation}"

    @property
    def places(self) -> list[Place]:
        """Its own, and then those of the other tables that its checks read."""
        others = (place for check in self.checks.values() for place in check.places)
        return [Place(self.name, self.warehouse, self.relation), *others]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any setting that a verdict depends on."""
        return digest(self.place, self.time_column, self.zone.key, self.window, self.checks)

    def scope(self, now: datetime) -> Scope:
        """The rows that a sweep reads."""
        return Scope(now, now - self.window if self.window else None)


@dataclass(frozen=True, eq=False)
class StreamWatch:
    name: str
    node: Node
    domain: str
    schedule: Schedule
    kind: str
    probe: Probe
    fingerprint = ""

    @property
    def system(self) -> str:
        return self.probe.witness.system

    @property
    def checks(self) -> Sequence[CheckId]:
        return [CheckId(self.name, self.kind)]


@dataclass(frozen=True, eq=False)
class MetricWatch:
    """Values that a team pushes. They wait in the check's memory."""

    name: str
    node: Node
    domain: str
    schedule: Schedule
    feed: Feed
    fingerprint = ""
    system = "the store"

    @property
    def checks(self) -> Sequence[CheckId]:
        return [CheckId(self.name, "metric")]


@dataclass(frozen=True, eq=False)
class InspectionWatch:
    """A look for chores, which `incidents` takes. Its check never fails."""

    name: str
    node: Node
    domain: str
    schedule: Schedule
    kind: str
    fingerprint: str

    @property
    def system(self) -> str:
        return f"inspection {self.name}"

    @property
    def checks(self) -> Sequence[CheckId]:
        return [CheckId(self.name, self.kind)]


@dataclass(frozen=True, eq=False)
class CreditsWatch:
    """What one of dbt's models spends. Its node has no edges, so no data failure meets it.

    Only the usage history knows which models there are. So a watchlist lists none of these, but
    has one for any model that it is asked about, as long as it has the inspection `EVERY`.
    """

    EVERY: ClassVar[str] = "model_credits"
    PREFIX: ClassVar[str] = "credits:"

    name: str
    node: Node
    domain: str
    schedule: Schedule
    fingerprint = ""
    system = f"inspection {EVERY}"  # Whose sweep measures it.

    @classmethod
    def name_for(cls, model: str) -> str:
        return cls.PREFIX + model.removeprefix("model.")

    @classmethod
    def model_of(cls, name: str) -> str:
        return f"model.{name.removeprefix(cls.PREFIX)}"

    @property
    def checks(self) -> Sequence[CheckId]:
        return [CheckId(self.name, CREDITS)]


DataWatch = TableWatch | StreamWatch | MetricWatch
Watch = DataWatch | InspectionWatch | CreditsWatch


def named(subject: str) -> str:
    """For a sentence. People know no watch of credits by its name, but they know its model."""
    if not subject.startswith(CreditsWatch.PREFIX):
        return quote(subject)
    return f"{quote(subject.partition('.')[2])} credits"


def identify(subject: str, checks: Iterable[Check]) -> dict[CheckId, Check]:
    seen: Counter[tuple[str, str | None]] = Counter()
    identified: dict[CheckId, Check] = {}
    for check in checks:
        key = (check.kind, check.label)
        # One of dbt's goes by its unique id. By its place in a list, a removal would shift it.
        if origin := getattr(check, "origin", None):
            identified[CheckId(subject, *key, twin=zlib.crc32(origin.encode()))] = check
            continue
        identified[CheckId(subject, *key, twin=seen[key])] = check
        seen[key] += 1
    return identified
