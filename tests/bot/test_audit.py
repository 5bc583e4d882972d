import csv
import hashlib
import io
import json
import re
import sqlite3
from contextlib import closing

import pytest

from store import ledger
from tests.support import ads

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1", "a;=1", 'a;"=1', "a\n=1"]


def test_an_export_holds_who_approved_and_its_hashes_can_be_checked_without_headwater(
    broken, headwater
):
    broken.click(ads.LEAD)

    rows = [json.loads(line) for line in headwater("audit", "export").out.splitlines()]

    assert [row["by"] for row in rows if row["event"] == "Approved"] == [ads.LEAD]
    before = ""
    for row in rows:
        compact = {"separators": (",", ":"), "ensure_ascii": False}
        fields = [
            before,
            row["seq"],
            row["at"],
            row["incident"],
            json.dumps(row["details"], **compact),
        ]
        before = hashlib.sha256(json.dumps(fields, **compact).encode()).hexdigest()
        assert before == row["hash"]
    assert headwater("audit", "verify").out.endswith(f"{len(rows)}:{before}\n")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_of_a_csv_export_can_become_a_formula(broken, headwater, separator):
    with broken.context.store.write() as tx:
        for text in FORMULAS:
            ledger.append(tx, 7, {"event": "Closed", "by": text, "reason": f"Zoë; {text}"})

    out = headwater("audit", "export", "--format", "CSV", "--incident", 7).out

    assert len(list(csv.DictReader(io.StringIO(out, newline="")))) == len(FORMULAS)
    assert "Zoë" in out
    cells = [cell for row in csv.reader(io.StringIO(out), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if re.match(r"\s*[=+\-@＝]", cell)]


def test_a_hash_that_was_kept_elsewhere_shows_a_chain_that_was_made_anew(broken, headwater):
    anchor = headwater("audit", "verify").out.split()[-1]
    assert headwater("audit", "verify", "--expect", anchor).code == 0
    with closing(sqlite3.connect(broken.folder / "headwater.db")) as db:
        db.executescript("DROP TRIGGER ledger_refuses_delete; DELETE FROM ledger")
        assert headwater("audit", "verify").code == 1
        db.executescript("DELETE FROM ledger_head")
    with broken.context.store.write() as tx:
        for _ in range(9):
            ledger.append(tx, 1, {"event": "Forged"})

    outcome = headwater("audit", "verify", "--expect", anchor)

    assert outcome.code == 1
    assert "rewritten" in outcome.out


@pytest.mark.parametrize("number", [2, 2**70])
def test_an_incident_that_never_was_is_said_to_be_unknown(broken, headwater, number):
    for words in (("audit", "export", "--incident", number), ("approve", number, "--as", ads.LEAD)):
        outcome = headwater(*words)

        assert outcome.code
        assert f"There is no incident {number}." in outcome.err


def test_a_store_that_is_not_there_is_not_found_whole(headwater, configure):
    configure()

    outcome = headwater("audit", "verify")

    assert outcome.code == 2
    assert "There is no store" in outcome.err
