"""A run that is stopped, or whose output has nowhere to go, still reports the truth and leaves nothing."""

import json
import os
import signal
import sys
import time

import pytest
from test_faults_support import FINE, Watched
from test_workers import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
JSON = ("--json", "out.json")


@pytest.fixture
def project(tmp_path):
    return Watched(tmp_path)


def stubborn(project):
    """A block whose child takes a while to end, and the function that waits until it runs."""
    arrive, await_arrival = project.signpost("arrived")
    block = f"""
        >>> import subprocess, time
        >>> child = subprocess.Popen(['sh', '-c', 'trap "" TERM; echo; sleep 99'], stdout=subprocess.PIPE)
        >>> _ = child.stdout.readline(); {arrive}; time.sleep(99)
    """
    return block, await_arrival


def assert_interrupted(project, run):
    assert (run.code, run.json["complete"]) == (130, False)
    assert project.leftovers() == []


def test_more_signals_cut_short_neither_the_clean_up_nor_the_reports(project):
    block, await_arrival = stubborn(project)
    project.module("m.py", a=FINE, b=block, c=FINE)
    process = project.start("check", "m.py", "-j1", *JSON, "--junit", "out.xml", "--write-baseline", "known.txt")
    await_arrival()
    for number in [signal.SIGHUP, signal.SIGINT, signal.SIGTERM] * 40:
        if not (project.root / "out.xml").exists():
            os.killpg(process.pid, number)
            time.sleep(0.01)
    run = project.finish(process)
    assert_interrupted(project, run)
    assert run.statuses == ["passed"]
    assert "stopped early" in (project.root / "out.xml").read_text()
    assert not (project.root / "known.txt").exists()


def test_nohup_still_protects_a_run(project):
    arrive, await_arrival = project.signpost("arrived")
    project.module("m.py", f=f">>> import os\n>>> {arrive}\n>>> while os.path.exists('{project.root}/arrived'): pass")
    process = project.start("check", "m.py", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    await_arrival()
    process.send_signal(signal.SIGHUP)
    (project.root / "arrived").unlink()
    assert project.finish(process).code == 0


def test_an_interrupt_during_collection_replaces_the_last_report(project):
    arrive, await_arrival = project.signpost("arrived")
    project.write("slow/__init__.py", f"import time\n{arrive}\ntime.sleep(99)\n")
    project.write("out.json", '{"complete": true}')
    process = project.start("check", "slow", "--runtime", *JSON)
    await_arrival()
    process.send_signal(signal.SIGINT)
    assert_interrupted(project, project.finish(process))


def test_an_interrupt_during_the_reports_waits_for_them(project):
    project.module("m.py", f=FINE)
    os.mkfifo(page := project.root / "page")  # the run waits there for a reader
    process = project.start("check", "m.py", *JSON, "--html", page, "--junit", "out.xml")
    wait_for((project.root / "out.json").exists)
    process.send_signal(signal.SIGTERM)
    time.sleep(0.1)
    assert process.poll() is None
    assert page.read_text().rstrip().endswith("</html>")
    run = project.finish(process)
    assert (run.code, run.statuses) == (130, ["passed"])
    assert (project.root / "out.xml").exists()
    assert project.leftovers() == []


def test_an_interrupt_during_an_update_changes_no_file(project):
    arrive, await_arrival = project.signpost("arrived")
    block = f">>> import os, time\n>>> if os.environ['PYTHONHASHSEED'] == '1': {arrive}; time.sleep(99)\n>>> 1\n2"
    before = project.module("m.py", f=block).read_bytes()
    process = project.start("check", "m.py", "--update", *JSON, env={"PYTHONHASHSEED": "0"})
    await_arrival()
    process.send_signal(signal.SIGINT)
    run = project.finish(process)
    assert_interrupted(project, run)
    assert (run.statuses, (project.root / "m.py").read_bytes()) == (["failed"], before)


def test_signals_up_to_the_last_moment_leave_the_exit_status(project):
    arrive, await_arrival = project.signpost("arrived")
    project.module("m.py", f=f">>> {arrive}\n>>> __import__('time').sleep(99)")
    process = project.start("check", "m.py", *JSON)
    await_arrival()
    while process.poll() is None:
        process.send_signal(signal.SIGHUP)
        time.sleep(0.0005)
    assert_interrupted(project, project.finish(process))


def test_an_interrupted_table_keeps_its_finished_rows(project):
    arrive, await_arrival = project.signpost("arrived")
    project.write("specs/exp.py", f"import time\n{arrive}\ntime.sleep(99)\nclass ExpTestSpec: golden = 'numpy.exp'\n")
    rows = "".join(f'{op},{op},"((2,),)",float32,ELEWISE,float32\n' for op in ("absolute", "exp"))
    project.write("t.csv", "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes\n" + rows)
    process = project.start("ops", "run", "t.csv", "--validate", "--specs", "specs", "-o", "results.csv", "-j1", *JSON)
    await_arrival()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        process.send_signal(number)
        time.sleep(0.005)
    run = project.finish(process)
    assert_interrupted(project, run)
    assert [case["status"] for case in run.json["cases"]] == ["listed"]
    assert "absolute,absolute,VALID" in (project.root / "results.csv").read_text()


def test_an_interrupt_before_the_first_case_still_gives_a_report(project):
    arrive, await_arrival = project.signpost("arrived")
    project.config("pythonpath = ['.']")
    project.write("torch.py", f"import time\n{arrive}\ntime.sleep(99)\n")  # it is asked whether there is a GPU
    project.write("t.csv", 'testcase_name,api_name,tensor_view_shapes,tensor_dtypes\na,torch.abs,"((2,),)",float32\n')
    process = project.start("ops", "run", "t.csv", "--device", "cuda", *JSON)
    await_arrival()
    process.send_signal(signal.SIGINT)
    assert_interrupted(project, project.finish(process))


def test_a_preamble_that_hangs_ends_the_run(project):
    project.config("preamble = 'import time; time.sleep(99)'\ntimeout = 1")
    project.module("m.py", a=FINE, b=FINE, c=FINE)
    # Or the test would have to wait for the real floor.
    project.write("site/sitecustomize.py", "import sampcd.config\nsampcd.config.IMPORT_TIMEOUT_FLOOR = 0.5\n")
    run = project.run("check", "m.py", env={"PYTHONPATH": str(project.root / "site")})
    assert run.code == 2
    assert run.err.count("the preamble failed") == 1 and "within 1 s" in run.err
    assert project.leftovers() == []


def test_a_preamble_that_breaks_later_keeps_the_verdicts_so_far(project):
    project.config(f"preamble = \"import os; made = os.mkdir('{project.root}/once')\"")
    project.module("m.py", a=FINE, b=FINE)
    run = project.run("check", "m.py", "-j1")
    assert (run.code, run.statuses, run.json["complete"]) == (2, ["passed"], False)
    assert "FileExistsError" in run.err


@pytest.mark.parametrize(("block", "code"), [(FINE, 0), (">>> 1\n2", 1)])
def test_a_reader_that_leaves_changes_no_verdict(project, block, code):
    project.module("m.py", a=FINE, b=block)
    process = project.start("check", "m.py", "-v", *JSON)
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (code, "")
    process.stderr.close()
    report = json.loads((project.root / "out.json").read_bytes())
    assert report["complete"] and len(report["examples"]) == 2
    assert project.leftovers() == []


def test_a_run_needs_no_standard_streams(project):
    project.module("m.py", f=FINE)
    run = project.finish(project.start("check", "m.py", *JSON, preexec_fn=lambda: os.closerange(0, 3)))
    assert (run.code, run.statuses) == (0, ["passed"])


def test_lost_output_is_an_error_but_costs_no_report(project):
    project.module("m.py", f=FINE)
    with open("/dev/full", "w") as full:
        run = project.finish(project.start("check", "m.py", *JSON, stdout=full))
    assert (run.code, run.statuses) == (2, ["passed"])
    assert "cannot write to standard output: No space left" in run.err
