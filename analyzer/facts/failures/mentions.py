"""Patterns for lines that only quote or mention an error."""

import re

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
"""The file name in front of a line that a search found."""

HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n", re.MULTILINE)

HARMLESS = re.compile(
    r"""
    # Tests that did not fail
      [✓✔√✅○↓] | (?: PASS | PASSED | XFAIL | XPASS | SKIP | SKIPPED | Passed ) \b (?!.*\bFAIL) (?!!|:\ *\d)
    | ok\ +\d | ===\ (?!FAIL)[A-Z]+\ | ---\ (?:PASS|SKIP): | \[\ +(?:OK|RUN)\ *\] | \(pass\)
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
      \#{1,6}\ | (?:[-*]|\d+\.)\ (?:\[.\]|\*\*|`) | \*\*(?!\*)          # Markdown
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
