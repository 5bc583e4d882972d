"""Draft the narrowest grant that lets a role read a table, and put it to the table's owner."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec import structs

from checks.watches import TableWatch
from connectors.warehouses.base import Relation
from connectors.warehouses.catalog import require
from connectors.warehouses.privileges import Path, Privilege, Privileges
from core import matching
from core.durations import format_duration
from core.errors import Mistake, OutsideError
from core.names import Identifier
from core.wording import count, did_you_mean, quote, series
from incidents.access import tables
from incidents.access.lending import Lending, lenders
from incidents.access.loan import Loan, open_loans
from incidents.access.settings import AccessSettings
from incidents.access.standing import Standing
from incidents.chores import filing
from incidents.chores.topic import Finding
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.model import Cause, Chore, Diagnosis, Incident
from incidents.steps import TIME_TO_ACT, OwnerStep, Plan
from incidents.stored import records
from store.database import Transaction

_SHORTEST = timedelta(minutes=1)


@dataclass(frozen=True)
class Wanted:
    """The names are as they were typed."""

    table: str
    role: str
    duration: timedelta
    reason: str
    by: str


def ask(context: Context, wanted: Wanted, directory: Directory) -> Incident:
    """Raises `Mistake` and `Refusal`."""
    topic = context.topics[Lending.name]
    assert isinstance(topic, Lending), "it goes by that name"
    settings, watch = topic.settings, _watch(context, wanted.table)
    if not _SHORTEST <= wanted.duration <= settings.longest:
        limits = " to ".join(map(format_duration, (_SHORTEST, settings.longest)))
        raise Refusal(f"Access lasts from {limits}, not {format_duration(wanted.duration)}.")
    if not (privileges := tables.privileges_of(watch.warehouse)):
        raise Refusal(
            f"{quote(watch.name)} is in a warehouse of type {quote(watch.warehouse.dialect)}. "
            "Headwater drafts grants for Postgres and Snowflake only."
        )
    approvers = _approvers(context, watch, wanted.by, directory)
    try:
        with watch.warehouse.in_use():
            loan, notes = _draft(context, settings, watch, privileges, wanted)
    except OutsideError as error:
        raise Refusal(f"Headwater cannot read the catalog, so it asks nobody. {error}") from None
    finding = _finding(loan, notes, watch, privileges, approvers, settings)
    with context.store.write() as tx:
        _refuse_a_second(tx, loan)
        asked = records.chore_askers(tx, Lending.name, tx.now - timedelta(days=1))
        if asked.count(wanted.by) >= settings.requests_per_day:
            most = count(settings.requests_per_day, "request")
            raise Refusal(f"You have made {most} for access in 24 hours, which is the limit.")
        return filing.file(tx, context, finding, by=wanted.by, reason=wanted.reason)


def _watch(context: Context, typed: str) -> TableWatch:
    if not (name := context.watches.spelling(typed)):
        hint = matching.hint(typed, context.watches)
        raise Mistake(f"No watched table is called {quote(typed)}.{hint}")
    watch = context.watches[name]
    if not isinstance(watch, TableWatch):
        raise Mistake(f"{quote(name)} is not a table.")
    domain = context.domain(watch.domain)
    if not (domain.acts and domain.posts):
        raise Refusal(
            f"{quote(name)} is in {quote(watch.domain)}, where Headwater asks nobody to approve "
            "anything. That takes a `channel` and `autonomy: L2`, outside shadow mode."
        )
    return watch


def _approvers(
    context: Context, watch: TableWatch, by: str, directory: Directory
) -> tuple[str, ...]:
    """Where an owner may not approve their own request, the domain's approvers can."""
    owners, domain = tables.owners(context, watch), context.domain(watch.domain)
    if domain.self_approval or not directory.is_among(by, owners):
        return owners
    if others := tuple(each for each in dict.fromkeys(owners + domain.approvers) if each != by):
        return others
    raise Refusal(
        f"Only you could approve this, and {quote(watch.domain)} allows no self-approval."
    )


def _role(privileges: Privileges, watch: TableWatch, typed: str) -> tuple[str, str]:
    """Its stored name, and its id."""
    roles, name = privileges.roles(), Identifier.parse(typed)
    role = name.resolve({*roles, privileges.everyone}, watch.warehouse.fold)
    if role == privileges.everyone:
        raise Refusal("`PUBLIC` is every role there is. Name the one that needs the table.")
    if role is None:
        hint = did_you_mean(name.text, roles)
        raise Mistake(
            f"Warehouse {quote(watch.warehouse.name)} shows no role {quote(typed)}.{hint}"
        )
    return role, roles[role]


def _refuse_a_second(tx: Transaction, loan: Loan) -> None:
    for incident, other in open_loans(tx, loan.warehouse):
        if other.key == loan.key:
            raise Refusal(
                f"Request {incident.id} is open about access to {loan.subject}, so nothing new was "
                "asked for. Ask again once it has ended."
            )


def _draft(
    context: Context,
    settings: AccessSettings,
    watch: TableWatch,
    privileges: Privileges,
    wanted: Wanted,
) -> tuple[Loan, list[str]]:
    """The loan, and what its owner should know."""
    role, role_id = _role(privileges, watch, wanted.role)
    table = require(watch.warehouse, watch.relation)
    needs = privileges.to_read(table)
    loan = Loan(watch.warehouse.name, watch.name, role, role_id, wanted.duration, needs, lent=())
    with context.store.read() as tx:
        _refuse_a_second(tx, loan)
    standing = Standing.read(privileges, role, needs)
    if way := standing.way_in:
        raise Refusal(f"{quote(role)} can already read {quote(watch.name)}, {way}.")
    columns = privileges.columns(loan.path, role)
    if not tables.can_be_shown(role, *loan.path, *columns):
        raise Refusal("A name has a backtick or a control character, which Slack would alter.")

    sharing = [each for each in lenders(context, loan, standing) if set(each.lent) & set(needs)]
    borrowed = {each for other in sharing for each in other.lent}
    borrowed &= {each for each in needs if not standing.other_way(each)}
    borrowed |= _inherited_for_a_time(context, loan, standing)
    beside = standing.reach.tables - {loan.path, *(other.path for other in sharing)}
    opened = sorted(path for path in beside if any(p.covers(path) for p in standing.lacks))
    loan = structs.replace(
        loan,
        lent=tuple(each for each in needs if each in standing.lacks or each in borrowed),
        creation=table.creation,
        columns=columns,
        opens_more=bool(opened) or any(other.opens_more for other in sharing),
        besides=tuple(sorted(standing.besides(loan.select))),
    )
    return loan, _notes(loan, standing, watch, table, opened, settings)


def _inherited_for_a_time(context: Context, loan: Loan, standing: Standing) -> set[Privilege]:
    """What the role has only from a loan to a role that it belongs to. That may end first."""
    with context.store.read() as tx:
        others = [other for _, other in open_loans(tx, loan.warehouse)]
    return {
        each
        for each in loan.needs
        if each in standing.without([other.role for other in others if each in other.lent]).lacks
    }


def _notes(
    loan: Loan,
    standing: Standing,
    watch: TableWatch,
    table: Relation,
    opened: list[Path],
    settings: AccessSettings,
) -> list[str]:
    notes, role = [], quote(loan.role)
    sensitive = tables.sensitive(table, settings.masking)
    if exposed := {name: kind for name, kind in sensitive.items() if name not in loan.columns}:
        unless = ", unless a policy masks them" if watch.warehouse.dialect == "snowflake" else ""
        notes.append(
            f"It exposes columns that look sensitive{unless}: {tables.described(exposed)}."
        )
    if opened:
        names = series([quote(".".join(path[1:])) for path in opened], most=5)
        notes.append(f"It may also open {names}, on which {role} has SELECT already.")
    if not standing.reach.is_whole:
        notes.append(f"Headwater cannot see all that {role} inherits, so it may not need all this.")
    if loan.lent != (loan.select,):
        notes.append("At expiry, the revoke leaves out what another grant still needs.")
    if watch.node.kind == "model":
        notes.append("dbt builds this table, and a rebuild can drop the grant early.")
    return notes


def _finding(
    loan: Loan,
    notes: list[str],
    watch: TableWatch,
    privileges: Privileges,
    approvers: tuple[str, ...],
    settings: AccessSettings,
) -> Finding:
    length = format_duration(loan.duration)
    grant = OwnerStep(
        summary=f"Grant access to {loan.subject}",
        statement=loan.granting(privileges),
        approvers=approvers,
        deadline=TIME_TO_ACT,
    )
    revoke = OwnerStep(
        summary=f"Revoke access to {loan.subject}",
        statement=loan.revoking(privileges, loan.lent),
        approvers=approvers,
        deadline=settings.chase_every,
    )
    summary = f"It expires {length} after the catalog shows the grant. Then the revoke is due."
    return Finding(
        Chore(Lending.name, loan.key, f"Access to {loan.subject}, for {length}", loan.facts),
        watch.domain,
        (watch.name,),
        Diagnosis(
            Cause("access", watch.name, summary),
            Plan(watch.domain, (grant, revoke)),
            notes=tuple(notes),
        ),
    )
