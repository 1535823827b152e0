"""The program that runs one rank of a Python operator. It answers in a file beside that of its job."""

import pickle
import sys
from pathlib import Path

from sampcd.devices.gap import EmulatorGap
from sampcd.harness.generalise.functions import call_operator
from sampcd.testspec.errors import MissingLibraryError
from sampcd.workers import accelerators, bytecode

if __name__ == "__main__":
    bytecode.cache_only_settled_files()
    job = Path(sys.argv[1])
    steps, arguments = pickle.loads(job.read_bytes())
    try:
        for step in steps:
            step.perform()
        output = call_operator(*arguments)
        if error := accelerators.synchronise():  # a rank that returns None has not waited for its card
            raise error
        job.with_suffix(".reply").write_bytes(pickle.dumps(output))
    except (EmulatorGap, MissingLibraryError) as lack:
        job.with_suffix(".lack").write_text(str(lack), "utf-8")
        raise
