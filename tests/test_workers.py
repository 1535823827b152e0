"""Isolation, warming, timeouts and crashes, with real processes."""

import itertools
import os
import signal
import time

import pytest

from sampcd.workers.pool import CAN_FORK

linux_only = pytest.mark.skipif(not CAN_FORK, reason="needs fork and /proc")
both_ways = pytest.mark.parametrize("way", [[], ["--spawn"]], ids=["fork", "spawn"])
FINE = ">>> 1 + 1\n2"
OWN_MODULE = ">>> open('own.py', 'w').close()\n>>> import lib, os, own\n>>> os.path.isdir('__pycache__')\nTrue"


def counting_library(project, name="lib", body=""):
    """A module that notes each time it is imported. Returns a function that counts them."""
    log = project.root / f"{name}.log"
    project.write(
        f"{name}.py", f"with open({str(log)!r}, 'a') as log:\n    log.write('.')\nstate = []\n{body}".encode()
    )
    return lambda: len(log.read_text())


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@both_ways
def test_no_state_passes_between_examples(project, way):
    counting_library(project)
    block = """
        >>> import lib, os, builtins, tempfile
        >>> lib.state, os.listdir(), 'LEAK' in os.environ, hasattr(builtins, 'leak'), 'name' in globals()
        ([], [], False, False, False)
        >>> os.path.exists(os.path.join(tempfile.gettempdir(), 'leak'))
        False
        >>> lib.state.append(1); os.environ['LEAK'] = builtins.leak = name = '1'
        >>> for folder in ('.', tempfile.gettempdir()): open(os.path.join(folder, 'leak'), 'w').close()
    """
    project.module("m.py", a=block, b=block, c=block)
    assert project.run("check", "m.py", "-j1", *way).statuses == ["passed"] * 3


@both_ways
def test_an_edit_within_the_same_second_is_seen(project, way):
    project.module("m.py", f=">>> import lib\n>>> lib.value\n1")
    library, caching = project.write("lib.py", "value = 1"), {"PYTHONDONTWRITEBYTECODE": ""}
    project.config(f"preamble = \"__import__('os').utime({str(library)!r})\"")  # just saved, however slow the start
    assert project.run("check", "m.py", *way, env=caching).statuses == ["passed"]
    saved = library.stat().st_mtime
    project.config("")
    os.utime(project.write("lib.py", "value = 2"), (saved, saved))
    assert project.run("check", "m.py", *way, env=caching).statuses == ["failed"]


def test_an_older_file_and_an_examples_own_get_their_bytecode_cached(project):
    project.module("m.py", f=OWN_MODULE)
    os.utime(project.write("lib.py", "value = 1"), (time.time() - 60,) * 2)
    assert project.run("check", "m.py", env={"PYTHONDONTWRITEBYTECODE": ""}).statuses == ["passed"]
    assert list(project.root.glob("__pycache__/lib.*.pyc"))


@linux_only
def test_a_shared_import_is_done_once_with_no_config(project):
    imports = counting_library(project)
    project.module("m.py", **{f"f{n}": ">>> import lib\n>>> lib.state\n[]" for n in range(8)})
    assert project.run("check", "m.py", "-j2").statuses == ["passed"] * 8
    assert imports() == 1


@both_ways
def test_warming_changes_no_verdict(project, way):
    project.write("pkg/__init__.py", "import os\nMODE = os.environ.get('MODE')\nprint('hello')\n")
    project.write("pkg/sub.py", "x = 1\n")
    imports_it = ">>> import pkg.sub\nhello\n>>> pkg.sub.x, pkg.MODE\n(1, None)"
    project.module(
        "m.py",
        a=imports_it,
        b=imports_it,
        relies_on_others=">>> import pkg\n>>> pkg.sub.x\n1",
        sets_a_variable=">>> import os\n>>> os.environ['MODE'] = 'x'\n>>> import pkg\n>>> pkg.MODE\n'x'",
    )
    assert project.run("check", "m.py", *way).statuses == ["passed", "passed", "failed", "passed"]


def test_a_name_keeps_the_value_that_it_had_before_a_later_import(project):
    project.write("base.py", "x = 1\n")
    project.write("patch.py", "import base\nbase.x = 2\n")
    project.module("m.py", **dict.fromkeys("ab", ">>> from base import x\n>>> import patch\n>>> x\n1"))
    assert project.run("check", "m.py").statuses == ["passed"] * 2


@linux_only
@pytest.mark.parametrize(
    ("body", "use", "cause"),
    [
        (
            "import threading\nthread = threading.Thread(target=threading.Event().wait, daemon=True)\nthread.start()",
            ">>> lib.thread.is_alive()\nTrue",
            "starts threads",
        ),
        ("file = open(__file__, 'rb', buffering=0)", ">>> lib.file.read(4)\nb'with'", "lib.py open"),
        ("open('made', 'w').close()", ">>> open('made').read()\n''", "working directory"),
        ("import tempfile\nD = tempfile.mkdtemp()", ">>> __import__('os').mkdir(lib.D + '/x')", "lib.D holds"),
        ("import pathlib\nD = pathlib.Path.cwd()", ">>> lib.D.samefile('.')\nTrue", "lib.D holds"),
        ("import multiprocessing\nL = multiprocessing.Lock()", ">>> lib.L.acquire(False)\nTrue", "shared memory"),
        ("import subprocess\nP = subprocess.Popen(['sleep', '99'])", ">>> print(lib.P.poll())\nNone", "a process"),
        ("import signal\nsignal.alarm(99)", ">>> lib.signal.alarm(0) > 0\nTrue", "a timer"),
    ],
)
def test_an_import_that_a_fork_would_spoil_is_left_to_each_example(project, body, use, cause):
    counting_library(project, body=body)
    project.module("m.py", **dict.fromkeys("abc", f">>> import lib\n{use}"))
    run = project.run("check", "m.py")
    assert run.statuses == ["passed"] * 3
    assert cause in run.out


@pytest.mark.parametrize(
    ("setup", "seed", "draw"),
    [
        ("import random", "random.seed(1)", "random.random()"),
        ("import numpy.random", "numpy.random.seed(1)", "numpy.random.rand()"),
        ("import torch", "torch.manual_seed(1)", "torch.rand(2).tolist()"),
    ],
)
@pytest.mark.parametrize("seeded", [False, True])
def test_random_state_is_fresh_unless_the_preamble_seeds_it(project, setup, seed, draw, seeded):
    pytest.importorskip(setup.split()[1])
    project.config(f"preamble = '{setup}; {seed if seeded else 'pass'}; import sampcd.rules'")
    project.module("m.py", **dict.fromkeys("abc", f">>> print({draw})\nshow it"))
    assert len(set(project.run("check", "m.py").column("actual"))) == (1 if seeded else 3)


@both_ways
@pytest.mark.parametrize(
    ("preamble", "cause"),
    [("import no_such_module", "No module named 'no_such_module'"), ("import os; os._exit(3)", "status 3")],
)
def test_a_broken_preamble_is_reported_once(project, way, preamble, cause):
    project.config(f"preamble = '{preamble}'")
    project.module("m.py", a=FINE, b=FINE, c=FINE)
    run = project.run("check", "m.py", *way)
    assert run.code == 2
    assert "preamble" in run.err
    assert (run.out + run.err).count(cause) == 1


def test_each_example_gets_its_own_objects_from_the_preamble(project):
    project.config("preamble = 'import os, tempfile, numpy; folder = tempfile.mkdtemp()'")
    block = ">>> os.listdir(folder)\n[]\n>>> os.mkdir(os.path.join(folder, 'x'))"
    project.module("m.py", a=block, b=block, c=block)
    assert project.run("check", "m.py", "-j1").statuses == ["passed"] * 3


@linux_only
@both_ways
def test_each_fault_costs_one_example(project, way):
    faults = {
        "segfault": (">>> import ctypes\n>>> ctypes.string_at(0)", "crashed", "SIGSEGV"),
        "abort": (">>> import os\n>>> os.write(2, b'last words')\n>>> os.abort()", "crashed", "SIGABRT"),
        "hard_exit": (">>> import os\n>>> os._exit(0)", "crashed", "status 0"),
        "exit": (">>> raise SystemExit(0)", "failed", "SystemExit"),
        "hang": (">>> # doctest: +TIMEOUT(0.5)\n>>> import time\n>>> time.sleep(99)", "timeout", "0.5 s"),
        "flood": (">>> while True: print('x' * 100_000)", "failed", "limit"),
        "native_flood": (">>> import os\n>>> while True: n = os.write(2, b'x' * 100_000)", "failed", "limit"),
        "fine": (FINE, "passed", ""),
    }
    project.module("m.py", **{name: block for name, (block, _, _) in faults.items()})
    run = project.run("check", "m.py", *way)
    assert run.statuses == [status for _, status, _ in faults.values()]
    for example, (_, _, cause) in zip(run.examples, faults.values(), strict=True):
        assert cause in example["reason"]
    assert "last words" in run.examples[1]["log"]


@linux_only
def test_examples_outlive_their_warm_server(project):
    counting_library(project)
    uses_it = ">>> import lib\n>>> lib.state\n[]"
    project.module("m.py", a=uses_it, b=">>> import lib, os\n>>> os.kill(os.getppid(), 9)", c=uses_it, d=uses_it)
    assert project.run("check", "m.py", "-j1").statuses == ["passed"] * 4


def test_a_crash_on_a_page_skips_the_blocks_after_it(project):
    project.page("page.md", ">>> x = 1", ">>> x\n2", ">>> import os; os._exit(x)", FINE)
    assert project.run("check", "page.md").statuses == ["passed", "failed", "crashed", "skipped"]


def test_selecting_a_block_of_a_page_replays_those_before_it(project):
    project.page("page.md", ">>> x = 1", ">>> x\n1", ">>> x\n2")
    run = project.run("check", "page.md", "-k", "page.md[1]")
    assert (run.code, run.example["status"]) == (0, "passed")


def test_examples_run_in_parallel(project):
    def meets(own, other):
        return f"""
            >>> import os, time
            >>> os.mkdir({str(project.root / own)!r})
            >>> while not os.path.exists({str(project.root / other)!r}): time.sleep(0.01)
        """

    project.module("m.py", a=meets("a", "b"), b=meets("b", "a"))
    assert project.run("check", "m.py", "-j2").statuses == ["passed"] * 2


def test_solo_runs_alone_in_a_fresh_interpreter(project):
    imports = counting_library(project)
    busy = str(project.root / "busy")
    other = f">>> import lib, os, time\n>>> os.mkdir({busy!r}); time.sleep(0.5); os.rmdir({busy!r})"
    solo = f"""
        >>> # doctest: +SOLO
        >>> import lib, os, time
        >>> any(time.sleep(0.05) or os.path.exists({busy!r}) for _ in range(10))
        False
    """
    project.module("m.py", a=solo, b=other)
    assert project.run("check", "m.py", "-j2").statuses == ["passed"] * 2
    assert imports() == 2


def parent_of_a_sleeper(project, then):
    """A block that starts a process, and the function that gives the ids of both once they run."""
    file = project.root / "pids"
    block = f"""
        >>> import os, subprocess, time
        >>> child = subprocess.Popen(['sleep', '99'])
        >>> with open('{file}~', 'w') as file: print(os.getpid(), os.getppid(), child.pid, file=file)
        >>> os.rename('{file}~', '{file}')
        >>> {then}
    """

    def pids():
        wait_for(file.exists)
        return file.read_text().split()

    return block, pids


@linux_only
@both_ways
def test_nothing_is_left_after_a_run(project, way, tmp_path):
    block, pids = parent_of_a_sleeper(project, then="pass")
    (scratch := tmp_path / "scratch").mkdir()
    assert project.check(block, *way, env={"TMPDIR": str(scratch)}).statuses == ["passed"]
    wait_for(lambda: not any(map(is_alive, pids())))
    assert not os.listdir(scratch)


@linux_only
@both_ways
def test_other_groups_and_shared_memory_end_with_the_example(project, way):
    block = """
        >>> import subprocess, multiprocessing.shared_memory as shared
        >>> child = subprocess.Popen(['sleep', '99'], start_new_session=True)
        >>> memory = shared.SharedMemory(create=True, size=1)
        >>> import time; time.sleep(0.2); print(child.pid, memory.name)
        show them
    """
    pid, name = project.check(block, *way).example["actual"].split()
    assert not is_alive(pid)
    assert not os.path.exists(f"/dev/shm/{name}")


def test_fail_fast_does_not_wait_for_an_import(project):
    project.write("slow.py", "import time\ntime.sleep(999)\n")
    project.module("m.py", a=">>> import slow", b=">>> import time; time.sleep(0.2); 1 / 0", c=">>> import slow")
    assert project.run("check", "m.py", "-x", "-j3", "--timeout", "999").statuses == ["failed"]


@linux_only
@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_is_not_green_and_leaves_no_process(project, sent, tmp_path):
    block, pids = parent_of_a_sleeper(project, then="time.sleep(99)")
    project.module("m.py", a=FINE, b=block)
    restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a shell's `&` ignores it)
    options = {"env": {"TMPDIR": str(tmp_path)}, "preexec_fn": restore_ctrl_c}
    with project.start("check", "m.py", "-j1", "--json", "out.json", **options) as process:
        running = pids()
        process.send_signal(getattr(signal, sent))
        out, _ = process.communicate(timeout=30)
    wait_for(lambda: not any(map(is_alive, running)))
    if sent != "SIGKILL":
        assert process.returncode == 130
        assert "INTERRUPTED" in out
        assert '"complete": false' in (project.root / "out.json").read_text()
        assert not list(tmp_path.glob("sampcd-*"))


@linux_only
@pytest.mark.parametrize("method", [None, "spawn"])
def test_a_process_pool_finds_what_it_would_at_a_prompt(project, method):
    """From Python 3.14 on, the default start method is not a plain fork either."""
    project.config('preamble = "import multiprocessing, sampcd.rules"')
    block = f"""
        >>> from concurrent.futures import ProcessPoolExecutor
        >>> _ = open("helper.py", "w").write("def double(x): return 2 * x")
        >>> import helper
        >>> with ProcessPoolExecutor(1, multiprocessing.get_context({method!r})) as pool:
        ...     pool.submit(helper.double, 2).result()
        4
    """
    assert project.check(block).statuses == ["passed"]


def test_no_more_examples_run_at_a_time_than_jobs(project):
    log = project.root / "log"
    note = f">>> with open({str(log)!r}, 'a') as file: print('%s', file=file)"
    block = f"{note % 1}\n>>> __import__('time').sleep(0.1)\n{note % -1}"
    project.module("m.py", **dict.fromkeys("abcdefgh", block))
    assert project.run("check", "m.py", "-j", 2).statuses == ["passed"] * 8
    assert max(itertools.accumulate(map(int, log.read_text().split()))) <= 2
