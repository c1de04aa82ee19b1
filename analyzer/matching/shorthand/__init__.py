"""Writes out what a compressor said in short, as a reader would, before the two texts are compared.

The original only helps to recognise the shorthand. What is written out comes from the compressed text, so a
wrong legend or a wrong value stays wrong.
"""

from headroom_probes.analyzer.matching.shorthand.breaks import restore_line_breaks, separate_joined_lines
from headroom_probes.analyzer.matching.shorthand.calls import fill_named_templates
from headroom_probes.analyzer.matching.shorthand.columns import name_array_items
from headroom_probes.analyzer.matching.shorthand.copies import (
    follow_references,
    repeat_counted_lines,
    repeat_listed_lines,
)
from headroom_probes.analyzer.matching.shorthand.decoration import (
    remove_line_marks,
    unescape_entities,
    unescape_line_breaks,
)
from headroom_probes.analyzer.matching.shorthand.folders import restore_working_folder
from headroom_probes.analyzer.matching.shorthand.legends import replace_aliases
from headroom_probes.analyzer.matching.shorthand.line_numbers import remove_line_numbers
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.analyzer.matching.shorthand.prefixes import restore_prefixes
from headroom_probes.analyzer.matching.shorthand.runs import separate_runs
from headroom_probes.analyzer.matching.shorthand.spacing import remove_added_spaces
from headroom_probes.analyzer.matching.shorthand.spelling import restore_spelling
from headroom_probes.analyzer.matching.shorthand.tables import follow_json_references
from headroom_probes.analyzer.matching.shorthand.templates import fill_templates
from headroom_probes.analyzer.matching.shorthand.times import restore_times
from headroom_probes.analyzer.matching.shorthand.wraps import join_broken_words
from headroom_probes.records.text.source import Source

_STEPS = (
    unescape_line_breaks,
    join_broken_words,
    unescape_entities,
    remove_added_spaces,
    remove_line_marks,
    restore_spelling,
    follow_json_references,
    name_array_items,
    remove_line_numbers,
    replace_aliases,
    fill_named_templates,
    fill_templates,
    restore_prefixes,
    restore_times,
    repeat_counted_lines,
    repeat_listed_lines,
    follow_references,
    restore_line_breaks,
    separate_joined_lines,
    separate_runs,
    restore_working_folder,
)
_MOST_GROWTH, _SPARE_ROOM = 2, 1000
"""Shorthand cannot honestly stand for much more than the original had. What does is left as it is."""


def written_out(original: str, compressed: Source) -> Source:
    """The same object if the text has no shorthand."""
    old = Original(original)
    for step in _STEPS:
        room, edits = _MOST_GROWTH * len(original) + _SPARE_ROOM, []
        for edit in step(old, compressed.text):
            edits.append(edit)
            if (room := room - len(edit[2])) < 0:
                break
        if edits and room >= 0:
            compressed = compressed.rewritten(0, len(compressed.text), edits)
    return compressed
