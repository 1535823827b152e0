"""Follows unseeded random numbers through an example's code, without running it. In doubt, a value is not random."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterable, Sequence
from functools import cache

from sampcd import syntax
from sampcd.collect.python import dotted
from sampcd.doctester.randomness import calls
from sampcd.doctester.randomness.calls import Draw

# What tells of a tensor's form, or takes only that from it.
_FORM = re.compile(
    r"shape|dtype|device|place|layout|size|n?dim|ndimension|numel|nelement|strides?|element_size|itemsize|nbytes|len"
    r"|type|isinstance|hasattr|keys|requires_grad|stop_gradient|grad_fn|is_\w+|get_\w*(?:format|device)|\w+_features"
    r"|(?:zeros|ones|full|empty)_like|new_(?:zeros|ones|full|empty|tensor)"
)
_TAKES_FORM = re.compile(r"to|\w+_as")
_OVERWRITES = re.compile(r"(?:fill|zero|zeros|ones|eye|constant|copy)_|set_value|load_state_dict|set_state_dict")
_CHANGES = re.compile(r"\w*[a-z0-9]_|append|extend|add|update|shuffle")
_QUANTISES = re.compile(
    r"round|floor|ceil|trunc|sign|int|long|to|astype|where|clamp|clip|relu|\w*(?:arg|quant|npu_)\w*"
)
_SELECTS = re.compile(r"nonzero|unique\w*|masked_select|argwhere")
_MOST_CALLS = 200
_MOST_NODES_IN_CALLS = 300_000  # for a whole page, as each call is followed anew
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _first(draws: Iterable[Draw | None]) -> Draw | None:
    """Every one is evaluated, since a call may print or seed."""
    found = [draw for draw in draws if draw]
    return min(found, key=lambda draw: (not draw.sets_shape, draw.is_uninitialised, draw.is_continuous), default=None)


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


class Flow:
    def __init__(self) -> None:
        self._values: ChainMap[str, Draw | None] = ChainMap()
        self._aliases = {"np": "numpy"}
        self._definitions: dict[str, tuple[_Definition, int]] = {}
        self._seeded: set[str] = set()
        self._shown: list[Draw | None] = []
        self._returned: list[Draw | None] = []
        self._line = self._calls = self._nodes_in_calls = 0
        self._outline = cache(_outline)

    def run(self, source: str, line: int) -> Sequence[Draw | None]:
        """Takes in a statement, and gives the draw behind each value that it shows."""
        self._shown, self._line, self._calls = [], line, 0
        try:
            self._statements(syntax.parse(source).body)
        except RecursionError:
            self._values = ChainMap()
            return ()
        return () if self._has_given_up else self._shown

    @property
    def _has_given_up(self) -> bool:
        """Then for good, since a call that was not followed may have set a seed."""
        return self._nodes_in_calls > _MOST_NODES_IN_CALLS

    def _statements(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
            elif isinstance(node, _Definition):
                self._definitions[node.name], self._values[node.name] = (node, self._line), None
            elif isinstance(node, ast.Assign):
                self._assign(node.targets, node.value)
            elif isinstance(node, ast.AnnAssign) and node.value:
                self._assign([node.target], node.value)
            elif isinstance(node, ast.AugAssign):
                self._bind(node.target, _first(map(self._of, [node.target, node.value])))
            elif isinstance(node, ast.Return) and node.value:
                self._returned.append(self._of(node.value))
            elif isinstance(node, ast.Expr):
                self._expression_statement(node.value)
            elif isinstance(node, ast.For):
                self._bind(node.target, self._of(node.iter))
                self._statements(node.body)
            elif not isinstance(node, ast.expr):
                self._statements(ast.iter_child_nodes(node))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                self._aliases[alias.asname or alias.name] = f"{node.module}.{alias.name}"
            elif alias.asname:
                self._aliases[alias.asname] = alias.name

    def _expression_statement(self, node: ast.expr) -> None:
        before = len(self._shown)
        draws = list(map(self._of, node.elts if isinstance(node, ast.Tuple) else [node]))
        is_echoed = len(self._values.maps) == 1 and len(self._shown) == before
        self._shown += draws if is_echoed else []
        if isinstance(node, ast.Call) and dotted(node.func) != "print":  # it may be made for its effect
            self._may_be_written(node)

    def _may_be_written(self, node: ast.AST) -> None:
        """Uninitialised memory is made to be filled, so no name in here counts as that any longer."""
        for name in (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)):
            if (draw := self._values.get(name)) and draw.is_uninitialised:
                self._values[name] = None

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr) -> None:
        target = targets[0]
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            for part, draw in zip(target.elts, list(map(self._of, value.elts)), strict=True):
                self._bind(part, draw)
            return
        draw = self._of(value)
        for target in targets:
            self._bind(target, draw)

    def _bind(self, target: ast.expr, draw: Draw | None) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self._bind(part, draw)
        elif (
            draw
            or isinstance(target, ast.Name)
            or re.search(r"\[(?::|\.\.\.)\]$|\.(?:data|weight)$", ast.unparse(target))
        ):
            self._values[_root(target)] = draw
        else:
            self._may_be_written(target)

    def _of(self, node: ast.AST) -> Draw | None:
        if isinstance(node, ast.Name):
            return self._values.get(node.id)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            self._values = self._values.new_child()
            for loop in node.generators:
                self._bind(loop.target, self._of(loop.iter))
            draw, self._values = self._of(node.elt), self._values.parents
            return draw
        draw = _first(map(self._of, ast.iter_child_nodes(node)))
        if not draw or (isinstance(node, ast.Attribute) and _FORM.fullmatch(node.attr) and not draw.sets_shape):
            return None
        if isinstance(node, ast.BinOp) and _cancels(node):
            return None
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Compare):
            return draw._replace(sets_shape=True)
        return draw._replace(is_continuous=False) if isinstance(node, ast.Compare) else draw

    def _call(self, node: ast.Call) -> Draw | None:
        top, dot, rest = dotted(node.func).partition(".")
        name = self._aliases.get(top, top) + dot + rest
        last = name.rpartition(".")[2]
        receiver = self._of(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        if name == "print":
            self._shown += [self._of(part) for argument in node.args for part in _printed(argument)]
            return None
        given = _first(map(self._of, [*node.args, *(key.value for key in node.keywords if key.arg != "out")]))
        if name in self._definitions or _CHANGES.fullmatch(last):
            self._may_be_written(node)
        if name in self._definitions:
            return self._enter(name, given)
        self._seeded |= calls.seeded_by(name, node)
        drawn = calls.draw(name, node, self._line and self._line + node.lineno - 1, self._seeded)
        is_method = isinstance(node.func, ast.Attribute) and (top in self._values or not _root(node.func))
        overwrites = calls.fills(last) or _OVERWRITES.fullmatch(last)
        given = None if is_method and _TAKES_FORM.fullmatch(last) else given
        inherited = _first([None if overwrites else receiver, None if overwrites and not is_method else given])
        is_form = _FORM.fullmatch(last) and not (last == "type" and is_method and node.args)
        if (is_form and not (inherited and inherited.sets_shape)) or re.fullmatch(r"rand\w*_like", last):
            inherited = None
        if inherited and inherited.is_uninitialised and last.endswith("_"):
            inherited = None
        draw = _first([drawn, inherited])
        if draw and _QUANTISES.fullmatch(last):
            draw = draw._replace(is_continuous=False)
        if draw and _SELECTS.fullmatch(last):
            draw = draw._replace(sets_shape=True)
        changed = [node.func] if is_method else node.args[:1]
        changed = changed if overwrites or (draw and _CHANGES.fullmatch(last)) else []
        for target in [*changed, *(keyword.value for keyword in node.keywords if keyword.arg == "out")]:
            self._values[_root(target)] = draw
        return draw

    def _enter(self, name: str, given: Draw | None) -> Draw | None:
        """Follows a call of the example's own function, or the making of one of its classes."""
        self._calls += 1
        if self._calls > _MOST_CALLS or self._has_given_up:
            return None
        definition, line = self._definitions.pop(name)  # so that recursion ends
        outer = self._values, self._returned, self._line
        is_class = isinstance(definition, ast.ClassDef)
        body, names, size = self._outline(definition)
        self._nodes_in_calls += size
        parameters: dict[str, Draw | None] = dict.fromkeys(names, given)
        self._values, self._returned, self._line = self._values.new_child(parameters), [], line
        self._statements(body)
        draw = self._values.get("self") if is_class else _first(self._returned)
        self._values, self._returned, self._line = outer
        self._definitions[name] = definition, line
        return draw


def _outline(definition: _Definition) -> tuple[list[ast.stmt], set[str], int]:
    """The statements that a call runs, the names of all parameters in the definition, and the statements' size."""
    body = definition.body
    if isinstance(definition, ast.ClassDef):
        body = [s for m in body if isinstance(m, ast.FunctionDef) and m.name == "__init__" for s in m.body]
    names = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
    return body, names, sum(1 for statement in body for _ in ast.walk(statement))


def _printed(argument: ast.expr) -> list[ast.expr]:
    """The values in an argument of `print`, without the text around them."""
    if isinstance(argument, ast.JoinedStr):
        return [part.value for part in argument.values if isinstance(part, ast.FormattedValue)]
    return [] if isinstance(argument, ast.Constant) and isinstance(argument.value, str) else [argument]


def _cancels(node: ast.BinOp) -> bool:
    """As in `x * 0` and `x - x`."""
    if isinstance(node.op, ast.Mult):
        return any(isinstance(side, ast.Constant) and side.value == 0 for side in (node.left, node.right))
    is_same = isinstance(node.left, ast.Name) and isinstance(node.right, ast.Name) and node.left.id == node.right.id
    return is_same and isinstance(node.op, ast.Sub | ast.Div)
