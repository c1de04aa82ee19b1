"""Compresses a case, retrieves what its markers stand for, and says what became of each planted fact."""

import secrets
import time
from collections.abc import Callable, Mapping
from typing import Literal

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.verdicts import EXACT, Context, Fact, Judgement
from headroom_probes.benchmarks.asking.conversation import with_context
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.benchmarks.tiers.conversation import request_tokens
from headroom_probes.benchmarks.tiers.offline.case import PlantedCase
from headroom_probes.benchmarks.tiers.offline.roundtrip import round_trip_problems
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.compressors import Compressor
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Lookup, Record
from headroom_probes.records.text.presence import find_token, has_token_unescaped
from headroom_probes.records.text.printable import one_line

type _Outcome = Literal["in_view", "retrieved", "dropped", "altered", "dangling", "misstated"]

_LOSSES: dict[_Outcome, str] = {
    "dropped": "was dropped",
    "altered": "was altered",
    "dangling": "is not in what retrieval gives back",
    "misstated": "is shown with another value, so a model has no reason to retrieve it",
}


def survival(
    benchmark: str, case: PlantedCase, compressor: Compressor, write: Callable[[Record], object]
) -> EvalResult:
    result = EvalResult(case_id=case.id, session=f"{benchmark}/{case.id}", query=case.query)
    # With no tool list, as in any replay, the retrieval tool is taken to be on offer.
    request = with_context(case.query, case.content, tool=case.tool, tools=None)
    source = Exchange(
        id=secrets.token_hex(8), original=request, compressed=None, session=result.session, time=time.time()
    )
    records = list(replay([source], compressor))
    for record in records:
        write(record)
    exchange = next(record for record in records if isinstance(record, Exchange))
    retrieved = {record.handle: record.text for record in records if isinstance(record, Lookup)}
    sent = exchange.compressed
    assert sent is not None
    shown = "\n".join(message.text for message in sent.messages if message.role == "tool")
    try:
        if exchange.failures:
            raise Unmeasured(f"the compressor failed: {next(iter(exchange.failures.values()))}")
        _check(case, shown, retrieved, result)
    except Unmeasured as error:
        result.unmeasured = str(error)
        return result
    result.exercised = shown != case.content
    result.tokens_before, result.tokens_after = request_tokens(request), request_tokens(sent)
    result.correct_original, result.correct_compressed = True, not result.problems
    return result


def _check(case: PlantedCase, shown: str, retrieved: dict[str, str | None], result: EvalResult) -> None:
    if not case.needles:
        raise Unmeasured("the case has no needles")
    if any(not needle.strip() or find_token(case.content, needle) < 0 for needle in case.needles):
        raise Unmeasured("a needle is not in the case's own content")
    markers = MarkerSet.builtin().added(case.content, shown)
    if any(marker.handle and marker.handle not in retrieved for marker in markers):
        raise Unmeasured("the compressor left a marker, but its store could not be asked")
    judgement = judge(case.content, shown, Context(retrieved=retrieved))
    if judgement.unmeasured:
        raise Unmeasured(judgement.unmeasured)
    outcomes = [_outcome(needle, case.content, shown, retrieved, judgement) for needle in case.needles]
    result.planted, result.planted_in_view, result.retrievals = (
        len(outcomes),
        outcomes.count("in_view"),
        len(retrieved),
    )
    result.problems = [
        f'"{one_line(needle, 100)}" {_LOSSES[outcome]}'
        for needle, outcome in zip(case.needles, outcomes, strict=True)
        if outcome in _LOSSES
    ]
    result.problems += round_trip_problems(case.content, shown, retrieved)


def _outcome(
    needle: str, original: str, shown: str, retrieved: Mapping[str, str | None], judgement: Judgement
) -> _Outcome:
    fact = enclosing_fact(needle, original, judgement)
    if fact is None:
        # Not a number, an artifact or an error, such as a rare state: only its presence can be checked.
        if has_token_unescaped(shown, needle):
            return "in_view"
        if any(has_token_unescaped(text or "", needle) for text in retrieved.values()):
            return "retrieved"
        return "dangling" if retrieved else "dropped"
    if fact.verdict == "retained":
        return "in_view"
    if fact.verdict == "recoverable":
        misstated = any(
            has_token_unescaped(distortion.before, needle) for distortion in judgement.distortions
        )
        return "misstated" if misstated else "retrieved"
    return "altered" if fact.reason == "altered" else "dropped" if fact.reason == "dropped" else "dangling"


def enclosing_fact(needle: str, original: str, judgement: Judgement) -> Fact | None:
    """The narrowest of the analyzer's facts that holds the whole needle."""
    start = find_token(original, needle)
    holding = [
        (last - first, fact)
        for fact in judgement.facts
        if fact.dimension in EXACT
        for first, last in fact.spans
        if first <= start and start + len(needle) <= last
    ]
    return min(holding, key=lambda each: each[0])[1] if holding else None
