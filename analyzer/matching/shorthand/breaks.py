"""Puts the line breaks back into a text that was run together, with or without some of its words."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from rapidfuzz.distance import Prefix

from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.lining_up import lined_up
from headroom_probes.analyzer.matching.shorthand.original import Original, is_data, squeezed
from headroom_probes.records.text.source import Edit

_WORD, _PIECE = re.compile(r"\S++"), re.compile(r"[^\W\d_]++|\d++")
_HAS_A_LETTER = re.compile(r"[^\W\d_]").search
_IS_AN_OUTCOME = re.compile(r"pass(?:ed|ing)|fail(?:ed|ing|ures?)|skipped|errors?|warnings?").fullmatch
_PUNCTUATION = "\"'`,.:;()[]{}"
_JOINTS = ("|", ";", "⏎", "↵", "¶", "·", "•")
_LEAST_SHARED = 0.8
"""The share of a line's words that the original has in the same order. A line with fewer was rewritten."""
_MOSTLY_ONE_LINE = 2 / 3
"""With this share of its words from one line, and no more words than that one, a line was only edited."""
_SHORTEST_LINE, _SHORTEST_SENTENCE = 8, 24
"""Anything shorter may read as a part of its neighbour, or start a line by chance."""
_ENDS_TRIED = 6
"""The next line may go on like a longer line of the original for a few words."""
_JOINT = re.compile(rf" ?(?:[{''.join(_JOINTS)}] ?)?")
_WORD_ENDS = re.compile(rf"(?<=\S)(?=[ {''.join(_JOINTS)}]|$)")


def separate_joined_lines(original: Original, compressed: str) -> Iterator[Edit]:
    """A new line that is nothing but lines of the original, or their first sentences, is taken apart.

    `FAILED test_a` / `FAILED test_b`
    `FAILED test_a FAILED test_b`
    """
    ordered: list[str] = []
    for found in re.finditer(r"(?m)^([ \t]*+)([^\r\n]++)", compressed):
        line, start = found[2].rstrip(), found.start(2)
        if len(line) > 2 * _SHORTEST_LINE and not is_data(line) and not original.has_line(line):
            ordered = ordered or sorted(original.lines)
            joints, at = list[Edit](), 0
            while length := _first_line(line[at : at + LONGEST_LINE], ordered, original):
                if (at := at + length) == len(line):
                    yield from joints
                    break
                joint = _JOINT.match(line, at)
                assert joint
                # A line that brought no indentation of its own has that of the line that it joined.
                indent = "" if line[joint.end() : joint.end() + 1].isspace() else found[1]
                joints.append((start + at, start + (at := joint.end()), "\n" + indent))


def _first_line(text: str, ordered: list[str], original: Original) -> int:
    """The length of the longest start of the text that is a line of the original, or its first sentences."""
    key = squeezed(text)
    at = bisect_left(ordered, key)
    shared = max(Prefix.similarity(key, line) for line in ordered[max(at - 1, 0) : at + 1])
    if shared < _SHORTEST_LINE:
        return 0
    for end in reversed([each.start() for each in _WORD_ENDS.finditer(key, 0, shared + 1)][-_ENDS_TRIED:]):
        is_a_sentence = end >= _SHORTEST_SENTENCE and key[end - 1] == "."
        if _SHORTEST_LINE <= end <= shared and (is_a_sentence or key[:end] in original.lines):
            *_, last = islice(_WORD.finditer(text), key.count(" ", 0, end) + 1)
            return last.start() + len(key[:end].rpartition(" ")[2]) if _HAS_A_LETTER(key, 0, end) else 0
    return 0


def restore_line_breaks(original: Original, compressed: str) -> Iterator[Edit]:
    """Where most of a text is one line of the original's words in order, each goes back to its own line.

    `oven.py | 54 ++` / `rye.py | 11 +`
    `oven.py 54 rye.py 11`
    """
    line = max(compressed.split("\n"), key=len)
    if 2 * len(line) < len(compressed) or is_data(line) or "\n" not in original.text.strip():
        return
    if squeezed(line) in original.squeezed:
        return
    yield from (breaks := list(_breaks(original, compressed, line, _WORD)))
    # Where the signs went too, each path and name has fallen into pieces.
    if not breaks and line == compressed.strip("\n"):
        yield from _breaks(original, compressed, line, _PIECE)


def _breaks(original: Original, compressed: str, line: str, pattern: re.Pattern[str]) -> Iterator[Edit]:
    start = compressed.index(line)
    words = list(pattern.finditer(compressed, start, start + len(line)))
    # A line that still stands by itself is no part of this one.
    apart = set(map(squeezed, compressed.split("\n")))
    times = Counter(original.in_order)
    lines = [pattern.findall(text) for text in original.in_order if text not in apart or times[text] > 1]
    line_of = [number for number, each in enumerate(lines) for _ in each]
    olds, news = [_key(word) for each in lines for word in each], [_key(word[0]) for word in words]
    needed = _LEAST_SHARED * sum(word not in _JOINTS for word in news)
    if (Counter(news) & Counter(olds)).total() < needed or len(pairs := list(lined_up(olds, news))) < needed:
        return
    if _is_one_edited_line(news, {line_of[old] for old, _ in pairs}, lines):
        return
    has_semicolons = line.count("; ") > original.text.count(";")
    named = {line_of[old] for old, _ in pairs if _HAS_A_LETTER(olds[old])}
    for (old_before, new_before), (old, new) in pairwise(pairs):
        number = line_of[old]
        is_counted = olds[old - 1].isdigit() and line_of[old - 1] == number
        if is_counted and news[new - 1].isdigit() and _IS_AN_OUTCOME(news[new]):
            continue  # `9 passed` is one claim, though only another line than `7 passed` has a 9.
        # A number that lost all its words reads as part of the line before.
        if number != line_of[old_before] and (number in named or not any(map(_HAS_A_LETTER, lines[number]))):
            last = words[new_before if new == new_before + 2 and news[new - 1] in _JOINTS else new - 1]
            is_joint = has_semicolons and last[0].endswith(";")
            if compressed[last.end() : words[new].start()].isspace():
                yield last.end() - is_joint, words[new].start(), "\n"


def _is_one_edited_line(news: list[str], numbers: set[int], lines: list[list[str]]) -> bool:
    """A changed word may be one that another line has, and that does not join the two."""
    words = Counter(news)
    olds = (Counter(map(_key, lines[number])) for number in numbers if len(lines[number]) >= len(news))
    return any((old & words).total() >= _MOSTLY_ONE_LINE * len(news) for old in olds)


def _key(word: str) -> str:
    return word.strip(_PUNCTUATION).lower() or word.rstrip(";") or word
