"""Lets a job get ready early, and still start only when it would have."""

import contextlib
import threading
from collections.abc import Callable, Iterator


class Turns:
    """The turns of one list of jobs, of which `width` run at a time, in order."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._finished = 0
        self._progress = threading.Condition()

    @contextlib.contextmanager
    def of(self, position: int) -> Iterator[Callable[[], None]]:
        """Yields what waits for this job's turn. The turn passes on when the block ends."""

        def wait() -> None:
            with self._progress:
                self._progress.wait_for(lambda: position < self._finished + self._width)

        try:
            yield wait
        finally:
            with self._progress:
                self._finished += 1
                self._progress.notify_all()
