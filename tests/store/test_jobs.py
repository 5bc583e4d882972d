from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from store import jobs
from store.database import decode
from store.jobs import Job, Queue

LEASE = timedelta(seconds=30)


class Errand(Job, frozen=True):
    queue = Queue.NOTICES
    name: str
    line: str | None = None

    @property
    def lane(self):
        return self.line


def enqueue(store, *errands, **options):
    with store.write() as tx:
        for errand in errands:
            jobs.enqueue(tx, errand, **options)


def claim(store, worker="a"):
    with store.write(alone=False) as tx:
        return jobs.claim(tx, Queue.NOTICES, worker, LEASE)


def act(store, verb, *arguments):
    with store.write() as tx:
        verb(tx, *arguments)


def test_each_job_goes_to_exactly_one_of_many_workers(store):
    enqueue(store, *(Errand(str(n)) for n in range(100)))

    with ThreadPoolExecutor(8) as pool:
        hauls = pool.map(lambda w: list(iter(lambda: claim(store, w), None)), "abcdefgh")
        names = [decode(each.body, Errand).name for haul in hauls for each in haul]

    assert sorted(names, key=int) == [str(n) for n in range(100)]


def test_a_job_is_lost_with_the_transaction_that_wanted_it(store):
    def fail():
        with store.write() as tx:
            jobs.enqueue(tx, Errand("x"))
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert claim(store) is None


def test_a_key_adds_a_job_once_even_after_it_is_done(store):
    enqueue(store, Errand("x"), Errand("x"), key="tick")
    act(store, jobs.finish, claim(store))
    enqueue(store, Errand("x"), key="tick")

    assert claim(store) is None


def test_a_dead_workers_job_is_taken_over_and_its_late_word_is_ignored(store):
    enqueue(store, Errand("x"))
    dead = claim(store, "a")
    store.clock.advance(seconds=20)
    act(store, jobs.extend, [dead], LEASE)
    store.clock.advance(seconds=20)
    assert claim(store, "b") is None

    store.clock.advance(seconds=10)
    assert claim(store, "b").id == dead.id
    act(store, jobs.retry, dead, timedelta())
    assert claim(store, "c") is None


def test_a_lane_keeps_its_order_through_retries_and_holds_up_no_other(store):
    enqueue(store, Errand("first", "x"), Errand("second", "x"), Errand("other", "y"))
    act(store, jobs.retry, claim(store), timedelta(seconds=5))
    assert decode(claim(store).body, Errand).name == "other"
    assert claim(store) is None

    store.clock.advance(seconds=5)
    again = claim(store)
    assert (decode(again.body, Errand).name, again.failures) == ("first", 1)
    act(store, jobs.finish, again)
    assert decode(claim(store).body, Errand).name == "second"


def test_a_postponed_job_returns_to_its_worker_unless_that_one_is_gone(store):
    enqueue(store, Errand("x"))
    act(store, jobs.postpone, claim(store, "a"), timedelta(seconds=10), "a", LEASE)
    store.clock.advance(seconds=10)
    assert claim(store, "b") is None

    act(store, jobs.postpone, claim(store, "a"), timedelta(seconds=10), "a", LEASE)
    store.clock.advance(seconds=40)
    assert claim(store, "b")


def test_a_worker_that_stops_hands_its_postponed_jobs_on(store):
    enqueue(store, Errand("x"))
    act(store, jobs.postpone, claim(store, "a"), timedelta(), "a", LEASE)
    act(store, jobs.unreserve, "a")

    assert claim(store, "b")


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
@pytest.mark.parametrize("alone", [True, False])
def test_postgres_ends_the_write_of_a_replica_that_falls_silent_and_no_read(store, alone):
    limit = "SHOW idle_in_transaction_session_timeout"
    with store.write(alone=alone) as tx:
        assert tx.db.exec_driver_sql(limit).scalar() == "30s"
    with store.read() as tx:
        assert tx.db.exec_driver_sql(limit).scalar() == "0"


def test_a_worker_that_has_stalled_does_not_take_its_own_job_a_second_time(store):
    enqueue(store, Errand("slow"))
    held = claim(store)
    store.clock.advance(seconds=31)

    with store.write() as tx:
        assert jobs.claim(tx, Queue.NOTICES, "a", LEASE, in_hand=[held]) is None
    assert claim(store, "b").id == held.id


def test_a_queue_has_work_only_while_a_claim_would_find_some(store):
    def with_work(worker="a"):
        with store.read() as tx:
            return jobs.queues_with_work(tx, worker)

    enqueue(store, Errand("first", "line"), Errand("second", "line"))
    assert with_work() == [Queue.NOTICES]

    first = claim(store)
    assert with_work() == []

    act(store, jobs.postpone, first, timedelta(), "a", LEASE)
    assert (with_work("a"), with_work("b")) == ([Queue.NOTICES], [])
