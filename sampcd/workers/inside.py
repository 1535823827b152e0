"""A worker's side: runs the calls that the parent sends, and forks new workers on request."""

import contextlib
import gc
import os
import signal
import socket
import sys
import threading
import traceback
import types
from collections.abc import Sequence
from importlib.machinery import BuiltinImporter, ModuleSpec
from typing import NamedTuple

from sampcd.workers import accelerators, bytecode, forking, tuning
from sampcd.workers.capture import OUTPUT_LIMIT, Capture
from sampcd.workers.channel import Channel, Overflowed, Raised, Returned
from sampcd.workers.footprint import Footprint
from sampcd.workers.steps import Import, Step

_channel: Channel | None = None
_lifeline: int | None = None
_unreaped: list[int] = []
_footprint = Footprint()
_NO_REPLY = object()

printed_by: dict[Step, str] = {}
"""What each import printed while warming, for the job to show as its own output."""


def send(message: object) -> None:
    """Sends a message to the parent ahead of the current call's result."""
    if _channel:
        _channel.send(message)


def is_copy() -> bool:
    """Whether this process is a fork that a job made for itself, which has no voice."""
    return _channel is None


def _overflow() -> None:
    if not is_copy():
        send(Overflowed(OUTPUT_LIMIT))
        os._exit(1)


stdout = Capture(_overflow)


def main() -> None:
    _connect(*map(int, sys.argv[1:]))
    _imitate_prompt()
    bytecode.cache_only_settled_files()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_disconnect)
    with contextlib.suppress(EOFError, OSError):
        while _channel:
            function, arguments = _channel.receive()
            try:
                value = function(*arguments)
            except BaseException as error:
                send(Raised(describe(error)))
            else:
                if value is not _NO_REPLY:
                    send(Returned(value))
    os._exit(0)  # threads that a job left must not keep the process


def describe(error: BaseException) -> str:
    """The traceback of an error, from the first frame that is not the worker's own."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(("sampcd.", "doctest")):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _connect(connection: int, lifeline: int | None = None) -> None:
    global _channel, _lifeline
    _channel = Channel(socket.socket(fileno=connection))
    _channel.socket.set_inheritable(False)
    _channel.socket.settimeout(None)
    _lifeline = lifeline
    if sys.platform == "linux" and lifeline is not None:
        import fcntl

        # The kernel kills this process group once the parent's end of the pipe closes, however the parent ended.
        os.set_inheritable(lifeline, False)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, getattr(fcntl, "F_SETSIG", 10), signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _disconnect() -> None:
    global _channel, _lifeline
    if _channel:
        _channel.socket.close()
    if _lifeline is not None:
        os.close(_lifeline)
    _channel = _lifeline = None
    _unreaped.clear()


def _imitate_prompt() -> None:
    # A class of its own lets a job give the module attributes that are not globals of the example.
    main = type("module", (types.ModuleType,), {})("__main__")
    # With this spec, multiprocessing does not look for a script to run again in its children.
    vars(main).update(__spec__=ModuleSpec("__main__", None), __loader__=BuiltinImporter)
    vars(main)["__builtins__"] = sys.modules["builtins"]
    sys.modules["__main__"] = main
    sys.argv[:] = [""]
    sys.stdout = sys.__stdout__ = stdout.stream  # type: ignore[misc]


def start(own_modules: Sequence[str], pythonpath: Sequence[str]) -> None:
    """Imports sampcd's modules first, so that nothing on the user's path can shadow what they need."""
    for name in own_modules:
        __import__(name)
    if pythonpath:
        after_cwd = int(sys.path[0] == "")
        sys.path[after_cwd:after_cwd] = pythonpath
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*pythonpath, os.environ.get("PYTHONPATH")]))
    gc.freeze()


class Warmed(NamedTuple):
    hazard: str
    """Why this process must not be forked, if so."""
    printed: bool
    modules: list[str]
    """The files of those that were loaded, if asked to record them."""


def warm(steps: Sequence[Step], record: bool) -> Warmed:
    """Performs the steps for all later forks. With `record`, `is_current` can be asked later."""
    checkpoint = forking.Checkpoint()
    with _footprint.recording() if record else contextlib.nullcontext():
        for step in steps:
            step.perform()
            printed_by[step] = stdout.take()
    forking.plan_random_state.cache_clear()
    gc.freeze()  # a collection in a fork would otherwise copy every page
    return Warmed(
        checkpoint.hazard(),
        any(printed_by[step] for step in steps if isinstance(step, Import)),
        _footprint.modules,
    )


def import_ahead(module: str) -> bool:
    """Returns whether nobody could tell that the import is done, neither this worker's job nor another that runs."""
    is_framework = module in accelerators.FRAMEWORKS  # their threads and driver handles are in no job's way
    checkpoint = forking.Checkpoint() if sys.platform == "linux" and not is_framework else None
    __import__(module)
    if stdout.take() or accelerators.initialised():
        return False
    return is_framework or bool(checkpoint and not checkpoint.holding() and threading.active_count() == 1)


def is_current() -> bool:
    """Whether all that warming read is as it was."""
    return _footprint.is_current()


def fork(folder: str, finished: Sequence[int], as_server: bool) -> object:
    """Starts a worker on the descriptors that follow this request, and returns its process id."""
    assert _channel
    connection, lifeline, log = socket.recv_fds(_channel.socket, 1, 3)[1]
    restore_random = forking.plan_random_state(fresh=not as_server)
    pid = tuning.fork()
    if pid == 0:
        os.setsid()
        _connect(connection, lifeline)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        _move_to(folder)
        restore_random()
        return _NO_REPLY
    send(Returned(pid))
    for descriptor in (connection, lifeline, log):
        os.close(descriptor)
    # Children stay zombies until the parent is finished with them, so that their ids cannot be reused.
    _unreaped[:] = [child for child in (*_unreaped, *finished) if os.waitpid(child, os.WNOHANG)[0] == 0]
    return _NO_REPLY


def _move_to(folder: str) -> None:
    os.chdir(os.path.join(folder, "work"))
    os.environ["TMPDIR"] = folder
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if process := sys.modules.get("multiprocessing.process"):
        vars(process)["ORIGINAL_DIR"] = os.getcwd()  # where children that are not forked look for modules


def exit_code(pid: int) -> int:
    """Waits for a child's end, and leaves it a zombie."""
    ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert ended
    return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status


def reap(finished: Sequence[int]) -> None:
    for child in (*_unreaped, *finished):
        os.waitpid(child, 0)
    _unreaped.clear()
