"""What each package builds its part of the configuration from."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from core.durations import parse_duration
from core.errors import Mistake
from core.numbers import with_decimal_point
from core.people import address_of, parse_people, roster_of
from core.rates import parse_rate
from core.schedules import parse_cron
from core.wording import did_you_mean, quote, series
from core.zones import parse_zone


class Settings(BaseModel):
    """A block of the configuration. Validate it with `context={"folder": the file's folder}`."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, block: Any) -> Any:
        if block is None:
            return {}
        if isinstance(block, Mapping):
            block = cls.in_full(_in_lower_case(block, cls.known_keys()))
            # A null is as good as left out.
            return {key: value for key, value in block.items() if value is not None}
        return block

    @classmethod
    def in_full(cls, block: dict[str, Any]) -> dict[str, Any]:
        """For a block that has a shorthand."""
        return block

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


def _in_lower_case(block: Mapping[Any, Any], known: Collection[str]) -> dict[str, Any]:
    spelled: dict[str, Any] = {}
    for typed, value in block.items():
        if (key := str(typed).lower()) not in known:
            raise Mistake(unknown("key", typed, known), typed)
        if key in spelled:
            raise Mistake(f"The key {quote(key)} is given twice.", typed)
        spelled[key] = value
    return spelled


def unknown(what: str, typed: object, known: Collection[str]) -> str:
    """Say that a name is not among the `known`, and what to write in its place."""
    choices = series([quote(name) for name in known], most=12, last="or")
    hint = did_you_mean(str(typed), known) or (f" Use {choices}." if known else " None is set up.")
    return f"Unknown {what} {quote(typed)}.{hint}"


def choose(key: str, typed: str | None, known: Collection[str]) -> str:
    """The name that a block's `key` refers to. Where only one is set up, it may be left out."""
    if typed is not None:
        if typed not in known:
            raise Mistake(unknown(key, typed, known), key)
        return typed
    if len(known) != 1:
        choices = series([quote(name) for name in known], most=12, last="or")
        raise Mistake(f"This needs a `{key}`: {choices or 'none is set up'}.")
    return next(iter(known))


@contextmanager
def within(*at: str | int) -> Iterator[None]:
    """Place the mistakes found in a block under that block's keys."""
    try:
        yield
    except Mistake as mistake:
        raise Mistake(str(mistake), *at, *mistake.at) from None


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, eq=False)
class ByType(Generic[S]):
    """Validates a block as the one of `kinds` that its `type` key names."""

    kinds: Mapping[str, type[S]]

    def __call__(self, block: Any, info: ValidationInfo) -> S:
        kinds = self.kinds
        rest = dict(block) if isinstance(block, Mapping) else {}
        own = {key: rest.pop(key) for key in [*rest] if str(key).lower() == "type"}
        if not own:
            raise Mistake(f"This needs a `type`: {series([quote(k) for k in kinds], last='or')}.")
        typed = _in_lower_case(own, ["type"])["type"]
        if (kind := kinds.get(str(typed).lower())) is None:
            raise Mistake(unknown("type", typed, kinds), "type")
        return kind.model_validate(rest, context=info.context)


def by_type(kinds: Mapping[str, type[S]]) -> PlainValidator:
    return PlainValidator(ByType(kinds))


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def split_web_url(url: str) -> SplitResult | None:
    """None unless it is one. Python's own complaint would quote a password as the port."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    return None


def _check_url(url: str) -> str:
    if not (parts := split_web_url(url)):
        raise Mistake("This must be a URL that starts with http:// or https://.")
    if "@" in parts.netloc:
        raise Mistake("Links to this URL are shown, so give `username` and `password` apart.")
    return url.rstrip("/")


def _check_reachable(people: tuple[str, ...]) -> tuple[str, ...]:
    for person in people:
        if not address_of(person):
            raise Mistake(
                f"{quote(person)} names no one in Slack. Use a member id (U…), "
                "a user group's id (S…) or @handle, an e-mail address, or on-call:NAME."
            )
    return people


def _check_rosters(people: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    """Only headwater.yml itself is held to this. An owner in dbt is for `doctor` to find."""
    known = (info.context or {}).get("rosters")
    for name in filter(None, map(roster_of, people)):
        if known is not None and name not in known:
            raise Mistake(unknown("entry of `on_call`", name, known))
    return people


def unless_off(value: object) -> object:
    return None if str(value).lower() in ("off", "false", "no", "never") else value


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _pointed(value: object) -> object:
    return with_decimal_point(value) if isinstance(value, str) else value


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value or []


UTC_ZONE = ZoneInfo("UTC")

AnyCase = BeforeValidator(_lowered)
"""For a choice among keywords."""

Number = Annotated[Decimal, BeforeValidator(_pointed)]
Duration = Annotated[timedelta, PlainValidator(parse_duration)]
Rate = Annotated[Fraction, PlainValidator(parse_rate)]
Zone = Annotated[ZoneInfo, PlainValidator(parse_zone)]
CronExpression = Annotated[str, PlainValidator(parse_cron)]
LocalPath = Annotated[Path, AfterValidator(_beside_the_file)]
Url = Annotated[str, AfterValidator(_check_url)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Owners = Annotated[tuple[str, ...], PlainValidator(parse_people), AfterValidator(_check_rosters)]
People = Annotated[Owners, AfterValidator(_check_reachable)]
