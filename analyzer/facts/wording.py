"""What names, words and code look like in running text."""

import functools
import re

from headroom_probes.analyzer.facts.blanks import BLANK
from headroom_probes.records.text.spans import Span

NAME = re.compile(
    r"""(?x) [A-Za-z_-] (?<![\w-].)                                # a set first, which a search can skip to
    (?: (?<=[A-Za-z]) [a-z]*+ (?=[\dA-Z_-])
        (?: (?: [A-Z]++[a-z]{2} | (?<=[a-z]{2})[A-Z] | [A-Z]*+(?:_++[^\W_]|\d) ) \w*+ (?:-\w++)*+
          | (?=[A-Za-z-]*+[\d_]) [A-Z]*+ (?:-\w++)++ (?:\.\d++)*+ )
      | (?<=-) (?<!diff\ -) -[A-Za-z][\w-]*+                       # a flag
      | (?<=_) _*+[a-z]\w*+(?<![^_]_) )"""
)
"""A word that no sentence would have: `snake_case`, `camelCase`, `utf8`, `web-0`, `--force`."""
_NEXT_NAME = re.compile(
    rf"""(?sx) (?: [^A-Za-z_-]*+ [A-Z]?+ [a-z]++ (?![\dA-Z_-]) )*+ [^A-Za-z_-]*+
    (?: ({NAME.pattern.removeprefix("(?x)")}) | [\w-]++ | \Z )"""
)
"""Passes over plain words in one go, where a search for `NAME` would stop at each letter."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}✓✔✗✘✕✅❌]|[^\W{_UNSPACED}]++(?:['’](?:t|s|re|ve|ll|d|m)\b)?")
"""In scripts without spaces, each character is a word. A tick or a cross is one too."""
OPERATOR = re.compile(r"[=!]==?|[<>]=|&&|\|\||[-+*/]=|[-+*/%<>=!&|^]")
TOKEN = re.compile(rf"\w++|{OPERATOR.pattern}|[^\w\s\\{BLANK}]")
"""A token of code. A backslash is none, since quoting adds and removes them."""

_CODE = re.compile(
    r"""(?x)
      ^[-+]?\s*+ (?: (?: def|class|if|elif|for|while|with|except|case|match )\ .*:$
                   | (?: else|try|finally|except|pass|break|continue|return|fi|done|esac|end ):?$
                   | (?: return|raise|yield|assert|await|import|del )\ (?![a-z]++\ [a-z]++\ [a-z]++\ [a-z])
                   | from\ \S++\ import\  | \#include | @[\w.]++(?:\(|$) | [\])}]
                   | [\w.\[\]"'*]++,$ | [\w.]++=\S++,$ | [ MADRCU?!]{1,2}\ ++\x00++$ )
    | [\w\])]\ (?: [-+*/|&:!=<>]?= | === | !== | && | \|\| )\ \S
    | \w\((?!e?s\)) | [\w)]\[[\w"'\x00:-] | [{(\[]$ | \S;$ | \),$"""
)
is_code = _CODE.search
"""Whether a line, with its exact facts blanked, reads as code."""
NO_CODE = re.compile(r"(?<=^error)\[\w++\]|\(\d++,\d++\)(?=:)|`[^`]*+`|(?<=[a-z] )'[^']*+'(?=[ .]|$)")
"""What makes a message look like code: its code, its line and column, and what it quotes."""

_FILLER_WORDS = """a an the of to in on at by for from with and as is are was were be been being has had have
    it its that this these those which there do does did will just really simply basically actually please"""
FILLERS = frozenset(_FILLER_WORDS.split())
"""The words of a sentence that are not its content."""
NEGATIONS = frozenset(("not", "no", "never", "without", "neither", "nor", "不", "没", "未"))
_SAME = {"none": "null", "nil": "null", "cannot": "not", "failure": "failed", "failures": "failed"}
_SAME["Σ".lower()] = "total"
_CONTRACTION = re.compile(
    r"(?i)\b(?:([a-z]+)n['’]t|(can)not|(i|you|we|they|it|that|there|here|what|who)['’](s|re|ve|ll|m))\b"
)
_IN_FULL = {"wo": "will", "ca": "can", "sha": "shall"}
_IN_FULL |= {"s": "is", "re": "are", "ve": "have", "ll": "will", "m": "am"}


def uncontracted(text: str) -> str:
    """With `will not` for `won't`, `can not` for `cannot` and `it is` for `it's`."""
    if "'" not in text and "’" not in text and "annot" not in text:
        return text
    return _CONTRACTION.sub(_in_full, text)


def _in_full(found: re.Match[str]) -> str:
    if verb := found[1] or found[2]:
        return f"{_IN_FULL.get(verb.lower(), verb)} not"
    return f"{found[3]} {_IN_FULL[found[4].lower()]}"


def name_spans(text: str, start: int, end: int) -> list[Span]:
    return [found.span(1) for found in _NEXT_NAME.finditer(text, start, end) if found.lastindex]


@functools.lru_cache(65536)
def plain(word: str) -> str:
    """A word without what a faithful rewrite may change: case, emphasis, a plural, a contraction."""
    word = word.lower().replace("’", "'")
    if word.endswith("n't"):
        return "not"
    word = word.partition("'")[0].strip("_")
    if word in _SAME or word in FILLERS:
        return _SAME.get(word, word)
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def plain_words(text: str) -> list[str]:
    return [word for word in map(plain, WORD.findall(uncontracted(text))) if word]


def content_words(text: str) -> list[str]:
    """The words that count in prose. The last one always does, as in `logging is on`."""
    words = plain_words(text)
    ends_in_a_word = text[-1:].isalpha() and words[-1:] == ["on"]
    return [word for word in words if word not in FILLERS] + words[-1:] * ends_in_a_word or words
