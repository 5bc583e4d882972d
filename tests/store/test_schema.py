import tracemalloc
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import delete, insert, select, text, update
from sqlalchemy.exc import DBAPIError

from bot import ledger_files
from checks.results import CheckId
from core.errors import ConfigError
from store import ledger, tables
from store.database import encode
from store.migrations import VERSION_TABLE

TRIGGERS = {"sqlite": ["update", "delete"], "postgresql": ["change ON ledger"]}


def test_the_migrations_produce_the_schema(store):
    with store.read() as tx:
        migrated = MigrationContext.configure(tx.db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(migrated, tables.metadata) == []


def test_a_store_from_a_newer_release_is_refused(store):
    with store.write() as tx:
        tx.db.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))

    with pytest.raises(ConfigError, match="newer Headwater"):
        store.migrate()


def test_a_check_can_be_in_only_one_open_incident(store):
    failure = insert(tables.failures).values(incident_id=1, check_id="a", failure="{}")
    with store.write() as tx:
        row = {"state": "open", "subject": "t", "domain": "d", "opened_at": tx.now}
        tx.db.execute(insert(tables.incidents).values(id=1, **row))
        tx.db.execute(failure.values(closed_at=tx.now))
        tx.db.execute(failure)

    with store.engine.connect() as db, pytest.raises(DBAPIError, match=r"(?i)unique"):
        db.execute(failure)


@pytest.mark.parametrize("change", [update(tables.ledger).values(body=""), delete(tables.ledger)])
def test_the_ledger_refuses_changes(store, change):
    with store.write() as tx:
        ledger.append(tx, 1, {"event": "a"})

    with store.engine.connect() as db, pytest.raises(DBAPIError, match="append-only"):
        db.execute(change)


@pytest.mark.parametrize(
    ("tampering", "flaw"),
    [
        ("UPDATE ledger SET body = '{}' WHERE seq = 2", "Entry 2 of the ledger was edited"),
        ("UPDATE ledger SET incident_id = 9 WHERE seq = 4", "Entry 4 of the ledger was edited"),
        ("DELETE FROM ledger WHERE seq = 1", "Entry 1 of the ledger was removed"),
        ("DELETE FROM ledger WHERE seq IN (2, 3)", "Entries 2 to 3 of the ledger were removed"),
        ("DELETE FROM ledger WHERE seq = 4", "Entry 4 of the ledger was removed"),
        ("DELETE FROM ledger", "Entries 1 to 4 of the ledger were removed"),
    ],
)
def test_an_edited_or_removed_entry_is_found_also_after_more_are_added(store, tampering, flaw):
    with store.write() as tx:
        for number in range(4):
            ledger.append(tx, number or None, {"event": "a"})
        assert ledger.first_flaw(tx, {}) is None

        for trigger in TRIGGERS[store.url.get_backend_name()]:
            tx.db.execute(text(f"DROP TRIGGER ledger_refuses_{trigger}"))
        tx.db.execute(text(tampering))
        assert ledger.first_flaw(tx, {}).startswith(flaw)
        ledger.append(tx, 1, {"event": "later"})
        assert ledger.first_flaw(tx, {}).startswith(flaw)


def test_a_store_that_has_been_emptied_is_not_healthy_though_it_answers(store):
    assert store.is_reachable()
    with store.write() as tx:
        tx.db.execute(text(f"DROP TABLE {VERSION_TABLE}"))
    assert not store.is_reachable()


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_deleted_file_is_not_healthy_though_it_is_still_open(store, tmp_path):
    (tmp_path / "a.db").unlink()
    assert not store.is_reachable()


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("junk", ["'soon'", "7"])
def test_a_time_that_was_edited_into_no_time_is_a_flaw_too(store, junk):
    with store.write() as tx:
        ledger.append(tx, 1, {"event": "a"})
        tx.db.execute(text("DROP TRIGGER ledger_refuses_update"))
        tx.db.execute(text(f"UPDATE ledger SET at = {junk}"))
        assert ledger.first_flaw(tx, {}).startswith("Entry 1 of the ledger or a later one")


def test_an_earlier_releases_failures_are_given_their_subjects(store):
    check = encode(CheckId('raw."Größe"', "null_rate", "item"))
    with store.write() as tx:
        for index in ("failures_subject", "incidents_topic", "messages_ts"):
            tx.db.execute(text(f"DROP INDEX ix_{index}"))
        tx.db.execute(text("ALTER TABLE failures DROP COLUMN subject"))
        row = {"state": "open", "subject": "t", "domain": "d", "opened_at": tx.now}
        tx.db.execute(insert(tables.incidents).values(id=1, **row))
        tx.db.execute(insert(tables.failures).values(incident_id=1, check_id=check, failure="{}"))

        with Operations.context(MigrationContext.configure(tx.db)):
            import_module("store.migrations.versions.0008_long_history").upgrade()

        assert tx.db.scalar(select(tables.failures.c.subject)) == 'raw."Größe"'


def test_a_long_ledger_is_verified_and_exported_without_being_held_in_memory(store, tmp_path):
    body, last, rows = {"event": "a" * 2000}, ledger.Head(), []
    with store.write() as tx:
        for _ in range(6000):
            rows.append(vars(entry := ledger.following(last, tx.now, 1, body)))
            last = ledger.Head(entry.seq, entry.hash)
        tx.db.execute(insert(tables.ledger), rows)
        ledger.set_head(tx, last)

    tracemalloc.start()
    with store.read() as tx, (tmp_path / "export").open("wb") as out:
        flaw = ledger.first_flaw(tx, {})
        ledger_files.write_lines(ledger.every(tx), out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert flaw is None
    assert peak < (tmp_path / "export").stat().st_size / 3
