"""`headwater audit`: check the ledger, and hand it to an auditor."""

from __future__ import annotations

import re
import sys
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from bot.invocation import Config, configured
from core.errors import ConfigError
from core.wording import quote

if TYPE_CHECKING:
    from incidents.context import Context
    from store.database import Transaction

app = typer.Typer(help="Verify or export the ledger.", no_args_is_help=True)


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def verify(
    cli: typer.Context,
    expect: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTRY:HASH", help="From a receipt, or from an earlier `verify`."),
    ] = None,
    config: Config = None,
) -> None:
    """Find an entry that was edited or removed. Exits 1 if there is one."""
    from store import ledger

    anchors = dict(map(_anchor, expect or ()))
    with configured(config or cli.obj) as context, _reading(context) as tx:
        flaw, head = ledger.first_flaw(tx, anchors), ledger.head(tx)
    if flaw:
        typer.echo(flaw)
        raise typer.Exit(1)
    end = f"It ends at {head.seq}:{head.hash}" if head.seq else "It is empty."
    typer.echo(f"The ledger is whole. {end}")


@app.command()
def export(
    cli: typer.Context,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.JSONL,
    incident: Annotated[int | None, typer.Option(help="Only this incident's entries.")] = None,
    config: Config = None,
) -> None:
    """Write every entry to standard output, oldest first, in UTF-8."""
    from bot import ledger_files
    from store import ledger

    write = ledger_files.write_csv if form is Format.CSV else ledger_files.write_lines
    with configured(config or cli.obj) as context, _reading(context) as tx:
        entries = ledger.every(tx) if incident is None else ledger.entries(tx, incident)
        if incident is not None and not entries:
            raise ConfigError(f"There is no incident {incident}.")
        write(entries, sys.stdout.buffer)


def _reading(context: Context) -> AbstractContextManager[Transaction]:
    """A store that is not there must not be made, and then found whole."""
    if not context.store.exists:
        raise ConfigError(f"There is no store at {quote(context.store.url.database)}.")
    context.store.migrate()
    return context.store.read()


def _anchor(typed: str) -> tuple[int, str]:
    if not (match := re.fullmatch(r"(\d{1,18})[: ]([0-9a-f]{12,64})", typed.strip().lower())):
        raise ConfigError(f"Write --expect as 42:0123456789ab, not {quote(typed)}.")
    return int(match[1]), match[2]
