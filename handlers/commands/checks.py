"""The commands about checks."""

from connectors.slack import Message
from handlers.cards import results
from handlers.commands.arguments import or_the_threads
from handlers.commands.command import Command, Verb, bare
from handlers.desk import Desk
from incidents.answers import spot_checks


def check(desk: Desk, command: Command) -> Message:
    found = spot_checks.check(desk.context, bare(or_the_threads(desk, command)))
    now = desk.context.store.clock()
    return results.results(found.name, found.results, found.quality, found.incidents, now)


def score(desk: Desk, command: Command) -> Message:
    scores = spot_checks.scores(desk.context, typed := bare(command.argument))
    return results.breakdown(scores[0]) if typed else results.ranking(scores)


VERBS = {
    "check": Verb(
        check,
        "<table>",
        "runs a table's or a stream's checks now",
        is_slow=True,
        knows_its_thread=True,
    ),
    "quality": Verb(score, "[table]", "scores each table, or shows how one's score was reached"),
}
