"""The answer to `explain`."""

from checks.quality import Standing
from connectors.slack import Message
from core.clock import format_moment
from core.wording import count, quote, shorten
from handlers.cards import metric
from handlers.cards.lineage import closing, listing
from handlers.cards.markup import (
    Markup,
    Mention,
    Paragraph,
    bold,
    bulleted,
    code_block,
    compose,
    labelled,
    link,
    markup,
    paragraph,
    people,
)
from handlers.cards.summaries import incident_lines
from incidents.answers.profile import Profile
from lineage import wording
from lineage.model import Column

_MOST_LINES = 15
_MOST_COLUMNS = 12
_LONGEST_COLUMN_DOCS = 80


def render(profile: Profile, mention: Mention) -> Message:
    node, definition, now = profile.node, profile.definition, profile.now
    origins = wording.Origins(each.node.origin for each in (*profile.consumers, *profile.reads))
    title = markup(bold(link(node.link, quote(node.name))), f" {wording.noun(node.kind)}")
    due = wording.due(node, now)
    table = node.relation if str(node.relation) != node.name else None
    place = [quote(each) for each in (table, node.materialized, node.path) if each]
    about = [*place, *([f"due {format_moment(due)}"] if due else ()), f"from {node.origin}"]
    remarks = [
        markup(quote(each.text), " · ", mention(each.by), f", {format_moment(each.at)}")
        for each in profile.remarks
    ]
    columns = [_column(name, column) for name, column in definition.columns.items()]
    quality, usage = profile.quality_in_words, profile.usage_in_words
    return compose(
        [
            paragraph(title, "\n", " · ".join(about)),
            labelled("Owner", people(node.owners, mention) if node.owners else "no owner"),
            _excerpt("Docs", definition.description),
            *metric.summaries(profile.metrics, mention),
            labelled("Reaches", wording.tally(profile.reaches)),
            *listing("Consumers", profile.consumers, mention, now, origins, most=6),
            *listing("Reads", profile.reads, mention, now, origins, most=6),
            bulleted("Checks", _checks(profile)) or labelled("Checks", "none"),
            labelled("Quality", quality) if quality else None,
            labelled("Usage", usage) if usage else None,
            _incidents(profile),
            bulleted("Remarks", remarks, most=5),
            bulleted("Columns", columns, most=_MOST_COLUMNS),
            _excerpt("Definition", definition.code or definition.sql or ""),
            *closing(profile.unread, origins, mention, None),
        ],
        text=f"About {quote(node.name)}",
    )


def _excerpt(label: str, text: str) -> Paragraph | None:
    written = text.strip().splitlines()
    rest = len(written) - _MOST_LINES
    more = f"\n…and {count(rest, 'more line')}" if rest > 0 else ""
    shown = code_block("\n".join(written[:_MOST_LINES]))
    return paragraph(bold(label), "\n", shown, more) if written else None


def _checks(profile: Profile) -> list[str]:
    return [
        markup(
            bold(Standing.of(result).capitalize()),
            f" {result.message}"
            if result
            else f" {quote(check.kind)} {quote(check.column) if check.column else ''}",
        )
        for check, result in profile.checks.items()
    ]


def _incidents(profile: Profile) -> Paragraph | None:
    shown = profile.incidents[:5]
    said: list[str] = [
        markup(line, f" · opened {format_moment(each.opened_at)}")
        for each, line in zip(shown, incident_lines(shown, profile.now), strict=True)
    ]
    said += [""] * (profile.incident_count - len(shown))
    return bulleted("Incidents", said, most=len(shown)) or labelled("Incidents", "none")


def _column(name: str, column: Column) -> Markup:
    docs = shorten(" ".join(column.description.split()), _LONGEST_COLUMN_DOCS)
    return markup(" ".join(quote(each) for each in (name, column.type, docs) if each))
