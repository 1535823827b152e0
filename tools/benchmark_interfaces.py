"""Times the other ways in, each on a small and a large input and beside a peer. It needs torch."""

import csv
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from timing import best, main, module, sampcd, show, side_by_side

SPECS = Path(__file__).resolve().parents[1] / "specs"
IMPORT = ["-c", "import torch"]
EXAMPLE = (">>> import torch", ">>> torch.arange(4.0).softmax(0)", "tensor([0.0321, 0.0871, 0.2369, 0.6439])")


def library(folder: Path, files: int, *example: str) -> Path:
    """A project with the package `lib`, of ten examples a file."""
    project = Path(tempfile.mkdtemp(dir=folder))
    (project / "lib").mkdir()
    (project / "lib/__init__.py").touch()
    (project / "pyproject.toml").write_text('[tool.sampcd]\npaths = ["lib"]\n')
    for n in range(files):
        module(project / f"lib/m{n}.py", 10, *example)
    return project


def table(file: Path, rows: Iterable[dict[str, object]]) -> Path:
    rows = list(rows)
    with file.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return file


def beside_check(folder: Path, repeat: int, ways: dict[str, tuple[object, ...]]) -> None:
    for files in (1, 30):
        plain, *times = best(sampcd("check"), *ways.values(), repeat=repeat, folder=library(folder, files, *EXAMPLE))
        for name, ours in zip(ways, times, strict=True):
            show(f"{name}, {10 * files} examples", ours, "check", plain)


def checks(folder: Path, repeat: int) -> None:
    ways = {"pytest --sampcd": ("-m", "pytest", "--sampcd"), "--runtime": sampcd("check", "lib", "--runtime")}
    beside_check(folder, repeat, ways)


def ray(folder: Path, repeat: int) -> None:
    beside_check(folder, repeat, {"--executor ray": sampcd("check", "--executor", "ray")})


def changes(folder: Path, repeat: int) -> None:
    for files in (1, 300):
        project = library(folder, files, *EXAMPLE)
        for words in ("init -q", "add .", "-c user.name=x -c user.email=x@example.org commit -qm x"):
            subprocess.run(["git", *words.split()], cwd=project, check=True)
        edited = project / "lib/m0.py"
        edited.write_text(edited.read_text().replace("0.0321", "0.5", 1))
        changed = sampcd("check", "--changed", "HEAD")
        theirs, *times = best(IMPORT, changed, (*changed, "--diff"), repeat=repeat, folder=project)
        for name, ours in zip(("--changed", "--changed --diff"), times, strict=True):
            show(f"{name}, 1 of {10 * files:,} examples", ours, "import torch", theirs)


def emulator(folder: Path, repeat: int) -> None:
    on_npu = (">>> import torch, torch_npu", ">>> torch.arange(4.0).npu().softmax(0).cpu()", EXAMPLE[-1])
    for files in (1, 30):
        emulated = sampcd("check", library(folder, files, *on_npu), "--device", "npu-emu")
        ours, theirs = best(emulated, sampcd("check", library(folder, files, *EXAMPLE)), repeat=repeat)
        show(f"--device npu-emu, {10 * files} examples", ours, "the same on the CPU", theirs)


def tables(folder: Path, repeat: int) -> None:
    def run(count: int, size: int) -> tuple[object, ...]:
        row = {"op_name": "add", "input_shapes": ((size,), (size,)), "input_dtypes": ("float16",)}
        row |= {"output_shapes": ((size,),), "output_dtypes": ("float16",)}
        rows = ({"testcase_name": f"add{n}", **row} for n in range(count))
        return sampcd("ops", "run", table(folder / f"{count}x{size}.csv", rows))

    size = 35_000_000
    by_hand = (
        f"import torch; a, b = torch.rand(2, {size}).half()\n"
        "torch.testing.assert_close((a + b).float(), a.float() + b.float(), rtol=2**-9, atol=2**-9)"
    )
    commands = IMPORT, run(1, 64), run(200, 64), run(2000, 64), run(1, size), ["-c", by_hand]
    torch, one, few, many, large, script = best(*commands, repeat=repeat)
    show("ops run, one small row", one, "import torch", torch)
    show("ops run, 2,000 small rows", many, "200 rows", few)
    show("ops run, 35 million elements", large, "a script with assert_close", script)


def casebooks(folder: Path, repeat: int) -> None:
    def run(count: int) -> tuple[object, ...]:
        book = shutil.copytree(SPECS / "casebook", folder / f"book{count}")
        with (book / "testcase.csv").open(encoding="utf-8") as stream:
            first = next(csv.DictReader(stream))
        table(book / "testcase.csv", (first | {"case_id": f"BB-{n}", "seed": n} for n in range(count)))
        return sampcd("ops", "casebook", book, "--sheet", "blackbox", "--device", "cpu", "--op-module", "row_softmax")

    torch, few, many = best(IMPORT, run(500), run(5000), repeat=repeat)
    show("ops casebook, 500 rows", few, "import torch", torch)
    show("ops casebook, 5,000 rows", many, "500 rows", few)


def generalise(folder: Path, repeat: int) -> None:
    work = shutil.copytree(SPECS / "matmul_allreduce", folder / "kernel", ignore=shutil.ignore_patterns("test_data"))
    gloo = (work / "generalise.yaml").read_text()
    (work / "numpy.yaml").write_text(gloo.replace("executable: matmul_allreduce.py", "operator: op.py:run"))
    (work / "op.py").write_text("def run(a, b, *, world_size): return (world_size * a.astype('f') @ b).astype(a.dtype)")
    one = sampcd("ops", "generalise", "generalise.yaml", "--case", "mm-ar-correctness-test-fp16-w2-m8k16n9")
    torch, small, large = best(IMPORT, one, sampcd("ops", "generalise", "numpy.yaml"), repeat=repeat, folder=work)
    show("ops generalise, one case on two gloo ranks", small, "import torch", torch)
    ranks = side_by_side([["-c", "import numpy"]] * (50 * 2 + 50 * 3))
    show("ops generalise, 100 cases in numpy", large, "import numpy, once for each rank", ranks)


if __name__ == "__main__":
    main(__doc__, checks, changes, emulator, tables, casebooks, generalise, ray)
