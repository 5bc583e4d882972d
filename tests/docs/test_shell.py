"""Command lines, typed into bash in a dbt project, with the bot on loopback."""

import json
import re
import shutil
import subprocess
from itertools import groupby

import pytest
from ruamel.yaml import YAML

from core.clock import system_clock
from incidents.stored import records
from tests.support import ads
from tests.support import github_stand_in as github
from tests.support.machine import eventually, free_port, health
from tests.support.manual import each, examples, on_loopback
from tests.support.on_call import API_TOKEN

pytestmark = pytest.mark.slow

SERVES = r"^headwater (serve|worker)\b"
SHOWN = {  # Beyond an exit status of 0.
    "impact stg_orders": "finance_board",
    "impact raw.events": "visits",
    "metering_history": "credits",
    "headwater check": "1 of 1 check passed",
    "--schema analytics": "headwater.yml",
    "headwater doctor": "Ready for",
    "headwater approve": "Approved: ",
    "/hooks/metrics": '"stored":1',
    "/hooks/run-finished": '"tables":["stg_orders"]',
}


def blocks(pattern, **unless):
    """The commands of one block are typed one after another."""
    lines = examples("sh", pattern, **unless)
    together = [list(group) for _, group in groupby(lines, lambda line: (line.page, line.block))]
    return pytest.mark.parametrize("lines", together, ids=lambda lines: str(lines[0]))


@pytest.fixture
def team(project, bot, environment):
    """A bot that watches the project, not yet started. `environment` leads to it."""
    bot.config |= {
        "dbt": [{"manifest": "target/manifest.json"}, {"upload": "shop"}],
        "domains": {"ads": ads.domain(host_approval=True)},
        "tables": {"stg_orders": {"checks": ["row_count"], "rerun": {"job": "hourly"}}},
        "metrics": {"plays": {"bucket": "1h"}},
    }
    environment |= {
        "HEADWATER_API_TOKEN": API_TOKEN,
        "SLACK_API_URL": bot.slack.api_url,
        "SLACK_BOT_TOKEN": bot.slack.bot_token,
        "SLACK_APP_TOKEN": bot.slack.app_token,
        "PORT": str(free_port()),
    }
    return bot


@pytest.fixture
def bash(project, environment):
    """Asserts the exit status, and what `SHOWN` has for the script."""

    def run(script, *, exits=0):
        command = ["bash", "-e", "-o", "pipefail", "-c", f"exec 2>&1; {script}"]
        done = subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE)
        printed = done.stdout.decode()
        assert done.returncode == exits, printed
        for typed, shown in SHOWN.items():
            assert typed not in script or shown in printed, printed
        return printed

    return run


@blocks(r"^(headwater|export) ", without=f"^headwater demo|{SERVES}")
def test_the_commands_succeed(lines, team, bash, request):
    team.clock.now = system_clock()
    team.start(dbt=team.config["dbt"][:1])
    script = on_loopback("\n".join(line.text for line in lines), team.url)
    script = script.replace("xapp-…", team.slack.app_token).replace("xoxb-…", team.slack.bot_token)
    if "headwater init" in script:
        (team.folder / "headwater.yml").unlink()
    if "postgresql://" in script:
        postgres = request.getfixturevalue("postgres_warehouse")
        ads.Rows(postgres, system_clock).create(ads.STG)
        script = re.sub(r"postgresql://\S+", postgres.url, script)
    if "headwater approve" in script:
        team.command("rerun stg_orders")
        with team.context.store.read() as tx:
            [asked] = records.all_open(tx, with_wishes=True)
        real = f"approve {asked.id} --plan {asked.request.plan.hash[:12]}"
        script = re.sub(r"approve \d+ --plan \w+", real, script)

    bash(script)


@blocks(r"^(dbt build; )?curl ")
def test_the_bot_accepts_the_call(lines, team, bash):
    team.start()
    bash(on_loopback("\n".join(line.text for line in lines), team.url))


@each("sh", SERVES)
def test_the_bot_starts_and_stops(example, team, environment):
    (team.folder / "headwater.yml").write_text(json.dumps(team.config))
    port = environment["PORT"]
    command = ["bash", "-c", "exec " + re.sub(r"--port \d+", f"--port {port}", example.text)]
    with subprocess.Popen(command, cwd=team.folder, env=environment) as process:
        try:
            eventually(lambda: process.poll() is not None or health(f"http://127.0.0.1:{port}"))
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture
def renamed(project):
    """Production's artifacts are at hand, and a column has since been renamed."""
    shutil.copytree(project / "target", project / "production")
    model = project / "models/stg_orders.sql"
    model.write_text(model.read_text().replace("note", "note as remark"))


@pytest.mark.usefixtures("renamed")
@pytest.mark.parametrize("console", examples("console", r"\$ headwater review"), ids=str)
@pytest.mark.parametrize("workflow", examples("yaml", "^on: pull_request"), ids=str)
def test_the_workflow_comments_what_the_console_shows(
    workflow, console, project, bash, environment
):
    [job] = YAML(typ="safe").load(workflow.text)["jobs"].values()
    compiling, reviewing = (step for step in job["steps"] if "run" in step)
    command, shown = console.text.removeprefix("$ ").split("\n", 1)
    event = {"pull_request": {"number": github.PULL_REQUEST}}
    (project / "event.json").write_text(json.dumps(event))

    bash(compiling["run"])
    assert bash(command, exits=1) == shown

    with github.GitHubStandIn() as server:
        environment |= {
            "GITHUB_API_URL": server.url,
            "GITHUB_REPOSITORY": github.REPOSITORY,
            "GITHUB_EVENT_PATH": "event.json",
        }
        for name, value in reviewing["env"].items():
            environment[name] = value.replace("${{ github.token }}", github.WORKFLOW_TOKEN)
        bash(reviewing["run"], exits=1)
    [comment] = server.bodies
    assert shown.strip() in comment
