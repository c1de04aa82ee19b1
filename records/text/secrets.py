"""Finds what looks like a credential in a text: by an issuer's prefix, by its name, or by its column."""

import re
from collections.abc import Iterator

from headroom_probes.records.text.gutters import TAB_OR_ARROW
from headroom_probes.records.text.spans import Span

_KEY = r"[A-Za-z0-9_-]"

# Each issuer's prefix, which is no secret and stays readable, and what follows it.
_ISSUED = {
    r"sk-(?:ant-[a-z]+\d\d-|proj-|svcacct-|admin-|or-v1-)?": rf"(?={_KEY}{{0,200}}?[A-Z0-9]){_KEY}{{20,}}",
    r"sk_(?:live|test)_": r"\w{16,}",
    r"rk_(?:live|test)_": r"\w{16,}",
    r"whsec_": r"[A-Za-z0-9+/]{24,}",
    r"gh[pousr]_": r"[A-Za-z0-9]{20,}",
    r"github_pat_": r"\w{20,}",
    r"gl(?:pat|rt|dt|ptt)-": rf"{_KEY}{{20,}}",
    r"gsk_": r"[A-Za-z0-9]{32,}",
    r"xox[abeoprs]-": r"[A-Za-z0-9-]{10,}",
    r"xapp-": r"\d-[A-Za-z0-9-]{10,}",
    r"xai-": r"[A-Za-z0-9]{32,}",
    r"A(?:KIA|SIA)": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    r"AIza": rf"{_KEY}{{30,}}",
    r"GOCSPX-": rf"{_KEY}{{20,}}",
    r"AGE-SECRET-KEY-": r"[A-Z0-9]{40,}",
    r"ya29\.": rf"(?:c\.)?{_KEY}{{20,}}(?:\.{_KEY}+)*+",
    r"hf_": r"[A-Za-z0-9]{30,}",
    r"hv[sb]\.": rf"{_KEY}{{24,}}",
    r"npm_": r"[A-Za-z0-9]{30,}",
    r"pypi-": rf"Ag{_KEY}{{30,}}",
    r"dckr_pat_": rf"{_KEY}{{20,}}",
    r"do[opr]_v1_": r"[a-f0-9]{40,}",
    r"shp(?:at|ss|ca)_": r"[a-f0-9]{32}",
    r"SG\.": rf"{_KEY}{{16,64}}\.{_KEY}{{16,}}",
    r"eyJ": rf"(?<![_-]eyJ){_KEY}{{8,}}+\.{_KEY}{{8,}}+(?:\.{_KEY}*+)?",
    r"hooks\.slack\.com/(?:services|workflows)/": r"[A-Za-z0-9/]{20,}",
    r"discord(?:app)?\.com/api/webhooks/": rf"\d+/{_KEY}{{20,}}",
}
# The literal comes first and the test for a word's start after it, which lets the engine skip ahead.
_TOKEN = re.compile(
    "|".join(rf"{prefix[0]}(?<![A-Za-z0-9].){prefix[1:]}({rest})" for prefix, rest in _ISSUED.items())
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?=\s)((?:[^-]|-(?!----)){0,16000}+)(-----END)?"
)
_KEY_LINE = re.compile(r"(?:[A-Za-z0-9+/=]|\\/){16,}+")
_KEY_TAIL = re.compile(r"(?<![^\s+])[A-Za-z0-9/][A-Za-z0-9+/=]{3,14}(?=[\s\d+→|:-]{1,40}+$)")
_URL_PASSWORD = re.compile(r":(?:\\?/){2}[^\s:/@\"'<>]{0,200}+:([^\s/\"'<>\\]{1,200})@")
_USER_OPTION = re.compile(r"curl [^\n]{0,300}?(?<= )(?:-u|--user)[ =]\\*[\"']?[^\s:]{1,100}+:([^\s\"'\\]++)")
_ESCAPED_SPACE = re.compile(r"\\(?<!\\\\)\\*+([nrt])")

_PASSWORD = r"pass(?:word|wd|phrase)|pwd|_pass\b"
_CREDENTIAL = (
    r"secret|token|credentials?"
    r"|(?:api|access|private|account|auth|client|signing|encryption|master|license|subscription)[ _-]?key"
)
_NAME = re.compile(
    rf"{_PASSWORD}|{_CREDENTIAL}|authorization|cookie|signature|bearer|auth(?<![a-z]auth)\b"
    r"|[?&_]key(?==)|[?&]sig(?==)"
)
_IS_PASSWORD = re.compile(_PASSWORD)
_HEADING = re.compile(rf"(?i)(?:\w+[ _-])?(?:(?P<password>{_PASSWORD})|{_CREDENTIAL})")
_ASSIGNMENT = re.compile(
    r"""(?xi)
    (?: [_-]? (?: access_?key | key_base | key | string | value | data ) )?
    (?: \\{0,7}+ ["']?+
        (?: [\s,]{1,60}+ \\{0,7}+ "? value \\{0,7}+ "? : \ ?  # {"name": "API_TOKEN", "value": ...}
          | [\ \t]{0,40}+ (?P<sign> =>? | :=? ) (?! [:=] | (?<=:) \d+: ) [\ \t]{0,40}+ )
      | (?P<spaced> \  )
      | (?P<element> > ) )
    (?P<quote> \\{0,7}+ ["'] )?
    (?P<scheme> (?: bearer | basic | token | apikey ) \  )?
    """
)
_BARE = re.compile(r"""[^\s"'`\\&<>,;(){}\[\]]*+""")
_SETTING = re.compile(r"""(?![A-Za-z_.]+[(\[])[^\s"'`\\]*+""")
_YAML_REST = re.compile(r"""[^\s"'`\\]{0,100}[A-Za-z0-9!]""")
_COOKIE = re.compile(r"[^\s=;\"'\\]{1,100}+=([^\s;\"'\\]*+);? ?")
_NOT_A_VALUE = re.compile(r"\$?[{(\[<]|%[({s]|~?\.{0,2}/[a-z.]+/|https?:|urn:|[A-Z]:\\")
_PLACEHOLDER = re.compile(
    r"\$[A-Z_]\w*|\$[a-z_]+|%\w+%|[xX*•.#_-]+"
    r"|(?i:(?:your|my)[_ -].{0,40}(?:key|token|secret|password|here)"
    r"|true|false|null|none|nil|undefined|string|required|optional|redacted|hidden|password|secret)"
)
_NAME_IN_CODE = re.compile(r"[A-Za-z_$]++(?:(?:\??\.|::|->)[A-Za-z_$][\w$]{0,40}+)*+[?!:]?")
_WORD = r"(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+)\d{0,3}+(?:[a-z]{3,15}+)?"
_WORDS = re.compile(rf"_?{_WORD}(?:[_.](?:{_WORD}|\d{{1,3}}[a-z]?))++|[\w.]{{0,40}}PrivateKey[A-Za-z]*")
_STRING_OPENING = re.compile(r'.*": ?\\*"|"(?!.*(?<!\\)")')
_LINE_END = re.compile(r"[\r\n]|\Z")
_AROUND_CELL = ' \\"\ufeff'

_LONGEST_HEADING = 2000
"""A longer line is minified data, not the heading of a table."""
_LOOK_BEHIND = 80
"""Characters before a name that are read: enough for `--long-option-name` or `login someone`."""
_SHORTEST_PASSWORD = 4
"""People choose short passwords, but anything shorter is a flag or a count."""
_SHORTEST_CREDENTIAL = 8
"""Credentials that machines make are no shorter."""
_SHORTEST_UNDER_A_COMMON_NAME = 12
"""Cookies, `token`, `auth` and `signature` often hold harmless short values."""
_SHORTEST_RANDOM_SETTING = 20
"""In an environment file, a value this long is taken as random on less evidence."""
_SHORTEST_WITHOUT_DIGITS = 24
"""A shorter run of mixed-case letters is likely a name in code."""


def find_secrets(text: str) -> list[Span]:
    """Where each secret stands: in order, and not overlapping."""
    # Tool output is often wrapped in a JSON string. This gives it its lines back, and moves no offset.
    text = _ESCAPED_SPACE.sub(lambda m: ("\t" if m[1] == "t" else "\n").rjust(len(m[0])), text)
    spans = [match.span(match.lastindex or 0) for match in _TOKEN.finditer(text)]
    for pattern in (_URL_PASSWORD, _USER_OPTION):
        spans += [match.span(1) for match in pattern.finditer(text) if not _is_placeholder(match[1])]
    spans += _private_keys(text)
    # Where an issuer's prefix was seen, it says better than the name where the secret starts.
    issued = {end for _, end in spans}
    spans += [span for span in _named_secrets(text) if span[1] not in issued]
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def mask_secrets(text: str) -> str:
    """The text with each secret starred out. Its length stays the same, so offsets into it still hold."""
    parts, at = [], 0
    for start, end in find_secrets(text):
        parts += [text[at:start], "*" * (end - start)]
        at = end
    return "".join([*parts, text[at:]])


def _private_keys(text: str) -> Iterator[Span]:
    for block in _PRIVATE_KEY.finditer(text):
        at, end = block.span(1)
        for line in _KEY_LINE.finditer(text, at, end):
            at = line.end()
            yield line.span()
        if block[2] and at > block.start(1) and (tail := _KEY_TAIL.search(text, at, end)):
            yield tail.span()


def _named_secrets(text: str) -> Iterator[Span]:
    """Values that only their name gives away, as in `DB_PASSWORD=...` or `Authorization: Bearer ...`."""
    folded = text.encode("ascii", "replace").lower().decode()
    at = no_heading_before = 0
    while name := _NAME.search(folded, at):
        at = name.end()
        if at > no_heading_before:
            cells, no_heading_before = _secret_cells(text, at)
            yield from cells
        match = _ASSIGNMENT.match(text, at)
        if not match or _NOT_A_VALUE.match(text, match.end()):
            continue
        before = text[max(0, name.start() - _LOOK_BEHIND) : name.start()]
        if match["spaced"] and not _takes_a_space(name[0], before, match):
            continue
        if name[0] == "cookie":
            at = match.end()
            while cookie := _COOKIE.match(text, at):
                at = cookie.end()
                if _is_credential(cookie[1], _SHORTEST_UNDER_A_COMMON_NAME):
                    yield cookie.span(1)
            continue
        # A bare word is a variable in code, and a value in an environment file.
        is_setting = text[name.start() : at].isupper() and match[0].strip("\\\"'").endswith("=")
        is_setting = is_setting and " " not in match[0]
        end = _value_end(match, is_setting=is_setting and _IS_PASSWORD.match(name[0]) is not None)
        is_secret = _is_secret(name[0], before, match, end, is_setting=is_setting)
        if is_secret and match["sign"] == ":" and not match["quote"] and _IS_PASSWORD.match(name[0]):
            # In YAML, a password runs on through punctuation.
            end = rest.end() if (rest := _YAML_REST.match(text, end)) else end
        if is_secret:
            yield match.end(), end
        if is_secret or not match["quote"]:
            at = end


def _takes_a_space(name: str, before: str, match: re.Match[str]) -> bool:
    """Whether a space alone joins this name to a value: an option, a header, `.netrc` or SQL."""
    return (
        (name == "bearer" and not match["quote"])
        or re.search(r"(?:^|\s)--[\w-]*$", before) is not None
        or (name == "password" and re.search(r"\blogin \S+\s+$", before) is not None)
        or (name == "password" and bool(match["quote"]) and before.upper().endswith(("WITH ", "ENCRYPTED ")))
    )


def _value_end(match: re.Match[str], *, is_setting: bool) -> int:
    text, start, quote = match.string, match.end(), match["quote"]
    if quote:
        # A quote with other backslashes before it than the opening one has is part of the value.
        pattern = re.compile(rf"(?:[^\n\\{quote[-1]}]++|(?!{re.escape(quote)})(?:\\++.|.))*+")
    else:
        pattern = _SETTING if is_setting else _BARE
    value = pattern.match(text, start)
    return start + len(value[0].rstrip()) if value else start


def _is_secret(name: str, before: str, match: re.Match[str], end: int, *, is_setting: bool) -> bool:
    value = match.string[match.end() : end]
    is_literal = bool(match["quote"] or match["element"] or match["spaced"] or is_setting)
    if _is_placeholder(value) or (not is_literal and match.string.startswith(("(", "[", "<"), end)):
        return False
    if _IS_PASSWORD.match(name):
        if len(value) < _SHORTEST_PASSWORD or (name == "pwd" and value.startswith("/")):
            return False
        if " " in value:
            # Elsewhere it is a label or a message, such as {"password": "This field is required."}.
            return is_setting or name == "passphrase"
        return is_literal or not _NAME_IN_CODE.fullmatch(value)
    if match["scheme"] or name == "bearer":
        return len(value) >= _SHORTEST_CREDENTIAL and not re.fullmatch(r"[A-Z]?[a-z_ .-]+|[A-Z_]+", value)
    is_long_setting = is_setting and len(value) >= _SHORTEST_RANDOM_SETTING
    if name == "_key":
        is_public = before.endswith(("PUBLIC", "PUBLISHABLE", "CACHE", "GPG"))
        return is_long_setting and not is_public and _is_credential(value)
    if is_long_setting and value.isalnum():
        return True
    is_common = name in ("token", "auth", "signature")
    return _is_credential(value, _SHORTEST_UNDER_A_COMMON_NAME if is_common else _SHORTEST_CREDENTIAL)


def _is_placeholder(value: str) -> bool:
    return bool(_NOT_A_VALUE.match(value) or _PLACEHOLDER.fullmatch(value))


def _is_credential(value: str, shortest: int = _SHORTEST_CREDENTIAL) -> bool:
    """Whether a value looks made by a machine, and not like a word, a count or a name in code."""
    if len(value) < shortest or " " in value:
        return False
    if _WORDS.fullmatch(value) or ("." in value and _NAME_IN_CODE.fullmatch(value)):
        return False
    if re.search(r"\d", value):
        return re.search("[A-Za-z]", value) is not None
    return len(value) >= _SHORTEST_WITHOUT_DIGITS and len(re.findall("[a-z][A-Z]{2}", value)) >= 2


def _secret_cells(text: str, at: int) -> tuple[list[Span], int]:
    """The cells under headings like `password`, if the line at `at` heads a table; and its end."""
    start = max(text.rfind(mark, max(0, at - _LONGEST_HEADING), at) for mark in "\r\n") + 1
    end = line.start() if (line := _LINE_END.search(text, at)) else len(text)
    if end - start > _LONGEST_HEADING:
        return [], end
    start = opening.end() if (opening := _STRING_OPENING.match(text, start, end)) else start
    gutter = TAB_OR_ARROW.match(text, start, at)
    heading = text[gutter.end() if gutter else start : end].rstrip()
    separator = next((mark for mark in "|\t;," if mark in heading), None)
    # With an indent, a bracket or an operator, it is code.
    if separator is None or (separator != "|" and re.search(r"^\s|[(=:]", heading)):
        return [], end
    names = [_HEADING.fullmatch(name.strip(_AROUND_CELL)) for name in heading.split(separator)]
    spans = []
    while any(names) and len(cells := _row(text, end, separator, numbered=bool(gutter))) == len(names):
        end = cells[-1].end()
        for name, cell in zip(names, cells, strict=True):
            value = cell[0].strip(_AROUND_CELL)
            if not name or len(value) < _SHORTEST_PASSWORD or " " in value or _is_placeholder(value):
                continue
            if name["password"] or _is_credential(value):
                first = cell.start() + cell[0].index(value)
                spans.append((first, first + len(value)))
    return spans, end


def _row(text: str, at: int, separator: str, *, numbered: bool) -> list[re.Match[str]]:
    """The cells of the next line that is not blank. A quoted one may hold a separator or a line break."""
    quoted, last_quote = r' ?\\{0,7}+(?:"[^"]{0,2000}+")++', r'"(?:[}\]]|, ?"|\Z)'
    pattern = re.compile(rf"(?:(?!{last_quote}){quoted})?(?:(?!{last_quote})[^{separator}\r\n])*+")
    at = blank.end() if (blank := re.compile(r"\s*[\r\n]").match(text, at)) else at
    at = gutter.end() if numbered and (gutter := TAB_OR_ARROW.match(text, at)) else at
    cells = []
    while cell := pattern.match(text, at):
        cells.append(cell)
        at = cell.end() + 1
        if not text.startswith(separator, cell.end()):
            break
    return cells
