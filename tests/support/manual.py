"""The pages of the manual and their examples, as they are written now."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]

_COMMAND = re.compile(r"^[^#\n](?:\\\n|.)*", re.M)
_HOST = re.compile(r"(?<=://)[^\s/\"']+|\b(localhost|127\.0\.0\.1):\d+")


@dataclass(frozen=True)
class Example:
    """A block; or one command of a block whose `language` is `sh` or `slack`."""

    page: str
    line: int
    language: str
    text: str
    block: int
    """The line on which its block starts."""

    def __str__(self):
        return f"{Path(self.page).name}:{self.line}"


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text())


def examples(language=".*", having="", *, without="(?!)"):
    """All three are regular expressions."""
    return [
        example
        for page in PAGES
        for example in _on(page)
        if re.fullmatch(language, example.language)
        if re.search(having, example.text) and not re.search(without, example.text)
    ]


def configurations(having=""):
    """The fragments of headwater.yml. The other YAML is a workflow's or OpenLineage's."""
    return examples("yaml", having, without=r"^(transport|on):")


def each(language, having="", **unless):
    """Runs the test with each such `example`."""
    return pytest.mark.parametrize("example", examples(language, having, **unless), ids=str)


def on_loopback(text, url):
    """With a test's own server in place of every address."""
    return _HOST.sub(f"127.0.0.1:{urlsplit(url).port}", text).replace("https://", "http://")


@cache
def _on(page):
    found = []
    for token in tokens(page):
        if token.type in ("fence", "code_block"):
            line = token.map[0] + 1 + (token.type == "fence")
            language = "slack" if re.match("/headwater|@Headwater", token.content) else token.info
            block = Example(page, line, language, token.content, line)
            found += _commands(block) if language in ("sh", "slack") else [block]
    return found


def _commands(block):
    return [
        replace(block, line=block.line + block.text.count("\n", 0, found.start()), text=found[0])
        for found in _COMMAND.finditer(block.text)
    ]
