"""Counts the causes of one result, and adds up those of a recording, worst first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from rapidfuzz.distance import Prefix

from headroom_probes.analyzer.impact.causes.explain import Explainer
from headroom_probes.analyzer.impact.in_view import facts_about
from headroom_probes.analyzer.impact.minor import is_minor_distortion
from headroom_probes.analyzer.model.causes import Cause, ResultCause
from headroom_probes.analyzer.model.report import NeededFact, Result
from headroom_probes.analyzer.model.verdicts import Dimension, Distortion, Fact, Judgement

# Harm is weighed, not ranked: one stray distortion must not outrank a thousand lost errors.
_MINOR, _ORDINARY, _GRAVE, _NEEDED, _FALSE_SUCCESS = 1, 20, 200, 2_000, 20_000
_EXAMPLE_LENGTH = 200
_LEAD = 30
"""Characters of a long example that are kept before the place where its two sides part."""


def causes_of(
    original: str,
    compressed: str,
    judgement: Judgement,
    minor: Iterable[Fact] = (),
    needed: Sequence[tuple[Dimension, str]] = (),
) -> list[ResultCause]:
    """Worst first. `minor` are the lost facts that seldom matter, and `needed` the needed values lost."""
    slight, explainer = set(map(id, minor)), Explainer(original, compressed, judgement)
    found, unclaimed = [], list(needed)
    for description, group in explainer.by_cause().items():
        facts = [each for each in group if isinstance(each, Fact)]
        stated = [each for each in group if isinstance(each, Distortion)] if judgement.distortions else []
        texts = {fact.text for fact in facts} if stated else set()
        taken = [use for use in unclaimed if any(facts_about(facts, *use))]
        unclaimed = [use for use in unclaimed if use not in taken]
        harms = [
            _MINOR if id(f) in slight else _GRAVE if f.dimension == "errors" else _ORDINARY for f in facts
        ]
        harms += map(_harm, stated)
        most = max(harms)
        worst = [each for each, size in zip(facts + stated, harms, strict=True) if size == most]
        # A lost 0 or 12 is a poor example of a loss.
        example = next((each for each in worst if len(explainer.example(each)[0]) > len("12")), worst[0])
        before, after = _shortened(*explainer.example(example))
        if isinstance(example, Fact) and not after and before == example.text:
            before = _on_its_line(original, example)
        cause = Cause(
            description=description,
            count=len(facts) + sum(each.before not in texts for each in stated),
            before=before,
            after=after,
            lost=len(facts),
            distortions=len(stated),
        )
        found.append(ResultCause(cause, sum(harms), [value for _, value in taken]))
    return sorted(found, key=lambda each: -each.harm)


def add_up(judged: Iterable[tuple[Result, list[ResultCause]]], needed: Iterable[NeededFact]) -> list[Cause]:
    """The causes of all the results, worst first. Those of different compressors are kept apart."""
    uses = Counter((fact.result, fact.text) for fact in needed if fact.verdict == "lost")
    groups: dict[tuple[str, str, str], list[tuple[int, Cause]]] = defaultdict(list)
    for result, causes in judged:
        transform = "" if result.transform_inferred else ", ".join(result.transforms)
        for each in causes:
            used = sum(uses[result.id, value] for value in set(each.needed))
            cause = msgspec.structs.replace(
                each.cause, result=result.id, needed=used, compressor=result.compressor, transform=transform
            )
            groups[cause.description, result.compressor, transform].append(
                (each.harm + _NEEDED * used, cause)
            )
    for description, compressor, transform in list(groups):
        # A result with no reported transform joins the only transform that is known to do the same.
        named = [key for key in groups if key[:2] == (description, compressor) and key[2]]
        if not transform and len(named) == 1:
            groups[named[0]] += groups.pop((description, compressor, ""))
    totals, examples = [], set[str]()
    for group in sorted(groups.values(), key=lambda group: -sum(harm for harm, _ in group)):
        # Where it can, each cause has a result of its own, so that the result's id is enough to extract it.
        _, example = max(group, key=lambda each: (each[1].result not in examples, each[0]))
        examples.add(example.result)
        fields = ("count", "lost", "distortions", "needed", "results")
        sums = {name: sum(getattr(cause, name) for _, cause in group) for name in fields}
        totals.append(msgspec.structs.replace(example, transform=group[0][1].transform, **sums))
    return totals


def _harm(distortion: Distortion) -> int:
    if distortion.kind == "false_success":
        return _FALSE_SUCCESS
    return _MINOR if is_minor_distortion(distortion) else _GRAVE


def _on_its_line(original: str, fact: Fact) -> str:
    """A dropped value says little without the words around it."""
    start, end = fact.spans[0]
    before = original[max(start - _LEAD, 0) : start].rpartition("\n")[2]
    if len(before) == _LEAD:
        before = before.partition(" ")[2] or before
    return (before + original[start : end + _LEAD].partition("\n")[0]).strip()[:_EXAMPLE_LENGTH] or fact.text


def _shortened(before: str, after: str) -> tuple[str, str]:
    """Both from shortly before they differ, at the start of a word."""
    same = Prefix.similarity(before, after)
    start = before.rfind(" ", 0, max(same - _LEAD, 0)) + 1
    return before[start : start + _EXAMPLE_LENGTH], after[start : start + _EXAMPLE_LENGTH]
