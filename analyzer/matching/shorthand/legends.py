"""Replaces aliases by what a legend says that they stand for."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.definitions import (
    EQUALS,
    Definition,
    possible_legends,
    readings,
)
from headroom_probes.analyzer.matching.shorthand.numbered import numbered_legends
from headroom_probes.analyzer.matching.shorthand.original import Original, packed, squeezed
from headroom_probes.records.text.source import Edit

_HAS_A_WORD = re.compile(r"[^\W_]").search
_IS_A_LABEL = re.compile(r"[^\W_]++|[\[(]\d++[^\w\]]?[\])]").fullmatch
_MOST_LEGENDS = 100
"""Each is searched for in both texts."""
_ALIASES_CHECKED, _USES_CHECKED, _NEIGHBOURS = 8, 3, 3
"""How many of a legend's aliases are tried, how many uses of each, and how many characters beside each."""
_SHORTEST_MEANING = 4
"""For an alias without signs. `n=12` is a field."""
_REACH = 30
"""The text beside a use that is written out to find those characters."""
_DEEPEST = 32
"""Aliases within aliases. Each level of an honest legend adds to the meaning."""


def replace_aliases(original: Original, compressed: str) -> Iterator[Edit]:
    """An alias is a short token that the original lacks. Its legend must give back pieces of the original.

    `src/shop/cart.py:3` / `src/shop/cart.py:9`
    `$1=src/shop/cart.py` / `$1:3` / `$1:9`

    A legend is taken as a whole, so a wrong entry among right ones is written out too.
    """
    if not (entries := _entries(original, compressed)):
        return
    aliases = _Aliases(entries)
    edits = [(entry.start, entry.end, "") for entry in entries]
    start = 0
    for line in compressed.split("\n"):
        if not original.has_line(line):
            edits += aliases.uses(compressed, start, start + len(line))
        start += len(line) + 1
    done = 0
    for edit in sorted(edits, key=lambda each: (each[0], -each[1])):
        if edit[0] >= done:
            done = edit[1]
            yield edit


class _Aliases:
    def __init__(self, entries: list[Definition]) -> None:
        self._said = {entry.alias: entry.meaning for entry in entries}
        self._meanings: dict[str, str] = {}
        self._lengths = sorted({len(alias) for alias in self._said}, reverse=True)
        self._start = re.compile("[" + "".join({re.escape(alias[0]) for alias in self._said}) + "]")

    def uses(self, text: str, start: int, end: int, depth: int = 0) -> Iterator[Edit]:
        """The longest alias at each place, with its meaning."""
        for found in self._start.finditer(text, start, end):
            for length in self._lengths if (at := found.start()) >= start else ():
                if (alias := text[at : min(at + length, end)]) in self._said and _is_whole(alias, text, at):
                    start = at + len(alias)
                    yield at, start, self.meaning(alias, depth)
                    break

    def meaning(self, alias: str, depth: int = 0) -> str:
        if alias not in self._meanings and depth < _DEEPEST:
            self._meanings[alias] = alias  # What is defined by itself says nothing.
            meaning = self.written_out(self._said[alias], depth + 1)
            self._meanings[alias] = meaning if len(meaning) <= LONGEST_LINE else alias
        return self._meanings.get(alias, alias)

    def written_out(self, text: str, depth: int = 0) -> str:
        pieces, done = list[str](), 0
        for start, end, meaning in self.uses(text, 0, len(text), depth):
            pieces += (text[done:start], meaning)
            done = end
        return "".join(pieces) + text[done:]


def _entries(original: Original, compressed: str) -> list[Definition]:
    """The legends whose aliases fit where they are used, and then those that can be nothing else."""
    legends = possible_legends(original, compressed)
    times = Counter(
        (alias, sign) for alias, sign, _ in {(e.alias, e.sign, e.start) for g in legends for e in g}
    )
    fitting: dict[str, Definition] = {}
    plain: dict[str, Definition] = {}
    tried = 0
    numbered = islice(numbered_legends(original, compressed), _MOST_LEGENDS)
    for possible in sorted([*legends, *numbered], key=len, reverse=True):
        legend = _with_new_aliases(possible, original)
        if not legend or any(entry.alias in fitting for entry in legend):
            continue
        if (tried := tried + 1) > _MOST_LEGENDS:
            break
        options = [[_as_used(entry, original) for entry in each] for each in readings(legend)]
        scores = [_check(each, [*fitting.values()], original, compressed) for each in options]
        fits, known = max(scores)
        best = {entry.alias: entry for entry in options[scores.index((fits, known))]}
        if fits >= 0.5:
            fitting |= best
        elif known > 0.5 and all(
            _is_plain(entry) and times[entry.alias, entry.sign] == 1 for entry in legend
        ):
            plain = best | plain
    return list((plain | fitting).values())


def _with_new_aliases(legend: list[Definition], original: Original) -> list[Definition]:
    """Without the words of the original, which a line next to the legend may seem to define."""
    new = [entry for entry in legend if entry.quote or entry.alias not in original.words]
    return new if 2 * len(new) > len(legend) else []


def _as_used(entry: Definition, original: Original) -> Definition:
    """An alias that is also a word of the original counts only between its quotes."""
    quote = entry.quote if entry.alias in original.words else ""
    return entry._replace(alias=quote + entry.alias + quote, meaning=quote + entry.meaning + quote)


def _is_plain(entry: Definition) -> bool:
    """`L10: message`, `✗: name` and TOON's `[2]: a,b` look like definitions, and define nothing."""
    if _IS_A_LABEL(entry.alias) or entry.sign not in EQUALS:
        return False
    return bool(_HAS_A_WORD(entry.meaning) and (_HAS_A_WORD(entry.alias) or entry.sign != ":"))


def _check(
    legend: list[Definition], others: list[Definition], original: Original, text: str
) -> tuple[float, float]:
    """The share of the uses that fit their place, and of the used meanings that the original has."""
    aliases, first, last = _Aliases([*others, *legend]), legend[0].start, legend[-1].end
    fits: list[bool] = []
    known: list[bool] = []
    for entry in legend[:: len(legend) // _ALIASES_CHECKED + 1]:
        alias, meaning = entry.alias, packed(aliases.meaning(entry.alias))
        elsewhere = (at for at in _places(alias, text) if not first <= at < last)
        if not (uses := list(islice(elsewhere, _USES_CHECKED))):
            continue
        is_bare = len(alias) == 1 or alias.strip(entry.quote).isalnum()
        is_short = is_bare and len(meaning) < max(len(alias) + 1, _SHORTEST_MEANING)
        known.append(
            bool(meaning)
            and not is_short
            and meaning in original.packed
            and next(_places(alias, original.text), None) is None
        )
        for at in uses:
            before = aliases.written_out(text[max(at - _REACH, 0) : at])
            after = aliases.written_out(text[at + len(alias) : at + len(alias) + _REACH])
            fit = _fits_one_side if entry.sign in EQUALS else _fits_its_line
            fits.append(known[-1] and fit(before, aliases.meaning(alias), after, original))
    return (sum(fits) / len(fits), sum(known) / len(known)) if fits else (0, 0)


def _fits_its_line(before: str, meaning: str, after: str, original: Original) -> bool:
    """Any line that starts with a token looks like a definition with no sign, so this check is strict."""
    before, after = before.rpartition("\n")[2][-_NEIGHBOURS:], after.partition("\n")[0][:_NEIGHBOURS]
    whole = squeezed(before + meaning + after)
    return whole in original.squeezed if (before + after).strip() else original.has_line(whole)


def _fits_one_side(before: str, meaning: str, after: str, original: Original) -> bool:
    """Whether the original has the meaning beside what now stands beside the alias."""
    before, meaning, after = packed(before)[-_NEIGHBOURS:], packed(meaning), packed(after)[:_NEIGHBOURS]
    if after and meaning + after in original.packed:
        return True
    is_a_label = after[:1] in (":", "=")
    return bool(before) and not is_a_label and before + meaning in original.packed


def _places(alias: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(alias, at + 1)) >= 0:
        if _is_whole(alias, text, at):
            yield at


def _is_whole(alias: str, text: str, at: int) -> bool:
    """An alias may stand inside a word, unless it would run into that word."""
    before, after = text[max(at - 1, 0) : at], text[at + len(alias) : at + len(alias) + 1]
    if alias[-1].isascii() and alias[-1].isdigit() and after.isdigit():
        return False
    if not (alias[0].isascii() and alias[0].isalnum()):
        return True
    starts_a_word = not before.isalnum() or text.endswith(("\\n", "\\t"), 0, at)
    return starts_a_word and not (alias.isalpha() and after.isalnum())
