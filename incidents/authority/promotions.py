"""Autonomy is earned by a record, granted by an admin, and lost by one failure."""

from msgspec import structs

from core.errors import Mistake
from core.settings import unknown
from core.wording import quote
from incidents.authority import standings
from incidents.authority.announcements import LevelSet, PromotionSuggested, announce
from incidents.authority.autonomy import least_level
from incidents.authority.levels import Autonomy, parse_autonomy, parse_cause
from incidents.authority.standings import Standing
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import Approved, Demoted
from incidents.model import Incident, Request
from incidents.stored import history
from store.database import Transaction


def credit(tx: Transaction, context: Context, incident: Incident, request: Request) -> None:
    """Count a verified fix, and suggest the next level once there are enough in a row."""
    standing, least = _standing(tx, incident, request), least_level(request.plan)
    if not (least and standing):
        return
    domain = context.domain(standing.domain)
    standing, level = structs.replace(standing, fixes=standing.fixes + 1), standing.level(domain)
    higher = least if level is Autonomy.PROPOSE else Autonomy.AUTONOMOUS
    is_earned = standing.fixes >= domain.unattended.suggest_after and context.admins
    if is_earned and level < higher <= domain.autonomy and standing.suggested != higher:
        standing = structs.replace(standing, suggested=higher)
        news = PromotionSuggested(
            standing.domain, standing.cause, higher, standing.fixes, context.admins
        )
        announce(tx, context, news, [standing.domain])
    standings.save(tx, standing)


def discredit(tx: Transaction, context: Context, incident: Incident, request: Request) -> None:
    """A repair failed or was undone. Whoever had approved it, the record starts again at L2."""
    if not (least_level(request.plan) and (standing := _standing(tx, incident, request))):
        return
    level = standing.level(context.domain(standing.domain))
    is_trusted = request.mandate or max(level, standing.set_to or level) > Autonomy.PROPOSE
    if is_trusted:
        standing = structs.replace(standing, set_to=Autonomy.PROPOSE, set_by=None)
    if level > Autonomy.PROPOSE:
        history.record(tx, context, incident, Demoted(standing.cause, level, context.admins))
    standings.save(tx, structs.replace(standing, fixes=0, suggested=None))


def set_level(
    context: Context, name: str, typed_cause: str, typed_level: str, user: str, directory: Directory
) -> Standing:
    """Only an admin raises a level. The domain's approvers can lower one too."""
    if name not in context.domains:
        raise Mistake(unknown("domain", name, context.domains))
    domain, cause, level = (
        context.domain(name),
        parse_cause(typed_cause),
        parse_autonomy(typed_level),
    )
    if level < Autonomy.PROPOSE:
        raise Mistake("One kind of cause can be at L2, L3 or L4. To halt all: `/headwater stop`.")
    is_admin = directory.is_among(user, context.admins)
    may_lower = is_admin or directory.is_among(user, domain.approvers)
    with context.store.write() as tx:
        standing = standings.of(tx, name, cause)
        if not (is_admin or (may_lower and level < standing.level(domain))):
            raise Refusal("Only an admin can grant autonomy.", ask=context.admins)
        if level > domain.autonomy:
            raise Refusal(
                f"{quote(name)} has `autonomy: {domain.autonomy}` in the configuration, "
                "and nothing can be granted above that."
            )
        if level is standing.set_to and standing.set_by:
            raise Refusal(f"{quote(cause)} is at {level} already.")
        standing = structs.replace(standing, set_to=level, set_by=user, fixes=0, suggested=None)
        standings.save(tx, standing)
        announce(tx, context, LevelSet(name, cause, level, user), [name])
    return standing


def accept_suggestion(context: Context, token: str, user: str, directory: Directory) -> None:
    """The button under a suggestion, which a failure since then has taken back."""
    level, cause, name = [*token.split(" ", 2), "", ""][:3]
    with context.store.read() as tx:
        if standings.of(tx, name, cause).suggested != level or name not in context.domains:
            raise Refusal("This suggestion no longer stands. See `/headwater autonomy`.")
    set_level(context, name, cause, level, user, directory)


def _standing(tx: Transaction, incident: Incident, request: Request) -> Standing | None:
    """Of the cause that the plan was approved for. A repair can change the diagnosis."""
    for event in history.events(tx, incident.id, Approved):
        if event.request_id == request.id and event.cause.is_known:
            return standings.of(tx, request.plan.domain, event.cause.kind)
    return None
