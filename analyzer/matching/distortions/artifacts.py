"""Finds the artifacts of a compressed text that were cut short, changed or made up."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import itemgetter

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches, both
from headroom_probes.analyzer.matching.vocabulary import plain_words
from headroom_probes.analyzer.model.verdicts import Distortion

_NEIGHBOURS = 8
"""A cut artifact sorts next to its whole, from one end or the other. This many are tried on each side."""
_MOST_COMPARISONS, _LONGEST_COMPARED = 2_000_000, 500
"""Keep edit distances affordable. With more pairs than this, only sorted neighbours are compared."""
_FURTHEST_MISS = 0.3
"""With a greater share of its characters changed, an artifact is another one."""
_LIST_OF_WORDS = re.compile(r"[A-Za-z]++(?:/[A-Za-z]++)++").fullmatch
"""`npm/yarn/pnpm` may be a path, but is too weak a sign of one to accuse anybody."""


def changed_artifacts(_facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Judges each new artifact that matched nothing. The folder of a real path states nothing false.

    `/var/log/app.log`
    `/var/log/api.log` is altered, and `/etc/hosts` invented.
    """
    vocabulary = alignment.vocabulary
    paths = [old.exact.rpartition("/") for old in alignment.original.artifacts if old.kind == "path"]
    folders, files = ({path[part] for path in paths if path[0]} for part in (0, 2))
    for old, new in _near_misses(alignment, matches):
        exact, is_under_a_heading = new.exact.strip("."), bool(new.cell and new.cell.folder)
        folder, _, file = new.exact.rpartition("/")
        is_misfiled = is_under_a_heading and folder in folders and file in files
        if old and _is_cut_from(old.exact, exact):
            rest = old.exact.removeprefix(exact)
            is_its_folder = rest[:1] in ("/", "\\") and rest != old.exact and new.kind == "path"
            if not is_its_folder and old not in matches:
                yield from both(old, new, "altered")
                if rest != old.exact and new.kind in ("path", "url"):
                    yield Distortion("altered", new.text, (new.span,), old.text)
        elif not vocabulary.tokens.isdisjoint((new.text, new.text.rstrip("/"))) and not is_misfiled:
            continue  # The original has it too, but it was not read as an artifact there.
        elif old:
            if old not in matches:
                yield from both(old, new, "altered")
            yield Distortion("altered", new.text, (new.span,), old.text)
        elif _LIST_OF_WORDS(new.text) or (new.text[:-1].isdigit() and new.text[:-1] in vocabulary.tokens):
            continue  # `968990b` is a size with its unit, though it reads as a hash.
        elif not (is_under_a_heading and vocabulary.words.issuperset(plain_words(new.text.lower()))):
            yield Distortion("invented", new.text, (new.span,))


def _near_misses(alignment: Alignment, matches: Matches) -> Iterator[tuple[Value | None, Value]]:
    """Each unmatched new artifact, with the old one that it seems to be a changed form of, if any."""
    unmatched = [new for new in alignment.compressed.artifacts if new not in matches]
    if not unmatched:
        return
    known = {old.exact: old for old in reversed(alignment.original.artifacts)}
    kept = {old.exact for old in alignment.original.artifacts if old in matches}
    forwards, backwards = sorted(known), sorted(exact[::-1] for exact in known)
    for new in unmatched:
        exact = new.exact.strip(".")
        at, back = bisect_left(forwards, exact), bisect_left(backwards, exact[::-1])
        near = forwards[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        near += [each[::-1] for each in backwards[max(back - _NEIGHBOURS, 0) : back + _NEIGHBOURS]]
        whole = sorted((each for each in near if _is_cut_from(each, exact)), key=lambda each: each in kept)
        if whole:
            yield known[whole[0]], new
            continue
        is_affordable = len(forwards) * len(unmatched) < _MOST_COMPARISONS
        choices = [each for each in (forwards if is_affordable else near) if each not in kept]
        score, clip = Levenshtein.normalized_distance, itemgetter(slice(_LONGEST_COMPARED))
        best = process.extractOne(exact, choices, scorer=score, processor=clip, score_cutoff=_FURTHEST_MISS)
        yield (known[best[0]] if best else None), new


def _is_cut_from(whole: str, part: str) -> bool:
    head, ellipsis, tail = part.partition("...")
    if ellipsis:
        return whole.startswith(head) and whole.endswith(tail)
    return whole.startswith(part) or whole.endswith(part)
