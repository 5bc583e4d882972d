"""python -m benchmarks.faults. docs/faults.md gives the method."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeVar

from benchmarks.faults.judge import flaws
from benchmarks.faults.kills import AtEachStep, AtRandom
from benchmarks.faults.outages import NEED_POSTGRES, OUTAGES
from benchmarks.faults.plans import STEPS
from benchmarks.faults.scene import ROLES, SHORT_LEASE, Scene, Stalled, Venue, scene
from benchmarks.faults.team import TABLES, Table
from tests.support.postgres_server import PostgresServer

T = TypeVar("T")
_KILLS = (*STEPS, "random")
_MOST_ROUNDS = 6  # Later ones find only the same steps, in another order with those beside them.
say = partial(print, flush=True)


@dataclass
class Trial:
    """All the scenes on one kind of store."""

    store: str
    postgres: tuple[PostgresServer, PostgresServer]
    keeps_all: bool
    incidents: int = 0
    flaws: list[str] = field(default_factory=list)

    def play(self, name: str, act: Callable[[Scene], T]) -> T | None:
        folder = Path(tempfile.mkdtemp(prefix=f"faults-{self.store}-"))
        found, outcome = [], None
        with scene(Venue(self.store, folder, *self.postgres)) as playing:
            try:
                outcome = act(playing)
                playing.settle()
            except Stalled as stalled:
                found.append(str(stalled))
            found += flaws(playing.record())
        self.incidents += len(playing.team.broken)
        self.flaws += found
        verdict = f"FLAWED: {'; '.join(found)}" if found else "ok"
        kept = [f"kept in {folder}"] if found or self.keeps_all else []
        say(f"{self.store:9}{name:32}{', '.join([verdict, *playing.notes, *kept])}")
        if not kept:
            shutil.rmtree(folder)
        return outcome

    def kill_at_each_step(self, fault: str, most: int | None) -> None:
        """For each of its tables, until an incident takes no step that is new, or for six."""
        team, tables = STEPS[fault]
        killer = AtEachStep(most, at_routine=fault == "steps")

        def act(table: Table, playing: Scene) -> bool:
            playing.start(team=team, lease=SHORT_LEASE)
            return killer.play(playing, table)

        for table in tables:
            for number in range(1, _MOST_ROUNDS + 1):
                name = f"{fault} {number}, {table.name}"
                if killer.is_spent or not self.play(name, partial(act, table)):
                    break
        say(f"{self.store:9}killed at {len(killer.kills)} different steps")
        for step in () if killer.is_spent else killer.spared:
            say(f"{self.store:9}never killed at {step}")

    def kill_at_random(self, most: int, seed: int) -> None:
        killer, rounds = AtRandom(most, f"{seed} {self.store}"), count(1)

        def act(number: int, playing: Scene) -> bool:
            playing.start(lease=SHORT_LEASE, over_socket=number % 2 == 0)
            killer.play(playing, TABLES)
            return True

        while not killer.is_spent:
            if not self.play(f"random {(number := next(rounds))}", partial(act, number)):
                break
        say(f"{self.store:9}killed at {len(killer.kills)} random moments")


def main() -> int:
    options = _options()
    os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
    warnings.filterwarnings("ignore", "Arrow output", module="fakesnow")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that all it started is ended.
    with PostgresServer() as warehouses, PostgresServer() as stores:
        trials = [Trial(store, (warehouses, stores), options.keep) for store in options.stores]
        for trial in trials:
            for name in options.faults:
                if name in STEPS:
                    trial.kill_at_each_step(name, options.kills)
                elif name == "random":
                    trial.kill_at_random(options.kills or 200, options.seed)
                elif trial.store == "postgres" or name not in NEED_POSTGRES:
                    trial.play(name, OUTAGES[name])
    incidents, found = sum(t.incidents for t in trials), sum(len(t.flaws) for t in trials)
    say(f"Seed {options.seed}: {incidents} incidents, {found} flaws")
    return 1 if found else 0


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description=__doc__)
    add, faults = parser.add_argument, [*_KILLS, *OUTAGES]
    add("--seed", type=int, default=1)
    add("--stores", nargs="+", choices=ROLES, default=list(ROLES))
    add("--faults", nargs="+", choices=faults, default=faults, metavar="F", help=", ".join(faults))
    add("--kills", type=int, help="on each store, at most (at every step, and 200 at random)")
    add("--keep", action="store_true", help="keep every scene's folder, with its logs")
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(main())
