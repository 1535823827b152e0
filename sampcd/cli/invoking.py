"""What every command shares: how it takes options, and how its outcome becomes an exit status."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import click

from sampcd.cli import interrupts, streams
from sampcd.errors import INTERRUPTED, SampcdError
from sampcd.report.text import visible_lines

_Command = Callable[..., None]
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000  # nearly all that a command makes lasts to its end
# A thread that drives a worker waits this long after each system call, while another thread reads files or judges.
_SECONDS_BETWEEN_THREAD_SWITCHES = 0.0003


def taking(*groups: Sequence[Callable[[_Command], _Command]]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed([option for group in groups for option in group]):
            command = option(command)
        return command

    return decorate


def invoke(module: str, options: dict[str, Any]) -> None:
    """Imports a module of `sampcd.cli` only now, so that `--help` stays quick. Its `run` returns the exit status."""
    _tune()
    output = streams.guard("stdout")
    streams.guard("stderr")
    try:
        interrupts.install()
        status = import_module(f"sampcd.cli.{module}").run(options)
        sys.stdout.flush()
        if output.loss:
            raise SampcdError(f"cannot write to standard output: {output.loss}")
    except (SampcdError, OSError) as error:  # the second is this machine's fault, such as a full temporary directory
        show_error(error)
        status = 2
    except KeyboardInterrupt:
        status = INTERRUPTED
    interrupts.hold_until_exit()
    gc.freeze()  # or the interpreter walks every object on its way out
    sys.exit(status)


def _tune() -> None:
    from sampcd.workers import tuning

    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    for name, value in tuning.NO_SPINNING.items():
        os.environ.setdefault(name, value)


def show_error(error: Exception) -> None:
    if isinstance(earlier := error.__context__, SampcdError) and not error.__suppress_context__:
        show_error(earlier)  # it ended the run, and then the reports failed too
    click.echo(visible_lines(f"sampcd: error: {error}"), err=True)
