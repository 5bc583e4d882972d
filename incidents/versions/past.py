"""How models came to be as they are: from earlier sweeps, or failing those from git."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise

from msgspec import structs

from connectors.git import Checkout, Revision
from connectors.github_project import Commit, GitHubProject
from core.errors import OutsideError
from incidents.context import Context
from incidents.fixes.files import Files
from incidents.versions.archive import KEPT_FOR, MOST_VERSIONS
from incidents.versions.definitions import MODELS, merged, present
from incidents.versions.model import Change, Macro, Version, same_code
from lineage.dbt.project import Project

_Piece = str | None
"""The id of a macro; or None, for the model's own code."""


class Past:
    def __init__(self, context: Context, nodes: Collection[str]) -> None:
        self._context, self._now = context, context.store.clock()
        self.present = present(context.watches, nodes)
        self.projects = {
            id: project
            for project in context.watches.origin.projects
            for id in filter(project.manifest.builds, self.present)
        }
        self._revisions: dict[Project, dict[str, list[Revision]]] = {}

    def changes(self, node: str) -> list[Change]:
        """Newest first."""
        if node not in self.present:
            return []
        with self._context.store.read() as tx:
            states = [(kept.state, kept.seen_at) for kept in MODELS.of(tx, node)]
        if states and (same := merged(states[0][0], self.present[node])):
            states[0] = same, states[0][1]
        else:
            states.insert(0, (self.present[node], self._now))
        self.present[node] = states[0][0]  # An earlier manifest may have had its compiled SQL.
        seen = [Change(node, old, new, at) for (new, at), (old, _) in pairwise(states)]
        committed = self._committed(node, states[-1][0]) if states[-1][0].code else ()
        return [*seen, *committed][:MOST_VERSIONS]

    def attributed(self, change: Change) -> Change:
        """With its commit, where git or GitHub knows that."""
        pieces: list[_Piece] = [None] * (change.old.code != change.new.code)
        pieces += change.old.macros_unlike(change.new)
        if change.commit or not pieces:
            return change
        node, piece = change.node, pieces[0]
        if texts := self._texts(node, change.new, piece):
            return replace(change, commit=texts[0][0])
        path = self._path(node, piece, change.new.macros.get(piece or ""))
        settings = self.projects[node].settings.github
        if settings and path and change.seen_at and change.new == self.present[node]:
            with suppress(OutsideError), closing(GitHubProject(settings)) as github:
                last = github.last_commit(path)
                # A later commit is not in the manifest yet, and a much earlier one is not this.
                if last and change.seen_at - KEPT_FOR < last.at <= change.seen_at:
                    return replace(change, commit=last)
        return change

    def _committed(self, node: str, version: Version) -> Iterator[Change]:
        """Those that led to `version`. Git knows nothing of compiled SQL."""
        edits: dict[Commit | None, dict[_Piece, str]] = {}
        for piece in (None, *version.macros):
            for commit, before in self._texts(node, version, piece):
                edits.setdefault(commit, {})[piece] = before
        order = sorted(edits, key=lambda each: (each is None, each and each.at), reverse=True)
        for commit in order:
            macros = {
                id: structs.replace(macro, code=edits[commit].get(id, macro.code))
                for id, macro in version.macros.items()
            }
            old = Version(edits[commit].get(None, version.code), None, version.config, macros)
            yield Change(node, old, version, None, commit)
            version = old

    def _texts(self, node: str, version: Version, piece: _Piece) -> list[tuple[Commit | None, str]]:
        """Each commit that led to a piece as it is in `version`, and what it replaced."""
        macro = version.macros[piece] if piece else None
        revisions = self._history(self.projects[node]).get(self._path(node, piece, macro), [])
        texts = [(each.commit, _within(each.text, macro)) for each in revisions]
        own = macro.code if macro else version.code
        # The checkout can be ahead of production, or have an edit that is not committed.
        start = next((n for n, (_, text) in enumerate(texts) if same_code(text, own)), None)
        texts = [(None, own), *texts] if start is None else texts[start:]
        steps = [(commit, text, before) for (commit, text), (_, before) in pairwise(texts)]
        return [
            (by, before) for by, text, before in steps if before and not same_code(text, before)
        ]

    def _path(self, node: str, piece: _Piece, macro: Macro | None) -> str:
        """Empty for a file of an installed package."""
        project = self.projects[node]
        if (piece or node).split(".")[1:2] != [project.name]:
            return ""
        own = project.manifest.nodes[node].original_file_path or ""
        return macro.path if macro else own.replace("\\", "/")

    def _history(self, project: Project) -> dict[str, list[Revision]]:
        if project not in self._revisions:
            paths = {
                self._path(node, piece, version.macros.get(piece or ""))
                for node, version in self.present.items()
                for piece in (None, *version.macros)
                if self.projects[node] is project
            }
            folder = Files(project, self._context.watches.graph).checkout
            found = Checkout(folder).revisions(paths - {""}, self._now - KEPT_FOR) if folder else {}
            self._revisions[project] = found
        return self._revisions[project]


def _within(file: str, macro: Macro | None) -> str:
    """As a manifest would have it."""
    if macro is None:
        return file.strip()
    pattern = rf"\{{%[-+]?\s*macro\s+{re.escape(macro.name)}\s*\(.*?endmacro\s*[-+]?%\}}"
    return found[0] if (found := re.search(pattern, file, re.S)) else ""
