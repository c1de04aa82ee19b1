"""Finds the lines of earlier messages that a pointer stands for."""

import functools

from headroom_probes.analyzer.matching.limits import TooMuchWork
from headroom_probes.records.markers.pointers import Pointer, pointers
from headroom_probes.records.text.gutters import COLON_OR_BAR

_LONGEST_CHAIN = 200
"""Of pointers that lead to pointers. Each takes two frames of Python's stack."""
_SLACK, _SPACING = 5000, 20
"""How much later a piece may stand in the original, as text was cut, and earlier, as spacing changed."""
_LINES_COMPARED = 50
"""If no place fits exactly, their first lines are enough to tell which fits best."""
_MOST_BLANK_LINES = 3
"""A pointer may start this many blank lines before its anchor."""
_COST_OF_A_SPLIT = 4
"""Splitting and searching a message is about this many passes over it."""
_MOST_WORK = 2_000_000_000
"""In characters searched or copied: some seconds."""


class PointerResolver:
    def __init__(self, original: str, messages: dict[int, str]) -> None:
        self._original, self._messages = original, messages
        self._cursor = 0
        self._work = 0
        self._options = functools.cache(self._places)

    def follow(self, pointer: Pointer, since_last: str) -> list[str]:
        """The lines for the next pointer of a text, given what stood between it and the one before."""
        last_line = since_last.strip().rpartition("\n")[2]
        rest = self._cursor + max(len(since_last.strip()) - len(last_line) - _SPACING, 0)
        if (at := self._original.find(last_line, rest, rest + len(last_line) + _SLACK)) >= 0:
            self._cursor = at + len(last_line)
        lines, self._cursor = self._best(pointer, self._cursor, ())
        return lines

    def _best(self, pointer: Pointer, cursor: int, chain: tuple[Pointer, ...]) -> tuple[list[str], int]:
        """An anchor is short, and may fit several places. It means the one that the original goes on with."""
        ranked = []
        for option in self._options(pointer.message, pointer.anchor, pointer.lines):
            if self._work >= _MOST_WORK or len(chain) > _LONGEST_CHAIN:
                raise TooMuchWork("it has too many pointers to follow")
            lines = self._expanded(option, pointer, cursor, chain)
            text = "\n".join(lines).strip()
            self._work += len(text) + _SLACK
            at = self._original.find(text, cursor, cursor + len(text) + _SLACK)
            if at >= 0:
                ranked.append((at, -len(text), lines, at + len(text)))
            else:
                near = self._original[cursor : cursor + 2 * len(text) + _SLACK]
                missing = sum(line.strip() not in near for line in lines[:_LINES_COMPARED])
                ranked.append((len(self._original) + missing, 0, lines, cursor))
        return min(ranked)[2:] if ranked else ([], cursor)

    def _expanded(
        self, option: tuple[str, ...], pointer: Pointer, cursor: int, chain: tuple[Pointer, ...]
    ) -> list[str]:
        lines: list[str] = []
        for line in option:
            inner = pointers(line) if line.lstrip().startswith("[↑") else []
            if not inner:
                lines.append(line)
                cursor += bool(line.strip())
            elif inner[0] not in chain:
                found, cursor = self._best(inner[0], cursor, (*chain, inner[0]))
                lines += found
        return [_shifted(line, pointer.shift) for line in lines] if pointer.shift else lines

    def _places(self, message: int, anchor: str, count: int) -> list[tuple[str, ...]]:
        text, anchor = self._messages.get(message, ""), anchor.removesuffix("...").strip()
        self._work += _COST_OF_A_SPLIT * len(text)
        lines = text.split("\n")
        firsts = []
        for start in [at for at, line in enumerate(lines) if anchor in line and _starts_with(line, anchor)]:
            firsts.append(start)
            while firsts[-1] > max(start - _MOST_BLANK_LINES, 0) and not lines[firsts[-1] - 1].strip():
                firsts.append(firsts[-1] - 1)
        return list(dict.fromkeys(tuple(lines[first : first + count]) for first in firsts))


def _starts_with(line: str, anchor: str) -> bool:
    content = line[gutter.end() :] if (gutter := COLON_OR_BAR.match(line)) else line
    return line.lstrip().startswith(anchor) or content.lstrip().startswith(anchor)


def _shifted(line: str, shift: int) -> str:
    if gutter := COLON_OR_BAR.match(line):
        return f"{line[: gutter.start(1)]}{int(gutter[1]) + shift}{line[gutter.end(1) :]}"
    return line
