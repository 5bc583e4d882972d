"""What people do in Slack meanwhile, and how long they wait."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from threading import Event

from benchmarks.load.estate import DOMAINS, LEAD
from demo.workspace import Channel, Member, Workspace

_VISITOR = "U0VISITOR"
_CHANNEL = next(iter(DOMAINS.values()))
_SECONDS_BETWEEN_REQUESTS = 0.2


def workspace():
    members = [Member(LEAD, "lead"), Member(_VISITOR, "visitor")]
    return Workspace(members, [Channel(id, name) for name, id in DOMAINS.items()])


def a_card(slack, replica, table):
    """One with buttons, while all is still well."""
    slack.command(LEAD, _CHANNEL, f"rerun {table.subject}")
    return replica.wait_until(lambda: slack.messages(DOMAINS[table.domain]))[0]


@contextmanager
def pestering(slack, card, waits):
    """Adds each acknowledgement's seconds to `waits`. A slow one holds back no other request."""
    done = Event()
    requests = [
        lambda: slack.command(_VISITOR, _CHANNEL, "help"),
        lambda: slack.click(_VISITOR, card, "approve"),  # It is refused, so the card stays.
    ]

    def send(request):
        began = time.perf_counter()
        status = request().status
        # One that is never acknowledged counts as long as the workspace waited for it.
        assert status in (HTTPStatus.OK, HTTPStatus.GATEWAY_TIMEOUT), status
        return time.perf_counter() - began

    def pester():
        sent = []
        for request in itertools.cycle(requests):
            sent.append(pool.submit(send, request))
            if done.wait(_SECONDS_BETWEEN_REQUESTS):
                return sent

    with ThreadPoolExecutor(64) as pool:
        sending = pool.submit(pester)
        try:
            yield
        finally:
            done.set()
        waits += [each.result() for each in sending.result()]


def answer(slack, replica, text):
    """The seconds until a command is answered, and the answer."""

    def answers():
        return [each for each in slack.private(LEAD) if each.plain.strip() != "Checking…"]

    before, began = len(answers()), time.perf_counter()
    slack.command(LEAD, _CHANNEL, text)
    [message] = replica.wait_until(lambda: answers()[before:], every=0.01)
    return time.perf_counter() - began, message.plain


def home(slack, replica):
    before, began = slack.home(LEAD), time.perf_counter()
    slack.open_home(LEAD)
    replica.wait_until(lambda: slack.home(LEAD) is not before, every=0.01)
    return time.perf_counter() - began, slack.home(LEAD).plain
