"""Tells a value that visibly breaks off, and so claims nothing, from a false one beside an ellipsis."""

import re
from collections import defaultdict
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.notices import ABOUT_COMPRESSION
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Distortion
from headroom_probes.records.text.presence import first_places

_NEXT_WORDS = re.compile(r"""\.?(?:["']| ?[\[(<⟦«])[^\n]{0,40}""").match
"""What follows on the same line, where a string ends or a bracket opens."""
_CUT = re.compile(r"(?i)\b(?:snip\w*|cut|trunc|more)\b")


def broken_off(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """`amount=42…` is honest for `amount=4200`, and `amount=9…` is not, even if a 9 stands elsewhere."""
    yield from (each for each in suspects if _ends_at_a_notice(each, alignment.expanded.text))
    pieces = [alignment.expanded.piece_at_a_cut(each.spans[0]) for each in suspects]
    if not any(pieces):
        return
    numbers = {new.span: new for new in alignment.compressed.all_numbers()}
    known = first_places(pieces, "\0".join(alignment.vocabulary.texts))
    origins: dict[Value, int] = {new: pair.origin for pair in alignment.rows.pairs for new in pair.numbers}
    by_label: dict[tuple[int, str], list[str]] = defaultdict(list)
    for row, olds in alignment.original.numbers.items():
        for old in olds:
            for place in (row, -1):
                by_label[place, name(old.key or old.before)].append(old.text)
    joined = {place: "\0{}\0".format("\0".join(texts)) for place, texts in by_label.items()}

    def is_honest(distortion: Distortion, piece: str) -> bool:
        new = numbers.get(distortion.spans[0])
        if piece not in known or not new:
            return piece in known
        label = name(new.key or new.before)
        # The values that stood there: under that label in its own row, or else in any row.
        there = joined.get((origins.get(new, -1), label)) or joined.get((-1, label)) if label else None
        if there is None:
            return not distortion.before or piece != new.text or new.text in distortion.before
        return f"\0{new.text}" in there

    yield from (each for each, piece in zip(suspects, pieces, strict=True) if is_honest(each, piece))


def _ends_at_a_notice(distortion: Distortion, text: str) -> bool:
    """`src/ov [snip]` and `{"head": "src/ov", "truncated": true}` say that the value goes on."""
    is_a_start = distortion.before.startswith(distortion.text) and distortion.before != distortion.text
    after = _NEXT_WORDS(text, distortion.spans[0][1])
    return bool(is_a_start and after and (ABOUT_COMPRESSION.search(after[0]) or _CUT.search(after[0])))
