"""Where jobs cannot be forked: starts each thread's next interpreter while its current job runs.

A spare does the imports that the next jobs start with, but only those that a job has already done without printing,
initialising an accelerator or holding anything that another job might want. The preamble's other code waits its turn.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from sampcd.workers import inside
from sampcd.workers.handle import Worker, WorkerError
from sampcd.workers.steps import Modules, Step, opening_imports, shared_start


class _Spare(NamedTuple):
    worker: Worker
    modules: Modules
    """It owes an answer for each, after the one for its start."""


class Spares:
    def __init__(
        self,
        launch: Callable[[], Worker],
        await_start: Callable[[Worker], Worker],
        close: Callable[[Worker], None],
        timeout: float,
    ) -> None:
        """`launch` starts an interpreter for the calling thread, and does not wait for it."""
        self._launch, self._await_start, self._close, self._timeout = launch, await_start, close, timeout
        self._by_thread: dict[int, _Spare] = {}
        self._is_harmless: dict[Modules, bool] = {}
        """About the last module, when it is imported after the others."""

    def take(self, steps: Sequence[Step], upcoming: Sequence[Sequence[Step]]) -> Worker:
        """A fresh interpreter for a job with these steps. This thread's next job is likely among `upcoming`."""
        own = opening_imports(steps)
        wanted = shared_start([opening_imports(each) for each in upcoming])
        while not (worker := self._prepared(own, shared_start([own, wanted]))):
            pass  # each failure rules an import out
        if upcoming:
            spare = _Spare(self._launch(), self._as_far_as(wanted, if_unknown=False))
            for module in spare.modules:
                spare.worker.start(inside.import_ahead, module)
            self._by_thread[threading.get_ident()] = spare
        return worker

    def clear(self) -> None:
        while self._by_thread:
            self._close(self._by_thread.popitem()[1].worker)

    def _prepared(self, own: Modules, to_try: Modules) -> Worker | None:
        spare = self._by_thread.pop(threading.get_ident(), None)
        if spare and own[: len(spare.modules)] != spare.modules:
            self._close(spare.worker)
            spare = None
        worker, begun = spare or (self._launch(), ())
        self._await_start(worker)
        modules = max(begun, self._as_far_as(to_try, if_unknown=True), key=len)
        for count, module in enumerate(modules, 1):
            if count > len(begun):
                worker.start(inside.import_ahead, module)
            try:
                is_harmless = worker.receive(self._timeout).value
            except WorkerError:
                is_harmless = False  # the job meets the same error, and reports it at its own line
            if not is_harmless:
                self._is_harmless[modules[:count]] = False
                self._close(worker)
                return None
            self._is_harmless.setdefault(modules[:count], True)
        return worker

    def _as_far_as(self, modules: Modules, if_unknown: bool) -> Modules:
        counts = takewhile(lambda count: self._is_harmless.get(modules[:count], if_unknown), range(1, len(modules) + 1))
        return modules[: max(counts, default=0)]
