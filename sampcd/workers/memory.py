"""A worker's memory, as /proc shows it."""

import contextlib
import re
from pathlib import Path

from sampcd.workers import descendants


def peak(pid: int) -> int:
    """The most bytes that it, or one of its live descendants, has had resident at once.

    A cap on the address space would not do: frameworks and drivers reserve far more than they use.
    """
    return max(map(_own_peak, (pid, *descendants.of(pid))))


def _own_peak(pid: int) -> int:
    with contextlib.suppress(OSError):
        if found := re.search(rb"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_bytes()):
            return int(found[1]) << 10
    return 0
