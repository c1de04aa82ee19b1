"""What stands around a message on its line, and lines that only quote or mention an error."""

import re
from typing import NamedTuple

_WIDTH = 1000
"""How much of a line is read to decide about it."""

_TIME = r"\d\d:\d\d:\d\d (?:[.,]\d{1,9})? (?: Z | \ ?[+-]\d\d:?\d\d | \ (?:UTC|GMT|[AP]M) )?"
_STAMP = rf"(?: \d{{2,4}}[-/]\d\d (?:[-/]\d{{2,4}})? [T\ ] | [A-Z][a-z]{{2}}\ +\d{{1,2}}\ )? {_TIME}"
STAMP = re.compile(rf"\[? {_STAMP}", re.VERBOSE)
_PREFIX = re.compile(
    rf"""
    (?: (?: [^\t]{{1,120}} \t [^\t]{{1,120}} \t \ufeff? (?=\d{{4}}-) )?     # the job and step of `gh run view --log`
        {_STAMP} (?: \ (?:stdout|stderr)\ [FP] )? (?: :?\s | $ )
      | \[ {_STAMP} \] :?\ ?
      | \[\ *\d+\.\d{{3,6}}\]\                                              # seconds since boot
      | \#\d+\ \d+\.\d+\                                                    # BuildKit
      | [a-z][\w.-]{{0,60}} [-_]\d+ \ +\|\                                  # Compose
      | [@\w/.-]{{1,60}} [:\ ] (?:build|test|lint|dev|check|typecheck|check-types) :\     # workspace runners
      | \ *\[ (?: javac | exec | java | junit | cc | apply | \d+ | pod/\S+ ) \]\      # Ant, concurrently, kubectl
      | \ *\d+> (?=\S) | remote:\ | \ufeff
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


def read_line(text: str, start: int, end: int) -> Line:
    raw = text[start:end]
    prefix = _PREFIX.match(raw, 0, _WIDTH)
    body = raw[prefix.end() :] if prefix else raw
    message = body.lstrip()
    begin = end - len(message)
    indent = len(body) - len(message)
    message = message.rstrip()
    return Line(begin, begin + len(message), indent, message[:_WIDTH], end + 1)


GUTTER = re.compile(
    r"\s*+ (?:>\ *)? \d++ (?: \t | → | (?P<bar>\ +[|│]) | : (?!\d) | - (?=\s\s|$) )", re.VERBOSE
)
"""The line number of a file view, or of source that a diagnostic quotes."""

GREP_HIT = re.compile(
    r"""
    (?P<file> (?:[A-Z]:)? [^\s:"'()\[\]]+? \. [A-Za-z]\w{0,9} )
    (?: :\d++: (?! \d+:\ \S | \d+\ | \ \S | in\ [`'] | (?:\d+:)?(?i:error|fatal)(?::|\ \w+:) ) | -\d++- | : (?= [^\d\s(:] | \s\s | \t | \d{4}-\d\d- ) )
    """,
    re.VERBOSE,
)

HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n", re.MULTILINE)

HARMLESS = re.compile(
    r"""
    [✓✔√✅○↓] | (?: PASS | PASSED | XFAIL | XPASS | SKIP | SKIPPED | Passed ) \b (?!.*\bFAIL) (?!!|:\ *\d) | ok\ +\d | ---\ (?:PASS|SKIP): | ===\ [A-Z]+\ 
  | \[\ +(?:OK|RUN)\ *\] | \(pass\) | [$+]{1,3}\ (?!Category|Fully) | // | /\* | \*\ @ | \#\ (?!\s*Failed\ test|fail\ \d) | \#\#\[(?:group|command|debug)\]
  | (?: warning | note | help | hint ) (?:\[[\w-]+\])? :\ | =\ (?:note|help): | w:\ 
  | \S+? [:(]\d+ [\d:,)\]]* \ ?:?\ (?i: warning | note | info | remark ) \b | \d+:\d+\s+warning\s | \S+:\d+:\ \w*Warning:\ 
  | at\ \S+\ ?\( | File\ "[^"]*",\ line\ \d
  | .* (?: \ \.\.\.\ (?:ok|ignored|skipped.*|expected\ failure) | \ (?:PASSED|XFAIL|SKIPPED) (?:\ +\[\ *\d+%\])? ) $
    """,
    re.VERBOSE,
)
"""Passing tests, echoed commands, comments, warnings and stack frames, whatever words they hold."""

CODE = re.compile(
    r"""
    (?: raise | throw | except | catch | def | class | import | from | return | if | elif | else | let | const | var | fn | pub
      | func | case | use | with | await | export | echo | print | printf | assert | expect | it | describe | test | yield ) (?: \( | \ (?!code|result) )
  | [})\].] | >\ {3} | [\w.:!]++ \( (?! \d+(?:,\d+)*\) | \)\ [A-Za-z] ) | [\w.\[\]"']++ \ [-+|:]?=\  | [frb]?["'`] (?! [^"'`]+ ["'`] (?: \ [a-z] | ,\ ?(?:line\ )?\d ) )
  | (?: error | err | \w+Error ) \??:\ (?: [\w.&<>\[\]:|]++ (?:\ \|\ \w+)* | ["'`].*["'`] ) [,;] $ | error\??:\ (?:str|string|any|unknown|Error|bool|boolean|Optional\S+|None|null)\b
    """,
    re.VERBOSE,
)
"""Reads as a line of a program."""

CODE_ENDING = re.compile(r"""(?: \); | \ \{ | \ => | [\w"')]\( | \)\?; | ["'`]\)?, ) $""", re.VERBOSE)

DESCRIPTION = re.compile(
    r"""
    \#{1,6}\ | (?:[-*]|\d+\.)\ (?:\[.\]|\*\*|`) | \*\* | [0-9a-f]{7,12}\ [A-Za-z(] | (?:-\ )?(?i: fix(?:e[sd])? | feat | add(?:s|ed)? | handles? | should | returns? | raises? | throws? | if | when ) \b
  | --?[a-z][\w-]* [\ ,=]
  | .*? \b (?: should | will | would | may | might | whether | if\ (?:the|an?|it|any|there) | e\.g ) \b (?<!:\ should)
    """,
    re.VERBOSE,
)
"""Reads as documentation, a test's title or a commit's subject."""

ROUTINE = re.compile(
    r"(?:\S+\s+){0,5}?(?:\S*?[\[|=:\"])?(?:INFO|DEBUG|TRACE|(?<=[\[=\"])(?:info|debug))\b|I\d{4} "
)
"""Logged at a level that says that all is well."""
