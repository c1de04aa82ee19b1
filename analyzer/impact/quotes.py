"""The text that an edit or a patch quotes from a file, which must match that file exactly."""

import functools
import re
from collections.abc import Iterable, Iterator

from headroom_probes.records.text.escapes import unescape

_OLD_TEXT_KEY = re.compile(
    r"(?:old|original|search|find|target)_?(?:str|string|text|content|code|snippet)|old|search", re.IGNORECASE
)
_NEW_TEXT_KEY = re.compile(r"new|replace", re.IGNORECASE)
_SEARCH_BLOCK = re.compile(
    r"^[<-]{5,9} SEARCH>?\n(?::start_line:.*\n(?::end_line:.*\n)?-{5,9}\n)?((?:.*\n)*?)={5,9}$", re.MULTILINE
)
_HUNK = re.compile(
    r"^(?:@@|\*\*\* Update File:).*\n((?:(?!--- \S.*\n\+\+\+ )(?:[ +\\-].*)?(?:\n|\Z))+)", re.M
)
_SED = re.compile(r"""\bsed\b[^\n|;&]*? -i\b[^\n|;&]*?['"][\d,$]*s([/|#])((?:\\.|(?!\1)[^\\\n])+)\1""")
_SED_OPERATOR = re.compile(r"(?<!\\)[*\[^$]|\\[(){}+?|sSwWdbn]")
_PYTHON_OLD_TEXT = re.compile(r"""(?:\bold\w* = |\.replace\(\s*)r?('''|\"\"\")(.+?)\1""", re.DOTALL)
# A line's number as a file view or a search prints it, after the file's name if there is one.
# It starts with a line feed, since a search can skip to that and cannot skip to `^`.
_GUTTER = re.compile(r"\n(?:[\w./-]+\.\w+[:-](?=\d))? *\d+(?:[\t→:-]| ?[|│] ?|$)", re.MULTILINE)


def is_old_text(key: str, siblings: Iterable[str]) -> bool:
    """Whether an argument is the text that an edit replaces. Alone, `search` is only a query."""
    return bool(_OLD_TEXT_KEY.fullmatch(key)) and any(map(_NEW_TEXT_KEY.match, siblings))


def quotes_in(text: str) -> Iterator[str]:
    """What the patches, search-and-replace blocks, `sed -i` commands and scripts in a text quote."""
    for hunk in _HUNK.findall(text) if "@@" in text or "***" in text else ():
        yield "\n".join(line[1:] for line in hunk.split("\n") if not line.startswith(("+", "\\")))
    if " SEARCH" in text:
        yield from _SEARCH_BLOCK.findall(text)
    for _, pattern in _SED.findall(text) if "sed" in text else ():
        if not _SED_OPERATOR.search(pattern):
            yield re.sub(r"\\(.)", r"\1", pattern)
    if ".replace(" in text:
        yield from (old for _, old in _PYTHON_OLD_TEXT.findall(text))


@functools.lru_cache(maxsize=1024)
def as_read(text: str) -> str:
    """Every way to read a text, joined: as it is, without JSON's escapes, and without line numbers."""
    views = [v.replace("\r\n", "\n") if "\r" in v else v for v in dict.fromkeys((text, unescape(text)))]
    return "\0".join(dict.fromkeys([*views, *(_GUTTER.sub("\n", f"\n{view}")[1:] for view in views)]))
