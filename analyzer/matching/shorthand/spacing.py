"""Reads a text that was split at every sign and put together with spaces, as a model's tokenizer does."""

import re
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.matching.shorthand.lining_up import lined_up
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_TOKEN = re.compile(r"[^\W_]++|\S")
_JOINED = re.compile(r"(?<![^\W_])(?=([^\W_]++[./-][^\W_]++))")
_SPACED = re.compile(r"(?<![^\W_])(?=([^\W_]++) ?([./-]) ([^\W_]++))")
_FEWEST_SPLITS = 2


def remove_added_spaces(original: Original, compressed: str) -> Iterator[Edit]:
    """A space goes if the original has the same two tokens in that place, and no space between them.

    `{"file": "src/a.py"}`
    `{ " file ": " src / a. py " }`
    """
    spaced = _SPACED.findall(compressed)
    if len(spaced) < _FEWEST_SPLITS or len(spaced) <= len(whole := _JOINED.findall(compressed)):
        return
    joined = set(_JOINED.findall(original.text))
    if sum("".join(each) in joined for each in spaced) < max(_FEWEST_SPLITS, len(whole)):
        return
    olds, news = list(_TOKEN.finditer(original.text)), list(_TOKEN.finditer(compressed))
    pairs = lined_up([each[0].lower() for each in olds], [each[0].lower() for each in news])
    for (old_before, new_before), (old, new) in pairwise(pairs):
        if (old, new) == (old_before + 1, new_before + 1):
            gap = news[new_before].end(), news[new].start()
            was = original.text[olds[old_before].end() : olds[old].start()]
            if (compressed[slice(*gap)], was) in ((" ", ""), ("", " ")):
                yield *gap, was
