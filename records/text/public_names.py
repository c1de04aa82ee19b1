"""A compressor's name as it may be stored and shown. Users type keys into commands and URLs.

`cmd:API_KEY=abc prog --level 3` becomes `cmd:API_KEY=*** prog --level 3`. This is stricter than
`find_secrets`: in a name, hiding a harmless value costs little, so a value need not look like a key.
"""

import functools
import re

from headroom_probes.records.text.secrets import find_secrets
from headroom_probes.records.text.spans import Span

_HIDDEN = "***"
_PASSWORD = r"pass(?:word|wd|phrase)?|pwd"
_CREDENTIAL = r"key|token|secret|credentials?|auth|authorization|cookie|signature|_pat"
_VALUE = r"""(?P<value>(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+)"""
_NAMED = re.compile(
    r"(?i)(?<![\w-])(?P<option>--?)?(?:\w[\w-]*?)??"
    rf"(?:(?P<password>{_PASSWORD})|{_CREDENTIAL})(?:_\w+|\d+)?(?(option)(?:=|\s+(?!-))|=){_VALUE}"
)
_ALWAYS = (
    # A URL's user and password, and its query.
    re.compile(r"://(?P<value>(?:[^\s/]+|[^\s/:]+:(?!\d+/)\S+))@"),
    re.compile(r"""://[^\s?"']*\?(?P<value>[^\s#"']+)"""),
    re.compile(r"""(?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:(?P<value>[^\s"']+)"""),
    re.compile(rf"""(?i)["'][\w-]*(?:{_PASSWORD}|{_CREDENTIAL})\\?["']?: *\\?["']?(?P<value>[^"'\\]+)"""),
)
_NO_SECRET = re.compile(r"""["']?\$\{?[A-Z_]+\}?["']?""")
_SETTING = re.compile(r"[\d.,]{1,6}(?:,.*)?")
"""What follows `--max-token` or `sort --key`."""
_SHORTEST_PART = 4
"""A shorter part of a secret would be found in any message."""


@functools.lru_cache(maxsize=256)
def public_name(name: str) -> str:
    parts, at = [], 0
    for start, end in _secrets(name):
        if start >= at:
            parts += [name[at:start], _HIDDEN]
        at = max(at, end)
    return "".join([*parts, name[at:]])


def without_secrets_of(name: str, message: str) -> str:
    """A message about the compressor, which may quote its name, or a secret from it alone."""
    secrets = {name[start:end] for start, end in _secrets(name)}
    parts = secrets | {part for secret in secrets for part in re.split(r"""[\s"'\\:/#&=,]""", secret)}
    message = message.replace(name, public_name(name))
    for part in sorted(parts, key=len, reverse=True):
        if len(part) >= _SHORTEST_PART:
            message = message.replace(part, _HIDDEN)
    return message


def _secrets(name: str) -> list[Span]:
    spans = [match.span("value") for pattern in _ALWAYS for match in pattern.finditer(name)]
    for match in _NAMED.finditer(name):
        if match["password"] or not _SETTING.fullmatch(match["value"]):
            spans.append(match.span("value"))
    return sorted(span for span in spans + find_secrets(name) if not _NO_SECRET.fullmatch(name, *span))
