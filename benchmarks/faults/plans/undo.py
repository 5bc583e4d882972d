"""A repair gets its receipt, and the approver takes it back: by a new run, or by a `command`."""

from collections.abc import Sequence
from typing import Any

from benchmarks.faults.judge import Effect
from benchmarks.faults.team import ORDERS, REFUNDS, Gated, Table, Team

_JOB = "restore"
_COMMAND = ["sh", "-c", "echo >> undos; sleep 1"]


class Doubters(Team):
    """Their undo leaves the rows right, so that no second incident follows."""

    def prepare(self, config: dict[str, Any], gated: Gated) -> None:
        self._has_pressed = False
        self._airflow.add_dag(_JOB)
        config["orchestrators"]["local"]["jobs"][_JOB] = _COMMAND
        for table in (ORDERS, REFUNDS):
            undo = {"orchestrator": table.orchestrator, "job": _JOB}
            config["tables"][table.in_full]["rerun"]["undo"] = undo

    def is_in_play(self, ledger: Sequence[str]) -> bool:
        return self._has_pressed

    def is_through(self, table: Table) -> bool:
        return bool(self._saying(table, "The undo"))

    def act(self) -> None:
        super().act()
        for table in self.broken:
            for receipt in (e for e in self._replies(table) if e.text.startswith("Receipt")):
                self._has_pressed = True
                self._press(receipt, "undo")
        if self._airflow.runs(_JOB) and self._has_lasted("the undo"):
            self._airflow.work_off(_JOB)

    def _effects(self, table: Table) -> list[Effect]:
        undos = Effect(
            "undos",
            allowed=1,
            sent=len(self._airflow.runs(_JOB)) + self._lines("undos"),
            told=self._saying(table, "Started the undo"),
            unknown=self._saying(table, "Headwater lost track of its run"),
        )
        return [undos, *super()._effects(table)]
