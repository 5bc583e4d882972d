"""Carry out an approved plan, one step at a time. A new kind of step is a module, and a line here.

A step's job comes back at each poll, and may repeat after a crash. So each turn begins with what
the store and the outside system know, and whatever is sent is written down first.
"""

from contextlib import suppress
from typing import Any

from incidents.context import Context
from incidents.repairs.chore import ChoreTurn
from incidents.repairs.merge import MergeTurn
from incidents.repairs.owner import OwnerTurn
from incidents.repairs.rerun import RerunTurn
from incidents.repairs.restart import RestartTurn
from incidents.repairs.turn import Overtaken, Turn
from incidents.steps import MergeStep, OwnerStep, RerunStep, RestartStep
from incidents.stored import records
from incidents.tasks import Repair

_TURNS: dict[type, type[Turn[Any]]] = {
    RerunStep: RerunTurn,
    RestartStep: RestartTurn,
    MergeStep: MergeTurn,
    OwnerStep: OwnerTurn,
}


def repair(context: Context, job: Repair) -> None:
    with context.store.read() as tx:
        request = records.get_request(tx, job.request_id)
        is_chore = records.get(tx, request.incident_id).chore
    step = request.plan.steps[job.step]
    kind: type[Turn[Any]] = ChoreTurn if is_chore else _TURNS[type(step)]
    turn = kind(context, job, request, step)
    with suppress(Overtaken):
        with context.store.read() as tx:
            turn.incident(tx)
        turn.take()
