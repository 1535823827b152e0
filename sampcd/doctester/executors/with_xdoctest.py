"""Runs a session through xdoctest 1.3.2. Every use of its private names is in this module.

xdoctest compiles and runs the statements and keeps the event loop. Its parser, its checker and its capture of output
and warnings differ from a real prompt, so each statement is one ready-made part, wrapped in a `with` that undoes the
capture and hands the outcome to the session.
"""

import ast
import builtins
import sys
import warnings
from bisect import bisect_right
from typing import Any, TextIO

from xdoctest.directive import Directive, RuntimeState
from xdoctest.doctest_example import DocTest
from xdoctest.doctest_part import DoctestPart
from xdoctest.utils import CaptureStdout

from sampcd.doctester.executors.session import Command, Session
from sampcd.workers import tuning

_GUARD = "<statement>"  # no example can spell this name
_OWN_LOOP = ("asyncio.run(", "run_until_complete(")
_MOST_PADDING = 10_000  # up to here, empty lines are quicker than renumbering a tree
_TEE_OUTPUT = 2  # at this verbosity, what a thread prints between statements still reaches the real stream


class _Part(DoctestPart):  # type: ignore[misc]
    def __init__(self, session: Session, command: Command, tree: ast.Interactive, in_loop: bool) -> None:
        directives = list(Directive.extract(f"pass  {command.directives}")) if command.directives else []
        if in_loop:
            directives.append(Directive("ASYNC", inline=True))
        super().__init__(command.source.split("\n"), directives=directives)
        self.compile_mode = "single"
        self._session, self._command, self._tree = session, command, tree

    def has_any_code(self) -> bool:
        return self._session.is_due(self._command)

    def compilable_source(self) -> ast.Interactive:
        vars(builtins)[_GUARD] = self
        return self._tree

    def __enter__(self) -> None:
        self._session.begin(self._command)

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> bool:
        self._session.end(self._command, error)
        return True


class _DocTest(DocTest):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        super().__init__("", mode="native")
        self._session = session
        self._parts = _parts(session)
        self._show_warning = warnings.showwarning

    @property
    def _partfilename(self) -> str:
        return self._session.filename

    @_partfilename.setter
    def _partfilename(self, name: str) -> None:
        pass

    def _test_globals(self) -> tuple[dict[str, Any], int]:
        # Called inside xdoctest's `catch_warnings(record=True)`, which would keep warnings from stderr.
        is_default = getattr(self._show_warning, "__module__", "") in ("warnings", "_py_warnings")
        warnings.showwarning = _show_warning if is_default else self._show_warning
        return self._session.namespace, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

    def _pre_run(self, verbose: int) -> None:
        pass

    def _post_run(self, verbose: int) -> None:
        pass


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: TextIO | None = None,
    line: str | None = None,
) -> None:
    if stream := file or sys.stderr:
        stream.write(warnings.formatwarning(message, category, filename, lineno, line))


def _parts(session: Session) -> list[_Part]:
    starts = [command.line for command in session.commands]
    bodies: list[list[ast.stmt]] = [[] for _ in starts]
    for node in _parse(session).body:
        bodies[bisect_right(starts, node.lineno) - 1].append(node)
    # One loop lasts from the first await to the last, except for statements that start their own.
    awaiting = [command.line for command in session.commands if command.awaits] or [0]
    futures: list[ast.stmt] = []
    parts = []
    for command, body in zip(session.commands, bodies, strict=True):
        futures += [node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
        tree = ast.Interactive([*futures, _guarded([node for node in body if node not in futures], command.line)])
        in_loop = awaiting[0] <= command.line <= awaiting[-1] and not any(call in command.source for call in _OWN_LOOP)
        parts.append(_Part(session, command, tree, in_loop))
    return parts


def _parse(session: Session) -> ast.Module:
    padding = min(session.lines_above, _MOST_PADDING)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse("\n" * padding + session.source, session.filename)
    return tree if padding == session.lines_above else ast.increment_lineno(tree, session.lines_above - padding)


def _guarded(body: list[ast.stmt], line: int) -> ast.With:
    at: dict[str, Any] = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    return ast.With([ast.withitem(ast.Name(_GUARD, ast.Load(), **at))], body or [ast.Pass(**at)], **at)


def execute(session: Session) -> None:
    _DocTest(session).run(verbose=_TEE_OUTPUT, on_error="raise")


def _fill_typing_cache() -> None:
    """xdoctest builds generic types as it runs, which a framework's import has pushed out of the cache."""
    RuntimeState().set_report_style("udiff")
    CaptureStdout()


tuning.cache_fillers.append(_fill_typing_cache)
