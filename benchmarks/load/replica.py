"""A `headwater serve` process, seen from outside: through its store, its port and /proc."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.load.estate import REBUILDING
from core.durations import parse_duration
from core.schedules import Every
from incidents.notices import IncidentNotice
from incidents.tasks import Investigate, Sweep
from store import jobs

_SECONDS_TO_GIVE_UP = 1800


class Replica:
    def __init__(self, process, folder, store):
        self._process, self._folder, self.store = process, folder, store

    @property
    def cpu_seconds(self):
        user, system = self._proc("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    @property
    def peak_megabytes(self):
        return int(re.search(r"VmHWM:\s+(\d+)", self._proc("status"))[1]) / 1024

    def tick(self):
        """Enqueue what the scheduler would, so that no time goes in waiting for it."""
        with self.store.write() as tx:
            schedule = str(Every(parse_duration("7d")))
            jobs.enqueue(tx, Sweep(schedule, tx.now, system="warehouse main"))

    def has_done(self, *kinds):
        with self.store.read() as tx:
            return not any(jobs.unfinished(tx, kind) for kind in kinds)

    def has_swept(self):
        """And has posted every card."""
        return self.has_done(Sweep, IncidentNotice)

    def is_at_rest(self):
        return self.has_done(Sweep, IncidentNotice, Investigate)

    def is_rebuilding(self):
        return (self._folder / REBUILDING).exists()

    def end_rebuild(self):
        (self._folder / REBUILDING).unlink()

    def wait_until(self, happened, every=0.1):
        deadline = time.monotonic() + _SECONDS_TO_GIVE_UP
        while not (found := happened()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The replica died, or is stuck:\n{self.log[-4000:]}")
            time.sleep(every)
        return found

    @property
    def log(self):
        return (self._folder / "log").read_text()

    def _proc(self, file):
        return Path(f"/proc/{self._process.pid}/{file}").read_text()


@contextmanager
def serving(folder, store, slack):
    """Gives the replica once its port answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    slack.request_url = f"{url}/slack/events"
    # No setting of the caller's may lead it to another store or another Slack.
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "PORT": str(port),
        "SLACK_API_URL": slack.api_url,
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_SIGNING_SECRET": slack.signing_secret,
    }
    command = [sys.executable, "-m", "bot", "serve"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=log) as process,
    ):
        try:
            replica = Replica(process, folder, store)
            replica.wait_until(lambda: _is_healthy(url))
            yield replica
        finally:
            process.kill()


def _is_healthy(url):
    try:
        return httpx.get(f"{url}/healthz", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False
