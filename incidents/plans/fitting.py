"""Ask the orchestrators what their jobs would run for some models, and what that would repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from checks.settings import JobName, Rerun
from checks.watches import TableWatch
from connectors.orchestrators.scopes import Fit, Model, Need, Scope
from incidents.inquiry import Jobs
from incidents.plans.damage import Damage
from lineage.model import Node


class Way(Enum):
    """In which a model is built again."""

    ORDINARY = auto()
    BACKFILL = auto()
    REFRESH = auto()


def is_same(one: JobName | None, other: JobName | None) -> bool:
    return bool(one and other and (one.orchestrator, one.job) == (other.orchestrator, other.job))


@dataclass(frozen=True)
class Fitting:
    damage: Damage
    jobs: Jobs

    def fit(self, job: JobName, way: Way, nodes: Sequence[Node]) -> Fit:
        """Raises `OutsideError`."""
        if any(map(self.is_bare, nodes)):
            return Fit(Scope())
        need = Need(
            tuple(self._model(node, job) for node in nodes),
            self._project(job),
            self.damage.incident.broken,
            each_run=way is Way.BACKFILL,
            full_refresh=way is Way.REFRESH,
        )
        return self.jobs.fit(job, need)

    def is_bare(self, node: Node) -> bool:
        """Whether nothing smaller than its whole job is known to build it."""
        rerun = self.own(node)
        return node.id not in self.damage.recipes and not (rerun and rerun.tasks)

    def own(self, node: Node) -> Rerun | None:
        watch = self.damage.watches.at(node)
        return watch.rerun if isinstance(watch, TableWatch) else None

    def keeper(self, node: Node) -> TableWatch | None:
        """Whose `rerun` stands for a model's: its own, or that of the nearest table with one."""
        watches = self.damage.watches
        above = watches.graph.upstream(node.id)
        # A source's job loads it, and builds no model.
        kin = [
            node,
            *(each for each in above if each.id in self.damage.recipes),
            *(each for each in watches.graph.downstream(node.id) if each.id in self.damage.failing),
            *above,
        ]
        tables = map(watches.at, kin)
        return next((w for w in tables if isinstance(w, TableWatch) and w.rerun), None)

    def replayed(self, job: JobName, fit: Fit, nodes: Sequence[Node]) -> list[Node]:
        """The models that would append the broken interval's rows a second time."""
        if fit.spares_appends and fit.scope.once:
            return []
        if fit.builds is None:
            built = [node for node in self._appending if node in nodes or self.is_in(job, node)]
        else:
            built = [node for node in self._appending if node.id in fit.builds]
        damage = self.damage
        if not damage.is_only_late:
            return built
        if damage.cause.kind == "run_missing":
            return []
        return [n for n in built if not (n in damage.nodes and damage.was_left_out(n.id))]

    def is_in(self, job: JobName, node: Node) -> bool:
        """Whether a closed box is taken to build a model."""
        keeper, own = self.keeper(node), self.own(node)
        return is_same(job, keeper.rerun if keeper else None) or is_same(job, own and own.backfill)

    @cached_property
    def _appending(self) -> list[Node]:
        return [self.damage.watches.graph.nodes[id] for id in self.damage.recipes.appending]

    def _project(self, job: JobName) -> tuple[Model, ...]:
        """Every model. It is the same for each of a sweep's incidents."""
        graph = self.damage.watches.graph
        key = job.orchestrator, job.job, graph
        if key not in self.jobs.projects:
            built = map(graph.nodes.__getitem__, self.damage.recipes)
            self.jobs.projects[key] = tuple(self._model(node, job) for node in built)
        return self.jobs.projects[key]

    def _model(self, node: Node, job: JobName) -> Model:
        recipe, rerun = self.damage.recipes[node.id], self.own(node)
        tasks = rerun.tasks if rerun and is_same(rerun, job) else ()
        return Model(node.id, node.name, recipe.selector, node.relation, tasks, recipe.appends)
