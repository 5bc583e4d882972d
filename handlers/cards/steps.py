"""The thread's replies about steps that people take: merges, owners' actions, holds."""

from collections.abc import Sequence

from connectors.slack import Message
from core.durations import format_duration
from core.wording import quote
from handlers.cards.markup import (
    Block,
    Button,
    Markup,
    Mention,
    addressing,
    code_pieces,
    compose,
    link,
    markup,
    paragraph,
    people,
    say,
)
from incidents import events
from incidents.steps import Errand, MergeStep, OwnerStep


def asked(event: events.StepAsked, mention: Mention) -> Message:
    step, token = event.step, f"{event.request_id} {event.number}"
    whom = people(step.approvers, mention)
    if isinstance(step, MergeStep):
        what = markup("Review and merge ", link(event.pull_request, "the pull request"))
        text = paragraph(
            whom,
            " ",
            what if event.pull_request else "Apply the diff above, and merge it",
            ". The plan goes on once the production manifest shows the change, or you say so.",
            f" {event.hitch}" if event.hitch else "",
        )
        return compose([text, [Button("It is live", "done", token)]])
    statement = step.statement if isinstance(step, OwnerStep) else None
    return compose(
        [
            paragraph(whom, f" This step is yours: {step.summary}."),
            *(code_pieces(statement) if statement else ()),
            [Button("Done", "done", token, "primary")],
        ]
    )


def done(event: events.StepDone, mention: Mention) -> Message:
    proof = f" Proved again as it is live: {event.proof.summary}" if event.proof else ""
    return say(f"Step {event.number + 1} is done", how_it_shows(event, mention), ".", proof)


def how_it_shows(event: events.StepDone, mention: Mention) -> Markup:
    if event.finding:
        return markup(f": {event.finding}")
    return markup(", as reported by ", mention(event.by)) if event.by else Markup()


def overdue(event: events.StepOverdue, mention: Mention) -> Message:
    step = event.step
    return say(
        people(list(dict.fromkeys((*event.escalated_to, *step.approvers))), mention),
        f" This has waited for over {format_duration(step.deadline)}: {step.summary}.",
    )


def errands(incident: int, asked: Sequence[Errand], mention: Mention) -> Message:
    blocks: list[Block] = []
    for each in asked:
        whom = addressing(each.owners, mention)
        blocks.append(paragraph(whom, f"{each.summary}.", f" {each.detail}" if each.detail else ""))
        blocks.append(
            [Button("Held" if each.holds else "Done", "reported", f"{incident} {each.key}")]
        )
    return compose(blocks)


def reported(event: events.ErrandDone, mention: Mention) -> Message:
    errand = event.errand
    what = f"{quote(errand.holds)} is on hold" if errand.holds else f"Done: {errand.summary}"
    return say(f"{what}, as reported by ", mention(event.by), ".")


def released(event: events.Released, mention: Mention) -> Message:
    why = "the data is verified" if event.is_verified else "the incident is closed, unverified"
    return compose(
        paragraph(people(each.owners, mention), f" Release {quote(each.holds)}: {why}.")
        for each in event.errands
    )
