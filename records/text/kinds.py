"""Says what kind of content a tool result holds, from a sample of its lines."""

import re
from collections import Counter
from typing import Literal, cast

from headroom_probes.records.text.gutters import SPACED_BAR

type Kind = Literal["json", "tabular", "code", "prose", "log", "diff", "search", "unknown"]

_WINDOW = 1500
"""Characters read at each of three places: the start, the middle and the end."""
_ENDING = _WINDOW // 4
"""Characters at the end in which a test run's summary is looked for."""
_MOST_LINES = 40
_LINE_WIDTH = 240
"""The sample is cut to this many lines of this width, so that a text of any size costs the same."""
_LOG_WORD_WITHIN = 160
"""A log level stands near the start of its line, after the time and the logger's name."""
_ENOUGH = 0.4
"""The share of sampled lines that must agree."""
_CLEAR_MAJORITY = 0.6
"""With more than this share, lines are not tested for being a table: logs and code line up too."""
_REGULAR_ROWS = 0.7
"""The share of a table's lines that have the same columns. Titles, rules and totals make up the rest."""
_FEWEST_ROWS = 3
"""Two lines line up by chance."""

_JSON = re.compile(
    r'\s*+(?:\[\s*+)*+(?:\{\s*+(?:"[^"\n]*"\s*:|\})|(?<=[\[\s])(?:"[^\n]*"|-?[\d.]+)\s*[,\]]\s*+(?:["\d{\[-]|\Z))|\s*\[\]\s*\Z'
)
_DIFF = re.compile(r"^(?:diff --git |@@ -\d[\d,]* \+\d[\d,]* @@)", re.MULTILINE)
# A test run is known by its banners, since most of its lines are quoted source and stack frames.
# It starts with a line feed, since a search can skip to that and cannot skip to `^`.
_TEST_RUN = re.compile(
    r"""(?mx) \n (?:
        =+\ (?: test\ session\ starts | FAILURES | ERRORS | short\ test\ summary\ info ) \ =
      | (?:=+\ )? \d+\ (?:failed|passed|errors?) \b [\w ,]* \ in\ \d[\d.]*s
      | Traceback\ \(most | Ran\ \d+\ tests?\ in\ | test\ result:\ | running\ \d+\ tests?$ | TAP\ version\ \d
      | Test\ Suites:\ | ===\ RUN\ | ---\ FAIL:\ | Node\.js\ v\d | \S+:\ error\ TS\d )"""
)
# Not part of `_ANY_LINE`: on its own, the search can skip to the letters that these words start with.
_LOG_WORDS = re.compile(
    r"""(?x) (?=[TDIWEFewnNPSH.]) (?:
        \b (?: TRACE | DEBUG | INFO | WARN | WARNING | ERROR | FATAL | PASSED | FAILED | SKIPPED ) \b
      | \b (?: [Ee]rror | [Ww]arning | [Nn]ote ) (?: \ [A-Z]+\d+ | \[\w+\] )? :[ ]
      | \.\.\.\ (?:ok|FAIL) | HTTP/\d\.\d"\ \d{3} )"""
)
_MAY_HOLD_LOG_WORDS = re.compile(r"TRACE|DEBUG|INFO|WARN|ERROR|FA[IT]|PASSED|SKIPPED|HTTP/|\.\.\. |: ")
"""Most lines have none of these, and a search for plain words is several times as quick."""
_ANY_LINE = re.compile(
    r"""(?x)
    (?P<log>
        \W{0,2} (?: \d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d: | \d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d
                  | [IWEF]\d{4}\ \d | (?:time|ts|level)= | \ *\d+\.\d{6}\] )
      | \s*+ (?: Traceback\ | File\ ".*",\ line\ \d | at\ \S+\ ?\( | (?:PASS|FAIL|FAILED|ok|npm|E)\s
               | [✓✔✕✗] | ===\ RUN | ---\ (?:PASS|FAIL) | \[\w+\]\  | -->[ ]
               | \d*+\ *+ (?<=\ ) \| (?:\ [^|]*)?$
               | ={5,}\ \w | (?: Compiling | Checking | Downloading | Downloaded | Building | Running
                               | Finished | Collecting | Requirement )\ ) )
    | (?P<search>
        (?:[A-Z]:)? [^\s:]* [./] [\w-]+ (?: :\d+: | -\d+- | :(?=\s*\S) )
      | \s*+ (?:-\ )? [\w.@~-]*+ (?: [/\\] [\w.@\[\]+-]++ )++ /?$ | [│\ \xa0]*+ [├└]─ )
    | (?P<code>
        \s*+ (?: (?: def | class | import | from | return | if | elif | for | while | fn | pub | let | const
                   | var | func | function | use | export | package | async | await | raise | assert | impl
                   | public | private | static | type ) \ .*[^.]$
               | // | /\* | \*/ | \#(?:include|define|\[|!) | @\w | \"\"\" | (?:else|try|finally):
               | </?\w+[ >/] | [\w.\[\]]++\ [-+|:]?=\  | [\w.]++\( | [\])}] )
      | \s++ (?: \#\  | \.\w | \w++=\S+,$ )
      | .*+ (?: (?<=[{;(\[]) | (?<=\),) ) )
    | (?P<prose>
        (?: .*? \b [^\W\d_]++ [,.]?\ )?? (?: [^\W\d_]{1,20}+ [,.]?\ ){5}
      | \#{1,6}\ \w | \s*+ (?:[-*]|\d+\.) \ \S+\ \S | [^。，]*+[。，] )"""
)
"""The name of the first group that matches is the line's kind."""

_GAP_STARTS, _INNER_GAPS = re.compile(r" (?<=\S )"), re.compile(r" (?<=\S ) *+(?=\S)")


def content_kind(text: str) -> Kind:
    """The kind that most of the text is. It reads at most a few thousand characters."""
    head = text[:_WINDOW].removeprefix("\ufeff")
    if _JSON.match(head):
        return "json"
    if ("@@" in head or "diff" in head) and _DIFF.search(head):
        return "diff"
    if _TEST_RUN.search(f"\n{head}") or _TEST_RUN.search(text, max(len(text) - _ENDING - 1, 0)):
        return "log"
    lines = _sample(text)
    gutters = list(map(SPACED_BAR.match, lines))
    if gutters.count(None) < len(lines) / 2:
        bare = [line[gutter.end() :] if gutter else line for line, gutter in zip(lines, gutters, strict=True)]
        lines = list(filter(str.strip, bare))
        if lines and _JSON.match("\n".join(lines[:3])):
            return "json"
    votes: dict[Kind, int] = {}
    majority = len(lines) * _CLEAR_MAJORITY
    for kind in map(_line_kind, lines):
        votes[kind] = votes.get(kind, 0) + 1
        if votes[kind] > majority and kind not in ("prose", "unknown"):
            return kind
    if _is_table(lines):
        return "tabular"
    unknown = votes.pop("unknown", 0)
    kind = max(votes, key=votes.__getitem__, default="unknown")
    count = votes.get(kind, 0)
    return kind if count >= _ENOUGH * (count + unknown) else "unknown"


def _sample(text: str) -> list[str]:
    if len(text) <= 3 * _WINDOW:
        lines = text.split("\n")
    else:
        middle = len(text) // 2
        lines = text[:_WINDOW].split("\n")
        lines += text[middle : middle + _WINDOW].split("\n")[1:-1] + text[-_WINDOW:].split("\n")[1:]
    kept = list(filter(str.strip, lines))
    return [line[:_LINE_WIDTH].rstrip() for line in kept[:: 1 + len(kept) // _MOST_LINES]]


def _line_kind(line: str) -> Kind:
    if _MAY_HOLD_LOG_WORDS.search(line) and _LOG_WORDS.search(line, 0, _LOG_WORD_WITHIN):
        return "log"
    found = _ANY_LINE.match(line)
    return cast(Kind, found.lastgroup) if found else "unknown"


def _is_table(lines: list[str]) -> bool:
    """Whether most lines have the same number of delimiters, or blank columns in the same places."""
    if len(lines) < _FEWEST_ROWS:
        return False
    most = len(lines) * _REGULAR_ROWS
    for delimiter in filter("".join(lines).__contains__, ",\t|;│"):
        counts = Counter(
            line.strip().count(delimiter) - line.count(", ") * (delimiter == ",") for line in lines
        )
        width, rows = counts.most_common(1)[0]
        if width and rows >= most:
            return True
    if sum(1 for line in lines if "  " in line.strip()) < most / 2:
        return False
    gaps = Counter(gap.start() for line in lines for gap in _GAP_STARTS.finditer(line))
    gaps.update(-gap.end() for line in lines for gap in _INNER_GAPS.finditer(line))
    return sum(1 for rows in gaps.values() if rows >= most) >= 2
