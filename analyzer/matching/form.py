"""Names the transform that a compressed text looks like."""

from headroom_probes.analyzer.formats.transforms import change_of_layout
from headroom_probes.analyzer.matching.alignment import Alignment

_MOST_NEW_LINES = 0.25
"""With more new lines than this for each kept one, a text was rewritten and not just edited."""


def form_of(alignment: Alignment) -> str:
    lines, expanded = alignment.lines, alignment.expanded
    if expanded.pointers:
        return "pointer"
    if not any(lines.after.keys):
        return "offloaded" if any(marker.handle for marker in expanded.markers) else "cleared"
    if expanded.repeats and len(expanded.repeats) == len(expanded.markers):
        return "repeats_collapsed"
    if lines.headings:
        return "headings"
    if alignment.only_deleted and alignment.only_cut:
        return "lines_dropped"
    has_fewer_lines = len(lines.kept) + len(lines.new) < sum(map(bool, lines.before.keys))
    if alignment.only_deleted:
        return "lines_dropped" if has_fewer_lines else "whitespace"
    before, after = alignment.original.document, alignment.compressed.document
    proven, suggested = change_of_layout(before, after, has_kept_lines=bool(lines.kept))
    if not proven and lines.in_order and len(lines.new) <= _MOST_NEW_LINES * len(lines.kept):
        return "lines_dropped" if has_fewer_lines else "lines_edited"
    return proven or suggested
