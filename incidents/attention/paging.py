"""A mention wakes nobody, so a severe incident also keeps an alert open in PagerDuty.

A job compares the alert that is wanted with what was last sent, so it may be late, or repeat.
"""

import logging
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import attrgetter
from typing import ClassVar

from connectors.orchestrators.base import Run, RunState
from connectors.pagerduty import Action, Payload, Service
from core.errors import OutsideError
from incidents import events
from incidents.attention import responses
from incidents.authority import autonomy
from incidents.context import Context
from incidents.directory import AsWritten, Refusal
from incidents.events import Event
from incidents.model import Incident
from incidents.notices import Page
from incidents.stored import history, records
from store import alerts, jobs
from store.alerts import Alert
from store.database import Transaction
from store.jobs import Job, Later, Queue

log = logging.getLogger(__name__)

_BETWEEN_LOOKS = timedelta(minutes=1)  # Well inside the ten that a critical reminder waits.


class AwaitAcknowledgement(Job, frozen=True):
    """Of one that is made in PagerDuty, so that the calls in Slack stop too."""

    queue: ClassVar[Queue] = Queue.PAGES
    incident_id: int
    dedup_key: str


@dataclass(frozen=True)
class _Wanted:
    incidents: Sequence[Incident]
    """Those that are open and severe enough, the worst first."""
    call: int | None
    """As an alert's. None while it is answered, or needs nobody."""

    @property
    def domain(self) -> str:
        return self.incidents[0].domain

    def outdates(self, alert: Alert) -> bool:
        """An acknowledged alert never rings again, so a new call takes a new one."""
        if not self.incidents or self.domain != alert.domain:
            return True
        was_answered = alert.sent == Action.ACKNOWLEDGE
        return self.call is not None and (was_answered or self.call > alert.call)


def page(context: Context, describe: Callable[[Sequence[Incident]], Payload], job: Page) -> None:
    with context.store.read() as tx:
        alert = alerts.get(tx, job.incident_id)
        wanted = _wanted(tx, context, _sharing(tx, job.incident_id), alert)
        now_in = records.get(tx, job.incident_id).domain
    if alert and wanted.outdates(alert):
        # A domain that is gone has most likely been renamed.
        if pager := context.domain(alert.domain).pagerduty or context.domain(now_in).pagerduty:
            _send(pager, Action.RESOLVE, alert)
        with context.store.write() as tx:
            alerts.forget(tx, alert)
        alert = None
    if not (wanted.incidents and (pager := context.domain(wanted.domain).pagerduty)):
        return
    if wanted.call is None:
        if alert and alert.sent != Action.ACKNOWLEDGE:
            _send(pager, Action.ACKNOWLEDGE, alert)
            _save(context, replace(alert, sent=Action.ACKNOWLEDGE))
    elif not (alert and alert.sent):
        # Random, so that it names no alert of another store, or from before this one was reset.
        key = f"headwater-{job.incident_id}-{secrets.token_hex(8)}"
        alert = alert or _save(context, Alert(job.incident_id, key, wanted.domain, wanted.call))
        _trigger(context, pager, alert, describe(wanted.incidents), wanted.incidents[0])


def await_acknowledgement(context: Context, job: AwaitAcknowledgement) -> None:
    with context.store.read() as tx:
        alert, sharing = alerts.get(tx, job.incident_id), _sharing(tx, job.incident_id)
    if not alert or (alert.dedup_key, alert.sent) != (job.dedup_key, Action.TRIGGER):
        return None
    pager = context.domain(alert.domain).pagerduty
    if not (pager and pager.token):
        return None
    try:
        email = pager.acknowledger(alert.dedup_key)
    except OutsideError as error:
        if error.fault.passes:
            raise
        return log.warning("An acknowledgement in PagerDuty will go unnoticed. %s", error)
    if not email:
        raise Later(_BETWEEN_LOOKS)
    with suppress(Refusal):  # They had it already, or it has ended.
        responses.acknowledge(context, " ".join(str(e.id) for e in sharing), email, AsWritten())


def _sharing(tx: Transaction, incident_id: int) -> list[Incident]:
    """Those that its alert is for: none, once it has joined the outage of another."""
    incident = records.get(tx, incident_id)
    return records.in_outage(tx, incident_id) if incident.outage else [incident]


def _wanted(
    tx: Transaction, context: Context, sharing: Sequence[Incident], alert: Alert | None
) -> _Wanted:
    """An answer on any card is for all of them. It outlasts its incident, but not the alert."""
    severe = [e for e in sharing if _is_severe(context, e) and (alert or e.state.is_open)]
    answered, calls, is_needed = 0, [], False
    for incident in severe:
        past = history.of(tx, incident.id)
        answered = max([answered, *(each.seq for each in past if _is_answer(each.event))])
        if incident.state.is_open and not autonomy.is_quiet([each.event for each in past]):
            is_needed = True
            calls += [each.seq for each in past if _is_call(each.event, incident)]
    call = min((seq for seq in calls if seq > answered), default=None) if answered else 0
    still_open = [each for each in severe if each.state.is_open]
    still_open.sort(key=attrgetter("attention.severity.rank"), reverse=True)
    return _Wanted(still_open, call if is_needed else None)


def _is_severe(context: Context, incident: Incident) -> bool:
    domain = context.domain(incident.domain)
    if context.shadow or not (domain.posts and domain.pagerduty and incident.failures):
        return False
    attention = incident.attention
    is_enough = attention.severity.rank >= domain.pagerduty.severity.rank
    return attention.is_weighed and is_enough and not incident.is_about_credits


def _is_answer(event: Event) -> bool:
    match event:
        case events.Approved(by=by):
            return by is not None
        case events.Acknowledged() | events.Snoozed() | events.Rejected() | events.Countersigned():
            return True
    return False


def _is_call(event: Event, incident: Incident) -> bool:
    """Whether it makes an earlier answer void. While a repair goes on, nothing does."""
    if incident.state.is_held:
        return False
    match event:
        case events.Reopened():
            return not incident.attention.snoozed_until
        case (
            events.Woke()
            | events.Unsnoozed()
            | events.Worsened()
            | events.RunEnded(run=Run(state=RunState.FAILED))
            | events.RunNotStarted()
            | events.RunOverdue()
            | events.StepOverdue()
            | events.StillWrong(stays_open=True)
        ):
            return True
    return False


def _trigger(
    context: Context, pager: Service, alert: Alert, payload: Payload, incident: Incident
) -> None:
    """A refused one is tried again at the incident's next change, since the key may be mended."""
    refusal = _send(pager, Action.TRIGGER, alert, payload)
    with context.store.write() as tx:
        if not refusal:
            alerts.save(tx, replace(alert, sent=Action.TRIGGER))
            if pager.token:
                job = AwaitAcknowledgement(alert.incident_id, alert.dedup_key)
                jobs.enqueue(tx, job, at=tx.now + _BETWEEN_LOOKS)
        elif not alert.is_refused:
            alerts.save(tx, replace(alert, is_refused=True))
            domain = context.domain(incident.domain)
            event = events.PageRefused(refusal, domain.on_call or domain.approvers)
            history.record(tx, context, incident, event)


def _send(
    pager: Service, action: Action, alert: Alert, payload: Payload | None = None
) -> str | None:
    """Returns why it was refused for good. Any other failure is the job's, which comes back."""
    try:
        pager.send(action, alert.dedup_key, payload)
    except OutsideError as error:
        if error.fault.passes:
            raise
        log.warning("Could not %s the alert of incident %d. %s", action, alert.incident_id, error)
        return str(error)
    return None


def _save(context: Context, alert: Alert) -> Alert:
    with context.store.write() as tx:
        alerts.save(tx, alert)
    return alert
