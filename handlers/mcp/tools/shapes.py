"""The records that several answers share. What is not named in one does not leave the bot."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Self

from msgspec import Meta, Struct, convert

from checks.quality import Quality
from checks.results import Result, Status
from handlers.mcp.tool import text
from incidents import model
from incidents.answers import reporting
from incidents.attention.severity import Severity

TableName = Annotated[str, text("A table or a stream, by its name in SQL or in dbt.")]

_WORST_FIRST = (Status.FAIL, Status.ERROR)


class Finding(Struct, frozen=True):
    """What a check found. A baseline has one for each segment."""

    table: str
    check: str
    column: str | None
    segment: str | None
    status: Annotated[Status, Meta(description="`error` says nothing of the data: it did not run.")]
    value: Annotated[
        float | None,
        Meta(description="Seconds for freshness, a fraction for a rate, else mostly rows."),
    ]
    expected: Annotated[list[float] | None, Meta(description="A baseline's low and high.")]
    tolerated: Annotated[bool, Meta(description="It would fail, but only warns or was accepted.")]
    message: str
    measured_at: datetime

    @classmethod
    def each(cls, results: Iterable[Result]) -> list[Self]:
        """The worst first."""
        found = [
            convert(each | {"measured_at": result.measured_at}, cls)
            for result in results
            for each in reporting.results_json([result])
        ]
        return sorted(
            found, key=lambda f: [*(f.status is not s for s in _WORST_FIRST), not f.tolerated]
        )


class Dimension(Struct, frozen=True):
    """Its score, and how many of its checks stand each way."""

    name: str
    score: int
    passing: int
    tolerated: int
    failing: int
    no_data: int
    learning: int
    building: int
    error: int
    not_run: int


class Score(Struct, frozen=True):
    table: str
    score: Annotated[int | None, Meta(description="0 to 100. Null while nothing can be judged.")]
    dimensions: list[Dimension]
    not_covered: Annotated[list[str], Meta(description="The dimensions that it has no check of.")]

    @classmethod
    def of(cls, quality: Quality) -> Self:
        return convert(quality.as_json(), cls)


class Brief(Struct, frozen=True):
    """An incident in a few words, or a rerun that someone asked for."""

    id: int
    table: str
    state: model.State
    severity: Severity
    opened_at: datetime
    closed_at: datetime | None
    problem: str | None
    cause: str | None
    plan: str | None
    awaiting: Annotated[tuple[str, ...], Meta(description="Who is asked to approve, in Slack.")]

    @classmethod
    def of(cls, incident: model.Incident) -> Self:
        lead, diagnosis, waiting = incident.lead, incident.diagnosis, incident.waiting
        wished = incident.wish.summary if incident.wish else None
        return cls(
            id=incident.id,
            table=incident.subject,
            state=incident.state,
            severity=incident.attention.severity,
            opened_at=incident.opened_at,
            closed_at=incident.closed_at,
            problem=lead.result.message if lead else wished,
            cause=diagnosis.cause.summary if diagnosis else None,
            plan=incident.plan.summary if incident.plan else None,
            awaiting=waiting.awaited if waiting else (),
        )
