"""Gather a digest. Of the ledger it reads only the incidents that are open or ended in it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from checks.results import Aspect, Result, Status
from checks.watches import StreamWatch
from incidents.answers.overview import Overview, overviews
from incidents.context import Context
from incidents.digests import coverage, noise
from incidents.digests.periods import Period, Timetable
from incidents.digests.stories import Median, Story
from incidents.model import Incident, State
from incidents.stored import history, records
from incidents.sweeping import blackouts, troubles
from incidents.sweeping.troubles import Trouble
from store.database import Transaction

_PROVEN_FOR = timedelta(weeks=4)  # How long a verified repair vouches for the checks behind it.


@dataclass(frozen=True)
class Expiry:
    result: Result
    at: datetime | None
    """None for a stream that runs out of room, and not of time."""


@dataclass(frozen=True)
class Digest:
    period: Period
    since: datetime
    now: datetime
    overview: Overview
    open: Sequence[Story]
    """The gravest first; and among equals, those that nobody has."""
    ended: Sequence[Story]
    """Repairs first."""
    to_detect: Median | None
    """Of the incidents that opened in the period."""
    to_resolve: Median | None
    troubles: Sequence[Trouble]
    """Those that are open, and then those that have ended."""
    expiring: Sequence[Expiry]
    noisy: Sequence[noise.Noisy]
    gaps: Sequence[coverage.Gap]


def gather(
    context: Context,
    domains: Collection[str],
    period: Period,
    since: datetime,
    until: datetime | None = None,
) -> list[Digest]:
    """What is open is as of now. What ends at `until` or later is left for the next digest."""
    if period is Period.WEEKLY:
        context.watches.lineage.recall(context.store)
    with context.store.read() as tx:
        standings = overviews(tx, context, domains)
        return [_digest(tx, context, each, period, since, until) for each in standings]


def _digest(
    tx: Transaction,
    context: Context,
    standing: Overview,
    period: Period,
    since: datetime,
    until: datetime | None,
) -> Digest:
    domain = standing.domain
    repaired = records.repaired_since(tx, min(since, tx.now - _PROVEN_FOR))
    closed = [
        each
        for each in records.closed_since(tx, since, domain=domain)
        if each.state is not State.MERGED and _is_within(each.closed_at, since, until)
    ]
    still_open, ended = (
        [Story(each, [h.event for h in history.of(tx, each.id)]) for each in incidents]
        for incidents in (sorted(standing.open, key=_urgency), sorted(closed, key=_interest))
    )
    troubled = troubles.of_domain(tx, context, domain, since)
    streams = blackouts.known(tx, context, _streams(context, domain)).values()
    stories = [*still_open, *ended]
    new = [each for each in stories if _is_within(each.incident.opened_at, since, until)]
    following = Timetable.of(context.domain(domain)).next(tx.now) or tx.now
    return Digest(
        period=period,
        since=since,
        now=tx.now,
        overview=standing,
        open=still_open,
        ended=ended,
        to_detect=Median.of(
            each.time_to_detect for each in new if not each.incident.is_about_credits
        ),
        to_resolve=Median.of(each.time_to_resolve for each in ended),
        troubles=sorted(troubled, key=lambda t: (t.closed_at is not None, -len(t.subjects))),
        expiring=_expiring(streams, max(following, tx.now + period.length)),
        noisy=noise.noisiest(context.watches, stories, repaired),
        gaps=coverage.gaps(context, domain) if period is Period.WEEKLY else (),
    )


def _is_within(moment: datetime | None, since: datetime, until: datetime | None) -> bool:
    return moment is not None and since <= moment and (until is None or moment < until)


def _urgency(incident: Incident) -> tuple[int, bool, int]:
    attention = incident.attention
    is_in_hand = attention.is_acknowledged or attention.snoozed_until or incident.state.is_held
    return -attention.severity.rank, bool(is_in_hand), incident.id


def _interest(incident: Incident) -> tuple[bool, int, int]:
    return incident.state is not State.VERIFIED, -incident.attention.severity.rank, incident.id


def _streams(context: Context, domain: str) -> list[str]:
    watches = context.watches.values()
    return [
        each.name for each in watches if isinstance(each, StreamWatch) and each.domain == domain
    ]


def _expiring(results: Iterable[Result], horizon: datetime) -> list[Expiry]:
    """Streams that warn of a loss, and those that still pass but would be stale by `horizon`."""
    found = []
    for result in results:
        left = result.verdict.value if result.check.kind == "snowflake_stream" else None
        at = None if left is None else result.measured_at + timedelta(seconds=left)
        is_near = result.status is Status.PASS and at is not None and at <= horizon
        if is_near or result.verdict.aspect is Aspect.WARNING:
            found.append(Expiry(result, at))
    return sorted(found, key=lambda each: each.at or each.result.measured_at)
