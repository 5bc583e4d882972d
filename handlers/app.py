"""The Bolt app. Each handler writes one job and acknowledges; none waits for Slack."""

import hashlib
import logging
import secrets
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult

from core.allowances import Allowance
from handlers import buttons, commands, home, modals
from handlers.desk import Desk
from handlers.views.layout import ANSWER
from store import jobs
from store.database import encode
from store.jobs import Job

_COMMANDS_A_MINUTE = 300  # For each person. Clicks have no limit, since no decision may be lost.


def create_app(desk: Desk, signing_secret: str | None) -> App:
    # Bolt logs the bodies of requests, and warns that it is not the one to use the token.
    quiet = logging.getLogger("slack_bolt")
    quiet.setLevel(logging.ERROR)
    app = App(
        name="Headwater",  # Or Bolt inspects the whole stack to find one.
        logger=quiet,
        client=desk.slack.client,
        # Without a secret, no HTTP request can carry the right signature.
        signing_secret=signing_secret or secrets.token_hex(),
        # Bolt would ask Slack who we are, and drop a click while Slack cannot say. The jobs ask.
        authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
        # So that what Slack hears acknowledged is already in the store.
        process_before_response=True,
    )

    allowance = Allowance(_COMMANDS_A_MINUTE, desk.context.store.clock)

    def write(job: Job | None, body: dict[str, Any]) -> bool:
        """False for a request that has come before. No two others are alike to the letter."""
        key = f"slack {hashlib.sha256(encode(body).encode()).hexdigest()}"
        return jobs.admit(desk.context.store, key, job)

    def on_click(ack: Ack, body: dict[str, Any]) -> None:
        click = buttons.Click.of(body)
        job: Job | None = click if click.action in decided else None
        if click.action == "refresh":
            job = home.ShowHome(click.user, click.team)
        if write(job, body) and click.action in modals.ACTIONS:
            modals.open_soon(desk, click, body)
        ack()

    def on_submit(ack: Ack, body: dict[str, Any]) -> None:
        click = buttons.Click.of(body)
        if click.action == "resolve" and not click.given:  # Slack takes spaces for an answer.
            ack(response_action="errors", errors={ANSWER: "Give a reason, for the record."})
            return
        if click.given or click.action == "approve":
            write(click, body)
        ack()

    def on_home_opened(body: dict[str, Any]) -> None:
        if body["event"].get("tab") == "home":
            write(home.ShowHome.of(body), body)

    def on_command(ack: Ack, body: dict[str, Any]) -> None:
        command = commands.read(body)
        if allowance.take(command.user):
            ack(f"That is more than {allowance.a_minute} commands in a minute. Try again later.")
            return
        write(command, body)
        ack("Checking…" if isinstance(command, commands.SlowCommand) else "")

    def on_mention(body: dict[str, Any]) -> None:
        # One too many gets no answer, since an event's acknowledgement is shown to nobody.
        if (command := commands.read_mention(body)) and not allowance.take(command.user):
            jobs.admit(desk.context.store, f"slack event {body['event_id']}", command)

    decided = {*buttons.ACTIONS, "snooze", "choose"}
    for action_id in {*decided, *modals.ACTIONS, "refresh"}:
        app.action(action_id)(on_click)
    for callback_id in ("approve", "assign", "reason", "resolve"):
        app.view(callback_id)(on_submit)
    app.event("app_home_opened")(on_home_opened)
    app.command(commands.NAME)(on_command)
    app.event("app_mention")(on_mention)
    return app
