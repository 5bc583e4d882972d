"""Deliver the loop's notices to Slack."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from connectors.slack import Message
from core.errors import OutsideError
from core.people import is_channel_id
from core.wording import quote
from handlers import illustration, storms, tact
from handlers.cards import authority, thread
from handlers.cards import chore as chore_card
from handlers.cards import digest as digest_card
from handlers.cards import incident as incident_card
from handlers.cards import outage as outage_card
from handlers.cards import receipt as receipt_card
from handlers.cards import trail as trail_card
from handlers.cards import trouble as trouble_card
from handlers.cards import wish as wish_card
from handlers.cards.incident import Card
from handlers.cards.markup import Markup, addressing, markup, say, with_footnote
from handlers.desk import Desk
from handlers.home import card_url
from incidents import outages, proposals, reach, receipts, undoing
from incidents.answers import trail
from incidents.attention import reminders
from incidents.authority import announcements, autonomy, clearance, halts
from incidents.authority.announcements import Announcement
from incidents.context import Context
from incidents.digests.gathering import gather
from incidents.digests.periods import Timetable
from incidents.events import Costed, Diagnosed, Reminded
from incidents.model import Incident
from incidents.notices import (
    Bulletin,
    DigestNotice,
    IncidentNotice,
    OutageNotice,
    TroubleNotice,
    notify,
)
from incidents.stored import history, records
from incidents.stored.history import Happening
from incidents.sweeping import troubles
from store.messages import Posting


def deliver_incident(desk: Desk, notice: IncidentNotice) -> None:
    context = desk.context
    with context.store.read() as tx:
        incident = records.get(tx, notice.incident_id)
        happenings, halt = history.of(tx, incident.id), halts.in_force(tx)
    if not (channel := context.domain(incident.domain).channel):
        return None
    context.watches.lineage.recall(context.store)
    asked = incident.request if incident.waiting or incident.state.is_under_way else None
    undoable = undoing.on_offer(context, incident, happenings, tx.now)
    card = Card(
        incident=incident,
        history=[happening.event for happening in happenings],
        reaches=reach.of(context.watches, incident),
        owners=_owners(context, incident),
        is_offered=proposals.offer(context, incident) is not None,
        now=tx.now,
        zone=context.domain(incident.domain).timezone,
        halt=halt,
        provisos=clearance.unmet_provisos(context, asked, tx.now) if asked else (),
        undoable=undoable[0] if undoable else None,
        called=reminders.called(context, incident),
    )
    if autonomy.is_quiet(card.history):
        desk = replace(desk, is_quiet=True)
    news = [e for e in happenings if e.seq == notice.seq and tact.is_said(incident, e.event)]
    if any(isinstance(each.event, Costed) for each in news):
        return _amend_receipt(desk, incident, happenings)
    if incident.storm:
        past = [each for each in happenings if news and each.seq <= news[0].seq]
        return _deliver_in_storm(desk, card, incident.storm, channel, past)
    key, told = f"incident {incident.id}", [each.seq for each in news]
    posted_in = desk.outbox.channel_of(key)
    if card.is_accepted_in_bulk:  # Nobody needs a new message about it.
        if not posted_in:
            return None
        channel, told = posted_in, []
    elif posted_in != desk.slack.channel_id(channel):  # A new thread needs the evidence.
        told[:0] = [each.seq for each in happenings if isinstance(each.event, Diagnosed)][-1:]
    if incident.wish:
        render = chore_card.render if incident.chore else wish_card.render
        message = _addressed(context, incident.domain, render(card, incident.wish, desk.mention))
    else:
        message = _addressed(context, incident.domain, incident_card.render(card, desk.mention))
    is_calling = any(isinstance(each.event, Reminded) for each in news)
    posting = desk.outbox.show(key, channel, message, matters=bool(told), makes_sure=is_calling)
    _tell(desk, card, posting, happenings, told)


def _amend_receipt(desk: Desk, incident: Incident, happenings: Sequence[Happening]) -> None:
    channel = desk.outbox.channel_of(f"incident {incident.id}")
    if not (channel and (receipt := receipts.current(happenings))):
        return
    key = f"ledger entry {receipt.entry.seq}"
    desk.outbox.amend(f"{key} in {channel}", receipt_card.render(receipt, desk.mention))
    in_storm = with_footnote(receipt_card.render(receipt, desk.names.of), storms.label(incident))
    desk.outbox.amend(f"{key} page 0 in {channel}", in_storm)


def _deliver_in_storm(
    desk: Desk, card: Card, storm: int, channel: str, past: Sequence[Happening]
) -> None:
    """The last of `past`, if there is any, is the news."""
    incident, outbox, where = card.incident, desk.outbox, desk.slack.channel_id(channel)
    teller = tact.for_telling(desk, incident, past[-1].event) if past else None
    replies = storms.replies(teller, incident, past) if teller else {}
    unsaid = {
        f"{k} in {where}": v for k, v in replies.items() if not outbox.posting(f"{k} in {where}")
    }
    summary = outbox.posting(f"outage {storm}")
    if unsaid or not summary or summary.channel != where:
        summary = _show_outage(desk, storm, channel, makes_sure=bool(unsaid))
    quietly = incident_card.render(card, desk.names.of)
    outbox.show_under(f"incident {incident.id}", summary, quietly)
    for key, message in unsaid.items():
        outbox.reply(key, summary, message)


def _tell(
    desk: Desk, card: Card, posting: Posting, happenings: Sequence[Happening], told: Sequence[int]
) -> None:
    """Add these entries of the ledger to the thread. Its first evidence also shows the trail."""

    def key(seq: int, page: int = 0) -> str:
        return f"ledger entry {seq}{f' page {page}' if page else ''} in {posting.channel}"

    incident = card.incident
    way = trail.of(desk.context.watches, incident, card.reaches, card.now)
    evidence = (each.seq for each in happenings if way and isinstance(each.event, Diagnosed))
    first = next((seq for seq in evidence if seq in told or desk.outbox.channel_of(key(seq))), None)
    for seq in told:
        so_far = [each for each in happenings if each.seq <= seq]
        mention = tact.for_telling(desk, incident, so_far[-1].event).mention
        for page, message in enumerate(thread.replies(incident.id, so_far, mention)):
            if way and (seq, page) == (first, 0):
                message = trail_card.with_tree(message, way, card.now)
            desk.outbox.reply(key(seq, page), posting, message)
    if way and first and incident.state.is_open:
        illustration.ask(desk, illustration.Illustrate(incident.id, first, key(first)), way)


def deliver_outage(desk: Desk, notice: OutageNotice) -> None:
    with desk.context.store.read() as tx:
        domain = records.get(tx, notice.outage).domain
    if channel := desk.context.domain(domain).channel:
        _show_outage(desk, notice.outage, channel)


def _show_outage(desk: Desk, id: int, channel: str, *, makes_sure: bool = False) -> Posting:
    with desk.context.store.read() as tx:
        outage, halt = outages.get(tx, desk.context, id), halts.in_force(tx)
    message = _addressed(
        desk.context, outage.domain, outage_card.render(outage, halt, desk.mention)
    )
    key, matters = f"outage {id}", makes_sure or bool(outage.waiting)
    before = desk.outbox.posting(key)
    posting = desk.outbox.show(key, channel, message, matters=matters, makes_sure=makes_sure)
    if before and before.ts != posting.ts:  # It was deleted, and its cards have to follow it.
        with desk.context.store.write() as tx:
            for each in outage.incidents:
                if each.storm and each.state.is_open:
                    notify(tx, desk.context, each)
    return posting


def deliver_announcement(desk: Desk, notice: Announcement) -> None:
    with desk.context.store.read() as tx:
        change = announcements.get(tx, notice.seq)
    if channel := desk.context.domain(notice.domain).channel:
        message = authority.announcement(change, replace(desk, spared=tact.actor(change)).mention)
        desk.outbox.show(f"ledger entry {notice.seq} to {notice.domain}", channel, message)


def deliver_trouble(desk: Desk, notice: TroubleNotice) -> None:
    with desk.context.store.read() as tx:
        trouble = troubles.get(tx, notice.trouble_id)
    if channel := desk.context.domain(trouble.domain).channel:
        message = _addressed(desk.context, trouble.domain, trouble_card.render(trouble))
        desk.outbox.show(f"trouble {trouble.id}", channel, message)


def deliver_digest(desk: Desk, notice: DigestNotice) -> None:
    def key(tick: datetime) -> str:
        return f"digest {notice.domain} {tick.isoformat()}"

    domain = desk.context.domain(notice.domain)
    timetable = Timetable.of(domain)
    if not (domain.channel and notice.period in timetable.crons):
        return
    since = timetable.since(notice.period, notice.tick, lambda t: desk.outbox.channel_of(key(t)))
    [digest] = gather(desk.context, [notice.domain], notice.period, since, notice.tick)
    message = digest_card.render(digest, desk.names.of, partial(card_url, desk))
    message = _addressed(desk.context, notice.domain, message)
    desk.outbox.show(key(notice.tick), domain.channel, message)


def deliver_bulletin(desk: Desk, bulletin: Bulletin) -> None:
    whom = addressing(bulletin.tell, desk.mention)
    for channel in bulletin.channels:
        try:
            desk.outbox.show(
                f"{bulletin.key} in {channel}", channel, say("⚠️ ", whom, bulletin.text)
            )
            return
        except OutsideError as error:
            if error.fault.passes or channel == bulletin.channels[-1]:
                raise


def _addressed(context: Context, domain: str, message: Message) -> Message:
    """In shadow mode, say where the message would have gone."""
    if not context.shadow:
        return message
    if not (channel := context.domain(domain).configured.channel):
        return with_footnote(message, "Shadow mode", f"{quote(domain)} has no channel of its own")
    where = Markup(f"<#{channel}>") if is_channel_id(channel) else quote(channel)
    return with_footnote(message, "Shadow mode", markup("would have gone to ", where))


def _owners(context: Context, incident: Incident) -> list[str]:
    """Where a failing table has no owner and nobody is being asked, its approvers stand in."""
    nodes, changed = context.watches.graph.nodes, incident.plan.models if incident.plan else ()
    owners = [owner for id in changed if id in nodes for owner in nodes[id].owners]
    for watch in (context.watches[name] for name in incident.subjects if name in context.watches):
        is_asked = incident.request and incident.request.plan.domain == watch.domain
        owners += watch.node.owners or (() if is_asked else context.domain(watch.domain).approvers)
    return list(dict.fromkeys(owners))
