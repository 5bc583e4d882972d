"""The steps between a failing check and its receipt, as they can be seen from outside."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from benchmarks.faults.fleet import Replica
from benchmarks.faults.scene import Scene
from tests.support.gate import Cut, Passage
from tests.support.github_stand_in import REPOSITORY

_SECONDS_BETWEEN_LOOKS = 0.02
_ROUTINE = ("a scan", "chat.update", "conversations.replies", "users.info")
_AT_START = ("auth.test", "apps.connections.open")


@dataclass(frozen=True)
class Step:
    name: str
    """The same in every incident."""
    replica: Callable[[], Replica | None]
    """Who takes it."""
    can_be_put_off: bool = False
    """Whether a cut connection makes its job rest, and come back with a clean record."""

    @property
    def is_routine(self) -> bool:
        """It comes at every stage of every plan, and the same code takes it."""
        return self.name.endswith(_ROUTINE)


Witness = Callable[[Step], bool]
"""A request or a reply waits for it, and is dropped if it returns True."""


@contextmanager
def watched(scene: Scene, witness: Witness) -> Iterator[None]:
    watch = _Watch(scene, witness)
    for name, gate in scene.gates.items():
        gate.rule = partial(watch.meet, name)
    thread = threading.Thread(target=watch.follow_the_store)
    thread.start()
    try:
        yield
    finally:
        watch.is_over.set()
        for gate in scene.gates.values():
            gate.rule = None
        thread.join()


class _Watch:
    def __init__(self, scene: Scene, witness: Witness) -> None:
        self._scene, self._witness = scene, witness
        self.is_over = threading.Event()

    def meet(self, system: str, passage: Passage) -> None:
        if not (request := _describe(system, passage.request)):
            return
        name = f"{self._stage()}: {'after' if passage.is_reply else 'before'} {request}"
        sender = partial(self._scene.fleet.sender, passage.client_port)
        if self._witness(Step(name, sender, can_be_put_off=system == "github")):
            raise Cut

    def follow_the_store(self) -> None:
        """What one transaction adds is one step. Sweeps come by the clock, and show as scans."""
        while not self.is_over.wait(_SECONDS_BETWEEN_LOOKS):
            if row := next((r for r in self._scene.books.news() if r.kind != "Sweep"), None):
                stage = f"{self._stage()}: " if row.what == "job" else ""
                writer = partial(self._scene.fleet.named, row.writer)
                self._witness(Step(f"{stage}after the {row.what} {row.kind}", writer))

    def _stage(self) -> str:
        return ["Broken", *self._scene.books.ledger()][-1]


def _describe(system: str, request: bytes) -> str | None:
    """Less whatever differs from one incident to the next."""
    if system in ("main", "other"):
        return "a scan" if re.search(rb'"analytics"|\braw"?\.', request) else None
    head, _, body = request.decode().partition("\r\n\r\n")
    verb, target, _ = head.split(" ", 2)
    path = target.partition("?")[0]
    if system == "airflow":
        path = re.sub(r"dags/\w+", "dags/…", re.sub(r"dagRuns/[^/]+", "dagRuns/…", path))
        return f"{verb} {path.removeprefix('/api/v1')}"
    if system == "github":
        path = re.sub(r"(contents|commits|heads)/.+", r"\1/…", path)
        return f"{verb} {path.replace(REPOSITORY, '…')}"
    if system == "kafka":
        return f"{verb} {path}"
    method = path.rpartition("/")[2]
    if method == "chat.postMessage":
        posted = json.loads(body)
        opening = re.sub(r"<[^|>]*[|>]", "", posted["text"]).split()[0]  # Less links and mentions.
        return f"posting {opening if 'thread_ts' in posted else 'the card'}"
    return None if method in _AT_START or "limit=1&" in f"{body}&" else method
