"""A warehouse, or a system that reports on streams, does not answer.

Everything in it is then unknown, also what is not due for a sweep. Those last results stay in the
store, since they hold again once it answers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from msgspec import structs
from sqlalchemy import select

from checks.quality import Exceptions
from checks.results import CheckId, Result, Verdict
from checks.watches import StreamWatch, TableWatch, Watch
from core.errors import Fault
from incidents.context import Context
from incidents.stored import latest
from store.database import Transaction
from store.tables import troubles


@dataclass(frozen=True)
class Blackout:
    verdict: Verdict
    measured_at: datetime
    watches: Mapping[str, Watch]
    """Those that it hides. There are none once the system has answered."""
    spared: Set[CheckId] = frozenset()
    """The checks with a trouble of their own."""

    def unknown(self, checks: Iterable[CheckId]) -> Iterator[Result]:
        """An error for each of these that it hides."""
        for check in checks:
            if check.subject in self.watches and check not in self.spared:
                yield Result(check, self.verdict, self.measured_at)

    def errors(self) -> Iterator[Result]:
        """One for each watch, as in `latest.errors`."""
        for watch in self.watches.values():
            yield from islice(self.unknown(watch.checks), 1)


def known(tx: Transaction, context: Context, names: Collection[str]) -> dict[CheckId, Result]:
    """The latest results, as people are to be shown them."""
    watches = [watch for name in names if (watch := context.watches.get(name))]
    return latest.results(tx, names) | _hidden(tx, context, watches)


def exceptions(tx: Transaction, context: Context, watches: Collection[Watch]) -> Exceptions:
    """As `known`, for a great many checks."""
    hidden = _hidden(tx, context, watches)
    rest = [check for watch in watches for check in watch.checks if check not in hidden]
    return latest.exceptions(tx, rest) | hidden


def current(tx: Transaction, context: Context, errors: Iterable[Result]) -> dict[str, Blackout]:
    """Those that these errors show, by the cause that their troubles have."""
    missed: dict[str, list[Result]] = defaultdict(list)
    for error in errors:
        if is_dark(context, error):
            missed[error.verdict.trouble or ""].append(error)
    return {system: _blackout(tx, context, system, own) for system, own in missed.items()}


def is_dark(context: Context, result: Result) -> bool:
    """Whether it is the error of the whole system that its subject is in."""
    watch, trouble = context.watches.get(result.subject), result.verdict.trouble
    return watch is not None and trouble is not None and trouble == _system(watch)


def _hidden(tx: Transaction, context: Context, watches: Collection[Watch]) -> dict[CheckId, Result]:
    errors = latest.errors(tx, set(filter(None, map(_system, watches))))
    return {
        result.check: result
        for blackout in current(tx, context, errors).values()
        for result in blackout.unknown(check for watch in watches for check in watch.checks)
    }


def _blackout(tx: Transaction, context: Context, system: str, missed: list[Result]) -> Blackout:
    opened = select(troubles.c.opened_at).filter_by(cause=system, closed_at=None)
    since = min([*tx.db.scalars(opened), *(each.measured_at for each in missed)])
    newest = max(missed, key=lambda each: each.measured_at)
    verdict = structs.replace(newest.verdict, since=since)
    watches = {w.name: w for w in context.watches.values() if _system(w) == system}
    # A lock may be on one table alone, so meeting it again says nothing of the others.
    refusals = [each.measured_at for each in missed if each.verdict.fault is not Fault.BUSY]
    if not watches.keys().isdisjoint(latest.answered_since(tx, max(refusals, default=since))):
        return Blackout(verdict, newest.measured_at, {})
    return Blackout(verdict, newest.measured_at, watches, latest.in_other_trouble(tx, system))


def _system(watch: Watch) -> str | None:
    return watch.system if isinstance(watch, TableWatch | StreamWatch) else None
