"""Open a modal within the three seconds that Slack allows, and fill it in by a job."""

import logging
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from connectors.slack import View
from core.errors import OutsideError
from handlers.buttons import Click
from handlers.desk import Desk
from handlers.home import MEMBERS_ONLY, card_url
from handlers.views import forms
from handlers.views import review as review_view
from handlers.views.layout import About
from incidents.answers.review import has_rejected, review
from incidents.directory import Refusal
from store import jobs

log = logging.getLogger(__name__)

ACTIONS = ("more", "review", "reject")
_FORMS = {"assign": forms.assign, "resolve": forms.resolve, "reject": forms.reason}
_NOT_REJECTED = "This plan is not yours to decide, or no longer waits for a decision."

# A trigger would expire in the jobs' queue, and the acknowledgement must not wait for Slack.
_openers = ThreadPoolExecutor(4, thread_name_prefix="modals")


class FillModal(Click, frozen=True):
    """It is in its click's lane, so it sees what came of the click."""

    view_id: str = ""


def open_soon(desk: Desk, click: Click, payload: Mapping[str, Any]) -> None:
    _openers.submit(_open, desk, click, payload).add_done_callback(Future.result)  # Logs a bug.


def fill(desk: Desk, job: FillModal) -> None:
    try:
        if view := _filled(desk, job):
            desk.slack.update_view(job.view_id, view)
    except OutsideError as error:  # They may have closed it, and can open it again.
        log.warning("A modal was not filled in. %s", error)


def _open(desk: Desk, click: Click, payload: Mapping[str, Any]) -> None:
    form, within = _FORMS.get(click.given or click.action), payload.get("view") or {}
    try:
        if not desk.is_insider(click.team):
            if click.action != "reject":  # That is refused by its job.
                desk.slack.open_view(payload["trigger_id"], forms.notice("Headwater", MEMBERS_ONLY))
            return
        about = About(click.request_id, click.channel)
        view = form(about) if form else forms.notice("Review", "Loading…")
        if within.get("type") == "modal":
            desk.slack.update_view(view_id := within["id"], view)
        else:
            view_id = desk.slack.open_view(payload["trigger_id"], view)
        if form in (None, forms.reason):
            job = FillModal(
                click.action,
                about.token,
                click.user,
                click.team,
                "",
                about.channel,
                view_id=view_id,
            )
            with desk.context.store.write() as tx:
                jobs.enqueue(tx, job)
    except OutsideError as error:
        log.warning("A modal was not opened. %s", error)


def _filled(desk: Desk, job: FillModal) -> View | None:
    if job.action == "reject":
        stands = has_rejected(desk.context, job.request_id, job.user)
        return None if stands else forms.notice("Nothing was rejected", _NOT_REJECTED)
    try:
        found = review(desk.context, int(job.request_id), job.user, desk.directory)
    except Refusal as refusal:
        return forms.notice("Review", str(refusal))
    return review_view.render(found, card_url(desk, found.incident), job.channel, desk.mention)
