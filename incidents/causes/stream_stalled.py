"""A stream, pipe, connector or slot stopped delivering. One that says it is up may have, too."""

from collections.abc import Sequence
from datetime import timedelta

from checks.results import Aspect, Result, Status
from checks.streams.probe import STUCK
from checks.streams.progress import End, Route
from checks.table import Unmeasurable
from checks.watches import StreamWatch, TableWatch, Watch
from core.errors import OutsideError
from core.wording import quote, series
from incidents.causes.shared import remedies
from incidents.causes.shared.jobs import job_is_down
from incidents.inquiry import Finding, Found, Inquiry, RuledOut, Unchecked
from incidents.model import Cause, Evidence
from incidents.steps import RestartStep
from incidents.stored import latest
from lineage.graph import Graph
from lineage.model import Node

_SUSPECT = "a stalled stream"
# Sinks and pipes gather rows for a minute or two, so younger rows may simply be on their way.
_IN_FLIGHT = timedelta(minutes=5)
_TIME_TO_RESTART = timedelta(minutes=10)


def investigate(inquiry: Inquiry) -> Finding:
    # A failing stream is upstream of what it feeds, so grouping has already put it on top.
    watch, watches = inquiry.watch, inquiry.context.watches
    if isinstance(watch, StreamWatch):
        return _failing(inquiry, watch)

    upstream = watches.upstream(watch.name)
    streams = [each for each in upstream if isinstance(each, StreamWatch)]
    if not streams:
        return None
    if not inquiry.lacks_rows:
        return inquiry.cannot_be(_SUSPECT)
    with inquiry.context.store.read() as tx:
        results = list(latest.results(tx, [each.name for each in upstream]).values())
    findings = [_hear(inquiry, stream, results) for stream in streams]
    cleared = [finding.reason for finding in findings if isinstance(finding, RuledOut)]
    if len(cleared) == len(findings):
        return RuledOut(_SUSPECT, series(list(dict.fromkeys(cleared)), most=3))
    return next((f for kind in (Found, Unchecked) for f in findings if isinstance(f, kind)), None)


def _failing(inquiry: Inquiry, stream: StreamWatch) -> Found:
    watches = inquiry.context.watches
    fed = next(iter(_next_to(inquiry, stream, above=False)), None)
    table = inquiry.name_of(fed) if fed else stream.name
    verdict = inquiry.failures[0].result.verdict
    why, do = verdict.why or verdict.message, verdict.advice
    summary = f"Stream {quote(stream.name)}: {why}"
    cause = Cause("stream_stalled", table, summary, origin=stream.name)
    if not verdict.restarts:
        steps = (remedies.step(watches.graph, stream, verdict.remedy),) if verdict.remedy else ()
        return Found(cause, do, first=steps)
    restart = RestartStep(stream.name, *verdict.restarts, approvers=(), deadline=_TIME_TO_RESTART)
    return Found(cause, do, first=(restart,))


def _hear(inquiry: Inquiry, stream: StreamWatch, results: list[Result]) -> Finding:
    """Whether a stream that heads no incident of this table's is why the table lacks rows."""
    for result in results:
        if result.subject == stream.name and result.status is Status.ERROR:
            return Unchecked(result.message)
        if result.subject == stream.name and result.verdict.aspect is Aspect.ARRIVAL:
            return None
    if fresh := _fresh_on_the_way(inquiry, stream, results):
        return RuledOut(_SUSPECT, f"new rows come to {quote(fresh)}")
    try:
        return _compare(inquiry, stream, _routes(inquiry, stream))
    except (OutsideError, Unmeasurable) as error:
        outage = isinstance(error, OutsideError) and error.fault.passes
        return Unchecked(f"Whether {quote(stream.name)} delivers. {error}", outage)


def _compare(inquiry: Inquiry, stream: StreamWatch, routes: Sequence[Route | None]) -> Finding:
    name, due = quote(stream.name), inquiry.rows_due_within or timedelta.max
    measured = [(route, *route.measure(inquiry.now)) for route in routes if route]
    behind = [each for each in measured if each[1].lag > min(each[0].max_lag, due)]
    if measured and len(measured) == len(routes) and not behind:
        waiting = series([str(backlog) for _, backlog, _ in measured], most=3)
        return RuledOut(_SUSPECT, f"{name} is up, and {waiting}")
    # Where it carries several tables, new rows in one source may be meant for another target.
    has_one_target = len(_next_to(inquiry, stream, above=False)) == 1
    if not (behind and (has_one_target or len(behind) == len(routes))):
        return Unchecked(
            f"Whether {name} delivers. It says that it is up, but nothing shows whether its source "
            "moves: give it `progress`, or `reads` with a watched table that has a `time_column`."
        )
    if job_is_down(inquiry):  # It takes the stream's rows into the table, so it is at fault.
        return None
    route, backlog, reached = behind[0]
    summary = f"Stream {name} says that it is up, but {backlog}."
    evidence = (Evidence(f"{reached}, and {backlog}.", backlog.sql),)
    cause = Cause("stream_stalled", route.target.name, summary, evidence, stream.name)
    return Found(cause, f"Ask the owner of {name}. {STUCK}")


def _fresh_on_the_way(inquiry: Inquiry, stream: StreamWatch, results: list[Result]) -> str | None:
    """The stream's own targets that the late table is built from, if rows have come to them all."""
    watches, due = inquiry.context.watches, inquiry.rows_due_within
    between = _between(watches.graph, stream.node, inquiry.watch.node)
    fed = [watches.at(node) for node in _next_to(inquiry, stream, above=False) if node in between]
    ages = {
        result.subject: timedelta(seconds=result.verdict.value)
        for result in results
        if result.check.kind == "freshness" and result.verdict.value is not None
    }
    fresh = [each.name for each in fed if each and due and ages.get(each.name, due) < due]
    return fresh[0] if fresh and len(fresh) == len(fed) else None


def _routes(inquiry: Inquiry, stream: StreamWatch) -> list[Route | None]:
    """The ways by which it brings rows to the late table. None for one that cannot be measured."""
    watches, table, own = inquiry.context.watches, inquiry.watch.node, stream.probe.route
    on_the_way = [table, *_between(watches.graph, stream.node, table)]
    if own and any(n.relation and n.relation.may_be(own.target.relation) for n in on_the_way):
        return [own]
    target = _end(inquiry.watch)
    if target is None or len(on_the_way) > 1:
        return []
    read = _next_to(inquiry, stream, above=True)
    called = target.relation.table.text.casefold()
    namesakes = [n for n in read if n.relation and n.relation.table.text.casefold() == called]
    sources = [_end(watches.at(node)) for node in namesakes or read]
    max_lag = own.max_lag if own else _IN_FLIGHT
    return [Route(source, target, max_lag) if source else None for source in sources]


def _next_to(inquiry: Inquiry, stream: StreamWatch, *, above: bool) -> list[Node]:
    """The tables that it reads, or those that it feeds. Topics and the like are passed through."""
    graph = inquiry.context.watches.graph
    walk = graph.upstream if above else graph.downstream
    reached = [node for node in walk(stream.node.id) if node.is_in_reach]
    further = {each.id for each in walk(*(near.id for near in reached))}
    return [each for each in reached if each.id not in further]


def _between(graph: Graph, above: Node, below: Node) -> list[Node]:
    reached = {node.id for node in graph.downstream(above.id)}
    return [node for node in graph.upstream(below.id) if node.id in reached]


def _end(watch: Watch | None) -> End | None:
    if not (isinstance(watch, TableWatch) and watch.time_column):
        return None
    return End(watch.name, watch.warehouse, watch.relation, watch.time_column, watch.zone)
