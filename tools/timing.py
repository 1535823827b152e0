"""What the benchmarks share. Whole commands are timed in turn, so that a noisy machine slows each alike."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from sampcd import load_config

# Without cached bytecode, a command would mostly be timed compiling.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def seconds(arguments: Sequence[object], folder: Path | None = None, output: IO[str] | None = None) -> float:
    """The wall time of `python ARGUMENTS`, by default in an empty folder. Failing examples are no error here."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as errors:
        command = [sys.executable, *map(str, arguments)]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": output or subprocess.DEVNULL, "stderr": errors}
        started = time.monotonic()
        status = subprocess.call(command, cwd=folder or empty, env=ENVIRONMENT, **quiet)
        taken = time.monotonic() - started
        if status == 2:
            errors.seek(0)
            raise SystemExit(f"could not run {' '.join(command)}\n{errors.read().decode(errors='replace')}")
        return taken


def best(*commands: Sequence[object], repeat: int, folder: Path | None = None) -> list[float]:
    rounds = [[seconds(command, folder) for command in commands] for _ in range(repeat)]
    return [min(times) for times in zip(*rounds, strict=True)]


def side_by_side(commands: Sequence[Sequence[object]]) -> float:
    """The wall time of all, one for each core at a time."""
    started = time.monotonic()
    with ThreadPoolExecutor(load_config().jobs) as threads:
        list(threads.map(seconds, commands))
    return time.monotonic() - started


def module(file: Path, count: int, *lines: str) -> Path:
    """A module of `count` functions, each with this example."""
    block = "".join(f"        {line}\n" for line in lines)
    file.write_text(
        "".join(f'def f{n}():\n    """\n    .. code-block:: pycon\n\n{block}    """\n' for n in range(count))
    )
    return file


def sampcd(*arguments: object) -> tuple[object, ...]:
    return ("-m", "sampcd", *arguments)


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    ratio = f"{theirs / ours:.1f} times as fast" if theirs > 1.5 * ours else f"{ours / theirs:.2f} times as long"
    print(f"{work:42} {_spelt(ours):>9}   {peer:34} {_spelt(theirs):>9}   {ratio}", flush=True)


def _spelt(taken: float) -> str:
    return f"{taken:.2f} s" if taken >= 0.1 else f"{1000 * taken:.1f} ms"


def main(description: str | None, *functions: Callable[[Path, int], None]) -> None:
    """Each function is given a scratch folder, and how often to repeat."""
    parts = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeat", type=int, default=3, help="runs of each whole command; the best counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.only:
            parts[name](Path(folder), args.repeat)
