"""One file under update: reads it, drafts new content, proves that only outputs differ, and writes it."""

import ast
import io
import tempfile
import time
import tokenize
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from sampcd import atomic, syntax
from sampcd.collect import files
from sampcd.config import Config
from sampcd.doctester import statements
from sampcd.errors import SampcdError
from sampcd.model import Block
from sampcd.update import edits, quoting
from sampcd.update.records import Correction, Edit, Refused

_CHANGED = "the file changed while the examples ran; run again"
_NOT_WRITTEN = "its text is made at run time, and not written in this file"
_MISREAD = "its output would not be read back as output: it would pass for a prompt or a field, or end the block"


class Source:
    def __init__(self, path: Path, config: Config) -> None:
        self.path, self._config = path, config
        self._is_python = path.suffix.lower() == ".py"
        self.old = self._read()
        self._blocks = self._collect(self.old)
        if not any(block.lines for block in self._blocks):  # such as a compiled module
            raise Refused(_NOT_WRITTEN)
        try:
            self._encoding = tokenize.detect_encoding(io.BytesIO(self.old).readline)[0] if self._is_python else "utf-8"
            self._text = self.old.decode(self._encoding)
            plain = self._encoding.removesuffix("-sig")
            page = [quoting.Quoting(0, len(self._text), plain)]
            self._editor = edits.Editor(self._text, quoting.of_python(self._text, plain) if self._is_python else page)
        except (SyntaxError, ValueError, tokenize.TokenError) as error:
            raise Refused(f"cannot read the file: {error}") from None
        if self._text.encode(self._encoding) != self.old:
            raise Refused(f"other bytes would change, as {self._encoding} has several spellings of this text")
        self._starts = quoting.line_starts(self._text)
        self._indices = {(block.line, block.lines): index for index, block in enumerate(self._blocks)}
        self._corrections: dict[int, Sequence[Correction]] = {}
        self._edits: dict[int, list[Edit]] = {}

    def _read(self) -> bytes:
        try:
            data, status = self.path.read_bytes(), self.path.stat()
        except OSError as error:
            raise Refused(f"cannot read the file: {error.strerror}") from None
        # A time in the future says nothing: archives and other machines' clocks make those.
        if any(self._config.loaded_at <= moment <= time.time() for moment in (status.st_mtime, status.st_ctime)):
            raise Refused(_CHANGED)
        if atomic.is_read_only(self.path):
            raise Refused("the file is read-only")
        return data

    def _collect(self, data: bytes) -> list[Block]:
        try:
            with tempfile.TemporaryDirectory(prefix="sampcd-") as folder:
                draft = Path(folder, self.path.name)
                draft.write_bytes(data)
                return files.read(draft, self._config)
        except OSError as error:
            raise Refused(f"cannot write a draft in the temporary directory: {error.strerror}") from None

    def index(self, block: Block) -> int | None:
        """Which of the file's blocks this is. At run time, several APIs may share one."""
        return self._indices.get((block.line, block.lines))

    def add(self, block: Block, corrections: Sequence[Correction]) -> None:
        index = self.index(block)
        if index is None:
            raise Refused(_NOT_WRITTEN)
        made = [edit for correction in corrections for edit in self._editor.edits(block, correction)]
        self._corrections[index], self._edits[index] = corrections, made

    def has_edits(self, block: Block) -> bool:
        return self.index(block) in self._edits

    def drop(self, block: Block) -> None:
        if (index := self.index(block)) is not None:
            self._edits.pop(index, None)

    @property
    def new(self) -> bytes:
        return self._draft(list(self._edits))

    def _draft(self, indices: Sequence[int]) -> bytes:
        return edits.apply(self._text, [edit for i in indices for edit in self._edits[i]]).encode(self._encoding)

    def reread(self, blocks: Sequence[Block]) -> tuple[list[Block], Mapping[str, str]]:
        """These blocks as the new content has them, and by id why the edits of some had to be dropped."""
        unsafe = self._unsafe(list(self._edits))
        for index in unsafe:
            del self._edits[index]
        read = self._collect(self.new)
        if unsafe and not self._is_faithful(list(self._edits)):
            raise Refused(_MISREAD)
        found = [(block, self.index(block)) for block in blocks]
        revised = [b if i is None else replace(b, line=read[i].line, lines=read[i].lines) for b, i in found]
        return revised, {block.id: _MISREAD for block, index in found if index in unsafe}

    def _unsafe(self, indices: list[int]) -> list[int]:
        """By halves, since each try reads the whole file."""
        if not indices or self._is_faithful(indices):
            return []
        half = len(indices) // 2
        return self._unsafe(indices[:half]) + self._unsafe(indices[half:]) if half else indices

    def _is_faithful(self, indices: Sequence[int]) -> bool:
        draft, corrections = self._draft(indices), {index: self._corrections[index] for index in indices}
        wanted = [_content(block, corrections.get(index, ())) for index, block in enumerate(self._blocks)]
        if [_content(block, ()) for block in self._collect(draft)] != wanted:
            return False
        return not self._is_python or _structure(draft) == _structure(self.old)

    def moved(self, line: int) -> int:
        """Where a line of the old content is in the written one."""
        lines, shifts = self._shifts
        return line + shifts[bisect_left(lines, line)]

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """The line of each edit, in order, and how many lines the edits before it have added."""
        made = sorted((edit for each in self._edits.values() for edit in each), key=lambda edit: edit.start)
        count = quoting.LINE_END.findall
        added = (len(count(edit.text)) - len(count(self._text, edit.start, edit.end)) for edit in made)
        return [bisect_right(self._starts, edit.start) for edit in made], list(accumulate(added, initial=0))

    def check_unchanged(self) -> None:
        if self._read() != self.old:
            raise Refused(_CHANGED)

    def write(self) -> None:
        new = self.new
        try:
            with atomic.exclusive(self.path):
                self.check_unchanged()
                atomic.write(self.path, new)
        except SampcdError as error:
            raise Refused(str(error)) from None


def _content(block: Block, corrections: Sequence[Correction]) -> object:
    """All that a block says, after these corrections. The padding of output is left to the run that follows."""
    transcript = statements.parse(block.lines, block.freeform)
    corrected = {correction.rows: correction.lines for correction in corrections}
    outputs = {row.position for statement in transcript.statements for row in statement.output}
    return (
        block.problem and block.problem.rule,
        block.skip,
        [line.text for position, line in enumerate(block.lines) if position not in outputs],
        [
            (s.source, [text.split() for text in corrected.get(tuple(s.output), [row.text for row in s.output])])
            for s in transcript.statements
        ],
    )


def _structure(source: bytes) -> str:
    """The program, apart from what its strings say."""
    tree = syntax.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.dump(tree)
