"""What Headwater sends besides reruns. Each has its team, and the tables that it is played on."""

from benchmarks.faults.plans.merge import Reviewers
from benchmarks.faults.plans.restart import SINK, StreamOwners
from benchmarks.faults.plans.undo import Doubters
from benchmarks.faults.team import ORDERS, REFUNDS, TABLES, Table, Team

STEPS: dict[str, tuple[type[Team], tuple[Table, ...]]] = {
    "steps": (Team, TABLES),
    "merge_steps": (Reviewers, (ORDERS,)),
    "restart_steps": (StreamOwners, (SINK,)),
    # A `command` makes no requests, so it gets the first turn at the steps that the two share.
    "undo_steps": (Doubters, (REFUNDS, ORDERS)),
}
