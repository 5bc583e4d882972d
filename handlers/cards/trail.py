"""An incident's trail in its thread: a picture, and until there is one, a tree of text."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from connectors.slack import Message
from core.clock import format_moment
from core.wording import quote
from handlers.cards.markup import bold, compose, lines, paragraph
from incidents.answers.trail import ImpactTrail
from lineage import wording
from lineage.impact import Reached
from lineage.trees import Row, with_guides

TITLE = "Path to consumers"
_LONGEST_NAME = 80
_LONGEST_ALT_TEXT = 1000  # For a file. An image block allows twice that.


def with_tree(reply: Message, trail: ImpactTrail, now: datetime) -> Message:
    tree = [
        guide + _said(trail, row, now) for guide, row in with_guides(trail.rows, "\N{EM SPACE}")
    ]
    added = compose([paragraph(bold(TITLE), "\n", lines(tree, most=len(tree), bullet=""))])
    return _under_its_title(reply, *added.blocks)


def with_picture(reply: Message, alt_text: str, file: str) -> Message:
    image = {
        "type": "image",
        "title": {"type": "plain_text", "text": TITLE},
        "slack_file": {"id": file},
        "alt_text": alt_text,
    }
    return _under_its_title(reply, image)


def alt_text(trail: ImpactTrail, now: datetime) -> str:
    steps = "; ".join(_said(trail, row, now).replace("`", "") for row in trail.rows)
    return _shortened(f"{TITLE}: {steps}.", _LONGEST_ALT_TEXT)


def _under_its_title(reply: Message, *blocks: dict[str, Any]) -> Message:
    return replace(reply, blocks=[*reply.blocks[:1], *blocks, *reply.blocks[1:]])


def _said(trail: ImpactTrail, row: Row, now: datetime) -> str:
    if not isinstance(row.item, Reached):
        return wording.folded(row.item)
    due = wording.due(row.item.node, now)
    when = f"due {format_moment(due)}" if due else ""
    notes = ", ".join(filter(None, [trail.mark(row.item), when]))
    name = quote(_shortened(row.item.node.name, _LONGEST_NAME))
    return wording.skipped(row.skipped) + name + (f" ({notes})" if notes else "")


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
