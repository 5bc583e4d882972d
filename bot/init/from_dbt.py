"""From a dbt project. The file names no model, so that it holds however the project changes."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from bot.init.connection import Connection, from_profile
from bot.init.draft import Draft, flow, literal, relative
from bot.init.project import Project, find_output
from bot.init.rhythm import Rhythm, read_rhythm, written
from checks.places import Place
from checks.scanning.survey import Survey
from checks.table import Table, UnknownColumn
from core.clock import system_clock
from core.errors import HeadwaterError, Mistake
from core.settings import UTC_ZONE
from core.wording import count, quote, series
from lineage.dbt.drawing import add_project
from lineage.dbt.runs import last_run
from lineage.dbt.tests import data_tests, freshness_rules
from lineage.graph import Graph
from lineage.manifest import Manifest
from lineage.model import Node

_MOST_READ = 25  # Models whose rhythm is read. A first command must not run up a bill.
_MOST_GROUPS = 12  # Each is a domain that needs a channel.


def draft(project: Project, profiles: Path | None, target: str | None, folder: Path) -> Draft:
    target, output = find_output(project, profiles, target)
    connection = from_profile(output, project.folder, folder)
    manifest = add_project(graph := Graph(), project.manifest)
    every_test = list(data_tests(manifest, graph))
    tests = [test for test in every_test if test.subject]
    rules = list(freshness_rules(manifest))
    groups = sorted({node.group for node in graph.nodes.values() if node.group} - {"data"})

    result = Draft(notes=list(dict.fromkeys(connection.notes)))
    block = {
        "manifest": relative(project.manifest, folder),
        "project_dir": relative(project.folder, folder),
        "target": literal(target),
        "tests": True,
    }
    result.add(
        *connection.lines,
        "",
        "# dbt's tests and source freshness are checks, and follow the manifest as it changes.",
        "dbt:",
        f"  - {flow(block)}",
        "",
        "defaults:",
        "  every: 1h",
        "  domain: data",
        "",
        "# A key is a model, a table or a selector: tag:finance, +exposure:pacing, analytics.*",
        "tables:",
    )
    if not _add_freshness(result, connection, graph):
        if tests or rules:
            result.add("  # tag:finance: {every: 15m, checks: [row_count]}")
        else:
            result.add("  resource_type:model: {checks: [schema]}  # The project has no tests.")
    result.add_domains(groups if len(groups) <= _MOST_GROUPS else ())

    unchecked = [graph.nodes[r.source].name for r in rules if not (r.loaded_at or r.has_query)]
    result.summary = (
        f"{count(len(tests), 'dbt test')} and the freshness of "
        f"{count(len(rules) - len(unchecked), 'source')}, on the target {quote(target)}"
    )
    if unchecked:
        names = series([quote(name) for name in unchecked], most=5)
        result.notes.append(f"Without a `loaded_at_field`, freshness is not checked on {names}.")
    if unrun := [quote(test.entry.name) for test in every_test if not test.subject]:
        result.notes.append(f"Not run, for want of a table or view: {series(unrun, most=5)}.")
    try:
        if failed := _failed_models(project, graph):
            result.notes.append(f"dbt's last run failed on {series(failed, most=5)}.")
    except Mistake as mistake:
        result.notes.append(str(mistake))
    if any(test.macro is None and not test.entry.compiled for test in tests):
        result.notes.append("Some tests need their SQL in the manifest. Run `dbt compile`.")
    if not _is_built_for(manifest, connection, output.get("schema") or output.get("dataset")):
        result.notes.append(
            "The manifest seems to be another target's, and tables are looked for where it says. "
            f"Run {quote(f'dbt compile --target {target}')}, or give --manifest."
        )
    return result


def _is_built_for(manifest: Manifest, connection: Connection, schema: object) -> bool:
    adapter = manifest.metadata.adapter_type
    used = {(e.schema or "").lower() for e in manifest.nodes.values() if e.resource_type == "model"}
    is_plain = isinstance(schema, str) and "{" not in schema
    fits = not (is_plain and any(used)) or any(s.startswith(str(schema).lower()) for s in used)
    return fits and adapter in (None, connection.block["type"])


def _failed_models(project: Project, graph: Graph) -> list[str]:
    run = last_run(project.manifest)
    failed = [id for id, status in run.statuses.items() if status == "error"] if run else []
    return [quote(graph.nodes[id].name) for id in failed if id in graph.nodes]


def _add_freshness(result: Draft, connection: Connection, graph: Graph) -> bool:
    """dbt tests no model's freshness, so a run that fails would otherwise go unseen."""
    fields = Counter(node.loaded_at for node in graph.nodes.values() if node.loaded_at)
    column = next((name for name, _ in fields.most_common() if name.isidentifier()), None)
    if column is None:
        return False
    try:
        limit = _common_limit(_rhythms(connection, graph, column), column)
    except HeadwaterError as error:
        result.notes.append(f"The freshness of models is left as a comment. {error}")
        example = {"time_column": column, "checks": [{"freshness": {"max_age": "36h"}}]}
        result.add(
            "  # To hear of a build that has stopped, choose models that get rows every day:",
            f"  # tag:daily: {flow(example)}",
        )
        return False
    result.add(
        "  # Models that carry their source's load time. Set `max_age` just above dbt's interval.",
        "  resource_type:model:",
        f"    time_column: {flow(column)}",
        f"    checks: [freshness: {{max_age: {limit}}}]",
    )
    result.notes.append(
        f"Models with {quote(column)} may be {limit} old, which allows for a daily build. "
        "If dbt runs more or less often, change `max_age`."
    )
    return True


def _common_limit(rhythms: Mapping[str, Rhythm | None], column: str) -> str:
    if not rhythms:
        raise HeadwaterError(f"None that is built has {quote(column)}.")
    if still := [quote(name) for name, rhythm in rhythms.items() if rhythm is None]:
        raise HeadwaterError(f"Rows do not come steadily to {series(still, most=5)}.")
    return written(max(rhythm.limit for rhythm in rhythms.values() if rhythm))


def _rhythms(connection: Connection, graph: Graph, column: str) -> dict[str, Rhythm | None]:
    """Of each model that has the column."""
    models: list[Node] = [node for node in graph.nodes.values() if node.kind == "model"]
    with closing(connection.open()) as warehouse:
        places = [Place(node.name, warehouse, node.relation) for node in models if node.relation]
        survey, timed = Survey(places), []
        for place in places:
            if relation := survey.find(place):
                table = Table(place.name, warehouse, relation, column, UTC_ZONE)
                with suppress(UnknownColumn):
                    table.column(column)
                    timed.append(table)
        if len(timed) > _MOST_READ:
            raise HeadwaterError(f"{len(timed):,} have {quote(column)}, too many to read now.")
        return {table.name: read_rhythm(table, system_clock()) for table in timed}
