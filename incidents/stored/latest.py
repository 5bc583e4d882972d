"""The latest that is known of each check and table."""

from collections.abc import Collection, Iterable, Iterator, Set
from datetime import datetime

from sqlalchemy import ColumnElement, case, func, select, true

from checks.measure import Columns, Measurement
from checks.quality import Exceptions
from checks.results import CheckId, Result, Status
from incidents.stored import pasts
from store.database import Transaction, decode, encode
from store.rows import MOST_KEYS, Lookup, put, remove
from store.tables import latest_results, seen_tables


def _as_one_list(json: ColumnElement[str]) -> ColumnElement[str]:
    return "[" + func.coalesce(func.aggregate_strings(json, ","), "") + "]"


_row = latest_results.c
_is_exception = (_row.status != Status.PASS) | _row.result.contains('"tolerated":true')
_RESULTS = Lookup(select(_row.result), by=_row.subject)
_BY_CHECK = Lookup(select(_row.result), by=_row.check_id)
_IN_BULK = select(_as_one_list(_row.check_id), _as_one_list(case((_is_exception, _row.result))))
_IN_BULK_BY_SUBJECT = Lookup(_IN_BULK, by=_row.subject)
_SEEN = Lookup(select(seen_tables), by=seen_tables.c.place)


def results(tx: Transaction, subjects: Iterable[str] | None = None) -> dict[CheckId, Result]:
    found = _load(tx, true()) if subjects is None else one_by_one(tx, subjects)
    return {result.check: result for result in found}


def of_checks(tx: Transaction, checks: Iterable[CheckId]) -> dict[CheckId, Result]:
    found = (decode(text, Result) for (text,) in _BY_CHECK(tx, map(encode, checks)))
    return {result.check: result for result in found}


def one_by_one(tx: Transaction, subjects: Iterable[str]) -> Iterator[Result]:
    """For so many that they should not all be in memory."""
    return (decode(text, Result) for (text,) in _RESULTS(tx, subjects))


def exceptions(tx: Transaction, checks: Collection[CheckId]) -> Exceptions:
    ids, found = _ids_and_exceptions(tx, {each.subject for each in checks})
    never_run = set(checks).difference(ids)
    return {check: found.get(check) for check in checks if check in found or check in never_run}


def last_passed(tx: Transaction, subjects: Set[str]) -> list[CheckId]:
    """The checks that passed when they were last judged."""
    ids, found = _ids_and_exceptions(tx, subjects)
    others = {check for check, result in found.items() if not result.last_passed}
    return [check for check in ids if check.subject in subjects and check not in others]


def checks(tx: Transaction) -> Iterator[CheckId]:
    ids: Iterable[str] = tx.db.scalars(select(_row.check_id))
    return (decode(id, CheckId) for id in ids)


def errors(tx: Transaction, troubles: Collection[str] | None = None) -> list[Result]:
    """Of a table's checks that met one trouble together, one stands for all."""
    which = _row.trouble.is_not(None) if troubles is None else _row.trouble.in_(troubles)
    first = select(func.min(_row.check_id)).where(which)
    first = first.group_by(_row.trouble, _row.subject, _row.measured_at)
    found = _load(tx, _row.check_id.in_(first))
    return sorted(found, key=lambda each: (each.verdict.trouble or "", each.subject))


def in_other_trouble(tx: Transaction, trouble: str) -> set[CheckId]:
    ids: Iterable[str] = tx.db.scalars(select(_row.check_id).where(_row.trouble != trouble))
    return {decode(id, CheckId) for id in ids}


def answered_since(tx: Transaction, moment: datetime) -> set[str]:
    """The subjects with a later result that is no error."""
    later = select(_row.subject).where(_row.trouble.is_(None), _row.measured_at > moment)
    return set(tx.db.scalars(later.distinct()))


def tally(tx: Transaction) -> dict[Status, int]:
    counted = select(_row.status, func.count().label("n")).group_by(_row.status)
    return {Status(row.status): row.n for row in tx.db.execute(counted)}


def columns(tx: Transaction, places: Iterable[str]) -> Columns:
    """Every column that each table has been seen to have."""
    return {row.place: decode(row.column_names, list[str]) for row in _SEEN(tx, places)}


def record(tx: Transaction, measurement: Measurement) -> list[Result]:
    """Keep a measurement. Returns each check's latest result, which a later sweep may have set."""
    known = of_checks(tx, (result.check for result in measurement.results))
    current = [
        result
        for result in measurement.results
        if result.check not in known or known[result.check].measured_at <= result.measured_at
    ]
    put(tx, latest_results, list(map(_as_row, current)))

    kept = {result.subject for result in current}
    pasts.remember(tx, {id: new for id, new in measurement.memories.items() if id.subject in kept})
    seen = columns(tx, measurement.columns)
    grown = [
        {"place": place, "column_names": encode(sorted({*names, *seen.get(place, ())}))}
        for place, names in measurement.columns.items()
        if place not in seen or not set(names) <= set(seen[place])
    ]
    put(tx, seen_tables, grown)
    known |= {result.check: result for result in current}
    return [known[result.check] for result in measurement.results]


def forget(tx: Transaction, checks: Collection[CheckId]) -> None:
    remove(tx, latest_results, map(encode, checks))


def _ids_and_exceptions(
    tx: Transaction, subjects: Set[str]
) -> tuple[list[CheckId], dict[CheckId, Result]]:
    """Of these subjects at least. Nearly all checks simply pass, so only their ids are fetched.

    For many, the table is read once. With old statistics Postgres would scan it for each batch.
    """
    if not subjects:
        return [], {}
    is_many = len(subjects) > MOST_KEYS
    [(ids, unusual)] = tx.db.execute(_IN_BULK) if is_many else _IN_BULK_BY_SUBJECT(tx, subjects)
    return decode(ids, list[CheckId]), {each.check: each for each in decode(unusual, list[Result])}


def _as_row(result: Result) -> dict[str, object]:
    return {
        "check_id": encode(result.check),
        "subject": result.subject,
        "status": result.status,
        "result": encode(result),
        "measured_at": result.measured_at,
        "trouble": result.verdict.trouble or "" if result.status is Status.ERROR else None,
    }


def _load(tx: Transaction, which: ColumnElement[bool]) -> Iterator[Result]:
    stored: Iterable[str] = tx.db.scalars(select(_row.result).where(which)).all()
    return (decode(text, Result) for text in stored)
