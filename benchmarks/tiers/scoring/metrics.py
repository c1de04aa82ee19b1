"""How alike two answers are. These metrics are only reported: ground truth decides the verdict."""

import math
from collections import Counter

from rapidfuzz.distance import LCSseq

from headroom_probes.benchmarks.asking.scoring import words
from headroom_probes.benchmarks.tiers.results import Metrics

F1_ABOVE = 0.7
SIMILARITY_ABOVE = 0.85
JUDGE_AT_LEAST = 3


def compare(
    original: str,
    compressed: str,
    *,
    similarity: float | None = None,
    ground_truth_match: bool | None = None,
    judge_scores: tuple[int | None, int | None] = (None, None),
) -> Metrics:
    before, after = words(original), words(compressed)
    metrics = Metrics(
        exact_match=before == after if before else original == compressed,
        f1=token_f1(before, after),
        rouge_l=rouge_l(before, after),
        bleu=bleu(before, after),
        similarity=similarity,
        ground_truth_match=ground_truth_match,
        judge_score_original=judge_scores[0],
        judge_score=judge_scores[1],
    )
    metrics.accuracy_preserved = (
        metrics.exact_match
        or metrics.f1 > F1_ABOVE
        or (similarity or 0) > SIMILARITY_ABOVE
        or bool(ground_truth_match)
        or (metrics.judge_score or 0) >= JUDGE_AT_LEAST
    )
    return metrics


def token_f1(reference: list[str], answer: list[str]) -> float:
    shared = (Counter(reference) & Counter(answer)).total()
    return 2 * shared / (len(reference) + len(answer)) if shared else 0.0


def rouge_l(reference: list[str], answer: list[str]) -> float:
    shared = LCSseq.similarity(reference, answer)
    return 2 * shared / (len(reference) + len(answer)) if shared else 0.0


def bleu(reference: list[str], answer: list[str]) -> float:
    """Sentence BLEU to 4-grams, with one added to the counts past unigrams."""
    if not set(reference) & set(answer):
        return 0.0
    logs = []
    for size in range(1, 5):
        given, smoothing = _grams(answer, size), int(size > 1)
        shared = (given & _grams(reference, size)).total()
        logs.append(math.log((shared + smoothing) / (given.total() + smoothing)))
    return math.exp(min(1 - len(reference) / len(answer), 0) + sum(logs) / len(logs))


def _grams(tokens: list[str], size: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[start : start + size]) for start in range(len(tokens) - size + 1))
