"""The judge can fail: each broken promise is found in a record that is otherwise sound."""

from dataclasses import replace

import pytest

from benchmarks.faults.judge import Effect, Record, Story, flaws

THREAD = ("Evidence", "Approved by the lead", "Started orders", "Receipt for incident 1")
RUNS = Effect("runs", allowed=1, sent=1)
STORY = Story(table="orders", cards=1, replies=THREAD, approvals=1, effects=(RUNS,), is_mended=True)
RECORD = Record(stories=(STORY,), ledger=("Opened", "Approved", "RunStarted", "Verified"))


def test_a_sound_record_has_no_flaws():
    assert flaws(RECORD) == []


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ({"cards": 0}, "0 cards"),
        ({"cards": 2}, "2 cards"),
        ({"replies": THREAD[:-1]}, "0 receipts"),
        ({"replies": (*THREAD, "Receipt, in other words")}, "2 receipts"),
        ({"replies": (*THREAD, "Evidence")}, "said 2 times: Evidence"),
        ({"is_mended": False}, "a receipt for data that is still wrong"),
    ],
)
def test_what_is_lost_or_doubled_is_a_flaw(change, flaw):
    assert flaws(replace(RECORD, stories=(replace(STORY, **change),))) == [f"orders: {flaw}"]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"sent": 2}, ["2 runs, with 1 allowed"]),
        ({"sent": 2, "unknown": 1}, ["2 runs, with 1 allowed"]),
        ({"sent": 0}, ["0 runs, with 1 asked for, and nobody was told"]),
        ({"told": 0}, ["1 runs, and the thread tells of 0"]),
        ({"sent": 0, "told": 1, "unknown": 1}, ["0 runs, and the thread tells of 1"]),
        ({"told": 1}, []),
        ({"told": 0, "unknown": 1}, []),
        ({"sent": 0, "told": 0, "unknown": 1}, []),
    ],
)
def test_what_is_allowed_is_sent_once_and_told_of_or_else_said_to_be_unknown(change, found):
    story = replace(STORY, effects=(replace(RUNS, **change),))

    assert flaws(replace(RECORD, stories=(story,))) == [f"orders: {flaw}" for flaw in found]


@pytest.mark.parametrize(
    ("change", "flaw"),
    [
        ({"others": ("It is parked", "It is parked")}, "said 2 times: It is parked"),
        ({"ledger": (*RECORD.ledger, "Approved")}, "the ledger has 2 entries of Approved, not 1"),
        ({"is_ledger_whole": False}, "`audit verify` fails"),
        ({"left_over": ("Repair",)}, "left over: Repair"),
        ({"crashes": 2}, "2 crashes in the logs"),
    ],
)
def test_so_is_what_is_amiss_in_the_store_or_the_logs(change, flaw):
    assert flaws(replace(RECORD, **change)) == [flaw]
