"""Finds what looks like a legend whose entries have only a number, or only their place in a list.

`{"dict": ["src/shop", "lease taken"]}` / `§0 §1`, or `0: src/shop` / `1: lease taken` / `§0 §1`
"""

import re
from collections import Counter
from collections.abc import Iterator

from headroom_probes.analyzer.matching.shorthand.definitions import Definition
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.escapes import unescape

_OPENS = r"[$@#%&^~]{1,2}+\{?|[{<]|\[\[|[§¤†‡¶⟨⟦«‹]"
_FIRST_USE = re.compile(rf"({_OPENS})[01](?!\d)([$@#%§}}\]>⟩⟧»›]{{0,2}}+)")
"""Numbers start at 0 or 1, so those show how an entry is named in the text."""
_STRING = r'"((?:[^"\\\n]|\\.)*+)"'
_ITEM = re.compile(rf'(?:"(\d{{1,4}})": ?)?{_STRING}')
_LIST = re.compile(rf"[\[{{](?:\s*+{_ITEM.pattern}\s*+,?){{2,}}+[\]}}]")
_NUMBERED_LINE = re.compile(r"(?m)^ *+(\d{1,4}+)(?:[.:)] | ?= ?|[:|\t ])([^\r\n]++)")
_SPELLINGS_TRIED = 2


def numbered_legends(original: Original, compressed: str) -> Iterator[list[Definition]]:
    """Each list, with its entries named as the text's commonest new tokens are."""
    uses = Counter(found.group(0, 1, 2) for found in _FIRST_USE.finditer(compressed))
    new = (use[1:] for use, _ in uses.most_common(2 * _SPELLINGS_TRIED) if use[0] not in original.text)
    for opens, closes in list(dict.fromkeys(new))[:_SPELLINGS_TRIED]:
        for entries in _lists(original, compressed):
            yield [entry._replace(alias=opens + entry.alias + closes) for entry in entries]


def _lists(original: Original, text: str) -> Iterator[list[Definition]]:
    for listed in _LIST.finditer(text):
        items = list(_ITEM.finditer(text, *listed.span()))
        for first in (0,) if items[0][1] else (0, 1):
            yield [
                Definition(item[1] or str(number), unescape(item[2]), *item.span(), "", "")
                for number, item in enumerate(items, first)
            ]
    run: list[Definition] = []
    for line in _NUMBERED_LINE.finditer(text):
        if run and int(line[1]) != int(run[-1].alias) + 1:
            yield run
            run = []
        if (run or int(line[1]) <= 1) and not original.has_line(line[0]):
            run.append(Definition(line[1], line[2], *line.span(), "", ""))
    if run:
        yield run
