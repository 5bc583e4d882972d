import gc
import os
import sys
from pathlib import Path

import pytest

# Before anything else is imported: these libraries otherwise call home, or probe for a cloud.
os.environ.update(
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
)
# dbt is beside this Python, whether or not its environment has been activated.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
for name in [name for name in os.environ if name.startswith("SLACK_") or name == "DATABASE_URL"]:
    del os.environ[name]

pytest_plugins = [
    "tests.support.airflow_server",
    "tests.support.dagster_server",
    "tests.support.pagerduty_stand_in",
    "tests.support.postgres_server",
    "tests.support.prefect_server",
    "tests.support.warehouses",
    "tests.support.on_call",  # After those that it imports.
    "tests.support.workshop",
    "tests.support.shop",
]

# As the command line does. Collecting at Python's usual rate would take a fifth of the time.
gc.set_threshold(200_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A timeline takes a second or more. Of the stages' timelines, only the loop's own are fast."""
    stages = Path(__file__).parent / "incidents"
    for item in items:
        is_timeline = "on_call" in item.fixturenames and item.path.is_relative_to(stages)
        if is_timeline and item.path.name != "test_loop.py":
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()
