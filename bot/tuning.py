"""The interpreter's settings. Together they take a quarter off `headwater check`."""

import atexit
import gc
import sys

_M_MMAP_THRESHOLD = -3  # From glibc's malloc.h.


def for_start_up() -> None:
    """Importing makes half a million objects and no garbage, and exiting frees it all anyway."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def for_work() -> None:
    gc.freeze()
    gc.set_threshold(50_000)
    # A thread whose statement has been answered would otherwise wait 5 ms behind one that builds
    # the next, several times over, while the warehouse stands idle.
    sys.setswitchinterval(0.0005)


def for_serving() -> None:
    """A collection stops every thread, Slack's too. Smaller ones take 10 ms, and not 100."""
    for_work()
    gc.set_threshold(5_000, 10, 100)
    _give_back_large_blocks()


def _give_back_large_blocks() -> None:
    """Unless it is set, glibc raises this, and each thread keeps the megabytes it once used."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 * 1024)
