"""Where an incident stands, in the few words at the foot of its card."""

from collections.abc import Sequence

from connectors.orchestrators.base import Run, RunState
from core.clock import format_moment
from core.wording import quote
from handlers.cards.markup import (
    Mention,
    link,
    listed,
    markup,
    people,
)
from incidents import events
from incidents.acceptance import WORDING
from incidents.events import Event, Hold
from incidents.model import Incident, State
from incidents.steps import RerunStep

_HELD = {
    Hold.APPROVAL: "a later step is not",
    Hold.STOP: "held since Headwater is stopped",
    Hold.FREEZE: "held for the freeze's approval",
    Hold.SECOND: "held for a second approval",
    Hold.QUEUE: "waiting its turn",
}


def progress(incident: Incident, history: Sequence[Event], mention: Mention) -> str:
    if request := incident.waiting:
        each_step = dict.fromkeys(
            people(request.yet_to_sign(step.approvers), mention, last="or") for step in request.left
        )
        approvers = listed(each_step, most=5)
        return markup("waiting for ", approvers, " · expires ", format_moment(request.expires_at))
    if incident.state is State.VERIFYING:
        return "waiting for the usage views" if incident.is_about_credits else "checking the data"
    for event in reversed(history):
        if incident.wish and isinstance(event, events.StillWrong):
            return "it ran, but the checks do not pass"
        if incident.is_about_credits and isinstance(event, events.StillWrong):
            return "the revert did not bring the credits down"
        if said := _after(event, mention):
            return said
    return "observing only, so nothing runs from here" if incident.plan else ""


def _after(event: Event, mention: Mention) -> str | None:
    match event:
        case events.Approved(by=by):
            return markup("approved by ", mention(by)) if by else "acting without being asked"
        case events.RunHeld(hold=hold):
            return f"approved · {_HELD[hold]}"
        case events.UndoAsked() | events.UndoStarted():
            return "being undone"
        case events.UndoEnded(has_worked=has_worked, is_last=is_last) if is_last or not has_worked:
            return "undone" if has_worked else "the undo did not come off"
        case events.Rejected(by=by):
            return markup("rejected by ", mention(by))
        case events.Expired(escalated_to=others):
            onward = markup(" · escalated to ", people(others, mention)) if others else ""
            return markup("the request expired", onward)
        case events.Withdrawn():
            return "the request was withdrawn"
        case events.RunAwaited(step=step):
            return f"approved · waiting for another run of {quote(step.job)} to end"
        case events.RunStarted(step=step, run=run):
            return markup(f"{quote(step.job)} is ", link(run.url, "running"))
        case events.RunOverdue(step=step):
            return f"{quote(step.job)} is past its deadline"
        case events.RunNotStarted(step=stopped):
            is_a_rerun = isinstance(stopped, RerunStep)
            return "the rerun was not started" if is_a_rerun else "the plan has stopped"
        case events.StepAsked(step=asked, number=number):
            whom = people(asked.approvers, mention, last="or")
            return markup(f"step {number + 1} waits for ", whom, ", in the thread")
        case events.StepScheduled(number=number, due=due):
            return f"step {number + 1} is due at {format_moment(due)}"
        case events.StepDone(number=number):
            return f"step {number + 1} is done"
        case events.Restarted(step=restart, is_lost=is_lost):
            return f"{quote(restart.connector)} {'may be' if is_lost else 'is'} restarting"
        case events.RunEnded(step=step, run=Run(state=RunState.FAILED)):
            return f"the rerun of {quote(step.job)} failed"
        case events.StillWrong():
            return "the rerun did not mend the data"
        case events.Verified():
            return "the receipt is in the thread"
        case events.Recovered(continues_in=[heir, *_]):
            return f"what still fails goes on as incident {heir}"
        case events.Recovered(after_run=after_run):
            return "the data is right again" if after_run else "Headwater reran nothing"
        case events.Merged(into=into):
            return f"see incident {into}"
        case events.Closed(by=by):
            return markup("closed by ", mention(by)) if by else "no longer watched"
        case events.Excused(kind=kind, by=by, closes=True, on_host=on_host):
            who = f"{quote(by)}, on the host" if on_host else mention(by)
            return markup(f"accepted as {WORDING[kind]} · by ", who)
    return None
