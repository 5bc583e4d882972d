"""Who gets in. The routes are those of the running bot, so a new one is tried too."""

import re
import time
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
from slack_sdk.signature import SignatureVerifier
from sqlalchemy import func, select

from bot.doors import Doors
from bot.duty import Duty
from bot.environment import SlackAccess
from bot.loading.config import ConfigFile
from bot.reloading import Reloader
from bot.wiring import Wiring
from demo.workspace.hosting import hosted
from store.tables import jobs
from tests.support.ads import BYSTANDER, CHANNEL, LEAD, STG, table
from tests.support.clock import FakeClock
from tests.support.machine import eventually, free_port

TOKEN = "the-api-token"
PROBES = {"/healthz", "/metrics"}
COMMAND = {"command": "/headwater", "text": "status", "user_id": LEAD, "team_id": "T0"}
DOCS = Path(__file__).parents[2] / "docs/security.md"


class Replica:
    def __init__(self, duty, store, client):
        self.store, self.client = store, client
        self.routes = duty._web.routes

    def asked(self, headers, content=b"{}"):
        """The status of each method of each route, but for the probes."""
        return {
            (method, route.path): self.client.request(
                method, re.sub(r"\{\w+\}", "x", route.path), headers=headers, content=content
            ).status_code
            for route in self.routes
            if route.path not in PROBES
            for method in route.methods or ("GET", "POST", "DELETE")
        }

    def from_slack(self, body, headers):
        return self.client.post("/slack/events", content=body, headers=headers).status_code

    @property
    def commands(self):
        with self.store.read() as tx:
            return tx.db.scalar(select(func.count()).where(jobs.c.key.startswith("slack ")))


@pytest.fixture
def replica(tmp_path, configure, rows, slack, monkeypatch):
    """Call it for a running bot. All have one store."""
    configure(tables={STG: table()})
    with ExitStack() as running:

        def start(token=TOKEN, secret=slack.signing_secret):
            monkeypatch.setenv("HEADWATER_API_TOKEN", token)
            wiring = running.enter_context(closing(Wiring(clock := FakeClock())))
            context = wiring.context(file := ConfigFile.read(tmp_path / "headwater.yml"))
            context.store.migrate()
            access = SlackAccess(slack.bot_token, None, secret, slack.api_url)
            doors = Doors(access, client := access.connect(clock))
            duty = Duty(context, client, Reloader(wiring, file, context, print), doors, None)
            duty.start()
            running.callback(duty.stop, 20)
            url = running.enter_context(hosted(duty._web))
            http = running.enter_context(httpx.Client(base_url=url, trust_env=False, verify=False))
            return Replica(duty, context.store, http)

        yield start


def signed(body, secret, *, seconds_ago=0):
    timestamp = f"{time.time() - seconds_ago:.0f}"
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature}


def command(slack):
    return urlencode(COMMAND | {"response_url": f"{slack.api_url}nowhere"})


def test_every_route_but_the_probes_refuses_a_missing_or_wrong_credential(replica, slack):
    bot = replica()
    wrong = ["Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", TOKEN]
    wrong += [f"Bearer {slack.signing_secret}", "Bearer é".encode()]
    odd = [(b"soon", b"v0=0"), (b"9" * 5000, b"v0=0"), (b"%d" % time.time(), "é".encode())]
    for headers in (
        {},
        *({"Authorization": each} for each in wrong),
        *({"X-Slack-Request-Timestamp": at, "X-Slack-Signature": sign} for at, sign in odd),
        signed("{}", TOKEN),
        signed("{ }", slack.signing_secret),
    ):
        assert set(bot.asked(headers).values()) == {401}, headers
    for unsigned in (f"ssl_check=1&{command(slack)}", '{"type": "url_verification"}'):
        assert set(bot.asked({}, unsigned).values()) == {401}

    assert {bot.client.get(path).status_code for path in PROBES} == {200}
    assert bot.commands == 0


@pytest.mark.slow
def test_a_credential_opens_only_its_own_routes(replica, slack):
    bot = replica(token="passé")

    def opened(headers, body):
        return {path for (_, path), status in bot.asked(headers, body).items() if status != 401}

    others = {route.path for route in bot.routes} - PROBES - {"/slack/events"}
    assert opened(signed(body := command(slack), slack.signing_secret), body) == {"/slack/events"}
    assert opened({"Authorization": "Bearer passé".encode()}, "{}") == others


def test_with_no_credential_configured_every_route_is_closed(replica):
    bot = replica(token=" ", secret=None)
    for guess in ("", "None", "null"):
        headers = {"Authorization": f"Bearer {guess}".strip()} | signed("{}", guess or "0")
        assert set(bot.asked(headers).values()) == {401}


def test_oauth_adds_only_its_public_metadata_and_the_docs_list_every_route(replica, monkeypatch):
    for name in ("OAUTH_ISSUER", "OAUTH_JWKS_URL", "MCP_URL"):
        monkeypatch.setenv(f"HEADWATER_{name}", f"http://127.0.0.1:{free_port()}/mcp")
    bot = replica(token="")

    opened = {path for (_, path), status in bot.asked({}).items() if status != 401}

    assert opened == {f"/.well-known/oauth-protected-resource{end}" for end in ("", "/mcp")}
    assert not [route.path for route in bot.routes if f"{route.path}`" not in DOCS.read_text()]


def test_a_replayed_request_does_nothing_on_any_replica(replica, slack):
    one, other, body = replica(), replica(), command(slack)
    for seconds in (310, -310):
        assert one.from_slack(body, signed(body, slack.signing_secret, seconds_ago=seconds)) == 401
    assert one.commands == 0

    headers = signed(body, slack.signing_secret)
    assert [each.from_slack(body, headers) for each in (one, one, other)] == [200] * 3
    assert one.commands == 1


def test_a_replayed_click_command_or_event_asks_nothing_of_slack(broken):
    slack = broken.slack
    sent = [slack.click(LEAD, broken.card, "more", choice="Details")]
    eventually(lambda: broken.work() or "Plan" in getattr(slack.modal(LEAD), "plain", ""))
    sent += [
        slack.command(LEAD, CHANNEL, "status"),
        slack.mention(LEAD, broken.card, "why"),
        slack.open_home(LEAD),
        slack.click(LEAD, broken.card, "approve"),
    ]
    broken.work()
    broken.start()
    broken.command("help")  # After which the new process knows its workspace.
    calls = len(slack.calls)

    assert {slack.redeliver(each).status for each in sent} == {200}
    broken.work()
    slack.click(BYSTANDER, broken.card, "more", choice="Assign…")  # A replay's would come before.
    eventually(lambda: slack.modal(BYSTANDER))

    assert [call.method for call in slack.calls[calls:]] == ["views.open"]
    assert len(broken.airflow.runs("hourly")) == 1


def test_past_its_rate_a_hook_says_when_to_come_back_and_strangers_use_none_of_it(replica):
    bot = replica()

    def upload(token):
        return bot.client.put("/hooks/dbt/x/y", headers={"Authorization": f"Bearer {token}"})

    assert {upload("wrong").status_code for _ in range(61)} == {401}
    assert {upload(TOKEN).status_code for _ in range(60)} == {400}
    assert (upload(TOKEN).status_code, upload(TOKEN).headers["Retry-After"]) == (429, "60")
    bot.store.clock.advance(minutes=1)
    assert upload(TOKEN).status_code == 400


@pytest.mark.slow
def test_one_persons_flood_of_commands_stops_no_one_else_and_no_click(broken):
    acks = [broken.slack.command(LEAD, CHANNEL, "help").ack for _ in range(301)]

    assert not any(acks[:300])
    assert "more than 300 commands" in acks[300]["text"]
    assert not broken.slack.command(BYSTANDER, CHANNEL, "help").ack
    broken.slack.mention(LEAD, broken.card, "ack")
    broken.click(LEAD)
    assert len(broken.airflow.runs("hourly")) == 1
    assert "has it" not in broken.card.plain
