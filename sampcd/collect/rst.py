"""Finds examples in reStructuredText. docutils decides the structure, and none of its directives is ever run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, states
from docutils.statemachine import StringList

from sampcd.collect.markup import (
    CODE_DIRECTIVES,
    NESTING_LIMIT,
    RST_SYNTAX,
    Findings,
    NestedTooDeeply,
    code_block,
    is_example,
    is_near,
    is_prompt,
    malformed,
)
from sampcd.model import Block, Line

# Directives, comments and literal blocks, which are all that we look for, cannot be written without one of these.
_MARKER = re.compile(r"::|\.\.(?<!\.\.\.)(?!\S)")
_DIRECTIVE = dict(states.Body.explicit.constructs)[states.Body.directive]
# Their content is not reStructuredText.
_VERBATIM_DIRECTIVES = {"raw", "math", "parsed-literal", "graphviz", "mermaid", "testoutput"}
_API_DIRECTIVE = re.compile(r"(py:|auto)?(function|class|method|staticmethod|classmethod|attribute|property|data)")
_DIRECTIVE_LIKE = re.compile(r"\s*\.\.\s*[\w-]")
_NEAR_MISS = re.compile(r"\.\.\s*(code\s+block|[\w-]+)\s*[:：]{0,2}\s*(\w*)", re.I)
_LOST_DIRECTIVE = re.compile(r"(.*\s)?\.\.\s*[\w:-]+::|[\s.]*(code-block|sourcecode)\b")
_EXAMPLE_HEADING = re.compile(r"\s*examples?\s*:", re.I)


class _CodeDirective(Directive):
    """The arguments and options that Sphinx and docutils allow on code."""

    optional_arguments = 1
    has_content = True
    option_spec = dict.fromkeys(
        ["name", "class", "caption", "linenos", "lineno-start", "emphasize-lines", "dedent", "force", "number-lines"],
        directives.unchanged,
    )


@dataclass
class _Reading(Findings):
    is_page: bool = False
    section: str = ""
    api: str = ""
    depth: int = 0

    def add(self, block: Block, name: str = "") -> None:
        self.blocks.append(replace(block, label=name or self.api or self.section, api=self.api))

    def verbatim(self, body: StringList) -> list[Line]:
        """The whole lines of a directive, its marker included."""
        return [self.lines[offset] for _, offset in body.items]

    def claim(self, lines: StringList) -> None:
        self.claimed.update(offset for _, offset in lines.items)

    def restore(self, content: StringList) -> list[Line]:
        """The content with its physical lines, and with the tabs and trailing spaces that docutils does without."""
        lines = []
        for text, (_, offset) in zip(content.data, content.items, strict=True):
            number, original = self.lines[offset]
            if text and text.lstrip() == _for_docutils(original).lstrip():
                text = text[: len(text) - len(text.lstrip())] + original.lstrip()
            lines.append(Line(number, text))
        return lines


class _PlainInliner:
    """Inline markup holds no examples, and parsing it is most of docutils' time."""

    def __init__(self, reading: _Reading) -> None:
        self.reading = reading

    def init_customizations(self, settings: object) -> None:
        pass

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, *_: object) -> Any:
        return [nodes.Text(text)], []


class _States(dict[str, Any]):
    """Builds a state on first use. docutils makes a machine for every list, and each uses few of its states."""

    def __init__(self, machine: Any) -> None:
        self._machine = machine

    def __missing__(self, name: str) -> Any:
        state = self[name] = _STATE_CLASSES[name](self._machine)
        if getattr(self._machine, "memo", None):
            state.runtime_init()
        return state


class _LazyMachine:
    def add_states(self, state_classes: object) -> None:
        self.states = _States(self)


class _Machine(_LazyMachine, states.RSTStateMachine):  # type: ignore[misc]
    pass


class _NestedMachine(_LazyMachine, states.NestedStateMachine):  # type: ignore[misc]
    pass


class _Hooks:
    """Mixed into each of docutils' states, so that its global registry of directives stays untouched."""

    nested_sm = _NestedMachine
    nested_sm_cache: list[Any] = []

    @property
    def reading(self: Any) -> _Reading:
        reading: _Reading = self.inliner.reading
        return reading

    def nested_parse(self: Any, block: StringList, input_offset: int, *more: Any, **named: Any) -> Any:
        # This is most of a docstring, such as its arguments. Only a special machine's caller needs to know its end.
        if "state_machine_kwargs" not in named and not _has_marker(block):
            return input_offset + len(block)
        reading: _Reading = self.reading
        if reading.depth == NESTING_LIMIT:
            raise NestedTooDeeply(reading.lines[block.items[0][1]].number)
        reading.depth += 1
        end = states.RSTState.nested_parse(self, block, input_offset, *more, **named)
        reading.depth -= 1
        return end

    def explicit_list(self, blank_finish: bool) -> None:
        """Does nothing. docutils copies the rest of the text to read further directives, which this state can too."""

    def explicit_construct(self: Any, match: re.Match[str]) -> Any:
        if found := _DIRECTIVE.match(match.string):  # docutils' table of constructs would pass over our `directive`
            return self.directive(found)
        return states.Body.explicit_construct(self, match)  # type: ignore[no-untyped-call]

    def directive(self: Any, match: re.Match[str], **presets: object) -> Any:
        """Without looking it up, which would import Pygments or Pillow."""
        return self.unknown_directive(match[1])

    def unknown_directive(self: Any, type_name: str) -> tuple[list[nodes.Node], bool]:
        machine, name = self.state_machine, type_name.lower()
        position = machine.input_lines.items[machine.line_offset][1]
        body, _, offset, blank_finish = machine.get_first_known_indented(machine.line.index("::") + 2, strip_top=False)
        if name in CODE_DIRECTIVES:
            self.read_code(position, body, offset, blank_finish)
        elif name in _VERBATIM_DIRECTIVES:
            self.reading.claim(body)
        elif not is_near(name, CODE_DIRECTIVES) or not self.read_near_miss(position, body):
            outer = self.reading.api
            if _API_DIRECTIVE.fullmatch(name) and (signature := re.match(r"\s*([\w.]+)", body[0])):
                self.reading.api = signature[1] if "." in signature[1] or not outer else f"{outer}.{signature[1]}"
            self.nested_parse(body[1:], offset + 1, nodes.container())
            self.reading.api = outer
        return [], blank_finish

    def read_code(self: Any, position: int, body: StringList, offset: int, blank_finish: bool) -> None:
        reading: _Reading = self.reading
        reading.claim(body)
        language, *more = body[0].split() or [""]
        line = reading.lines[position].number
        if lost := self.claim_lost_body(language, body):
            reading.add(malformed(line, "the code is not indented under the directive; indent it", lost))
            return
        if not is_example(language, [" ".join(more), *body.data[1:]]):
            return
        try:
            _, options, content, _ = self.parse_directive_block(body, offset, _CodeDirective, {})
        except states.MarkupError as error:
            fault = " ".join(" ".join(map(str, error.args)).split())
            correction = "leave a blank line between the directive, with its options, and the code"
            reading.add(
                malformed(line, f"docutils rejects this directive ({fault}); {correction}", reading.verbatim(body))
            )
            return
        if content and not blank_finish and (cut_off := self.cut_off_output()):
            message = "this line is not indented under the directive, so it is not compared; indent it"
            lines = [*reading.restore(content), cut_off]
            block = malformed(cut_off.number, f"{message}, or leave a blank line before it", lines)
            reading.add(replace(block, line=line))
        else:
            reading.add(code_block(line, language, reading.restore(content)), options.get("name", ""))

    def claim_lost_body(self: Any, language: str, body: StringList) -> list[Line]:
        """The example that follows an empty directive, and was meant for it."""
        if any(text.strip() and not text.lstrip().startswith(":") for text in body.data[1:]):
            return []
        reading: _Reading = self.reading
        start = self.state_machine.input_lines.items[self.state_machine.line_offset][1] + 1
        run = reading.run_at(start)
        if not run or not is_example(language, (reading.lines[position].text for position in run)):
            return []
        reading.claimed.update(run)
        return [reading.lines[position] for position in run]

    def cut_off_output(self: Any) -> Line | None:
        """The line right after a block's last one, if it reads as output that lost its indentation."""
        machine = self.state_machine
        text = machine.input_lines[machine.line_offset + 1]
        if text.startswith(("..", ":")) or text.endswith(":") or is_prompt(text):
            return None
        return Line(self.reading.lines[machine.input_lines.items[machine.line_offset + 1][1]].number, text)

    def read_near_miss(self: Any, position: int, body: StringList) -> bool:
        reading: _Reading = self.reading
        line = reading.lines[position]
        written = _NEAR_MISS.search(line.text)
        if not written or not is_example(written[2], body.data):
            return False
        if not is_near(written[1], CODE_DIRECTIVES) and written[1].lower() not in ("pycon", "python", "doctest"):
            return False
        reading.claim(body)
        fault = f"`{line.text.strip()}` is not a code directive, so nothing checks this example"
        reading.add(
            malformed(line.number, f"{fault}; write {RST_SYNTAX}, or use --target docstring", reading.verbatim(body))
        )
        return True

    def comment(self: Any, match: re.Match[str]) -> tuple[list[nodes.Node], bool]:
        machine = self.state_machine
        if machine.is_next_line_blank() and not match.string[match.end() :].strip():
            return [], True  # an empty comment owns no block
        position = machine.input_lines.items[machine.line_offset][1]
        body, _, _, blank_finish = machine.get_first_known_indented(match.end(), strip_top=False)
        if body[0].startswith("..") or not self.read_near_miss(position, body):
            self.reading.claim(body)
        return [], blank_finish

    def literal_block(self: Any) -> list[nodes.Node]:
        machine, reading = self.state_machine, self.reading
        body, _, _, _ = machine.get_indented()
        if not body:
            return self.quoted_literal_block()  # type: ignore[no-any-return]
        position = body.items[0][1] - 1
        while position > 0 and not reading.lines[position].text.strip():
            position -= 1
        introduction = reading.lines[position].text
        quotes_markup = any(_DIRECTIVE_LIKE.match(text) or text.lstrip().startswith("```") for text in body.data)
        if _LOST_DIRECTIVE.match(introduction):  # read as prose by mistake, so its prompts must show up as stray
            return []
        # In a docstring, a literal block with prompts is how many projects write their examples.
        if reading.is_page or (quotes_markup and not _EXAMPLE_HEADING.match(introduction)):
            reading.claim(body)
        return []

    def section(self: Any, title: str, *_: object) -> None:
        self.reading.section = title


def _definition(state: Any, *_: object) -> Any:
    """Such as `Args:` and its lines. The item is read without the list that docutils would build around it."""
    body, _, offset, _ = state.state_machine.get_indented()
    state.nested_parse(body, offset, nodes.definition())
    return [], "Body", []


_STATE_CLASSES = {
    state.__name__: type(state.__name__, (_Hooks, state), {"indent": _definition} if state is states.Text else {})
    for state in (*states.state_classes, states.QuotedLiteralBlock)
}


def _has_marker(lines: StringList) -> bool:
    return _MARKER.search("\n".join(lines.data)) is not None


def _for_docutils(text: str) -> str:
    return text.replace("\v", " ").replace("\f", " ").expandtabs().rstrip()


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5  # faults in the prose are not ours to report
    settings.warning_stream = False
    settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


def read(lines: Sequence[Line], is_page: bool, section: str = "") -> Findings:
    reading = _Reading(lines, is_page=is_page, section=section)
    source = StringList([_for_docutils(line.text) for line in lines], "")
    if _has_marker(source):
        machine: Any = _Machine([], "Body")
        machine.run(source, utils.new_document("", _settings()), inliner=_PlainInliner(reading))
        machine.unlink()
    return reading
