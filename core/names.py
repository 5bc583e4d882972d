"""Table and column names, as typed in SQL."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Self

from msgspec import Struct

from core.errors import Mistake
from core.wording import quote

_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`\s](?:[^."`]*[^."`\s])?'
_NAME = re.compile(rf"\s*(?:{_PART})\s*(?:\.\s*(?:{_PART})\s*){{0,2}}")
_ALIKE = 0.6  # Where difflib itself draws the line.


def caseless(name: str) -> str:
    """Also the same whether an accent is part of its letter or, as from a Mac's files, after it."""
    return unicodedata.normalize("NFC", name.casefold())


class Identifier(Struct, frozen=True):
    text: str
    quoted: bool = False

    @classmethod
    def parse(cls, typed: str) -> Self:
        """Read one name. Only quotes around the whole of it are syntax; the rest is the name."""
        if re.fullmatch(r'"(?:[^"]|"")+"|`[^`]+`', typed):
            return cls(typed[1:-1].replace(typed[0] * 2, typed[0]), quoted=True)
        return cls(typed)

    def taken(self, fold: Callable[[str], str]) -> str:
        """The spelling that a warehouse looks for, given how it `fold`s unquoted names."""
        return self.text if self.quoted else fold(self.text)

    def resolve(self, stored: Collection[str], fold: Callable[[str], str]) -> str | None:
        """The stored spelling that this name means.

        That is the one the warehouse would take. Failing that, it is the one spelled exactly so,
        or the only one that differs in case alone.
        """
        for spelling in (self.taken(fold), self.text):
            if spelling in stored:
                return spelling
        alike = [name for name in stored if caseless(name) == caseless(self.text)]
        return alike[0] if len(alike) == 1 else None


class TableName(Struct, frozen=True):
    """`table`, `schema.table` or `database.schema.table`."""

    parts: tuple[Identifier, ...]

    @classmethod
    def parse(cls, typed: str) -> Self:
        # Backticks are BigQuery's, where one pair may hold several parts and no part holds a dot.
        typed = re.sub(r'"[^"]*"|`[^`]+`', _split_backticks, typed)
        if not _NAME.fullmatch(typed):
            raise Mistake(
                f"{quote(typed)} is not a table name. Write table, schema.table or "
                "database.schema.table, with double quotes around a part that holds a dot."
            )
        return cls(tuple(map(Identifier.parse, re.findall(_PART, typed))))

    @classmethod
    def parse_list(cls, typed: str) -> list[Self]:
        """Names with commas between them."""
        return [cls.parse(name) for name in re.findall(r'(?:"[^"]*"|[^,"])+', typed)]

    @property
    def table(self) -> Identifier:
        return self.parts[-1]

    @property
    def schema(self) -> Identifier | None:
        return self.parts[-2] if len(self.parts) > 1 else None

    @property
    def database(self) -> Identifier | None:
        return self.parts[-3] if len(self.parts) > 2 else None

    def without_database(self) -> Self:
        return type(self)(self.parts[-2:])

    def may_be(self, other: Self) -> bool:
        """Whether both can name one table: the parts that both give differ at most in case."""
        pairs = zip(reversed(self.parts), reversed(other.parts), strict=False)
        return all(caseless(mine.text) == caseless(theirs.text) for mine, theirs in pairs)

    def __str__(self) -> str:
        return ".".join(part.text for part in self.parts)


def did_you_mean_table(typed: TableName, known: Iterable[TableName]) -> str:
    """As `did_you_mean`. The table's own name counts first, or any in its schema would do."""

    def likeness(name: TableName) -> tuple[float, float]:
        return _likeness(typed.table.text, name.table.text), _likeness(str(typed), str(name))

    nearest = max(known, key=likeness, default=None)
    if nearest is None or likeness(nearest)[0] < _ALIKE:
        return ""
    return f" Did you mean {quote(nearest)}?"


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.casefold(), other.casefold()).ratio()


def _split_backticks(part: re.Match[str]) -> str:
    return part[0].replace(".", "`.`") if part[0].startswith("`") else part[0]
