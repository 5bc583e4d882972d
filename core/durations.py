"""Lengths of time, as people write and read them."""

import re
from datetime import timedelta

from core.errors import Mistake
from core.numbers import with_decimal_point
from core.wording import quote

_UNITS = {
    spelling: timedelta(**{unit: 1})
    for unit, spellings in {
        "milliseconds": "ms",
        "seconds": "s sec secs second seconds",
        "minutes": "m min mins minute minutes",
        "hours": "h hr hrs hour hours",
        "days": "d day days",
        "weeks": "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_TERM = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*")
_BETWEEN_TERMS = re.compile(r"(?<=[a-z])(,? and|,) ?(?=\d)")
_LONGEST = timedelta(days=36_500)  # Keeps date arithmetic inside the calendar.
# In seconds: an estimate of at least this length goes in steps of that one.
_STEPS = {6 * 3600: 3600, 3600: 300, 60: 60, 10: 5}


def parse_duration(value: object) -> timedelta:
    """Read `90s`, `2h`, `1h 30m` or `2 hours`. A bare number has no unit, and is refused."""
    if isinstance(value, timedelta):
        return value
    text = _BETWEEN_TERMS.sub(" ", with_decimal_point(" ".join(str(value).lower().split())))
    terms = _TERM.findall(text)
    if not terms or _TERM.sub("", text) or any(unit not in _UNITS for _, unit in terms):
        raise Mistake(
            f"{quote(value)} is not a duration. Write a number and a unit: 30s, 15m, 2h or 1d."
        )
    if capital := re.match(r"\s*([\d.,]+)\s*M(?![A-Za-z])", str(value)):
        raise Mistake(
            f"{quote(value)} could mean minutes or months. "
            f"Write {capital[1]}m for minutes, or a number of days, such as 30d."
        )
    seconds = sum(float(amount) * _UNITS[unit].total_seconds() for amount, unit in terms)
    if not 0.001 <= seconds <= _LONGEST.total_seconds():
        raise Mistake(f"{quote(value)} must be longer than zero and shorter than 100 years.")
    return timedelta(seconds=seconds)


def format_duration(length: timedelta) -> str:
    """The two largest units: `45s`, `2h`, `3h 20m`, `2d 4h`."""
    minutes, seconds = divmod(max(round(length.total_seconds()), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24) if hours >= 48 else (0, hours)
    parts = [(days, "d"), (hours, "h"), (minutes, "m"), (seconds, "s")]
    first = next((index for index, (amount, _) in enumerate(parts) if amount), 3)
    return " ".join(f"{n}{unit}" for n, unit in parts[first : first + 2] if n) or "0s"


def format_estimate(length: timedelta, *, is_least: bool = False) -> str:
    """As a person would say it: `30m` for 30m 8s. The least that it can be is never rounded up."""
    seconds = length.total_seconds()
    step = next((step for start, step in _STEPS.items() if seconds >= start), 1)
    steps = seconds // step if is_least else max((seconds + step / 2) // step, 1)
    return format_duration(timedelta(seconds=steps * step))
