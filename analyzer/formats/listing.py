"""Search hits and file listings, with or without headings: grep, ripgrep, `ls -R`, `tree`."""

import re

from headroom_probes.analyzer.formats.document import Cell, Document, Format, Place
from headroom_probes.analyzer.formats.layouts import HEADING, SEARCH
from headroom_probes.records.text.spans import line_end, trimmed

_FILE = r"(?:[A-Za-z]:)?[\w./\\~@+\[\]()-]{0,400}?[\w\])](?:\.[A-Za-z]\w{0,11}|/[A-Za-z]\w*+)"
_NUMBER = r"(?P<number>\d{1,7}+)"
_HIT = re.compile(
    rf"[ \t]*+(?:(?P<file>{_FILE})(?=[:-]))?"
    rf"(?(file)(?P<mark>[:-]){_NUMBER}(?P=mark)|(?P<alone>\d{{1,7}}+)[:-])"
)
_CLOCK_OR_DATE = re.compile(r"\d\d?:\d\d\b|\d+-\d|\d+-[A-Z][a-z]{2}-")
_NAME = r"[^\s:,*?\"<>|#=]++(?: [\w.()-]++){0,3}?"
_COUNT = r"(?: ?[(\[]\d++(?: \w++)?[)\]])?"
_BRANCHES = r"[ \t│├└─|`\xa0*-]*+"
_FOLDER = re.compile(
    rf"(?P<indent>{_BRANCHES})(?:📁 )?(?P<name>(?:[A-Za-z]:)?[\w./\\~@+\[\]-]++(?:(?<=[/\\])|(?=:)))"
    rf":?{_COUNT}(?::?[ \r]*+$|(?<=[/\\:)\]]):? ++(?P<files>(?:[\w.@+-]++,? *+)++)\r?$)"
)
_ENTRY = re.compile(rf"(?P<indent>{_BRANCHES})(?P<name>{_NAME})(?:[ \r]*+$|(?=:\d++[:-])|(?=\s++[(\[]?\d))")
_WORD = re.compile(r"[^\s,]+")
_BRANCH = re.compile(r"(?:[│|  \xa0]*+)(?:├──|└──|\|--|`--)[ \xa0]")


def add_hit(document: Document, start: int, end: int, place: Place, folder: str = "") -> bool:
    """Adds a line like `src/app.py:12:text` or `12:text`, if it is one."""
    source = document.page.source
    hit = _HIT.match(source.text, start, end)
    if not hit or (hit["alone"] and _CLOCK_OR_DATE.match(source.text, hit.start("alone"))):
        return False
    row = document.add_row(place.row, SEARCH, is_record=False, line=source.text[start:end])
    if hit["file"]:
        document.add_text(source, *hit.span("file"), Place(row), "name").folder = folder
    number = hit.span("number" if hit["file"] else "alone")
    document.add_text(source, *number, Place(row), "gutter").key = "line"
    rest = _COLUMN.match(source.text, hit.end(), end)
    if rest:
        document.add_text(source, *rest.span(1), Place(row), "gutter").key = "column"
    document.add_text(source, *trimmed(source.text, (rest or hit).end(), end), Place(row, place.path))
    return True


_COLUMN = re.compile(r"(\d{1,5}):")
_KEY_AND_NUMBER = re.compile(r"[ \t]*+\d++: [-+]?[\d.]++[ \r]*+$")


def _read_hit(document: Document, start: int, place: Place) -> int:
    text = document.page.source.text
    end = line_end(text, start)
    return (
        end if not _KEY_AND_NUMBER.match(text, start, end) and add_hit(document, start, end, place) else start
    )


def _read_file_heading(document: Document, start: int, place: Place) -> int:
    """A file's name, then its hits."""
    source = document.page.source
    end = line_end(source.text, start)
    heading = document.add_row(place.row, HEADING, is_record=False, line=source.text[start:end])
    document.add_text(source, *trimmed(source.text, start, end), Place(heading))
    while hit := _HIT.match(source.text, end + 1, next_end := line_end(source.text, end + 1)):
        if hit["file"] or not add_hit(document, end + 1, next_end, Place(heading, place.path)):
            break
        end = next_end
    return end


def _read_folders(document: Document, start: int, place: Place) -> int:
    """Folder headings, which may nest by indentation, and the names under them."""
    source = document.page.source
    text, first, end = source.text, start, start
    folders: list[tuple[int, str, bool]] = []  # the indent, the path, and whether its entries are indented
    while start < len(text):
        line = text[start : (next_end := line_end(text, start))]
        is_tree = _BRANCH.match(text, next_end + 1) is not None
        heading = _FOLDER.match(line)
        if heading and not _is_folder(heading):
            heading = None
        match = heading or _ENTRY.match(line)
        if not match:
            break
        indent, name = len(match["indent"]), match["name"]
        is_heading = heading is not None or (is_tree and _indent(text, next_end + 1) > indent)
        while folders and (
            indent < folders[-1][0] or (indent == folders[-1][0] and (is_heading or folders[-1][2]))
        ):
            folders.pop()
        is_rooted = name.startswith(("/", "./", "../", "~")) or (
            folders and indent == folders[-1][0] and "/" in name
        )
        if not is_heading and (not folders or is_rooted):
            break
        folder = folders[-1][1] if folders and not is_rooted else ""
        if is_heading or not add_hit(document, start, next_end, place, folder):
            cell = _add_entry(document, start, match, place)
            cell.folder = folder or ("./" if is_heading and name[0] not in "/~" and ":" not in name else "")
        if is_heading:
            path = (folder + name)[-1000:]
            path += "" if path.endswith(("/", "\\")) else "\\" if "\\" in path else "/"
            folders.append((indent, path, _indent(text, next_end + 1) > indent))
            if heading and heading["files"]:
                for word in _WORD.finditer(text, start + heading.start("files"), next_end):
                    document.add_text(source, *word.span(), Place(cell.row), "name").folder = path
        end, start = next_end, next_end + 1
    return max(first, end)


def _is_folder(heading: re.Match[str]) -> bool:
    name = heading["name"]
    if heading["files"] and "." not in heading["files"]:
        return False
    if name.endswith(("/", "\\")):
        return name.strip("/\\") != ""
    return name == "." or ("/" in name and "." not in name.rsplit("/", 1)[1][1:] and not heading["files"])


def _indent(text: str, start: int) -> int:
    head = text[start : start + 400]
    return len(head) - len(head.lstrip(" \t│├└─|`\xa0*-"))


def _add_entry(document: Document, start: int, match: re.Match[str], place: Place) -> Cell:
    source, line = document.page.source, match.string
    here = Place(document.add_row(place.row, HEADING, is_record=False, line=line), place.path)
    cell = document.add_text(source, start + match.start("name"), start + match.end("name"), here, "name")
    if match.re is _ENTRY and line[match.end("name") :].strip():
        document.add_text(source, *trimmed(source.text, start + match.end("name"), start + len(line)), here)
    return cell


HITS = Format(re.compile(r"[ \t]*+(?:\d{1,7}+[:-]|(?:[A-Za-z]:)?[^\s:]{1,400}?[:-]\d{1,7}+[:-])"), _read_hit)
FILE_HEADINGS = Format(
    re.compile(rf"[ \t]*+(?:📄 )?(?=[^\s]++{_COUNT}:?\r?\n[ \t]*+\d{{1,7}}+[:-]){_FILE}:?{_COUNT}:?\r?\n"),
    _read_file_heading,
)
FOLDERS = Format(
    re.compile(r"[ \t*-]*+(?:📁 )?[\w./\\~@+\[\]:-]++(?:(?<=[/\\:])(?=\s)|\r?\n(?:├──|└──|\|--|`--))"),
    _read_folders,
)
