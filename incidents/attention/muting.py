"""Begin and end maintenance windows. Each has an end, is on the ledger, and is announced."""

from collections.abc import Collection

from msgspec import structs

from core import matching, periods
from core.clock import Interval
from core.errors import Mistake
from core.wording import quote
from incidents.attention import mutes, reminders, responses
from incidents.attention.mutes import Mute
from incidents.authority.announcements import Muted, Unmuted, announce
from incidents.context import Context
from incidents.directory import Directory, Refusal
from incidents.events import Snoozed
from incidents.stored import history, records
from incidents.sweeping import wanted
from incidents.tasks import FollowMutes
from store import jobs
from store.database import Transaction


def mute(context: Context, typed: str, when: str, user: str, directory: Directory) -> Mute:
    """`when` is as `core.periods.ahead` reads it, and then the reason.

    It takes the place of a mute of the same thing that it overlaps.
    """
    name, is_domain = _target(context, typed)
    domain = name if is_domain else context.watches[name].domain
    interval, reason = periods.ahead(when, context.store.clock(), context.domain(domain).timezone)
    if not interval:
        raise Mistake(
            f"Say when the mute of {quote(name)} ends: `for 2h`, `until 06:00` or "
            "`from saturday 22:00 to 02:00`."
        )
    responses.require_an_end(interval.length)
    responses.require_responder(context, domain, user, directory, "mute this")
    with context.store.write() as tx:
        replaced = {
            row: old
            for row, old in mutes.kept(tx).items()
            if (old.name, old.is_domain) == (name, is_domain)
            if old.interval.start < interval.end and interval.start < old.interval.end
        }
        for row in replaced:
            mutes.remove(tx, row)
        mutes.add(tx, new := Mute(name, is_domain, interval, user, reason))
        _announce(tx, context, Muted(new))
        for moment in (interval.start, interval.end):
            jobs.enqueue(tx, FollowMutes(), at=moment)
        _follow(tx, context, lifted=replaced.values())
    return new


def unmute(context: Context, typed: str, user: str, directory: Directory) -> list[Mute]:
    """End the mute in force, or else call off those to come. A lone one needs no name."""
    with context.store.read() as tx:
        ahead, muted = mutes.ahead(tx), mutes.muted(tx, context.watches)
    names = {each.name for each in ahead}
    if not typed and len(names) != 1:
        raise Mistake(
            "Say which one. `/headwater mute` lists them." if names else "Nothing is muted."
        )
    name = typed if typed in names else _target(context, typed)[0] if typed else names.pop()
    if not (own := [each for each in ahead if each.name == name]):
        cover = f" It is covered by the mute of {quote(muted[name].name)}." if name in muted else ""
        raise Refusal(f"{quote(name)} has no mute of its own.{cover}")
    watch = None if own[0].is_domain else context.watches.get(name)
    responses.require_responder(context, watch.domain if watch else name, user, directory, "unmute")
    chosen = [each for each in own if each.holds_at(tx.now)] or own
    with context.store.write() as tx:
        _end(tx, context, chosen, user)
    return chosen


def follow(context: Context, job: FollowMutes) -> None:
    with context.store.write() as tx:
        _end(tx, context, [m for m in mutes.kept(tx).values() if m.interval.end <= tx.now], None)


def _end(tx: Transaction, context: Context, ended: Collection[Mute], by: str | None) -> None:
    for row, each in mutes.kept(tx).items():
        if each in ended:
            mutes.remove(tx, row)
            _announce(tx, context, Unmuted(each, by, has_begun=each.interval.start <= tx.now))
    _follow(tx, context, lifted=ended)


def _follow(tx: Transaction, context: Context, *, lifted: Collection[Mute]) -> None:
    """Snooze the incidents under a mute, wake those of the `lifted`, and sweep what is free."""
    muted, ends = mutes.muted(tx, context.watches), {each.interval.end for each in lifted}
    freed = {
        name for m in lifted if m.interval.start <= tx.now for name in m.covers(context.watches)
    }
    for incident in records.all_open(tx):
        attention, cover = incident.attention, muted.get(incident.subject)
        until = attention.snoozed_until
        is_lifted = incident.subject in freed and until in ends
        if cover and (is_lifted or not until or until < cover.interval.end):
            checks = tuple(each.check for each in incident.failing)
            attention = structs.replace(attention, snoozed_until=cover.interval.end, snoozed=checks)
            incident = records.set_attention(tx, incident, attention)
            left, deadline = Interval(tx.now, cover.interval.end), reminders.approve_by(incident)
            missed = deadline if deadline and left.start < deadline < left.end else None
            history.record(tx, context, incident, Snoozed(cover.by, left.end, missed))
        elif is_lifted:
            records.set_attention(tx, incident, structs.replace(attention, snoozed_until=tx.now))
        else:
            continue
        reminders.review(tx, context, incident.id)
    wanted.want(tx, freed - muted.keys())


def _announce(tx: Transaction, context: Context, change: Muted | Unmuted) -> None:
    watches = context.watches
    announce(tx, context, change, [watches[name].domain for name in change.mute.covers(watches)])


def _target(context: Context, typed: str) -> tuple[str, bool]:
    """Its name, and whether it is a domain. A table goes before a domain of the very same name."""
    watches = context.watches
    if (name := watches.spelling(typed, besides=context.domains)) is None:
        hint = matching.hint(typed, [*watches, *context.domains])
        raise Mistake(f"No watched table and no domain is called {quote(typed)}.{hint}")
    return name, name not in watches
