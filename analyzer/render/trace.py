"""Follows a piece of text through a recording, to tell where it went."""

import bisect
import functools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, get_args

import msgspec

from headroom_probes.analyzer.analysis import Analysis, read_again
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.verdicts import Fact, Span
from headroom_probes.analyzer.pipeline.workers import Progress
from headroom_probes.analyzer.render.excerpts import Excerpt, excerpt
from headroom_probes.records.model import Exchange, Message, Request, ToolCall
from headroom_probes.records.text.presence import word_pattern

type Fate = Literal["added", "lost", "gone", "unmeasured", "recoverable", "retained", "kept", "untouched"]
"""What became of the text, worst first. Text that is not a fact has no verdict: it is `kept` or `gone`."""

_FATES = get_args(Fate.__value__)


class Sighting(msgspec.Struct, kw_only=True):
    """A result that holds the text, and what became of the text there."""

    fate: Fate
    call: ToolCall
    session: str
    where: Excerpt
    """In the original, unless the compressor added it."""
    result: Result | None = None
    fact: Fact | None = None
    now: Excerpt | None = None
    """What stands for it in the compressed text."""
    problem: str = ""
    """Why it is unmeasured."""


class Trace(msgspec.Struct):
    sightings: list[Sighting]
    elsewhere: Counter[str]
    """How many distinct unchanged messages hold it, by role."""
    loose: bool
    """Nothing held it exactly, so case and word boundaries were ignored."""


def trace(text: str, analysis: Analysis, progress: Progress) -> Trace:
    """Every result that holds `text`, worst first. Raises `NothingMeasured` if there was none to search."""
    exact, loose = word_pattern(text), word_pattern(text, loose=True)
    messages = _Messages(loose, analysis)
    for exchange in read_again(analysis, progress):
        messages.add(exchange)
    worst = ranking.worst_first(analysis.report)
    for pattern in (exact, loose):
        found = [each for result in worst for each in _sightings_in(result, analysis, pattern)]
        found += messages.sightings(pattern)
        if found:
            break
    if not found and not analysis.report.summary.untouched:
        analysis.require_measured()
    found.sort(key=lambda each: _FATES.index(each.fate))
    elsewhere = Counter(role for role, said in messages.others if (pattern if found else exact).search(said))
    return Trace(found, elsewhere, bool(found) and pattern is loose)


def _sightings_in(result: Result, analysis: Analysis, pattern: re.Pattern[str]) -> Iterator[Sighting]:
    """One sighting for each fate: a value can be kept in one row and lost from another."""
    original, compressed = analysis.texts(result.id)
    places, shown = [match.span() for match in pattern.finditer(original)], pattern.search(compressed)
    call = ToolCall(result.tool_call_id, result.tool, result.arguments)
    sighting = functools.partial(Sighting, call=call, session=result.session, result=result)
    if not places:
        if shown:
            yield sighting(fate="added", where=excerpt(compressed, shown.span()))
        return
    seen: set[Fate] = set()
    for place, touching in zip(places, _facts_at(places, analysis.facts(result.id)), strict=True):
        fact = _decisive(place, touching, shown is not None)
        fate: Fate = fact.verdict if fact else "kept" if shown else "gone"
        if fate not in seen:
            seen.add(fate)
            now = fact.evidence if fact and fact.reason != "verbatim" else None
            where, instead = excerpt(original, place), now and excerpt(compressed, now)
            yield sighting(fate=fate, where=where, fact=fact, now=instead)


def _facts_at(places: list[Span], facts: list[Fact]) -> list[list[tuple[Span, Fact]]]:
    found: list[list[tuple[Span, Fact]]] = [[] for _ in places]
    starts, ends = zip(*places, strict=True)
    for fact in facts:
        for span in fact.spans:
            for index in range(bisect.bisect_right(ends, span[0]), bisect.bisect_left(starts, span[1])):
                found[index].append((span, fact))
    return found


def _decisive(place: Span, touching: list[tuple[Span, Fact]], shown: bool) -> Fact | None:
    """The fact whose verdict applies to a match: the narrowest that covers it, or else the worst in it."""
    if covering := [each for each in touching if each[0][0] <= place[0] and place[1] <= each[0][1]]:
        return min(covering, key=lambda each: each[0][1] - each[0][0])[1]
    worst = min((fact for _, fact in touching), key=ranking.severity, default=None)
    # A retained number does not prove that the sentence around it was retained.
    return worst if worst and (shown or (worst.verdict, worst.reason) != ("retained", "verbatim")) else None


class _Messages:
    """Searches the texts that an analysis does not keep: untouched or unmeasured results, and messages."""

    def __init__(self, pattern: re.Pattern[str], analysis: Analysis) -> None:
        self.others: set[tuple[str, str]] = set()
        self._results: dict[tuple[str, str, str, str], ToolCall] = {}
        self._holds = functools.lru_cache(maxsize=8192)(lambda text: bool(pattern.search(text)))
        self._judged = {analysis.texts(each.id)[0] for each in analysis.report.messages}
        self._problems = {
            (each.session, each.tool_call_id): each.reason for each in analysis.report.unmeasured
        }

    def add(self, exchange: Exchange) -> None:
        request = exchange.original or exchange.compressed or Request()
        for message in request.messages:
            if message.role != "tool":
                said = (message.text, *(call.arguments for call in message.calls))
                found = (text for text in said if self._holds(text) and text not in self._judged)
                self.others.update((message.role, text) for text in found)
            elif self._holds(message.text):
                self._add_result(exchange, request, message)

    def _add_result(self, exchange: Exchange, request: Request, message: Message) -> None:
        session = exchange.conversation
        if not (exchange.original and exchange.compressed):
            problem = "only one side of its request was recorded"
        else:
            whole = message.call_id not in exchange.failures and message in exchange.compressed.messages
            problem = "" if whole else self._problems.get((session, message.call_id), "")
            if not whole and not problem:
                return
        if (key := (session, message.call_id, message.text, problem)) not in self._results:
            calls = (call for each in request.messages for call in each.calls if call.id == message.call_id)
            self._results[key] = next(calls, ToolCall(message.call_id, "unknown", ""))

    def sightings(self, pattern: re.Pattern[str]) -> Iterator[Sighting]:
        for (session, _, text, problem), call in self._results.items():
            if match := pattern.search(text):
                fate: Fate = "unmeasured" if problem else "untouched"
                where = excerpt(text, match.span())
                yield Sighting(fate=fate, call=call, session=session, where=where, problem=problem)
