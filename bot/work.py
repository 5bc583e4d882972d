"""Which code does which job."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bot.worker import Duties
from handlers import buttons, commands, delivery, home, illustration, modals, pages
from handlers.commands import mentions
from handlers.desk import Desk
from incidents import (
    bulletins,
    loop,
    notices,
    proposals,
    repairs,
    run_credits,
    tasks,
    undoing,
    verification,
)
from incidents.attention import muting, paging, reminders
from incidents.authority.announcements import Announcement
from incidents.sweeping import wanted
from store import parking
from store.database import Store
from store.jobs import Job
from store.parking import Parked


def duties(desk: Desk) -> Duties:
    context = desk.context
    handlers: dict[type[Job], Callable[[Any], None]] = {
        tasks.Sweep: partial(loop.sweep_what_is_due, context),
        tasks.SweepWanted: partial(wanted.sweep, context),
        tasks.AwaitBuild: partial(wanted.await_build, context),
        tasks.Investigate: partial(loop.investigate, context),
        tasks.Expire: partial(proposals.expire, context),
        tasks.Attend: partial(reminders.attend, context),
        tasks.Repair: partial(repairs.repair, context),
        tasks.Undo: partial(undoing.undo, context),
        tasks.Verify: partial(verification.verify, context),
        tasks.CountCredits: partial(run_credits.count, context),
        notices.IncidentNotice: partial(delivery.deliver_incident, desk),
        illustration.Illustrate: partial(illustration.illustrate, desk),
        notices.OutageNotice: partial(delivery.deliver_outage, desk),
        Announcement: partial(delivery.deliver_announcement, desk),
        notices.TroubleNotice: partial(delivery.deliver_trouble, desk),
        notices.DigestNotice: partial(delivery.deliver_digest, desk),
        notices.Page: partial(paging.page, context, partial(pages.describe, desk)),
        paging.AwaitAcknowledgement: partial(paging.await_acknowledgement, context),
        buttons.Click: partial(buttons.decide, desk),
        tasks.FollowMutes: partial(muting.follow, context),
        mentions.Reply: partial(mentions.reply, desk),
        modals.FillModal: partial(modals.fill, desk),
        home.ShowHome: partial(home.show, desk),
        commands.Command: partial(commands.answer, desk),
        commands.SlowCommand: partial(commands.answer, desk),
        notices.Bulletin: partial(delivery.deliver_bulletin, desk),
        Parked: partial(_unpark, context.store),
    }
    return Duties(handlers, context.lease, partial(bulletins.of_parked, context))


def _unpark(store: Store, parked: Parked) -> None:
    with store.write() as tx:
        parking.unpark(tx, parked)
