"""Finds the names and states that are not the ones that their row had under that key."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.synonyms import is_same_state
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.matching.rows import SIMILAR
from headroom_probes.analyzer.matching.vocabulary import digit_runs
from headroom_probes.analyzer.model.verdicts import Distortion

_WORD = re.compile(r"[A-Za-z][\w.-]{1,80}").fullmatch
_SYNONYMS = {"yes": "true", "no": "false", "on": "true", "off": "false"}
_TYPE_NAMES = "str string int integer float number bool boolean null none nil nan object array list dict any"
_PLACEHOLDERS = frozenset(
    f"{_TYPE_NAMES} text url uri date datetime uuid hash path redacted omitted same".split()
)


def changed_fields(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A word that replaced another, in a row of which at least half the fields are as they were.

    `{"id": 7, "state": "open"}`
    `{"id": 7, "state": "closed"}`
    """
    rows = alignment.rows
    for pair in rows.pairs:
        if pair.origin >= 0 and SIMILAR <= pair.similarity < 1 and len(rows.by_origin[pair.origin]) == 1:
            cells = (alignment.original.rows[pair.origin].cells, pair.cells)
            olds, news = map(_single_fields, cells)
            if olds.keys().isdisjoint(news):
                # One side has a key around the whole row, as TOML's `[[rows]]` is.
                olds, news = (_single_fields(each, unwrapped=True) for each in cells)
            shared = [(olds[slot], new) for slot, new in news.items() if slot in olds]
            changed = [(old, new) for old, new in shared if is_another_word(old.text, new.text)]
            # With other numbers too, it is more likely another row.
            others = [(old, new) for old, new in shared if digit_runs(old.text) != digit_runs(new.text)]
            if changed and 2 * len({*changed, *others}) <= len(shared):
                yield from (Distortion("altered", new.text, (new.span(),), old.text) for old, new in changed)


def _single_fields(cells: list[Cell], *, unwrapped: bool = False) -> dict[tuple[str, ...], Cell]:
    depth = min((len(cell.path) for cell in cells if cell.key), default=0) if unwrapped else 0
    found: dict[tuple[str, ...], Cell | None] = {}
    for cell in cells:
        if cell.key and cell.role in ("field", "string"):
            slot = (*cell.path[depth:][-1:], cell.key)
            found[slot] = None if slot in found else cell
    return {slot: cell for slot, cell in found.items() if cell}


def is_another_word(old: str, new: str) -> bool:
    if old == new or not _WORD(old) or not _WORD(new):
        return False
    old, new = (_SYNONYMS.get(word.lower(), word.lower()) for word in (old, new))
    letters = iter(old)
    is_shortened = all(letter in letters for letter in new.rstrip("."))
    return not is_shortened and not is_same_state(old, new) and _PLACEHOLDERS.isdisjoint((old, new))
