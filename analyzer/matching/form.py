"""Names the transform that a compressed text looks like."""

from collections import Counter

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.formats.layouts import HEADING, JSON, MARKUP, TABLE, TEXT, Layout
from headroom_probes.analyzer.matching.comparison import Comparison
from headroom_probes.analyzer.matching.notices import Shown


def form_of(shown: Shown, comparison: Comparison) -> str:
    lines = comparison.lines
    if shown.pointers:
        return "pointer"
    if not any(lines.after.keys):
        return "offloaded" if any(marker.handle for marker in shown.markers) else "cleared"
    if shown.repeats and len(shown.repeats) == len(shown.markers):
        return "repeats_collapsed"
    if lines.headings:
        return "headings"
    if comparison.only_deleted:
        return "lines_dropped" if len(lines.kept) < sum(map(bool, lines.before.keys)) else "whitespace"
    before, after = _rows(comparison.original), _rows(comparison.compressed)
    was, now = (max(rows, key=rows.__getitem__, default=TEXT) for rows in (before, after))
    if after[TABLE] > before[TABLE] or (now == TABLE and not lines.kept):
        return "table"
    if after[HEADING] > before[HEADING]:
        return "headings"
    if was == now == JSON:
        if after[JSON] < before[JSON]:
            return "rows_dropped"
        cells = [
            sum(len(row.cells) for row in side.rows) for side in (comparison.original, comparison.compressed)
        ]
        return "fields_dropped" if cells[1] < cells[0] else "minified"
    if before[MARKUP] > after[MARKUP] or (
        len(comparison.original.document.pages) > 1 and "</" in comparison.original.document.text[-200:]
    ):
        return "markup_stripped"
    if lines.in_order and len(lines.new) <= len(lines.kept) / 4:
        return (
            "lines_dropped"
            if len(lines.kept) + len(lines.new) < sum(map(bool, lines.before.keys))
            else "lines_edited"
        )
    return now.transform if now != was else "rewritten"


def _rows(side: Side) -> Counter[Layout]:
    return Counter(row.layout for row in side.rows if row.cells)
