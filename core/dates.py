"""Dates and times, as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

from core.errors import Mistake
from core.wording import quote

DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_CLOCK = re.compile(
    r"(?P<date>.+?)(?:[ T,]+(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)\s*(?P<half>[AP]M)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_UTC = re.compile(r"(Z|UTC|GMT)$", re.IGNORECASE)
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\s+", re.IGNORECASE)
_LONGEST = 60


def parse_date_or_time(value: object) -> date | datetime:
    """One value by itself, where no other can settle whether the day comes first."""
    text, readings = str(value).strip(), set()
    for order in (DAY_FIRST, MONTH_FIRST):
        with suppress(ValueError):
            moment = read_moment(text, order)
            readings.add(moment if re.search(r":|\d[T ]\d\d$", text) else moment.date())
    if len(readings) > 1:
        either = " or ".join(sorted(f"`{each:%Y-%m-%d}`" for each in readings))
        raise Mistake(f"{quote(value)} can be read day first or month first. Write {either}.")
    if not readings:
        raise Mistake(f"{quote(value)} is not a time. Write `2026-12-24` or `2026-12-24 18:00`.")
    return readings.pop()


def read_moment(text: str, order: tuple[str, ...]) -> datetime:
    """It has a zone only if the text gives one. Raises `ValueError`."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > _LONGEST or not (parts := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    day = _iso_date(parts["date"], order)
    offset = parts["offset"] or ("Z" if _UTC.search(text) else "")
    return datetime.fromisoformat(f"{day}T{hour:02}{parts['rest'] or ':00'}{offset}")


@lru_cache(maxsize=64)
def _iso_date(text: str, order: tuple[str, ...]) -> str:
    if weekday := _WEEKDAY.match(text):
        day = _iso_date(text[weekday.end() :], order)
        if f"{date.fromisoformat(day):%a}" != weekday[1].title():
            raise ValueError(text)
        return day
    if re.fullmatch(r"\d\d?\.\d\d?\.\d+", text):
        order = DAY_FIRST  # No country puts the month first between dots.
    words = re.sub(r"[\s/.,-]+", " ", text)
    for spelling in (*_DATES, *order):
        with suppress(ValueError):
            return datetime.strptime(words, spelling).replace(tzinfo=UTC).date().isoformat()
    raise ValueError(text)
