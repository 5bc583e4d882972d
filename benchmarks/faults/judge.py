"""The promises, held against what the outside world saw. Nothing here asks Headwater's code."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Effect:
    """One kind of thing that Headwater sends, as the system that receives it counts them."""

    noun: str
    _: KW_ONLY
    allowed: int
    sent: int
    told: int | None = None
    """How many the thread says were sent, where that is judged."""
    unknown: int = 0
    """How many it says were lost track of. One may be cut off just after it is written down."""


@dataclass(frozen=True, kw_only=True)
class Story:
    """One broken table, as Slack and the other outside systems saw it."""

    table: str
    cards: int
    """Those that are there at the end. One that a person deleted has to be replaced."""
    replies: tuple[str, ...]
    approvals: int
    """How many different requests the approver said yes to, however often they clicked."""
    effects: tuple[Effect, ...]
    is_mended: bool

    @property
    def receipts(self) -> int:
        return sum(reply.startswith("Receipt") for reply in self.replies)

    @property
    def unknown(self) -> int:
        return sum(effect.unknown for effect in self.effects)


@dataclass(frozen=True, kw_only=True)
class Record:
    stories: tuple[Story, ...]
    others: tuple[str, ...] = ()
    """The channels' messages that are no cards."""
    ledger: tuple[str, ...]
    """The kind of each entry."""
    is_ledger_whole: bool = True
    left_over: tuple[str, ...] = ()
    """Open incidents, and work that is still waiting."""
    crashes: int = 0
    """Tracebacks in the logs, and processes that ended of their own accord."""


def flaws(record: Record) -> list[str]:
    found = [f"{story.table}: {flaw}" for story in record.stories for flaw in _of_story(story)]
    return [*found, *_of_whole(record)]


def _of_story(story: Story) -> Iterator[str]:
    for noun, number in (("cards", story.cards), ("receipts", story.receipts)):
        if number != 1:
            yield f"{number} {noun}"
    for effect in story.effects:
        yield from _of_effect(effect)
    if story.receipts and not story.is_mended:
        yield "a receipt for data that is still wrong"
    for reply, times in Counter(story.replies).items():
        if times > max(story.approvals, 1):
            yield f"said {times} times: {reply[:60]}"


def _of_effect(effect: Effect) -> Iterator[str]:
    sent = f"{effect.sent} {effect.noun}"
    if effect.sent > effect.allowed:
        yield f"{sent}, with {effect.allowed} allowed"
    elif effect.sent + effect.unknown < effect.allowed:
        yield f"{sent}, with {effect.allowed} asked for, and nobody was told"
    elif effect.told is not None and not 0 <= effect.sent - effect.told <= effect.unknown:
        yield f"{sent}, and the thread tells of {effect.told}"


def _of_whole(record: Record) -> Iterator[str]:
    for message, times in Counter(record.others).items():
        if times > 1:
            yield f"said {times} times: {message[:60]}"
    expected = {
        "Opened": len(record.stories),
        "Approved": sum(story.approvals for story in record.stories),
        "Verified": len(record.stories),
    }
    for kind, number in expected.items():
        if (entries := record.ledger.count(kind)) != number:
            yield f"the ledger has {entries} entries of {kind}, not {number}"
    if not record.is_ledger_whole:
        yield "`audit verify` fails"
    if record.left_over:
        yield f"left over: {', '.join(record.left_over)}"
    if record.crashes:
        yield f"{record.crashes} crashes in the logs"
