"""What is done only for speed, and must show in no verdict."""

import _ctypes
import shutil

import pytest

from sampcd.workers.pool import CAN_FORK
from sampcd.workers.tuning import PAYS_FROM_FORK

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="needs fork and /proc")


def assert_passes_often(project, block):
    project.module("m.py", **{f"f{n}": block for n in range(PAYS_FROM_FORK + 2)})
    assert set(project.run("check", "m.py").statuses) == {"passed"}


def test_a_fork_that_an_example_makes_gets_new_log_locks(project):
    project.write("lib.py", "import logging\nhandler = logging.Handler()")
    block = """
        >>> import lib, os, threading
        >>> held = threading.Event()
        >>> threading.Thread(target=lambda: (lib.handler.acquire(), held.set(), threading.Event().wait())).start()
        >>> held.wait()
        True
        >>> pid = os.fork() or os._exit(lib.handler.lock.acquire(blocking=False))
        >>> os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        1
    """
    assert_passes_often(project, block)


@pytest.mark.parametrize(
    "hook",
    [
        "os.register_at_fork(after_in_child=note)",
        "handler = type('Handler', (logging.Handler,), {'_at_fork_reinit': note})()",
    ],
)
def test_a_library_still_hears_of_each_fork(project, hook):
    project.write("lib.py", f"import logging, os\npids = []\ndef note(*_): pids.append(os.getpid())\n{hook}")
    assert_passes_often(project, ">>> import lib, os\n>>> lib.pids == [os.getpid()]\nTrue")


@pytest.mark.parametrize("is_there", [True, False])
def test_paddles_maths_library_is_linked_ahead_if_it_is_there(project, is_there):
    library = project.write("paddle/libs/libmklml_intel.so", "no library")
    if is_there:
        shutil.copy(getattr(_ctypes, "__file__", None) or pytest.skip("no shared library to stand in"), library)
    project.write("paddle/__init__.py", "import ctypes\ndef set_device(name): pass")
    last = f">>> 'libmklml' in open('/proc/self/maps').read()\n{is_there}"
    project.module("m.py", **{f"f{n}": ">>> pass" for n in range(PAYS_FROM_FORK)}, last=last)
    assert set(project.run("check", "m.py", "--preset", "paddle", "-j1").statuses) == {"passed"}


def test_the_users_variables_outrank_ours(project):
    block = ">>> import os\n>>> os.environ['OPENBLAS_THREAD_TIMEOUT'], os.environ['OMP_WAIT_POLICY']\n('9', 'ACTIVE')"
    project.module("m.py", f=block)
    run = project.run("check", "m.py", env={"OPENBLAS_THREAD_TIMEOUT": "9", "OMP_WAIT_POLICY": "ACTIVE"})
    assert run.statuses == ["passed"]


@pytest.mark.parametrize("above", [0, 9_996, 9_997, 9_998, 30_000])
def test_code_has_its_physical_line_however_far_down(project, above):
    block = ">>> import sys\n>>> sys._getframe().f_lineno\n" + str(above + 3)
    project.write("page.md", ("\n" * above + f"```pycon\n{block}\n```\n").encode())
    assert project.run("check", "page.md").statuses == ["passed"]


@pytest.mark.parametrize("preamble", ["", "import paddle, lib"])
def test_update_overlaps_a_frameworks_imports_and_nothing_else(project, preamble):
    project.config(f"preamble = {preamble!r}")
    project.write(
        "paddle.py",
        f"""
        import os, time
        if (seed := os.environ["PYTHONHASHSEED"]) in ("1", "2"):
            os.mkdir({str(project.root)!r} + "/" + seed)
            while not all(os.path.exists({str(project.root)!r} + "/" + each) for each in "12"):
                time.sleep(0.01)
        """,
    )
    project.write(
        "lib.py",
        f"""
        import fcntl
        held = open({str(project.root / "lock")!r}, "a")
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        """,
    )
    file = project.module("m.py", f=">>> import paddle, lib\n>>> 7\n0")
    run = project.run("check", "m.py", "--update", "-j2", "--timeout", "10", env={"PYTHONHASHSEED": "77"})
    assert run.statuses == ["passed"] and " 7\n        7\n" in file.read_text()
