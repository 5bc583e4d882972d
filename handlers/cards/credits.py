"""The answers to `cost`."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from checks.credits.reports import NodeReport, Report
from checks.credits.runs import DearQuery, Work
from checks.credits.trail import CreditTrail, Parts, Spend, credits_by
from checks.credits.wording import amount, figure, node_name
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import count, quote
from handlers.cards.markup import Paragraph, bold, bulleted, compose, footnote, paragraph, say

_MOST_SPENDERS, _MOST_OTHERS = 10, 5
_NOTHING = 1e-6  # Credits are floats, and their sums differ in the last places.


def account(report: Report) -> Message:
    trail, total = report.trail, report.trail.total
    if not (trail.metering or trail.spends):
        return say(f"The usage views show no warehouse in use {_period(report)}.")
    change = _change(total.metered, report.before.total.metered, report)
    warehouses = sorted(trail.warehouses.items(), key=lambda pair: -pair[1].metered)
    pools = {each.warehouse for each in trail.spends if each.is_routed}
    return compose(
        [
            paragraph(bold(f"{amount(total.metered)} {_period(report)}"), _after_title(change)),
            bulleted("Top spenders", _ranking(report, _spender), most=_MOST_SPENDERS),
            bulleted("dbt projects", _ranking(report, _project), most=_MOST_OTHERS),
            bulleted("All of it", list(_parts(trail))),
            bulleted(
                "Warehouses",
                [_warehouse(name, parts, name in pools) for name, parts in warehouses],
                most=_MOST_OTHERS,
            ),
            _small_print(report, trail.spends, "`/headwater cost <model>` shows one"),
        ]
    )


def node(report: NodeReport) -> Message:
    whole, spends, name = report.account, report.spends, node_name(report.node)
    credits, before = _sum(spends), _sum(report.before)
    if not credits:
        return say(_without_credits(report), f" Before that: {amount(before)}." if before else "")
    runs = sum(each.runs for each in spends)
    work = [
        f"{_share(credits, whole.trail.total.metered)} of the account",
        f"{count(runs, 'run')}, at {figure(credits / runs)} each" if runs else "",
        f"{_time(spends, lambda each: each.elapsed)} of queries",
        f"{_time(spends, lambda each: each.queued)} queued",
    ]
    return compose(
        [
            paragraph(
                bold(f"{name}: {amount(credits)} {_period(whole)}"),
                _after_title(_change(credits, before, whole)),
                f"\n{_joined(*work)}",
            ),
            bulleted("Projects", _split(spends, _target), most=_MOST_OTHERS),
            bulleted("Warehouses", _split(spends, _route), most=_MOST_OTHERS),
            bulleted("Dearest runs", [*map(_run, report.runs)]),
            bulleted("Dearest queries", [*map(_query, report.queries)]),
            _small_print(whole, spends, "Idle time is no model's"),
        ]
    )


def _without_credits(report: NodeReport) -> str:
    name, period = node_name(report.node), _period(report.account)
    if queries := sum(each.queries for each in report.spends):
        return (
            f"The credits of {name} {period} are unknown: Snowflake attributes none to its "
            f"{count(queries, 'query')}. It leaves out very short ones, "
            "and adaptive warehouses."
        )
    return f"No query {period} carries dbt's label for {name}."


def _parts(trail: CreditTrail) -> Iterator[str]:
    total, others = trail.total, [each for each in trail.spends if not each.is_own]
    parts = {
        "dbt": _sum([each for each in others if each.project]),
        "Other queries": _sum([each for each in others if not each.project]),
        "Headwater's own queries": _sum([each for each in trail.spends if each.is_own]),
        "Idle": total.idle,
        "Cloud services": total.cloud_services,
        "Unattributed": total.unattributed,
    }
    for name, credits in parts.items():
        if credits < -_NOTHING:
            yield f"Less {figure(-credits)} that queries claim beyond what is metered"
        else:
            yield f"{name}: {figure(abs(round(credits, 6)))} · {_share(credits, total.metered)}"


def _ranking(report: Report, key: Callable[[Spend], str | None]) -> list[str]:
    before, metered = credits_by(report.before.spends, key), report.trail.total.metered
    return [
        _joined(
            f"{name}: {figure(credits)}",
            _share(credits, metered),
            _change(credits, before.get(name, 0), report),
        )
        for name, credits in credits_by(report.trail.spends, key).items()
        if credits
    ]


def _split(spends: Sequence[Spend], key: Callable[[Spend], str]) -> list[str]:
    return [f"{name}: {figure(each)}" for name, each in credits_by(spends, key).items() if each]


def _spender(spend: Spend) -> str:
    if spend.is_own:
        return "Headwater"
    if spend.node:
        return f"{node_name(spend.node)} in {quote(spend.project)}"
    return f"dbt itself in {quote(spend.project)}" if spend.project else f"user {quote(spend.user)}"


def _project(spend: Spend) -> str | None:
    return quote(spend.project) if spend.project and not spend.is_own else None


def _target(spend: Spend) -> str:
    return quote(spend.project) + (f", target {quote(spend.target)}" if spend.target else "")


def _route(spend: Spend) -> str:
    if not spend.is_routed:
        return quote(spend.warehouse)
    origin = f" from {quote(spend.requested)}" if spend.requested else ""
    return f"{quote(spend.warehouse)}, routed{origin}"


def _warehouse(name: str, parts: Parts, is_pool: bool) -> str:
    def part(credits: float, what: str) -> str:
        return f"{_share(credits, parts.metered)} {what}" if credits > _NOTHING else ""

    return _joined(
        f"{quote(name)}{' (pool)' if is_pool else ''}: {figure(parts.metered)}",
        part(parts.idle, "idle"),
        part(parts.unattributed, "unattributed"),
    )


def _run(work: Work) -> str:
    invocation = f"invocation {quote(work.invocation)}" if work.invocation else ""
    return _joined(amount(work.credits or 0), format_moment(work.during.start), invocation)


def _query(query: DearQuery) -> str:
    where = f"{quote(query.id)} on {quote(query.warehouse)}"
    return _joined(amount(query.credits), format_moment(query.began), where)


def _small_print(report: Report, spends: Sequence[Spend], last: str) -> Paragraph:
    acceleration = sum(each.acceleration for each in spends)
    unpriced, queries = sum(e.unpriced for e in spends), sum(e.queries for e in spends)
    return footnote(
        f"Snowflake's views lag by up to {format_duration(report.delay)}",
        f"Snowflake gives no figure for {unpriced:,} of {queries:,} queries" if unpriced else "",
        f"Query acceleration took {amount(acceleration)} more" if acceleration else "",
        last,
    )


def _period(report: Report) -> str:
    interval = report.trail.interval
    return f"in the {format_duration(interval.length)} up to {format_moment(interval.end)}"


def _change(credits: float, before: float, report: Report) -> str:
    """Nothing, where the views have nothing of the period before."""
    if not before:
        return "none before" if report.before.metering else ""
    if abs(ratio := credits / before - 1) < 0.005:
        return "unchanged"
    return f"{'up' if ratio > 0 else 'down'} {abs(ratio):,.0%} from {figure(before)}"


def _after_title(change: str) -> str:
    return f" · {change or 'the views have nothing of the period before'}"


def _share(credits: float, whole: float) -> str:
    share = max(credits, 0) / whole if whole else 0
    return "under 1%" if credits > _NOTHING and share < 0.005 else f"{share:.0%}"


def _time(spends: Sequence[Spend], of: Callable[[Spend], timedelta]) -> str:
    return format_duration(sum(map(of, spends), timedelta()))


def _sum(spends: Sequence[Spend]) -> float:
    return sum(each.credits for each in spends)


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
