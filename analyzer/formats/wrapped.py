"""YAML strings that were wrapped over several lines."""

import re

from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import line_end

_QUOTED = re.compile(r""""(?:[^"\\]++|\\[\s\S])*+"(?=\r?\n|\Z)|'(?:[^']++|'')*+'(?=\r?\n|\Z)""")
_FOLD = re.compile(r"(\\\n *+(?:\\(?= ))?)|\n\s*+")
_LONGEST_QUOTED = 50_000
"""Characters searched for the closing quote, so that stray quotes do not make reading quadratic."""
_SHORTEST_WRAPPED_LINE = 60
"""Writers wrap near column 80, so a shorter value does not go on in the next line."""


def wrapped_end(text: str, start: int, end: int, depth: float) -> int:
    """Where the value ends whose first line is at these offsets, under a key indented by `depth`."""
    indent = " " * (int(depth) + 2)
    if text[start] in "\"'":
        quoted = _QUOTED.match(text, start, start + _LONGEST_QUOTED)
        is_indented = quoted and all(line.startswith(indent) for line in quoted[0].split("\n")[1:] if line)
        return quoted.end() if quoted and is_indented else end
    while depth + end - start > _SHORTEST_WRAPPED_LINE and text.startswith(f"\n{indent}", end):
        line = text[end + 1 + len(indent) : (next_end := line_end(text, end + 1))]
        is_a_field = ": " in line or line.endswith(":")
        if not line[:1].strip() or is_a_field or line.startswith(("- ", "at ", "File ")):
            break
        end = next_end
    return end


def unwrapped(source: Source, start: int, end: int) -> Source:
    """The value at these offsets, without its quotes and the line breaks that wrapping added."""
    quote = source.text[start]
    if quote in "\"'":
        start, end = start + 1, end - 1
    folds = _FOLD.finditer(source.text, start, end)
    edits = ((*fold.span(), "" if fold[1] else "\n" * (fold[0].count("\n") - 1) or " ") for fold in folds)
    value = source.rewritten(start, end, edits)
    return value.unescaped(0, len(value.text)) if quote == '"' else value
