"""Finds the lines of a text that say that something failed."""

import bisect
import functools
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ahocorasick

from headroom_probes.analyzer.facts.failures import mentions
from headroom_probes.analyzer.facts.failures.blocks import (
    following_lines,
    go_test_messages,
    numbered_failures,
)
from headroom_probes.analyzer.facts.failures.dumps import dumped_errors
from headroom_probes.analyzer.facts.failures.endings import causes
from headroom_probes.analyzer.facts.failures.fields import has_error_field
from headroom_probes.analyzer.facts.failures.lines import STAMP, Line, read_line
from headroom_probes.records.text.gutters import QUOTED_OR_SEARCHED
from headroom_probes.records.text.kinds import Kind, content_kind
from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import Span, line_end, line_start

_FILE_VIEW = re.compile(r"\n *+\d++[\t→].*+(?:\n *+\d++[\t→].*+){20,}+")
_CLOCK = re.compile(r":\d\d:\d\d")


def find_errors(text: str, *, flagged: bool = False, kind: Kind | None = None) -> list[Span]:
    """One span for each line of an error, without timestamps or CI prefixes, in order.

    The text must be unescaped and free of colour codes. `flagged`: the client said that the result is an
    error, so if no line reads as one, its first line is taken. `kind` saves working that out again.
    """
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    heads = _Search(text, kind).errors()
    heads += list(causes(text, heads))
    starts = {head.start for head in heads}
    spans = {(head.start, head.end) for head in heads}
    for head in heads:
        spans.update(following_lines(text, head, starts))
    if heads:
        spans.update(go_test_messages(text))
        spans.update(numbered_failures(text, heads))
        dumped = dumped_errors(text, find_errors) if "\n" in text else ()
        firsts = {line_start(text, start) for start, _ in spans} if " {" in text else set()
        spans.update(span for span in dumped if line_start(text, span[0]) not in firsts)
    elif flagged and (first := re.search(r"\S(?:.*\S)?", text)):
        spans.add(first.span())
    return sorted(spans)


class _Rule(NamedTuple):
    """One entry of rules.toml, which explains the fields."""

    pattern: re.Pattern[str]
    loose: bool
    paired: bool
    fields: bool
    needs: list[str]
    finder: re.Pattern[str] | None


@functools.cache
def _rules() -> tuple[list[_Rule], dict[str, int]]:
    """The rules, and for each cue (a word that an error holds) a bit mask of the rules to try."""
    entries = tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))["rules"]
    rules: list[_Rule] = []
    masks: dict[str, int] = {}
    for entry in entries:
        for cue in map(str.lower, entry["cues"]):
            masks[cue] = masks.get(cue, 0) | 1 << len(rules)
        pattern = re.compile(entry["pattern"], re.VERBOSE)
        loose, paired, fields = (entry.get(flag, False) for flag in ("loose", "paired", "fields"))
        finder = re.compile(entry["finder"], re.VERBOSE) if "finder" in entry else None
        rules.append(_Rule(pattern, loose, paired, fields, entry.get("needs", []), finder))
    return rules, masks


@functools.lru_cache(maxsize=4096)
def _rules_in(mask: int) -> list[_Rule]:
    return [rule for number, rule in enumerate(_rules()[0]) if mask >> number & 1]


@functools.cache
def _special_rules() -> list[tuple[int, _Rule]]:
    return [(number, rule) for number, rule in enumerate(_rules()[0]) if rule.needs or rule.finder]


@functools.cache
def _cues() -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for cue, mask in _rules()[1].items():
        automaton.add_word(cue, mask)
    automaton.make_automaton()
    return automaton


def _candidates(text: str) -> dict[int, int]:
    """For each line that holds a cue: where it ends, and the mask of the rules to try."""
    # The dotted capital I is the one letter that `lower` makes longer.
    folded = f"\n{text}\n".replace("İ", "i").lower()
    found: dict[int, int] = {}
    end = 0
    for at, mask in _cues().iter(folded):
        if at > end:
            end = folded.find("\n", at)
        found[end - 1] = found.get(end - 1, 0) | mask
    unmet = 0
    for number, rule in _special_rules():
        if rule.needs and not any(word in folded for word in rule.needs):
            unmet |= 1 << number
        elif rule.finder:
            end = -1
            for hit in rule.finder.finditer(text):
                end = end if hit.start() < end else line_end(text, hit.start())
                found[end] = found.get(end, 0) | 1 << number
    return {end: left for end, mask in found.items() if (left := mask & ~unmet)}


class _Search:
    def __init__(self, text: str, kind: Kind | None) -> None:
        self._text, self._known_kind = text, kind

    @functools.cached_property
    def _kind(self) -> Kind:
        return self._known_kind or content_kind(self._text)

    @functools.cached_property
    def _hunk_edges(self) -> list[int]:
        return [edge for hunk in _hunks(self._text) for edge in hunk] if "@@ -" in self._text else []

    def errors(self) -> list[Line]:
        found = []
        searched = self._without_file_views()
        for end, mask in _candidates(searched.text).items():
            start = line_start(searched.text, end)
            start = searched.locate(start, start + 1)[0]
            # Lines in a diff are source, not output. An even number of edges comes before any other line.
            if bisect.bisect(self._hunk_edges, start) % 2 == 0:
                line = self._unquoted(start)
                if line and self._is_error(line, mask):
                    found.append(line)
        return found

    def _without_file_views(self) -> Source:
        """Numbered lines are errors only in a log. Most are source code, which is not worth searching."""
        text = self._text
        views = [(*view.span(), "") for view in _FILE_VIEW.finditer(text) if not _CLOCK.search(view[0])]
        return Source(text).rewritten(0, len(text), views) if views and self._kind != "log" else Source(text)

    def _unquoted(self, start: int) -> Line | None:
        """The line, without its line number or file name. None when it quotes anything but a log."""
        line = read_line(self._text, start)
        if gutter := QUOTED_OR_SEARCHED.match(line.text):
            quoted = line.start + gutter.end()
            is_log = not gutter["bar"] and (STAMP.match(self._text, quoted) or self._kind == "log")
        elif hit := mentions.GREP_HIT.match(line.text):
            quoted = line.start + hit.end()
            is_log = STAMP.match(self._text, quoted) or hit["file"].endswith((".log", ".out", ".err"))
        else:
            return line
        return read_line(self._text, quoted) if is_log else None

    def _is_error(self, line: Line, mask: int) -> bool:
        message = line.text
        if mentions.HARMLESS.match(message):
            return False
        for rule in _rules_in(mask):
            if not rule.pattern.search(message) or (
                rule.paired and not self._matches_a_neighbour(line, rule)
            ):
                continue
            if rule.fields:
                if has_error_field(message) and self._kind != "code":
                    return True
            elif not self._only_mentions(line, loose=rule.loose):
                return True
        return False

    def _matches_a_neighbour(self, line: Line, rule: _Rule) -> bool:
        """Whether the rule also matches the line above or below, as with `Expected:` and `Received:`."""
        text, start = self._text, line_start(self._text, line.start)
        starts = (line_start(text, start - 1), line.next) if start else (line.next,)
        neighbours = (read_line(text, start).text for start in starts)
        return any(rule.pattern.search(other) and other[0] != line.text[0] for other in neighbours)

    def _only_mentions(self, line: Line, *, loose: bool) -> bool:
        if mentions.CODE.match(line.text):
            return True
        if loose and (
            mentions.CODE_ENDING.search(line.text)
            or mentions.ROUTINE.match(line.text)
            or mentions.DESCRIPTION.match(line.text)
        ):
            return True
        return line.indent > 0 and self._kind == "code"


def _hunks(text: str) -> Iterator[Span]:
    """The body of each hunk of a diff."""
    end = 0
    while header := mentions.HUNK.search(text, end):
        start = end = header.end()
        old, new = int(header[1] or 1), int(header[2] or 1)
        while (old > 0 or new > 0) and (sign := text[end : end + 1]) and sign in " +-\\\n":
            old -= sign in " -\n"
            new -= sign in " +\n"
            end = text.find("\n", end) + 1 or len(text)
        yield start, end
