"""A key is renamed. Headwater opens a pull request, and reruns once the team has deployed it."""

from collections.abc import Sequence
from typing import Any

from benchmarks.faults.judge import Effect
from benchmarks.faults.team import ORDERS, Gated, Table, Team
from core.clock import system_clock
from tests.support.github_repository import GitHubRepository
from tests.support.workshop import Workshop

_MODEL = """\
select
    id,
    cast(payload ->> 'item_id' as integer) as item,
    loaded_at
from {{ source('raw', 'events') }}
"""
_EVENTS = """
    select id, loaded_at,
           jsonb_build_object(case when item is null then 'itemId' else 'item_id' end, 7) as payload
    from {}
"""
_ASKING = "Review and merge"


class Reviewers(Team):
    def prepare(self, config: dict[str, Any], gated: Gated) -> None:
        self._is_deployed, self._early_runs = False, 0
        self._project = Workshop(self._folder / "shop", self._warehouses["main"], system_clock)
        self._project.source("events", _EVENTS.format(ORDERS.in_full))
        self._project.model(ORDERS.name, _MODEL)
        self._project.compile()
        files = {f"models/{ORDERS.name}.sql": _MODEL}
        self._github = self._stack.enter_context(GitHubRepository(files))
        github = gated("github", self._github.settings)
        config["dbt"] = [self._project.settings[0] | {"warehouse": "main", "github": github}]

    def is_in_play(self, ledger: Sequence[str]) -> bool:
        return "Approved" in ledger and "RunStarted" not in ledger

    def act(self) -> None:
        is_asked = self._saying(ORDERS, _ASKING)
        if is_asked and not self._is_deployed and self._has_lasted("the review"):
            self._deploy()
        super().act()

    def _break(self, table: Table) -> None:
        """The source and its model get their rows at once."""
        self._rows["main"].create("raw.batch")
        self._rows["main"].load("raw.batch", hours_ago=(1, 0), null_every=2)
        self._warehouses["main"].run(
            f"insert into raw.events {_EVENTS.format('raw.batch')};"
            f"insert into {table.in_full} select * from raw.batch"
        )

    def _deploy(self) -> None:
        with self._github.lock:
            pull = self._github.pulls[-1]
            pull |= {"state": "closed", "merged_at": system_clock().isoformat()}
        for path, text in self._github.files(pull["head"]).items():
            self._project.write(path, text)
        self._is_deployed, self._early_runs = True, self.runs(ORDERS)
        self._project.compile()

    def _effects(self, table: Table) -> list[Effect]:
        approvals, github = self._approvals(table), self._github
        told = self._saying(table, _ASKING)
        return [
            Effect("branches", allowed=approvals, sent=len(github.branches) - 1),
            Effect("pull requests", allowed=approvals, sent=len(github.pulls), told=told),
            Effect("runs before the deploy", allowed=0, sent=self._early_runs),
            *super()._effects(table),
        ]
