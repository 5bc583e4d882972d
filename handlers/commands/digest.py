"""`/headwater digest`."""

from dataclasses import replace
from functools import partial

from connectors.slack import Message
from core.errors import Mistake
from core.wording import did_you_mean, quote, series
from handlers.cards import digest as digest_card
from handlers.cards.markup import compose, footnote
from handlers.commands.command import NAME, Command, Verb, bare
from handlers.desk import Desk
from handlers.home import card_url
from incidents.digests.gathering import gather
from incidents.digests.periods import Period


def digest(desk: Desk, command: Command) -> Message:
    context, now = desk.context, desk.context.store.clock()
    period, typed = _read(command.argument)
    if typed or len(context.domains) == 1:
        domain = _domain(desk, typed) if typed else next(iter(context.domains))
        [whole] = gather(context, [domain], period, now - period.length)
        return digest_card.render(whole, desk.names.of, partial(card_url, desk))
    # A title has no standing advice, which is all that a weekly digest gathers besides.
    each = gather(context, context.domains, Period.DAILY, now - period.length)
    each.sort(key=lambda one: (-len(one.open), -len(one.troubles)))
    more = footnote(f"`{NAME} digest {period} <domain>` shows one in full")
    return compose([*(digest_card.title(replace(one, period=period)) for one in each), more])


def _read(argument: str) -> tuple[Period, str]:
    """The period may come before the domain, or after it."""
    words = argument.split()
    for period in Period:
        if period in map(str.lower, (*words[:1], *words[-1:])):
            return period, bare(" ".join(words[1:] if words[0].lower() == period else words[:-1]))
    return Period.DAILY, bare(argument)


def _domain(desk: Desk, typed: str) -> str:
    domains = desk.context.domains
    if typed in domains:
        return typed
    if found := next((name for name in domains if name.casefold() == typed.casefold()), None):
        return found
    choices = series([quote(name) for name in (*Period, *domains)], most=7, last="or")
    hint = did_you_mean(typed, (*domains, *Period)) or f" Try {choices}."
    raise Mistake(f"{quote(typed)} is no domain, and no kind of digest.{hint}")


VERBS = {
    "digest": Verb(
        digest, "[daily | weekly] [domain]", "sums up the last day or week", is_slow=True
    ),
}
