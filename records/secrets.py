"""Finds what looks like a credential in a text."""

import re
from collections.abc import Iterator

type Span = tuple[int, int]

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
    r"ya29\.": rf"{_KEY}{{20,}}(?:\.{_KEY}+)*+",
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
    "|".join(
        rf"{prefix[0]}(?:(?<![A-Za-z0-9].)|(?<=\\[nrt].)){prefix[1:]}({rest})"
        for prefix, rest in _ISSUED.items()
    )
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-(?!----)){0,16000}+)")
_KEY_LINE = re.compile(r"(?:\\+[nr])?+((?:[A-Za-z0-9+/=]|\\+/){16,}+|[A-Za-z0-9+/]++=+)")
_URL_PASSWORD = re.compile(r":(?:\\?/){2}[^\s:/@\"'<>]{0,200}+:([^\s/\"'<>\\]{1,200})@")

_NAME = re.compile(
    r"pass(?:word|wd|phrase)|pwd|_pass|secret|token|(?:api|access|private|account|auth|signing|encryption|master"
    r"|license|subscription)[_-]?key|credential|authorization|cookie|signature|[?&](?:key|sig)(?==)|_auth|bearer"
)
_VALUE = re.compile(
    r"""(?xi)
    (?: [_-]? (?: key | access_key | key_base | string | value | data ) )?
    (?: \\*["']? [\ \t]{0,40} (?: =>? | :=? ) [\ \t]{0,40} | (?P<spaced> \  ) | > )
    (?: \\* (?P<quote>["']) )?
    (?P<scheme> (?: bearer | basic | token ) \  )?
    (?P<value> (?(quote) (?: (?!(?P=quote)) [^\\\n] ){1,4096} | [^\s"'`\\&<>,;(){}\[\]]{1,4096} ) )
    """
)
_PLACEHOLDER = re.compile(
    r"(?i)[$%<{\[*(]|[x*•.#_-]+$|(?:your|my)[_ -].*(?:key|token|secret|password|here)$|~?\.{0,2}/[a-z.]+/|https?:"
    r"|(?:true|false|null|none|nil|undefined|string|required|optional|redacted|hidden|password|secret)$"
)
_NAME_IN_CODE = re.compile(r"[A-Za-z_$][A-Za-z_$]*(?:(?:\??\.|::|->)[\w$]+)*[?!]?")
_COOKIE = re.compile(r"=([^\s;\"'\\]{12,})")


def find_secrets(text: str) -> list[Span]:
    """Where each secret stands: in order, and not overlapping."""
    spans = [match.span(match.lastindex or 0) for match in _TOKEN.finditer(text)]
    spans += [match.span(1) for match in _URL_PASSWORD.finditer(text) if not _PLACEHOLDER.match(match[1])]
    for block in _PRIVATE_KEY.finditer(text):
        spans += [line.span(1) for line in _KEY_LINE.finditer(text, *block.span(1))]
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


def _named_secrets(text: str) -> Iterator[Span]:
    """Values that only their name gives away, as in `DB_PASSWORD=...` or `Authorization: Bearer ...`."""
    folded = text.encode("ascii", "replace").lower().decode()
    at = 0
    while name := _NAME.search(folded, at):
        at = name.end()
        if not (match := _VALUE.match(text, at)):
            continue
        if name[0] == "cookie":
            at = min(
                text.find("\n", at, at + 4096) + 1 or at + 4096, match.end() if match["quote"] else len(text)
            )
            if not match["spaced"]:
                yield from (cookie.span(1) for cookie in _COOKIE.finditer(text, match.start("value"), at))
            else:
                at = name.end()
        elif _is_secret(name, match):
            at = match.end()
            yield match.span("value")


def _is_secret(name: re.Match[str], match: re.Match[str]) -> bool:
    value, text = match["value"], match.string
    is_option = re.search(r"(?:^|\s)--[\w-]*$", text[max(0, name.start() - 30) : name.start()]) is not None
    if _PLACEHOLDER.match(value) or (match["spaced"] and not is_option and name[0] != "bearer"):
        return False
    if not match["quote"] and text[match.end() : match.end() + 1] in ("(", "[", "<") and match[0][0] != ">":
        return False
    if name[0] in ("password", "passwd", "passphrase", "_pass", "pwd"):
        if match["quote"]:
            return len(value) >= 4 and (" " not in value or name[0] == "passphrase")
        # A bare word is a variable in code, and a password in an environment file.
        is_setting = text[name.start() : name.end()].isupper() and match[0].startswith("=")
        return (
            len(value) >= 4
            and not value.startswith("/")
            and (is_setting or not _NAME_IN_CODE.fullmatch(value))
        )
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    if match["scheme"] or (len(value) >= 24 and re.search("[a-z][A-Z]{2}.*[a-z][A-Z]{2}", value[:80])):
        return (
            len(value) >= 8
            and " " not in value
            and not value.islower() | False
            or bool(is_mixed and len(value) >= 8)
        )
    return (
        len(value) >= 8
        and " " not in value
        and bool(is_mixed)
        and ("." not in value or not _NAME_IN_CODE.fullmatch(value))
    )
