"""File names under folder headings: `ls -R`, `tree`, and compressors that say each folder once."""

import re
from typing import NamedTuple

from headroom_probes.analyzer.formats.document import Cell, Document, Format, Place
from headroom_probes.analyzer.formats.hits import COUNT, add_hit
from headroom_probes.analyzer.formats.layouts import HEADING, TEXT
from headroom_probes.records.text.spans import line_end, trimmed

_NAME = r"[^\s:,*?\"<>|#=]++(?: [\w.()-]++){0,3}?"
_BRANCHES = r"[ \t│├└─|`\xa0*-]*+"
_FOLDER = re.compile(
    rf"(?P<indent>{_BRANCHES})(?:📁 )?(?P<name>(?:[A-Za-z]:)?[\w./\\~@+\[\]-]++(?:(?<=[/\\])|(?=:)))"
    rf":?{COUNT}(?::?[ \r]*+$|(?<=[/\\:)\]]):? ++(?P<files>(?:[\w.@+-]++,? *+)++)\r?$)"
)
_LONG_LISTING = r"total \d|[-a-z]?(?:[-r][-w][-a-zST]){3}[@+.]? "
"""The lines of `ls -l` do not start with a name."""
_ENTRY = re.compile(
    rf"(?!{_LONG_LISTING})(?P<indent>{_BRANCHES})(?P<name>{_NAME})"
    r"(?:[ \r]*+$|(?=:\d++[:-])|(?=\s++(?:[(\[]|\| ++)?\d))"
)
_WORD = re.compile(r"[^\s,]+")
_BRANCH = re.compile(r"(?:[│|  \xa0]*+)(?:├──|└──|\|--|`--)[ \xa0]")
_IS_A_REMARK = re.compile(r"[│|  \xa0]*+(?:[\[(<…]|\.\.\.).*? [A-Za-z]").match
"""A line such as `... [2 alike]` among the branches of a tree, which goes on below it."""
_LONGEST_FOLDER = 1000
"""Only the end of a longer path is kept, so that endless nesting stays cheap."""
_DEEPEST_INDENT = 400
"""Characters of branches that are read: a hundred levels of `tree`."""


class _Folder(NamedTuple):
    indent: int
    path: str
    indents_entries: bool


def _read(document: Document, start: int, place: Place) -> int:
    """Folder headings, which may nest by indentation, and the names under them."""
    source = document.page.source
    text, end = source.text, start
    folders: list[_Folder] = []
    while start < len(text):
        line = text[start : (next_end := line_end(text, start))]
        is_tree = _BRANCH.match(text, next_end + 1) is not None
        if is_tree and folders and _IS_A_REMARK(line):
            row = document.add_row(place.row, TEXT, is_record=False, line=line)
            document.add_text(source, *trimmed(text, start, next_end), Place(row))
            start = next_end + 1
            continue
        heading = _FOLDER.match(line)
        if heading and not _is_folder(heading):
            heading = None
        match = heading or _ENTRY.match(line)
        if not match:
            break
        indent, name = len(match["indent"]), match["name"]
        is_heading = heading is not None or (is_tree and _indent(text, next_end + 1) > indent)
        while folders and indent <= folders[-1].indent:
            if indent == folders[-1].indent and not is_heading and not folders[-1].indents_entries:
                break
            folders.pop()
        is_level = folders and indent == folders[-1].indent
        is_rooted = name.startswith(("/", "./", "../", "~")) or (is_level and "/" in name)
        if not is_heading and (not folders or is_rooted):
            break
        folder = folders[-1].path if folders and not is_rooted else ""
        if is_heading or not add_hit(document, start, next_end, place, folder):
            cell = _add_entry(document, start, match, place)
            cell.folder = folder or ("./" if is_heading and name[0] not in "/~" and ":" not in name else "")
        if is_heading:
            path = (folder + name)[-_LONGEST_FOLDER:]
            path += "" if path.endswith(("/", "\\")) else "\\" if "\\" in path else "/"
            folders.append(_Folder(indent, path, _indent(text, next_end + 1) > indent))
            if heading and heading["files"]:
                for word in _WORD.finditer(text, start + heading.start("files"), next_end):
                    document.add_text(source, *word.span(), Place(cell.row), "name").folder = path
        end, start = next_end, next_end + 1
    return end


def _is_folder(heading: re.Match[str]) -> bool:
    name = heading["name"]
    if heading["files"] and "." not in heading["files"]:
        return False
    if name.endswith(("/", "\\")):
        return name.strip("/\\") != ""
    return name == "." or ("/" in name and "." not in name.rsplit("/", 1)[1][1:] and not heading["files"])


def _indent(text: str, start: int) -> int:
    head = text[start : start + _DEEPEST_INDENT]
    return len(head) - len(head.lstrip(" \t│├└─|`\xa0*-"))


def _add_entry(document: Document, start: int, match: re.Match[str], place: Place) -> Cell:
    source, line = document.page.source, match.string
    here = Place(document.add_row(place.row, HEADING, is_record=False, line=line), place.path)
    cell = document.add_text(source, start + match.start("name"), start + match.end("name"), here, "name")
    if match.re is _ENTRY and line[match.end("name") :].strip():
        document.add_text(source, *trimmed(source.text, start + match.end("name"), start + len(line)), here)
    return cell


FORMAT = Format(
    re.compile(
        r"[ \t*-]*+(?!//++\s|\w++:[ \t])(?:📁 )?[\w./\\~@+\[\]:-]++"
        r"(?:(?<=[/\\:])(?=\s)|\r?\n(?:├──|└──|\|--|`--))"
    ),
    _read,
)
