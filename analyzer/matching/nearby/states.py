"""Matches the lines of `git status --short`, whose letters a compressor spells out."""

import functools
import re
from collections.abc import Iterable

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches

_ENTRY = re.compile(r"(\?\?|UU|[MD]|[MADR] ) (\S++)(?: -> (\S++))?").fullmatch
"""A line is read without its indent, so ` M` is `M`, and staged is `M `."""
_SAID_BY = {
    "??": [{"untracked"}],
    "UU": [{"unmerged"}, {"conflicts"}, {"conflicted"}],
    "M": [{"modified"}, {"modified", "unstaged"}, {"M", "unstaged"}, {"M", "modified"}],
    "D": [{"deleted"}, {"deleted", "unstaged"}, {"D", "unstaged"}, {"D", "modified"}],
    "M ": [{"modified", "staged"}, {"M", "staged"}],
    "D ": [{"deleted", "staged"}, {"D", "staged"}],
    "A ": [{"added"}, {"added", "staged"}, {"new", "staged"}, {"A", "staged"}],
    "R ": [{"renamed"}, {"staged"}, {"renamed", "staged"}, {"R", "staged"}],
}
"""The sets of words that say as much as the letters. An arrow shows a renaming by itself."""
_STATES = frozenset(word for forms in _SAID_BY.values() for form in forms for word in form) | {"not"}
_WORD = re.compile(r"[^\s,;:()\[\]\"]++")


def match_states(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """The file stands after the word for its state, or is indented under it.

    `?? notes.md` / ` D old.py`
    `untracked: notes.md` / `deleted (1):` / `  old.py`
    """
    files = functools.cache(lambda: _files(alignment))
    for old in olds:
        if old not in matches and (entry := _ENTRY(old.text)):
            states, line = files().get(entry[2], (set(), -1))
            if states in _SAID_BY[entry[1]] and files().get(entry[3] or entry[2]) == (states, line):
                words = _WORD.findall(alignment.lines.after.raw[line][:LONGEST_LINE])
                if words.index(entry[2]) <= words.index(entry[3] or entry[2]):
                    yield Match(old, "reformatted", alignment.lines.span(line))


def _files(alignment: Alignment) -> dict[str, tuple[set[str], int]]:
    """For each word of the compressed text, the states that stand before it, and its line."""
    found: dict[str, tuple[set[str], int]] = {}
    heading: set[str] = set()
    for line, text in enumerate(alignment.lines.after.raw):
        is_indented = text[:1].isspace()
        outer = heading if is_indented else set()
        states, follows_a_state = outer, False
        words = _WORD.findall(text[:LONGEST_LINE])
        if words and words[-1].lower() in _STATES and words[0].lower() not in _STATES:
            words = words[::-1]  # Each state follows its file: `a.py deleted, b.py untracked`.
        for word in words:
            state = word if len(word) == 1 else word.lower()
            if state in _STATES:
                states = (states if follows_a_state else outer) | {state}
            else:
                found[word] = (states, line)
            follows_a_state = state in _STATES
        heading = heading if is_indented else states
    return found
