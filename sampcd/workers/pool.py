"""Hands out isolated workers, and runs jobs on them in parallel."""

import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sampcd.errors import SampcdError
from sampcd.workers import autoload, inside, tuning
from sampcd.workers.channel import Returned
from sampcd.workers.handle import SERVER_TIMEOUT, Forked, Spawned, Worker, WorkerError
from sampcd.workers.scratch import Scratch
from sampcd.workers.spares import Spares
from sampcd.workers.steps import Step
from sampcd.workers.turns import Turns
from sampcd.workers.warm import Place, WarmTree

Job = TypeVar("Job")
T = TypeVar("T")

# Windows has no fork, and macOS's system libraries do not survive one.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")


class Pool:
    def __init__(
        self,
        jobs: int = 1,
        *,
        own_modules: Sequence[str] = (),
        pythonpath: Sequence[Path] = (),
        environment: Mapping[str, str] = os.environ,
        places: Sequence[Place] = (),
        fork: bool = True,
        warm_timeout: float = 60.0,
        memory_limit: int | None = None,
        await_exits: bool = False,
        fork_ahead: bool = False,
    ) -> None:
        """The threads that run jobs are dealt out to the `places`, and each starts its workers in its own.

        With `await_exits`, a job starts only when the one before it has given its card's memory back.
        With `fork_ahead`, one more job has its worker ready, so each job must `await_turn` before it uses it.
        """
        if memory_limit and sys.platform != "linux":
            raise SampcdError("a memory limit needs Linux")
        self._own_modules, self._memory_limit, self._await_exits = own_modules, memory_limit, await_exits
        self._pythonpath = [str(folder) for folder in pythonpath]
        self._environment = tuning.VARIABLES | autoload.environment(pythonpath) | dict(environment)
        if entries := self._environment.get("PYTHONPATH"):  # workers have another working directory
            self._environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries.split(os.pathsep)))
        self.forks = fork and CAN_FORK
        self._scratch = Scratch()
        self._jobs, self._places = jobs, list(places[:jobs]) or [()]
        self._thread, dealt = threading.local(), itertools.cycle(self._places)
        threads = jobs + (fork_ahead and self.forks and jobs > 1)  # with one job, not even warming overlaps
        self._threads = ThreadPoolExecutor(threads, initializer=lambda: setattr(self._thread, "place", next(dealt)))
        self._waiting: dict[object, Sequence[Step]] = {}
        """The steps of the jobs that have yet to start, in order."""
        self._lock = threading.Lock()
        self._workers: dict[Worker, None] = {}
        self._stopped = False
        self._unfinished: set[Future[Any]] = set()
        self.rehearsal: Callable[[], None] | None = None
        """What the first server runs before all else. Its messages are dropped."""
        self.tree = WarmTree(self._spawn_server, partial(self._fork, as_server=True), self._close, warm_timeout)
        self._spares = Spares(lambda: self._launch(self._place), self._await_start, self._close, warm_timeout)

    @property
    def _place(self) -> Place:
        return getattr(self._thread, "place", self._places[0])

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            self._stopped = True
            workers = list(self._workers)
        if error_type or self._unfinished:  # nobody waits for those jobs any more
            for worker in workers:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in reversed(workers):  # children first, so that their servers can reap them
            worker.close()
        self._scratch.cleanup()

    def stop(self) -> None:
        """Ends the jobs, and refuses new ones until `renew`. Servers that are warm stay. Any thread may call it."""
        with self._lock:
            self._stopped = True
            workers = set(self._workers)
        for future in self._unfinished.copy():
            future.cancel()
        for worker in workers.difference(server.worker for server in self.tree.servers):
            worker.kill()

    def renew(self, is_own: Callable[[str], bool]) -> None:
        """Makes ready for new jobs after files were saved. `is_own` tells the files of the code being edited."""
        self.stop()
        wait(self._unfinished.copy())
        self._waiting.clear()
        self._spares.clear()
        self.tree.renew(is_own)
        lasting = {server.worker for server in self.tree.servers}
        for worker in reversed(list(self._workers)):
            if worker not in lasting:
                self._close(worker)
        self._stopped = False

    def prewarm(self, steps: Sequence[Step]) -> list[Future[Any]]:
        """Starts on steps that every job will need, while the caller is still finding the jobs."""
        if not self.forks:
            return []
        for _ in range(2):
            self.tree.expect(steps)
        return [self._submit(partial(self.tree.find, steps), place) for place in self._places]

    def run(
        self, function: Callable[[Job], T], jobs: Iterable[Job], steps: Callable[[Job], Sequence[Step]] = lambda _: ()
    ) -> Iterator[T]:
        """Calls `function` on each job, several at a time, and yields the results as they come.

        `steps` tells what a job will ask of its worker, so that one that is not forked can start ahead.
        """
        tickets = {object(): job for job in jobs}
        with self._lock:
            self._waiting.update((ticket, steps(job)) for ticket, job in tickets.items())
        turns = Turns(self._jobs)

        def begin(position: int, ticket: object) -> T:
            with self._lock:
                self._waiting.pop(ticket, None)
            with turns.of(position) as self._thread.await_turn:
                return function(tickets[ticket])

        for future in as_completed([self._submit(partial(begin, n), ticket) for n, ticket in enumerate(tickets)]):
            self._unfinished.discard(future)  # its callback may come later
            yield future.result()
        self._spares.clear()

    def await_turn(self) -> None:
        """Returns when this thread's job would have started had it not been made ready ahead."""
        if wait_for_it := getattr(self._thread, "await_turn", None):
            wait_for_it()

    def _submit(self, function: Callable[[Job], T], job: Job) -> Future[T]:
        future = self._threads.submit(function, job)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    @contextlib.contextmanager
    def worker(
        self, steps: Sequence[Step] = (), fresh: bool = False, everywhere: bool = False
    ) -> Iterator[tuple[Worker, Sequence[Step]]]:
        """A new worker, and those of `steps` that it has yet to do. Its process group ends with the block.

        One that is `everywhere` has the pool's own environment, and no place's.
        """
        place = () if everywhere else self._place
        if self.forks and not fresh:
            worker, steps = self._warm_worker(steps, place)
        elif fresh or everywhere or not hasattr(self._thread, "place"):
            worker = self._spawn(place)
        else:
            with self._lock:
                upcoming = list(itertools.islice(self._waiting.values(), self._jobs))
            worker = self._spares.take(steps, upcoming)
        worker.memory_limit = self._memory_limit
        try:
            yield worker, steps
        finally:
            if self._await_exits:
                worker.end()
            self._close(worker)

    def _warm_worker(self, steps: Sequence[Step], place: Place) -> tuple[Worker, Sequence[Step]]:
        for _ in range(2):
            try:
                server, remaining = self.tree.find(steps, place)
                return self._fork(server), remaining
            except WorkerError:
                self.tree.forget_dead()
        return self._spawn(place), steps

    def _fork(self, server: Worker, as_server: bool = False) -> Worker:
        return self._register(lambda folder: Forked(folder, server, as_server))

    def _spawn(self, place: Place) -> Worker:
        return self._await_start(self._launch(place))

    def _spawn_server(self, place: Place) -> Worker:
        worker = self._spawn(place)
        if self.rehearsal:
            worker.start(self.rehearsal)
            while not isinstance(worker.receive(SERVER_TIMEOUT), Returned):
                pass
        return worker

    def _launch(self, place: Place) -> Worker:
        worker = self._register(lambda folder: Spawned(folder, self._environment | dict(place)))
        worker.start(inside.start, self._own_modules, self._pythonpath)
        return worker

    def _await_start(self, worker: Worker) -> Worker:
        try:
            worker.receive(SERVER_TIMEOUT)
        except WorkerError as error:
            message = f"cannot start a worker: {error}\n{worker.log_tail()}".rstrip()
            self._close(worker)
            raise SampcdError(message) from None
        return worker

    def _register(self, make: Callable[[str], Worker]) -> Worker:
        if self._stopped:
            raise SampcdError("the run was stopped")
        try:
            worker = make(self._scratch.name)
        except OSError as error:
            raise SampcdError(f"cannot start a worker: {error}") from None
        with self._lock:
            self._workers[worker] = None
            stopped = self._stopped
        if stopped:
            self._close(worker)
            raise SampcdError("the run was stopped")
        return worker

    def _close(self, worker: Worker) -> None:
        worker.close()
        with self._lock:
            self._workers.pop(worker, None)
