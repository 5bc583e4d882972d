"""The tools about incidents."""

from datetime import datetime
from typing import Annotated, Self

from msgspec import Meta, Struct, convert

from core.errors import Mistake
from handlers.mcp.tool import Answer, Call, Question, Tool
from handlers.mcp.tools.shapes import Brief, Finding, TableName
from incidents import receipts
from incidents.answers import questions, reporting
from incidents.model import Evidence, Incident
from incidents.stored import records
from incidents.stored.history import Happening

Number = Annotated[int, Meta(ge=1, description="An incident's `id`.")]


class OfIncident(Question, frozen=True):
    table: TableName | None = None
    incident: Number | None = None

    def __post_init__(self) -> None:
        if self.table and self.incident:
            raise Mistake("Give `table` or `incident`, and not both")


class Cause(Struct, frozen=True):
    kind: Annotated[str, Meta(description="Such as `key_renamed` or `run_failed`; or `unknown`.")]
    table: Annotated[str | None, Meta(description="Where the fault starts.")]
    summary: str
    evidence: list[Evidence]
    ruled_out: list[str]
    unchecked: list[str]


class Step(Struct, frozen=True):
    kind: str
    summary: str
    diff: Annotated[str | None, Meta(description="Unified, and relative to the dbt project.")]
    statement: Annotated[str | None, Meta(description="For its owner to run.")]
    approvers: list[str]
    advisory: bool


class Proof(Struct, frozen=True):
    """What the patched SQL gave on the broken rows, beside what the table holds."""

    summary: str
    before: float | None
    after: float | None
    rows_before: int
    rows_after: int


class Plan(Struct, frozen=True):
    steps: list[Step]
    proof: Proof | None
    unproven: str | None
    notes: list[str]


class Diagnosis(Struct, frozen=True):
    incident: Brief
    part: Annotated[
        questions.Part | None,
        Meta(
            description="Of the table asked about. `reached`: it only reads what fails. "
            "`credits`: it only costs more to build."
        ),
    ]
    failures: list[Finding]
    cause: Cause | None
    plan: Plan | None
    advice: str | None
    blast_radius: Annotated[list[str], Meta(description="The ids of what it reaches now.")]


class Diagnoses(Answer, frozen=True):
    incidents: list[Diagnosis]
    troubles: Annotated[
        tuple[str, ...], Meta(description="Why the table cannot be checked, if it cannot.")
    ] = ()
    last: Annotated[Brief | None, Meta(description="The table's latest that has ended.")] = None


def diagnose_incident(call: Call, asked: OfIncident) -> Diagnoses:
    """Tell why data is wrong: the cause, evidence with SQL to rerun, and the plan with its diff.

    Give an `incident`; or a `table`, for the open incidents that it fails in or is reached by; or
    neither, for all that are open. It reads what was recorded, and runs no query. No incident
    means only that no check has failed: monitor_metrics says what was checked, and when.
    """
    context = call.context

    def told(incident: Incident, part: questions.Part | None = None) -> Diagnosis:
        failures = Finding.each(each.result for each in incident.failing or incident.failures)
        own = {"incident": Brief.of(incident), "part": part, "failures": failures}
        return convert(reporting.incident_json(context.watches, incident) | own, Diagnosis)

    if asked.table:
        why = questions.why(context, asked.table)
        troubles = tuple(each.message for each in why.troubles)
        last = Brief.of(why.last) if why.last else None
        return Diagnoses([told(each, part) for part, each in why.open], troubles, last)
    context.watches.lineage.recall(context.store)
    if asked.incident:
        return Diagnoses([told(questions.account(context, asked.incident).incident)])
    with context.store.read() as tx:
        incidents = records.all_open(tx)
    return Diagnoses([*map(told, incidents)])


class OfHistory(OfIncident, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=100, description="Of incidents.")] = 20


class Event(Struct, frozen=True):
    at: datetime
    event: Annotated[str, Meta(description="Such as `Opened`, `Approved` or `RunEnded`.")]
    by: str | None
    reason: str | None

    @classmethod
    def of(cls, happening: Happening) -> Self:
        event = happening.event
        by, reason = (getattr(event, name, None) for name in ("by", "reason"))
        return cls(happening.at, type(event).__name__, by, reason)


class Receipt(Struct, frozen=True):
    approved_by: Annotated[list[str], Meta(description="Empty if it ran under a mandate.")]
    plan: str
    runs: Annotated[list[str], Meta(description="Links to them.")]
    pull_request: str | None
    before: list[Finding]
    after: list[Finding]
    more_passed: Annotated[int, Meta(description="Checks that passed too, and are not in `after`.")]
    elapsed_seconds: float
    ledger_hash: str

    @classmethod
    def of(cls, receipt: receipts.Receipt) -> Self:
        verified = receipt.verified
        signed = [each.by for each, _ in receipt.approvals if each.by]
        signed += [each.by for each, _ in receipt.countersigned]
        mended = (result for failure in verified.failures for result in failure.mended)
        return cls(
            approved_by=list(dict.fromkeys(signed)),
            plan=receipt.approval.plan.summary,
            runs=[each.run.url for each in receipt.runs if each.run and each.run.url],
            pull_request=receipt.pull_request,
            before=Finding.each(failure.result for failure in verified.failures),
            after=Finding.each([*mended, *verified.backfilled, *verified.others]),
            more_passed=sum(verified.more_passed.values()),
            elapsed_seconds=receipt.elapsed.total_seconds(),
            ledger_hash=receipt.entry.hash,
        )


class History(Answer, frozen=True):
    incidents: list[Brief]
    has_earlier: Annotated[bool, Meta(description="Whether `limit` left any out.")] = False
    events: Annotated[tuple[Event, ...], Meta(description="Of one incident, newest first.")] = ()
    receipt: Annotated[Receipt | None, Meta(description="Of one that was verified.")] = None


def get_incident_history(call: Call, asked: OfHistory) -> History:
    """List incidents and requested reruns, open or not, newest first: a `table`'s, or all.

    With `incident`, tell that one's events from the ledger, and its receipt once the data has
    been verified. Use that to follow what remediate filed.
    """
    if asked.incident:
        account = questions.account(call.context, asked.incident)
        events = tuple(map(Event.of, reversed(account.history)))
        receipt = Receipt.of(account.receipt) if account.receipt else None
        return History([Brief.of(account.incident)], events=events, receipt=receipt)
    found = questions.past(call.context, asked.table, most=asked.limit + 1)
    return History([*map(Brief.of, found[: asked.limit])], len(found) > asked.limit)


TOOLS = (
    Tool(diagnose_incident, "Diagnose an incident"),
    Tool(get_incident_history, "Incident history"),
)
