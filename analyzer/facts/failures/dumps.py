r"""Finds the errors that are quoted in the object which Node.js prints after a stack trace.

    at run (push.js:4:9) {
  exitCode: 128,
  stderr: 'fatal: no such remote\n'
}

Anywhere else, such lines are source code.
"""

import re
from collections.abc import Callable, Iterator

from headroom_probes.analyzer.facts.failures.fields import is_error_field
from headroom_probes.analyzer.facts.failures.lines import read_line
from headroom_probes.records.text.spans import Span, line_start

_OPENS = re.compile(r"\ \{\ *$", re.MULTILINE)
_BEFORE_A_DUMP = re.compile(r"at \S.*[\d)>] \{$|(?:\[cause\]: )?\[\w*Error\b.*\] \{$")
_FIELD = re.compile(r"""(?:(?P<key>\w+): )?(?:(["'`])(?P<string>.*)\2|(?P<bare>[\w-]+))(?: \+|,)?$""")
_PIECE = re.compile(r"(?:[^\\]|\\[^n])++|\\n")
_MOST_LINES = 200
"""A dump of a failed request may run on for thousands, and says what failed near its start."""


def dumped_errors(text: str, find_errors: Callable[[str], list[Span]]) -> Iterator[Span]:
    at = 0
    while opening := _OPENS.search(text, at):
        line = read_line(text, line_start(text, opening.start()))
        for _ in range(_MOST_LINES if _BEFORE_A_DUMP.match(line.text) else 0):
            line = read_line(text, min(line.next, len(text)))
            if not line.text or (line.text[0] == "}" and not line.indent):
                break
            if not (field := _FIELD.match(line.text)):
                continue
            if field["bare"] and field["key"] and is_error_field(field["key"], field["bare"]):
                yield line.start, line.start + field.end("bare")
            for piece in _PIECE.finditer(line.text, *field.span("string")) if field["string"] else ():
                start = line.start + piece.start()
                yield from ((start + a, start + b) for a, b in find_errors(piece[0]))
        at = max(line.end, opening.end())
