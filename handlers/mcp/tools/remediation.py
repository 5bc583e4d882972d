"""The one tool that asks for a change. All it can do is put a card before a person."""

from datetime import timedelta
from typing import Annotated

from msgspec import Meta

from core import periods
from core.wording import quote
from handlers.mcp.tool import Answer, Call, Effect, Question, Tool, text
from handlers.mcp.tools.shapes import Brief
from incidents import wishes
from incidents.directory import Refusal
from incidents.stored import records
from incidents.wishes import Filing
from store.database import Transaction

_MARK = " over MCP"  # With it no caller's name is a Slack id, so it is only ever shown as text.
_MOST_AN_HOUR = 5  # In one domain, from all callers. An agent in a loop must not bury a channel.
_INTERVAL = f"For a backfill, in the domain's time zone: {periods.EXAMPLES}."
_MEANINGS = {
    Filing.NEW: "The approvers are asked in Slack.",
    Filing.SAME: "This was asked for already, so there is no second card.",
    Filing.INCIDENT: "Nothing was filed: the table has an open incident, which goes first.",
    Filing.RAISED_AGAIN: "The table has an open incident. Its plan is put to the approvers again.",
}


class Proposal(Question, frozen=True):
    table: Annotated[str, text("A watched table, or the job that builds it.")]
    reason: Annotated[str, text("Why, in a sentence. The approver reads it on the card.")]
    interval: Annotated[str, text(_INTERVAL)] | None = None


class Proposed(Answer, frozen=True):
    outcome: Filing
    message: str
    request: Annotated[Brief, Meta(description="Follow it by its `id`, in get_incident_history.")]


def remediate(call: Call, asked: Proposal) -> Proposed:
    """Propose a rerun or a backfill of a table, as `/headwater rerun` does. This runs nothing.

    The running bot posts a card in Slack, and only a named approver's click there starts the job,
    at every autonomy level. If the table has an open incident, that incident's plan stands in for
    the proposal. Few proposals are taken in an hour, so do not call again to hurry one.
    """
    context = call.context

    def allow(tx: Transaction, domain: str) -> None:
        an_hour_ago = tx.now - timedelta(hours=1)
        askers = records.askers(tx, domain, an_hour_ago + context.domain(domain).approval_expires)
        if sum(each.endswith(_MARK) for each in askers) >= _MOST_AN_HOUR:
            raise Refusal(
                f"{quote(domain)} has had {_MOST_AN_HOUR} proposals over MCP within an hour, and "
                "takes no more for now. A person can still ask, with `/headwater rerun`."
            )

    filed = wishes.ask(
        context,
        asked.table,
        call.caller + _MARK,
        when=asked.interval or "",
        reason=asked.reason,
        allow=allow,
    )
    return Proposed(filed.how, _MEANINGS[filed.how], Brief.of(filed.incident))


TOOLS = (Tool(remediate, "Propose a rerun to a person", Effect.PROPOSES),)
