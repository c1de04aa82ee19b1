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
    (?: (?: [^\t]{{1,120}} \t [^\t]{{1,120}} \t \ufeff? (?=\d{{4}}-) | \ + )?   # `gh run view --log`
        {_STAMP} (?: \ (?:stdout|stderr)\ [FP] | \ [0-9a-f]{{2}}[OE] )? (?: :?\s | $ )
      | \[ {_STAMP} \] :?\ ?
      | \[\ *\d+\.\d{{3,6}}\]\                                          # seconds since boot
      | \#\d+\ \d+\.\d+\                                                # BuildKit
      | [a-z][\w.-]{{0,60}} [-_]\d+ \ +\|\                              # Compose
      | [@\w/.-]{{1,60}} [:\ ] (?:build|test|lint|dev|check|typecheck|check-types) :\   # workspace runners
      | \ *\[ (?: javac | exec | java | junit | cc | apply | \d+ | pod/\S+ ) \]\        # Ant, kubectl
      | \[rank\d+\]:\  | \(\w+\ pid=\d+[^()]{{0,40}}\)\  | ==>\ [\w.-]+:\  # PyTorch, Ray, Vagrant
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


def stamp_of(line: str) -> str:
    """What a logger or a CI runner put in front of a line, if that holds a time."""
    prefix = _PREFIX.match(line, 0, _WIDTH)
    return prefix[0] if prefix and STAMP.search(prefix[0]) else ""


def read_line(text: str, start: int, end: int) -> Line:
    raw = text[start:end]
    prefix = _PREFIX.match(raw, 0, _WIDTH)
    body = raw[prefix.end() :] if prefix else raw
    message = body.lstrip()
    begin = end - len(message)
    indent = len(body) - len(message)
    message = message.rstrip()
    return Line(begin, begin + len(message), indent, message[:_WIDTH], end + 1)


GREP_HIT = re.compile(
    r"""
    (?P<file> (?:[A-Z]:)? [^\s:"'()\[\]]+? \. [A-Za-z]\w{0,9} )
    (?: :\d++:                                                          # a line number, but no diagnostic
        (?! \d+:\ \S | \d+\ | \ \S | in\ [`'] | (?:\d+:)? (?i:error|fatal) (?::|\ \w+:) )
      | -\d++-                                                          # a line of context
      | : (?= [^\d\s(:] | \s\s | \t | \d{4}-\d\d- ) )                   # no line number
    """,
    re.VERBOSE,
)

HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n", re.MULTILINE)

HARMLESS = re.compile(
    r"""
    # Tests that did not fail
      [✓✔√✅○↓] | (?: PASS | PASSED | XFAIL | XPASS | SKIP | SKIPPED | Passed ) \b (?!.*\bFAIL) (?!!|:\ *\d)
    | ok\ +\d | ===\ [A-Z]+\ | ---\ (?:PASS|SKIP): | \[\ +(?:OK|RUN)\ *\] | \(pass\)
    | .* \ \.\.\.\ (?: ok | ignored | skipped.* | expected\ failure ) $
    | .* \ (?: PASSED | XFAIL | SKIPPED ) (?:\ +\[\ *\d+%\])? $
    # Echoed commands and comments
    | [$+]{1,3}\ (?!Category|Fully) | \#\#\[(?:group|command|debug)\]
    | // (?!\S+:\S+\ +(?:FAILED|TIMEOUT)\ in) | /\* | \*\ @
    | \#\ (?!\s*Failed\ test|fail\ \d|Looks\ like\ you\ failed)
    # Warnings and notes
    | (?: warning | note | help | hint ) (?:\[[\w-]+\])? :\ | w:\ | =\ (?:note|help):
    | \S+? [:(]\d+ [\d:,)\]]* \ ?:?\ (?i: warning | note | info | remark ) \b
    | \S+:\d+:\ \w*Warning:\ | \d+:\d+\s+warning\s
    # A build's probes, for which no is an answer, and Docker's note before a pull
    | --\ (?: Looking\ for | Performing\ Test ) \  | Unable\ to\ find\ image\ \S+\ locally$ | debconf:[ ]
    # An empty field, or a measurement
    | (?:==\d+==\ )? ERROR\ SUMMARY:\ 0\  | [\w ]*\w\ [Ee]rror:\ +\d+\.\d+%?$
    | (?i: errors? :\ * \(? (?: none | null | nil | false | n/a | 0 ) \)? \.? $ )
    # Stack frames
    | at\ \S+\ ?\( | File\ "[^"]*",\ line\ \d
    """,
    re.VERBOSE,
)
"""Never an error, whatever words it holds."""

CODE = re.compile(
    r"""
    # A keyword
      (?: raise | throw | except | catch | def | class | import | from | return | if | elif | else | let
        | const | var | fn | pub | func | case | use | with | await | export | echo | print | printf
        | assert | yield ) (?: \( | \ (?!code|result) )
    # The rest of an expression, or a prompt
    | [})\]] | \. (?=\w+(?:\(|[,;]?$)) | >\ {3}
    # A call, unless it is how Jest names a failed matcher, a file with its line, or `free(): ...`
    | (?! expect\((?:received|locator|jest\.fn\(\))\) )
      [\w.:!]++ (?<!:) \( (?! \d+(?:,\d+)*\) | \):?\ +[A-Za-z] )
    # An assignment
    | [\w.\[\]"']++ \ [-+|:]?=[ ]
    # A string, unless it is a name that a message starts with
    | [frb]?["'`] (?! [^"'`]+ ["'`] (?: \ [a-z] | ,\ ?(?:line\ )?\d ) )
    # A field or its type
    | (?: error | err | \w+Error ) \??:\ (?: [\w.&<>\[\]:|]++ (?:\ \|\ \w+)* | ["'`].*["'`] ) [,;] $
    | error\??:\ (?: str | string | any | unknown | Error | bool | boolean | Optional\S+ | None | null )
      (?: $ | \ *[=|,;)] )
    """,
    re.VERBOSE,
)
"""Reads as a line of a program."""

CODE_ENDING = re.compile(
    r"""(?: \); | \ \{ | \ => | [\w"')]\( | \)\?; | ["'`]\)?, ) $ | ,\ +(?:--|//|\#)[ ]""", re.VERBOSE
)

DESCRIPTION = re.compile(
    r"""
      \#{1,6}\ | (?:[-*]|\d+\.)\ (?:\[.\]|\*\*|`) | \*\*                # Markdown
    | [0-9a-f]{7,12}\ [A-Za-z(]                                         # a commit
    | (?: modified | deleted | renamed | new\ file ) :\ \               # git status
    | (?: The | This | It ) \ (?:\w+\ ){0,2} (?: returns | raises | throws | responds ) \b
    | --?[a-z][\w-]* [\ ,=]                                             # an option's help
    | (?:-\ )? (?i: fix(?:e[sd])? | feat | add(?:s|ed)? | handles? | should | returns? | raises? | throws?
                  | if | when ) \b
    | .*? \b (?: should | will | would | may | might | whether | if\ (?:the|an?|it|any|there) | e\.g ) \b
      (?<!:\ should)
    """,
    re.VERBOSE,
)
"""Reads as documentation, a test's title or a commit's subject."""

ROUTINE = re.compile(
    r"(?:\S+\s+){0,5}?(?:\S*?[\[|=:\"])?(?:INFO|DEBUG|TRACE|(?<=[\[=\"])(?:info|debug))\b|I\d{4} "
)
"""Logged at a level that says that all is well."""
