"""What the page's script is given. All users' text in it is masked and printable."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import msgspec

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.report import Report, Result
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, Distortion, Tally, combined
from headroom_probes.analyzer.pipeline.runner import Progress
from headroom_probes.analyzer.render import excerpts, sentences, sidebyside
from headroom_probes.analyzer.render.breakdowns import breakdowns
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.sidebyside import Block, Finding, Fold, Line, Status, first_span
from headroom_probes.records.text.printable import one_line, printable

# These keep the page quick to make and to open, and small enough to send.
TEXT_CHARACTERS = 8_000_000
DETAIL_BYTES = 8_000_000
SIDE_CHARACTERS = 100_000
_NAME = 200
_NOTE = 400
_LEAD = 30

type Texts = dict[str, tuple[Result, str, str]]
type Data = dict[str, object]


class _Note(msgspec.Struct, array_like=True):
    """What the page says about one finding. There is one for each fact, so it is a compact array."""

    status: Status
    kind: str
    reason: str
    at: int
    text: str
    label: str
    other: str
    """What the other side has in its place."""
    used: str = ""
    needed: int = -1
    """Its index among the result's needed facts."""


def overview(report: Report, worst: list[Result], leads: dict[str, Data], scope: Scope, hide: Mask) -> Data:
    """The charts' figures and the results. Tools, conversations and compressors are named by index."""

    def name(text: str) -> str:
        return one_line(hide(text), _NAME) or "(unnamed)"

    tools = {tool: index for index, tool in enumerate(dict.fromkeys(result.tool for result in worst))}
    sessions = {each: index for index, each in enumerate(dict.fromkeys(result.session for result in worst))}
    compressors = {each: index for index, each in enumerate(report.by_compressor)}
    filters = {"tool": tools, "session": sessions, "compressor": compressors}
    needed = Counter(fact.result for fact in ranking.needed_lost(report))
    savings = scope.savings(report)
    turns = defaultdict(list)
    for event in report.events:
        facts = _counts(combined(event.dimensions.values()))
        by = f", {event.compressor}" if len(compressors) > 1 else ""
        turns[event.session, by].append([event.time, event.tokens_before, event.tokens_after, *facts])
    return {
        "show": one_line(hide(scope.command("show"))),
        "kept": bool(scope.paths),
        "reasons": {name: sentences.reason(name) for name in sentences.REASONS},
        "facts": _counts(report.summary.tally),
        "tokens": [savings.tokens_before, savings.tokens_after],
        "tools": list(map(name, tools)),
        "sessions": list(map(name, sessions)),
        "compressors": list(map(name, compressors)),
        "turns": [[name(session + by), each] for (session, by), each in turns.items() if session in sessions],
        "breakdowns": {
            breakdown.key: [
                {
                    "name": name(row.name),
                    "facts": _counts(row.tally),
                    "tokens": row.savings and [row.savings.tokens_before, row.savings.tokens_after],
                    "nested": row.nested,
                    "filter": filters.get(breakdown.key, {}).get(row.name),
                }
                for row in breakdown.rows
            ]
            for breakdown in breakdowns(report)
        },
        "results": [
            {
                "id": result.id,
                "call": name(result.tool_call_id),
                "tool": tools[result.tool],
                "session": sessions[result.session],
                "compressor": compressors[result.compressor or "unknown"],
                "arguments": call(result, hide),
                "about": name(sentences.about(result)),
                "tokens": [result.tokens_before, result.tokens_after],
                "dimensions": [_counts(result.dimensions[dimension]) for dimension in DIMENSIONS],
                "distortions": len(result.distortions),
                "needed": needed[result.id],
                **leads.get(result.id, {}),
            }
            for result in worst
        ],
    }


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
    """By result id and until the page is full: its side-by-side view, and the finding that it opens at."""
    found: dict[str, msgspec.Raw] = {}
    leads: dict[str, Data] = {}
    room = DETAIL_BYTES
    needed = ranking.needed_by_result(analysis.report)
    for result, original, compressed in texts.values():
        if room <= 0:
            break
        progress("Writing the page", len(found), len(texts))
        findings: list[Finding] = [*result.distortions, *analysis.facts(result.id)]
        uses = sidebyside.uses(findings, needed[result.id])
        blocks = sidebyside.align(original, compressed, findings, budget=SIDE_CHARACTERS, first=uses)
        left, right = Masked(original, hide), Masked(compressed, hide)
        notes = {index: _note(findings[index], left, right) for index in _in_view(blocks, findings)}
        for index in uses.keys() & notes.keys():
            notes[index].used = "".join(excerpts.use(uses[index], left, hide))
            notes[index].needed = needed[result.id].index(uses[index])
        if harms := [index for index in notes if notes[index].status in ("distortion", "lost")]:
            lead = min(
                harms, key=lambda index: ranking.harm_order(findings[index], original, needed=index in uses)
            )
            leads[result.id] = _lead(lead, findings[lead], left, right)
        shown = [_block(block, left.text, right.text) for block in blocks]
        encoded = msgspec.json.encode({"blocks": shown, "notes": notes})
        found[result.id] = msgspec.Raw(encoded)
        room -= len(encoded)
    return found, leads


def _lead(index: int, finding: Finding, original: Masked, compressed: Masked) -> Data:
    side = compressed if isinstance(finding, Distortion) else original
    found = excerpts.excerpt(side.text, first_span(finding)).within(_LEAD, 3 * _LEAD)
    line, parts = found.line, [one_line(found.before), one_line(found.value, _NAME), one_line(found.after)]
    return {"lead": {"fact": index, "status": sidebyside.status(finding), "line": line, "parts": parts}}


def _counts(tally: Tally) -> list[int]:
    return [tally.retained, tally.recoverable, tally.lost]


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
    quotes = one_line(text, _NOTE), one_line(label, _NAME), one_line(other, _NAME)
    return _Note(sidebyside.status(finding), kind, reason, first_span(finding)[0], *quotes)


def _block(block: Block, original: str, compressed: str) -> Data:
    return {
        "same": block.same,
        "left": [_line(line, original, block.same) for line in block.left],
        "right": [_line(line, compressed, block.same) for line in block.right],
    }


def _line(line: Line | Fold, text: str, same: bool) -> object:
    """A fold, or `[number, offset, piece...]`. A piece is text or `[text, finding]`.

    A later part of a long line has the number 0.
    """
    if isinstance(line, Fold):
        return {"fold": sentences.fold(line.lines, line.characters, same=same)}
    pieces = [printable(piece) if at is None else [printable(piece), at] for piece, at in line.pieces(text)]
    return [0 if line.continued else line.number, line.start, *pieces]
