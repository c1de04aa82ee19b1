"""Cases from a recording: each asks for one fact of a tool result, blanked out of a quotation."""

import hashlib
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.verdicts import EXACT
from headroom_probes.analyzer.pipeline.counterparts import pair_results
from headroom_probes.benchmarks.asking.scoring import holds
from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite, shuffled
from headroom_probes.benchmarks.tiers.sources.named import LONGEST_CONTEXT
from headroom_probes.compressors import Compressed, CompressorError
from headroom_probes.compressors.wire import retrieval_tool
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.files import Location
from headroom_probes.records.importers.sources import read
from headroom_probes.records.markers.definitions import MarkerSet, stands_for
from headroom_probes.records.markers.pointers import pointers
from headroom_probes.records.markers.retrievals import retrieved_text
from headroom_probes.records.model import Exchange, Gap, Lookup, Message, Request, Tool

_FACTS_PER_RESULT = 3
"""Few, because the facts of one result are lost together, and the interval assumes independent cases."""
_TRIES_PER_RESULT = 40
_LONGEST_FACT = 120
_WINDOWS = ((40, 20), (100, 40), (240, 80))
"""Characters to quote before and after the blank. Each is tried in turn."""
_BLANK = "_____"


class _RecordedResult(NamedTuple):
    tool: str
    text: str
    compressed: str | None
    added_tools: tuple[Tool, ...] | None
    """What the compressor offered. None when the tools were not recorded."""


class RecordedCompressor:
    """A compressor that gives, for each result, the compressed text that the recording holds."""

    def __init__(self) -> None:
        self.name = "unnamed"
        self.results: dict[str, _RecordedResult] = {}
        self.store: dict[str, str | None] = {}
        self.assumed: set[str] = set()
        """Handles that are a result's own hash, and that the recording never shows being retrieved."""

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        result = self.results[request.messages[-1].text]
        markers = MarkerSet.builtin().added(result.text, result.compressed or "")
        for marker in markers:
            if marker.handle not in self.store and stands_for(marker, result.text):
                self.store[marker.handle] = result.text
                self.assumed.add(marker.handle)
        tools = result.added_tools
        if tools is None:
            names = dict.fromkeys(name for marker in markers for name in marker.style.tools[:1])
            tools = tuple(retrieval_tool(name, "hash") for name in names)
        sent = request.with_results({len(request.messages) - 1: result.compressed or ""})
        return Compressed(msgspec.structs.replace(sent, tools=tools))

    def expand(self, handle: str) -> str | None:
        texts = (result.compressed or "" for result in self.results.values())
        if handle not in self.store and any(handle in text for text in texts):
            raise CompressorError("the recording does not show what this marker leads to")
        return self.store.get(handle)


class RecordingCases:
    """Reads a recording, and makes cases from its tool results."""

    def __init__(self, path: Location) -> None:
        self._gaps = 0
        self._unusable: set[str] = set()
        """Results whose compressed form is unknown, or cannot stand alone."""
        self._too_long: set[int] = set()
        self._path = path
        self._recorded = RecordedCompressor()
        names: dict[str, None] = {}
        for record in read(path):
            if isinstance(record, Lookup):
                self._recorded.store[record.handle] = record.text
            elif isinstance(record, Gap):
                self._gaps += record.count if record.kind != "notice" else 0
            elif record.original:
                names[record.compressor] = None
                self._add(record, record.original)
        if named := ", ".join(filter(None, names)):
            self._recorded.name = named

    @property
    def has_results(self) -> bool:
        return bool(self._recorded.results)

    @property
    def compressor(self) -> RecordedCompressor | None:
        """None when nothing in the recording was compressed."""
        changed = any(result.compressed is not None for result in self._recorded.results.values())
        return self._recorded if changed else None

    def cases(self, name: str, n: int, seed: int, *, changed_only: bool) -> EvalSuite:
        """Facts are drawn whatever became of them, one from each result before any gives a second."""
        results = [r for r in self._recorded.results.values() if r.compressed is not None or not changed_only]
        sources = [_questions(results[index], seed) for index in shuffled(len(results), seed)]
        cases: list[EvalCase] = []
        for source in sources * _FACTS_PER_RESULT:
            if len(cases) < n and (case := next(source, None)):
                cases.append(case)
        if not cases:
            raise NothingMeasured(f"No tool result in {self._path} holds a fact to ask about.")
        return EvalSuite(name, cases)

    def notices(self, *, as_recorded: bool) -> Iterator[str]:
        """What the figures of a finished run leave out, or take on trust."""
        if as_recorded and self._unusable:
            yield (
                f"left out: {count(len(self._unusable), 'result')} that the compressor failed on, that "
                "cannot be paired, or that point to earlier results"
            )
        if self._too_long:
            yield f"left out: {count(len(self._too_long), 'result')} over {LONGEST_CONTEXT:,} characters"
        if assumed := len(self._recorded.assumed):
            yield (
                f"taken on trust: {count(assumed, 'marker')} that the recording never shows being "
                "retrieved, each answered with the result that it is the hash of"
            )
        if self._gaps:
            yield f"{self._path} has {count(self._gaps, 'gap')}; `analyze` says where"

    def _add(self, exchange: Exchange, original: Request) -> None:
        sent, results = exchange.compressed, self._recorded.results
        asked = self._note_retrievals(sent or original)
        for followup in exchange.followups:
            self._note_retrievals(followup.request)
        added = None
        if sent and sent.tools is not None and original.tools is not None:
            task_tools = {tool.name for tool in original.tools}
            added = tuple(
                tool for tool in sent.tools if tool.name not in task_tools or _is_retrieval_tool(tool.name)
            )
        tools = {call.id: call.name for message in original.messages for call in message.calls}
        for before, after, doubt, *_ in pair_results(
            original, sent or original, lambda m: m.call_id in asked
        ):
            if before.damaged or before.call_id in asked:
                continue
            if len(before.text) > LONGEST_CONTEXT:
                self._too_long.add(hash(before.text))
                continue
            known = results.get(before.text)
            if known is not None and known.compressed is not None:
                continue
            after = after or Message("tool")
            # A pointer to an earlier result means nothing in a conversation of one result.
            unusable = doubt or after.damaged or before.call_id in exchange.failures or pointers(after.text)
            if unusable:
                self._unusable.add(before.text)
            compressed = None if unusable or after.text == before.text else after.text
            results[before.text] = _RecordedResult(
                tools.get(before.call_id, ""), before.text, compressed, added
            )

    def _note_retrievals(self, request: Request) -> dict[str, str]:
        calls = (call for message in request.messages for call in message.calls)
        asked = {call.id: handle for call in calls if (handle := MarkerSet.builtin().retrieval(call))}
        for message in request.messages:
            if message.call_id in asked and not message.damaged:
                self._recorded.store[asked[message.call_id]] = retrieved_text(message)
        return asked


def _is_retrieval_tool(name: str) -> bool:
    return any(name.endswith(tool) for style in MarkerSet.builtin().styles for tool in style.tools)


def _questions(result: _RecordedResult, seed: int) -> Iterator[EvalCase]:
    text = result.text
    name = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:8]
    # A model would guess a 0 or a 1 as often as it would read one.
    exact = (fact for fact in judge(text, "").facts if fact.dimension in EXACT)
    facts = [fact for fact in exact if 2 <= len(fact.text) <= _LONGEST_FACT and fact.spans]
    for fact in random.Random(f"{seed}/{name}").sample(facts, min(len(facts), _TRIES_PER_RESULT)):
        start, end = fact.spans[0]
        if quotation := _quotation(text, start, end):
            query = f"This is quoted from the tool result. What stands in place of {_BLANK}?\n\n{quotation}"
            truth, metadata = text[start:end], {"tool": result.tool}
            yield EvalCase(f"{name}@{start}", text, query, truth, metadata, (fact.text,))


def _quotation(text: str, start: int, end: int) -> str | None:
    """The shortest quotation around the blank that has only one answer, and does not reveal it."""
    value = text[start:end]
    # A counter is given away by its neighbours.
    giveaways = [
        value,
        *([str(int(value) - 1), str(int(value) + 1)] if value.isdecimal() and len(value) < 20 else []),
    ]
    for reach_back, reach_on in _WINDOWS:
        before, after = text[max(start - reach_back, 0) : start], text[end : end + reach_on]
        if not (before + after).strip() or any(holds(f"{before}\n{after}", hint) for hint in giveaways):
            return None
        slot = re.compile(f"(?={re.escape(before)}.{{1,{end - start + 20}}}?{re.escape(after)})")
        if len({match.start() for match in slot.finditer(text)}) == 1:
            return f"{before}{_BLANK}{after}"
    return None
