"""Names, the values of records, and lines of text: all that the exact facts leave over.

The `exact` form of a value or a line is its text with the exact facts blanked.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from headroom_probes.analyzer.facts.blanks import BLANK, BlankedTexts, gaps
from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.facts.wording import NAME, is_code, name_spans
from headroom_probes.analyzer.formats.document import NO_ROW, Cell, Page
from headroom_probes.analyzer.formats.layouts import MARKUP
from headroom_probes.analyzer.formats.outline import LONGEST_UNSPLIT_LINE, SENTENCE_END
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Dimension, Span
from headroom_probes.records.text.source import Source

_LINE = re.compile(r"\S(?<!\\(?=\\*+n\s))(?<!\\n(?=\s))(?:.*\S)?")
"""A line without its indentation, or an escaped line break before it."""
_HAS_A_WORD = re.compile(r"[^\W_]|[✓✔✗✘✕✅❌]").search
_SAYS_SOMETHING = re.compile(
    r"""(?x) (?! diff\ --git\ | index\ \x00 | commit\ \x00++$
       | (?:---|\+\+\+)\ (?:[ab]/)?\x00 | \[\[[\w.-]++\]\]$ | ```\w*+$
             | </?[a-z_]++>$ )
    (?: [^\w✓✔✗✘✕✅❌]*+ (?: \w[\w.-]*+ ["']?[=:]\ ?\x00++ (?:[\ ;|]++|,(?!$)|$) )*+ [\W\d_]*+ \w
      | .*[✓✔✗✘✕✅❌] | [-+]?\s*+[\])}{(\[]++[\])};,:\s]*+$ | [?!]{2}\ \x00 )"""
).match
"""More than layout, and more than the keys of exact facts. A bracket alone is code."""
_LONE_NAME = re.compile(r"(?:[-*] ++)?([\w@][\w@./+-]*+)(?<![.-])").fullmatch
_BEFORE_A_FIELD = re.compile(r"""[ \t]*+(?:- ++)?(?:["']?[^\n:="']++["']?[:=][ \t]*+)?["']?""")
_AFTER_A_FIELD = re.compile(r"""["']?[ \t\r]*+(?=\n|\Z)""")
_NOT_A_PLAIN_VALUE = re.compile(r"[(\[{]|[,;]$").search
_REMARKS = ("note", "help", "hint")
"""A compiler repeats these word for word under each finding, so they are prose and no fields."""
_A_FINDINGS_PLACE = re.compile(r"\.[A-Za-z]{1,9}+:\d")
_SPACES_IN_A_SENTENCE = 3
"""A cell with this many is text, and a shorter one a value."""
_LONGEST_FIELD_START = 300
"""Indentation and a key take at most this many characters."""


def word_facts(parsed: ParsedText, config: Config) -> list[FoundFact]:
    finder = _Finder(parsed, config)
    finder.read_records()
    for page in parsed.document.pages:
        finder.read_lines(page)
    return [*finder.facts, *(("names", places) for places in finder.names.values())]


def _held(parsed: ParsedText, config: Config) -> Iterator[list[Span]]:
    """What other facts hold, what is no fact, and what the user ignores."""
    for values in (parsed.all_numbers(), parsed.artifacts, parsed.errors):
        yield [value.span for value in values]
    yield [cell.span() for row in parsed.rows for cell in row.cells if cell.role == "gutter"]
    yield config.ignored(parsed.text)
    for pattern in config.patterns:
        yield pattern.spans(parsed.text)


def _is_in_code(text: str, start: int, word: str) -> bool:
    """Whether a word on a line of its own is a keyword or an argument, and not one of a list of names."""
    before = text[max(start - _LONGEST_FIELD_START, 0) : start].rstrip()
    return before.endswith((",", "(", "[", "{")) or bool(is_code(word))


class _Finder:
    def __init__(self, parsed: ParsedText, config: Config) -> None:
        self._parsed = parsed
        self._left = BlankedTexts(parsed.text, chain.from_iterable(_held(parsed, config)))
        self.facts: list[FoundFact] = []
        self.names: dict[str, list[Value]] = defaultdict(list)
        self._repeated: dict[str, list[Value]] = {}
        self._is_code = functools.cache(is_code)
        pages = parsed.document.pages
        self._read: dict[Source, list[Span]] = {
            page.source: [*page.data] * (not page.is_view) for page in pages
        }
        """By page, the parts that are read as records or as other pages, and so not as lines."""
        for page in pages[1:]:
            outer = page.source.parent
            while outer and outer not in self._read:
                outer = outer.parent
            if outer:
                self._read[outer].append(page.source.extent(outer))

    @functools.cached_property
    def _has_findings(self) -> bool:
        return _A_FINDINGS_PLACE.search(self._parsed.text) is not None

    def read_records(self) -> None:
        """Each value of a record is a fact of its own. Each key is a name, however many rows have it."""
        keys: dict[str, Cell] = {}
        paths: dict[tuple[str, ...], Cell] = {}
        for row in self._parsed.rows:
            is_data = row.is_data or row.header is not None
            if not (is_data or row.is_record):
                continue
            if row.header and row.cells and not row.is_data and row.header.source in self._read:
                self._take_table_row(row.header, row.cells)
            for cell in row.cells:
                if cell.role == "name" or not (is_data or self._take_field_line(cell)):
                    continue
                if row.is_data and cell.path not in paths and row.layout is not MARKUP:
                    paths[cell.path] = cell
                start, text = cell.start, cell.text
                left = "" if text.isdigit() else self._left[cell.source][start : start + len(text)]
                if left.isalpha() or (left and _HAS_A_WORD(left)):
                    is_text = left.count(" ") >= _SPACES_IN_A_SENTENCE
                    dimension: Dimension = "text" if is_text else "names"
                    value = Value(
                        "line" if is_text else "value", cell.text, left, cell.span(), cell, cell.key
                    )
                    places: list[Value] = []
                    if not is_data and cell.key in _REMARKS and " " in text and self._has_findings:
                        places = self._repeated.setdefault(f"{cell.key}: {text}", places)
                    places.append(value)
                    if len(places) == 1:
                        self.facts.append((dimension, places))
                    if row.layout is not MARKUP:
                        keys.setdefault(cell.key, cell)
                elif row.header:
                    keys.setdefault(cell.key, cell)
        for path, cell in paths.items():
            for key in path:
                keys.setdefault(key, cell)
        # A key around everything, as in `{"items": [...]}`, is only a wrapper.
        wrappers = set.intersection(*map(set, paths)) if paths else set()
        for key, cell in keys.items():
            if key and key not in wrappers:
                self._add_key(key, cell)

    def _take_table_row(self, header: Cell, cells: list[Cell]) -> None:
        read = self._read[header.source]
        read.append((header.start, header.start + len(header.text)))
        read += ((cell.start, cell.start + len(cell.text)) for cell in cells if cell.source is header.source)

    def _take_field_line(self, cell: Cell) -> bool:
        """Whether a cell is a plain value on a line of its own, as in YAML. Other such lines are code."""
        if cell.source not in self._read:
            return False
        text, end = self._left[cell.source], cell.start + len(cell.text)
        start = text.rfind("\n", max(cell.start - _LONGEST_FIELD_START, 0), cell.start) + 1
        after = _AFTER_A_FIELD.match(text, end)
        if not after or cell.start - start > _LONGEST_FIELD_START:
            return False
        if not _BEFORE_A_FIELD.fullmatch(text, start, cell.start) or self._is_code(cell.key + ":"):
            return False
        if cell.role != "string" and _NOT_A_PLAIN_VALUE(text, cell.start, end):
            return False
        # `mode = "fast"` is a setting at the margin, and code anywhere else. So is `mode = fast`.
        if " = " in text[start : cell.start]:
            is_literal = (
                cell.role == "string"
                or not _HAS_A_WORD(text, cell.start, end)
                or cell.text in ("true", "false")
            )
            if text[start].isspace() or not is_literal:
                return False
        self._read[cell.source].append((start, after.end()))
        return True

    def _add_key(self, key: str, cell: Cell) -> None:
        start = self._parsed.text.rfind(key, 0, cell.span()[0])
        span = (start, start + len(key))
        if start >= 0 and "\\" not in key and "\n" not in key and _HAS_A_WORD(self._left.original, *span):
            self.names[key].append(Value("name", key, key, span))

    def read_lines(self, page: Page) -> None:
        source, names, repeated = page.source, self.names, self._repeated
        text, left = source.text, self._left[source]
        parts = gaps(self._read[source], len(text))
        lines = _lines_and_sentences(left, parts)
        for (start, end), span in zip(lines, source.locate_all(lines), strict=True):
            rest = left[start:end]
            is_whole = BLANK not in rest
            # Most lines hold no other fact, and start with a word or were met before.
            is_plain = is_whole and (rest[0].isalpha() or rest in repeated) and "--git" not in rest
            if not (is_plain or _SAYS_SOMETHING(rest)):
                continue
            if " " not in rest[2:] and (lone := _LONE_NAME(rest)) and not _is_in_code(left, start, rest):
                if not NAME.fullmatch(name := lone[1]):
                    span = source.locate(start + lone.start(1), end)
                    names[name].append(Value("name", name, name, span))
                continue
            said = rest if is_whole else text[start:end]
            value = Value("line", said, rest, span, Cell(said, source, start, NO_ROW))
            # A line of code means something else in each place. Any other is one fact, wherever it stands.
            key = " ".join(said.split()) if said[0] == "|" else said
            if (same := repeated.get(key)) and not self._is_code(rest):
                same.append(value)
            else:
                repeated[key] = places = [value]
                self.facts.append(("text", places))
        found = [span for part in parts for span in name_spans(left, *part)]
        for (start, end), span in zip(found, source.locate_all(found), strict=True):
            name = left[start:end]
            names[name].append(Value("name", name, name, span))


def _lines_and_sentences(text: str, parts: list[Span]) -> list[Span]:
    found = []
    for part in parts:
        for line in _LINE.finditer(text, *part):
            start, end = span = line.span()
            if end - start > LONGEST_UNSPLIT_LINE and (". " in line[0] or not line[0].isascii()):
                for gap in SENTENCE_END.finditer(text, start, end):
                    found.append((start, gap.start()))
                    start = gap.end()
                span = start, end
            found.append(span)
    return found
