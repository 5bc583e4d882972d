"""What `doctor` says of each dbt project's artifacts, and of owners."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from core.durations import format_duration
from core.errors import Mistake
from core.wording import count, quote, series
from lineage.dbt.project import Project
from lineage.dbt.runs import read_run
from lineage.graph import Graph

_OLD = timedelta(days=7)


def summary(project: Project, now: datetime) -> str:
    models, made = count(len(project.manifest.models()), "model"), project.generated_at
    age = f"generated {_since(made, now)} ago" if made else "of unknown age"
    return f"{models} from {project.settings.origin}, {age}"


def losses(project: Project, now: datetime) -> Iterator[str]:
    """What cannot be done with these artifacts, and how to mend that."""
    made, settings = project.generated_at, project.settings
    if made and now - made > _OLD:
        yield (
            f"Its manifest is {_since(made, now)} old, and lineage lacks whatever has changed "
            "since. Have each production run renew it."
        )
    models = [m for m in project.manifest.models().values() if m.language in (None, "sql")]
    if bare := [quote(model.name) for model in models if not model.compiled]:
        remedy = "Run `dbt compile`, and use that manifest"
        if settings.cloud:
            remedy = "Add the step `dbt docs generate` to the job"
        yield (
            f"There is no compiled SQL for {len(bare):,} of {count(len(models), 'model')}: "
            f"{series(bare, most=3)}. There, a broken column is taken to reach every column, "
            f"and a fix cannot be proved. {remedy}."
        )
    if project.catalog is None:
        yield (
            "There is no catalog.json, so columns have no types, and `select *` is traced only "
            f"where the warehouse lists them. {_catalog_remedy(project)}"
        )
    elif made and (listed := project.catalog.metadata.moment) and made - listed > _OLD:
        yield (
            f"Its catalog.json is {_since(listed, made)} older than the manifest, and may have "
            f"the wrong columns. {_catalog_remedy(project)}"
        )


def unreadable_results(project: Project) -> Iterator[str]:
    for path in project.result_files:
        try:
            read_run(path)
        except Mistake as mistake:
            yield f"{mistake} Have dbt write it again where Headwater can read it, or remove it."


def unowned(graph: Graph) -> str | None:
    nodes = [node for node in graph.nodes.values() if node.kind not in ("operation", "inspection")]
    bare = sorted((node for node in nodes if not node.owners), key=lambda n: not n.is_consumer)
    if not bare:
        return None
    consumers = sum(node.is_consumer for node in bare)
    among = f", {count(consumers, 'consumer')} among them" if consumers else ""
    return (
        f"No owner is known for {len(bare):,} of {count(len(nodes), 'node')}{among}: "
        f"{series([quote(node.name) for node in bare], most=5)}. "
        "Give each an `owner` in the configuration, or a `meta.owner` or group in dbt."
    )


def _catalog_remedy(project: Project) -> str:
    settings = project.settings
    if settings.cloud:
        return "Add the step `dbt docs generate` to the job."
    if settings.upload:
        return "Run `dbt docs generate`, and upload its catalog.json too."
    elsewhere = ", or at `catalog_url`" if settings.url else ""
    return f"Run `dbt docs generate`, and keep its catalog.json beside the manifest{elsewhere}."


def _since(moment: datetime, now: datetime) -> str:
    return format_duration(max(now - moment, timedelta()))
