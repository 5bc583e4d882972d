"""The tool about what carries the data, and what Headwater reads it through."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, convert
from sqlglot import exp

from checks.results import Status
from checks.watches import StreamWatch
from connectors.warehouses.base import Warehouse
from core.errors import Mistake, OutsideError
from core.settings import unknown
from handlers.mcp.tool import Answer, Call, Question, Tool, text
from incidents.sweeping import blackouts, troubles


class OfConnector(Question, frozen=True):
    name: Annotated[str, text("Only this stream or warehouse, as configured.")] | None = None


class Stream(Struct, frozen=True):
    name: str
    kind: str
    status: Annotated[Status | None, Meta(description="Null until it has been looked at.")] = None
    message: str | None = None
    advice: str | None = None
    measured_at: datetime | None = None


class Connection(Struct, frozen=True):
    name: str
    dialect: str
    problem: Annotated[str | None, Meta(description="Null if it answered just now.")]


class Trouble(Struct, frozen=True):
    """Why some checks cannot run. The state of their `subjects` is unknown since `opened_at`."""

    message: str
    subjects: list[str]
    opened_at: datetime


class Connectors(Answer, frozen=True):
    streams: list[Stream]
    warehouses: list[Connection]
    troubles: list[Trouble]


def get_connector_status(call: Call, asked: OfConnector) -> Connectors:
    """Tell whether data is flowing in, and whether Headwater can see it.

    Streams are Kafka Connect's connectors, Snowflake's streams, pipes and dynamic tables,
    replication slots and the like, as last checked, the unwell first. Each warehouse is tried now,
    with `select 1`. To look at a stream afresh, use run_quality_check.
    """
    context, name = call.context, asked.name
    streams = {w.name: w for w in context.watches.values() if isinstance(w, StreamWatch)}
    warehouses = context.systems.warehouses
    if name and name not in (known := [*streams, *warehouses]):
        raise Mistake(unknown("stream or warehouse", name, known))
    with context.store.read() as tx:
        results, in_trouble = blackouts.known(tx, context, streams), troubles.all_open(tx)

    def stream(watch: StreamWatch) -> Stream:
        if not (last := results.get(watch.checks[0])):
            return Stream(watch.name, watch.kind)
        advice = last.verdict.advice
        return Stream(watch.name, watch.kind, last.status, last.message, advice, last.measured_at)

    found = [stream(each) for each in streams.values() if name in (None, each.name)]
    return Connectors(
        sorted(found, key=lambda each: each.status is Status.PASS),
        [_tried(each) for each in warehouses.values() if name in (None, each.name)],
        convert(in_trouble, list[Trouble], from_attributes=True),
    )


def _tried(warehouse: Warehouse) -> Connection:
    try:
        warehouse.query(exp.select("1"))
    except OutsideError as error:
        return Connection(warehouse.name, warehouse.dialect, str(error))
    return Connection(warehouse.name, warehouse.dialect, None)


TOOLS = (Tool(get_connector_status, "Streams and connections"),)
