"""How dbt builds each model, as far as that decides what a second run does to its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from checks.watchlist import Watchlist
from lineage.dbt.details import Detail
from lineage.dbt.project import Project
from lineage.graph import Graph
from lineage.model import Node

_BUILT = ("model", "snapshot", "seed")
_BY_PARTITION = ("insert_overwrite", "microbatch", "replace_where")
_APPENDS_BY_DEFAULT = ("spark", "trino")  # Whether or not the model has a `unique_key`.
_DELETES_BY_DEFAULT = ("duckdb", "postgres", "redshift")  # Given a key. The others merge.
_CASCADES = ("postgres", "redshift")

_COMMENT = re.compile(r"\{#.*?#\}|/\*.*?\*/|--[^\n]*", re.S)
_READS_ITSELF = re.compile(r"\b(from|join)\s+\{\{-?\s*this\b", re.I)
_CLEARS_ITSELF = re.compile(r"\b(delete\s+from|truncate(\s+table)?)\s+\{\{-?\s*this\b", re.I)
_VARIABLE = re.compile(r"""\b(?:env_)?var\(\s*['"]?(\w*)""")
_OPENS_AN_INTERVAL = re.compile(r"start|backfill", re.I)
_NAMES_A_TIME = re.compile(r"start|backfill|begin|since|from|(?<!up)date|^ds$", re.I)
_GROUPS = re.compile(r"\bgroup[\s_]+by\b", re.I)
# What stands to the left in `loaded_at >= '{{ var('start') }}'`.
_BOUNDED = re.compile(
    r"([^\s<>]+(?:\s+as\s+\w+\))?)\s*(?:>=?|between)[^{<>]{0,30}\{\{[^}]*var\(", re.I
)


@dataclass(frozen=True)
class Recipe:
    selector: str | None = None
    """None for a table that dbt does not build."""
    is_incremental: bool = False
    is_microbatch: bool = False
    replaces: bool = True
    """Whether a row that it builds again takes the place of the old one."""
    has_watermark: bool = False
    """Whether it looks at its own rows, to leave out those that it has."""
    variables: tuple[str, ...] = ()
    """Those that it reads. Only through them can a job tell its SQL of an interval."""
    is_filtered: bool = False
    """Whether a run that finds its table there reads only some of its input."""
    dated_by: tuple[str, ...] = ()
    """The expressions that it compares with a variable, or a microbatch's `event_time`."""
    is_grouped: bool = False
    merges: bool = False
    may_refresh: bool = True
    drops_views: bool = False
    """Whether replacing its table drops the views on it."""

    @property
    def appends(self) -> bool:
        """Whether a second run for an interval adds that interval's rows again."""
        gives_way = any(map(_OPENS_AN_INTERVAL.search, self.variables))
        return not self.replaces and (gives_way or not self.has_watermark)

    @property
    def takes_an_interval(self) -> bool:
        return self.is_microbatch or any(map(_NAMES_A_TIME.search, self.variables))


class Recipes(dict[str, Recipe]):
    """Of all that dbt builds, by id."""

    def __missing__(self, id: str) -> Recipe:
        return Recipe()

    @cached_property
    def appending(self) -> list[str]:
        return [id for id, recipe in self.items() if recipe.appends]


_known: WeakKeyDictionary[Graph, Recipes] = WeakKeyDictionary()


def of(watches: Watchlist) -> Recipes:
    graph = watches.graph
    if graph not in _known:
        _known[graph] = _Reader(graph, watches.origin.projects).read()
    return _known[graph]


@dataclass(frozen=True)
class _Reader:
    graph: Graph
    projects: Sequence[Project]

    def read(self) -> Recipes:
        recipes = Recipes()
        for project in self.projects:
            for id, entry in project.manifest.entries():
                node = self.graph.nodes.get(id)
                if node and node.kind in _BUILT and not entry.is_stub:
                    recipes.setdefault(id, self._recipe(project, node))
        return recipes

    def _recipe(self, project: Project, node: Node) -> Recipe:
        adapter, selector = project.manifest.metadata.adapter_type, self._selector(project, node)
        plain = Recipe(selector, drops_views=adapter in _CASCADES)
        if node.materialized != "incremental":
            return plain
        config = (project.details.of(node.id) or Detail()).config
        if config.full_refresh:
            return plain
        usual = "append" if adapter in _APPENDS_BY_DEFAULT else None
        strategy = config.incremental_strategy or usual
        by_key = bool(config.unique_key) and strategy != "append"
        macros = (each.macro_sql for each in project.details.macros(node.id).values())
        code = _COMMENT.sub("", "\n".join([self.graph.definition(node.id).code or "", *macros]))
        is_cleared = any(map(_CLEARS_ITSELF.search, config.pre_hooks))
        has_watermark = bool(_READS_ITSELF.search(_CLEARS_ITSELF.sub("", code)))
        is_merge = strategy == "merge" if strategy else adapter not in _DELETES_BY_DEFAULT
        batched_by = config.event_time if strategy == "microbatch" else None
        return Recipe(
            selector,
            is_incremental=True,
            is_microbatch=strategy == "microbatch",
            replaces=by_key or is_cleared or strategy in _BY_PARTITION,
            has_watermark=has_watermark,
            variables=tuple(_VARIABLE.findall("\n".join([code, *config.pre_hooks]))),
            is_filtered=has_watermark or "is_incremental" in code,
            dated_by=(batched_by,) if batched_by else tuple(_BOUNDED.findall(code)),
            is_grouped=bool(_GROUPS.search(code)),
            merges=is_merge and not is_cleared,
            may_refresh=config.full_refresh is not False,
            drops_views=plain.drops_views,
        )

    def _selector(self, project: Project, node: Node) -> str:
        """dbt takes a bare name for a folder's or a package's too."""
        if self._meanings[node.name] > 1 and (detail := project.details.of(node.id)):
            return ".".join(detail.fqn) or node.name
        return node.name

    @cached_property
    def _meanings(self) -> Counter[str]:
        nodes = [node for node in self.graph.nodes.values() if node.kind in _BUILT]
        folders = {part for node in nodes for part in PurePosixPath(node.path).parts[1:2]}
        packages = {node.package for node in nodes if node.package}
        return Counter([*(node.name for node in nodes), *folders, *packages])
