"""What was done to each line of a text: kept, dropped, or edited in some of its words.

The verdicts cannot tell this. One cut at column 80 alters a path, drops a name and invents a number.
"""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from headroom_probes.analyzer.impact.causes.wording import describe_change, without_ellipsis
from headroom_probes.analyzer.model.verdicts import Span

LINE_CUT = "Long line cut short"

_WORD = re.compile(r"""[^\s,;"'(){}\[\]=\\]+|\S""")
_TERM = re.compile(r"\w+")
_COMPARED = 120
"""Lines are paired by this many characters of their start, so that a line still resembles its cut form."""
_LEAST_LIKENESS = 60
"""Out of 100. Lines that are less alike are not the same line."""
_MOST_COMPARISONS, _SPARE_LINES = 100_000, 5
"""Bounds the search for the line that each new one came from. It always looks a few lines ahead."""
_MOST_WORD_PAIRS = 10**8
"""Comparing two lines takes a bit of memory for each pair of their words."""
_LONGEST_CHANGE = 400
"""In characters. A longer stretch is not one value, and is described by its start."""
_ROUND_WIDTHS = range(40, 100_000, 10)
"""The widths at which a compressor is likely to cut lines."""


class Edit(NamedTuple):
    description: str
    before: Span
    after: Span


class Lines:
    def __init__(self, text: str) -> None:
        self.texts = text.split("\n")
        self.starts = list(accumulate((len(line) + 1 for line in self.texts), initial=0))
        self.copies = Counter(self.texts)

    def at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.texts)) - 1

    def missing_from(self, other: "Lines") -> list[int]:
        return [at for at, line in enumerate(self.texts) if line not in other.copies and line.strip()]


class LineEdits:
    """`partner` gives, for each edited line of the original, the compressed line that it became."""

    def __init__(self, original: str, compressed: str) -> None:
        self.before, self.after = Lines(original), Lines(compressed)
        self.new = self.after.missing_from(self.before)
        self.partner = self._pair(self.before.missing_from(self.after))
        self.origin = {new: old for old, new in self.partner.items()}
        self._widest = max(map(len, self.after.texts))
        self._edits: dict[int, list[Edit]] = {}

    def is_dropped(self, line: int) -> bool:
        """True also of each copy of a line of which some copies went."""
        text = self.before.texts[line]
        return line not in self.partner and self.after.copies[text] < self.before.copies[text]

    def nearest(self, line: int, span: Span, *, in_compressed: bool = False) -> Edit | None:
        """The edit of an original line that touches `span`, or else the closest one before or after it."""
        if line not in self._edits:
            self._edits[line] = self._compare(line, self.partner[line])
        edits, place = self._edits[line], attrgetter("after" if in_compressed else "before")
        at = bisect_right(edits, span[0], key=lambda edit: place(edit)[1])
        return min(
            edits[max(at - 1, 0) : at + 1],
            key=lambda edit: max(place(edit)[0] - span[1], span[0] - place(edit)[1]),
            default=None,
        )

    def _pair(self, gone: list[int]) -> dict[int, int]:
        starts = [self.before.texts[line].strip()[:_COMPARED].lower() for line in gone]
        reach = _MOST_COMPARISONS // max(len(self.new), 1)
        partner, at = {}, 0
        for done, line in enumerate(self.new):
            dropped = (len(gone) - at) - (len(self.new) - done)
            choices = starts[at : at + max(min(dropped, reach), 0) + _SPARE_LINES]
            start = self.after.texts[line].strip()[:_COMPARED].lower()
            if best := process.extractOne(start, choices, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS):
                # With no line to spare, the next one is meant, even if a later one is more alike.
                is_next = dropped == 0 and fuzz.ratio(start, choices[0]) >= _LEAST_LIKENESS
                at += 0 if is_next else best[2]
            elif holders := [n for n, old in enumerate(choices[:_SPARE_LINES]) if _is_rest_of(old, start)]:
                at += holders[0]
            else:
                continue
            partner[gone[at]] = line
            at += 1
        return partner

    def _compare(self, line: int, partner: int) -> list[Edit]:
        old, new = self.before.texts[line], self.after.texts[partner]
        old_at, new_at = self.before.starts[line], self.after.starts[partner]
        whole = (old_at, old_at + len(old)), (new_at, new_at + len(new))
        if old.split() == new.split():
            return [Edit(describe_change(old, new), *whole)]
        kept = without_ellipsis(old, new)
        is_cut = len(old) > len(kept) and (len(kept) == self._widest in _ROUND_WIDTHS or kept != new)
        if old.startswith(kept) and (is_cut or len(old[len(kept) :].split()) > 1):
            return [Edit(LINE_CUT, *whole)]
        olds, news = list(_WORD.finditer(old)), list(_WORD.finditer(new))
        if len(olds) * len(news) > _MOST_WORD_PAIRS:
            return []
        edits = []
        for gone, come in _differences([word[0] for word in olds], [word[0] for word in news]):
            (start, end), (low, high) = _extent(olds, gone), _extent(news, come)
            said = describe_change(old[start:end][:_LONGEST_CHANGE], new[low:high][:_LONGEST_CHANGE])
            if is_cut and gone.stop == len(olds) and len(gone) > 1:
                said = LINE_CUT
            edits.append(Edit(said, (old_at + start, old_at + end), (new_at + low, new_at + high)))
        return edits


def _is_rest_of(old: str, new: str) -> bool:
    """Whether a line is what remains of a much longer one: it has no word of its own."""
    words = set(_TERM.findall(new))
    return bool(words) and words <= set(_TERM.findall(old))


def _differences(old: list[str], new: list[str]) -> list[tuple[range, range]]:
    """The runs of words that went, each with what came in its place. Equal runs are split word by word."""
    found: list[tuple[range, range]] = []
    old_at = new_at = 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        gone, come = range(old_at, same.a), range(new_at, same.b)
        if len(gone) == len(come):
            found += [(gone[at : at + 1], come[at : at + 1]) for at in range(len(gone))]
        elif gone:
            found.append((gone, come))
        old_at, new_at = same.a + same.size, same.b + same.size
    return found


def _extent(words: list[re.Match[str]], run: range) -> Span:
    if run:
        return words[run[0]].start(), words[run[-1]].end()
    place = words[run.start - 1].end() if run.start else 0
    return place, place
