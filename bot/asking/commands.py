"""The commands' arguments. Every command imports this, so the rest is imported when one runs."""

from pathlib import Path
from typing import Annotated

import typer

from bot.invocation import AsJson, Config, print_json

Name = Annotated[
    str, typer.Argument(help="A table, a dbt model or unique id, a consumer, or any other node.")
]
Column = Annotated[
    str | None, typer.Option(help="Follow only this column, or `column.key` within JSON.")
]
Manifest = Annotated[
    Path | None, typer.Option(help="Use this dbt manifest alone, with a catalog.json beside it.")
]
Unfolded = Annotated[bool, typer.Option("--all", help="Fold nothing.")]


def impact(
    cli: typer.Context,
    name: Name,
    column: Column = None,
    unfolded: Unfolded = False,
    manifest: Manifest = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List what a table or a column reaches.

    Consumers come first, the nearest deadline on top.
    """
    from bot.asking import printing
    from bot.asking.question import asked
    from lineage.sides import Side, sides_json

    with asked(manifest, config or cli.obj) as about:
        side = Side(about.graph, about.start(name, column))
        if as_json:
            print_json(sides_json([side], about.unread, about.now))
        else:
            printing.show(printing.impact(side, about.now, unfolded), about.unread)


def lineage(
    cli: typer.Context,
    name: Name,
    column: Column = None,
    up: Annotated[bool, typer.Option("--up", help="Only what it comes from.")] = False,
    down: Annotated[bool, typer.Option("--down", help="Only what it reaches.")] = False,
    depth: Annotated[int | None, typer.Option(min=1, help="Go only so many steps.")] = None,
    unfolded: Unfolded = False,
    manifest: Manifest = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Show a table's or a column's lineage, as trees."""
    from bot.asking import printing
    from bot.asking.question import asked
    from lineage.sides import Direction, Side, sides_json

    with asked(manifest, config or cli.obj) as about:
        start = about.start(name, column)
        sides = [Side(about.graph, start, way, depth) for way in Direction.chosen(up=up, down=down)]
        if as_json:
            print_json(sides_json(sides, about.unread, about.now))
        else:
            printing.show(printing.trees(sides, about.now, unfolded), about.unread)


def explain(
    cli: typer.Context,
    name: Name,
    unfolded: Unfolded = False,
    manifest: Manifest = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Tell what a table is, who reads it, and how it has fared."""
    from bot.asking import explanation, printing
    from bot.asking.question import asked
    from incidents.answers import profile

    with asked(manifest, config or cli.obj) as about:
        node = about.names.node_or_metric(name)
        if about.context:
            found = profile.of(about.context, node, name)
        else:
            found = profile.from_lineage(about.graph, node, about.now, name)
    if as_json:
        print_json(found.as_json())
    else:
        said = explanation.lines(found, unfolded, is_configured=bool(about.context))
        printing.show(said, about.unread)


COMMANDS = (impact, lineage, explain)
