"""Finds the lines of the original that the compressed text kept.

`a` / `b` / `c`
`a` / `c` / `d`: lines 0 and 2 were kept, in order, and `d` is new.
"""

import functools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from headroom_probes.analyzer.facts.failures import stamp_of
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Match
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.prefixes import shared_start
from headroom_probes.records.text.source import COLOUR, Source, may_have_colour

_HAS_CONTENT = re.compile(r"[^\W_]").search
_CLOCK = re.compile(r":\d\d:\d\d").search
_DIGITS = re.compile(r"\d++")
_RECORD = re.compile(r'(?>.{0,400}?(?:="|":)){3}')
_ESCAPE = re.compile(r"\\++(?:u([0-9a-f]{4})|([rt]))?")
_PLACES_TRIED = 8
"""How many places are tried for a repeated line. The one that starts the longest run is mostly near."""
_MOST_WRAPPED = 40
"""One line is seldom wrapped into more than this many."""
_LONGEST_STAMP = 400
"""A timestamp, with the name of a CI job before it, ends within this many characters."""
_LONGEST_SLIDE = 200
"""A cut is moved back over at most this many equal lines, to bound the work on repetitive text."""


class Lines:
    """The lines of a text. Inside a JSON string, an escaped line break ends one too."""

    def __init__(self, text: str) -> None:
        self.raw = (text.replace("\\n", " \n") if "\\" in text and '"' in text else text).split("\n")
        self.starts = list(accumulate([len(line) + 1 for line in self.raw], initial=0))
        self.stamps: dict[int, int] = {}
        """By line, the width of a timestamp that is no part of its key."""
        self.text = text

    @functools.cached_property
    def keys(self) -> list[str]:
        """What lines are compared by: their text without colour, escapes, spacing and a last comma."""
        plain = [COLOUR.sub("", line) for line in self.raw] if may_have_colour(self.text) else self.raw
        if "\\" in self.text:
            plain = [_ESCAPE.sub(_unescaped, line) if "\\" in line else line for line in plain]
        return [" ".join(line.split()).removesuffix(",") for line in plain]

    def unstamp(self, kept: set[str]) -> None:
        """Takes the timestamp off each line that was kept without it."""
        for line, raw in enumerate(self.raw):
            may_be_stamped = ":" in raw and self.keys[line] not in kept
            if may_be_stamped and (stamp := stamp_of(COLOUR.sub("", raw[:_LONGEST_STAMP]))):
                rest, width = self.keys[line], 0
                for word in stamp.split():
                    rest, width = rest.partition(" ")[2], raw.find(word, width) + len(word)
                    if rest and rest in kept:
                        self.keys[line], self.stamps[line] = rest, width
                        break

    def is_in_a_stamp(self, offset: int) -> bool:
        line = self.at(offset)
        return offset - self.starts[line] < self.stamps.get(line, 0)

    def at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1


class KeptLines:
    def __init__(self, original: str, compressed: Source, *, only_cut: bool = False) -> None:
        """`only_cut` says that a notice stood wherever text was cut out, and that nothing else changed."""
        self.before, self.after, self._source = Lines(original), Lines(compressed.text), compressed
        self.headings: dict[int, int] = {}
        """By compressed line, the heading that holds its start."""
        self.new: list[int] = []
        """The compressed lines that the original does not have."""
        self.in_order = True
        """No line moved, so each known line stands for one line of the original."""
        self.kept = (only_cut and self._around_one_cut()) or self._by_keys(original)
        """By line of the original, its line in the compressed text."""

    def _around_one_cut(self) -> dict[int, int]:
        """The lines before and after a notice on a line of its own need no search. Empty for other cuts."""
        before, after = self.before.raw, self.after.raw
        head, tail = shared_start(before, after), shared_start(before[::-1], after[::-1])
        if head + tail > min(len(before), len(after)) or "".join(after[head : len(after) - tail]).strip():
            return {}
        cut = len(before) - len(after)
        return {line if line < head else line + cut: line for line, key in enumerate(self.after.keys) if key}

    def _by_keys(self, original: str) -> dict[int, int]:
        keys = self.after.keys
        if _CLOCK(original) and set(keys).difference(self.before.keys, [""]):
            self.before.unstamp(set(keys))
        self._places: dict[str, list[int]] = {}
        for index, key in enumerate(self.before.keys):
            if key:
                self._places.setdefault(key, []).append(index)
        self._rejoin()
        self.headings = self._unfold()
        known = [index for index, key in enumerate(keys) if key in self._places]
        self.new = [index for index, key in enumerate(keys) if key not in self._places and _HAS_CONTENT(key)]
        kept = self._embed(known)
        if kept is None:
            kept = self._embed([index for index in known if _HAS_CONTENT(keys[index])])
        self.in_order = kept is not None
        return self._whole_records(known) if kept is None else kept

    def span(self, line: int) -> Span:
        """Where a line stands in the compressed text."""
        start = self.after.starts[line]
        return self._source.locate(start, start + len(self.after.raw[line]))

    def changed_digits(self) -> dict[int, int]:
        """By original line, the new line that stands exactly in its place and differs only in digits."""
        before, after = self.before.keys, self.after.keys
        edges = [(-1, -1), *sorted(self.kept.items()), (len(before), len(after))]
        return {
            old: new
            for (old_start, new_start), (old_end, new_end) in pairwise(edges)
            if self.kept and self.in_order and old_end - old_start == new_end - new_start
            for old, new in enumerate(range(new_start + 1, new_end), old_start + 1)
            if _DIGITS.sub("0", before[old]) == _DIGITS.sub("0", after[new])
        }

    def matches(self, values: Iterable[Value]) -> Iterator[Match]:
        """The values that stand on kept lines are retained."""
        starts, kept = self.before.starts, self.kept
        is_kept, shifts = bytearray(starts[-1]), [(0, 0, 0)]
        for first, stop, shift in self._runs():
            is_kept[first:stop] = b"\1" * (stop - first)
            if shift is not None:
                shifts.append((first, stop, shift))
        firsts = [first for first, _, _ in shifts]
        for value in [value for value in values if is_kept[value.span[0]]] if kept else ():
            start, end = value.span
            _, stop, shift = shifts[bisect_right(firsts, start) - 1]
            if end < stop:
                yield Match(value, "verbatim", (start + shift, end + shift))
                continue
            line = bisect_right(starts, start) - 1
            if evidence := self._evidence(value.span, line, kept[line]):
                is_in_parts = kept[line] in self.headings and value.text not in self.after.raw[kept[line]]
                yield Match(value, "reformatted" if is_in_parts else "verbatim", evidence)

    def _runs(self) -> Iterator[tuple[int, int, int | None]]:
        """Where each run of kept lines starts and stops, and how far it moved if it is an exact copy."""
        before, after = self.before, self.after
        pairs = sorted(self.kept.items())
        edges = [at for at, (a, b) in enumerate(pairwise(pairs), 1) if b != (a[0] + 1, a[1] + 1)]
        for first, stop in pairwise((0, *edges, len(pairs))) if pairs else ():
            (old, new), count = pairs[first], stop - first
            start, end = before.starts[old], before.starts[old + count]
            there = self._source.locate(after.starts[new], after.starts[new + count] - 1)
            is_copy = (
                before.text[start : end - 1] == self._source.outermost()[slice(*there)] and not before.stamps
            )
            yield start, end, there[0] - start if is_copy else None

    def _evidence(self, span: Span, line: int, new_line: int) -> Span | None:
        start, end = span
        before, after = self.before, self.after
        here, there = before.starts[line], after.starts[new_line]
        if end > before.starts[line + 1]:
            last = before.at(end - 1)
            if any(before.keys[each] and each not in self.kept for each in range(line, last + 1)):
                return None
            return self._source.locate(there, after.starts[self.kept.get(last, new_line) + 1] - 1)
        stamp = before.stamps.get(line, 0)
        old, new, here = before.raw[line][stamp:], after.raw[new_line], here + stamp
        if start < here:
            return None
        at, text = start - here, old[start - here : end - here]
        if len(old) != len(new) or not new.startswith(text, at):
            if len(old) > LONGEST_LINE or not text or old.count(text) != new.count(text):
                heading = self.headings.get(new_line, new_line)
                return self.span(heading if text in after.raw[heading] else new_line)
            at = len(new) - len(new.split(text, old.count(text, 0, at) + 1)[-1]) - len(text)
        return self._source.locate(there + at, there + at + len(text))

    def _whole_records(self, lines: list[int]) -> dict[int, int]:
        """A line with several named fields says the same wherever it moves."""
        found = ((self._places[self.after.keys[line]], line) for line in lines)
        return {old[0]: line for old, line in found if len(old) == 1 and _RECORD.match(self.after.keys[line])}

    def _rejoin(self) -> None:
        """Makes one line again of new lines that together are a line of the original.

        `copied 12 files to /srv`
        `copied 12 files` / `to /srv`
        """
        after, keys = self.after, self.after.keys
        is_new = [bool(key) and key not in self._places for key in keys]
        ordered = sorted(self._places) if any(a and b for a, b in pairwise(is_new)) else []

        def starts_a_line(text: str) -> bool:
            return ordered[min(bisect_left(ordered, text), len(ordered) - 1)].startswith(text)

        for first in range(len(keys) - 1) if ordered else ():
            whole = keys[first]
            for last in range(first + 1, min(first + _MOST_WRAPPED, len(keys))):
                if not (whole and is_new[first] and is_new[last] and starts_a_line(whole)):
                    break
                whole = max((whole + joint + keys[last] for joint in (" ", ", ")), key=starts_a_line)
                if whole in self._places:
                    rest = slice(first + 1, last + 1)
                    keys[first], after.raw[first] = whole, "\n".join(after.raw[first : last + 1])
                    keys[rest] = after.raw[rest] = [""] * (last - first)
                    after.starts[rest] = [after.starts[last + 1]] * (last - first)
                    break

    def _unfold(self) -> dict[int, int]:
        """Puts a heading back in front of each line under it, where that gives a line of the original.

        `app.py:12:import os`
        `app.py` / `12:import os`
        """
        keys, headings = self.after.keys, dict[int, int]()
        heading = -1
        for index, key in enumerate(keys):
            if not key or key in self._places:
                continue
            if heading >= 0 and len(start := keys[heading]) < LONGEST_LINE:
                joints = ("",) if start.endswith(("/", "\\")) else (":", "-") if key[0].isdigit() else ()
                joined = (start + joint + key for joint in joints)
                if whole := next((each for each in joined if each in self._places), ""):
                    keys[index], headings[index] = whole, heading
                    continue
            heading = index
        for heading in headings.values():
            keys[heading] = ""
        return headings

    def _embed(self, lines: list[int]) -> dict[int, int] | None:
        """Places the lines in the original, in order and in long runs. None if they are out of order."""
        wanted = [self.after.keys[line] for line in lines]
        latest, bound = [0] * len(wanted), len(self.before.keys)
        for index in reversed(range(len(wanted))):
            places = self._places[wanted[index]]
            at = bisect_left(places, bound)
            if at == 0:
                return None
            latest[index] = bound = places[at - 1]
        filled = [index for index, key in enumerate(self.before.keys) if key]
        keys = [self.before.keys[index] for index in filled]
        chosen: list[int] = []  # as indexes of `filled`
        while (index := len(chosen)) < len(wanted):
            places = self._places[wanted[index]]
            first = bisect_right(places, filled[chosen[-1]]) if chosen else 0
            options = [place for place in places[first : first + _PLACES_TRIED] if place < latest[index]]
            starts = [bisect_left(filled, place) for place in (*options, latest[index])]
            run, start = max((_run(wanted, index, keys, start), -start) for start in starts)
            chosen += range(-start, run - start)
            # A gap that a new line fills is a change, and stays where that line is.
            if index and bisect_left(self.new, lines[index - 1]) == bisect_left(self.new, lines[index]):
                self._slide(chosen, index, filled, keys)
        return {filled[place]: line for place, line in zip(chosen, lines, strict=True)}

    def _slide(self, chosen: list[int], gap: int, filled: list[int], keys: list[str]) -> None:
        """Equal lines on both sides of a gap could be from either. Cuts fall where the indent is least."""
        after, raw = chosen[gap], self.before.raw
        if after == chosen[gap - 1] + 1:
            return
        indents = []
        for back in range(min(gap, _LONGEST_SLIDE) + 1):
            if back and keys[chosen[gap - back]] != keys[after - back]:
                break
            line = raw[filled[after - back]]
            indents.append(len(line) - len(line.lstrip()))
        for back in range(1, indents.index(min(indents)) + 1):
            chosen[gap - back] = after - back


def _unescaped(escape: re.Match[str]) -> str:
    """The same however many times the line was quoted."""
    return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] else ""


def _run(wanted: list[str], index: int, keys: list[str], start: int) -> int:
    most = min(len(wanted) - index, len(keys) - start)
    length = 1
    while length < most and wanted[index + length] == keys[start + length]:
        length += 1
    return length
