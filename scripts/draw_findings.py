"""Draws facts or distortions at random from a recording, with enough of both texts to label each.

    python scripts/draw_findings.py PATH... --dimension names --dimension text --verdict lost --seed 1
    python scripts/draw_findings.py PATH... --distortions --count 50

Results take turns in a random order, so that one large result cannot fill the draw.
"""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import islice

from rapidfuzz import fuzz, process

from headroom_probes.analyzer.analysis import Analysis, analyze
from headroom_probes.analyzer.model.report import Result, all_judged
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, VERDICTS, Distortion, Fact, Span

type Finding = Fact | Distortion


def candidates(analysis: Analysis, result: Result, options: argparse.Namespace) -> list[Finding]:
    if options.distortions:
        return list(result.distortions)
    dimensions = options.dimension or DIMENSIONS
    if not any(getattr(result.dimensions[dimension], options.verdict) for dimension in dimensions):
        return []
    facts = (fact for fact in analysis.facts(result.id) if fact.dimension in dimensions)
    return [
        fact for fact in facts if fact.verdict == options.verdict and options.reason in (None, fact.reason)
    ]


def draw(analysis: Analysis, options: argparse.Namespace) -> Iterator[tuple[Result, Finding]]:
    """One finding from each result, then a second from each, and so on."""
    rng, results = random.Random(options.seed), all_judged(analysis.report)
    piles: list[tuple[Result, list[Finding]]] = []
    for result in rng.sample(results, len(results)):
        if pile := candidates(analysis, result, options):
            rng.shuffle(pile)
            piles.append((result, pile))
            yield result, pile.pop()
    while piles := [each for each in piles if each[1]]:
        yield from ((result, pile.pop()) for result, pile in piles)


def around(text: str, span: Span, width: int) -> str:
    start, end = span
    middle = text[start:end] if end - start <= 3 * width else f"{text[start : start + 3 * width]}…"
    return repr(f"{text[max(start - width, 0) : start]}«{middle}»{text[end : end + width]}")


def nearest(wanted: str, text: str, width: int) -> str:
    """Where the other text comes closest to a finding, by a search that owes nothing to the analyzer."""
    if (at := text.find(wanted)) >= 0:
        return f"{text.count(wanted)} times, as in {around(text, (at, at + len(wanted)), width)}"
    pieces = list(re.finditer(r"\S.{0,300}", text))
    best = process.extractOne(wanted, [piece[0] for piece in pieces], scorer=fuzz.token_set_ratio)
    return f"0 times, nearest {around(text, pieces[best[2]].span(), width // 2)}" if best else "empty"


def describe(finding: Finding, original: str, compressed: str, width: int) -> Iterator[str]:
    if isinstance(finding, Distortion):
        yield f"{finding.kind}, before: {finding.before!r}"
        yield f"  compressed: {around(compressed, finding.spans[0], width)}"
        yield f"  original: {nearest(finding.before or finding.text, original, width)}"
        return
    yield f"{finding.kind} {finding.verdict} {finding.reason} {finding.label}"
    yield f"  original: {original.count(finding.text)} times, {around(original, finding.spans[0], width)}"
    if finding.evidence and finding.reason in ("verbatim", "reformatted", "altered"):
        yield f"  evidence: {around(compressed, finding.evidence, width)}"
    else:
        yield f"  compressed: {nearest(finding.text, compressed, width)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--dimension", action="append", choices=DIMENSIONS)
    parser.add_argument("--verdict", choices=VERDICTS, default="lost")
    parser.add_argument("--reason")
    parser.add_argument("--distortions", action="store_true", help="draw distortions instead of facts")
    parser.add_argument("--session", action="append", default=[])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--width", type=int, default=100, help="characters of context on each side")
    options = parser.parse_args()
    analysis = analyze(options.paths, facts="none", select=Selection(sessions=tuple(options.session)))
    for number, (result, finding) in enumerate(islice(draw(analysis, options), options.count), 1):
        lines = describe(finding, *analysis.texts(result.id), options.width)
        print(f"{number}. {result.id} {result.tool_call_id[:40]}: " + "\n".join(lines))


if __name__ == "__main__":
    main()
