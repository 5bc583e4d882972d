from datetime import UTC, datetime, timedelta, timezone
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import text

from checks.measure import Measurement
from checks.results import CheckId, Result, Status, Verdict
from incidents.stored import latest

NOON = datetime(2026, 3, 12, 12, tzinfo=UTC)
AWAY = "warehouse main"


def result(subject, kind, status, at=NOON, **verdict):
    return Result(CheckId(subject, kind), Verdict(status, 'a "b", [ç] \0 \\u0000', **verdict), at)


def keep(store, *results):
    with store.write() as tx:
        latest.record(tx, Measurement(list(results)))


def test_the_exceptions_are_all_the_checks_asked_about_that_do_not_simply_pass(store):
    name = 'raw."Größe, [x]"'
    passing, removed = result(name, "a", Status.PASS), result(name, "b", Status.FAIL)
    failing = result(name, "c", Status.FAIL)
    tolerated = result(name, "d", Status.PASS, tolerated=True)
    new, of_a_new_table = CheckId(name, "e"), CheckId("other", "a")
    keep(store, passing, removed, failing, tolerated)

    with store.read() as tx:
        found = latest.exceptions(tx, [new, tolerated.check, passing.check, failing.check])
        assert list(found.items()) == [
            (new, None),
            (tolerated.check, tolerated),
            (failing.check, failing),
        ]
        assert latest.exceptions(tx, [of_a_new_table]) == {of_a_new_table: None}


@pytest.mark.parametrize("is_migrated", [False, True])
def test_an_outage_is_told_from_one_error_of_each_table_and_from_what_answered_since(
    store, is_migrated
):
    just_after = (NOON + timedelta(microseconds=250_600)).astimezone(timezone(timedelta(hours=-5)))
    first, second, elsewhere = (
        result(subject, kind, Status.ERROR, trouble=AWAY) for subject, kind in ("xa", "xb", "ya")
    )
    own = result("x", "c", Status.ERROR, trouble="table x")
    answers = result("v", "a", Status.PASS), result("w", "a", Status.FAIL, just_after)
    keep(store, first, second, elsewhere, own, *answers)
    if is_migrated:
        with store.write() as tx, Operations.context(MigrationContext.configure(tx.db)):
            tx.db.execute(text("DROP INDEX errors_by_trouble"))
            for column in ("trouble", "measured_at"):
                tx.db.execute(text(f"ALTER TABLE latest_results DROP COLUMN {column}"))
            import_module("store.migrations.versions.0009_large_outages").upgrade()

    with store.read() as tx:
        assert latest.errors(tx) == [own, first, elsewhere]
        assert latest.errors(tx, [AWAY]) == [first, elsewhere]
        assert latest.in_other_trouble(tx, AWAY) == {own.check}
        assert latest.answered_since(tx, NOON) == {"w"}
        assert latest.answered_since(tx, just_after - timedelta(microseconds=1)) == {"w"}
        assert latest.answered_since(tx, just_after) == set()
