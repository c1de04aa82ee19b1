"""Finds why a run failed, in the last lines before it says that it did.

    tar: Unrecognized archive format
    The command "tar xf oven.tgz" exited with 1.

No list of rules knows every tool. But here a plain word such as `unrecognized`, which proves nothing
elsewhere, is enough. If a step of a CI job failed with no such word, its warnings are taken as the reason,
or else the last thing that it printed.
"""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.failures import mentions
from headroom_probes.analyzer.facts.failures.lines import Line, read_line
from headroom_probes.records.text.gutters import QUOTED_OR_SEARCHED
from headroom_probes.records.text.kinds import content_kind
from headroom_probes.records.text.spans import line_start

_MOST_LINES = 20
"""About one screen. Earlier lines belong to steps that may have gone well."""

_ENDING = re.compile(
    r"""(?ix)
      \#\#\[error\] | \S*make\S*:\ \*\*\* | (?:\W+|error:\ )? (?:job|build) \ fail | finished:\ failure
    | (?!E\ ) .{0,300}? \b (?: exit(?:ed)? (?:\ with)? (?:\ code|\ status)? :?\ '?[1-9] | bad\ exit\ status
                             | non-?zero\ (?:exit|code) | marked\ build\ as\ failure )"""
)
_END_OF_STEP = re.compile(
    r"""(?ix) (?:\W*error\W+)?
    (?: process\ completed | job\ failed | script\ returned | \S+\ exited\ with\ code\ '
      | (?:the\ )? command\ ".*"\ .*exited | exited\ with\ code\ exit | build\ step\ ' )"""
)
"""The endings that a CI runner prints."""
_RUNNER = re.compile(
    r"\[Pipeline\]|##\[(?!error|warning)|::\w+|section_(?:start|end):|travis_(?:time|fold):"
    r"|Cleaning up |Uploading artifacts|Stage \".*skipped|\d\d:\d\d$"
)
"""A CI runner's other lines."""
_COMMAND = re.compile(r"\$ |##\[(?:endgroup|section)\]|\0")
"""What stands above this line is another command's output."""

_TROUBLE = re.compile(
    r"""(?ix)
    (?: (?<![\w/.=-]) | (?<=_) (?=(?-i:FAILED|FAILURE|ERROR):) ) (?<!\b0\ ) (?<!\bno\ ) (?<!\bwithout\ )
    (?: fail(?:s|ed|ing|ures?)? | error(?:s|ed)? | fatal | abort(?:ed|ing) | crashed | terminated | halted
      | killed | timed\ out | timeout: | exceed(?:s|ed) | too\ (?:many|long|large|old)
      | denied | rejected | refused | forbidden | blocked | expired | connection\ (?:closed|lost)
      | can(?:not|'t) | (?:could|did|does|is|was)n't | (?:could|did|do|does|is|are|was|were|has|have)\ not
      | not\ (?: found | valid | available | allowed | permitted | authorized | supported | installed
               | defined | set | met | in\ sync )
      | no\ (?: such | matching | [\w\ ]{1,30}\ (?:found|available|specified|provided|received) )
      | un(?: able | successful(?:ly)? | recogni[sz]ed | known | expected | supported | resolved | defined
            | met | authorized | available )
      | in(?: valid | compatible | correct | sufficient ) | illegal | missing | malformed | corrupt(?:ed)?
      | broken | mismatch(?:ed)? | conflicts? | already\ exists | out\ of\ (?:date|sync)
      | must | is\ required | required$ | violations? | offenses? | vulnerabilit(?:y|ies)
      | (?:leaks?|secrets?|issues?|problems?)\ (?:found|detected) )
    (?! [\w/-] | \.\w | \W{1,3}0\b )"""
)
_WARNING = re.compile(r"(?i)\W*warn(?:ing)?[:\]](?!.*deprecat)")
_GOING_WELL = re.compile(
    r"""(?ix) .* (?:\.\.\.|…) $ | \w+ing\b | [\w-]+ [:=]\ ? \S* $
    | .* \b (?: succe\w+ | passed | done | ok | completed? | finished | \d+\ ?(?:ms|s|sec|min) ) \b"""
)
"""Progress, a setting or a timing."""
_NO_CAUSE = re.compile(
    r"""(?ix)
    # Advice, progress, and the probes of a build
      (?:[>*]\ )? (?: for\ (?:more|further) | see | run | re-?run | try | use | please | you\ (?:can|may)
                    | to\ \w+ | learn | tip | info | note
                    | checking | compiling | downloading | installing | running | building ) \b
    | .*? \b (?: warn(?:ing)? | deprecated | skipp(?:ed|ing) | ignor(?:ed|ing) | can\ (?:result|lead|cause)
               | no\ (?:\w+\ )? (?:errors|issues|problems|warnings|vulnerabilities|leaks|changes) ) \b
    # A stack frame, quoted source, or a command
    | at\  | >(?!\ (?-i:[A-Z])) | \d*\ *\|[^|]*$ | \[command\] | npm\ (?:ERR!|error)
    # A count of none
    | 0\ \w"""
)
_NO_OUTPUT = (
    mentions.HARMLESS,
    mentions.CODE,
    mentions.DESCRIPTION,
    mentions.GREP_HIT,
    QUOTED_OR_SEARCHED,
    _NO_CAUSE,
)
_SHOWN_FILES = ("code", "prose", "diff", "json")


def causes(text: str, errors: list[Line]) -> Iterator[Line]:
    """The further lines that say why, just above those of `errors` that end a run."""
    known = {error.start for error in errors}
    done = 0
    for ending in sorted(error for error in errors if _ENDING.match(error.text)):
        above = list(_lines_above(text, ending, done))
        found = [line for line in above if line.start in known or _speaks_of_trouble(line.text)]
        if not _END_OF_STEP.match(ending.text):
            # An agent's command often shows a file, and then fails at something else.
            if found and content_kind("\n".join(line.text for line in reversed(above))) in _SHOWN_FILES:
                found = []
        elif not found:
            found = [line for line in above if _WARNING.match(line.text)] or [
                last for last in above[:1] if _is_output(last.text) and not _GOING_WELL.match(last.text)
            ]
        yield from (line for line in found if line.start not in known)
        done = line_start(text, ending.start)


def _lines_above(text: str, ending: Line, limit: int) -> Iterator[Line]:
    """What the failed command printed last, from the bottom up."""
    start = line_start(text, ending.start)
    for _ in range(_MOST_LINES):
        if start <= limit:
            return
        start = line_start(text, start - 1)
        line = read_line(text, start)
        if _COMMAND.match(line.text):
            return
        if line.text and not _RUNNER.match(line.text):
            yield line


def _speaks_of_trouble(message: str) -> bool:
    return bool(_TROUBLE.search(message)) and _is_output(message)


def _is_output(message: str) -> bool:
    """Whether a tool said this about the run: it is no source, advice, warning or routine logging."""
    return not (
        any(pattern.match(message) for pattern in _NO_OUTPUT)
        or mentions.CODE_ENDING.search(message)
        or (mentions.ROUTINE.match(message) and "FAIL" not in message)
    )
