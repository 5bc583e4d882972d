"""What was measured, as the table shows it."""

import math
import time
from functools import partial
from statistics import median

from benchmarks.load import people

_TRIES = 3


def spent(replica, began, cpu):
    return f"{time.perf_counter() - began:.1f} ({replica.cpu_seconds - cpu:.1f})"


def acknowledgements(waits):
    waits = sorted(waits)
    p99 = waits[math.ceil(len(waits) * 0.99) - 1]
    yield "**acknowledgement at p99, ms**", f"{p99 * 1000:.0f}"
    yield "the slowest, ms (of how many)", f"{waits[-1] * 1000:.0f} ({len(waits):,})"


def command(slack, replica, text, sign):
    """The answer must hold `sign`, so that no refusal is timed."""
    return _usual_wait(partial(people.answer, slack, replica, text), sign)


def home(slack, replica, sign):
    return _usual_wait(partial(people.home, slack, replica), sign)


def _usual_wait(ask, sign):
    waits, answers = zip(*(ask() for _ in range(_TRIES)), strict=True)
    assert sign in answers[-1], answers[-1]
    return f"{median(waits):.2f}"
