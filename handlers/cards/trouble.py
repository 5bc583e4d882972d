"""The notice that some checks cannot run."""

from connectors.slack import Message
from core.clock import format_moment
from core.durations import format_duration
from core.wording import quote
from handlers.cards.markup import (
    Markup,
    bold,
    compose,
    footnote,
    listed,
    markup,
    paragraph,
)
from incidents.sweeping.troubles import Trouble


def render(notice: Trouble) -> Message:
    subjects = listed([quote(subject) for subject in notice.subjects], most=5)
    if notice.closed_at:
        lasted = format_duration(notice.closed_at - notice.opened_at)
        return compose(
            [
                paragraph(bold("Over:"), " for ", lasted, ", Headwater could not check ", subjects),
                footnote(notice.message),
            ]
        )
    return compose(
        [
            paragraph("⚠️ ", bold("Headwater cannot check ", subjects)),
            paragraph(notice.message),
            footnote(
                markup("Unknown since ", format_moment(notice.opened_at)),
                "this says nothing about the data",
            ),
        ]
    )


def line(trouble: Trouble) -> Markup:
    """For a list. The notice has the message of one that is over."""
    subjects = listed([quote(subject) for subject in trouble.subjects], most=2)
    if trouble.closed_at:
        lasted = format_duration(trouble.closed_at - trouble.opened_at)
        return markup(subjects, f" · for {lasted}, now over")
    since = format_moment(trouble.opened_at)
    return markup(subjects, f" · unknown since {since}. ", trouble.message)
