"""Who has an incident and who is being called: on its card, and in its thread."""

from collections.abc import Sequence
from functools import partial

from connectors.slack import Message
from core.clock import format_moment
from core.wording import quote
from handlers.cards.markup import (
    Markup,
    Mention,
    Paragraph,
    addressing,
    footnote,
    markup,
    people,
    say,
)
from incidents import events
from incidents.events import Event
from incidents.model import Attention


def line(attention: Attention, called: Sequence[str], mention: Mention) -> Paragraph | None:
    parts = [
        holding(attention, mention)
        or (markup("calling ", people(called, mention)) if called else ""),
        f"snoozed until {format_moment(until)}" if (until := attention.snoozed_until) else "",
        "it comes and goes" if attention.is_flapping else "",
    ]
    return footnote(*parts) if any(parts) else None


def holding(attention: Attention, mention: Mention) -> Markup:
    if not attention.holder:
        return Markup()
    holder = mention(attention.holder)
    return (
        markup(holder, " has it") if attention.is_acknowledged else markup("assigned to ", holder)
    )


def reply(event: Event, mention: Mention) -> Message | None:
    """An acknowledgement gets none. The card shows it, and it should wake nobody."""
    calling = partial(addressing, mention=mention)

    match event:
        case events.Assigned(by=by, to=to):
            return say(mention(to), " ", mention(by), " assigned this to you.")
        case events.Snoozed(by=by, until=until, misses=misses):
            late = (
                f" That is after {format_moment(misses)}, the time to approve by." if misses else ""
            )
            return say("Snoozed by ", mention(by), f" until {format_moment(until)}.{late}")
        case events.Woke(is_wider=is_wider, tell=tell):
            why = "Another check fails, so the snooze is over" if is_wider else "The snooze is over"
            return say(calling(tell), f"{why}, and this is still open.")
        case events.Worsened(severity=severity, stakes=stakes, tell=tell):
            why = "it reaches more than it did"
            if severity is not stakes.least and stakes.due:
                why = f"{quote(stakes.consumer)} is due {format_moment(stakes.due)}"
            return say(calling(tell), f"This is now {severity}: {why}.")
        case events.Reminded():
            return say(calling(event.tell), _reminder(event, mention))
        case events.Reopened(result=result, tell=tell):
            then = "This stays open until it has settled."
            return say(calling(tell), f"Failing again: {result.message}. {then}")
        case events.PageRefused(reason=reason, tell=tell):
            return say(calling(tell), f"Nobody was paged. {reason}")
        case events.ReasonGiven(by=by, reason=reason):
            return say(mention(by), f" rejected it because: {quote(reason)}")
    return None


def _reminder(event: events.Reminded, mention: Mention) -> Markup:
    state = "Nobody has acknowledged this."
    if event.holder:
        state = "The plan is still undecided."
    others = [person for person in event.approvers if person not in event.tell]
    by = f" by {format_moment(event.approve_by)}" if event.approve_by else ""
    whose = (
        markup(" from ", people(others, mention, last="or")) if others == [*event.approvers] else ""
    )
    needs = markup(" It needs an approval", whose, by, ".") if event.approvers else ""
    return markup("Escalated to you. " if event.is_escalation else "", state, needs)
