"""The card's thread: one reply for each event that a person would want to know of."""

from collections.abc import Sequence
from functools import partial

from checks.past import Accepted
from checks.results import CREDITS, Result
from connectors.orchestrators.base import RunState
from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import quote, series
from handlers.cards import attention, authority, chore, evidence, receipt, steps, wish
from handlers.cards.markup import (
    Markup,
    Mention,
    addressing,
    asker,
    bold,
    compose,
    lines,
    link,
    markup,
    paragraph,
    people,
    say,
)
from handlers.cards.plan import covering
from incidents import events, receipts, undoing
from incidents.acceptance import WORDING
from incidents.authority.levels import Autonomy
from incidents.model import Mandate
from incidents.steps import RerunStep
from incidents.stored.history import Happening

_FROM_NOW_ON = {
    Accepted.ONE_OFF: "It is not learned from, so the same again will alert.",
    Accepted.NEW_NORMAL: "From now on, changes are measured from here.",
}


def replies(incident: int, history: Sequence[Happening], mention: Mention) -> list[Message]:
    """What to say of the last event in `history`."""
    first, last = history[0].event, history[-1].event
    if isinstance(first, events.Wished):
        cards = chore if first.wish.chore else wish
        if own := cards.reply(last, first.wish, mention):
            return [own]
    match last:
        case events.Diagnosed(cause=cause):
            return evidence.of_cause(cause)
        case events.Drafted() as drafted:
            return evidence.of_change(drafted)
    reply = _reply(incident, history, mention) or attention.reply(history[-1].event, mention)
    return [reply] if reply else []


def _reply(incident: int, history: Sequence[Happening], mention: Mention) -> Message | None:
    calling = partial(addressing, mention=mention)

    match history[-1].event:
        case events.Spread(results=results, tell=tell):
            return _with_results(
                markup(calling(tell), "Also failing, for the same cause:"), results
            )
        case events.Relapsed(result=result, tell=tell):
            return say(calling(tell), f"Failing again: {result.message}.")
        case events.Requested(
            plan=plan, expires_at=expires_at, with_card=False, by=by, is_unattended=False
        ):
            asks = markup(asker(by, mention), " asks again") if by else "Your approval is needed"
            return say(
                calling(
                    [
                        person
                        for person in plan.approvers
                        if not by or mention(person) != mention(by)
                    ]
                ),
                asks,
                f": {plan.summary}. Decide on the card by ",
                format_moment(expires_at),
                ".",
            )
        case events.Withdrawn(reason=reason):
            return say(f"The request is withdrawn, and its buttons no longer work. {reason}")
        case events.Expired(approvers=approvers, escalated_to=others):
            return say(
                calling(others),
                "Nobody decided in time, so the request has expired and nothing ran. ",
                people(approvers, mention, last="or"),
                " can press Ask again on the card.",
            )
        case events.Rejected(by=by, midway=midway):
            ran = "No further step is taken" if midway else "Nothing ran"
            return say("Rejected by ", mention(by), f". {ran}, and the incident stays open.")
        case events.Approved(mandate=Mandate() as mandate, plan=plan):
            return say(
                calling(plan.approvers if mandate.level is Autonomy.REVERSIBLE else ()),
                "Headwater acts without asking, ",
                authority.under(mandate, mention),
                f": {plan.summary}.",
            )
        case events.Countersigned(by=by, freeze=freeze):
            role = f" for {quote(freeze)}." if freeze else ", as one of the two who have to."
            return say("Approved by ", mention(by), role)
        case events.Demoted() as demoted:
            return authority.demoted(demoted, mention)
        case events.UndoAsked(by=by):
            return say(mention(by), " asked to undo this.")
        case events.UndoStarted(job=job, run=run):
            return say("Started ", link(run.url, "the undo"), f", {quote(job)}.")
        case events.UndoEnded() as undone:
            return authority.undo_ended(undone, undoing.next_try(history), mention)
        case events.RunHeld(reason=reason, tell=tell):
            return say(calling(tell), f"Not started yet. {reason}")
        case events.Approved(by=str(by), on_host=on_host, steps=own):
            where = ", from the command line on the host" if on_host else ""
            which = series([str(number + 1) for number in own])
            what = f"Step{'s' if own[1:] else ''} {which} approved" if own else "Approved"
            return say(f"{what} by ", mention(by), f"{where}.")
        case events.StepAsked() as asked:
            return steps.asked(asked, mention)
        case events.StepDone() as done:
            return steps.done(done, mention)
        case events.StepDoubted(reason=reason, tell=tell):
            return say(calling(tell), f"That does not show yet: {reason}. Headwater keeps looking.")
        case events.StepOverdue() as overdue:
            return steps.overdue(overdue, mention)
        case events.Restarted(step=restart, is_lost=True):
            return say(
                f"Headwater lost track of the restart of {quote(restart.connector)}, and does not "
                "repeat it. If its tasks still fail, restart them by hand."
            )
        case events.Restarted(step=restart):
            return say(f"Restarted the failed tasks of {quote(restart.connector)}.")
        case events.ErrandsAsked(errands=errands):
            return steps.errands(incident, errands, mention)
        case events.ErrandDone() as reported:
            return steps.reported(reported, mention)
        case events.Released() as released:
            return steps.released(released, mention)
        case events.RunAwaited(step=step, run=run):
            return say(
                f"{quote(step.job)} already has ",
                link(run.url, "a run in progress"),
                ". Headwater waits for it, and reruns only if the data is still wrong then.",
            )
        case events.RunNotStarted(step=RerunStep(job=job), reason=reason, tell=tell):
            return say(calling(tell), f"The rerun of {quote(job)} was not started. {reason}")
        case events.RunNotStarted(step=stopped, reason=reason, tell=tell):
            return say(calling(tell), f"The plan stops at this step: {stopped.summary}. {reason}")
        case events.RunStarted(step=step, run=run, interval=interval, shared_with=shared):
            started = markup("Started ", link(run.url, "a run"), f" of {step.what}")
            also = series([f"incident {id}" for id in shared], most=5)
            return say(started, covering(interval), ".", f" It serves {also} too." if also else "")
        case events.RunOverdue(step=step, run=run, paused=paused, escalated_to=others):
            why = (
                " The job is paused, so it cannot finish until someone unpauses it."
                if paused
                else ""
            )
            late = (
                f" of {quote(step.job)} is past its deadline of {format_duration(step.deadline)}."
            )
            return say(calling(others), link(run.url, "The run"), late, why)
        case events.RunEnded() as ended:
            return say(calling(ended.tell), _ending(ended))
        case events.Unverifiable(results=[result]) if result.check.kind == CREDITS:
            return say(f"{result.message}. The receipt follows once they do.")
        case events.StillWrong(results=[result], tell=tell) if result.check.kind == CREDITS:
            title = markup(calling(tell), "The change is live, but the credits are still up.")
            return _with_results(title, [result])
        case events.Unverifiable(results=results):
            return _with_results(
                "The data cannot be verified yet. Headwater keeps trying.", results
            )
        case events.StillWrong(results=results, green=green, tell=tell, stays_open=stays_open):
            finding = "The run was green, but the data" if green else "The data"
            then = ", so the incident stays open" if stays_open else " downstream"
            title = markup(calling(tell), f"{finding} is still wrong{then}.")
            return _with_results(title, results)
        case events.Verified():
            issued = receipts.receipt(history)
            return receipt.render(issued, mention) if issued else None
        case events.Recovered() as recovered:
            return _recovery(recovered, calling(recovered.tell))
        case events.Merged(into=into):
            return say(f"This has the same cause as incident {into}, and goes on there.")
        case events.Closed(by=by, reason=reason, tell=tell):
            if by is None:
                return say(calling(tell), f"Closed, since {reason}. The data was not verified.")
            return say("Closed by ", mention(by), f", with the data unverified: {quote(reason)}")
        case events.Excused(kind=kind, by=by, results=results) as excused if kind in _FROM_NOW_ON:
            rest = "" if excused.closes else " The incident stays open for what else fails."
            said = f" accepted this as {WORDING[kind]}. {_FROM_NOW_ON[kind]}{rest}"
            return _with_results(markup(mention(by), said), results)
    return None


def _ending(ended: events.RunEnded) -> Markup:
    job, run = quote(ended.step.job), ended.run
    if run is None:
        return markup(
            f"Headwater lost track of the run of {job}, and does not repeat it. Checking the data."
        )
    took = f" after {format_duration(run.duration)}" if run.duration is not None else ""
    if run.state is RunState.SUCCEEDED:
        return markup(link(run.url, "The run"), f" of {job} succeeded{took}.")
    detail = f" ({run.detail})" if run.detail else ""
    return markup(
        link(run.url, "The run"), f" of {job} failed{took}{detail}. The incident stays open."
    )


def _recovery(recovered: events.Recovered, calling: Markup) -> Message:
    right = "These checks pass again." if recovered.continues_in else "The data is right again."
    how = right if recovered.after_run else "Headwater reran nothing."
    heirs = series([f"incident {id}" for id in recovered.continues_in], most=5)
    rest = f" What still fails downstream goes on as {heirs}." if heirs else ""
    said = [message for failure in recovered.failures for message in failure.recovery]
    left = recovered.left_undone
    warning = "Broken rows may remain where no check looks. This was not done:\n"
    return compose(
        [
            paragraph(bold("Recovered."), f" {how}{rest}"),
            paragraph(lines(said, most=10)) if said else None,
            paragraph(calling, warning, lines(left, most=5)) if left else None,
        ]
    )


def _with_results(title: str, results: Sequence[Result]) -> Message:
    return _with_lines(title, [result.message for result in results])


def _with_lines(title: str, details: Sequence[str]) -> Message:
    return compose([paragraph(title), paragraph(lines(details, most=10)) if details else None])
