"""As a user installs it: into a clean environment, with the newest dependencies that it allows."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from core.clock import system_clock
from tests.support import ads
from tests.support.machine import eventually
from tests.support.serving import served

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
UV = os.environ.get("UV") or shutil.which("uv") or CHECKOUT / ".tools/uv/bin/uv"


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl")).as_uri()


def repository(folder):
    """The checkout as it stands, committed or not."""
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={CHECKOUT}"]
    subprocess.run([*git, "add", "--all"], check=True)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, *author, "commit", "--quiet", "--message", "As it stands"], check=True)
    return f"git+{folder.as_uri()}"


class Installation:
    """It is run by its path, with nothing of the checkout's in its environment."""

    def __init__(self, folder):
        self.folder, self.program = folder, folder / "env/bin/headwater"
        outside = [p for p in os.get_exec_path() if not Path(p, "dbt").exists()]
        self.environment = os.environ | {"PATH": os.pathsep.join(outside), "PYTHONPATH": ""}
        subprocess.run([UV, "venv", "--quiet", "--no-project", folder / "env"], check=True)

    def add(self, requirement):
        install = [UV, "pip", "install", "--quiet", "--compile-bytecode", requirement]
        subprocess.run([*install, "--python", self.folder / "env"], check=True, cwd=self.folder)

    def run(self, *arguments):
        command, place = [self.program, *arguments], {"cwd": self.folder, "env": self.environment}
        return subprocess.run(command, **place, capture_output=True, text=True, input="")

    def serve(self, slack):
        environment = self.environment | {"SLACK_SIGNING_SECRET": slack.signing_secret}
        return served([self.program], self.folder, slack, environment)


@pytest.mark.parametrize("source", [wheel, repository])
def test_it_checks_and_serves_and_with_its_extra_plays_the_demo(
    source, tmp_path, duckdb_warehouse, slack
):
    url, installed = source(tmp_path / "source"), Installation(tmp_path)
    installed.add(f"headwater @ {url}")
    rows = ads.Rows(duckdb_warehouse, system_clock)
    rows.create(ads.STG)
    rows.load(ads.STG, null_every=3)
    configuration = {
        "warehouses": {"main": duckdb_warehouse.settings},
        "domains": {"ads": ads.domain()},
        "tables": {ads.STG: ads.table(job=None)},
    }
    (tmp_path / "headwater.yml").write_text(json.dumps(configuration))

    checked = installed.run("check", "--json", "--dry-run")
    assert (checked.returncode, checked.stderr) == (1, "")
    assert [each["table"] for each in json.loads(checked.stdout)["incidents"]] == [ads.STG]

    with installed.serve(slack):
        [card] = eventually(lambda: slack.messages(ads.CHANNEL))
    assert "item is null in 33%" in card.plain

    assert "`demo` extra" in installed.run("demo", "--auto").stderr
    installed.add(f"headwater[demo] @ {url}")
    played = installed.run("demo", "--auto")
    assert (played.returncode, played.stderr) == (0, ""), played.stdout
    assert "Receipt" in played.stdout
