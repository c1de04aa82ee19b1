"""The one fault that a test is written for, and whether a compressor still has it."""

import functools

import msgspec

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.impact.causes.explain import Explainer
from headroom_probes.analyzer.impact.causes.totals import causes_of
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.report import all_judged
from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Judgement
from headroom_probes.analyzer.plain_texts import judge_texts
from headroom_probes.benchmarks.extract.example import Example
from headroom_probes.benchmarks.extract.minimize import Minimizer
from headroom_probes.benchmarks.extract.place import text_in
from headroom_probes.compressors import Compressor, CompressorError, compress_safely, expand_safely
from headroom_probes.records.errors import ProbesError

_UNMASKED = " Masking changed the text, so try --no-mask."


class Fault(msgspec.Struct, frozen=True):
    description: str
    """A cause's, or the type of the exception that the compressor raised."""
    example: Example
    facts: list[str] = []
    """The texts of the facts that it lost or distorted."""
    statements: list[str] = []
    """Its distortions that are not of one of those facts."""


def choose_fault(analysis: Analysis, result_id: str, example: Example, words: str | None) -> str:
    """The result's cause with these words, else the one that the report gives it as an example of."""
    if example.failure:
        return _exception(example.failure)
    result = next(each for each in all_judged(analysis.report) if each.id == result_id)
    judgement = Judgement(analysis.facts(result_id), result.distortions)
    found = [each.cause.description for each in causes_of(*analysis.texts(result_id), judgement)]
    if not found:
        raise ProbesError(f"{result_id} has no lost fact and no distortion, so there is no fault to test.")
    if words is None:
        named = (cause.description for cause in analysis.report.causes if cause.result == result_id)
        return next(named, found[0])
    if fitting := [each for each in found if words.casefold() in each.casefold()]:
        return fitting[0]
    raise ProbesError(f"No cause of {result_id} has the words {words!r}. It has: {'; '.join(found)}.")


def as_recorded(example: Example, description: str, config: Config) -> Fault:
    """The fault in the two recorded texts, with no compressor run. Markers are taken not to work."""
    if example.failure:
        raise ProbesError("Name the compressor that failed with --compressor, so that the test can run it.")
    judgement = judge_texts(example.original, example.compressed, config, lambda handle: None)
    if fault := _fault_in(example, description, judgement):
        return fault
    # A marker that works turns its facts from lost to recoverable, and leaves the distortions.
    if fault := _fault_in(example, description, judge_texts(example.original, example.compressed, config)):
        return fault
    advice = _UNMASKED * example.is_masked or " It depends on the rest of the request."
    raise ProbesError(f"The two texts alone do not show '{description}'.{advice}")


class Reproducer:
    """Runs a compressor on an example, to see whether it has the fault."""

    def __init__(self, compressor: Compressor, description: str, config: Config) -> None:
        self._compressor, self._description, self._config = compressor, description, config

    def reproduce(self, example: Example) -> Fault:
        """In a request of its own if that is enough, else in the one that was recorded."""
        if fault := self._run(example.alone()) or self._run(example):
            return fault
        raise ProbesError(
            f"{self._compressor.name} does not show '{self._description}' on this text, so a test would not "
            f"fail. It may be fixed, or depend on earlier turns.{_UNMASKED * example.is_masked}"
        )

    def minimize(self, fault: Fault) -> tuple[Fault, bool]:
        """The fault in the smallest text found, and whether the search ran to its end."""
        minimizer = Minimizer(lambda text: bool(self._run(fault.example.with_original(text))))
        smallest = self._run(fault.example.with_original(minimizer.shrink(fault.example.original)))
        # A compressor that learns from what it sees may not give the same answer twice.
        return smallest or fault, bool(smallest) and not minimizer.gave_up

    def _run(self, example: Example) -> Fault | None:
        answer = compress_safely(self._compressor, example.request, model=example.model)
        part, key = example.place
        # Failures are listed by result, so for any other part each of them counts.
        failure = (
            answer.failures.get(key, "") if part == "result" else min(answer.failures.values(), default="")
        )
        if failure or example.failure:
            is_same = failure and example.failure and _exception(failure) == self._description
            return Fault(self._description, example) if is_same else None
        compressed = text_in(answer.request, example.place, example.request)
        example = msgspec.structs.replace(example, compressed=compressed)
        if example.compressed == example.original:
            return None
        expand = functools.partial(_expand, self._compressor)
        judgement = judge_texts(example.original, example.compressed, self._config, expand)
        return _fault_in(example, self._description, judgement)


def _expand(compressor: Compressor, handle: str) -> str | None:
    if (lookup := expand_safely(compressor, handle)) is None:
        raise CompressorError(f"{compressor.name} has no store to ask")
    return lookup.text


def _exception(failure: str) -> str:
    """Its type. The message often quotes the input, and so changes as that shrinks."""
    return failure.partition(":")[0]


def _fault_in(example: Example, description: str, judgement: Judgement) -> Fault | None:
    causes = Explainer(example.original, example.compressed, judgement).by_cause()
    if description not in causes:
        return None
    findings = causes.pop(description)
    distortions = [each for each in findings if isinstance(each, Distortion)]
    known = {fact.text for fact in judgement.facts}
    facts = [each.text for each in findings if isinstance(each, Fact)]
    facts += [each.before for each in distortions if each.before in known]
    # A value such as 0 can be lost in another place for another cause, which this test is not about.
    others = {each.text for group in causes.values() for each in group}
    facts = [text for text in facts if text not in others] or facts
    statements = [each.text for each in distortions if each.before not in known]
    return Fault(description, example, list(dict.fromkeys(facts)), list(dict.fromkeys(statements)))
