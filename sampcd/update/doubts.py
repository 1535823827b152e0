"""Reasons to distrust output that every run agrees on."""

import ast
import builtins
import keyword
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path

from sampcd import syntax
from sampcd.config import Config
from sampcd.doctester import statements
from sampcd.doctester.printed.matching import blank_out
from sampcd.doctester.supervisor import Recording
from sampcd.model import Block, TestResult
from sampcd.update.records import Correction, Refused

_ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]{6,}")
_TIMESTAMP = re.compile(r"(?<![\d.])\d{10}(?!\d)")
_DATES = (
    "{:%Y-%m-%d}",
    "{:%Y/%m/%d}",
    "{:%Y%m%d}",
    "{:%m/%d/%y}",
    "({0.year}, {0.month}, {0.day}",
    "{0:%a %b} {0.day:2}",
)
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_PRINTED_SET = re.compile(r"\{(?=[^{}:]*\})[^}]*,")
_QUOTED = re.compile(r"""(['"]).*?\1""")


def check_lasting(text: str, config: Config) -> None:
    """Refuses text that is only true today, or on this machine."""
    text = blank_out(text, config.ignore)
    today = [form.format(datetime.now(zone)) for form in _DATES for zone in (None, timezone.utc)]
    is_now = any(abs(int(number) - time.time()) < 3600 for number in _TIMESTAMP.findall(text))
    folders = [str(folder) for folder in (config.root, Path(sys.prefix), Path.home()) if len(folder.parts) > 2]
    for what, is_held in {
        "a memory address": _ADDRESS.search(text),
        "the current date or time": is_now or any(date in text for date in today),
        "a path of this machine": any(folder in text for folder in folders),
    }.items():
        if is_held:
            raise Refused(f"its output holds {what}; seed this example, or write `...` for that part")


def check_whole(block: Block, corrections: Sequence[Correction]) -> None:
    """Refuses output whose old text goes on after a blank line: that rest would stay below the new text, unchecked."""
    for rows, lines in corrections:
        below = [line.text.strip() for line in block.lines[rows[-1].position + 1 :]]
        prose = next(filter(None, below), "")
        resumed = {_initial(line) for above, line in pairwise(lines) if above.strip() == "<BLANKLINE>"}
        if prose and not below[0] and not prose.startswith(">>>") and _initial(prose) in resumed:
            raise Refused("its documented output seems to go on after a blank line; write <BLANKLINE> there")


def _initial(line: str) -> str:
    """Its first character, with all numbers alike."""
    return re.sub(r"[-\d]", "0", line.lstrip()[:1])


def may_show_set(corrections: Sequence[Correction]) -> bool:
    """Whether the output holds a set, or several strings that may be in a set's order."""
    outputs = ["\n".join(correction.lines) for correction in corrections]
    return any(_PRINTED_SET.search(text) or len(_QUOTED.findall(text)) > 1 for text in outputs)


def makes_set(block: Block) -> bool:
    return any(map(_makes_set, _code(block)))


def _makes_set(source: str) -> bool:
    try:
        tree = syntax.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # skipped, or documented not to compile
        return False
    return any(
        isinstance(node, ast.Set | ast.SetComp) or (isinstance(node, ast.Name) and node.id in ("set", "frozenset"))
        for node in ast.walk(tree)
    )


def about_page(blocks: Sequence[Block], results: Mapping[str, TestResult]) -> Iterator[tuple[str, str]]:
    """The id of each block that may print what it does only because code above it failed to run, and the cause."""
    unsettled: set[str] = set()
    culprit = ""
    for block in blocks:
        names = _names(_code(block))
        if shared := unsettled & names:
            yield block.id, f"`{min(shared)}` may depend on {culprit}, which does not run to its end"
        if unfinished := _names(_unfinished(block, results[block.id])):
            unsettled |= unfinished
            culprit = culprit or block.id
        if not unsettled.isdisjoint(names):
            unsettled |= names


def _unfinished(block: Block, result: TestResult) -> list[str]:
    if not isinstance(result, Recording):
        return _code(block) if result.failed else []
    for index, (check, outcome) in enumerate(zip(result.checks, result.outcomes, strict=False)):
        if outcome.exception is not None and not check.may_raise:
            return [check.source for check in result.checks[index:]]
    return []


def _code(block: Block) -> list[str]:
    return [statement.source for statement in statements.parse(block.lines, block.freeform).statements]


def _names(sources: Sequence[str]) -> set[str]:
    return set(_NAME.findall("\n".join(sources))).difference(keyword.kwlist, dir(builtins))
