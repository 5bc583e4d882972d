"""The names that a person may mean by what they typed."""

import difflib
import re
from collections.abc import Collection, Iterable

from core.errors import Mistake
from core.wording import did_you_mean, quote, series

_SHORTEST_PART = 3  # Fewer letters are in too many names to have been meant for one.
_QUOTES = re.compile("[\"'`\u2018\u2019\u201c\u201d]")
_GAPS = re.compile(r"[\s_\u2010-\u2014-]+")


def fold(name: str) -> str:
    """Without its case and its quotes, and with underscores for hyphens and spaces."""
    return _GAPS.sub("_", _QUOTES.sub("", name).strip(" .,:;?!").casefold())


def is_among(typed: str, names: Iterable[str]) -> bool:
    return fold(typed) in map(fold, names)


def candidates(typed: str, names: Iterable[str]) -> list[str]:
    """Those that fit best: as a whole, without the schema, by a beginning, or by any part."""
    wanted, folded = fold(typed), {name: fold(name) for name in names}
    tiers = [
        [name for name in folded if name == typed],
        [name for name, each in folded.items() if each == wanted],
        [name for name, each in folded.items() if each.endswith(f".{wanted}")],
    ]
    if len(wanted) >= _SHORTEST_PART:
        tiers.append([name for name, each in folded.items() if f".{wanted}" in f".{each}"])
        tiers.append([name for name, each in folded.items() if wanted in each])
    return next(filter(None, tiers), [])


def only(typed: str, names: Iterable[str]) -> str | None:
    """The one name that fits, if any does. Among several it does not guess."""
    found = candidates(typed, names)
    if len(found) > 1:
        choices = series([quote(name) for name in sorted(found)], most=5, last="or")
        raise Mistake(f"{quote(typed)} could be {choices}.")
    return next(iter(found), None)


def hint(typed: str, names: Collection[str]) -> str:
    """As `did_you_mean`, but a slip in a name that was typed without its schema gets one too."""
    if "." in typed:
        return did_you_mean(typed, names)
    by_table = {fold(name).rpartition(".")[2]: name for name in names}
    nearest = difflib.get_close_matches(fold(typed), by_table, n=1)
    return f" Did you mean {quote(by_table[nearest[0]])}?" if nearest else ""
