"""Ask a metric's owner which of its differing definitions is right."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from checks.watches import InspectionWatch
from core.clock import format_moment
from core.digests import digest
from core.people import address_of
from core.schedules import Schedule
from core.wording import count, quote, series
from incidents.chores.finding import inspect
from incidents.chores.topic import Finding, Inspection, Inspector, Sight
from incidents.context import Context
from incidents.definitions import glossary
from incidents.definitions.glossary import Facts
from incidents.definitions.metric import Agreement, Group, Metric
from incidents.definitions.settings import TOPIC, DefinitionSettings
from incidents.model import Cause, Chore, Diagnosis, Incident
from incidents.steps import TIME_TO_ACT, Change, Option, OwnerStep, Plan
from incidents.stored import records
from lineage.metrics.versions import Version, key_of

_MOST_VERSIONS = 12  # Each takes two of a message's fifty blocks.


@dataclass
class Conflicts(Inspector):
    settings: DefinitionSettings
    domain: str
    schedule: Schedule
    name = kind = TOPIC

    def inspect(self, context: Context) -> Inspection:
        context.watches.lineage.update(context.store)
        metrics = glossary.read(context)
        glossary.remember(context, metrics.values())
        ignored = set(map(key_of, self.settings.ignore))
        wanted = (metric for key, metric in metrics.items() if key not in ignored)
        findings = [found for metric in wanted if (found := self._review(context, metric))]
        summary = f"{count(len(metrics), 'metric')} compared, {len(findings):,} to decide on"
        if unread := context.watches.lineage.failing:
            summary += f"; {series(unread, most=3)} could not be read"
        return Inspection(summary, findings)

    def objection(self, context: Context, incident: Incident) -> str | None:
        """The card may be a day old."""
        assert incident.chore, "only chores have a topic"
        context.watches.lineage.recall(context.store)
        metric = glossary.read(context, [incident.chore.key]).get(incident.chore.key)
        found = metric and self._review(context, metric)
        plans = (found.diagnosis.plan if found else None, incident.plan)
        if len({plan and plan.hash for plan in plans}) == 1:
            return None
        if isinstance(watch := context.watches.get(self.name), InspectionWatch):
            inspect(context, watch)
        return "The definitions have changed since you saw them. See the card."

    def look(self, context: Context, incident: Incident, step: int) -> Sight:
        return Sight(True, "it is on record, and `explain` and `metric` go by it")

    def _review(self, context: Context, metric: Metric) -> Finding | None:
        """While a source cannot be read, a conflict neither begins nor ends."""
        if metric.needs_decision and (metric.request or not metric.stale):
            return self._finding(context, metric)
        if not (metric.request and metric.stale):
            return None
        with context.store.read() as tx:
            asked = records.get(tx, metric.request)
        assert asked.chore and asked.diagnosis, "it was filed with these"  # noqa: PT018
        return Finding(asked.chore, asked.domain, (), asked.diagnosis)

    def _finding(self, context: Context, metric: Metric) -> Finding:
        options, name = list(_options(metric)), quote(metric.name)
        step = OwnerStep(
            approvers=self._owners(context, metric),
            deadline=TIME_TO_ACT,
            summary=f"Decide what {name} means",
            options=tuple(option for option, _ in options),
        )
        facts = Facts({option.key: settled for option, settled in options}, metric.agreement)
        chore = Chore(
            TOPIC, metric.key, f"One definition of {name}", msgspec.json.encode(facts).decode()
        )
        summary = f"{name} is defined in {len(metric.disputed)} different ways.{_gist(metric)}"
        diagnosis = Diagnosis(
            Cause("definitions_differ", None, summary),
            Plan(self.domain, (step,)),
            advice="Which is right?",
            notes=tuple(_notes(metric)),
        )
        return Finding(chore, self.domain, (), diagnosis)

    def _owners(self, context: Context, metric: Metric) -> tuple[str, ...]:
        stated = {key_of(name): people for name, people in self.settings.owners.items()}
        in_dbt = (p for each in metric.versions if each.node.is_from_dbt for p in each.node.owners)
        return (
            stated.get(metric.key)
            or tuple(dict.fromkeys(filter(address_of, in_dbt)))
            or self.settings.owner
            or context.domain(self.domain).approvers
        )


def _options(metric: Metric) -> Iterator[tuple[Option, Agreement]]:
    seen = [(each.id, each.mark, each.node.owners) for each in metric.versions]
    for number, group in enumerate(metric.groups[:_MOST_VERSIONS], 1):
        others = [each for each in metric.versions if each not in group.versions]
        kept = {each.id: each.mark for each in group.versions}
        kinds = series(list(dict.fromkeys(f"the {each.kind}" for each in group.versions)))
        option = Option(
            digest(seen, kept),
            f"version {number}",
            f"as in {kinds}",
            tuple(group.details),
            group.code,
            tuple(_change(each, group) for each in others),
        )
        yield option, Agreement(kept, tuple(each.mark for each in others))
    rest = metric.disputed[1:]
    renames = (
        Change(f"Consider another name for the {each.title}.", each.node.owners)
        for group in rest
        for each in group.versions
    )
    which = "all" if metric.groups[2:] else "both"
    apart = Option(digest(seen), which, "they are different things", changes=tuple(renames))
    yield apart, Agreement({}, tuple(each.mark for each in metric.versions))


def _change(version: Version, agreed: Group) -> Change:
    if any(map(version.contradicts, agreed.versions)):
        now = f"{quote(version.formula.sql)} over {quote(version.table)}"
        summary = f"Change the {version.title} to this, or rename it. It is {now}."
    else:
        summary = f"Check the {version.title} against this. Headwater cannot compare them."
    return Change(summary, version.node.owners)


def _gist(metric: Metric) -> str:
    meanings = [each.first.meaning for each in metric.disputed if each.first.meaning]
    return " Only their tables differ." if len({each.spelling for each in meanings}) == 1 else ""


def _notes(metric: Metric) -> Iterator[str]:
    if (decided := metric.agreement) and decided.at:
        when = format_moment(decided.at)
        if metric.agreed:
            number = metric.groups.index(metric.agreed) + 1
            yield f"Version {number} was agreed {when}, and stands. Another has changed since."
        elif decided.kept:
            yield f"The version that was agreed {when} has since been changed or removed."
        else:
            yield f"They were held to be different things {when}. One has changed since."
    if rest := metric.groups[_MOST_VERSIONS:]:
        yield f"`headwater explain` lists {count(len(rest), 'more version')}."
