"""Lays documented text over printed text: padding is free, `...` matches anything, and numbers are paired up."""

import heapq
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from sampcd.doctester.printed import numbers
from sampcd.doctester.printed.numbers import Pair, Tolerances
from sampcd.doctester.printed.tokens import Token, tokenize
from sampcd.model import Mismatch

_SPACE = re.compile(r"\s*")
_END_OF_LINE = re.compile(r"(?<![ \t])[ \t]+\n")
_DOTS = re.compile(r"\.{3,}")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
_BLANKLINE = re.compile(r"^[ \t]*<BLANKLINE>[ \t]*$", re.M)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_EXCERPT = 40
# How many pieces may be laid in search of the text after wildcards. Only long text that repeats itself gets there.
_SEARCH_STEPS = 200_000
_SEARCH_STEPS_PER_CHARACTER = 10


class Difference(NamedTuple):
    mismatch: Mismatch
    reached: int
    """How many documented tokens found their place before it."""
    gave_up: bool = False
    """The search after a wildcard reached its limit."""


class _Piece(NamedTuple):
    """A documented token, or the part of a string beside its dots. A cut end touches dots."""

    text: str
    token: Token
    start: int
    cut_left: bool
    cut_right: bool


@dataclass
class _Attempt:
    """How far the pieces between two wildcards got."""

    position: int
    pairs: list[Pair] = field(default_factory=list)
    pieces_done: int = 0
    mismatch: Mismatch | None = None


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def blank_out(text: str, ignore: Sequence[str]) -> str:
    for pattern in ignore:
        text = re.sub(pattern, " ", text)
    return text


def find_difference(
    documented: str, actual: str, flags: Collection[str], tolerances: Tolerances, ignore: Sequence[str] = ()
) -> Difference | None:
    documented, actual = without_terminal_codes(documented), without_terminal_codes(actual)
    if "DONT_ACCEPT_BLANKLINE" not in flags:
        documented, actual = _BLANKLINE.sub("", documented), _BLANKLINE.sub("", actual)
    documented, actual = blank_out(documented, ignore).rstrip(), blank_out(actual, ignore).rstrip()
    if documented == actual:
        return None
    # Most outputs that differ do so only in indentation. No token spans lines, so they need no splitting into tokens.
    if "NORMALIZE_WHITESPACE" in flags and _unindented(documented) == _unindented(actual):
        return None
    if "IGNORE_WHITESPACE" in flags and "".join(documented.split()) == "".join(actual.split()):
        return None
    if "NORMALIZE_REPR" in flags and documented.strip("'\"") == actual.strip("'\""):
        return None
    return _Matcher(documented, actual, flags, tolerances).run()


def _unindented(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


class _Matcher:
    def __init__(self, documented: str, actual: str, flags: Collection[str], tolerances: Tolerances) -> None:
        self._documented, self._actual = documented, actual
        self._flags, self._tolerances = flags, tolerances
        self._tokens = tokenize(actual)
        self._starts = [token.start for token in self._tokens]
        self._steps_left = _SEARCH_STEPS + _SEARCH_STEPS_PER_CHARACTER * len(actual)

    def run(self) -> Difference | None:
        first, *others = self._segments()
        attempt = self._lay(first, 0, is_last=not others)
        pairs, reached = attempt.pairs, attempt.pieces_done
        for index, segment in enumerate(others, 1):
            if attempt.mismatch:
                break
            attempt = self._search(segment, attempt.position, is_last=index == len(others))
            pairs += attempt.pairs
            reached += attempt.pieces_done
        mismatch = attempt.mismatch or numbers.worst_mismatch(pairs, self._tolerances)
        return Difference(mismatch, reached, bool(attempt.mismatch) and self._steps_left < 0) if mismatch else None

    def _segments(self) -> list[list[_Piece]]:
        """The documented pieces, divided at the wildcards."""
        # Where a library summarised both arrays, its dots must line up, or they could swallow whole rows.
        edges = {token.summary_edge for token in self._tokens} - {0}
        segments: list[list[_Piece]] = [[]]
        wildcard_end = -1
        for token in tokenize(self._documented):
            has_wildcards = "ELLIPSIS" in self._flags and token.summary_edge not in edges
            start = token.start
            for dots in _DOTS.finditer(self._documented, token.start, token.end) if has_wildcards else ():
                if dots.start() > start:
                    text = self._documented[start : dots.start()]
                    segments[-1].append(_Piece(text, token, start, start == wildcard_end, False))
                if segments[-1] and segments[-1][-1].start + len(segments[-1][-1].text) == dots.start():
                    segments[-1][-1] = segments[-1][-1]._replace(cut_right=True)
                segments.append([])
                start = wildcard_end = dots.end()
            if start < token.end:
                segments[-1].append(
                    _Piece(self._documented[start : token.end], token, start, start == wildcard_end, False)
                )
        return segments

    def _search(self, segment: list[_Piece], position: int, is_last: bool) -> _Attempt:
        """The first place after a wildcard where the segment fits or, failing that, the nearest miss."""
        if not segment:
            return _Attempt(position)
        if is_last:  # it cannot cover more tokens than it has characters
            reach = sum(len(piece.text) for piece in segment)
            position = max(position, self._starts[-reach] if reach <= len(self._starts) else 0)
            # Nearly always it covers a token for each piece.
            if len(segment) <= len(self._starts) and (likely := self._starts[-len(segment)]) >= position:
                attempt = self._lay(segment, likely, is_last, searching=True)
                if not attempt.mismatch:
                    return attempt
        best, best_start = -1, len(self._actual)
        for start in self._candidates(segment[0], position):
            attempt = self._lay(segment, start, is_last, searching=True)
            if not attempt.mismatch:
                return attempt
            if attempt.pieces_done > best:
                best, best_start = attempt.pieces_done, start
            self._steps_left -= attempt.pieces_done
            if self._steps_left < 0:
                break
        miss = self._lay(segment, best_start, is_last)
        if best <= 0 or not miss.mismatch:
            miss.mismatch = (not miss.mismatch and numbers.worst_mismatch(miss.pairs, self._tolerances)) or Mismatch(
                f"... {_excerpt(self._documented, segment[0].start)}", ""
            )
        return miss

    def _candidates(self, piece: _Piece, position: int) -> Iterator[int]:
        """In order and lazily, so that many wildcards still take one pass over the text."""
        later = range(bisect_left(self._starts, position), len(self._tokens)) if piece.token.parts else ()
        number_starts = (self._starts[index] for index in later if self._tokens[index].parts)
        return (start for start, _ in groupby(heapq.merge(self._occurrences(piece, position), number_starts)))

    def _occurrences(self, piece: _Piece, position: int) -> Iterator[int]:
        start = self._actual.find(piece.text, position)
        while start >= 0:
            if piece.cut_left or not self._splits_token(start):
                yield start
            start = self._actual.find(piece.text, start + 1)

    def _lay(self, segment: list[_Piece], position: int, is_last: bool, searching: bool = False) -> _Attempt:
        attempt = _Attempt(position)
        for piece in segment:
            start = attempt.position if piece.cut_left else self._after_space(attempt.position)
            end = self._fit(piece, start, attempt.pairs, searching) if self._padding_fits(piece, start) else None
            if end is None:
                attempt.mismatch = self._mismatch(piece, start)
                return attempt
            attempt.position = end
            attempt.pieces_done += 1
        if is_last and (rest := self._after_space(attempt.position)) < len(self._actual):
            attempt.mismatch = Mismatch("", _excerpt(self._actual, rest))
        return attempt

    def _fit(self, piece: _Piece, start: int, pairs: list[Pair], searching: bool) -> int | None:
        """Where the piece ends if it fits at `start`."""
        end = start + len(piece.text)
        if self._actual.startswith(piece.text, start) and (piece.cut_right or not self._splits_token(end)):
            return end
        token = self._token_at(start)
        if not (token and token.start == start and token.parts and piece.token.parts):
            return None
        pair = Pair(piece.token, token)
        if not numbers.are_comparable(*pair) or (searching and not numbers.looks_close(pair, self._tolerances)):
            return None
        pairs.append(pair)
        return token.end

    def _padding_fits(self, piece: _Piece, start: int) -> bool:
        if "NORMALIZE_WHITESPACE" in self._flags or piece.cut_left:
            return True
        wanted, got = _space_before(self._documented, piece.start), _space_before(self._actual, start)
        follows_dots = "ELLIPSIS" in self._flags and self._documented.endswith("...", 0, piece.start - len(wanted))
        wanted, got = _END_OF_LINE.sub("\n", wanted), _END_OF_LINE.sub("\n", got)
        return got.endswith(wanted) if follows_dots else got == wanted

    def _after_space(self, position: int) -> int:
        space = _SPACE.match(self._actual, position)
        assert space
        return space.end()

    def _token_at(self, position: int) -> Token | None:
        index = bisect_right(self._starts, position) - 1
        return self._tokens[index] if index >= 0 and position < self._tokens[index].end else None

    def _splits_token(self, position: int) -> bool:
        token = self._token_at(position)
        if not token or token.start == position:
            return False
        return token.kind != "string" or bool(_INSIDE_WORD.match(self._actual, position))

    def _mismatch(self, piece: _Piece, start: int) -> Mismatch:
        token = self._token_at(start)
        if token and token.parts and piece.token.parts:
            is_integer = token.kind == piece.token.kind == "integer"
            error = abs(float(Decimal(token.text) - Decimal(piece.text))) if is_integer else None
            return Mismatch(piece.text, token.text, token.element, error, 0.0 if is_integer else None)
        return Mismatch(_excerpt(self._documented, piece.start), _excerpt(self._actual, start))


def _space_before(text: str, position: int) -> str:
    start = position
    while start and text[start - 1].isspace():
        start -= 1
    return text[start:position]


def _excerpt(text: str, start: int) -> str:
    line, *_ = text[start : start + _EXCERPT + 1].split("\n")
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}…"
