"""A person's word that a failure needs no repair: it was a one-off, is normal, or is known."""

import hashlib
from collections.abc import Collection, Sequence

from msgspec import structs

from checks.measure import Measurement
from checks.past import Acceptance, Accepted
from checks.results import Status
from checks.tolerance import tolerated
from checks.watches import StreamWatch
from core.wording import quote
from incidents import closing
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import Excused
from incidents.model import Failure, Incident, State
from incidents.stored import history, latest, pasts, records
from incidents.sweeping import wanted
from store.database import Transaction, encode

WORDING = {
    Accepted.ONE_OFF: "a one-off",
    Accepted.NEW_NORMAL: "the new normal",
    Accepted.IF_WORSE: "known, to alert if worse",
}


class Offer:
    """What a card's buttons would accept: its baselines' failures, or else its schema's."""

    def __init__(self, incident: Incident) -> None:
        failing = incident.failing if incident.state is State.OPEN else []
        baselines = [failure for failure in failing if failure.result.verdict.chart]
        is_explained = incident.diagnosis and incident.diagnosis.cause.is_known
        if is_explained and incident.lead not in baselines:  # They are only its symptoms.
            baselines = []
        self.failures = baselines or [failure for failure in failing if failure.is_drift]
        self.kinds = [Accepted.NEW_NORMAL] if self.failures else []
        if baselines:
            self.kinds.insert(0, Accepted.ONE_OFF)
        shown = [(each.check, each.since, each.result.message) for each in self.failures]
        # So that a click accepts what its card showed, and nothing that has come since.
        self.token = f"{incident.id}-{hashlib.sha256(encode(shown).encode()).hexdigest()[:16]}"


def accept_offer(
    kind: Accepted, context: Context, token: str, user: str, directory: Directory
) -> None:
    with context.store.read() as tx:
        incident, offer = _offered(tx, token, kind)
    domains = _domains(context, offer.failures)
    if not directory.is_member(user):
        raise Refusal("Only a member of Headwater's own workspace can accept this.")
    allowed = {
        name
        for name in domains
        if not context.domain(name).approvers or directory.is_among(user, _deciders(context, name))
    }
    if not allowed:
        raise _not_allowed(context, domains)
    with context.store.write() as tx:
        incident, offer = _offered(tx, token, kind)
        _accept(tx, context, incident, _within(context, offer.failures, allowed), kind, user)


def accept_existing(context: Context, names: Collection[str], by: str) -> list[Failure]:
    """On the host, accept as "alert if worse" what fails in these tables and incidents, or in all.

    Raises `Mistake` for a name that is not watched, and `Refusal` for one with nothing to accept.
    """
    return _accept_if_worse(context, names, by, context.domains, on_host=True)


def accept_existing_as(
    context: Context, names: Collection[str], user: str, directory: Directory
) -> list[Failure]:
    """The same from Slack, as far as the failures are in domains that `user` answers for."""
    with context.store.read() as tx:
        domains = _domains(context, [f for _, own in _chosen(tx, context, names) for f in own])
    allowed = {name for name in domains if directory.is_among(user, _deciders(context, name))}
    if domains and not allowed:
        raise _not_allowed(context, domains)
    return _accept_if_worse(context, names, user, allowed, on_host=False)


def _accept_if_worse(
    context: Context, names: Collection[str], by: str, domains: Collection[str], *, on_host: bool
) -> list[Failure]:
    accepted = []
    with context.store.write() as tx:
        for incident, failures in _chosen(tx, context, names):
            if own := _within(context, failures, domains):
                _accept(tx, context, incident, own, Accepted.IF_WORSE, by, on_host=on_host)
                accepted += own
    return accepted


def _chosen(
    tx: Transaction, context: Context, names: Collection[str]
) -> list[tuple[Incident, list[Failure]]]:
    watches, incidents = context.watches, records.all_open(tx)
    failing = [(incident, failure) for incident in incidents for failure in incident.failing]
    possible = {
        failure.check
        for incident, failure in failing
        if incident.state is State.OPEN and watches.has_check(failure.check)
        if not isinstance(watches[failure.subject], StreamWatch)
    }
    chosen = set() if names else possible
    for name in names:
        if (number := name.removeprefix("#")).isdecimal() and name not in watches:
            named = {f.check for incident, f in failing if str(incident.id) == number}
            opened = {str(each.id): each.name for each in records.all_open(tx, with_wishes=True)}
            nothing = f"Incident {number} is not open."
            if number in opened:
                nothing = f"{opened[number]} has no failure."
        else:
            subject = watches.find(name).name
            named = {f.check for _, f in failing if f.subject == subject}
            nothing = f"{quote(subject)} has no open failure."
        if not named & possible:
            never = "Neither a stream's failure nor one that is being repaired can be accepted."
            raise Refusal(f"{never if named else nothing} Nothing was accepted.")
        chosen |= named & possible
    return [(each, [f for f in each.failing if f.check in chosen]) for each in incidents]


def _accept(
    tx: Transaction,
    context: Context,
    incident: Incident,
    failures: Sequence[Failure],
    kind: Accepted,
    by: str,
    *,
    on_host: bool = False,
) -> None:
    for failure in failures:
        if kind is not Accepted.IF_WORSE or not failure.is_dormant:  # That one has passed since.
            pasts.accept(tx, failure.check, _acceptance(tx, failure, kind))
    # So that status and scores agree with the card, without waiting for a sweep.
    known = latest.results(tx, {failure.subject for failure in failures})
    passing = [
        structs.replace(result, verdict=tolerated(result.verdict, f"accepted as {WORDING[kind]}"))
        for failure in failures
        if (result := known.get(failure.check)) and result.status is Status.FAIL
    ]
    latest.record(tx, Measurement(passing))

    rest = [failure for failure in incident.failing if failure not in failures]
    event = Excused(kind, by, tuple(failure.result for failure in failures), not rest, on_host)
    if not rest:
        return closing.end(tx, context, incident, State.CLOSED, event)
    for failure in failures:
        records.drop_failure(tx, failure.check)
    records.set_subject(tx, incident, rest[0].subject)
    history.record(tx, context, incident, event)
    wanted.want(tx, {failure.subject for failure in rest})  # They need a diagnosis of their own.


def _acceptance(tx: Transaction, failure: Failure, kind: Accepted) -> Acceptance:
    verdict = failure.result.verdict
    return Acceptance(
        kind=kind,
        at=tx.now,
        since=(kind is Accepted.IF_WORSE and verdict.since) or failure.since,
        broken=failure.broken,
        value=verdict.value,
        message=verdict.message,
        aspect=verdict.aspect,
        expected=verdict.expected,
        parts=tuple(part for part in verdict.parts if part.status is Status.FAIL),
    )


def _offered(tx: Transaction, token: str, kind: Accepted) -> tuple[Incident, Offer]:
    for incident in records.all_open(tx):
        if (offer := Offer(incident)).token == token and kind in offer.kinds:
            return incident, offer
    raise Refusal("This has been answered, or has changed, so nothing was done. See the card.")


def _domains(context: Context, failures: Sequence[Failure]) -> list[str]:
    watched = (context.watches.get(failure.subject) for failure in failures)
    return list(dict.fromkeys(watch.domain for watch in watched if watch))


def _within(context: Context, failures: list[Failure], domains: Collection[str]) -> list[Failure]:
    return [each for each in failures if any(d in domains for d in _domains(context, [each]))]


def _deciders(context: Context, domain: str) -> tuple[str, ...]:
    return (*context.domain(domain).approvers, *context.admins)


def _not_allowed(context: Context, domains: Sequence[str]) -> Refusal:
    ask = list(dict.fromkeys(person for name in domains for person in _deciders(context, name)))
    hint = "" if ask else " None is configured: add one, or run `headwater accept` on the host."
    return Refusal(f"Only an approver or an admin can accept this.{hint}", ask=ask)
