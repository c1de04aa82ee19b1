"""Finds the lines of a text that say that something failed."""

import bisect
import functools
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ahocorasick

from headroom_probes.analyzer.facts.failures import lines
from headroom_probes.analyzer.facts.failures.blocks import following_lines, go_test_messages
from headroom_probes.analyzer.facts.failures.fields import has_error_field
from headroom_probes.analyzer.facts.failures.lines import Line, read_line
from headroom_probes.records.text.gutters import QUOTED_OR_SEARCHED
from headroom_probes.records.text.kinds import Kind, content_kind
from headroom_probes.records.text.spans import Span


def find_errors(text: str, *, flagged: bool = False) -> list[Span]:
    """One span for each line of an error, without timestamps or CI prefixes, in order.

    The text must be unescaped and free of colour codes. `flagged`: the client said that the result is an
    error, so if no line reads as one, its first line is taken.
    """
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    heads = _Search(text).errors()
    starts = {head.start for head in heads}
    spans = {(head.start, head.end) for head in heads}
    for head in heads:
        spans.update(following_lines(text, head, starts))
    if heads:
        spans.update(go_test_messages(text))
    elif flagged and (first := re.search(r"\S(?:.*\S)?", text)):
        spans.add(first.span())
    return sorted(spans)


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    loose: bool
    paired: bool
    fields: bool


@functools.cache
def _rules() -> tuple[list[_Rule], dict[str, int]]:
    """The rules, and for each cue a bit mask of the rules that it calls for."""
    entries = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))["rules"]
    rules: list[_Rule] = []
    masks: dict[str, int] = {}
    for entry in entries:
        for cue in map(str.lower, entry["cues"]):
            masks[cue] = masks.get(cue, 0) | 1 << len(rules)
        pattern = re.compile(entry["pattern"], re.VERBOSE)
        rules.append(_Rule(pattern, *(entry.get(flag, False) for flag in ("loose", "paired", "fields"))))
    return rules, masks


@functools.lru_cache(maxsize=4096)
def _rules_in(mask: int) -> list[_Rule]:
    return [rule for number, rule in enumerate(_rules()[0]) if mask >> number & 1]


@functools.cache
def _cues() -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for cue, mask in _rules()[1].items():
        automaton.add_word(cue, mask)
    automaton.make_automaton()
    return automaton


def _candidates(text: str) -> dict[int, int]:
    """By the end of each line that holds a cue, the mask of the rules to try."""
    # The dotted capital I is the one letter that `lower` makes longer.
    folded = f"\n{text}\n".replace("İ", "i").lower()
    found: dict[int, int] = {}
    end = 0
    for at, mask in _cues().iter(folded):
        if at > end:
            end = folded.find("\n", at)
        found[end - 1] = found.get(end - 1, 0) | mask
    return found


class _Search:
    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _kind(self) -> Kind:
        return content_kind(self._text)

    @functools.cached_property
    def _hunk_edges(self) -> list[int]:
        return [edge for hunk in _hunks(self._text) for edge in hunk] if "@@ -" in self._text else []

    def errors(self) -> list[Line]:
        found = []
        for end, mask in _candidates(self._text).items():
            start = self._text.rfind("\n", 0, end) + 1
            if bisect.bisect(self._hunk_edges, start) % 2 == 0:
                line = self._unquoted(start, end)
                if line and self._is_error(line, mask):
                    found.append(line)
        return found

    def _unquoted(self, start: int, end: int) -> Line | None:
        """The line, without its line number or file name. None when it quotes anything but a log."""
        line = read_line(self._text, start, end)
        if gutter := QUOTED_OR_SEARCHED.match(line.text):
            quoted = line.start + gutter.end()
            is_log = not gutter["bar"] and (lines.STAMP.match(self._text, quoted) or self._kind == "log")
        elif hit := lines.GREP_HIT.match(line.text):
            quoted = line.start + hit.end()
            is_log = lines.STAMP.match(self._text, quoted) or hit["file"].endswith((".log", ".out", ".err"))
        else:
            return line
        return read_line(self._text, quoted, end) if is_log else None

    def _is_error(self, line: Line, mask: int) -> bool:
        message = line.text
        if lines.HARMLESS.match(message):
            return False
        for rule in _rules_in(mask):
            if not rule.pattern.search(message) or (rule.paired and not self._has_partner(line, rule)):
                continue
            if rule.fields:
                if has_error_field(message) and self._kind != "code":
                    return True
            elif not self._only_mentions(line, loose=rule.loose):
                return True
        return False

    def _has_partner(self, line: Line, rule: _Rule) -> bool:
        text = self._text
        start = text.rfind("\n", 0, line.start) + 1
        before = text.rfind("\n", 0, max(start - 1, 0)) + 1, max(start - 1, 0)
        after = line.next, end if (end := text.find("\n", line.next)) >= 0 else len(text)
        neighbours = (read_line(text, *span).text for span in (before, after))
        return any(rule.pattern.search(other) and other[0] != line.text[0] for other in neighbours)

    def _only_mentions(self, line: Line, *, loose: bool) -> bool:
        message = line.text
        if lines.CODE.match(message):
            return True
        if not loose:
            return line.indent > 0 and self._kind == "code"
        return bool(
            lines.CODE_ENDING.search(message)
            or lines.ROUTINE.match(message)
            or lines.DESCRIPTION.match(message)
            or (line.indent > 0 and self._kind == "code")
        )


def _hunks(text: str) -> Iterator[Span]:
    """The body of each hunk of a diff."""
    end = 0
    while header := lines.HUNK.search(text, end):
        start = end = header.end()
        old, new = int(header[1] or 1), int(header[2] or 1)
        while (old > 0 or new > 0) and (sign := text[end : end + 1]) and sign in " +-\\\n":
            old -= sign in " -\n"
            new -= sign in " +\n"
            end = text.find("\n", end) + 1 or len(text)
        yield start, end
