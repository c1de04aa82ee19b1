"""The results' texts and verdicts, for the page's script. Users' text is masked and printable."""

import bisect
from collections.abc import Collection, Iterator

import msgspec

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.verdicts import Distortion
from headroom_probes.analyzer.pipeline.workers import Progress
from headroom_probes.analyzer.render import excerpts, sentences, sidebyside
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.page import pairing
from headroom_probes.analyzer.render.page.later_calls import LaterCalls
from headroom_probes.analyzer.render.sidebyside import Block, Finding, Fold, Line, Status, first_span
from headroom_probes.records.text.printable import one_line, printable

# These keep the page quick to make and to open, and small enough to send.
TEXT_CHARACTERS = 8_000_000
DETAIL_BYTES = 8_000_000
SIDE_CHARACTERS = 100_000
LONGEST_NAME = 200
_NOTE = 400
_LEAD = 30

type Texts = dict[str, tuple[Result, str, str]]
type Data = dict[str, object]


class _Note(msgspec.Struct, array_like=True):
    """What the page says about one finding. There is one for each fact, so it is a compact array."""

    status: Status
    dimension: str
    kind: str
    reason: str
    at: int
    text: str
    label: str
    other: str
    """What the other side has in its place."""
    needed: int = -1
    """Its index among the result's needed facts."""
    use: tuple[str, int, str] | None = None
    """When and by what it was used, the index of that call among the result's `calls`, and the value."""


def call(result: Result, hide: Mask) -> str:
    return one_line(sentences.arguments(hide(result.arguments)))


def choose_texts(analysis: Analysis, worst: list[Result], hide: Mask, quoted: Collection[str]) -> Texts:
    """The texts of the worst results that fit. `hide` learns from them, and from the `quoted` results."""
    texts: Texts = {}
    room, wanted = TEXT_CHARACTERS, set(quoted)
    for result in worst:
        hide.learn(result.arguments)
        # A token is at least a character, so this skips a text that cannot fit without reading it.
        if result.tokens_before > room and result.id not in wanted:
            continue
        original, compressed = analysis.texts(result.id)
        hide.learn(original, compressed)
        # One huge text must not crowd out all the others.
        if (size := len(original) + len(compressed)) <= room // 2:
            room -= size
            texts[result.id] = result, original, compressed
    return texts


def details(
    analysis: Analysis, texts: Texts, hide: Mask, progress: Progress
) -> tuple[dict[str, msgspec.Raw], dict[str, Data]]:
    """By result id and until the page is full: its side-by-side view, and what that adds to its row."""
    found: dict[str, msgspec.Raw] = {}
    extras: dict[str, Data] = {}
    room = DETAIL_BYTES
    needed = ranking.needed_by_result(analysis.report)
    later = LaterCalls(analysis, (fact for result in texts for fact in needed[result]), hide)
    for result, original, compressed in texts.values():
        if room <= 0:
            break
        progress("Writing the page", len(found), len(texts))
        findings: list[Finding] = [*result.distortions, *analysis.facts(result.id)]
        uses = sidebyside.uses(findings, needed[result.id])
        blocks = sidebyside.align(original, compressed, findings, budget=SIDE_CHARACTERS, first=uses)
        left, right = Masked(original, hide), Masked(compressed, hide)
        notes = {index: _note(findings[index], left, right) for index in _in_view(blocks, findings)}
        masked = {fact.text: left.piece(fact.text) for fact in uses.values()}
        calls: dict[str, int] = {}
        for index in sorted(uses.keys() & notes.keys()):
            used = uses[index]
            notes[index].needed = needed[result.id].index(used)
            number = calls.setdefault(later.text(used, masked), len(calls))
            notes[index].use = later.title(used), number, printable(masked[used.text])
        extra = extras[result.id] = {}
        if any(isinstance(line, Fold) for block in blocks for line in (*block.left, *block.right)):
            extra["partial"] = True
        if harms := [index for index in notes if notes[index].status in ("distortion", "lost")]:
            lead = min(
                harms, key=lambda index: ranking.harm_order(findings[index], original, needed=index in uses)
            )
            extra["lead"] = _lead(lead, findings[lead], left, right)
        parts = (part for block in blocks for part in pairing.split(block, left.text, right.text))
        shown = [_block(block, edited, left.text, right.text) for block, edited in parts]
        encoded = msgspec.json.encode({"blocks": shown, "notes": notes, "calls": list(calls)})
        found[result.id] = msgspec.Raw(encoded)
        room -= len(encoded)
    return found, extras


def _lead(index: int, finding: Finding, original: Masked, compressed: Masked) -> Data:
    side = compressed if isinstance(finding, Distortion) else original
    found = excerpts.excerpt(side.text, first_span(finding)).within(_LEAD, 3 * _LEAD)
    line, parts = (
        found.line,
        [one_line(found.before), one_line(found.value, LONGEST_NAME), one_line(found.after)],
    )
    return {"fact": index, "status": sidebyside.status(finding), "line": line, "parts": parts}


def _in_view(blocks: list[Block], findings: list[Finding]) -> Iterator[int]:
    """The findings that are marked on a line that is shown, or lie under another's mark there."""
    left = [line for block in blocks for line in block.left if isinstance(line, Line)]
    right = [line for block in blocks for line in block.right if isinstance(line, Line)]
    marked = {finding for line in left + right for *_, finding in line.marks}
    for index, finding in enumerate(findings):
        if index in marked or isinstance(finding, Distortion):
            yield index
        elif finding.spans:
            start = finding.spans[0][0]
            at = bisect.bisect_right(left, start, key=lambda line: line.start)
            if at and start < left[at - 1].end:
                yield index


def _note(finding: Finding, original: Masked, compressed: Masked) -> _Note:
    if isinstance(finding, Distortion):
        kind, reason, label = sentences.DISTORTIONS[finding.kind], "", ""
        text, other = compressed.piece(finding.text, finding.spans), original.piece(finding.before)
    else:
        kind, reason, label = one_line(finding.kind), finding.reason, original.piece(finding.label)
        label = f"{original.piece(finding.subject)} {label}".strip()
        shown = None if finding.reason == "verbatim" else finding.evidence
        text = original.piece(finding.text, finding.spans)
        other = compressed.text[shown[0] : shown[1]] if shown else ""
    quotes = one_line(text, _NOTE), one_line(label, LONGEST_NAME), one_line(other, LONGEST_NAME)
    dimension = "" if isinstance(finding, Distortion) else finding.dimension
    return _Note(sidebyside.status(finding), dimension, kind, reason, first_span(finding)[0], *quotes)


def _block(block: Block, edited: bool, original: str, compressed: str) -> Data:
    gaps: tuple[pairing.Gaps, pairing.Gaps] = {}, {}
    if edited and isinstance(old := block.left[0], Line) and isinstance(new := block.right[0], Line):
        gaps = pairing.gaps(old, new, original, compressed)
    return {
        "kind": "same" if block.same else "edited" if edited else "changed",
        "left": [_line(line, original, block.same, gaps[0]) for line in block.left],
        "right": [_line(line, compressed, block.same, gaps[1]) for line in block.right],
    }


def _line(line: Line | Fold, text: str, same: bool, gaps: pairing.Gaps) -> object:
    """A fold, or `[number, offset, piece...]`. A piece is text, `[text, finding]` or the width of a gap.

    A later part of a long line has the number 0.
    """
    if isinstance(line, Fold):
        return {"fold": sentences.fold(line.lines, line.characters, same=same)}
    pieces: list[object] = []
    start, cuts = line.start, list(gaps)
    for piece, finding in line.pieces(text):
        end = start + len(piece)
        inside = cuts[bisect.bisect_right(cuts, start) : bisect.bisect_left(cuts, end)] if cuts else ()
        for stop in (*inside, end):
            if start in gaps:
                pieces.append(gaps[start])
            shown = printable(text[start:stop])
            pieces.append(shown if finding is None else [shown, finding])
            start = stop
    return [0 if line.continued else line.number, line.start, *pieces]
