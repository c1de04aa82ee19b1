"""Recognises a marker that no style describes, by its shape: the compressor's own words around a new id."""

import functools
import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import msgspec

from headroom_probes.records.text.source import UnescapedLine
from headroom_probes.records.text.spans import Span, trimmed

_LONGEST_NOTICE = 400
_FEWEST_OLD_WORDS = 4
"""Fewer of the original's own words in a new order may be a row in another layout."""
_FEW_LINES = 8
"""Up to this many new lines, as a cut leaves, are looked at before the original is split into words."""
_MOST_PAIRS = 2000
"""Each pair of words is searched for in the original. A compressor's notices repeat far fewer."""
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_FRAMED = re.compile(
    r"""<!--.{4,400}?--> | /\*.{4,400}?\*/
    | <([\w:-]{1,40}) [^<>\n]{0,200}+ > [^<>\n]{1,300}+ </\1>
    | \[{1,2} (?: [^\[\]\n] | \[[^\[\]\n]{0,80}+\] ){4,400}+ \]{1,2}
    | <{1,3} (?: [-=]> | [^<>\n] ){4,400}+ >{1,3}
    | \{{1,2} [^{}\n]{4,400}+ \}{1,2}
    | (?<!\w) \( (?: [^()\n] | \([^()\n]{0,80}+\) ){4,400}+ \)
    | [«‹⟦⟨⟪〈《【〔「] [^\n«‹⟦⟨⟪〈《【〔「»›⟧⟩⟫〉》】〕」]{4,400}+ [»›⟧⟩⟫〉》】〕」]
    | (?P<rule> [§¶†✂] | ([-=~*#@%─━═])\3{1,40}+ ) [^\n]{4,400}? (?P=rule)""",
    re.VERBOSE,
)
_FIELD = re.compile(r'"[\w$@.-]{1,40}" ?: ?"[^"\n]{4,400}+"')
_IS_A_WORD = re.compile(rb"[a-z]++$|.*[\x80-\xff]|u[\da-f]{4}").match
"""Letters alone, or anything beyond ASCII, which JSON may have escaped."""
_KEY = re.compile(r'[{,] ?"([^"\n]{1,40})" ?:')
_IS_AN_ARRAY = re.compile(r'\[ ?(?:["{]|[\d.-]++,(?!\d{3} ))').match
_STRING = re.compile(r'(?<=")[^"\n]{8,400}+(?=")')
_AFTER_CONTENT = re.compile(r"(?:\.\.\.|…| # | // | -- | — )[^\n]{8,400}+$", re.MULTILINE)
_LINE = re.compile(r"^[^\n]{8,400}+$", re.MULTILINE)
_TOKEN = re.compile(r"(?:[a-z][\w+-]{0,20}://|[A-Z]:\\|~?/|\.{1,2}/?)?\w(?:[\w./\\~-]*\w)?", re.ASCII)
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}+(?!\d)")
_OPAQUE = re.compile(
    r"(?=[a-z]*\d)(?=\d*[a-z])(?!\d+[a-z]{1,5}$|[a-z]{1,8}\d{1,3}$)[a-z\d]{6,}|(?=\d*[a-f])[a-f\d]{8,}"
)
_NAMES_A_HANDLE = re.compile(
    r"""(?i)(?:(?<![a-z])(?:id|handle|ref|key|hash|token|cursor|expand|recall|retrieve|restore"""
    r"""|fetch|get|read|show)["']?(?: ?[=:] ?| )|#|\w\(|\[\w{1,4}:)["'`]?$"""
)
_SHORT_TAG = re.compile(r"#[a-z]{1,3}\d++").fullmatch
_IS_A_PLACE = re.compile(r"L?\d{1,4}").fullmatch
_COUNTED = re.compile(r" (?:[a-z]{3,}s|[kKM]?B)\b").match
_SERIAL = re.compile(r"\d{9,}+").fullmatch
"""Too long for a count of what was left out, as an id made from the clock is."""
_WAY_BACK = re.compile(
    r"retriev|expand|recall|restor|recover|rehydrat|unfold|fetch|original|full|complete$|entire|raw$|rest$"
    r"|remain|saved|stored|stash|cache|archiv|offload|spill|omit|truncat|elid|hidden|fold|collaps|compress"
    r"|compact|condens|prun|trimm|snip|shorten|handle|ref$|tee$"
).match
"""The start of a word about leaving text out or getting it back. A notice in brackets needs none."""
_SCRATCH_FOLDER = re.compile(r"(?i)(?:^|[/\\.])(?:tmp|temp|cache)[/\\]|^~?/.*/\.\w|^~/\.|^(?!http)\w+://")
_NOT_ENGLISH = re.compile(r"[^\W\x00-\x7f]|^(?:\.\.\.|[…⋯↳→])").search
_TOOL = re.compile(r"(?<![\w/.-])[a-z][a-z\d]*(?:_+[a-z\d]+)+(?![\w/=\"-]|\.\w)|\b[a-z]\w+(?=\(| tool\b)")
_COMMAND = re.compile(
    r"(?:`|\$ |\b[Rr]un:? ['\"]?|: (?=[a-z]++-[a-z-]++ [a-z]))([a-z][\w.-]*(?: [\w.=-]+){0,4} )$"
)
_FIGURE = re.compile(r"(?<![A-Za-z])(\d(?:[\d.,]*\d)?(?: ?[A-Za-z]+\b)?)")


class Shape(msgspec.Struct, frozen=True):
    """A marker, with what a style for it would say."""

    start: int
    end: int
    handle: str
    pattern: str
    is_file: bool
    tool: str
    """The retrieval tool that it seems to name, if any."""
    command: str
    """A pattern for the shell command that it seems to give, if any."""


def marker_shapes(original: str, compressed: str, changed: set[str]) -> Iterator[Shape]:
    """The markers on the `changed` lines of `compressed`, in order, whatever their wording.

    `[kept 3 of 90 rows, the others are under k7f3a9c2]`, `Whole log: /tmp/acme/41.log`
    """
    if len(changed) <= _FEW_LINES and not any(
        _may_hold_a_handle(line) for line in changed if line not in original
    ):
        return
    lines, source = compressed.split("\n"), _Original(original)
    # Only a line with a new word, or with the original's hash, is worth a closer look.
    new = set(_tokens("\n".join(changed))) - source.tokens
    new_words = {each for each in new if _IS_A_WORD(each) or source.hashes_to(each.decode())}
    last, offset = len(compressed.rstrip()), 0
    for number, raw in enumerate(lines if new_words else ()):
        if raw in changed and not new_words.isdisjoint(_tokens(raw)):
            is_at_an_end = offset == 0 or offset + len(raw) >= last
            line = UnescapedLine(raw, levels=1 if '"' in raw and re.search(r'\\["nu]', raw) else 0)
            near = (each for each in lines[max(number - 2, 0) : number + 3] if each in changed)
            shapes = _in_line(line.text, source, is_at_an_end=is_at_an_end)
            for shape in shapes or _in_a_block(line.text, near, source):
                start, end = line.source.locate(shape.start, shape.end)
                yield msgspec.structs.replace(shape, start=offset + start, end=offset + end)
        offset += len(raw) + 1


def _may_hold_a_handle(line: str) -> bool:
    """Whether a token could be one if it were new. Escapes may hide one."""
    if len(line) > _LONGEST_NOTICE or "\\" in line:
        return True
    nothing = _Original("")
    return any(_rank(token, nothing) is not None for token in _TOKEN.finditer(line))


def _tokens(text: str) -> list[bytes]:
    """Runs of letters and digits, in lower case. On bytes, this is several times as fast as a pattern."""
    data = text.encode("utf-8", "replace").replace(b"\\n", b" ").replace(b"\\t", b" ")
    return data.lower().translate(_ONLY_WORDS).split()


class _Original:
    def __init__(self, text: str) -> None:
        self._text, self._in_order = text, _tokens(text)
        self.tokens = set(self._in_order)
        self._found: dict[bytes, bool] = {}

    def lacks(self, text: str) -> bool:
        return not self.tokens.issuperset(_tokens(text))

    def has(self, text: str) -> bool:
        return text in self._text

    def has_run(self, text: str) -> bool:
        """Whether these words stand in a row, even as part of longer ones."""
        run = b" ".join(_tokens(text))
        if run not in self._found and len(self._found) < _MOST_PAIRS:
            self._found[run] = run in self._joined
        return self._found.get(run, False)

    def hashes_to(self, handle: str) -> bool:
        return len(handle) > 6 and (
            self._digests[0].startswith(handle) or self._digests[1].startswith(handle)
        )

    @functools.cached_property
    def _joined(self) -> bytes:
        return b" ".join(self._in_order)

    @functools.cached_property
    def _digests(self) -> list[str]:
        data = self._text.encode("utf-8", "surrogatepass")
        return [hashlib.new(name, data, usedforsecurity=False).hexdigest() for name in ("sha256", "md5")]


def _in_line(line: str, original: _Original, *, is_at_an_end: bool) -> list[Shape]:
    """Tries the parts of a line that a notice may fill, and then the whole of it."""
    found: list[Shape] = []
    taken = bytearray(len(line))
    for part in (_FRAMED, _STRING, _FIELD, _AFTER_CONTENT, _LINE):
        for match in part.finditer(line):
            start, end = trimmed(line, *match.span())
            if end - start > _LONGEST_NOTICE or not original.lacks(text := line[start:end]):
                continue
            if _IS_AN_ARRAY(text) or not all(map(original.lacks, _KEY.findall(text))):
                continue  # It is data, though one of its fields or strings may be a marker.
            is_alone = not (line[max(start - 1, 0) : start] + line[end : end + 1]).strip(' "\r\n\t')
            is_framed = is_alone and bool(_FRAMED.fullmatch(text)) and not text.startswith(("(", '{"'))
            inside = taken.find(1, start, end) >= 0
            if inside and (part is not _LINE or not _is_all_new(line, (start, end), taken, original)):
                continue
            if handle := _handle(text, original, is_framed or inside, is_at_an_end and part is _LINE):
                found = [each for each in found if not start <= each.start < end] if inside else found
                found.append(_described(text, handle, start))
                taken[start:end] = b"\1" * (end - start)
    return sorted(found, key=lambda shape: shape.start)


def _in_a_block(line: str, near: Iterable[str], original: _Original) -> list[Shape]:
    """A handle on a line of its own, `id: k7f3a9c2`, beside a new line that tells of the way back."""
    named = re.fullmatch(r"(?i)(\W{0,4}(?:id|handle|ref|key|hash) ?[:=] ?)([\w.-]{6,128})\s*", line)
    if not named or not _is_new_id(named[2], original):
        return []
    said = (_WORD.findall(each.lower()) for each in near if each != line and len(each) <= _LONGEST_NOTICE)
    is_told = any(any(map(_WAY_BACK, words)) and any(map(original.lacks, words)) for words in said)
    return [_described(line.rstrip(), named.span(2), 0)] if is_told else []


def _is_new_id(text: str, original: _Original) -> bool:
    parts = (part.decode() for part in _tokens(text) if part not in original.tokens)
    return any(_OPAQUE.fullmatch(part) and not original.has_run(part) for part in parts)


def _is_all_new(line: str, span: Span, taken: bytearray, original: _Original) -> bool:
    """Whether the words around a marker are the compressor's too: `90 rows put aside (id k7f3a9c2)`."""
    rest = "".join(line[at] for at in range(*span) if not taken[at])
    words = _WORD.findall(rest)
    return '"' not in rest and len(words) > 1 and 2 * sum(map(original.lacks, words)) > len(words)


def _handle(text: str, original: _Original, is_framed: bool, is_footer: bool) -> Span | None:
    """Where the handle stands, if the text is a marker."""
    candidates = [
        (rank, token.span())
        for token in _TOKEN.finditer(text)
        if (rank := _rank(token, original)) is not None
    ]
    if not candidates:
        return None
    rank, (start, end) = min(candidates)
    handle, words = text[start:end], _WORD.findall(f"{text[:start]} {text[end:]}")
    if original.hashes_to(handle) and (words or is_framed):
        return start, end
    if is_framed and re.match(r"(?!https?:|file:)\w+://", handle):
        return start, end  # A scheme of its own.
    new = [word for word in words if original.lacks(word)]
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    # A long original has most words somewhere, so a named handle may do with new pairs of them.
    if not (new or _NAMES_A_HANDLE.search(text[:start])) or 2 * sum(map(original.has_run, pairs)) > len(
        pairs
    ):
        return None
    if not new and len(words) < _FEWEST_OLD_WORDS:
        return None
    is_mostly_new = 2 * len(new) >= len(words)
    cues = [
        word
        for word in (words if is_mostly_new or len(words) >= _FEWEST_OLD_WORDS else new)
        if _WAY_BACK(word.lower())
    ]
    if [*map(str.lower, cues)] == ["ref"] and _IS_A_PLACE(handle):
        return None  # `<ref 3>` points to a line or an entry of the same text.
    is_scratch_file = is_footer and _SCRATCH_FOLDER.search(handle)
    is_command = _COMMAND.search(text[:start])
    # The cues are English, so a first or last line in another script, or in signs alone, has none.
    is_foreign = is_footer and rank == 0 and _NOT_ENGLISH(text.replace(handle, ""))
    needs_no_cue = is_mostly_new and ((is_framed and rank < 2) or is_scratch_file or is_command or is_foreign)
    return (start, end) if cues or needs_no_cue else None


def _rank(token: re.Match[str], original: _Original) -> int | None:
    """How much a token looks like a handle: 0 for a new id, 1 for a path or tag, 2 for a name or number."""
    text = token[0]
    if text.isalpha() and text.islower() and not _OPAQUE.fullmatch(text):
        return None
    parts = [part.decode() for part in _tokens(text) if part not in original.tokens]
    if _is_new_id(text, original):
        return 0
    is_path = re.match(r"\w+://|[A-Z]:\\|[~.]*/.+[/.]|\.\w+/|.+/.+\.[a-z]+$", text)
    if token.string.endswith("#", 0, token.start()) and text.startswith("/"):
        return None  # A JSON pointer, to another part of the same text.
    if is_path:
        return 1 if parts and not original.has_run(text) else None
    if _SHORT_TAG(tag := token.string[token.start() - 1 : token.end()]) and not original.has(tag):
        return 1
    if text.isdigit() and not _SERIAL(text) and _COUNTED(token.string, token.end()):
        return None  # `git show: 182 lines`
    before = token.string[max(token.start() - 12, 0) : token.start()]
    is_named = _NAMES_A_HANDLE.search(before) and not original.has(before + text)
    is_numbered = (re.fullmatch(r"[A-Za-z]+[_-]\d+", text) or _SERIAL(text)) and parts
    if is_numbered or (is_named and re.search(r"\d|[a-z][A-Z].*[A-Z]", text) and (parts or text.isdigit())):
        return 2
    return None


def _described(text: str, handle: Span, offset: int) -> Shape:
    before, name, after = text[: handle[0]], text[slice(*handle)], text[handle[1] :]
    is_file = "://" not in name and ("/" in name or "\\" in name)
    any_handle = r"[\w.:/\\~-]*\w" if is_file or "://" in name else r"[\w.-]*\w"
    rest = any_handle.join(map(_generalised, after.split(name)))
    command = _COMMAND.search(before)
    tools = _TOOL.findall(f"{before} {after.replace(name, ' ')}")
    return Shape(
        offset,
        offset + len(text),
        name,
        f"{_generalised(before)}(?P<handle>{any_handle}){rest}",
        is_file,
        tool=max(tools, key=lambda tool: any(map(_WAY_BACK, tool.split("_"))), default=""),
        command=f"{_literal(command[1])}(?P<handle>{any_handle})" if command else "",
    )


def _generalised(text: str) -> str:
    """A pattern for the same words with other figures. A figure's unit may change with it."""
    parts = _FIGURE.split(text)
    figures = (r"\d[\d.,]*" + r" ?[A-Za-z]+" * figure[-1].isalpha() for figure in parts[1::2])
    return _literal(parts[0]) + "".join(a + _literal(b) for a, b in zip(figures, parts[2::2], strict=True))


def _literal(text: str) -> str:
    """Escaped for a pattern that stands in TOML's single quotes."""
    escaped = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
    return "".join(each if each.isprintable() and each != "'" else _code(each) for each in escaped)


def _code(character: str) -> str:
    return f"\\x{ord(character):02x}" if character.isascii() else f"\\U{ord(character):08x}"
