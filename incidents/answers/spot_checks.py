"""What a person or an agent asks of one table's checks: to run them now, or how they stand."""

from dataclasses import dataclass

from checks import quality
from checks.quality import Quality
from checks.results import Result
from core.errors import Mistake
from core.wording import quote
from incidents import loop
from incidents.context import Context
from incidents.model import Incident
from incidents.stored import records
from incidents.sweeping import blackouts


@dataclass(frozen=True)
class Checked:
    name: str
    results: list[Result]
    quality: Quality | None
    incidents: list[Incident]
    """The open ones in which it fails."""


def check(context: Context, typed: str) -> Checked:
    """It is a sweep like any other, with all that can follow from one."""
    watch = context.watches.find(typed)
    name = watch.name
    found = [result for result in loop.sweep(context, [name]) if result.subject == name]
    with context.store.read() as tx:
        related = [incident for incident in records.all_open(tx) if name in incident.subjects]
    return Checked(name, found, next(iter(quality.scores([watch], found)), None), related)


def scores(context: Context, typed: str | None) -> list[Quality]:
    """From the latest results, of one table or of all."""
    wanted = [context.watches.find(typed)] if typed else list(context.watches.values())
    with context.store.read() as tx:
        exceptions = blackouts.exceptions(tx, context, wanted)
    found = quality.ranked(wanted, exceptions)
    if typed and not found:
        raise Mistake(f"{quote(typed)} is not a table, so it has no quality score.")
    return found
