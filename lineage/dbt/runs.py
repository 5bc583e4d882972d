"""How a dbt command went, from the run_results.json or sources.json that it leaves."""

import logging
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from core.errors import Mistake
from core.files import as_utf8, read_bytes, stamp
from core.wording import quote
from lineage.manifest import LARGEST

log = logging.getLogger(__name__)

RUN_RESULTS, SOURCES = "run_results.json", "sources.json"
_BUILDING = ("build", "run", "retry", "seed", "snapshot")


class _Timing(Struct):
    name: str = ""
    started_at: datetime | None = None


class NodeResult(Struct):
    """Its `message` can quote rows, and is never read."""

    unique_id: str
    status: str
    failures: Any = None
    timing: list[_Timing] | None = None
    compiled_code: str | None = None
    """Only to tell which tables a test read."""
    max_loaded_at: datetime | None = None


class _Metadata(Struct):
    generated_at: datetime
    invocation_id: str | None = None


class _Arguments(Struct):
    which: str = ""
    target: str | None = None
    empty: Any = None
    sample: Any = None


class DbtRun(Struct):
    metadata: _Metadata
    results: list[NodeResult]
    args: _Arguments = msgspec.field(default_factory=_Arguments)

    @property
    def statuses(self) -> dict[str, str]:
        return {result.unique_id: result.status.lower() for result in self.results}

    @property
    def met_the_data(self) -> bool:
        """`compile` and `docs generate` report success on nodes that they never ran."""
        is_trial = bool(self.args.empty or self.args.sample)
        return not is_trial and self.args.which not in ("compile", "generate", "show", "parse")

    def time_of(self, result: NodeResult) -> datetime | None:
        """When dbt began to read for this result."""
        started = (each.started_at for each in result.timing or () if each.name == "execute")
        moment = next(filter(None, started), self.metadata.generated_at)
        return moment if moment.tzinfo else None


def last_run(manifest: Path) -> DbtRun | None:
    """None if there is no such file, or the command built nothing. Raises as `read_run` does."""
    run = read_run(manifest.with_name(RUN_RESULTS))
    return run if run and run.args.which in _BUILDING and run.metadata.generated_at.tzinfo else None


def target_of(manifest: Path, invocation: str | None) -> str | None:
    """A manifest does not name its target, but the results of the same command may."""
    run = usable_run(manifest.with_name(RUN_RESULTS)) if invocation else None
    return run.args.target if run and run.metadata.invocation_id == invocation else None


def usable_run(path: Path) -> DbtRun | None:
    """For those who can do without. The log tells why they must, once for each such file."""
    try:
        return read_run(path)
    except Mistake as mistake:
        _warn_once(str(mistake), stamp(path))
        return None


def read_run(path: Path) -> DbtRun | None:
    """None if there is no such file. Raises `Mistake` if there is, and it cannot be read."""
    try:
        found = _read(path, stamp(path))
    except FileNotFoundError:
        return None
    except OSError as error:  # Not remembered, since it may pass while the file stays the same.
        raise Mistake(f"{quote(path)} cannot be read: {error.strerror}.") from None
    if isinstance(found, str):
        raise Mistake(f"{quote(path)} cannot be read as dbt's results: {found}.")
    return found


@lru_cache(maxsize=16)  # Every sweep looks, and a large project's file takes a while to read.
def _read(path: Path, _stamp: tuple[int, ...]) -> DbtRun | str:
    """The run, or what is wrong with the file."""
    try:
        return msgspec.json.decode(as_utf8(read_bytes(path, LARGEST)), type=DbtRun)
    except RecursionError:
        return "It is nested too deeply"
    except (ValueError, msgspec.DecodeError) as error:
        return str(error).rstrip(".")


@lru_cache(maxsize=64)
def _warn_once(problem: str, _stamp: tuple[int, ...]) -> None:
    log.warning("%s Headwater goes on without it.", problem)
