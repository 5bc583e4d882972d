"""How a domain stands: for `/headwater status`, and for its digest."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from checks.quality import Exceptions, Standing
from incidents.authority.levels import Autonomy
from incidents.authority.provisos import Proviso
from incidents.context import Context
from incidents.model import Incident
from incidents.stored import records
from incidents.sweeping import blackouts, troubles
from incidents.sweeping.troubles import Trouble
from store.database import Transaction


@dataclass(frozen=True)
class Overview:
    domain: str
    autonomy: Autonomy
    checks: int
    exceptions: Exceptions
    open: list[Incident]
    elsewhere: dict[int, str]
    """The domain of each other's incident in which one of its tables fails."""
    troubles: list[Trouble]
    freezes: Sequence[Proviso] = ()

    @property
    def is_broken(self) -> bool:
        return bool(self.open or self.elsewhere)

    @cached_property
    def tally(self) -> Counter[Standing]:
        passing = Counter({Standing.PASSING: self.checks - len(self.exceptions)})
        return passing + Counter(map(Standing.of, self.exceptions.values()))


def overviews(tx: Transaction, context: Context, domains: Collection[str]) -> list[Overview]:
    watches = {w.name: w for w in context.watches.values() if w.domain in domains}
    checks, exceptions = Counter[str](), {domain: Exceptions() for domain in domains}
    for watch in watches.values():
        checks[watch.domain] += len(watch.checks)
    for check, result in blackouts.exceptions(tx, context, watches.values()).items():
        exceptions[watches[check.subject].domain][check] = result
    elsewhere: dict[str, dict[int, str]] = {domain: {} for domain in domains}
    for subject, id, home in records.failing_subjects(tx):
        if subject in watches and watches[subject].domain != home:
            elsewhere[watches[subject].domain][id] = home
    return [
        Overview(
            domain=domain,
            autonomy=context.domain(domain).autonomy,
            checks=checks[domain],
            exceptions=exceptions[domain],
            open=records.open_in(tx, domain),
            elsewhere=elsewhere[domain],
            troubles=troubles.of_domain(tx, context, domain, tx.now),
            freezes=context.domain(domain).frozen(tx.now),
        )
        for domain in domains
    ]
