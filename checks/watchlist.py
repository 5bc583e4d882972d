"""All that is under watch, and how it hangs together."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from checks.results import CREDITS, CheckId, Result
from checks.watches import CreditsWatch, Watch
from core import matching
from core.errors import Mistake
from core.wording import quote
from lineage.dbt.project import Project
from lineage.discovery import Discovery
from lineage.graph import Graph
from lineage.model import Node

if TYPE_CHECKING:
    from lineage.impact import Reached


@dataclass(frozen=True)
class Origin:
    """What a watchlist was made from besides the configuration, which can change under it."""

    projects: Sequence[Project] = ()
    follows_catalog: bool = False
    notes: Sequence[tuple[str, str]] = ()
    """Each a subject, and what was passed over there."""
    again: Callable[[Sequence[Project]], "Watchlist"] | None = None
    """Makes it anew, from these projects. Raises `HeadwaterError`."""

    @property
    def has_tests(self) -> bool:
        return any(project.settings.tests for project in self.projects)


class Watchlist(Mapping[str, Watch]):
    """Watches by their configured names."""

    def __init__(
        self, lineage: Discovery, watches: Iterable[Watch], origin: Origin | None = None
    ) -> None:
        self.lineage = lineage
        self.origin = origin or Origin()
        self._by_name = {watch.name: watch for watch in watches}
        self._by_node = {watch.node.id: watch for watch in self._by_name.values()}

    @property
    def graph(self) -> Graph:
        return self.lineage.graph

    def __getitem__(self, name: str) -> Watch:
        if name.startswith(CreditsWatch.PREFIX) and name not in self._by_name:
            return self._credits(name, self._by_name[CreditsWatch.EVERY])
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def values(self) -> ValuesView[Watch]:
        return self._by_name.values()  # A loop over these goes on undisturbed by `become`.

    def become(self, other: "Watchlist") -> None:
        """Take over all of another's contents in one step, for everyone who holds this one."""
        self.__dict__ = other.__dict__

    def at(self, node: Node) -> Watch | None:
        return self._by_node.get(node.id)

    def has_check(self, check: CheckId) -> bool:
        return check.subject in self and check in self[check.subject].checks

    def upstream(self, *names: str) -> list[Watch]:
        """The watches that feed these, however indirectly, nearest first."""
        return self._among(self.graph.upstream(*(self[name].node.id for name in names)))

    def reach(self, names: Iterable[str]) -> list[Node]:
        """The blast radius of those of `names` that are still watched. One may reach another."""
        return self.graph.downstream(*(self[name].node.id for name in names if name in self))

    def name_of(self, node: Node) -> str:
        """As configured, or else as it could be: dbt's name for a source is not the table's."""
        if watch := self.at(node):
            return watch.name
        table = node.relation if node.kind == "source" else None
        return str(table.without_database()) if table else node.name

    def blast_radius(self, failures: Iterable[Result]) -> "list[Reached]":
        from checks import harm

        return harm.blast_radius(self, failures)

    def with_downstream(self, names: Collection[str]) -> list[str]:
        below = [watch.name for watch in self._among(self.reach(names))]
        return [name for name in dict.fromkeys((*names, *below)) if name in self]

    def in_order(self, names: Collection[str]) -> list[str]:
        """Each after those that feed it."""
        among = set(names)
        return sorted(names, key=lambda name: sum(up.name in among for up in self.upstream(name)))

    def find(self, typed: str) -> Watch:
        """The watch that a person means, though they may have typed only a part of its name."""
        name = self.spelling(typed)
        return self[name] if name else self.named(typed)

    def spelling(self, typed: str, *, besides: Collection[str] = ()) -> str | None:
        """The watch's configured name, or one of the names `besides`. Several are a `Mistake`."""
        if typed in self or typed in besides:
            return typed
        if (node := self._exactly(typed)) and not matching.is_among(typed, besides):
            return self.named(node.id).name
        return matching.only(typed, [*self, *besides])

    def named(self, typed: str) -> Watch:
        """The watch that goes by this name, in the configuration, in dbt or in SQL."""
        if typed in self:
            return self[typed]
        node = self.graph.find(typed)
        if watch := node and self.at(node):
            return watch
        typed = self.name_of(node) if node and typed == node.id else typed
        raise Mistake(f"{quote(typed)} has no checks.{matching.hint(typed, self)}")

    def node(self, typed: str) -> Node:
        """The node that a person means, watched or not."""
        return self[typed].node if typed in self._by_name else self.graph.get(typed)

    def node_like(self, typed: str) -> Node:
        """As `node`, but loosely, as `find` is."""
        if node := self[typed].node if typed in self._by_name else self._exactly(typed):
            return node
        nodes = {self.name_of(node): node for node in self.graph.nodes.values()}
        if name := matching.only(typed, nodes):
            return nodes[name]
        if hint := matching.hint(typed, nodes):
            raise Mistake(f"No table, model or consumer is called {quote(typed)}.{hint}")
        return self.graph.get(typed)

    def _exactly(self, typed: str) -> Node | None:
        """A name that SQL would refuse, or that several tables have, is left to looser rules."""
        with suppress(Mistake):
            return self.graph.find(typed) or self.graph.find(matching.fold(typed))
        with suppress(Mistake):
            return self.graph.find(matching.fold(typed))
        return None

    def _credits(self, name: str, every: Watch) -> CreditsWatch:
        """In the domain of the model's table, if that is watched."""
        id = CreditsWatch.model_of(name)
        model, domain = self.graph.nodes.get(id), self._by_node.get(id, every).domain
        node = Node(name, CREDITS, name, owners=model.owners if model else ())
        return CreditsWatch(name, node, domain, every.schedule)

    def _among(self, nodes: Iterable[Node]) -> list[Watch]:
        return [watch for node in nodes if (watch := self.at(node))]
