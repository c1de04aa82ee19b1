"""Undoes what was done alike to every line: a mark in front of it, or escapes."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_MARKED = re.compile(r"^ *+([-*>|•·│]) (.*+)", re.MULTILINE)
_IS_A_DIFF = re.compile(r"^(?:@@ |\+|\d[\d,]*+[acd]\d)", re.MULTILINE).search
_ESCAPED_BREAK = re.compile(r"\\n")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d{2,3}|#x[\da-f]{2});")
_WRAPPER = re.compile(r"^(?:<\w[^<>]*+>)++|(?:</\w++>){1,8}+$")
_FEWEST_LINES = 3
"""With fewer, a mark may single them out."""


def remove_line_marks(original: Original, compressed: str) -> Iterator[Edit]:
    """A bullet or a quote's mark says nothing if most lines got it. Beside a diff, `-` and `>` do.

    `open` / `read` / `close`
    `> open` / `> read` / `> close`
    """
    marked = [line for line in _MARKED.finditer(compressed) if line[2].strip() and original.has_line(line[2])]
    marked = [line for line in marked if not original.has_line(line[0])]
    for mark, times in Counter(line[1] for line in marked).most_common(1):
        lines = sum(bool(line.strip()) for line in compressed.split("\n"))
        may_be_a_side = mark in "->" and times < lines and _IS_A_DIFF(original.text)
        if times >= _FEWEST_LINES and 2 * times > lines and not may_be_a_side:
            yield from ((line.start(), line.start(2), "") for line in marked if line[1] == mark)


def unescape_line_breaks(original: Original, compressed: str) -> Iterator[Edit]:
    """Outside quotes, `\\n` is a line break where it joins lines of the original.

    `open` / `read`
    `open\\nread`
    """
    for line in re.finditer(r"[^\n]++", compressed) if "\\n" in compressed else ():
        if original.has_line(line[0]):
            continue
        is_old = [original.has_line(piece) or not piece for piece in line[0].split("\\n")]
        # In a quoted string, the first piece has the quote, and the reader of that format does this.
        if is_old[0] and 2 * sum(is_old) > len(is_old):
            breaks = _ESCAPED_BREAK.finditer(compressed, *line.span())
            sides = zip(breaks, pairwise(is_old), strict=True)
            yield from ((*each.span(), "\n") for each, around in sides if any(around))


def unescape_entities(original: Original, compressed: str) -> Iterator[Edit]:
    """Text that was wrapped in a tag has its signs escaped.

    `assert 403 < 400`
    `<output>assert 403 &lt; 400</output>`
    """
    for line in re.finditer(r"[^\n]++", compressed) if _ENTITY.search(compressed) else ():
        if "&" in line[0] and not original.has_line(line[0]):
            plain = _ENTITY.sub(lambda each: html.unescape(each[0]), _WRAPPER.sub("", line[0]))
            if original.has_line(plain):
                yield from (
                    (*each.span(), html.unescape(each[0]))
                    for each in _ENTITY.finditer(compressed, *line.span())
                )
