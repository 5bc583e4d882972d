"""The one place where text becomes Slack's markup, and where messages are held to its limits.

A plain `str` is always escaped; only `Markup` is passed on as it is. Slack has no escape for
`*`, `_` and `~`, so text from data or configuration comes in the backticks of `core.wording.quote`,
where they mean nothing.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any
from urllib.parse import quote as percent_encode

from connectors.slack import Message
from core.people import Address, address_of
from core.wording import quote, series, shorten

_MOST_BLOCKS = 50
_LONGEST_SECTION = 3000
_LONGEST_MESSAGE = 10_000  # Undocumented: Slack has refused messages near 13,000 characters.
_LONGEST_PIECE = 2_400  # Of code. Its label has to fit into the section too.
_FULL_PAGE = 8_000  # Leaves room for what is added later, such as a tree.
_LONGEST_NAME = 300  # Longer than any legal name, so that only abuse is cut.
# As `format_moment` writes it. Slack shows "today at 4:12", which no "at" can come before.
_MOMENT = re.compile(r"(?:\bat )?(\d{4}-\d\d-\d\d \d\d:\d\d) UTC")


class Markup(str):
    """Text that is already in Slack's terms."""

    __slots__ = ()


Mention = Callable[[str], Markup]
"""Turns a person or group, as configured, into a mention; or into plain text if Slack has none."""


def markup(*parts: str) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else _escape(part) for part in parts))


def bold(*parts: str) -> Markup:
    return Markup(f"*{markup(*parts)}*")


def code_block(code: str) -> Markup:
    return Markup(f"```\n{_entities(code).replace('`', 'ˋ')}\n```")


def code_pieces(code: str) -> list["Paragraph"]:
    """Each ends with a line, so that pasted one after another they are the whole."""
    pieces = [""]
    for line in code.splitlines(keepends=True):
        if pieces[-1] and len(code_block(pieces[-1] + line)) > _LONGEST_PIECE:
            pieces.append("")
        pieces[-1] += line
    return [paragraph(code_block(each.removesuffix("\n"))) for each in pieces]


def link(url: str | None, label: str) -> Markup:
    """For addresses that Headwater itself builds. Without one, just the label."""
    if not url or not url.startswith(("http://", "https://")):
        return markup(label)
    target = _entities(percent_encode(url, safe="%/:?&=#+@[]"))
    return Markup(f"<{target}|{markup(label)}>")


def listed(items: Iterable[str], *, most: int, last: str = "and") -> Markup:
    rest = iter(items)  # Those are only counted.
    return Markup(series([*map(markup, islice(rest, most)), *rest], most=most, last=last))


def people(names: Sequence[str], mention: Mention, *, last: str = "and") -> Markup:
    most = 15
    shown = dict.fromkeys(map(mention, names[:most]))  # One who is on call may be named too.
    return listed([*shown, *names[most:]], most=most, last=last)


def addressing(names: Sequence[str], mention: Mention) -> Markup:
    """To begin a sentence with. Nothing, if there is nobody."""
    return markup(people(names, mention), " " if names else "")


def asker(name: str, mention: Mention) -> Markup:
    """From outside Slack someone can go by any name, a group's too. That one is only text."""
    return mention(name) if address_of(name) is Address.USER_ID else markup(quote(name))


def lines(items: Sequence[str], *, most: int, bullet: str = "• ", of: int = 0) -> Markup:
    """One line each, and a last line that says how many were left out: of them, or `of` so many."""
    shown = [markup(bullet, item) for item in items[:most]]
    if (total := of or len(items)) > most:
        shown.append(markup(f"…and {total - most:,} more"))
    return Markup("\n".join(shown))


@dataclass(frozen=True)
class Paragraph:
    text: Markup
    small: bool = False
    beside: "Menu | None" = None


@dataclass(frozen=True)
class Button:
    label: str
    action_id: str
    value: str
    style: str | None = None


@dataclass(frozen=True)
class Menu:
    label: str | None
    """Without one, it is an overflow menu."""
    action_id: str
    token: str
    choices: Mapping[str, str]
    """Each one's label, by a word for it. Slack sends back that word, a space and the token."""


@dataclass(frozen=True)
class Drawing:
    block: dict[str, Any]
    as_text: Paragraph


Block = Paragraph | Drawing | Sequence[Button | Menu]


def paragraph(*parts: str) -> Paragraph:
    return Paragraph(markup(*parts))


def labelled(label: str, *parts: str) -> Paragraph:
    return paragraph(bold(label), " ", *parts)


def bulleted(label: str, items: Sequence[str], *, most: int = 8) -> Paragraph | None:
    """A list under its label; or nothing, for an empty one."""
    return paragraph(bold(label), "\n", lines(items, most=most)) if items else None


def footnote(*parts: str) -> Paragraph:
    return Paragraph(Markup(" · ".join(markup(part) for part in parts if part)), small=True)


def compose(blocks: Iterable[Block | None], *, text: str | None = None) -> Message:
    """A message within Slack's limits. Its longest paragraphs give way first; buttons never do."""
    kept = [block for block in blocks if block]
    if len(kept) > _MOST_BLOCKS:
        kept[_MOST_BLOCKS - 1 :] = [footnote(f"{len(kept) - _MOST_BLOCKS + 1} more parts left out")]
    texts = [block.text for block in kept if isinstance(block, Paragraph)]
    longest = _LONGEST_SECTION
    while sum(min(_length(each), longest) for each in texts) > _LONGEST_MESSAGE:
        longest -= 50
    summary = _clip(markup(text) if text else texts[0], _LONGEST_SECTION)
    plainer = [block.as_text if isinstance(block, Drawing) else block for block in kept]
    return Message(
        summary,
        [as_json(block, longest) for block in kept],
        [as_json(block, longest) for block in plainer] if plainer != kept else (),
    )


def paginate(paragraphs: Iterable[Paragraph | None], *, most: int, rest: str) -> list[Message]:
    """As many messages as it takes to cut nothing. Beyond `most`, `rest` says where to look."""
    pages: list[list[Paragraph]] = [[]]
    for each in filter(None, paragraphs):
        is_full = sum(_length(p.text) for p in (*pages[-1], each)) > _FULL_PAGE
        if pages[-1] and (is_full or len(pages[-1]) >= _MOST_BLOCKS - 5):
            pages.append([footnote("Continued")])
        pages[-1].append(each)
    if pages[most:]:
        pages[most - 1 :] = [[*pages[most - 1], paragraph(rest)]]
    return [compose(page) for page in pages]


def with_footnote(message: Message, *parts: str) -> Message:
    note = as_json(footnote(*parts))
    return Message(
        message.text, [*message.blocks, note], message.plainer and [*message.plainer, note]
    )


def say(*parts: str) -> Message:
    return compose([paragraph(*parts)])


def plain(text: str) -> dict[str, Any]:
    """For Headwater's own labels."""
    return {"type": "plain_text", "text": text}


def as_json(block: Block, longest: int = _LONGEST_SECTION) -> dict[str, Any]:
    if isinstance(block, Drawing):
        return block.block
    if not isinstance(block, Paragraph):
        return {"type": "actions", "elements": [_control(each) for each in block]}
    text = {"type": "mrkdwn", "text": _clip(block.text, longest), "verbatim": True}
    if block.small:
        return {"type": "context", "elements": [text]}
    beside = {"accessory": _control(block.beside)} if block.beside else {}
    return {"type": "section", "text": text, **beside}


def _control(control: Button | Menu) -> dict[str, Any]:
    element: dict[str, Any] = {"action_id": control.action_id}
    if isinstance(control, Button):
        element |= {"type": "button", "text": plain(control.label), "value": control.value}
        return element | {"style": control.style} if control.style else element
    element["options"] = [
        {"text": plain(label), "value": f"{word} {control.token}"}
        for word, label in control.choices.items()
    ]
    if control.label:
        return element | {"type": "static_select", "placeholder": plain(control.label)}
    return element | {"type": "overflow"}


def _escape(text: str) -> str:
    # Split at the backticks, the odd parts are other people's text and the even ones our own.
    parts = text.split("`")
    parts[::2] = [_MOMENT.sub(_in_readers_zone, _entities(part)) for part in parts[::2]]
    parts[1::2] = [_entities(_shorten(part)) for part in parts[1::2]]
    return "`".join(parts)


def _in_readers_zone(moment: re.Match[str]) -> str:
    try:
        seconds = datetime.fromisoformat(f"{moment[1]}Z").timestamp()
    except ValueError:  # A person typed it.
        return moment[0]
    token = f"<!date^{seconds:.0f}^{{date_short_pretty}} at {{time}}|{moment[0]}>"
    return token if seconds > 0 else moment[0]


def _shorten(name: str) -> str:
    return shorten(name, _LONGEST_NAME)


def _entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _length(text: str) -> int:
    """In UTF-16 units, the stricter of the ways in which Slack might count."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _clip(text: str, longest: int) -> str:
    """Cut escaped text, leaving no half of an entity, a mention or a code span behind."""
    if _length(text) <= longest:
        return text
    note = " (cut short)"
    units = text.encode("utf-16-le", "replace")[: 2 * (longest - len(note) - len("…\n```"))]
    cut = re.sub(r"(<[^>]*|&\w*)$", "", units.decode("utf-16-le", "ignore")).rstrip("`")
    closing = "\n```" if cut.count("```") % 2 else "`" * (cut.count("`") % 2)
    return f"{cut}…{closing}{note}"
