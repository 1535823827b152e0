"""What a job does before its own work, and a warm server can therefore do for it."""

import ast
import linecache
import marshal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any


@dataclass(frozen=True)
class Import:
    """`import module`, or `from module import name`, without binding a name."""

    module: str
    name: str = ""
    ahead: bool = field(default=False, compare=False)
    """A later step would do this import. So it may be left out, and must be unless nobody can tell that it is done."""

    def __str__(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"

    def binds(self) -> int | None:
        """The identity of what the import would bind, or None if it has yet to be done."""
        if (module := sys.modules.get(self.module)) is None:
            return None
        if not self.name:
            return id(module)
        names = namespace(module)
        return id(names[self.name]) if self.name in names else None

    def perform(self) -> None:
        __import__(self.module, fromlist=[self.name] if self.name else [])


@dataclass(frozen=True)
class Run:
    """Some statements of a source text, run in `__main__`."""

    name: str
    source: str
    statements: str
    code: bytes = field(compare=False)  # marshal spells equal code in several ways
    slow: bool = False
    """It imports a library, so it deserves a server of its own."""
    shareable: bool = True
    """Jobs may start from one run of it."""

    @classmethod
    def of(
        cls,
        name: str,
        source: str,
        statements: list[ast.stmt] | None = None,
        slow: bool = False,
        shareable: bool = True,
    ) -> "Run":
        tree = ast.parse(source) if statements is None else ast.Module(statements, [])
        code = marshal.dumps(compile(tree, f"<{name}>", "exec", dont_inherit=True))
        return cls(name, source, ast.unparse(tree), code, slow, shareable)

    def __str__(self) -> str:
        return f"the {self.name}"

    def perform(self) -> None:
        register_source(f"<{self.name}>", self.source)
        exec(marshal.loads(self.code), vars(sys.modules["__main__"]))


Step = Import | Run
Modules = tuple[str, ...]


def opening_imports(steps: Sequence[Step]) -> Modules:
    """The modules that the steps import before they do anything else."""
    return tuple(dict.fromkeys(_imported_first(steps)))


def _imported_first(steps: Sequence[Step]) -> Iterator[str]:
    """Ends at `from a import f`, as a later import may replace `a.f`."""
    for step in steps:
        if isinstance(step, Import):
            if step.name or step.ahead:
                return
            yield step.module
            continue
        for node in ast.parse(step.statements).body:
            if isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
            if not isinstance(node, ast.Import):
                return
            yield from (alias.name for alias in node.names)


def shared_start(lists: Sequence[Modules]) -> Modules:
    return tuple(same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*lists, strict=False)))


def namespace(module: object) -> dict[str, Any]:
    """A module's globals. A plain look-up would wake a lazy module."""
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except (AttributeError, TypeError):
        return {}


def register_source(filename: str, source: str, lines_above: int = 0) -> None:
    """Lets tracebacks and `inspect` show code that has no file."""
    lines = ["\n"] * lines_above + [f"{line}\n" for line in source.split("\n")]
    linecache.cache[filename] = (len(source), None, lines, filename)
