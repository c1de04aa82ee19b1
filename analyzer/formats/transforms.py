"""Names the change of layout between an original and its compressed text."""

from collections import Counter

from headroom_probes.analyzer.formats.document import Document
from headroom_probes.analyzer.formats.layouts import HEADING, JSON, MARKUP, TABLE, TEXT

_END_OF_A_PAGE = 200
"""A web page has a closing tag within this many characters of its end."""


def change_of_layout(before: Document, after: Document, *, has_kept_lines: bool) -> tuple[str, str]:
    """The transform that the layouts prove, if any, and the one that they only suggest."""
    old, new = (Counter(row.layout for row in each.rows if row.cells) for each in (before, after))
    was, now = (max(rows, key=rows.__getitem__, default=TEXT) for rows in (old, new))
    proven = ""
    if new[TABLE] > old[TABLE] or (now is TABLE and not has_kept_lines):
        proven = "table"
    elif new[HEADING] > old[HEADING]:
        proven = "headings"
    elif was is now is JSON:
        had, has = (sum(len(row.cells) for row in each.rows) for each in (before, after))
        proven = "rows_dropped" if new[JSON] < old[JSON] else "fields_dropped" if has < had else "minified"
    elif old[MARKUP] > new[MARKUP] or (len(before.pages) > 1 and "</" in before.text[-_END_OF_A_PAGE:]):
        proven = "markup_stripped"
    return proven, "rewritten" if now is was else now.transform
