"""Keeps a run from leaving bytecode that would hide the next edit.

Python trusts a .pyc whose source has the same size, and the same time in whole seconds. A run can take less than one.
"""

import contextlib
import os
import time
from importlib.machinery import SourceFileLoader
from typing import Any

_SETTLED_SECONDS = 3  # FAT counts in twos


def cache_only_settled_files() -> None:
    write, now = SourceFileLoader.set_data, time.time  # bound now, as an example may mock the clock
    scratch = os.path.realpath(os.path.join(os.environ["TMPDIR"], os.pardir)) + os.sep  # no later run sees its files

    def set_data(loader: SourceFileLoader, *arguments: Any, **options: Any) -> None:
        with contextlib.suppress(OSError):
            is_settled = abs(now() - os.stat(loader.path).st_mtime) > _SETTLED_SECONDS
            if is_settled or os.path.realpath(loader.path).startswith(scratch):
                write(loader, *arguments, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign,assignment]
