"""Matches names. Each is the whole word, wherever it stands."""

import functools
import re
from itertools import islice, takewhile

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Span

_WHOLE_WORD = re.compile(r"(?:--)?\w++(?:-\w++)*+")
_ENDING = re.compile(r"(?:[./-]\w++){1,20}+").match
_IN_A_WORD = re.compile(r"[\w-]").match
_AFTER_A_KEY = (":", "=", '":', "':")


def match_names(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A name is retained in any place, but not as a part of a longer one.

    `web-1` / `web-12`
    `pods: web-12`: only the second is retained.
    """
    if alignment.only_deleted:
        # What is left of the text is its kept lines, and each place of a name on those has a match.
        yield from _match_in_other_facts(facts, alignment, matches)
        yield from _match_keys(facts, alignment, matches)
        return

    @functools.cache
    def words() -> dict[str, Span]:
        compressed = alignment.compressed
        # An escape such as `\u2018` before a name is no part of it.
        strings = (cell.source for row in compressed.rows if row.is_data for cell in row.cells)
        sources = dict.fromkeys((*strings, *(page.source for page in compressed.document.pages)))
        found = ((source, word) for source in sources for word in _WHOLE_WORD.finditer(source.text))
        last = {word[0]: (source, word.span()) for source, word in found}
        return {word: source.locate(*span) for word, (source, span) in last.items()}

    @functools.cache
    def keys() -> dict[str, Span]:
        cells = (cell for row in alignment.compressed.rows for cell in row.cells if cell.key)
        last = {key: cell for cell in cells for key in (*cell.path, cell.key)}
        return {name(key): cell.span() for key, cell in last.items()}

    for _, places in facts:
        first = places[0]
        if first.kind != "name" or first.cell or any(place in matches for place in places):
            continue
        if (span := words().get(first.text)) or (span := _as_a_phrase(first, alignment)):
            yield Match(first, "verbatim", span)
        elif span := keys().get(name(first.text)):
            yield Match(first, "reformatted", span)


def _as_a_phrase(old: Value, alignment: Alignment) -> Span | None:
    """Finds a name of several words, or one that started a longer one, as `tray-2.0` does `tray-2.0-0`."""
    forms = [] if _WHOLE_WORD.fullmatch(old.text) else [old.text]
    if ending := _ENDING(alignment.original.text, old.span[1]):
        forms.append(old.text + ending[0])
    return next((span for form in forms for span in alignment.phrases.find(form)), None)


def _match_in_other_facts(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """An error or a field holds its own words, so a name there is no place of that name's fact."""
    # The values of records come first among the facts.
    fields = takewhile(lambda each: each.cell and each.cell.row >= 0, (places[0] for _, places in facts))
    kept = (each for each in (*fields, *alignment.original.errors) if is_kept(each, matches))
    said = {word: matches[each].evidence for each in kept for word in _WHOLE_WORD.findall(each.text)}
    for _, places in facts if said else ():
        first = places[0]
        if first.kind == "name" and first.text in said and not any(place in matches for place in places):
            yield Match(first, "verbatim", said[first.text])


def _match_keys(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """The only place of a key is its first record, and it still stands if another record was kept."""
    original, source = alignment.original.text, alignment.expanded.source
    lone = (places[0] for _, places in facts if len(places) == 1 and not places[0].cell)
    keys = (key for key in lone if key not in matches and original.startswith(_AFTER_A_KEY, key.span[1]))
    for key in islice(keys, MOST_CELLS):
        said = original[key.span[0] : key.span[1] + 1]
        at = source.text.find(said)
        while at > 0 and _IN_A_WORD(source.text, at - 1):
            at = source.text.find(said, at + 1)
        if at >= 0 and key.kind == "name":
            yield Match(key, "verbatim", source.locate(at, at + len(key.text)))
