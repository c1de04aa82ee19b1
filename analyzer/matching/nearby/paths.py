"""Matches a path whose file name and folder stand apart, however the listing is decorated."""

import re
from itertools import chain
from typing import NamedTuple

from headroom_probes.analyzer.facts.artifacts import exact_path
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches

_LINE = re.compile(r"^([ \t│├└─|`*-]*+)(.++)", re.MULTILINE)
_NAME = re.compile(r"[\w./@~+][\w./@~+-]*+")


class _Heading(NamedTuple):
    indent: int
    folder: str
    indents_entries: bool = False


def match_near_folder(known: dict[str, Value], alignment: Alignment, matches: Matches) -> Findings:
    """A file belongs to the folder on its line, or else to the heading above it.

    `src/a.py` / `src/b.py` / `lib/c.py`
    `== src ==` / `a.py, b.py` / `c.py (lib)`
    """
    paths = [exact for exact, old in known.items() if old.kind == "path" and len(exact) < LONGEST_LINE]
    missing = {path.rpartition("/")[2] for path in paths if "/" in path and known[path] not in matches}
    news = {new.span[0]: new for new in alignment.compressed.artifacts if new not in matches}
    lines = alignment.lines
    on_new_lines = (
        _NAME.findall(lines.after.raw[line].replace("/", " ")) for line in (*lines.new, *lines.headings)
    )
    said = chain(on_new_lines, (_NAME.findall(new.text.replace("/", " ")) for new in news.values()))
    if not missing or all(map(missing.isdisjoint, said)):
        return
    folders, files = _folders(paths), {path.rpartition("/")[2] for path in paths}
    for page in alignment.compressed.document.pages:
        headings: list[_Heading] = []
        for line in _LINE.finditer(page.source.text):
            names = list(_NAME.finditer(line.string, *line.span(2)))
            for name, path in _paths_on(names, len(line[1]), headings, folders, files):
                span = page.source.locate(*name.span())
                new = news.get(span[0])
                is_read_otherwise = new and new.cell and new.cell.folder and new.text == name[0]
                if (old := known.get(path)) and not is_read_otherwise:
                    if old not in matches:
                        yield Match(old, "reformatted", span)
                    if new:
                        yield Match(new, "reformatted", old.span)


def _folders(paths: list[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _paths_on(
    names: list[re.Match[str]], indent: int, headings: list[_Heading], folders: set[str], files: set[str]
) -> list[tuple[re.Match[str], str]]:
    """The path that each name on a line stands for. Brings the open `headings` up to date."""
    while headings and headings[-1].indent + headings[-1].indents_entries > indent:
        headings.pop()
    if headings and headings[-1].indent < indent:
        headings[-1] = headings[-1]._replace(indents_entries=True)
    outer = next((each.folder for each in reversed(headings) if each.indent < indent), "")
    said: list[tuple[re.Match[str], str]] = []
    for name in names:
        path = exact_path(name[0])
        folder = next((each for each in (f"{outer}/{path}", path) if each in folders), "")
        if folder or name[0].endswith("/"):
            said.append((name, folder or path))
        elif path.rpartition("/")[2] in files:
            said.append((name, ""))
    folder_comes_last = bool(said and said[-1][1] and not said[0][1])
    if headings and headings[-1].indent == indent and (not said or said[0][1]):
        headings.pop()  # Another heading, even one that is not understood, ends the last.
    folder, found = headings[-1].folder if headings else "", []
    for name, own in reversed(said) if folder_comes_last else said:
        folder = own or folder
        found.append((name, own or f"{folder}/{exact_path(name[0])}"))
    if said and said[0][1]:
        headings.append(_Heading(indent, folder))
    return found
