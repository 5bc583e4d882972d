"""A connector's task fails, and Headwater restarts it."""

from collections.abc import Sequence
from typing import Any

from benchmarks.faults.judge import Effect
from benchmarks.faults.team import ORDERS, Gated, Table, Team
from demo.stand_ins.kafka import KafkaStandIn
from tests.support import ads

SINK = Table("sink", "main", ads.CHANNEL, "kafka", headline="Connector ")
"""A stream, whose plan is the restart alone."""
_LOST = "Headwater lost track of the restart"


class StreamOwners(Team):
    def prepare(self, config: dict[str, Any], gated: Gated) -> None:
        self._kafka = self._stack.enter_context(KafkaStandIn())
        self._kafka.set(SINK.name)
        stream = {"type": "kafka_connect", "connector": SINK.name, "feeds": [ORDERS.in_full]}
        config["streams"] = {SINK.name: stream | {"domain": "main", "every": "3s"}}
        config["kafka_connect"] = {
            "prod": gated("kafka", {"url": self._kafka.url, "lineage": False})
        }

    def is_in_play(self, ledger: Sequence[str]) -> bool:
        return "Approved" in ledger and "Verified" not in ledger

    def runs(self, table: Table) -> int:
        """Told that the restart may not have gone out, they make one by hand."""
        return len(self._kafka.restarts) or self._saying(table, _LOST)

    def _break(self, table: Table) -> None:
        self._kafka.set(table.name, tasks=["RUNNING", "FAILED"])

    def _mend(self, table: Table) -> None:
        self._kafka.set(table.name)

    def _effects(self, table: Table) -> list[Effect]:
        restarts = Effect(
            "restarts",
            allowed=self._approvals(table),
            sent=len(self._kafka.restarts),
            told=self._saying(table, "Restarted the failed tasks"),
            unknown=self._saying(table, _LOST),
        )
        return [restarts]
