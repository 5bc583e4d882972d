"""A period's credits beside those of the period before: the account's, or one model's."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from checks.credits.runs import DearQuery, Work
from checks.credits.tracer import Tracer
from checks.credits.trail import CreditTrail, Spend
from core.clock import Interval
from core.durations import format_duration
from core.errors import Mistake

USUAL_PERIOD = timedelta(days=7)
_LONGEST_PERIOD = timedelta(days=180)  # The views keep a year, and two periods are read.
_MOST_LISTED = 5


@dataclass(frozen=True)
class Report:
    trail: CreditTrail
    before: CreditTrail
    delay: timedelta

    @property
    def nodes(self) -> Collection[str]:
        return {each.node for each in (*self.trail.spends, *self.before.spends) if each.node}


@dataclass(frozen=True)
class NodeReport:
    node: str
    account: Report
    runs: list[Work]
    queries: list[DearQuery]
    """Both are the dearest few."""

    @property
    def spends(self) -> list[Spend]:
        return [each for each in self.account.trail.spends if each.node == self.node]

    @property
    def before(self) -> list[Spend]:
        return [each for each in self.account.before.spends if each.node == self.node]


def of_account(tracer: Tracer, period: timedelta, now: datetime) -> Report:
    """Both periods are complete, so a view's delay never looks like a saving."""
    if period % timedelta(hours=1) or period > _LONGEST_PERIOD:
        raise Mistake(
            "Snowflake meters by the hour and keeps a year. Give the period in whole hours, "
            f"from 1h to {format_duration(_LONGEST_PERIOD)}."
        )
    ends = (tracer.complete_until(now) - n * period for n in range(2))
    trail, before = (tracer.trail(Interval(end - period, end), now, by_day=False) for end in ends)
    return Report(trail, before, tracer.delay)


def of_node(tracer: Tracer, account: Report, node: str) -> NodeReport:
    asked = account.trail.interval, node, _MOST_LISTED
    return NodeReport(node, account, tracer.dearest_runs(*asked), tracer.dearest_queries(*asked))
