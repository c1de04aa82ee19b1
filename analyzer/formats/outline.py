"""Lines that no block reader claims: YAML, TOML, INI, logs, logfmt, code and prose.

Indentation, list dashes and headings give each line its parent.
Neighbouring `key: value` lines make a record.
"""

import re

import msgspec

from headroom_probes.analyzer.formats import literals
from headroom_probes.analyzer.formats.document import (
    NO_ROW,
    Cell,
    Document,
    Place,
    Role,
    Row,
)
from headroom_probes.analyzer.formats.layouts import JSON, TEXT, TOML, YAML, Layout
from headroom_probes.analyzer.formats.wrapped import unwrapped, wrapped_end
from headroom_probes.records.text.gutters import BAR_ONLY, IN_A_FIX
from headroom_probes.records.text.spans import line_end, trimmed

_FIELD = re.compile(
    r"""(?x) (?P<dash>-\ ++)?
    (?: ["'] (?P<quoted>[^"'\n]{1,200}+) ["']
      | \*{0,2}+ (?P<key> (?:[^\W\d]|[$@%]|\d++(?=:\s))[\w./@$%\[\]-]{0,200}+
                           (?:\ [^\W\d][\w./()%-]{0,40}+|\ \(\w{1,9}\)){0,5}+ ) )
    \*{0,2}+ (?: (?P<colon>:) \*{0,2}+ (?=\s|$|(?<=["']:)) | ： | [ \t]*+ = (?![=>~]) ) [ \t]*+"""
)
_SECTION = re.compile(r"\[(\[)?([^\W\d][\w .\"/:@-]{0,200})\]\]?|(\#{1,6}) ++(?=\S)")
_ANOTHER_PAIR = re.compile(r"\s[\w.-]++=|[,;|] ?\w++ ?[:=]|\s\w++: ?[-+]?\d")
_QUOTED = re.compile(r""""((?:[^"\\]++|\\.)*+)",?(?:\s++\#.*)?|'((?:[^']++|'')*+)',?(?:\s++\#.*)?""")
_LITERAL = re.compile(f"(?x) {literals.OPENING}")
_LENGTH = re.compile(r"\[#?\d++\]$")
_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
SENTENCE_END = re.compile(r"(?<=[\w)\"'%][.!?]) +(?=[A-Z])|(?<=[。！？])")
_LONE_NUMBER = re.compile(r"[-+$]?\d[\d.]*+ ?[A-Za-z%]{0,4}")
_SCALAR = re.compile(rf"""{_LONE_NUMBER.pattern}|'([^'\s]++)'|"([^"\\\s]++)"|[^\s"'\[{{]\S*+""")
_KEY_BEFORE = re.compile(r"""(?<![\w.-])([\w.-]++)["']? ?[:=] ?$""")
_STAMP_BEFORE_A_GUTTER = re.compile(r"(\d{4}-\d\d-\d\dT[\d:.]++Z) ++(?=\d++ ++\|)")
"""CI puts the time before every line, and so before a compiler's line numbers."""
_QUOTES_SOURCE = re.compile(r"^(?:help: | ++\|\r?$| *+\d++ ++\| )", re.MULTILINE)
_BLOCK_SCALARS = frozenset(("", "|", "|-", "|+", ">", ">-", "{", "["))
"""After a key, these say that its value is on the lines below."""

_DEEPEST_LIST = 100
"""Each dash of `- - -` is read by a recursive call."""
LONGEST_UNSPLIT_LINE = 160
"""A longer line is a paragraph, and each of its sentences becomes a row."""
_SPACES_IN_A_SENTENCE = 3
"""What follows `Word:` is a sentence, not a value, from this many spaces."""
_BARS_IN_A_TABLE = 3
"""A line with this many is a row of a table, so its first number is no line number."""
_LONGEST_FIX = 1000
"""Characters before a proposed line in which the start of the proposal is looked for."""
_LONGEST_KEY = 80
"""Characters before inline JSON in which its key is looked for."""

# Headings have no indentation, so they are given depths below zero, where every line stands under them.
_PAGE_DEPTH = -9
_MARKDOWN_DEPTH = -8  # plus one for each `#`
_SECTION_DEPTH = -2  # plus a tenth for each part of `[a.b.c]`, up to `_MOST_SECTION_PARTS`
_MOST_SECTION_PARTS = 9


class _Level(msgspec.Struct, gc=False):
    """A line that later ones may stand under."""

    indent: float
    place: Place
    record: int = NO_ROW
    """The row that fields under it go to."""
    keys: set[str] | None = None
    """Those that the record has so far."""
    is_key: bool = False
    is_fixed: bool = False
    """Its record was opened by a key, a dash or a section, so a blank line does not end it."""


class Outline:
    """Reads the lines of one page, in order."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.source = document.page.source
        self.levels = [_Level(_PAGE_DEPTH, document.page.place)]
        self.column = ""
        """The last line, if it was one word that may head a column of numbers."""

    def parent_of(self, indent: float) -> Place:
        """What a line with this indentation stands under."""
        at = -1
        while self.levels[at].indent >= indent:
            at -= 1
        return self.levels[at].place

    def close_to(self, indent: float) -> Place:
        """Closes the levels that are indented this far or further, and returns the parent that is left."""
        levels = self.levels
        while levels[-1].indent >= indent:
            levels.pop()
        return levels[-1].place

    def end_record(self) -> None:
        for level in self.levels[-2:]:
            if not level.is_fixed:
                level.record = NO_ROW

    def read_line(self, line: str, start: int, indent: int) -> int:
        """Reads a trimmed line. Returns where it stopped, which may be lines later."""
        text, levels, mark, end = self.source.text, self.levels, line[0], start + len(line)
        if mark in "[#" and indent == 0 and self._read_section(start, end):
            return end
        # YAML lets a list stand level with its key, so an item counts as half a column deeper.
        is_item = mark == "-" and text[start + 1 : start + 2] in (" ", "\n", "")
        level = indent + 0.5 if is_item else indent
        while (outer := levels[-1]).indent >= level:
            levels.pop()
        place = outer.place
        if (":" in line or "=" in line or "：" in line) and (field := _FIELD.match(text, start, end)):
            key = field["quoted"] or field["key"]
            value = text[field.end() : end]
            is_in_a_sentence = (
                " " in key and not field["quoted"] and "=" in field[0] and field[0][-2:] != "= "
            )
            if not is_in_a_sentence and self._is_field(key, value, is_item):
                if is_item:
                    self._open_record(level, place, YAML)
                    level = indent + len(field["dash"])
                return self._read_field(field, key, value, level)
        if is_item and text.startswith(("- - ", "- -\n"), start) and len(levels) < _DEEPEST_LIST:
            self._open_record(level, place, YAML)
            levels[-1].is_key = True
            return self.read_line(line[2:], start + 2, indent + 2)
        if outer.is_key and (item := _SCALAR.fullmatch(text, start + 2 * is_item, end)):
            key = place.path[-1] if place.path else ""
            span = item.span(item.lastindex or 0)
            role: Role = "string" if item.lastindex else "item"
            if is_item or _LONE_NUMBER.fullmatch(item[0]):
                self.document.add_value(self.source, span, place.row, place.path[:-1], key, role)
                return end
        if not outer.is_fixed:
            outer.record = NO_ROW
        rows = self.document.rows
        here = Place(len(rows), place.path)
        rows.append(row := Row(place.row, TEXT, False, [], line))
        levels.append(_Level(level, here))
        # One word over bare numbers is a table with one column.
        if self.column and " " not in line and _LONE_NUMBER.fullmatch(line):
            self.document.add_value(self.source, (start, end), here.row, here.path, self.column, "item")
            return end
        self.column = line if line.isidentifier() else ""
        has_a_literal = ("{" in line or "[" in line) and _LITERAL.search(line)
        if has_a_literal or mark.isdigit() or mark == ">" or len(line) > LONGEST_UNSPLIT_LINE:
            return self._read_in_parts(line, start, here, place)
        row.cells.append(Cell(line, self.source, start, here.row, here.path))
        return end

    def _is_field(self, key: str, value: str, is_item: bool) -> bool:
        if value[:1] in "\"'{[":
            return not _ANOTHER_PAIR.search(value) or bool(_QUOTED.fullmatch(value) or _LITERAL.match(value))
        if " " not in value:
            return "=" not in value or not _ANOTHER_PAIR.search(value)
        # `Error: the disk is full` is a sentence, unless it stands among other fields.
        is_in_a_record = is_item or self.levels[-1].is_fixed or (key.islower() and " " not in key)
        is_short = value.count(" ") < _SPACES_IN_A_SENTENCE
        return (is_in_a_record or is_short) and not _ANOTHER_PAIR.search(value)

    def _open_record(self, level: float, place: Place, layout: Layout) -> None:
        row = self.document.add_row(place.row, layout)
        self.levels.append(_Level(level, Place(row, place.path), row, is_fixed=True))

    def _read_section(self, start: int, end: int) -> bool:
        """A heading of TOML, INI or Markdown."""
        section = _SECTION.match(self.source.text, start, end)
        if not section or (section[2] and section.end() < end):
            return False
        if section[3]:
            level: float = _MARKDOWN_DEPTH + len(section[3])
            line = self.source.text[start:end]
            row = self.document.add_row(self.close_to(level).row, TEXT, is_record=False, line=line)
            self.document.add_text(self.source, start, end, Place(row))
            self.levels.append(_Level(level, Place(row, self.levels[0].place.path)))
            return True
        path = self.levels[0].place.under(section[2]).path
        level = _SECTION_DEPTH + min(len(path), _MOST_SECTION_PARTS) / 10
        outer = self.close_to(level)
        # `[a.b]` stands under `[a]`, but closes `[c]`.
        while (last := self.levels[-1]).indent > _SECTION_DEPTH and outer.path != path[: len(outer.path)]:
            outer = self.close_to(last.indent)
        if section[1] or not self.levels[-1].is_fixed:
            outer = Place(self.document.add_row(outer.row, TOML))
        self.levels.append(_Level(level, Place(outer.row, path), outer.row, is_fixed=True))
        self.document.add_text(self.source, *section.span(2), Place(outer.row), "name")
        return True

    def _read_field(self, field: re.Match[str], key: str, value: str, level: float) -> int:
        document, source, outer = self.document, self.source, self.levels[-1]
        start, end = field.end(), field.end() + len(value)
        key_span = field.span("quoted" if field["quoted"] else "key")
        is_list = key[-1] == "]" and field["colon"] and (length := _LENGTH.search(key))
        if is_list and length:
            key = key[: length.start()]
        keys = outer.keys or set()
        if outer.record == NO_ROW or key in keys:
            outer.record, keys = document.add_row(outer.place.row, YAML), set()
        keys.add(key)
        outer.keys = keys
        row, path = outer.record, outer.place.path
        document.add_key(source, *key_span, row)
        if value in _BLOCK_SCALARS and not (value == "[" and _LITERAL.match(source.text, start)):
            self.levels.append(_Level(level, Place(row, path).under(key), row, is_key=True, is_fixed=True))
            return end
        if value[0] in "[{" and (_LITERAL.match(source.text, start) or (value[-1] == "]" and "," in value)):
            return literals.read_literal(document, source, start, Place(row, path), key)
        if field["colon"] and " " in value and (stop := wrapped_end(source.text, start, end, level)) > end:
            whole = unwrapped(source, start, stop)
            document.add_value(whole, (0, len(whole.text)), row, path, key, "string")
            return stop
        role: Role = "field"
        if quoted := value[0] in "\"'" and _QUOTED.fullmatch(source.text, start, end):
            role, (start, end) = "string", quoted.span(quoted.lastindex or 0)
        elif is_list:
            for item in _ITEM.finditer(source.text, start, end):
                document.add_value(source, item.span(), row, path, key, "item")
            return end
        elif value[-1] == "," and field["quoted"]:
            end -= 1
        document.add_value(source, (start, end), row, path, key, role, is_escaped=bool(quoted and quoted[1]))
        return field.end() + len(value)

    def _gutter(self, line: str, start: int) -> re.Match[str] | None:
        """The line number of quoted source. Away from such a quote, `12 + x` is a sum."""
        if fix := IN_A_FIX.match(line):
            return (
                fix if _QUOTES_SOURCE.search(self.source.text, max(start - _LONGEST_FIX, 0), start) else None
            )
        return BAR_ONLY.match(line) if line.count(" | ") < _BARS_IN_A_TABLE else None

    def _read_in_parts(self, line: str, start: int, here: Place, place: Place) -> int:
        """A line of text that may have a line number, inline JSON or several sentences."""
        document, source, row, end = self.document, self.source, here.row, start + len(line)
        if line[0].isdigit() and "|" in line and (stamp := _STAMP_BEFORE_A_GUTTER.match(line)):
            document.add_text(source, start, start + stamp.end(1), here)
            start, line = start + stamp.end(), line[stamp.end() :]
        if (line[0].isdigit() or line[0] == ">") and (gutter := self._gutter(line, start)):
            document.add_text(source, start, start + gutter.end(1), here, "gutter")
            start += gutter.end()
        while ("{" in line or "[" in line) and (literal := _LITERAL.search(source.text, start, end)):
            document.add_text(source, *trimmed(source.text, start, literal.start()), here)
            key = _KEY_BEFORE.search(source.text, max(start, literal.start() - _LONGEST_KEY), literal.start())
            is_object = literal[0][0] == "{" and not key
            inner = Place(document.add_row(row, JSON), place.path) if is_object else here
            stop = literals.read_literal(document, source, literal.start(), inner, key[1] if key else "")
            start = max(stop, literal.start() + 1)
            if start > end:
                end = line_end(source.text, start)
        if end - start > LONGEST_UNSPLIT_LINE:
            for gap in SENTENCE_END.finditer(source.text, start, end):
                document.add_text(source, start, gap.start(), here)
                here = Place(document.add_row(place.row, TEXT, is_record=False), place.path)
                start = gap.end()
        if start < end:
            document.add_text(source, start, end, here)
        return end
