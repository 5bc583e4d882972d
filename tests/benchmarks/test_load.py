import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The benchmark reads /proc.")
@pytest.mark.usefixtures("new_database")  # Which is skipped where there is no Postgres.
@pytest.mark.parametrize(
    ("flags", "row"), [([], "`status`, s"), (["--one-cause"], "`receipt` afterwards, s")]
)
def test_a_tiny_load_benchmark_gives_every_figure_for_both_stores(flags, row):
    command = [sys.executable, "-m", "benchmarks.load", "--tables=50", "--results=100", *flags]

    load = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert load.returncode == 0, load.stderr
    heading, _, *lines = load.stdout.splitlines()
    assert heading == "| | 50 tables, SQLite | 50 tables, Postgres |"
    rows = {title: figures for title, *figures in (line[2:-2].split(" | ") for line in lines)}
    assert {row, "**acknowledgement at p99, ms**", "**peak memory, MB**"} <= rows.keys()
    assert rows["warnings in the log"] == ["0", "0"]
    assert {len(figures) for figures in rows.values()} == {2}
