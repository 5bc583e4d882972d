"""`headwater serve`, as a process of its own."""

import subprocess
from contextlib import contextmanager

from tests.support.machine import eventually, free_port, health


@contextmanager
def served(program, folder, slack, environment):
    """Gives its URL once it answers, and sees it stop cleanly."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    slack.request_url = f"{url}/slack/events"
    own = {"SLACK_API_URL": slack.api_url, "SLACK_BOT_TOKEN": slack.bot_token, "PORT": str(port)}
    with subprocess.Popen([*program, "serve"], cwd=folder, env=environment | own) as process:
        try:
            eventually(lambda: process.poll() is not None or health(url))
            yield url
        finally:
            process.terminate()
    assert process.returncode == 0
