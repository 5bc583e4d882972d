"""What is asked of other owners beside the plan: to hold a report, or to mend their own end."""

from collections.abc import Sequence

from checks.results import Aspect
from core.wording import quote
from incidents import reach
from incidents.authority import autonomy
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import ErrandDone, ErrandsAsked, Released
from incidents.inquiry import Inquiry
from incidents.model import Diagnosis, Incident
from incidents.steps import Errand
from incidents.stored import history, records
from lineage.model import Node
from store.database import Transaction

_MOST_HOLDS = 8  # The card still mentions the owners of the rest.


def holds(inquiry: Inquiry, diagnosis: Diagnosis) -> list[Errand]:
    """Wrong figures must not go out. Late ones matter only where no repair can be in time."""
    failing, now = inquiry.incident.failing, inquiry.now
    live = [each for each in failing if each.aspect is not Aspect.WARNING]
    # A figure that is merely unusual may be true.
    sure = [each for each in live if diagnosis.cause.is_known or not each.result.verdict.chart]
    is_wrong = any(each.aspect is not Aspect.ARRIVAL for each in sure)
    due = {
        each.node: each.node.deadline.next(now) if each.node.deadline else None
        for each in reach.blast_radius(
            inquiry.context.watches, [f.result for f in sure], diagnosis.cause
        )
        if each.node.is_consumer and each.node.owners
    }
    ready = now + diagnosis.takes if diagnosis.takes else None
    held = [node for node, at in due.items() if is_wrong or (at and ready and at < ready)]
    held.sort(key=lambda node: (due[node] is None, due[node] or now))
    return [
        Errand(f"Hold {_held(node)} until the data is verified", node.owners, node.name)
        for node in held[:_MOST_HOLDS]
    ]


def _held(node: Node) -> str:
    """A model that is trained already can go on serving."""
    return f"{'the retraining of ' if node.kind == 'registered_model' else ''}{quote(node.name)}"


def ask(tx: Transaction, context: Context, incident: Incident, errands: Sequence[Errand]) -> None:
    """Each is asked once. Where Headwater only observes, it asks nothing of anyone."""
    if errands and context.domain(incident.domain).acts:
        past = [each.event for each in history.of(tx, incident.id)]
        asked: set[str] = set()
        for event in past:
            if isinstance(event, ErrandsAsked | Released):  # One that reopens needs its holds anew.
                keys = {each.key for each in event.errands}
                asked = asked - keys if isinstance(event, Released) else asked | keys
        new = tuple(each for each in errands if each.key not in asked)
        if new and not autonomy.is_quiet(past):
            history.record(tx, context, incident, ErrandsAsked(new))


def report(context: Context, token: str, user: str, directory: Directory) -> None:
    """An owner says that an errand is done. That may be after the incident has ended."""
    number, _, key = token.partition(" ")
    with context.store.read() as tx:
        incident = records.find(tx, int(number)) if number.isdecimal() else None
        errand = _asked(tx, incident).get(key) if incident else None
    if not (incident and errand):
        raise Refusal("Headwater no longer knows of this request.")
    allowed = (*errand.owners, *context.domain(incident.domain).approvers)
    if not directory.is_among(user, allowed):
        raise Refusal("Only its owner or an approver can say that this is done.", ask=allowed)
    with context.store.write() as tx:
        if any(each.errand.key == key for each in history.events(tx, incident.id, ErrandDone)):
            raise Refusal("This has been reported as done already.")
        history.record(tx, context, incident, ErrandDone(errand, user))


def release(
    tx: Transaction,
    context: Context,
    incident: Incident,
    *,
    is_verified: bool,
    heirs: Sequence[int] = (),
) -> None:
    """All but the consumers that its heirs still reach, or that another incident has on hold."""
    kept = {
        each.node.name for id in heirs for each in reach.of(context.watches, records.get(tx, id))
    }
    holds = [each for each in _asked(tx, incident).values() if each.holds]
    for other in records.all_open(tx) if holds else ():
        kept |= {each.holds for each in _asked(tx, other).values() if each.holds}
    if held := tuple(each for each in holds if each.holds not in kept):
        history.record(tx, context, incident, Released(held, is_verified))


def _asked(tx: Transaction, incident: Incident) -> dict[str, Errand]:
    askings = history.events(tx, incident.id, ErrandsAsked)
    return {errand.key: errand for asked in askings for errand in asked.errands}
