"""Times the commands for doc examples, each beside its peer. It needs Paddle and torch, and should have no network."""

import random
import re
import subprocess
import sys
from pathlib import Path

from timing import best, main, module, sampcd, seconds, show, side_by_side

from sampcd import load_config
from sampcd.collect import collect, discovery
from sampcd.doctester.plan import plan
from sampcd.doctester.requirements import Requirements

FRESH_SAMPLE = 40
BARE_FORKS = """
import os, time, paddle
started = time.monotonic()
for _ in range(300):
    if not (pid := os.fork()):
        os._exit(0)
    os.waitpid(pid, 0)
print((time.monotonic() - started) / 300)
"""


def fresh(_: Path, repeat: int) -> None:
    """The peer runs a sample of the examples as plain scripts, one for each core at a time, and is scaled up."""
    config, packages = load_config(preset="paddle"), ["paddle.nn", "paddle.tensor"]
    plans = [plan(block, config, Requirements({"CPU"}, config)) for block in collect(packages, config)]
    scripts = ["\n".join([config.preamble, *(check.source for check in p.checks)]) for p in plans if p.runs]
    [ours] = best(sampcd("check", *packages, "--preset", "paddle"), repeat=repeat)
    sample = random.Random(0).sample(scripts, FRESH_SAMPLE)
    theirs = side_by_side([["-c", script] for script in sample]) * len(scripts) / FRESH_SAMPLE
    show("check paddle.nn paddle.tensor", ours, "a fresh interpreter for each", theirs)


def xdoctest(_: Path, repeat: int) -> None:
    for preset in ("paddle", "torch"):
        config = load_config(preset=preset)
        [place] = discovery.resolve(f"{preset}.nn", config)
        setup = "\\n".join(config.preamble.splitlines())
        peer = ["-m", "xdoctest", place, "all", "--style=freeform", f"--global-exec={setup}"]
        ours, theirs = best(sampcd("check", place, "--preset", preset), peer, repeat=repeat)
        show(f"check {preset}.nn", ours, "xdoctest in one process", theirs)


def whole(folder: Path, _: int) -> None:
    """The times come from `--durations`, since `--json` would also look for every public API."""
    with (report := folder / "all.txt").open("w") as output:
        ours = seconds(sampcd("check", "paddle", "--preset", "paddle", "--durations=0", "--verbose"), output=output)
    printed = report.read_text()
    work = sum(map(float, re.findall(r"^ +([\d.]+) s  ", printed.rpartition("\nSlowest:")[2], re.M)))
    show("check paddle", ours, "its examples' time, over the cores", work / load_config().jobs)


def overhead(folder: Path, repeat: int) -> None:
    files = [module(folder / f"empty{count}.py", count, ">>> pass") for count in (10, 510)]
    bare = float(subprocess.run([sys.executable, "-c", BARE_FORKS], capture_output=True, check=True).stdout)
    for jobs in (1, 2):
        few, many = best(*(sampcd("check", file, "--preset", "paddle", "-j", jobs) for file in files), repeat=repeat)
        show(f"one more empty example, {jobs} at a time", (many - few) / 500, "a bare fork and exit", bare)


def listing(_: Path, repeat: int) -> None:
    commands = sampcd("list", "paddle", "--preset", "paddle"), ["-m", "xdoctest", "paddle", "list"]
    ours, theirs = best(*commands, repeat=repeat)
    show("list paddle", ours, "xdoctest paddle list", theirs)


def small(folder: Path, repeat: int) -> None:
    file = module(folder / "small.py", 5, ">>> import torch", ">>> torch.ones(2) / 3", "tensor([0.3333, 0.3333])")
    ours, theirs = best(sampcd("check", file), ["-c", "import torch"], repeat=repeat)
    show("check, five torch examples", ours, "import torch", theirs)
    bare, *times = best(["-c", "pass"], sampcd("--help"), sampcd("lint", file), repeat=5 * repeat)
    for work, ours in zip(("--help", "lint, one file"), times, strict=True):
        show(work, ours, "python -c pass", bare)


def scaling(folder: Path, repeat: int) -> None:
    def files(count: int) -> Path:
        (package := folder / f"files{count}").mkdir()
        for n in range(count):
            module(package / f"m{n}.py", 1, ">>> 1 + 1", "2")
        return package

    def output(count: int) -> Path:
        printed = (f"{n / 7:.6f}" for n in range(count))
        return module(folder / f"output{count}.py", 1, f">>> for n in range({count}): print(n / 7)", *printed)

    makers = {
        "examples": (lambda count: module(folder / f"examples{count}.py", count, ">>> 1 + 1", "2"), 500),
        "files": (files, 500),
        "lines of output": (output, 10_000),
    }
    for name, (make, count) in makers.items():
        theirs, ours = best(*(sampcd("check", make(n)) for n in (count, 10 * count)), repeat=repeat)
        show(f"check, {10 * count:,} {name}", ours, "a tenth of that", theirs)


if __name__ == "__main__":
    main(__doc__, fresh, xdoctest, whole, overhead, listing, small, scaling)
