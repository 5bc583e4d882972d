"""What each release stored, and its configuration, open whole in this one. See `keep.py`."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import msgspec
import psycopg
import pytest
from sqlalchemy import MetaData, select

from incidents.stored import history, records
from store import ledger, tables
from store.database import Store, parse_url
from store.migrations import VERSION_TABLE
from tests.releases.keys import known_keys
from tests.support.ads import FCT, LEAD, STG

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/stopped_at.txt"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def store(release, bot, new_store_url):
    """As that release left it, and not yet migrated."""
    bot.clock.now = datetime.fromisoformat((release / "stopped_at.txt").read_text().strip())
    bot.warehouse.run("drop schema analytics cascade;" + (release / "warehouse.sql").read_text())
    if new_store_url.startswith("sqlite"):
        with closing(sqlite3.connect(bot.folder / "headwater.db")) as db:
            db.executescript((release / "sqlite.sql").read_text())
    else:
        with psycopg.connect(new_store_url) as db:
            db.execute((release / "postgres.sql").read_text())
    with closing(Store(parse_url(new_store_url, bot.folder), bot.clock)) as store:
        yield store


def rows_of(store):
    with store.read() as tx:
        (found := MetaData()).reflect(tx.db)
        return {
            name: [dict(row) for row in tx.db.execute(select(table)).mappings()]
            for name, table in found.tables.items()
            if name != VERSION_TABLE
        }


def holds(now, then):
    """Whether all that was in a JSON value is there still."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_every_row_is_kept_and_every_event_and_waiting_job_is_read(release, store, bot):
    before = rows_of(store)
    store.migrate()
    after = rows_of(store)
    for name, rows in before.items():
        assert len(after[name]) == len(rows), name
        assert all(any(holds(now, row) for now in after[name]) for row in rows), name

    with store.read() as tx:
        last = max(before["ledger"], key=lambda row: row["seq"])
        assert ledger.first_flaw(tx, {last["seq"]: last["hash"]}) is None
        ids = [records.get(tx, row["id"]).id for row in before["incidents"]]
        events = {each.seq: each.event for id in ids for each in history.of(tx, id)}
    for row in (row for row in before["ledger"] if row["incident_id"]):
        assert holds(json.loads(msgspec.json.encode(events[row["seq"]])), json.loads(row["body"]))

    bot.start_with(release / "headwater.yml")
    for row in before[tables.jobs.name]:
        assert row["finished_at"] or bot.worker.duties.decoder.decode(row["body"])


def test_the_bot_goes_on_where_that_release_stopped(release, store, bot):
    bot.start_with(release / "headwater.yml")
    [waiting] = bot.incidents

    mended = [row for row in rows_of(store)["ledger"] if row["incident_id"] == waiting.id - 1]
    receipt = bot.command(f"receipt {waiting.id - 1}").plain
    assert any(row["hash"][:12] in receipt for row in mended)
    assert "Board pack" in bot.command(f"impact {FCT}").plain
    assert "moving to the new cluster" in bot.command("mute").plain
    assert "accepted" in bot.command(f"check {FCT}").plain

    bot.command(f"ack {waiting.id}", LEAD)  # This workspace lacks the card, so it is posted again.
    bot.click(LEAD, card=bot.cards[-1])
    bot.rows.mend(STG)
    bot.end_run()
    assert (len(bot.airflow.runs("hourly")), len(bot.receipts), bot.incidents) == (1, 1, [])


def test_every_key_of_its_configuration_is_known_still(release):
    released = set((release / "keys.txt").read_text().split())

    assert {"tables.checks.null_rate.max", "warehouses.duckdb.path"} < released
    assert released - known_keys() == set()
