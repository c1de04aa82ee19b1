"""Reads a line of output without the timestamps and prefixes that loggers and CI runners put before it."""

import re
from typing import NamedTuple

from headroom_probes.records.text.spans import line_end

_WIDTH = 1000
"""Characters of a line that are read. An error says so early, and minified lines run to megabytes."""

_TIME = r"\d\d:\d\d:\d\d (?:[.,]\d{1,9})? (?: Z | \ ?[+-]\d\d:?\d\d | \ (?:UTC|GMT|[AP]M) )?"
_STAMP = rf"(?: \d{{2,4}}[-/]\d\d (?:[-/]\d{{2,4}})? [T\ ] | [A-Z][a-z]{{2}}\ +\d{{1,2}}\ )? {_TIME}"
STAMP = re.compile(rf"\[? {_STAMP}", re.VERBOSE)
_PREFIX = re.compile(
    rf"""
    (?: (?: [^\t]{{1,120}} \t [^\t]{{1,120}} \t \ufeff? (?=\d{{4}}-) | \ + )?   # `gh run view --log`
        {_STAMP} (?: \ (?:stdout|stderr)\ [FP] | \ [0-9a-f]{{2}}[OE] )? (?: :?\s | $ )
      | \[ {_STAMP} \] :?\ ?
      | \[\ *\d+\.\d{{3,6}}\]\                                          # seconds since boot
      | \ *\[\ *\d+s\]\                                                 # Open Build Service
      | \#\d+\ \d+\.\d+\                                                # BuildKit
      | [a-z][\w.-]{{0,60}} [-_]\d+ \ +\|\                              # Compose
      | [@\w/.-]{{1,60}} [:\ ] (?:build|test|lint|dev|check|typecheck|check-types) :\   # workspace runners
      | \ *\[ (?: javac | exec | java | junit | cc | apply | \d+ | pod/\S+ ) \]\        # Ant, kubectl
      | \[rank\d+\]:\  | \(\w+\ pid=\d+[^()]{{0,40}}\)\  | ==>\ [\w.-]+:\  # PyTorch, Ray, Vagrant
      | \ *\d+> (?=\S) | remote:\ | \ufeff | \ *\#\#\[group\] (?=FAIL)
    ){{0,4}}
    """,
    re.VERBOSE,
)


class Line(NamedTuple):
    """A line after its prefixes and indentation."""

    start: int
    end: int
    indent: int
    text: str
    next: int
    """Where the next line starts."""


def stamp_of(line: str) -> str:
    """What a logger or a CI runner put in front of a line, if that holds a time."""
    prefix = _PREFIX.match(line, 0, _WIDTH)
    return prefix[0] if prefix and STAMP.search(prefix[0]) else ""


def read_line(text: str, start: int) -> Line:
    """The rest of the line from `start`."""
    end = line_end(text, start)
    raw = text[start:end]
    prefix = _PREFIX.match(raw, 0, _WIDTH)
    body = raw[prefix.end() :] if prefix else raw
    message = body.lstrip()
    begin = end - len(message)
    indent = len(body) - len(message)
    message = message.rstrip()
    return Line(begin, begin + len(message), indent, message[:_WIDTH], end + 1)
