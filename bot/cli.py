"""The command line. Each command imports what it needs, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot import audit, logs, operating, tuning
from bot.asking import commands as asking
from bot.init.command import init
from bot.invocation import USUAL_CONFIG, AsJson, Config, configured, print_json
from bot.reconciling import reconcile
from bot.reviewing.command import review
from core.errors import ConfigError, HeadwaterError

if TYPE_CHECKING:
    from incidents.context import Context

app = typer.Typer(
    help="Carries a data incident from failing check to verified receipt, in Slack.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Importing Rich would take longer than all the rest of `--help`.
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"headwater {version('headwater')}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    cli: typer.Context,
    config: Config = None,
    _version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    cli.obj = config


app.command()(init)


@app.command()
def serve(cli: typer.Context, config: Config = None) -> None:
    """Run the bot. It uses Socket Mode with SLACK_APP_TOKEN, and otherwise signed HTTP."""
    from bot.serve import serve

    serve(config or cli.obj or USUAL_CONFIG)


@app.command()
def worker(
    cli: typer.Context,
    config: Config = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Answer /healthz and /metrics here.")
    ] = None,
) -> None:
    """Sweep, repair and post beside a `serve`. It shares the store, and takes no requests."""
    from bot.serve import serve

    serve(config or cli.obj or USUAL_CONFIG, takes_requests=False, port=port)


@app.command()
def mcp(cli: typer.Context, config: Config = None) -> None:
    """Answer a coding agent over MCP. It uses standard input and output, and no Slack."""
    from getpass import getuser

    from handlers.mcp.server import over_stdio

    with configured(config or cli.obj) as context:
        context.store.migrate()
        over_stdio(context, getuser())


@app.command()
def check(
    cli: typer.Context,
    config: Config = None,
    as_json: AsJson = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Record nothing.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Scan nothing. Print the SQL, and a day's cost.")
    ] = False,
) -> None:
    """Sweep once, with causes and plans. Needs no Slack, and runs no plan.

    Exits 1 if a check failed; else 2 if one could not run; else 0.
    """
    from bot import reports
    from bot.loading.loose_ends import warn_of_loose_ends
    from bot.wiring import keep_accounts
    from checks.results import Status
    from incidents import closing, loop
    from incidents.stored import records
    from store.scratch import scratch_copy

    with configured(config or cli.obj) as context, ExitStack() as stack:
        if dry_run or explain:
            context = replace(context, store=stack.enter_context(scratch_copy(context.store)))
            keep_accounts(context.systems, context.store)
        if explain:
            return _explain(context, as_json)
        context.store.migrate()
        warn_of_loose_ends(context)
        closing.retire_unwatched(context)
        results = loop.sweep(context, context.watches)
        with context.store.read() as tx:
            opened = records.all_open(tx, with_wishes=True)
    incidents = [each for each in opened if not each.wish]
    chores = [each for each in opened if each.chore]
    if as_json:
        print_json(reports.sweep_json(context.watches, results, incidents, chores))
    else:
        reports.print_sweep(context.watches, results, incidents, chores)
    statuses = {result.status for result in results}
    raise typer.Exit(1 if Status.FAIL in statuses else 2 if Status.ERROR in statuses else 0)


for question in asking.COMMANDS:
    app.command()(question)

app.command()(review)
app.command()(reconcile)


@app.command()
def backtest(
    file: Annotated[Path, typer.Argument(help="A CSV file of `timestamp,value` rows.")],
    as_json: AsJson = False,
) -> None:
    """Show where the baseline would have alerted on a series."""
    from bot.backtesting import backtest

    backtest.run(file, as_json)


@app.command()
def doctor(cli: typer.Context, config: Config = None) -> None:
    """Try the whole set-up, and say what to mend.

    It tries every connection, table, job, channel and approver.
    """
    from rich.console import Console
    from rich.text import Text

    from bot.doctor import Grade, examine

    console, to_mend = Console(soft_wrap=True, highlight=False), 0
    with configured(config or cli.obj) as context:
        for finding in examine(context):
            grade = (f"{finding.grade.name.lower():<6}", finding.grade.value)
            console.print(Text.assemble(grade, (finding.subject, "bold"), "  ", finding.message))
            to_mend += finding.grade is Grade.MEND
    console.print(f"\n{to_mend} to mend." if to_mend else "\nReady for `headwater serve`.")
    raise typer.Exit(1 if to_mend else 0)


@app.command()
def slack_manifest(
    cli: typer.Context,
    url: Annotated[
        str | None,
        typer.Option(help="The bot's public address, to use HTTP in place of Socket Mode."),
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="Cards go to a private channel.")
    ] = False,
    config: Config = None,
) -> None:
    """Print the Slack app's manifest. It has the fewest scopes that the configuration needs."""
    from handlers.manifest import manifest, scopes

    if url and not url.startswith("https://"):
        raise ConfigError("--url must start with https://, since Slack calls no other address.")
    if config or cli.obj or USUAL_CONFIG.exists():
        with configured(config or cli.obj) as context:
            needed = scopes(context, private=private)
    else:
        needed = scopes(None, private=private)
    print_json(manifest(needed, url))


@app.command()
def schema() -> None:
    """Print the JSON Schema of headwater.yml, for an editor."""
    from bot.loading.schema import json_schema

    print_json(json_schema())


for _command in (operating.waiting, operating.approve, operating.stop, operating.accept):
    app.command()(_command)

app.command()(operating.jobs)
app.command()(operating.migrate)
app.add_typer(audit.app, name="audit")


def main() -> None:
    tuning.for_start_up()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not crash an ASCII terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] != ["check"]:  # Looking through every installed package takes a while.
        for extension in entry_points(group="headwater.commands"):
            app.command(extension.name)(extension.load())
    try:
        logs.set_up()
        app()
    except HeadwaterError as error:
        typer.echo(error, err=True)
        sys.exit(2)


def _explain(context: Context, as_json: bool) -> None:
    from bot import explain

    found = explain.explanations(context)
    if as_json:
        print_json(explain.as_json(found))
    else:
        typer.echo("\n".join(explain.as_text(context, found)))
    raise typer.Exit(2 if any(each.problems for each in found) else 0)
