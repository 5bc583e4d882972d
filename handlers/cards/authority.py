"""What is said of authority: stops, freezes, autonomy and undoing."""

from collections.abc import Mapping, Sequence

from connectors.slack import Message
from core.wording import count, quote
from handlers.cards import mutes
from handlers.cards.markup import (
    Button,
    Markup,
    Mention,
    Paragraph,
    bold,
    compose,
    footnote,
    labelled,
    lines,
    link,
    markup,
    paragraph,
    people,
    say,
)
from incidents import events
from incidents.authority import announcements
from incidents.authority.announcements import Change, Halted
from incidents.authority.levels import Autonomy
from incidents.authority.provisos import Proviso
from incidents.authority.standings import Standing
from incidents.model import Mandate
from incidents.settings import Domain

_MEANINGS = {
    Autonomy.PROPOSE: "asks before it runs anything",
    Autonomy.REVERSIBLE: "announces, acts and offers Undo, where each step has an undo job",
    Autonomy.AUTONOMOUS: "acts, and pages no one unless that fails",
}


def announcement(change: Change, mention: Mention) -> Message:
    match change:
        case announcements.Halted():
            goes_on = "Checks and cards go on, and so do runs that have begun. "
            admins = people(change.admins, mention, last="or") if change.admins else "An admin"
            resume = paragraph(goes_on, admins, " can `/headwater resume`.")
            return compose([stopped(change, mention), resume])
        case announcements.Muted() | announcements.Unmuted():
            return mutes.announcement(change, mention)
        case announcements.Resumed(by=by):
            then = ". Each approved step that still waits is checked against the present first."
            return say("▶️ ", bold("Resumed"), " by ", mention(by), then)
        case announcements.LevelSet(domain=domain, cause=cause, level=level, by=by):
            put = (
                f" put {quote(cause)} in {quote(domain)} at {level}: Headwater {_MEANINGS[level]}."
            )
            return say(mention(by), put)
    text = paragraph(
        people(change.admins, mention),
        f" In {quote(change.domain)}, the last {change.fixes} fixes for {quote(change.cause)} were"
        f" all verified. At {change.level}, Headwater {_MEANINGS[change.level]}.",
    )
    token = f"{change.level} {change.cause} {change.domain}"
    grant = [Button(f"Grant {change.level}", "promote", token)]
    return compose([text, grant, footnote("One failed repair takes it back to L2.")])


def stopped(halt: Halted | None, mention: Mention) -> Paragraph | None:
    if not halt:
        return None
    why = f": {quote(halt.reason)}" if halt.reason else ""
    by = f"{quote(halt.by)}, on the host" if halt.on_host else mention(halt.by)
    return paragraph("⏸️ ", bold("Stopped"), " by ", by, why, ". Nothing is started.")


def provisos(unmet: Sequence[Proviso], mention: Mention) -> Paragraph | None:
    needs = [
        markup(
            f"During {quote(each.name)}, ",
            people(each.approvers, mention, last="or"),
            " has to approve too.",
        )
        for each in unmet
        if each.name
    ]
    if not all(each.name for each in unmet):
        needs.append(markup("Two different approvers have to approve."))
    label = "Freeze" if any(each.name for each in unmet) else "Approval"
    return labelled(label, lines(needs, most=3, bullet="")) if needs else None


def under(mandate: Mandate, mention: Mention) -> Markup:
    by = mention(mandate.granted_by) if mandate.granted_by else "the configuration"
    return markup(f"at {mandate.level} for {quote(mandate.cause)}, as granted by ", by)


def demoted(event: events.Demoted, mention: Mention) -> Message:
    return say(
        f"{quote(event.cause)} drops from {event.was} to L2, so its plans wait for a person. ",
        people(event.tell, mention, last="or") if event.tell else "An admin",
        " can grant it again.",
    )


def undo_button(token: str | None) -> list[Button]:
    return [Button("Undo", "undo", token)] if token else []


def undo_ended(event: events.UndoEnded, next_try: str, mention: Mention) -> Message:
    run = markup(link(event.run.url if event.run else None, "The undo"), f", {quote(event.job)},")
    if not event.has_worked:
        how = f" did not come off. {event.hitch}" if event.hitch else " failed."
        return compose([paragraph(mention(event.asked_by), " ", run, how), undo_button(next_try)])
    again = " The tables are checked again now, and whatever fails gets a card."
    return say(run, " succeeded.", again if event.is_last else "")


def levels(
    domains: Mapping[str, Domain], standings: Mapping[str, Sequence[Standing]], mention: Mention
) -> Message:
    blocks = []
    for name, domain in domains.items():
        is_ceiling = domain.autonomy > Autonomy.PROPOSE
        title = f" · {'up to ' if is_ceiling else ''}{domain.autonomy}"
        each = [_level(standing, domain, mention) for standing in standings[name]]
        rest = ["Any other cause: L2"] if is_ceiling else []
        details = lines([*each, *rest], most=20)
        blocks.append(paragraph(bold(quote(name)), title, "\n" if details else "", details))
    return compose([*blocks, footnote("To change one: `/headwater autonomy <domain> <cause> L3`")])


def _level(standing: Standing, domain: Domain, mention: Mention) -> Markup:
    by = markup(", set by ", mention(standing.set_by)) if standing.set_by else ""
    fell = ", after a failure" if standing.set_to and not standing.set_by else ""
    record = f" · {count(standing.fixes, 'verified repair')} in a row"
    return markup(f"{quote(standing.cause)}: {standing.level(domain)}", by, fell, record)
