"""Which of this process's environment variables hold Headwater's secrets."""

import hmac
import os

_OWN = ("SLACK_", "HEADWATER_API_TOKEN", "HEADWATER_HEARTBEAT_URL", "DATABASE_URL")
_SHORTEST = 8  # A shorter value would be found inside ordinary words.

# Like the environment, it lasts as long as the process: a reload makes no secret harmless.
_named: set[str] = set()
_shared: set[str] = set()


def mark_secret(variable: str, *, jobs_need_it: bool) -> None:
    _named.add(variable)
    if jobs_need_it and not variable.startswith(_OWN):
        _shared.add(variable)


def environment_for_jobs() -> dict[str, str]:
    return {k: value for k, value in os.environ.items() if k in _shared or not _is_secret(k)}


def without_secrets(text: str) -> str:
    """For text that Headwater has not worded itself."""
    values = (value.strip() for name, value in os.environ.items() if _is_secret(name))
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST:
            text = text.replace(value, "[secret]")
    return text


def is_token(given: str, token: str) -> bool:
    """`given` is from a header, whose bytes are read as Latin-1 whatever they were written in."""
    return hmac.compare_digest(given.encode("latin-1"), os.fsencode(token))


def _is_secret(variable: str) -> bool:
    return variable.startswith(_OWN) or variable in _named
