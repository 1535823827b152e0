"""What makes workers cheaper, and changes no result. A fork's cost is mostly the kernel's, for each page it touches."""

import contextlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from sampcd.workers.steps import namespace

# An idle thread that spins takes its core from a worker. OpenBLAS's spin for 2^n cycles, from the import of numpy on.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "18"}
VARIABLES = NO_SPINNING | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""The user's own settings outrank them."""
PAYS_FROM_FORK = 20  # `for_many_forks` costs about as much as it saves over so many

_LOCKED_HANDLERS = "_at_fork_reinit_lock_weakset"
_MADV_COLLAPSE = 25  # from Linux 6.1; older kernels refuse it, which costs only the speed
_HEAP = re.compile(rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 +(?:\[heap\])?\n(?:.+\n)+?Rss: +(\d+) kB", re.M)
# Paddle links it at its first matrix product. Linking runs none of MKL's set-up: no thread, no look at a variable.
_PADDLES_MKL = "libs/libmklml_intel.so"

cache_fillers: list[Callable[[], None]] = []
"""Each works out something that every fork would, and has no other effect."""

_spares_log_locks = False


def fork() -> int:
    """`os.fork`. A busy server skips the renewal of each log handler's lock: it has no other thread to hold one."""
    global _spares_log_locks
    if not _spares_log_locks:
        return os.fork()
    names = vars(sys.modules["logging"])
    made_meanwhile = set[object]()
    handlers, names[_LOCKED_HANDLERS] = names[_LOCKED_HANDLERS], made_meanwhile
    try:
        pid = os.fork()
    finally:
        names[_LOCKED_HANDLERS] = handlers
        for handler in made_meanwhile:
            handlers.add(handler)
    _spares_log_locks = pid != 0  # a child that is to be a server gets other handlers
    return pid


def for_many_forks() -> None:
    global _spares_log_locks
    _spares_log_locks = _log_handlers_only_renew_locks()
    for fill in cache_fillers:
        fill()
    if ctypes := sys.modules.get("ctypes"):  # every framework loads it, and a process without one is small
        _link_ahead(ctypes)
        _use_huge_pages(ctypes)


def _log_handlers_only_renew_locks() -> bool:
    handlers = namespace(sys.modules.get("logging")).get(_LOCKED_HANDLERS, ())
    return {getattr(handler._at_fork_reinit, "__module__", None) for handler in handlers} == {"logging"}


def _link_ahead(ctypes: ModuleType) -> None:
    if isinstance(file := namespace(sys.modules.get("paddle")).get("__file__"), str):
        with contextlib.suppress(OSError):  # another build has other libraries
            ctypes.CDLL(os.path.join(os.path.dirname(file), _PADDLES_MKL))


def _use_huge_pages(ctypes: ModuleType) -> None:
    """A fork has far fewer of them to map and to unmap."""
    madvise = ctypes.CDLL(None).madvise
    for first, last, resident in _HEAP.findall(Path("/proc/self/smaps").read_bytes()):
        start, size = int(first, 16), int(last, 16) - int(first, 16)
        if 2 * (int(resident) << 10) > size:  # a reserve that is mostly unused would be filled
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), _MADV_COLLAPSE)
