"""Ctrl-C, SIGTERM and SIGHUP stop a run once, and cut short neither its clean-up nor its reports."""

import atexit
import contextlib
import signal
import time
from collections.abc import Iterator

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
# `timeout` and impatient people send several at once. One that comes later means that the clean-up is stuck.
_PATIENCE_SECONDS = 5

_first: float | None = None
_is_held = _is_due = False


def install() -> None:
    """Each of the signals then raises KeyboardInterrupt. Those that are ignored, as under `nohup`, stay so."""
    for name in _SIGNALS:
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _receive)
            # After its last hook, the interpreter gives handled signals their fatal default back.
            atexit.register(signal.signal, number, signal.SIG_IGN)


def hold_until_exit() -> None:
    """For the last moments, in which the interpreter still cleans up."""
    global _is_held
    _is_held = True


def _receive(*_: object) -> None:
    global _first, _is_due
    if _first is None:
        _first, _is_due = time.monotonic(), True
        _raise_if_due()
    elif time.monotonic() - _first > _PATIENCE_SECONDS:
        raise KeyboardInterrupt


def _raise_if_due() -> None:
    global _is_due
    if _is_due and not _is_held:
        _is_due = False
        raise KeyboardInterrupt


def held() -> contextlib.AbstractContextManager[None]:
    """An interrupt waits for the end of this block, or for an `allowed` one inside it."""
    return _holding(True)


def allowed() -> contextlib.AbstractContextManager[None]:
    return _holding(False)


@contextlib.contextmanager
def _holding(is_held: bool) -> Iterator[None]:
    global _is_held
    before, _is_held = _is_held, is_held
    try:
        _raise_if_due()
        yield
    finally:
        _is_held = before
        _raise_if_due()
