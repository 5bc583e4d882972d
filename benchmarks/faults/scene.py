"""One fresh world: Headwater's processes, their store, and a gate before each outside system."""

import json
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks.faults.books import Books
from benchmarks.faults.fleet import Fleet
from benchmarks.faults.judge import Record
from benchmarks.faults.team import COMMAND, TABLES, VISITS, Table, Team
from demo.workspace import Channel, Workspace
from store.database import parse_url
from tests.support import ads
from tests.support.airflow_stand_in import AirflowStandIn
from tests.support.gate import Gate
from tests.support.postgres_server import PostgresServer
from tests.support.warehouses import PostgresWarehouse

ADMINS = "C0ADMINS"
ROLES = {"sqlite": ["serve"], "postgres": ["serve", "serve", "worker"]}
SHORT_LEASE = "3s"
"""Where a dead replica's jobs have to be waited for."""
_PATIENCE = 240  # Seconds. It only ends a wait that would never end.


class Stalled(Exception):
    """What had to happen did not."""


@dataclass(frozen=True)
class Venue:
    """What a scene is given."""

    store: str
    folder: Path
    warehouses: PostgresServer
    stores: PostgresServer


class Scene:
    def __init__(self, venue: Venue, stack: ExitStack) -> None:
        self.venue, self.stack = venue, stack
        channels = [*ads.WORKSPACE["channels"], Channel(ADMINS, "admins")]
        self.slack = stack.enter_context(Workspace(ads.WORKSPACE["members"], channels))
        self.airflow = stack.enter_context(AirflowStandIn())
        self.gates: dict[str, Gate] = {}
        self.every = "3s"
        self.notes: list[str] = []
        """What was measured, for the report."""
        self._token = secrets.token_hex()

    def start(
        self,
        *,
        team: type[Team] = Team,
        over_socket: bool = True,
        other: Any = None,
        lease: str = "30s",
        **settings: str,
    ) -> None:
        """`other` takes the place of the second Postgres warehouse, and `settings` are for it."""
        venue = self.venue
        warehouses = {"main": self._warehouse(), "other": other or self._warehouse()}
        self.team = team(self.slack, self.airflow, warehouses, venue.folder, self.stack)
        config = self._config(warehouses, lease)
        config["warehouses"]["other"] |= settings
        self.team.prepare(config, self._gated)
        (venue.folder / "headwater.yml").write_text(json.dumps(config, indent=2))
        store = _new_database(venue.stores) if venue.store == "postgres" else "sqlite:///store.db"
        environment = {
            "DATABASE_URL": store,
            "HEADWATER_API_TOKEN": self._token,
            "SLACK_API_URL": self._through_gate("slack", self.slack.api_url),
            "SLACK_BOT_TOKEN": self.slack.bot_token,
            "SLACK_SIGNING_SECRET": self.slack.signing_secret,
            "SLACK_APP_TOKEN": self.slack.app_token if over_socket else "",
        }
        self.fleet = Fleet(ROLES[venue.store], venue.folder, environment)
        self.books = self.stack.enter_context(closing(Books(parse_url(store, venue.folder))))
        for replica in self.fleet:
            replica.start()
            self.stack.callback(replica.kill)
        self.until("a start", lambda: all(replica.is_well for replica in self.fleet))
        if venue.store == "postgres":
            self.books.note_writers()

    def until(self, what: str, look: Callable[[], Any], seconds: float = _PATIENCE) -> Any:
        """Let the team do its part until `look` finds something."""
        deadline = time.monotonic() + seconds
        while not (found := look()):
            if time.monotonic() > deadline:
                raise Stalled(f"waited {seconds:.0f} s for {what}")
            self.tick()
        return found

    def live(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until("time to pass", lambda: time.monotonic() > end, 2 * seconds)

    def tick(self) -> None:
        door = secrets.choice([each for each in self.fleet if each.role == "serve"])
        self.slack.request_url = f"{door.url}/slack/events"
        self.team.act()
        time.sleep(0.2)

    def until_receipt(self, table: Table, seconds: float = _PATIENCE) -> None:
        self.until(f"the receipt of {table.name}", lambda: self.team.story(table).receipts, seconds)

    def settle(self) -> None:
        for table in self.team.broken:
            self.until_receipt(table)
        self.until("the last jobs", lambda: not self.books.left_over())

    def hook(self, table: Table) -> None:
        """As an orchestrator tells of a run that has ended."""
        httpx.post(
            f"{self.fleet[0].url}/hooks/run-finished",
            json={"tables": [table.in_full]},
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=_PATIENCE,
            trust_env=False,
        ).raise_for_status()

    def said(self, words: str, channel: str) -> bool:
        return any(words in message.plain for message in self.slack.messages(channel))

    def record(self) -> Record:
        cards = {card.ts for table in self.team.broken for card in self.team.cards(table)}
        channels = (ads.CHANNEL, ads.OTHER_CHANNEL, ADMINS)
        messages = [each for channel in channels for each in self.slack.messages(channel)]
        return Record(
            stories=tuple(map(self.team.story, self.team.broken)),
            others=tuple(each.text for each in messages if each.ts not in cards),
            ledger=tuple(self.books.ledger()),
            is_ledger_whole=self.fleet.run("audit", "verify").returncode == 0,
            left_over=tuple(self.books.left_over()),
            crashes=self.fleet.crashes,
        )

    def _warehouse(self) -> PostgresWarehouse:
        return PostgresWarehouse(_new_database(self.venue.warehouses))

    def _through_gate(self, name: str, url: str) -> str:
        self.gates[name] = self.stack.enter_context(Gate(url))
        return self.gates[name].url

    def _gated(self, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        if "url" in settings:
            return settings | {"url": self._through_gate(name, settings["url"])}
        self._through_gate(name, f"//127.0.0.1:{settings['port']}")
        return settings | {"port": self.gates[name].port}

    def _config(self, warehouses: dict[str, Any], lease: str) -> dict[str, Any]:
        def block(table: Table) -> dict[str, Any]:
            rerun = {"orchestrator": table.orchestrator, "job": table.name}
            rerun |= {"tasks": ["load"]} if table is VISITS else {}
            where = {"warehouse": table.warehouse, "domain": table.warehouse}
            return ads.table(ads.NOT_NULL, every=self.every, rerun=rerun, **where)

        return {
            "jobs": {"lease": lease, "poll": "500ms"},
            "admins": [ads.HEAD],
            "admin_channel": ADMINS,
            "warehouses": {name: self._gated(name, w.settings) for name, w in warehouses.items()},
            "orchestrators": {
                "airflow": self._gated("airflow", self.airflow.settings),
                "local": {"type": "command", "jobs": {"refunds": COMMAND}},
            },
            "domains": {table.warehouse: ads.domain(channel=table.channel) for table in TABLES},
            "tables": {table.in_full: block(table) for table in TABLES},
        }


@contextmanager
def scene(venue: Venue) -> Iterator[Scene]:
    with ExitStack() as stack:
        stack.callback((venue.folder / "done").touch)  # A `command` outlives its replica.
        yield Scene(venue, stack)


def _new_database(server: PostgresServer) -> str:
    name = f"faults_{secrets.token_hex(6)}"
    with psycopg.connect(f"{server.url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.url}/{name}"
