"""Paths, URLs, hashes and UUIDs: tells them from what only looks like one, and gives their exact form."""

import functools
import re
from urllib.parse import unquote

from headroom_probes.analyzer.facts.patterns import FILE_TYPES

ARTIFACT_KINDS = frozenset(("path", "url", "hash", "uuid"))
_FOLDER_NAMES = "src lib bin app apps test tests docs pkg cmd internal scripts build dist target node_modules"
_USUAL_FOLDERS = frozenset(_FOLDER_NAMES.split())
_DOT_FOLDER = re.compile(r"\.[a-z][\w-]++")
_NUMBERS_ONLY = re.compile(r"[\d./-]++[A-Za-z%]{0,3}(?:/s)?")
_ROOT = r"(?:~|\.\.?|[A-Za-z]:)?[/\\]"
_SPACED_PATH = rf"(?:{_ROOT}|[\w.-]++[/\\])(?:[\w.()&+@~/\\-]++ (?![-/]|\S*+:)){{1,8}}[\w.()&+@~/\\-]++"
QUOTED = re.compile(rf"""(["'`])({_SPACED_PATH})\1""")
_LONE_PATH = re.compile(_SPACED_PATH)
_BASE64 = re.compile(r"[A-Za-z0-9+/]++")
_RESERVED = re.compile(r"%(?=2[36Ff]|3[Ff])")
"""Escaped, `#`, `&`, `/` and `?` are data. Bare, they split a URL."""
_ENDING = re.compile(r"\.[A-Za-z]\w{0,9}$")
_LONGEST_PATH = 1000
"""Longer text with spaces is prose or a command."""
_SHORTEST_BASE64, _BASE64_SAMPLE = 24, 200
"""From this length on, capitals tell base64 from a path, and its start is enough to count them in."""
_BASE64_CAPITALS = 0.25
"""About 40% of base64 is capitals, and far less of a path."""
_SHORTEST_STEP = 3
"""The average length of a path's steps, with their slash. `a/b/c` and `y/n/q` list choices."""


@functools.lru_cache(8192)
def classify(kind: str, word: str) -> tuple[str, str, str]:
    """A candidate's kind (empty if it is no fact), its text less closing punctuation, and its exact form."""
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
        has_a_root = word[1:2] == ":" or (word[:1] in "\\." and word.count("\\") > 2)
        is_path = has_a_root or word.rpartition(".")[2] in FILE_TYPES
    else:
        parts = word.split("/")
        has_a_root = parts[0] in ("", ".", "..", "~") and len(word) > 2 and parts[1][:1] not in "*"
        has_a_folder = not parts[-1] or parts[0] in _USUAL_FOLDERS or _DOT_FOLDER.fullmatch(parts[0])
        is_deep = len(parts) > 2 and len(word) > _SHORTEST_STEP * len(parts) and not word[0].isdigit()
        is_shaped_so = bool(has_a_root or has_a_folder or is_deep or _ENDING.search(word))
        is_path = is_shaped_so and any(map(str.isalpha, word)) and not is_base64(word)
    return ("path" if is_path else ""), word, exact_path(word)


def exact_path(path: str) -> str:
    if "\\\\" in path:
        path = re.sub(r"\\+", r"\\", path)
    return path.removeprefix("./").rstrip("/\\") or path


def is_lone_path(text: str) -> bool:
    """Whether text with spaces is one path, and not a command with its arguments."""
    if len(text) > _LONGEST_PATH or not _LONE_PATH.fullmatch(text):
        return False
    words = text.split(" ")
    if any(_ENDING.search(word) for word in words[:-1]) or "/bin/" in words[0] or words[-1].startswith("."):
        return False
    has_spaced_names = re.match(_ROOT, text) and all(word[0].isupper() or "/" in word for word in words[1:])
    return bool(has_spaced_names or _ENDING.search(text))


def is_base64(word: str) -> bool:
    if len(word) < _SHORTEST_BASE64 or not _BASE64.fullmatch(word):
        return False
    sample = word[:_BASE64_SAMPLE]
    return sum(map(str.isupper, sample)) > _BASE64_CAPITALS * len(sample) and not word.isupper()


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
