"""What it takes for a fork to be as good as a fresh interpreter. Linux only."""

import os
import random
import signal
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import PurePath

from sampcd.workers import accelerators, descendants
from sampcd.workers.steps import namespace

_HARMLESS_FILES = ("/dev/null", "/dev/random", "/dev/urandom")
# torch and Paddle start from 53 or 64 random bits; a seed that a person chose is far smaller.
_CHOSEN_SEEDS = range(1 << 40)


def _key(generator_state: tuple[object, ...]) -> object:
    return generator_state[1][:-1]  # type: ignore[index]


def _unseeded_keys() -> list[object]:
    """The Mersenne Twister's key now and after some draws. Any other key means that it was seeded."""
    twin = random.Random()
    twin.setstate(random.getstate())
    keys = []
    for _ in range(8):
        keys.append(_key(twin.getstate()))
        twin.getrandbits(624 * 32)
    return keys


_UNSEEDED_KEYS = _unseeded_keys()


@cache
def plan_random_state(fresh: bool) -> Callable[[], None]:
    """What a fork calls to get its random state: a new one, except where warming set a seed. Warming outdates it."""
    actions: list[Callable[[], object]] = []
    state = random.getstate()
    if not fresh or _key(state) not in _UNSEEDED_KEYS:
        actions.append(partial(random.setstate, state))  # Python reseeds this one in every fork
    if fresh:
        if (numpy := sys.modules.get("numpy.random")) and numpy.get_bit_generator().seed_seq is not None:
            actions.append(partial(_seed_anew, numpy.seed, 4))
        torch = getattr(sys.modules.get("torch"), "default_generator", None)
        paddle = getattr(sys.modules.get("paddle.base.core"), "default_cpu_generator", lambda: None)()
        for generator in (torch, paddle):
            if generator is not None and generator.initial_seed() not in _CHOSEN_SEEDS:
                actions.append(partial(_seed_anew, generator.manual_seed, 7))

    def restore() -> None:
        for action in actions:
            action()

    return restore


def _seed_anew(seed: Callable[[int], object], size: int) -> None:
    seed(int.from_bytes(os.urandom(size), "big"))


def _open_descriptors() -> set[tuple[int, str]]:
    found = set()
    for name in os.listdir("/proc/self/fd"):
        if os.path.lexists(link := f"/proc/self/fd/{name}"):  # the listing's own descriptor is gone by now
            found.add((int(name), os.readlink(link)))
    return found


def _shared_memory() -> set[bytes]:
    with open("/proc/self/maps", "rb") as maps:
        return {line for line in maps if b" rw-s " in line}


def _is_installed(file: object) -> bool:
    return not isinstance(file, str) or "/site-packages/" in file or "/dist-packages/" in file


class Checkpoint:
    """This process before warming."""

    def __init__(self) -> None:
        self._descriptors = _open_descriptors()
        self._memory = _shared_memory()
        self._modules = set(sys.modules)
        self._folder = os.getcwd()
        self._own_folders = self._folder, os.environ.get("TMPDIR") or self._folder

    def hazard(self) -> str:
        """What forks of this process would now lose or share, if anything."""
        if cause := self.holding():
            return cause
        # Pools that are safe to fork, such as OpenBLAS's, stop their threads when a fork happens.
        if (pid := os.fork()) == 0:
            os._exit(0)
        os.waitpid(pid, 0)
        return "it starts threads" if len(os.listdir("/proc/self/task")) > 1 else ""

    def holding(self) -> str:
        """What this process has taken hold of since, if anything. Other frameworks' accelerators are open devices."""
        import fcntl

        if kinds := accelerators.initialised():
            return f"it initialises the {' and '.join(kinds)} device"
        # Ahead of the descriptors: such a lock may come with a pipe to its tracker.
        if _shared_memory() - self._memory:
            return "it makes shared memory, such as a multiprocessing lock"
        for descriptor, target in sorted(_open_descriptors() - self._descriptors):
            if target not in _HARMLESS_FILES and not fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND:
                return f"it keeps {target} open"
        if os.getcwd() != self._folder or os.listdir():
            return "it changes the working directory"
        if name := self._remembered_folder():
            return f"{name} holds the working or temporary directory"
        if any(signal.getitimer(timer)[0] for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)):
            return "it sets a timer"
        if descendants.of(os.getpid()):
            return "it starts a process"
        return ""

    def _remembered_folder(self) -> str:
        """A global through which every fork would use this process's folders, and meet the others' files.

        Installed libraries are let off: some, such as rich, note the folder and never write to it.
        """
        for module in sorted(sys.modules.keys() - self._modules):
            names = namespace(sys.modules[module]).copy()
            if module.partition(".")[0] not in sys.stdlib_module_names and not _is_installed(names.get("__file__")):
                for name, value in names.items():
                    if issubclass(type(value), (str, PurePath)) and str(value).startswith(self._own_folders):
                        return f"{module}.{name}"
        return ""
