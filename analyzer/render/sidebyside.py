"""Lines an original up with its compressed text, and marks each fact in place. For `show` and the page."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

import msgspec
from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.impact.in_view import facts_about
from headroom_probes.analyzer.model.report import NeededFact
from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Span, Verdict

type Finding = Fact | Distortion
type Status = Verdict | Literal["distortion"]

# A longer line is cut into parts, so that a view can leave out some of a huge one.
_PART = 2000
# A longer line is split between JSON rows and at escaped line ends, so that the two sides line up.
_LONG_LINE = 400
_BETWEEN_ROWS = re.compile(r"\\n|[}\]], ?(?=[{\[])")
# JSON whose rows are wider than this on average is split before each key too.
_WIDE_ROW = 160
_BETWEEN_KEYS = re.compile(_BETWEEN_ROWS.pattern + r"""|, ?(?=["'][^"'\\\n]{1,80}["']: ?)""")
_JSON = re.compile(r"""\s*(?:\[\s*)*\{\s*["']""")
_INDENTED_JSON = re.compile(r"""\s*(?:\[\s*)*\{\s*\n\s*["']""")
_MOST_COMPARISONS = 10**9
_CONTEXT = 2
_SHORTEST_FOLD = 200
_LINE_COST = 20
# When lines must be folded, those with a lower number are kept first.
_PRIORITY: dict[Status, int] = {"distortion": 0, "lost": 3, "recoverable": 4, "retained": 7}
_FIRST, _LOST_ERROR, _CHANGED, _SAME = 1, 2, 5, 7


class Line(msgspec.Struct, gc=False):
    number: int
    start: int
    end: int
    marks: list[tuple[int, int, int]]
    """Start, end and index of each finding on it, in order and never overlapping."""
    continued: bool = False
    """It is a later part of a long line."""

    def pieces(self, text: str) -> Iterator[tuple[str, int | None]]:
        """Its text in `text`, cut at the marks, with each piece's finding."""
        at = self.start
        for start, end, finding in self.marks:
            if start > at:
                yield text[at:start], None
            yield text[start:end], finding
            at = end
        if at < self.end:
            yield text[at : self.end], None


class Fold(msgspec.Struct):
    """Text that a view leaves out."""

    lines: int
    characters: int


class Block(msgspec.Struct):
    """Lines that are the same on both sides, or lines of the original and what stands in their place."""

    same: bool
    left: list[Line | Fold]
    right: list[Line | Fold]


def status(finding: Finding) -> Status:
    return "distortion" if isinstance(finding, Distortion) else finding.verdict


def first_span(finding: Finding) -> Span:
    return finding.spans[0] if finding.spans else (0, 0)


def line_numbers(text: str, findings: Sequence[Finding]) -> list[int]:
    """The line on which each finding first stands."""
    breaks = [match.start() for match in re.finditer("\n", text)]
    return [bisect.bisect_left(breaks, first_span(each)[0]) + 1 for each in findings]


def uses(findings: Sequence[Finding], needed: Iterable[NeededFact]) -> dict[int, NeededFact]:
    """By a lost fact's index, the later use that made it needed."""
    return {
        index: use
        for use in needed
        for index, finding in enumerate(findings)
        if isinstance(finding, Fact)
        and finding.verdict == "lost"
        and any(facts_about([finding], use.dimension, use.text))
    }


def align(
    original: str,
    compressed: str,
    findings: Sequence[Finding],
    *,
    budget: int | None = None,
    fold_same: bool = False,
    first: Collection[int] = (),
) -> list[Block]:
    """The two texts as blocks.

    With a `budget` of characters for each side, the least important lines are folded, and last those
    of the findings in `first`. With `fold_same`, so are unchanged lines far from any change.
    """
    priorities = [_FIRST if index in first else _priority(finding) for index, finding in enumerate(findings)]
    splitting = _splitting(original)
    left, right = _lines(original, splitting), _lines(compressed, splitting)
    left_marks, right_marks = _marks(findings)
    # A line or a value stands for what the facts inside it leave over.
    around = {
        at for at, each in enumerate(findings) if isinstance(each, Fact) and each.kind in ("line", "value")
    }
    _mark(left, left_marks, priorities, around)
    _mark(right, right_marks, priorities, around)
    runs = list(_runs(_keys(original, left), _keys(compressed, right)))
    left_ranks = _ranks(left, [(same, lines) for same, lines, _ in runs], priorities)
    right_ranks = _ranks(right, [(same, lines) for same, _, lines in runs], priorities)
    left_kept = _kept(left, left_ranks, budget, fold_same)
    right_kept = _kept(right, right_ranks, budget, fold_same)
    blocks = []
    for same, before, after in runs:
        keep = [left_kept[index] for index in before], [right_kept[index] for index in after]
        if same:
            either = [a or b for a, b in zip(*keep, strict=True)]
            keep = either, either
        blocks.append(Block(same, _folded(left, before, keep[0]), _folded(right, after, keep[1])))
    return blocks


def _priority(finding: Finding) -> int:
    lost_error = isinstance(finding, Fact) and finding.verdict == "lost" and finding.dimension == "errors"
    return _LOST_ERROR if lost_error else _PRIORITY[status(finding)]


def _splitting(original: str) -> re.Pattern[str] | None:
    """Where to split JSON lines of any length. Both texts are split alike, though one is shorter."""
    if not _JSON.match(original):
        return None
    rows = original.count("\n") + len(_BETWEEN_ROWS.findall(original)) + 1
    return (
        _BETWEEN_KEYS if len(original) / rows > _WIDE_ROW or _INDENTED_JSON.match(original) else _BETWEEN_ROWS
    )


def _lines(text: str, in_json: re.Pattern[str] | None) -> list[Line]:
    lines, start = [], 0
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else (), 1):
        end = start + len(line.removesuffix("\r"))
        is_long = end - start > _LONG_LINE
        points = in_json if in_json and _JSON.match(line) else _BETWEEN_ROWS if is_long else None
        splits = points.finditer(text, start, end - 1) if points else ()
        for first, last in itertools.pairwise([start, *(split.end() for split in splits), end]):
            for at in range(first, max(last, first + 1), _PART):
                lines.append(Line(number, at, min(at + _PART, last), [], at > start))
        start += len(line) + 1
    return lines


def _keys(text: str, lines: list[Line]) -> list[str]:
    return [text[line.start : line.end] for line in lines]


def _marks(findings: Sequence[Finding]) -> tuple[list[tuple[Span, int]], list[tuple[Span, int]]]:
    left: list[tuple[Span, int]] = []
    right: list[tuple[Span, int]] = []
    for index, finding in enumerate(findings):
        if isinstance(finding, Distortion):
            right += [(span, index) for span in finding.spans]
            continue
        left += [(span, index) for span in finding.spans]
        # A marker can cover thousands of facts, so it is not marked for any one of them.
        if finding.evidence and finding.verdict == "retained":
            right.append((finding.evidence, index))
    return left, right


def _mark(lines: list[Line], spans: list[tuple[Span, int]], priorities: list[int], around: set[int]) -> None:
    """Where spans overlap, as a path does with the error around it, the worse or else the wider is marked.

    The findings in `around` are marked only where no other of their priority is.
    """
    starts = [line.start for line in lines]
    spans.sort(key=lambda each: (priorities[each[1]], each[1] in around, each[0][0] - each[0][1]))
    for (start, end), finding in spans:
        for index in range(max(bisect.bisect_right(starts, start) - 1, 0), bisect.bisect_left(starts, end)):
            line = lines[index]
            _fill(line.marks, max(start, line.start), min(end, line.end), finding)


def _fill(marks: list[tuple[int, int, int]], start: int, end: int, finding: int) -> None:
    """Marks whatever is still unmarked from `start` to `end`."""
    index = bisect.bisect_right(marks, start, key=lambda mark: mark[1])
    while start < end:
        taken_from, taken_to = marks[index][:2] if index < len(marks) else (end, end)
        if taken_from > start:
            marks.insert(index, (start, min(taken_from, end), finding))
            index += 1
        start, index = taken_to, index + 1


def _matches(left: list[int], right: list[int]) -> Iterator[tuple[int, int]]:
    """The indexes of equal items, rising on both sides."""
    if len(left) * len(right) <= _MOST_COMPARISONS:
        for block in Levenshtein.opcodes(left, right).as_matching_blocks():
            yield from ((block.a + step, block.b + step) for step in range(block.size))
        return
    # The best match takes quadratic time. The first that fits is right wherever lines were only deleted.
    places = defaultdict(list)
    for index, item in enumerate(left):
        places[item].append(index)
    last = -1
    for index, item in enumerate(right):
        if (at := bisect.bisect_right(places[item], last)) < len(places[item]):
            last = places[item][at]
            yield last, index


def _runs(left: list[str], right: list[str]) -> Iterator[tuple[bool, range, range]]:
    """Alternating runs of changed and unchanged lines."""
    # Lines that only one side has cannot match, and leaving them out keeps the comparison quick.
    codes = {key: code for code, key in enumerate(dict.fromkeys(left))}
    shared = codes.keys() & set(right)
    a, b = ([index for index, key in enumerate(side) if key in shared] for side in (left, right))
    pairs = [(a[x], b[y]) for x, y in _matches([codes[left[i]] for i in a], [codes[right[j]] for j in b])]
    i = j = 0
    for _, group in itertools.groupby(enumerate(pairs), lambda at: (at[1][0] - at[0], at[1][1] - at[0])):
        run = [pair for _, pair in group]
        (x, y), size = run[0], len(run)
        # A stray blank line or bracket matches by chance, and would cut a change in two.
        if sum(len(key.strip()) for key in left[x : x + size]) < 4 and (x, y) != (i, j):
            continue
        if (x, y) != (i, j):
            yield False, range(i, x), range(j, y)
        i, j = x + size, y + size
        yield True, range(x, i), range(y, j)
    if (i, j) != (len(left), len(right)):
        yield False, range(i, len(left)), range(j, len(right))


def _ranks(lines: list[Line], runs: list[tuple[bool, range]], priorities: list[int]) -> list[int]:
    """Each line's priority, lowest first. A short line takes the best priority among its neighbours."""
    alone = [_SAME] * len(lines)
    for same, run in runs:
        for index in run:
            edge = index == run.start > 0 or index == run.stop - 1 < len(lines) - 1
            plain = _CHANGED if not same else _CHANGED + 1 if edge else _SAME
            alone[index] = min([plain, *(priorities[finding] for *_, finding in lines[index].marks)])
    return [
        rank
        if line.end - line.start > _SHORTEST_FOLD
        else min(alone[max(at - _CONTEXT, 0) : at + _CONTEXT + 1])
        for at, (line, rank) in enumerate(zip(lines, alone, strict=True))
    ]


def _kept(lines: list[Line], ranks: list[int], budget: int | None, fold_same: bool) -> list[bool]:
    kept, spent = [False] * len(lines), 0
    for index in sorted(range(len(lines)), key=ranks.__getitem__):
        if (budget is not None and spent > budget) or (fold_same and ranks[index] == _SAME):
            break
        kept[index] = True
        spent += lines[index].end - lines[index].start + _LINE_COST
    return kept


def _folded(lines: list[Line], run: range, keep: list[bool]) -> list[Line | Fold]:
    items: list[Line | Fold] = []
    for kept, group in itertools.groupby(zip(run, keep, strict=True), lambda each: each[1]):
        part = [lines[index] for index, _ in group]
        characters = sum(line.end - line.start for line in part)
        if kept or (len(part) <= _CONTEXT and characters <= _SHORTEST_FOLD):
            items += part
        else:
            items.append(Fold(sum(not line.continued for line in part), characters))
    return items
