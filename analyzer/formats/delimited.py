"""Tables whose cells are separated by one character: CSV, TSV, Markdown, box drawing, typed headers."""

import functools
import re

from headroom_probes.analyzer.formats.document import (
    Cell,
    Document,
    Format,
    Place,
    Role,
)
from headroom_probes.analyzer.formats.layouts import TABLE
from headroom_probes.records.text.spans import Span, line_end, trimmed

_TYPED_HEADER = re.compile(
    r"""[ \t]*+(?:- )?"?([\w.-]*+)"?(\[#?\d++([|\t]?)\])\{([^{}\n]*+)\}:?( __dict:\d++)?"""
)
_LISTED_COLUMNS = re.compile(r"\b(?:cols|columns|fields|keys)(?:=|: ?)([\w.$@-]++(?:(?:, ?|\|)[\w.$@-]++)++)")
_CONSTANT = re.compile(r"[^\w\s\"'\[{]{1,2}=([^\t\n]{1,200})\t(.*)")
_LEGEND = re.compile(r"@([^=\n]{1,200})=\[")
_LEGEND_ENTRY = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"|[^,\]\n]++')
_RULE = re.compile(r"[ \t]*+[-=+|:─━═┼┬┴├┤┌┐└┘╞╡╪┡┩╇│ ]*+\r?(?:\n|\Z)")
_COLUMN_NAME = re.compile(r"""[#%@_$*`]{0,2}(?:[^\W\d]|\d++[^\W\d])[\w .()/%#$\[\]*`?-]{0,60}|[#%]|\d{4}""")
_DELIMITERS = "\t|│┃,;"
_BORDERS = "|│┃"
_DOUBLED_QUOTE = re.compile('""')

_MOST_SPACES_IN_A_NAME = 5
"""A column's name with more is a sentence."""
_COLUMNS_PER_ODD_NAME = 5
"""A header may have names that do not look like names, but fewer than one in this many."""
_LONGEST_ODD_NAME = 200
"""A survey's question can head a column; a paragraph cannot."""
_BLANK_AFTER_A_CUT = 200
"""A row with too few cells was cut off if only white space follows, for this many characters."""
_MOST_CONSTANTS = 200
"""Each is copied into every row. No real table has more columns."""
_COUNT_DIGITS, _INDEX_DIGITS = 18, 9
"""The most digits read of a row count and of an index into a legend, since `int` refuses huge numbers."""


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text = source.text
    end = line_end(text, start)
    header = Cell(text[start:end], source, start, place.row)
    if typed := _TYPED_HEADER.match(text, start, end):
        delimiter = typed[3] or ","
        columns = [name.strip('" ').split(":")[0] for name in typed[4].split(delimiter)]
        legends, end = _read_legends(document, end) if typed[5] else ({}, end)
        table = _Table(document, header, delimiter, columns, place.under(typed[1]), legends)
        count = int(typed[2].strip("[]#|\t")[:_COUNT_DIGITS])
        return table.read_rows(end + 1, count, is_toon=":" not in typed[4])
    if ":" in header.text or "=" in header.text:
        listed = _LISTED_COLUMNS.search(text, start, end)
        return (listed and _read_listed(document, header, listed[1], place)) or start
    for delimiter in _DELIMITERS:
        if delimiter in header.text and (columns := _columns(text, start, end, delimiter)):
            table = _Table(document, header, delimiter, columns, place, {})
            if table.starts_at(end + 1):
                names = document.add_row(place.row, TABLE, is_record=False, line=header.text)
                document.add_text(source, start, end, Place(names), "name")
                return table.read_rows(end + 1)
    return start


def _read_listed(document: Document, header: Cell, names: str, place: Place) -> int:
    """Rows under a line that lists their columns, as `cols=id,name` does. Returns their end, or 0.

    A marked line between the two, such as `#=state<tab>up`, holds a field that all rows have.
    """
    source, at = header.source, header.start + len(header.text) + 1
    constants = []
    while constant := _CONSTANT.match(source.text, at):
        constants.append(constant)
        at = constant.end() + 1
    header = Cell(source.text[header.start : at - 1], source, header.start, header.row)
    columns = [name.strip() for name in re.split("[,|]", names)]
    tables = (_Table(document, header, delimiter, columns, place, {}) for delimiter in "\t|,")
    if not (table := next((each for each in tables if each.starts_at(at)), None)):
        return 0
    first_row = len(document.rows)
    end = table.read_rows(at)
    for row in range(first_row, len(document.rows)) if constants else ():
        for constant in constants[:_MOST_CONSTANTS]:
            document.add_value(
                source, trimmed(source.text, *constant.span(2)), row, place.path, constant[1], "field"
            )
    return end


def _columns(text: str, start: int, end: int, delimiter: str) -> list[str]:
    """The names in a header. Empty for a row of data, or a sentence or a signature with commas."""
    if delimiter in ",;" and (text[start] in " \t" or text[start:end].rstrip().endswith((".", ");", "{"))):
        return []
    names = [text[a:b].strip('"') for a, b in _split(text, start, delimiter)[0]]
    # A blank corner, as over an index, is common. So is a delimiter at the end of every line.
    named = names[not names[0] : -1 if len(names) > 2 and not names[-1] else None]
    odd = [n for n in named if not _COLUMN_NAME.fullmatch(n) or n.count(" ") > _MOST_SPACES_IN_A_NAME]
    if len(names) < 2 or _COLUMNS_PER_ODD_NAME * len(odd) >= len(names):
        return []
    for name in odd:
        if not any(map(str.isalpha, name)) or len(name) >= _LONGEST_ODD_NAME:
            return []
    return [name.strip("*`") for name in names]


def _read_legends(document: Document, end: int) -> tuple[dict[str, list[Span]], int]:
    """Lines like `@path=["a","b"]`, after which the cells of that column are indexes."""
    text = document.page.source.text
    legends = {}
    while legend := _LEGEND.match(text, end + 1):
        end = line_end(text, legend.end())
        legends[legend[1]] = [entry.span() for entry in _LEGEND_ENTRY.finditer(text, legend.end(), end)]
    return legends, end


@functools.cache
def _cell_pattern(delimiter: str, backslashes: bool) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    quoted = r'"(?:[^"\\\n]++|\\.)*+"' if backslashes else r'"(?:[^"]++|"")*+"'
    if delimiter in _BORDERS and not backslashes:
        return re.compile(rf"(?:[^{mark}\\\n]++|\\.?)*+")
    return re.compile(rf" *+{quoted} *+(?={mark}|\r?\n|\Z)|[^{mark}\n]*+")


def _split(text: str, start: int, delimiter: str, backslashes: bool = False) -> tuple[list[Span], int]:
    """The cells of the row at `start`, and its end. A quoted cell may run over several lines."""
    pattern = _cell_pattern(delimiter, backslashes)
    cells = []
    while cell := pattern.match(text, start):
        cells.append(trimmed(text, start, cell.end()))
        start = cell.end() + 1
        if text[start - 1 : start] != delimiter:
            break
    # In `| a | b |`, nothing stands outside the borders.
    if delimiter in _BORDERS and len(cells) > 2 and all(a == b for a, b in (cells[0], cells[-1])):
        cells = cells[1:-1]
    return cells, start - 1


class _Table:
    def __init__(
        self,
        document: Document,
        header: Cell,
        delimiter: str,
        columns: list[str],
        place: Place,
        legends: dict[str, list[Span]],
    ) -> None:
        self.document, self.source = document, document.page.source
        self.header, self.columns, self.legends, self.place = header, columns, legends, place
        self.delimiter = "│" if delimiter == "┃" else delimiter

    def starts_at(self, start: int) -> bool:
        """Whether what follows the header is a row of this table."""
        text = self.source.text
        first = self._skip_rules(start)
        cells, end = _split(text, first, self.delimiter)
        if first >= len(text) or len(cells) != len(self.columns):
            return False
        if self.delimiter not in ",;":
            return True
        is_spaced = f"{self.delimiter} " in self.header.text
        return not is_spaced or (any(text[a:b][:1].isdigit() for a, b in cells) and text[end - 1] != ".")

    def read_rows(self, start: int, count: int | None = None, is_toon: bool = False) -> int:
        text, first, end = self.source.text, start, start - 1
        first_row = len(self.document.rows)
        while count != 0 and (start := self._skip_rules(start)) < len(text):
            cells, row_end = _split(text, start, self.delimiter, is_toon)
            if len(cells) != len(self.columns) and (
                not 1 < len(cells) < len(self.columns) or text[row_end : row_end + _BLANK_AFTER_A_CUT].strip()
            ):
                break
            # After a blank line, a line of names starts another table.
            is_after_a_gap = start > end + 1 > first and not text[end:start].strip()
            if is_after_a_gap and _columns(text, start, row_end, self.delimiter):
                break
            self._add_row(cells, text[start:row_end], is_toon)
            end, start = row_end, row_end + 1
            count = count and count - 1
        self.document.mark_data(self.header.start, end, first_row)
        return end

    def _skip_rules(self, start: int) -> int:
        text = self.source.text
        while start < len(text) and (rule := _RULE.match(text, start)):
            start = rule.end()
        return start

    def _add_row(self, cells: list[Span], line: str, is_toon: bool) -> None:
        document, text = self.document, self.source.text
        row = document.add_row(self.place.row, TABLE, line=line)
        document.rows[row].header = self.header
        for column, (start, end) in zip(self.columns, cells, strict=False):
            legend = self.legends.get(column)
            index = text[start:end] if legend and end - start <= _INDEX_DIGITS else ""
            if legend and index.isdecimal() and int(index) < len(legend):
                start, end = legend[int(index)]
            source = self.source
            role: Role = "field"
            if end - start > 1 and text[start] == '"' == text[end - 1]:
                start, end, role = start + 1, end - 1, "string"
                if (is_toon or legend) and "\\" in text[start:end]:
                    source = source.unescaped(start, end)
                elif '""' in text[start:end]:
                    doubled = _DOUBLED_QUOTE.finditer(text, start, end)
                    source = source.rewritten(start, end, ((*match.span(), '"') for match in doubled))
            span = (start, end) if source is self.source else (0, len(source.text))
            document.add_value(source, span, row, self.place.path, column, role)


FORMAT = Format(
    re.compile(
        r"""(?x: [ \t]*+ (?:-\ )? "?[\w.-]*+"? \[\#?\d++[|\t]?\]\{
        | [^\w\s]{1,4}+ [\w\ =]{0,30}? (?:cols|columns|fields|keys) [=:]
        # Commas and semicolons separate no columns on an indented line, as most lines of code are.
        | (?P<indented>[ \t]++)?+ [\w\ .()/%\#$@*`"?\[\]-]{0,64}+
          (?: [\t|│┃] | [,;] (?(indented) [^\n\t|│┃]*+ [\t|│┃] ) ) )"""
    ),
    _read,
)
