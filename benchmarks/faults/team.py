"""All that is not Headwater's to do: the loads that break, the approver, and the jobs that mend."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path
from typing import Any

from benchmarks.faults.judge import Effect, Story
from core.clock import Interval, system_clock
from demo.workspace import Message, Workspace
from tests.support import ads
from tests.support.airflow_stand_in import AirflowStandIn


@dataclass(frozen=True)
class Table:
    name: str
    warehouse: str
    channel: str
    orchestrator: str
    headline: str = "is null in .*"
    """What comes before its name on its card."""

    @property
    def in_full(self) -> str:
        return f"analytics.{self.name}"


ORDERS = Table("orders", "main", ads.CHANNEL, "airflow")
"""Mended by a new run, which Airflow would refuse under the same id."""
VISITS = Table("visits", "other", ads.OTHER_CHANNEL, "airflow")
"""Mended by clearing a failed run's task, which Airflow does as often as it is asked."""
REFUNDS = Table("refunds", "main", ads.CHANNEL, "local")
"""Mended by a `command`."""
TABLES = (ORDERS, VISITS, REFUNDS)

# It ends once the team has mended the rows, or the scene's folder is gone.
COMMAND = ["sh", "-c", "echo >> runs; while [ -e runs ] && [ ! -e done ]; do sleep 0.1; done"]
_SECONDS_TO_RUN = 0.5

Gated = Callable[[str, dict[str, Any]], dict[str, Any]]
"""Puts a gate of some name before a system, and gives the settings that lead through it."""


class Team:
    """It has tables rerun. Those in `plans` have Headwater send other things."""

    def __init__(
        self,
        slack: Workspace,
        airflow: AirflowStandIn,
        warehouses: dict[str, Any],
        folder: Path,
        stack: ExitStack,
    ) -> None:
        self.approves = self.ends_runs = True
        self.broken: list[Table] = []
        self._slack, self._airflow, self._warehouses = slack, airflow, warehouses
        self._folder, self._stack = folder, stack
        self._rows = {name: ads.Rows(each, system_clock) for name, each in warehouses.items()}
        self._approved: dict[Table, set[str]] = defaultdict(set)
        self._heard: set[tuple[str, str]] = set()
        self._ended: dict[Table, int] = defaultdict(int)
        self._since: dict[str, float] = {}
        airflow.add_dag(ORDERS.name)
        airflow.add_dag(VISITS.name, tasks={"load": []})
        for table in TABLES:
            self._rows[table.warehouse].create(table.in_full)
            self._rows[table.warehouse].load(table.in_full, hours_ago=(2, 1))

    def prepare(self, config: dict[str, Any], gated: Gated) -> None:
        """Set up whatever else it needs, and add that to Headwater's configuration."""

    def is_in_play(self, ledger: Sequence[str]) -> bool:
        """Whether this part of the incident is worth killing in."""
        return True

    def is_through(self, table: Table) -> bool:
        return bool(self.story(table).receipts)

    def spoil(self, *tables: Table) -> None:
        for table in tables:
            self._break(table)
            self.broken.append(table)

    def act(self) -> None:
        for table in self.broken:
            for card in self.cards(table):
                if self.approves and (button := card.buttons.get("approve")):
                    self._approved[table].add(button["value"])
                    self._press(card, "approve")
            is_running = self.ends_runs and self.runs(table) > self._ended[table]
            if is_running and self._has_lasted(table.name):
                self._ended[table] = self.runs(table)
                self._mend(table)

    def cards(self, table: Table) -> list[Message]:
        messages = self._slack.messages(table.channel)
        return [each for each in messages if re.search(table.headline + table.name, each.plain)]

    def runs(self, table: Table) -> int:
        if table is REFUNDS:
            return self._lines("runs")
        with self._airflow.lock:
            own = {run["dag_run_id"] for run in self._airflow.runs(table.name)}
            triggered = [body["dag_run_id"] for body in self._airflow.triggered]
            return sum(id in own for id in (*triggered, *(id for id, _ in self._airflow.cleared)))

    def story(self, table: Table) -> Story:
        return Story(
            table=table.name,
            cards=len(self.cards(table)),
            replies=tuple(reply.text for reply in self._replies(table)),
            approvals=self._approvals(table),
            effects=tuple(self._effects(table)),
            is_mended=self._ended[table] > 0,
        )

    def _break(self, table: Table) -> None:
        if table is VISITS:
            now = system_clock()
            interval = Interval(now - timedelta(hours=3), now)
            self._airflow.add_run(table.name, "failed", now, now, interval, {"load": "failed"})
        self._rows[table.warehouse].load(table.in_full, hours_ago=(1, 0), null_every=2)

    def _mend(self, table: Table) -> None:
        self._rows[table.warehouse].mend(table.in_full)
        if table is REFUNDS:
            (self._folder / "done").touch()
        else:
            self._airflow.work_off(table.name)

    def _effects(self, table: Table) -> list[Effect]:
        lost = self._saying(table, "Headwater lost track of the run")
        return [Effect("runs", allowed=self._approvals(table), sent=self.runs(table), unknown=lost)]

    def _press(self, message: Message, action: str) -> None:
        """With a double click; and again only while Slack says that the app did not answer."""
        if (button := (action, message.buttons[action]["value"])) not in self._heard:
            clicks = [self._slack.click(ads.LEAD, message, action) for _ in range(2)]
            if any(click.status == HTTPStatus.OK for click in clicks):
                self._heard.add(button)

    def _approvals(self, table: Table) -> int:
        return len(self._approved[table])

    def _replies(self, table: Table) -> list[Message]:
        return [reply for card in self.cards(table) for reply in self._slack.replies(card)]

    def _saying(self, table: Table, words: str) -> int:
        return sum(words in reply.plain for reply in self._replies(table))

    def _lines(self, name: str) -> int:
        """A `command` adds one to its file each time that it starts."""
        file = self._folder / name
        return file.read_text().count("\n") if file.exists() else 0

    def _has_lasted(self, what: str) -> bool:
        """Since this was first asked, and for long enough that Headwater has polled it."""
        return time.monotonic() - self._since.setdefault(what, time.monotonic()) > _SECONDS_TO_RUN
