"""JSON, JSON Lines, and what looks like them: Python reprs, JavaScript objects, YAML and TOML flow values.

The reader is tolerant: it keeps what it has read when the text is cut off or stops making sense.
"""

import re
from itertools import pairwise

import msgspec

from headroom_probes.analyzer.formats.document import NO_ROW, Document, Format, Path, Place, Role, extended
from headroom_probes.analyzer.formats.layouts import JSON
from headroom_probes.records.text.source import Source

OPENING = r"""(?:
    \{ \s*+ (?: ["'] | [\w$.-]{1,80}+ [ ]? [:=] (?![:=]) )
  | \[ \s*+ (?: [\[{(] \s*+ [\[{"'\d-] | \{ | ["'] | [-+]?\d[\d.eE+-]{0,40}+ \s*+ ,
              | \w{1,60}+ \( \w{1,60}+ =
              | (?:\[\s*+)?+ (?: (?:true|false|null) \s*+ , | \] \s*+ , \s*+ [\[{"] ) )
)"""
_TOKEN = re.compile(
    r"""(?x) [\s,]*+
    (?: (?: "( (?:[^"\\\n]++|\\.)*+ )" | '( (?:[^'\\\n]++|\\.)*+ )'
          # YAML's keys need no quotes around their spaces.
          | ( [\w$.-]{1,80}+ (?: (?: \(s\) | [ ][\w$.-]{1,40}+ ){1,6}+ (?=:[ ]) )?+ ) )
        [ \t]*+ (?: =>|(?<=["']):|:(?![:/\\]|(?<=\d:)\d)|=(?!=) ) \s*+ )?
    (?: [bu]?"( (?:[^"\\\n]++|\\.)*+ )"?
      | [bu]?'( (?:[^'\\\n]++|\\.)*+ )'?
      | ( [\[{] | [\w.]{0,60}+ \( )
      | ( [\]})] )
      | ( [^\s,;"'()\[\]{}]++ (?: [ ] [^\s,;"'()\[\]{}=]++ (?!=) ){0,40}+ ) )"""
)
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_STRINGS_ONLY = re.compile(rf"\[\s*+(?:{_STRING.pattern}\s*+,\s*+){{4,}}+{_STRING.pattern}\s*+\]")
_HEADER_ROW = re.compile(r"""\[((?:\s*+["'][^\W\d][\w .%()-]{0,60}+["']\s*+,?){2,}+)\]\s*+,\s*+\[""")
_KEYS, _STRINGS, _OPEN, _CLOSE = (1, 2, 3), (4, 5), 6, 7
"""The groups of `_TOKEN`."""
_MAY_FOLLOW_A_VALUE = re.compile(r"""[ \t]*+(?:[,\]})]|\r?\n\s*+(?:[,\]})]|["'][^"'\n]{0,200}["']\s?:))""")
_WRAPPERS = ("Decimal(", "UUID(", "Path(", "Some(", "float64(", "float32(", "int64(", "int32(", "array(")
"""Calls in a repr that only wrap one value."""
_SHARED_FIELDS = "_constant_fields"
"""Headroom's key for the fields that every object of an array has, which it writes once."""
_COLUMN_KEYS = frozenset(("columns", "cols", "fields", "header", "headers", "keys", "schema"))
_LONE_STRING = re.compile(r'[ \t]*+"((?:[^"\\\n]++|\\.)*+)"?[ \t\r]*+(?=\n|\Z)')
_DEEPEST_ARRAY_WITH_A_HASH = 8
"""Each array is hashed to see whether a marker stands for it, which at any depth would be quadratic."""
_DEEPEST_INDENT = 200
"""The most white space that is skipped to see whether a line starts with a quote."""


class _Frame(msgspec.Struct, gc=False):
    """An object or array that is still open."""

    start: int
    is_array: bool
    row: int
    path: Path
    key: str = ""
    columns: list[str] | None = None
    """Names for the items of the arrays in this one, from a sibling like `"columns": [...]`."""
    names: list[str] | None = None
    """Names for its own items."""
    shared: int = NO_ROW
    """The row with the fields that all objects in this array have."""
    count: int = 0


def read_literal(document: Document, source: Source, start: int, place: Place, key: str = "") -> int:
    """Reads the object or array at `start` into the row of `place`, and returns where it ended."""
    text, stack, at = source.text, list[_Frame](), start
    frame = _Frame(start, False, place.row, place.path, key)
    while token := _TOKEN.match(text, at):
        kind, at = token.lastindex or 0, token.end()
        if kind == _CLOSE:
            if not stack:
                return token.start()
            if frame.is_array and len(stack) <= _DEEPEST_ARRAY_WITH_A_HASH:
                document.arrays.append((source, frame.start, at))
            frame = stack.pop()
        else:
            key = _key(document, source, token, frame)
            if kind != _OPEN:
                _add_scalar(document, source, token, frame, key)
            elif (end := _read_lines(document, source, at - 1, frame, key)) > at:
                at = end
            else:
                stack.append(frame)
                frame = _opened(document, token, frame, key)
                continue
            if kind in _STRINGS:
                _note_column(source, token, key, frame, stack)
        if not stack or not (text[at : at + 1] == "," or _MAY_FOLLOW_A_VALUE.match(text, at)):
            break
    return at


def _names_columns(key: str) -> bool:
    """A compressor may put its own name in front, as in `__acme_cols__`."""
    return (key.strip("_").rpartition("_")[2] if key.startswith(("_", "$")) else key).lstrip(
        "$"
    ) in _COLUMN_KEYS


def _note_column(source: Source, token: re.Match[str], key: str, frame: _Frame, stack: list[_Frame]) -> None:
    """Remembers the names in `"columns": ["a"]` or `"columns": [{"name": "a"}]`, for the rows that follow."""
    depth = 1
    if key == "name" and stack:
        frame, depth = stack[-1], 2
    if frame.is_array and _names_columns(frame.key) and len(stack) >= depth:
        owner = stack[-depth]
        owner.columns = owner.columns or []
        owner.columns.append(source.unescaped(*token.span(token.lastindex or 0)).text)


def _read_lines(document: Document, source: Source, start: int, frame: _Frame, key: str) -> int:
    """Reads an array that is a text split into lines, as that text. Returns its end, if it is one."""
    text = source.text
    array = _STRINGS_ONLY.match(text, start)
    if not array or not document.can_nest() or _names_columns(key):
        return start
    strings = list(_STRING.finditer(text, start, array.end()))
    # Most lines of a text have a space. A list of names or ids has none.
    if 2 * sum(" " in string[0] for string in strings) < len(strings):
        return start
    first, last = strings[0].start() + 1, strings[-1].end() - 1
    breaks = (
        (a.end() - 1, b.start() + 1, "" if a[0].endswith('\\n"') else "\n") for a, b in pairwise(strings)
    )
    lines = source.rewritten(first, last, breaks)
    path = extended(extended(frame.path, frame.key), key)
    document.add_page(lines.unescaped(0, len(lines.text)), Place(frame.row, path))
    document.arrays.append((source, start, array.end()))
    return array.end()


def _key(document: Document, source: Source, token: re.Match[str], frame: _Frame) -> str:
    for group in _KEYS:
        if key := token[group]:
            if "\\" in key:
                source = source.unescaped(*token.span(group))
                document.add_key(source, 0, len(source.text), frame.row)
                return source.text
            document.add_key(source, token.start(group), token.end(group), frame.row)
            return key
    frame.count += 1
    return frame.names[frame.count - 1] if frame.names and frame.count <= len(frame.names) else ""


def _opened(document: Document, token: re.Match[str], outer: _Frame, key: str) -> _Frame:
    start, opener = token.start(_OPEN), token[_OPEN]
    if opener.endswith(_WRAPPERS):
        return _Frame(start, False, outer.row, outer.path, key or outer.key)
    is_array = opener in ("[", "(")
    if key == _SHARED_FIELDS:
        return _Frame(start, False, outer.row, outer.path)
    row, path, inner_key = outer.row, outer.path, key or outer.key
    if key:
        path = extended(path, outer.key)
    is_element = outer.is_array and not key
    if is_element:
        row = document.add_row(outer.row if outer.shared == NO_ROW else outer.shared, JSON)
        if token.string.startswith(f'"{_SHARED_FIELDS}"', token.end()):
            outer.shared = row
    if not is_array:
        return _Frame(start, False, row, extended(path, inner_key))
    is_first = is_element and outer.count == 1
    if is_first and not outer.columns and (header := _HEADER_ROW.match(token.string, start)):
        outer.columns = [name.strip("\"' \n") for name in header[1].split(",")]
    elif is_element and outer.columns:
        return _Frame(start, True, row, path, names=outer.columns)
    return _Frame(start, True, row, path, inner_key, columns=None if is_element else outer.columns)


def _add_scalar(document: Document, source: Source, token: re.Match[str], frame: _Frame, key: str) -> None:
    kind = token.lastindex or 0
    is_string, row, path = kind in _STRINGS, frame.row, frame.path
    role: Role = "string" if is_string else "field"
    if key:
        path = extended(path, frame.key) if frame.key else path
    elif frame.is_array and not is_string:
        role = "item"
    elif frame.is_array and " " in token[kind]:
        # A sentence in a list is a line of its own.
        row = document.add_row(frame.row, JSON, is_record=False)
    document.add_value(source, token.span(kind), row, path, key or frame.key, role, is_string)


def _read(document: Document, start: int, place: Place) -> int:
    source, first_row = document.page.source, len(document.rows)
    if string := _LONE_STRING.match(source.text, start):
        if "\\" not in string[1] or not document.can_nest():
            return start
        document.add_page(source.unescaped(*string.span(1)), place)
        end = string.end()
    elif source.text[start : start + _DEEPEST_INDENT].lstrip().startswith('"'):
        return start
    elif start == 0 and place.path and document.rows[place.row].is_record and "\n{" not in source.text:
        # JSON in a cell belongs to that cell's row, as it would without the quotes.
        end = read_literal(document, source, start, Place(place.row, place.path[:-1]), place.path[-1])
    else:
        end = read_literal(document, source, start, Place(document.add_row(place.row, JSON), place.path))
    document.mark_data(start, end, first_row)
    return end


FORMAT = Format(
    re.compile(
        rf'[ \t]*+ (?: {OPENING} | "[^\\\n]*+\\ | \[ \s*+ \[ \s*+ \[ | [A-Z]\w*+ \( \w++ = )', re.VERBOSE
    ),
    _read,
)
