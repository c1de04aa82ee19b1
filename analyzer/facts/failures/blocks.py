"""Finds the lines that continue an error, such as `Expected: 3`, which hold no error word of their own."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.facts.failures.lines import Line, read_line
from headroom_probes.records.text.spans import Span

_MOST_LINES = 40
"""Where no indent shows the end: enough for an assertion's diff, without taking in the rest of a log."""


class _Block(NamedTuple):
    """How one tool lays out a failure of several lines."""

    head: re.Pattern[str]
    """Its first line."""
    body: re.Pattern[str]
    """Lines that belong to the failure."""
    skipped: re.Pattern[str]
    """Lines to step over. Any other line ends the block."""
    indented: bool
    """Only lines indented further than the head belong to it."""


def _block(head: str, body: str, skipped: str = "(?!)", *, indented: bool = False) -> _Block:
    return _Block(re.compile(head), re.compile(body), re.compile(skipped), indented)


_FRAME = (
    r"at \S|File \"|from \S+:\d|\.\.\. \d+ |(?:> *)?\d* *\||note: |\^|~|# \S+:\d"
    r"|stack backtrace|[Ss]tack [Tt]race"
)
_COMPARISON = (
    r"(?i:(?:expected|actual|received|got|want(?:ed)?|but (?:was|got)|left|right|which is|value of|message"
    r"|symbol|location|required|found|reason|detail|error(?: message)?)(?: [a-z]+){0,4} *:)|Expected |but: "
)
_NOTE = r"\S+[:(]\d+[\d:,)]* ?: +note: (?!See https?:)|= note: (?!this error originates|`#\[)|Snapshot name: "
"""A compiler's note belongs to the error above it. After a warning, it is no error."""
_SHELL_TRACE = r"(?::|\[+|'\['|echo|exit|cd|git|set|export|rm|cat|source|trap|true|[A-Z_]+=\S*)(?: |$)"
"""Under `set -x`, the next command starts with a plus, as a line of a diff does."""
_TEXT = rf"(?!{_FRAME}).*\w"
_BLOCKS = [
    _block(
        r"AssertionError.* Expected values to be |Expected values to be ",
        r"[-+] (?!actual|expected)|\S.* [!=]== ",
        r"$|\+ actual|(?!at |code:).*",
    ),
    _block(r"#\s+Failed test", r"#\s+(?:got|expected):", r"#\s+at "),
    _block(r"Caused by:$|.*(?:Error|Exception|error|ERROR|Error Message):$", _TEXT, indented=True),
    _block(r"\* What went wrong:$", _TEXT),
    _block(r"thread .* panicked at \S+:$", _TEXT),
    _block(r"--- FAIL: ", r"(?!---|Error Trace:|Test:|Diff:|@@|\+\+\+|/\S+:\d+$).*\w", r".*", indented=True),
    _block(r"● ", _TEXT, r"$|[^\w]*$", indented=True),
    _block(r"•!? (?:\[[A-Z]|Failure|Panic)", r"(?!\S+:\d+$|-{5}|Timeline|Captured).*\w", r"\S+:\d+$"),
    _block(r"\[(?:FAILED|PANICKED|TIMEDOUT)\] ", r"(?!In \[|-{5}|<< |\[\w+\] ).*\w"),
    _block(r".*\.{4} ?Failed$", r"- (?:hook id|exit code|files were modified)", "- duration"),
    _block(r"(?:Failed example|Expected|Got|Differences \(.*\)):$", r"(?!@@).*\w", r".*", indented=True),
    _block(r"│ +(?i:critical|high|moderate|medium|low) ", r"│(?! More info).*\w", r"[├│]"),
    _block(r"Execution failed for task ", r"[>*] (?!Try|Task|Get more|Run with|Exception is)\S"),
    _block(r"Failure/Error:", _TEXT, "$"),
    _block(r"(?:\d+\) )?Failure:$|\S+:\d+: (?:Failure|FAILED:)$", rf"(?!\[ ){_TEXT}"),
    _block(r"\d+ failed$", r".* › ", indented=True),
    _block(r"CMake Error|Undefined symbols", _TEXT, indented=True),
    _block(r".*validation errors? for ", r"(?!For further)(?:[\w.]+$|.*[\[(]type=)", "For further"),
    _block(r".*error TS\d+: ", r"[A-Z].*\.$", indented=True),
    # Compilers and assertions put what they compared a few lines down, after quoted source.
    _block(
        r"",
        rf"{_COMPARISON}|{_NOTE}|\| +[-|_ ]*\^+ +\w"
        rf"|[-+] (?!(?i:expected|actual|received|snapshot )|{_SHELL_TRACE})\S(?<![*`])(?=.*[:,\d'\"])",
        r"$|--> |\d* *\||[\^~ ]+$|.*[;{}]$|[-+] (?i:expected|actual|received|snapshot )",
    ),
]
_ANNOUNCED = _block(r"(?!Traceback).*:$", rf"(?!\d+\) ){_TEXT}", indented=True)
"""An error of any tool that ends in a colon announces a list or a reason."""


def following_lines(text: str, head: Line, heads: set[int]) -> Iterator[Span]:
    """The lines after `head` that belong to the same failure, up to the next line in `heads`."""
    block = next(block for block in _BLOCKS if block.head.match(head.text))
    yield from _lines_of(block, text, head, heads)
    if block is _BLOCKS[-1] and _ANNOUNCED.head.match(head.text):
        yield from _lines_of(_ANNOUNCED, text, head, heads)


def _lines_of(block: _Block, text: str, head: Line, heads: set[int]) -> Iterator[Span]:
    line = head
    for _ in range(len(text) if block.indented else _MOST_LINES):
        if line.next >= len(text):
            return
        line = read_line(text, line.next)
        if line.start in heads or (block.indented and line.text and line.indent <= head.indent):
            return
        if block.body.match(line.text):
            yield line.start, line.end
        elif not block.skipped.match(line.text):
            return


_LISTS_FAILURES = re.compile(r"\d+ failing$|Failures:$|There (?:was|were) \d+ (?:failure|error)s?:$")
_MOST_ENTRY_LINES = 200
"""The list has ended if its next number does not come within this many lines."""


def numbered_failures(text: str, errors: list[Line]) -> Iterator[Span]:
    """The titles in a test runner's closing list of failures, such as `1) Oven gets hot`."""
    for line in (error for error in errors if _LISTS_FAILURES.match(error.text)):
        number, left = 1, _MOST_ENTRY_LINES
        while left and line.next < len(text):
            line, left = read_line(text, line.next), left - 1
            if _LISTS_FAILURES.match(line.text) or line.text == "\0":
                break
            if line.text.partition(" ")[0] == f"{number})":
                yield from ((part.start, part.end) for part in _title(text, line))
                number, left = number + 1, _MOST_ENTRY_LINES


def _title(text: str, first: Line) -> list[Line]:
    """Mocha gives each enclosing suite a line, indented further, and ends the last with a colon."""
    lines = [first]
    while not lines[-1].text.endswith(":"):
        line = read_line(text, min(lines[-1].next, len(text)))
        if line.indent <= lines[-1].indent:
            return [first]
        lines.append(line)
    return lines


_GO_EVENT = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)|--- (?:PASS|FAIL|SKIP): ")
_GO_INDENT = 4
"""`go test` indents what a test logs by this much."""
_GO_NOISE = re.compile(r"Error Trace:|Test:|Diff:|@@|\+\+\+|---|/\S+:\d+$|\S+\.go:\d+:$|\W*$")


def go_test_messages(text: str) -> Iterator[Span]:
    """What failed tests logged under `go test -v`, which prints it before it says that they failed."""
    if "=== RUN" not in text or not (failed := set(re.findall(r"--- FAIL: (\S+)", text))):
        return
    running = None
    for raw in re.finditer(r".+", text):
        line = read_line(text, raw.start())
        if event := _GO_EVENT.match(line.text):
            running = event[1]
        elif running in failed and line.indent >= _GO_INDENT and not _GO_NOISE.match(line.text):
            yield line.start, line.end
