"""Sweep an inspector: open a chore for each new finding, and end those that are found no more."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from checks.results import Result, Status, Verdict
from checks.watches import InspectionWatch
from core.errors import Mistake, OutsideError
from core.wording import count
from incidents import closing
from incidents.attention import mutes
from incidents.chores import filing
from incidents.chores.topic import Finding, Inspector
from incidents.context import Context
from incidents.events import Closed, Recovered
from incidents.model import Incident, State
from incidents.stored import history, records
from store.database import Transaction

_MOST_OPEN = 5  # Of one inspector. A first look can find hundreds, and the channel is for alarms.
_LEFT_ALONE = timedelta(days=90)  # After a person's no, unless the plan is another.


def inspect(context: Context, watch: InspectionWatch) -> Result:
    """A finding is no failure: the check passes whenever the inspector could look."""
    inspector, [check], began = context.topics[watch.name], watch.checks, context.store.clock()
    assert isinstance(inspector, Inspector), "only those are watched"
    return Result(check, _verdict(context, inspector, began), began, watch.fingerprint)


def _verdict(context: Context, inspector: Inspector, began: datetime) -> Verdict:
    own = f"inspection {inspector.name}"
    try:
        inspection = inspector.inspect(context)
    except OutsideError as error:
        is_shared = error.hides_all and error.system
        alike = f"inspections: {error}"  # Those that read the same thing get one notice.
        return Verdict.of_error(error, f"warehouse {error.system}" if is_shared else alike)
    except Mistake as mistake:
        return Verdict(Status.ERROR, str(mistake), trouble=own)
    with context.store.write() as tx:
        later = review(tx, context, inspector.name, inspection.findings, began)
    rest = f"; {count(later, 'request')} will be made later" if later else ""
    return Verdict(Status.PASS, inspection.summary + rest, len(inspection.findings))


def review(
    tx: Transaction, context: Context, topic: str, findings: Sequence[Finding], began: datetime
) -> int:
    """Take in all that one look has found. Returns how many have to wait for a card."""
    found = {each.chore.key: each for each in findings}
    latest = {each.chore.key: each for each in records.chores(tx, topic) if each.chore}
    room = _MOST_OPEN
    for key, incident in latest.items():
        if incident.state is State.OPEN and key not in found:
            closing.end(tx, context, incident, State.RECOVERED, Recovered((), after_run=False))
        elif incident.state is State.OPEN:
            filing.revise(tx, context, incident, found[key])
            room -= 1
    new = [each for key, each in found.items() if _is_new(tx, each, latest.get(key), began)]
    if topic in mutes.muted(tx, context.watches):
        room = 0
    for each in new[: max(room, 0)]:
        filing.file(tx, context, each)
    return len(new[max(room, 0) :])


def _is_new(tx: Transaction, finding: Finding, last: Incident | None, began: datetime) -> bool:
    if last is None:
        return True
    if last.closed_at is None or last.closed_at > began:  # It may have been done since the look.
        return False
    plan = finding.diagnosis.plan
    is_same = (plan and plan.hash) == (last.plan and last.plan.hash)
    return not (is_same and began - last.closed_at < _LEFT_ALONE and _was_declined(tx, last))


def _was_declined(tx: Transaction, chore: Incident) -> bool:
    """One that was closed because the configuration lacked its topic has had no answer."""
    closings = history.events(tx, chore.id, Closed)
    return chore.state is State.CLOSED and all(each.by is not None for each in closings)
