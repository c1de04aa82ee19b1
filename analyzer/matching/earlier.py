"""Finds the lines of earlier messages that a pointer stands for."""

import re
from collections.abc import Iterator

from headroom_probes.records.markers import Pointer, pointers

_GUTTER = re.compile(r"\s*+(\d{1,9})(?:[\t:→]| ?\|)")
_PLACES_TRIED, _LONGEST_CHAIN, _SLACK = 40, 60, 5000
_MOST_WORK = 200_000_000
"""In characters searched or copied. Pointers beyond it lead nowhere."""


class Earlier:
    def __init__(self, original: str, messages: dict[int, str]) -> None:
        self._original, self._messages = original, messages
        self._cursor = 0
        self._work = 0

    def follow(self, pointer: Pointer, since_last: str) -> list[str]:
        """The lines for the next pointer of a text, given what stood between it and the one before."""
        last_line = since_last.strip().rpartition("\n")[2]
        rest = self._cursor + max(len(since_last.strip()) - len(last_line) - 20, 0)
        if (at := self._original.find(last_line, rest, rest + len(last_line) + _SLACK)) >= 0:
            self._cursor = at + len(last_line)
        lines, self._cursor = self._best(pointer, self._cursor, 0)
        return lines

    def _best(self, pointer: Pointer, cursor: int, depth: int) -> tuple[list[str], int]:
        """An anchor is short, and may fit several places. It means the one that the original goes on with."""
        ranked = []
        for option in dict.fromkeys(self._options(pointer)):
            lines = self._expanded(option, pointer, cursor, depth)
            text = "\n".join(lines).strip()
            self._work += len(text) + _SLACK
            at = self._original.find(text, cursor, cursor + len(text) + _SLACK)
            if at >= 0:
                ranked.append((at, -len(text), lines, at + len(text)))
            else:
                near = self._original[cursor : cursor + 2 * len(text) + _SLACK]
                missing = sum(line.strip() not in near for line in lines[:50])
                ranked.append((len(self._original) + missing, 0, lines, cursor))
        return min(ranked)[2:] if ranked else ([], cursor)

    def _expanded(self, option: tuple[str, ...], pointer: Pointer, cursor: int, depth: int) -> list[str]:
        lines: list[str] = []
        for line in option:
            inner = pointers(line) if line.lstrip().startswith("[↑") else []
            if not inner:
                lines.append(line)
                cursor += bool(line.strip())
            elif depth < _LONGEST_CHAIN and inner[0].message < pointer.message:
                found, cursor = self._best(inner[0], cursor, depth + 1)
                lines += found
        return [_shifted(line, pointer.shift) for line in lines] if pointer.shift else lines

    def _options(self, pointer: Pointer) -> Iterator[tuple[str, ...]]:
        message = self._messages.get(pointer.message, "")
        anchor = pointer.anchor.removesuffix("...").strip()
        self._work += 2 * len(message)
        if self._work > _MOST_WORK:
            return
        lines = message.split("\n")
        starts = [at for at, line in enumerate(lines) if anchor in line and _starts_with(line, anchor)]
        for start in starts[:_PLACES_TRIED]:
            yield tuple(lines[start : start + pointer.lines])
            # Blank lines before the anchor count too.
            for first in range(start - 1, max(start - 4, -1), -1):
                if lines[first].strip():
                    break
                yield tuple(lines[first : first + pointer.lines])


def _starts_with(line: str, anchor: str) -> bool:
    gutter = _GUTTER.match(line)
    return line.lstrip().startswith(anchor) or bool(
        gutter and line[gutter.end() :].lstrip().startswith(anchor)
    )


def _shifted(line: str, shift: int) -> str:
    if gutter := _GUTTER.match(line):
        return f"{line[: gutter.start(1)]}{int(gutter[1]) + shift}{line[gutter.end(1) :]}"
    return line
