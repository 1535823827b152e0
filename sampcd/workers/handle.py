"""The parent's side of one worker process."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from sampcd.workers import descendants, inside, memory, tuning
from sampcd.workers.channel import Channel, Overflowed, Raised, Returned

T = TypeVar("T")

LOG_LIMIT = 64 << 20
_LOG_TAIL = 4000
_POLL_SECONDS = 0.1
SERVER_TIMEOUT = 60.0
# The path entry lets a checkout that was never installed start its workers.
_BOOT = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "import sampcd; sys.path.pop(); from sampcd.workers.inside import main; main()"
)


class WorkerError(Exception):
    """A call did not return. The message says why."""

    @property
    def last_line(self) -> str:
        """The cause, without the traceback."""
        return str(self).splitlines()[-1]


class CallFailed(WorkerError):
    """The called function raised. The message is its traceback."""


class TimedOut(WorkerError):
    pass


class Died(WorkerError):
    pass


class Flooded(WorkerError):
    pass


def signal_name(number: int) -> str:
    return {known.value: known.name for known in signal.Signals}.get(number, f"signal {number}")


class Worker:
    """A process with its own process group, working directory, temporary directory and log."""

    pid: int
    has_workers = False
    """Its children are workers, which end on their own account."""
    memory_limit: int | None = None

    def __init__(self, scratch: str) -> None:
        self._folder = tempfile.mkdtemp(prefix="", dir=scratch)
        os.mkdir(os.path.join(self._folder, "work"))
        self._log = open(f"{self._folder}.log", "a+b", buffering=0)  # noqa: SIM115 (closed in close)
        self._lock = threading.RLock()
        self._finished: list[int] = []
        self._forks = 0
        self._closed = False

    @contextlib.contextmanager
    def _connecting(self) -> Iterator[tuple[int, int]]:
        """Yields the worker's ends of its channel and its lifeline."""
        ours, theirs = socket.socketpair()
        ours.settimeout(SERVER_TIMEOUT)
        self._channel = Channel(ours, read_ahead=True)
        lifeline, self._lifeline = os.pipe()
        try:
            yield theirs.fileno(), lifeline
        except BaseException:
            self._release()
            raise
        finally:
            theirs.close()
            os.close(lifeline)

    def start(self, function: Callable[..., object], *arguments: object) -> None:
        """Starts a call, whose messages `receive` then yields."""
        with contextlib.suppress(OSError):  # `receive` finds the worker dead, and says why
            self._channel.wait_at_most(SERVER_TIMEOUT)
            self._channel.send((function, arguments))

    def receive(self, timeout: float) -> Any:
        deadline, is_dead = time.monotonic() + timeout, False
        while True:
            try:
                self._channel.wait_at_most(max(min(deadline - time.monotonic(), _POLL_SECONDS), 0.001))
                message = self._channel.receive()
            except TimeoutError:
                self._check_limits()
                # A native fork may hold the channel open. One more read takes what the worker sent before its end.
                if is_dead:
                    raise Died(self._cause_of_death()) from None
                is_dead = descendants.has_ended(self.pid)
                if not is_dead and time.monotonic() >= deadline:
                    raise TimedOut(f"no answer within {timeout:g} s") from None
                continue
            except (EOFError, OSError):
                raise Died(self._cause_of_death()) from None
            self._check_limits()
            if isinstance(message, Raised):
                raise CallFailed(message.error.rstrip())
            if isinstance(message, Overflowed):
                raise Flooded(f"printed more than the limit of {message.limit >> 20} MiB")
            return message

    def call(self, function: Callable[..., T], *arguments: object, timeout: float = SERVER_TIMEOUT) -> T:
        with self._lock:
            if self._closed:
                raise Died("the process is gone")
            self.start(function, *arguments)
            reply: Returned = self.receive(timeout)
            return reply.value  # type: ignore[no-any-return]

    def _check_limits(self) -> None:
        if self.memory_limit and memory.peak(self.pid) > self.memory_limit:
            self.kill()
            raise Died(f"the process used more than the memory limit of {self.memory_limit >> 20} MiB")
        if self.log_size() > LOG_LIMIT:
            raise Flooded(f"wrote more than the limit of {LOG_LIMIT >> 20} MiB to descriptors 1 and 2")

    def log_size(self) -> int:
        return os.fstat(self._log.fileno()).st_size

    def log_tail(self, since: int = 0) -> str:
        """The last of what was written to descriptors 1 and 2."""
        self._log.seek(max(since, self.log_size() - _LOG_TAIL))
        return self._log.read(_LOG_TAIL).decode("utf-8", "replace")

    def end(self) -> int | None:
        """Kills it, waits until it holds nothing any more, and returns its exit code if that can be had."""
        self.kill()
        return None if self._closed else self._exit_code()

    def _cause_of_death(self) -> str:
        code = self.end()
        if code is None:
            return "the process died"
        if code >= 0:
            return f"the process exited with status {code}"
        return f"the process was killed by {signal_name(-code)}"

    def kill(self) -> None:
        if self._closed:
            return
        started = [] if self.has_workers else descendants.of(self.pid)
        with contextlib.suppress(OSError):
            os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        descendants.end(started)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            if self._finished:
                with contextlib.suppress(WorkerError):
                    self.call(inside.reap, self._finished, timeout=5)
            self.kill()
            self._closed = True
            self._forget()
            self._release()

    def _release(self) -> None:
        self._channel.socket.close()
        os.close(self._lifeline)
        self._log.close()
        with contextlib.suppress(OSError):
            os.unlink(self._log.name)
        try:  # most are empty, and this is several times as quick
            os.rmdir(os.path.join(self._folder, "work"))
            os.rmdir(self._folder)
        except OSError:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _exit_code(self) -> int | None:
        raise NotImplementedError

    def _forget(self) -> None:
        """Lets the process be reaped."""
        raise NotImplementedError


class Spawned(Worker):
    """A fresh interpreter."""

    def __init__(self, scratch: str, environment: Mapping[str, str]) -> None:
        super().__init__(scratch)
        with self._connecting() as descriptors:
            inherit: dict[str, Any] = {"pass_fds": descriptors, "start_new_session": True}
            if sys.platform == "win32":
                os.set_handle_inheritable(descriptors[0], True)
                descriptors = descriptors[:1]
                inherit = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(descriptors)})}
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, *map(str, descriptors)],
                cwd=os.path.join(self._folder, "work"),
                env={**environment, "TMPDIR": self._folder},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                **inherit,
            )
        self.pid = self._process.pid

    def _exit_code(self) -> int | None:
        return self._process.wait()

    def _forget(self) -> None:
        self._process.wait()


class Forked(Worker):
    """A copy of a warm server."""

    def __init__(self, scratch: str, server: Worker, as_server: bool = False) -> None:
        super().__init__(scratch)
        self._server = server
        server.has_workers = True
        with self._connecting() as descriptors, server._lock:
            if server._closed:
                raise Died("the warm server is gone")
            server._forks += 1
            if server._forks == tuning.PAYS_FROM_FORK:
                server.call(tuning.for_many_forks)
            finished = [server._finished.pop() for _ in range(len(server._finished))]
            server.start(inside.fork, self._folder, finished, as_server)
            with contextlib.suppress(OSError):
                socket.send_fds(server._channel.socket, [b"."], [*descriptors, self._log.fileno()])
            self.pid = server.receive(SERVER_TIMEOUT).value

    def _exit_code(self) -> int | None:
        with contextlib.suppress(WorkerError):
            return self._server.call(inside.exit_code, self.pid)
        return None

    def _forget(self) -> None:
        self._server._finished.append(self.pid)
