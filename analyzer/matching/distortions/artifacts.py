"""Finds the artifacts of a compressed text that were cut short, changed or made up."""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import itemgetter

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.notices import ABOUT_COMPRESSION
from headroom_probes.analyzer.matching.features import digits_of
from headroom_probes.analyzer.matching.matches import Findings, Matches, both
from headroom_probes.analyzer.matching.terms import name, words
from headroom_probes.analyzer.matching.vocabulary import plain_words
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_NEIGHBOURS = 8
"""A cut artifact sorts next to its whole, from one end or the other. This many are tried on each side."""
_MOST_COMPARISONS, _LONGEST_COMPARED = 2_000_000, 500
"""Keep edit distances affordable. With more pairs than this, only sorted neighbours are compared."""
_FURTHEST_MISS = 0.3
"""With a greater share of its characters changed, an artifact is another one."""
_LONGEST_INITIALS = 3
"""A folder's name that is longer than this was not cut to its first letters."""
_REACH = 60
"""The characters on each side of an artifact that tell where it stands."""
_LONGEST_CLAIM = 80
"""A longer line is not one statement, but may hold the original's lines and a notice."""
_IS_UNFINISHED = re.compile(r"[-_]|.[-_]").match
"""At a path's last character: it ends in a joining sign, or goes on after one."""
_FILE_NAME = re.compile(r"(?![\d(\[+])[^\s]++").fullmatch
_LIST_OF_WORDS = re.compile(r"[A-Za-z]++(?:/[A-Za-z]++)++").fullmatch
"""`npm/yarn/pnpm` may be a path, but is too weak a sign of one to accuse anybody."""


def changed_artifacts(_facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Judges each new artifact that matched nothing. The folder of a real path states nothing false.

    One that is like none of the original's may be the compressor's own. It is altered if it stands among
    the very words of one that is gone. It is invented only if it is all that the compressor has to say, or is
    listed in one of the original's folders.

    `/var/log/app.log`
    `/var/log/api.log` is altered, and `/var/log/messages.1.gz` invented.
    """
    vocabulary = alignment.vocabulary
    paths = [old.exact.rpartition("/") for old in alignment.original.artifacts if old.kind == "path"]
    folders, files = ({path[part] for path in paths if path[0]} for part in (0, 2))
    text = alignment.expanded.text
    is_all_it_says = _is_one_claim(text.replace(alignment.original.text.strip(), "").strip())
    pieces = functools.cache(lambda: {each.rstrip(".") for each in re.findall(r"[\w./\\-]++", text)})
    missing = functools.cache(lambda: _missing_by_place(alignment, matches))
    for old, new in _near_misses(alignment, matches):
        exact, is_under_a_heading = new.exact.strip("."), bool(new.cell and new.cell.folder)
        folder, _, file = new.exact.rpartition("/")
        is_misfiled = is_under_a_heading and folder in folders and file in files
        if old and _is_cut_from(old.exact, exact):
            rest = old.exact.removeprefix(exact)
            is_its_folder = rest[:1] in ("/", "\\") and rest != old.exact and new.kind == "path"
            is_its_folder |= new.text.endswith("/") and rest != old.exact
            if not is_its_folder and old not in matches:
                yield from both(old, new, "altered")
                if rest != old.exact and new.kind in ("path", "url"):
                    # A start that many share may be said once, and so may an end.
                    if not _IS_UNFINISHED(text, new.span[1] - 1) and rest not in pieces():
                        yield Distortion("altered", new.text, (new.span,), old.text)
                elif span := _mangled(old, new, text):
                    yield Distortion("altered", text[slice(*span)], (span,), old.text)
        elif not vocabulary.tokens.isdisjoint((new.text, new.text.rstrip("/"))) and not is_misfiled:
            continue  # The original has it too, but it was not read as an artifact there.
        elif is_under_a_heading and not _FILE_NAME(new.text):
            continue  # Any line of a listing reads as a file, even `(15 more entries)`.
        elif old:
            if old not in matches:
                yield from both(old, new, "altered")
            is_shortened = _is_abbreviated(old.exact, new.exact) or new.exact in old.exact
            # With the space before it gone, `docs:https://…` reads as one URL.
            is_whole = new.text.endswith(old.text) and not new.text.removesuffix(old.text)[-1:].isalnum()
            is_whole &= new.text != old.text and not new.text.endswith(f"/{old.text}")
            is_harmless = is_shortened or is_whole or _LIST_OF_WORDS(old.text)
            if not is_harmless and _stands_in_its_place(old, new, alignment):
                yield Distortion("altered", new.text, (new.span,), old.text)
        elif _LIST_OF_WORDS(new.text) or (new.text[:-1].isdigit() and new.text[:-1] in vocabulary.tokens):
            continue  # `968990b` is a size with its unit, though it reads as a hash.
        elif is_under_a_heading and vocabulary.words.issuperset(plain_words(new.text.lower())):
            continue
        elif (old := missing().get(_place(new, text))) and not old.exact.endswith(file):
            yield from both(old, new, "altered")
            yield Distortion("altered", new.text, (new.span,), old.text)
        elif (is_all_it_says and (new.kind != "path" or (folder and file))) or (
            folder in folders and file not in files and not _words_around(new, text)
        ):
            yield Distortion("invented", new.text, (new.span,))


def _missing_by_place(alignment: Alignment, matches: Matches) -> dict[tuple[str, ...], Value]:
    """The artifacts that are gone, and had words beside them."""
    original = alignment.original
    places = ((_place(old, original.text), old) for old in original.artifacts if old not in matches)
    return {place: old for place, old in places if len(place) > 1}


def _place(artifact: Value, text: str) -> tuple[str, ...]:
    return artifact.kind, *_words_around(artifact, text)


def _is_one_claim(added: str) -> bool:
    """One short line, which is neither a notice nor the command."""
    is_short = len(added) <= _LONGEST_CLAIM and "\n" not in added
    return is_short and added[:1].isalnum() and not ABOUT_COMPRESSION.search(added)


def _stands_in_its_place(old: Value, new: Value, alignment: Alignment) -> bool:
    """Two paths may be alike by chance, so the words around them must be alike too. Two ids never are."""
    if new.kind in ("hash", "uuid") or not (said := _words_around(new, alignment.expanded.text)):
        return True
    features = alignment.rows.features[alignment.original.row_of(old)]
    return 2 * sum(word in features or name(word) in features for word in said) >= len(said)


def _words_around(new: Value, text: str) -> list[str]:
    """On its own line."""
    start, end = new.span
    before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    around = before.rpartition("\n")[2] + " " + after.partition("\n")[0]
    return [word for word in words(around) if word[0].isalpha()]


def _mangled(old: Value, new: Value, text: str) -> Span | None:
    """Where a path stands whose separators changed, so that only its end still reads as one.

    `runs/2031-08-14/job.out`
    `runs/2031:8:14/job.out`
    """
    token = text[max(new.span[1] - len(old.text) - 1, 0) : new.span[1]].split()[-1]
    is_same = token.count("/") == old.text.count("/") > 0 and old.text not in token
    return (
        (new.span[1] - len(token), new.span[1])
        if is_same and digits_of(token) == digits_of(old.text) != "."
        else None
    )


def _is_abbreviated(old: str, new: str) -> bool:
    """Whether only folders were cut to their first letters, as in `s/m/App.java`."""
    (*was, old_file), (*now, file) = (re.split(r"[/\\]", each) for each in (old, new))
    return (file, len(now)) == (old_file, len(was)) and all(
        short == long or (len(short) <= _LONGEST_INITIALS and short.isalpha() and long.startswith(short))
        for long, short in zip(was, now, strict=True)
    )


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
        return whole.startswith(head) and whole.endswith(tail.lstrip("."))
    return whole.startswith(part) or whole.endswith(part)
