"""The whole bot on a fake clock, so that a test is a timeline.

Slack is the local workspace, over real HTTP. Only the threads are left out: jobs run when the
test says that time passes.
"""

import json
from contextlib import ExitStack
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from sqlalchemy import func, select
from starlette.applications import Starlette

from bot import ticks
from bot.following import Follower
from bot.loading.config import ConfigFile
from bot.web import hook_routes, slack_route
from bot.wiring import wired
from bot.work import duties
from bot.worker import Worker
from connectors.slack import Slack
from demo.workspace import Workspace
from demo.workspace.hosting import hosted
from handlers.app import create_app
from handlers.desk import Desk
from handlers.mcp.routes import mcp_routes
from incidents import closing
from incidents.stored import records
from store.database import Store, parse_url
from store.jobs import Queue
from store.tables import jobs
from tests.support import ads
from tests.support.airflow_stand_in import AirflowStandIn
from tests.support.clock import FakeClock

API_TOKEN = "not-a-secret"


@cache
def _empty_store():
    """Migrating takes a tenth of a short timeline."""
    with TemporaryDirectory() as folder:
        store = Store(parse_url("sqlite:///empty.db", Path(folder)), FakeClock())
        store.migrate()
        store.close()
        return Path(folder, "empty.db").read_bytes()


class Airflow(AirflowStandIn):
    _drops = False

    def drop_next_trigger(self):
        """It never arrives, which its sender cannot tell from a lost reply."""
        self._drops = True

    def answer(self, request):
        if self._drops and request.method == "POST" and request.path[-1] == "dagRuns":
            self._drops = False
            return None
        return super().answer(request)


class OnCall:
    def __init__(self, folder, warehouse, slack, airflow, clock):
        self.folder, self.warehouse, self.slack = folder, warehouse, slack
        self.airflow, self.clock = airflow, clock
        self.rows = ads.Rows(warehouse, clock)
        self.config = {
            "warehouses": {"main": warehouse.settings},
            "orchestrators": {"airflow": airflow.settings},
            "domains": {"ads": ads.domain()},
            "tables": {ads.STG: ads.table()},
        }
        self.oauth = None
        self._running = ExitStack()

    def start(self, **config):
        """Start, or restart, with these top-level keys of the configuration replaced."""
        self.config |= config
        self._start(json.dumps(self.config))

    def start_with(self, file):
        self._start(file.read_text())

    def _start(self, configuration):
        self.stop()
        path = self.folder / "headwater.yml"
        path.write_text(configuration)
        self.context = self._running.enter_context(wired(ConfigFile.read(path), self.clock))
        if not self.context.store.exists:
            Path(self.context.store.url.database).write_bytes(_empty_store())
        self.context.store.migrate()
        closing.retire_unwatched(self.context)
        self.desk = Desk.of(
            self.context, Slack(self.slack.bot_token, self.slack.api_url, self.clock)
        )
        hooks = hook_routes(self.context, API_TOKEN)
        hooks += mcp_routes(self.context, API_TOKEN, self.oauth)
        secret = self.slack.signing_secret
        web = Starlette(routes=[slack_route(create_app(self.desk, secret), secret), *hooks])
        self.url = self._running.enter_context(hosted(web))
        self.slack.request_url = f"{self.url}/slack/events"
        self.worker = Worker(self.context.store, duties(self.desk))
        self.follower = Follower(self.context)
        ticks.sweep_at_start(self.context)
        self.work()

    def stop(self):
        self._running.close()

    def work(self, *queues):
        """Run every job that is due."""
        with self._warehouse_open():
            while claim := next(filter(None, map(self.worker.claim, queues or Queue)), None):
                self.worker.run(claim)

    def wait(self, **length):
        """Let time pass, with every tick that falls in it."""
        end = self.clock() + timedelta(**length)
        with self._warehouse_open():
            while self.clock() < end:
                self.follower.look()
                recurring = ticks.ticks(self.context)
                due = [(schedule.next(self.clock()), tick) for schedule, tick in recurring]
                self.clock.now = min(end, *(moment for moment, _ in due))
                for moment, tick in due:
                    if moment == self.clock():
                        tick()
                self.work()

    def live(self, **length):
        """As `wait`, but jobs that come due between ticks are done on time too."""
        end = self.clock() + timedelta(**length)
        while self.clock() < end:
            with self.context.store.read() as tx:
                due = tx.db.scalar(
                    select(func.min(jobs.c.due_at)).where(
                        jobs.c.finished_at.is_(None), jobs.c.due_at > tx.now
                    )
                )
            ahead = [schedule.next(self.clock()) for schedule, _ in ticks.ticks(self.context)]
            self.wait(seconds=(min(end, due or end, *ahead) - self.clock()).total_seconds())

    def _warehouse_open(self):
        """Opening a DuckDB file takes longer than a sweep, and nothing writes while jobs run."""
        stack = ExitStack()
        for warehouse in self.context.systems.warehouses.values():
            stack.enter_context(warehouse.in_use())
        return stack

    def click(self, user, action="approve", card=None, **how):
        delivery = self.slack.click(user, card or self.card, action, **how)
        self.work()
        return delivery

    def command(self, text, user=ads.BYSTANDER):
        self.slack.command(user, ads.CHANNEL, text)
        self.work()
        return self.slack.private(user)[-1]

    def post(self, hook, body, token=API_TOKEN):
        """Call a hook with bytes, or with anything else as JSON."""
        content = body if isinstance(body, bytes) else json.dumps(body)
        headers = {"Authorization": f"Bearer {token}"}
        url = f"{self.url}/hooks/{hook}"
        return httpx.post(url, content=content, headers=headers, verify=False, trust_env=False)

    def told(self, user):
        return self.slack.private(user)[-1].plain

    def end_run(self, state="success", job="hourly"):
        self.airflow.finish(job, self.airflow.runs(job)[-1]["dag_run_id"], state)
        self.wait(minutes=1)

    @property
    def cards(self):
        return self.slack.messages(ads.CHANNEL)

    @property
    def card(self):
        [card] = self.cards
        return card

    @property
    def thread(self):
        return [reply for card in self.cards for reply in self.slack.replies(card)]

    @property
    def receipts(self):
        return [reply for reply in self.thread if reply.text.startswith("Receipt")]

    @property
    def incidents(self):
        with self.context.store.read() as tx:
            return records.all_open(tx)

    @property
    def cause(self):
        [incident] = self.incidents
        return incident.diagnosis.cause


@pytest.fixture
def slack():
    with Workspace(**ads.WORKSPACE) as workspace:
        yield workspace


@pytest.fixture
def on_call(tmp_path, slack, caplog):
    """Call it with a warehouse for a bot, not yet started, whose three tables are empty."""
    with ExitStack() as stack:

        def prepare(warehouse):
            clock = FakeClock()
            airflow = stack.enter_context(Airflow(clock=clock))
            airflow.add_dag("hourly")
            bot = OnCall(tmp_path, warehouse, slack, airflow, clock)
            stack.callback(bot.stop)
            bot.rows.create(ads.RAW, ads.STG, ads.FCT)
            return bot

        yield prepare
    # The worker survives a job's bug, and a test must not.
    assert not [each.message for each in caplog.get_records("call") if 'File "' in each.message]


@pytest.fixture
def bot(on_call, duckdb_warehouse):
    return on_call(duckdb_warehouse)


@pytest.fixture
def broken(bot):
    """A bot that has posted a card: a third of the last hour's rows have no `item`."""
    bot.rows.load(ads.STG, hours_ago=(5, 1), rows=240)
    bot.rows.load(ads.STG, null_every=3)
    bot.start()
    return bot
