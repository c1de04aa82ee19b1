"""Finds the numbers and artifacts in a cell, and spells each one so that equal values are equal strings."""

import functools
import re
from decimal import Decimal
from urllib.parse import unquote

import msgspec

from headroom_probes.analyzer.facts.patterns import FILE_TYPES, UNITS, VALUE
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.model.verdicts import Reason, Span


class Value(msgspec.Struct, gc=False, eq=False):
    """One place where a fact stands, and what became of it."""

    kind: str
    text: str
    exact: str
    """The same for every spelling of the value."""
    span: Span
    cell: Cell | None = None
    key: str = ""
    """A number's column, or the name that it is assigned to."""
    before: str = ""
    after: str = ""
    """The words right next to a number."""
    at: int = 0
    """Where it starts in its cell."""
    reason: Reason = "dropped"
    evidence: Span | None = None
    """Where the other text has it, or its changed form."""

    @property
    def is_kept(self) -> bool:
        return self.evidence is not None and self.reason != "altered"

    def found(self, other: "Value", reason: Reason) -> None:
        self.reason = other.reason = reason
        self.evidence, other.evidence = other.span, self.span


_FOLDER_NAMES = "src lib bin app apps test tests docs pkg cmd internal scripts build dist target node_modules"
_USUAL_FOLDERS = frozenset(_FOLDER_NAMES.split())
_DOT_FOLDER = re.compile(r"\.[a-z][\w-]++")
_NUMBERS_ONLY = re.compile(r"[\d./-]++[A-Za-z%]{0,3}(?:/s)?")
_MAY_HOLD_A_VALUE = re.compile(r"[\d/\\.@]")
_ROOT = r"(?:~|\.\.?|[A-Za-z]:)?[/\\]"
_SPACED_PATH = rf"(?:{_ROOT}|[\w.-]++[/\\])(?:[\w.()&+@~/\\-]++ (?![-/]|\S*+:)){{1,8}}[\w.()&+@~/\\-]++"
_QUOTED_PATH = re.compile(rf"""(["'`])({_SPACED_PATH})\1""")
_LONE_PATH = re.compile(_SPACED_PATH)
_BASE64 = re.compile(r"[A-Za-z0-9+/]++")
_URL_IN_A_LIST = re.compile(r"[,(\[]([a-z]{2,20}://[^,]++)")
_IN_A_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*+-(?:\w++-)++\Z")
_IMPORT = re.compile(r"import [\w.]++$|.{0,200}?\bfrom [\w.]++ import ")
_RESERVED = re.compile(r"%(?=2[36Ff]|3[Ff])")
"""Escaped, `#`, `&`, `/` and `?` are data. Bare, they split a URL."""
_ENDING = re.compile(r"\.[A-Za-z]\w{0,9}$")
# These two read the text before a number backwards.
_OPERATOR = re.compile(
    r" ?(=[<>!~]|\^(?![^\s\x22'@])|==(?!=)|[≤≥≠≈~]|<(?![<-])|>(?![->=]|[^<>]*+(?<=[\w/])<))"
)
_LABEL = re.compile(
    r"""(?:["']?[ \t]*+([=:：(])[ \t]*+["']?|(?:\*\*|`)?[ \t]*+#?)((?:[\w.-]*[^\W\d])(?![\w]))?"""
)
_NEXT_WORD = re.compile(r"(?:\*\*|`)? ?([^\W\d][\w-]{0,40}+)(?![=:])")
_SAME_OPERATOR = {"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~"}
_LOOK_BACK = 48


def values_of(cell: Cell, into: list[Value]) -> None:
    """Adds the values of a cell, in order."""
    text, role = cell.text, cell.role
    if role == "gutter":
        return
    if text.isdigit() and text.isascii() and not cell.folder:
        into.append(Value("number", text, text.lstrip("0") or "0", cell.span(), cell, cell.key))
    elif cell.folder or (role != "text" and " " in text and _is_lone_path(text)):
        into.append(Value("path", text, exact_path(cell.folder + text), cell.span(), cell))
    elif _MAY_HOLD_A_VALUE.search(text):
        start = 0
        if " " in text and ("/" in text or "\\" in text):
            for quoted in _QUOTED_PATH.finditer(text):
                if _is_lone_path(quoted[2]):
                    _scan(cell, start, quoted.start(), into)
                    span = cell.source.locate(cell.start + quoted.start(2), cell.start + quoted.end(2))
                    into.append(Value("path", quoted[2], exact_path(quoted[2]), span, cell))
                    start = quoted.end()
        _scan(cell, start, len(text), into)


def exact_path(path: str) -> str:
    if "\\\\" in path:
        path = re.sub(r"\\+", r"\\", path)
    return path.removeprefix("./").rstrip("/\\") or path


def _is_lone_path(text: str) -> bool:
    """Whether text with spaces is one path, and not a command with its arguments."""
    if len(text) > 1000 or not _LONE_PATH.fullmatch(text):
        return False
    words = text.split(" ")
    if any(_ENDING.search(word) for word in words[:-1]) or "/bin/" in words[0] or words[-1].startswith("."):
        return False
    return bool(
        _ENDING.search(text) or (re.match(_ROOT, text) and all(w[0].isupper() or "/" in w for w in words[1:]))
    )


def _scan(cell: Cell, start: int, end: int, into: list[Value], *, in_url: bool = False) -> None:
    text, source, offset = cell.text, cell.source, cell.start
    is_root = source.parent is None
    for match in VALUE.finditer(text, start, end):
        kind, word, start = match.lastgroup or "", match[0], match.start()
        if kind == "number":
            if text[start - 1 : start] == "-" and _IN_A_NAME.search(text, max(start - _LOOK_BACK, 0), start):
                continue
            exact = word if word.isdigit() and "0" < word[0] <= "9" else _exact_number(match)
        elif kind == "compound":
            kind, exact = "number", word.lower().removeprefix("v").replace("t", " ")
            if exact.startswith("0x") and len(exact) < 20:
                exact = str(int(exact, 16))
        elif kind == "name" and text.endswith(("from ", "import "), 0, start) and _IMPORT.match(text):
            continue
        else:
            kind, word, exact = _artifact(kind, word)
            if not kind:
                _scan_parts(cell, start, match[0], into)
                continue
        stop = start + len(word)
        span = (offset + start, offset + stop) if is_root else source.locate(offset + start, offset + stop)
        value = Value(kind, word, exact, span, cell)
        if kind == "number":
            _label(value, cell, start, stop)
        into.append(value)
        if kind == "url" and match.end() - stop > 8 and word.count("://") == 1 and not in_url:
            for rest in _URL_IN_A_LIST.finditer(text, stop, match.end()):
                _scan(cell, *rest.span(1), into, in_url=True)


def _scan_parts(cell: Cell, start: int, word: str, into: list[Value]) -> None:
    """What looked like a path and is none, such as `pods/7f3a9c2e1` or `12/s`, may still hold values."""
    if "/" in word and any(map(str.isdigit, word)) and not _is_base64(word):
        for part in word.split("/"):
            _scan(cell, start, start + len(part), into)
            start += len(part) + 1


@functools.lru_cache(8192)
def _artifact(kind: str, word: str) -> tuple[str, str, str]:
    """The kind, the token without the punctuation after it, and its exact form. No kind: it is no fact."""
    if kind in ("hash", "uuid"):
        return kind, word, word if word.startswith("sha") else word.lower()
    if kind == "url":
        word = _without_closers(word)
        return kind, word, unquote(_RESERVED.sub("%25", word.replace("&amp;", "&")), errors="surrogateescape")
    word = word.rstrip(".") or word
    if kind == "name":
        return ("" if word.startswith(("self.", "this.")) else "path"), word, word
    if _NUMBERS_ONLY.fullmatch(word):
        return ("number" if word[0].isdigit() and word[-1] != "/" else ""), word, word
    if kind == "windows":
        word = word.rstrip("\\")
        is_path = (
            word[1:2] == ":"
            or word.rpartition(".")[2] in FILE_TYPES
            or (word[:1] in "\\." and word.count("\\") > 2)
        )
    else:
        parts = word.split("/")
        is_path = (
            any(map(str.isalpha, word))
            and not _is_base64(word)
            and (
                (parts[0] in ("", ".", "..", "~") and len(word) > 2 and parts[1][:1] not in "*")
                or not parts[-1]
                or parts[0] in _USUAL_FOLDERS
                or _DOT_FOLDER.fullmatch(parts[0]) is not None
                or _ENDING.search(word) is not None
                or (len(parts) > 2 and len(word) > 3 * len(parts) and not word[0].isdigit())
            )
        )
    return ("path" if is_path else ""), word, exact_path(word)


def _is_base64(word: str) -> bool:
    if len(word) < 24 or not _BASE64.fullmatch(word):
        return False
    return 4 * sum(map(str.isupper, word[:200])) > len(word[:200]) and not word.isupper()


def _without_closers(url: str) -> str:
    """A URL ends before a bracket that it did not open, and before the sentence's punctuation."""
    url = re.split(",(?=,|[a-z]+://)", url, maxsplit=1)[0]
    depth = 0
    for bracket in re.finditer(r"[()\[\]{}]", url):
        depth += 1 if bracket[0] in "([{" else -1
        if depth < 0:
            url = url[: bracket.start()]
            break
    return url.rstrip(".,;:!?*")


def _exact_number(match: re.Match[str]) -> str:
    sign, currency, digits, exponent, unit, spaced = match.group(
        "sign", "currency", "digits", "exponent", "unit", "spaced"
    )
    digits = digits.replace(",", "").replace("_", "")
    if exponent or not digits.isascii():
        digits = format(Decimal(digits + (exponent or "")), "f")
    whole, _, fraction = digits.partition(".")
    fraction = fraction.rstrip("0")
    unit = unit or spaced or ""
    minus = "-" if sign and sign != "+" else ""
    point = "." if fraction else ""
    return f"{minus}{currency or ''}{whole.lstrip('0') or '0'}{point}{fraction}{UNITS.get(unit, unit)}"


def _label(value: Value, cell: Cell, start: int, end: int) -> None:
    text, value.at = cell.text, start
    if after := _NEXT_WORD.match(text, end):
        value.after = after[1]
    if start == 0:
        value.key = cell.key
        return
    backwards = text[start - 1 : start - _LOOK_BACK - 1 if start > _LOOK_BACK else None : -1]
    at = 0
    if operator := _OPERATOR.match(backwards):
        sign, at = operator[1][::-1], operator.end()
        value.exact = _SAME_OPERATOR.get(sign, sign) + value.exact
        value.text, value.at = text[start - at : end], start - at
        value.span = cell.source.locate(cell.start + start - at, cell.start + end)
        if at == start:
            value.key = cell.key
    if (label := _LABEL.match(backwards, at)) and label[2]:
        if label[1] and label[1] != "(":
            value.key = label[2][::-1]
        else:
            value.before = label[2][::-1]
