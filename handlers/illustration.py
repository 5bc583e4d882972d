"""Put the picture of an incident's trail into its evidence, once that is in the thread.

The reply goes out with a tree of text, so no upload delays it, and one that fails loses nothing.
"""

import logging
from datetime import datetime, timedelta
from typing import ClassVar
from zoneinfo import ZoneInfo

from connectors.slack import Message
from core.digests import digest
from core.errors import OutsideError
from handlers.cards import thread
from handlers.cards import trail as trail_card
from handlers.desk import Desk
from incidents import reach
from incidents.answers import trail as trails
from incidents.answers.trail import ImpactTrail
from incidents.stored import history, records
from store import jobs, messages
from store.database import Transaction
from store.jobs import Job, Later, Queue
from store.messages import Posting

log = logging.getLogger(__name__)

# Slack refuses to show a file until it has processed it, and does not say when that will be.
_PATIENCE = timedelta(seconds=20)
_PAUSE = timedelta(seconds=1)


class Illustrate(Job, frozen=True):
    """Edit the reply known as `key`, which tells of the ledger's entry `seq`."""

    queue: ClassVar[Queue] = Queue.NOTICES
    incident_id: int
    seq: int
    key: str

    @property
    def lane(self) -> str:
        return f"picture of incident {self.incident_id}"


def ask(desk: Desk, job: Illustrate, trail: ImpactTrail) -> None:
    with desk.context.store.write() as tx:
        if _outdated(tx, job, trail) and not jobs.is_waiting(tx, job):
            jobs.enqueue(tx, job)


def illustrate(desk: Desk, job: Illustrate) -> None:
    context = desk.context
    context.watches.lineage.recall(context.store)
    with context.store.read() as tx:
        incident = records.get(tx, job.incident_id)
        so_far = [each for each in history.of(tx, incident.id) if each.seq <= job.seq]
    way = trails.of(context.watches, incident, reach.of(context.watches, incident), tx.now)
    if way and incident.state.is_open:
        reply = thread.replies(incident.id, so_far, desk.mention)[0]
        _redraw(desk, job, reply, way, context.domain(incident.domain).timezone)


def _outdated(tx: Transaction, job: Illustrate, trail: ImpactTrail) -> Posting | None:
    """The reply, unless it already shows the way to these consumers."""
    posting = messages.get(tx, job.key)
    return posting if posting and posting.fingerprint != digest(trail.consumers) else None


def _redraw(
    desk: Desk, job: Illustrate, reply: Message, trail: ImpactTrail, zone: ZoneInfo
) -> None:
    store, version = desk.context.store, digest(trail.consumers)
    with store.read() as tx:
        posting = _outdated(tx, job, trail)
    if not (posting and posting.ts):
        return
    as_text, alt_text = (
        trail_card.with_tree(reply, trail, tx.now),
        trail_card.alt_text(trail, tx.now),
    )
    try:
        file = _uploaded(desk, f"picture {version} in {job.key}", posting, trail, alt_text, zone)
        as_picture = file.ts and trail_card.with_picture(reply, alt_text, file.ts)
        is_shown = as_picture and _show(desk, posting, as_picture, file.attempted_at)
        if not is_shown and posting.fingerprint != digest(as_text):
            desk.slack.update(posting.channel, posting.ts, as_text)
    except OutsideError as error:
        log.warning("An incident's path stays as it was. %s", error)
        if error.fault.passes:
            return  # The incident's next notice tries again.
    with store.write() as tx:
        messages.confirm(tx, posting, posting.ts, version)


def _uploaded(
    desk: Desk, key: str, reply: Posting, trail: ImpactTrail, alt_text: str, zone: ZoneInfo
) -> Posting:
    """Its `ts` is the file's id. A lost upload cannot be looked for, so none is tried twice."""
    scopes = desk.slack.identity.scopes
    with desk.context.store.write() as tx:
        if earlier := messages.get(tx, key):
            return earlier
        attempt = messages.attempt(tx, key, reply.channel)
    if scopes is not None and "files:write" not in scopes:
        return attempt

    from handlers.cards import picture

    try:
        file = desk.slack.upload("path.png", picture.draw(trail, tx.now, zone), alt_text)
    except OutsideError as error:
        log.warning("An incident's path is shown as text, since its upload failed. %s", error)
        return attempt
    with desk.context.store.write() as tx:
        return messages.confirm(tx, attempt, file, None)


def _show(desk: Desk, reply: Posting, message: Message, uploaded_at: datetime) -> bool:
    if desk.slack.update_whole(reply.channel, reply.ts or "", message):
        return True
    if desk.context.store.clock() < uploaded_at + _PATIENCE:
        raise Later(_PAUSE)
    return False
