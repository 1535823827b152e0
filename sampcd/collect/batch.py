"""Reads many files, in workers if that pays."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from sampcd.collect import files
from sampcd.config import Config
from sampcd.errors import SampcdError
from sampcd.model import Block

# Below this, starting processes costs more than it saves.
_PARALLEL_FROM_BYTES = 4 << 20


class _FromFile(Protocol):
    @property
    def path(self) -> Path: ...


_Found = TypeVar("_Found", bound=_FromFile)


def read(paths: Sequence[Path], config: Config) -> list[Block]:
    promising = [path for path in paths if files.may_hold_examples(path, config.example_headings)]
    return spread(files.read_all, promising, config, "sampcd.collect.rst")


def spread(
    read_all: Callable[[Sequence[Path], Config], list[_Found]], paths: Sequence[Path], config: Config, *modules: str
) -> list[_Found]:
    """What `read_all(paths, config)` gives. `modules` are those that it imports late, and that workers can share."""
    sizes = {path: os.path.getsize(path) if os.path.exists(path) else 0 for path in paths}
    if config.jobs == 1 or len(paths) == 1 or sum(sizes.values()) < _PARALLEL_FROM_BYTES:
        return read_all(paths, config)
    from sampcd.workers.handle import WorkerError
    from sampcd.workers.pool import Pool

    count = min(config.jobs, len(paths))
    by_size = sorted(paths, key=sizes.__getitem__)  # dealt out in this order, they make even shares
    order = {path: position for position, path in enumerate(paths)}
    with Pool(config.jobs, own_modules=[read_all.__module__, *modules]) as pool:

        def read_share(first: int) -> list[_Found]:
            with pool.worker() as (worker, _):
                return worker.call(read_all, by_size[first::count], config, timeout=float("inf"))

        try:
            found = [item for share in pool.run(read_share, range(count)) for item in share]
        except WorkerError as error:
            raise SampcdError(f"a worker failed while reading the files: {error}") from None
    return sorted(found, key=lambda item: order[item.path])
