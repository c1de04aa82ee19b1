"""JSON flattened to one assignment a line, as in `items[0].size = 5` or `items.0.size=5`."""

import re

from headroom_probes.analyzer.formats.document import Document, Format, Path, Place, Role, extended
from headroom_probes.analyzer.formats.layouts import JSON
from headroom_probes.records.text.spans import line_end

_LINE = re.compile(
    r"""(?P<path>[\w$@.\[\]"/+-]{1,400}+) ?[=:] *+"""
    r"""(?:"(?P<string>(?:[^"\\\n]++|\\.)*+)"|(?P<bare>[^\s;]++));?\r?$""",
    re.M,
)
_STEP = re.compile(r"""\[(\d++)\]|\["([^"]*+)"\]|([^.\[\]]++)""")
_INDEX = r"(?:\[\d++\]|\.\d++(?=\.))"


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    end, first_row = start, len(document.rows)
    opening = _LINE.match(source.text, start)
    if not opening:
        return start
    # TOON's `ports[2]: 80,443` gives a length, not an index.
    commas = (opening["bare"] or "").count(",")
    if commas and f"[{commas + 1}]: " in opening[0]:
        return start
    rows: dict[Path, int] = {(): document.add_row(place.row, JSON)}
    at = start
    while line := _LINE.match(source.text, at):
        steps = tuple(step[step.lastindex or 0] for step in _STEP.finditer(line["path"]))
        row, names = rows[()], [""]
        for count, step in enumerate(steps, 1):
            if not step.isdecimal():
                names.append(step)
            elif count < len(steps):
                if steps[:count] not in rows:
                    rows[steps[:count]] = document.add_row(row, JSON)
                row = rows[steps[:count]]
        path = extended(place.path, ".".join(names[1:-1]))
        role: Role = "field" if line["bare"] else "string"
        span = line.span(line.lastindex or 0)
        document.add_value(source, span, row, path, names[-1], role, is_escaped=role == "string")
        end = line_end(source.text, at)
        at = end + 1
    document.mark_data(start, end, first_row)
    return end


FORMAT = Format(
    re.compile(rf"(?:[\w$]{{1,80}}+(?:\.[^\W\d]\w*+){{0,20}}+)?+{_INDEX}[\w.\[\]-]{{0,400}}+ ?[=:]"), _read
)
