"""`kill -9`, at each step and at random. Whoever is killed is started again at once."""

import random
import threading
from collections.abc import Sequence

from benchmarks.faults.scene import Scene
from benchmarks.faults.steps import Step, Witness, watched
from benchmarks.faults.team import Table

# A job over which eight workers in a row die is parked for an hour, as it should be.
_MOST_STRIKES = 5


class Killer:
    def __init__(self, most: int | None) -> None:
        self.kills: list[str] = []
        self.most = most
        self._lock = threading.Lock()

    @property
    def is_spent(self) -> bool:
        return self.most is not None and len(self.kills) >= self.most

    def _play(self, scene: Scene, tables: Sequence[Table], witness: Witness) -> None:
        def is_over() -> bool:
            return all(map(scene.team.is_through, tables)) and not scene.books.left_over()

        before = len(self.kills)
        scene.team.spoil(*tables)
        with watched(scene, witness):
            while not is_over():
                so_far = len(self.kills)
                scene.until("a receipt", lambda n=so_far: len(self.kills) > n or is_over())
        (scene.venue.folder / "kills").write_text("\n".join(self.kills[before:]))
        scene.notes.append(f"{len(self.kills) - before} kills")

    def _kill(self, scene: Scene, step: Step) -> bool:
        if self.is_spent or not (replica := step.replica()):
            return False
        replica.kill()
        self.kills.append(step.name)
        replica.start()
        return True


class AtEachStep(Killer):
    """Kills at a step the first time that it is seen. Recovering has steps of its own."""

    def __init__(self, most: int | None, *, at_routine: bool) -> None:
        super().__init__(most)
        self._at_routine = at_routine
        self._seen: set[str] = set()

    @property
    def spared(self) -> list[str]:
        """The steps that were seen, but never when a kill could be made."""
        return sorted(self._seen.difference(self.kills))

    def play(self, scene: Scene, table: Table) -> bool:
        """Returns whether the incident took any step at which none had been killed."""
        new = set()

        def witness(step: Step) -> bool:
            if step.is_routine and not self._at_routine:
                return False
            with self._lock:
                if step.name in self.kills or not scene.team.is_in_play(scene.books.ledger()):
                    return False
                new.add(step.name)
                if scene.books.most_strikes() < _MOST_STRIKES:
                    return self._kill(scene, step)
                # A pull request takes more steps in one go than a job may be killed at.
                return step.can_be_put_off and not self.is_spent

        self._play(scene, [table], witness)
        self._seen |= new
        return bool(new)


class AtRandom(Killer):
    """Lets so many steps pass and then so many milliseconds, so that few kills meet an idle bot."""

    def __init__(self, most: int, seed: str) -> None:
        super().__init__(most)
        self._dice = random.Random(seed)
        self._steps_to_go = self._dice.randint(1, 12)

    def play(self, scene: Scene, tables: Sequence[Table]) -> None:
        timers: list[threading.Timer] = []

        def strike(step: Step) -> None:
            with self._lock:
                if scene.books.most_strikes() < _MOST_STRIKES:
                    self._kill(scene, step)
                self._steps_to_go = self._dice.randint(1, 12)

        def witness(step: Step) -> bool:
            with self._lock:
                self._steps_to_go -= 1
                if self._steps_to_go == 0:
                    replica = step.replica()
                    later = Step(step.name, lambda: replica)
                    timers.append(threading.Timer(self._dice.uniform(0, 0.05), strike, [later]))
                    timers[-1].start()
            return False

        try:
            self._play(scene, tables, witness)
        finally:
            for timer in timers:
                timer.join()
