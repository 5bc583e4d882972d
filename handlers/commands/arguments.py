"""Take a name or an incident's number off the front of what was typed."""

import re
from collections.abc import Collection

from core import matching, periods
from core.errors import Mistake
from handlers.commands.command import NAME, Command, bare, prose
from handlers.desk import Desk
from incidents.answers import questions

_MARKED = re.compile(r"""(?:\*`[^`]+`\*|`[^`]+`|\*[^*]+\*|"[^"]+"|'[^']+')(?=[,:]?(?:\s|$))""")
_MOST_WORDS = 8  # In a name that is typed with spaces for its underscores.


def name_and_time(desk: Desk, command: Command, names: Collection[str]) -> tuple[str, str]:
    """Where the time comes first the name is left out, and `for 2h` must not find `forecast`."""
    text = command.argument
    name, rest = _name_first(text, names)
    if text and (matching.is_among(name, names) or not periods.begins_with_one(text)):
        return name, prose(rest)
    if not command.about:
        raise Mistake(f"Name the table first: `{NAME} {command.verb} <table> …`.")
    return _subject(desk, command), prose(text)


def _name_first(text: str, names: Collection[str]) -> tuple[str, str]:
    """The name is what is in quotes, or else the most words that fit one of `names`."""
    text = re.sub(r"^(\S+) <https?://\S*>", r"\1", text)
    if marked := _MARKED.match(text):
        return bare(marked[0]), text[marked.end() :].lstrip(",: ")
    words = text.split(" ")
    lengths = range(min(len(words), _MOST_WORDS), 1, -1)
    cut = next((n for n in lengths if matching.candidates(" ".join(words[:n]), names)), 1)
    return bare(" ".join(words[:cut]).rstrip(",:")), " ".join(words[cut:])


def number_first(command: Command, usage: str) -> tuple[int, str]:
    """In an incident's thread it is that one, unless `#12` says otherwise."""
    sign = "#" if command.about and usage else "#?"  # `resolve 2 files were late`, `snooze 2 h`
    pattern = rf"(?:(?:incident|request) #?|{sign})([0-9]{{1,9}})[,:.]?(?: (.*))?"
    if typed := re.fullmatch(pattern, command.argument, re.IGNORECASE):
        return int(typed[1]), typed[2] or ""
    if command.about:
        return command.about, command.argument
    example = f"{NAME} {command.verb} 12 {usage}".strip()
    raise Mistake(f"Give the incident's number: `{example}`.")


def or_the_threads(desk: Desk, command: Command) -> str:
    """The argument; or, without one, the table of the incident in whose thread it was typed."""
    return command.argument or (_subject(desk, command) if command.about else "")


def _subject(desk: Desk, command: Command) -> str:
    assert command.about, "only a thread has a subject"
    return questions.account(desk.context, command.about).incident.subject
