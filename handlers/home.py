"""Publish a person's Home tab: when they open it, and after whatever they do there."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from core.errors import OutsideError
from handlers.cards.markup import Markup, paragraph
from handlers.desk import Desk
from handlers.views import home, layout
from incidents.answers.agenda import agenda
from incidents.model import Incident
from store.jobs import Job, Queue

log = logging.getLogger(__name__)

MEMBERS_ONLY = "Headwater answers only members of its own workspace."


class ShowHome(Job, frozen=True):
    queue: ClassVar[Queue] = Queue.DECISIONS  # Someone is waiting, so not behind a storm of cards.
    user: str
    team: str
    notice: str | None = None
    """In Slack's markup."""

    @property
    def lane(self) -> str:
        """So that an older state is never published over a newer one."""
        return f"home of {self.user}"

    @classmethod
    def of(cls, payload: Mapping[str, Any]) -> "ShowHome":
        return cls(payload["event"]["user"], payload.get("team_id") or "")


def show(desk: Desk, job: ShowHome) -> None:
    if desk.is_insider(job.team):
        mine, notice = agenda(desk.context, job.user, desk.directory), Markup(job.notice or "")
        view = home.render(mine, notice, partial(card_url, desk), desk.mention)
    else:
        view = layout.home([paragraph(MEMBERS_ONLY)])
    try:
        desk.slack.publish_home(job.user, view)
    except OutsideError as error:
        if error.fault.passes:
            raise  # Or the tab would go on offering what has been decided.
        log.warning("A Home tab was not published. %s", error)


def card_url(desk: Desk, incident: Incident) -> str | None:
    card = desk.outbox.posting(f"incident {incident.id}")
    if not (card and card.ts):
        return None
    summary = desk.outbox.posting(f"outage {incident.storm}") if incident.storm else None
    return desk.slack.permalink(card.channel, card.ts, summary.ts if summary else None)
