"""Matches the fixed phrases of common tools with the short forms that everybody reads the same way."""

import functools
import re
from collections.abc import Iterable

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches

_NOT_NONE = r"\b(?!\W{1,3}(?:0|none)\b)"
_NO_PROBLEMS = (
    r"\b(?:no|0) (?:errors|issues|problems|violations)\b"
    r"|^\W*(?:[\w ]{1,20}: )?(?:ok|clean)(?: \(\d+ files?\))?\W*$"
)
_SHORT_FORMS = {
    r"On branch (\S+)": r"(?:^\W*|\b(?:branch|on)\W{1,3})\1(?![\w/-]|\.\w)",
    r"Your branch is up to date with '(\S+)'\.": r"\.\.\.\1$|(?<!not )(?:up.to.date|synced).{0,9}\1\b",
    r"Changes to be committed:": rf"(?<!not )(?<!no )(?<!\b0 )\bstaged{_NOT_NONE}|^(?-i:[AMDR][ MD]) \S",
    r"Changes not staged for commit:": (
        rf"(?<!no )(?<!\b0 )\b(?:un|not )staged{_NOT_NONE}|^\W*(?:modified|changed)\W{{1,3}}[1-9]"
        r"|^(?-i:[ AMR][MD]) \S"
    ),
    r"Untracked files:": rf"(?<!no )(?<!\b0 )\buntracked{_NOT_NONE}|^ *\?\?? \S",
    r"Unmerged paths:": rf"(?<!no )(?<!\b0 )\b(?:unmerged|conflict(?:s|ed)?){_NOT_NONE}|^UU \S",
    r"nothing to commit, working tree clean": r"(?<!not )\bclean\b(?![\w./-])",
    r"Traceback \(most recent call last\):": r"^\W*(?:python )?traceback\W*(?::|$)",
    r'File "(?:[^"]*/)?([^"/]+)", line (\d+), in (\S+)': r"(?<![\w.-])\1\W+(?:line |L)?\2\W+(?:in )?\3(?!\w)",
    r"=+ FAILURES =+": (
        rf"^\W*(?:failures|failed(?: tests)?){_NOT_NONE}[\W\d]*$"
        r"|(?<![\w-])(?<!no )failures\W?:? ?[\[{](?![\]}0])"
    ),
    r"All checks passed!|Success: no issues found in \d+ source files?": _NO_PROBLEMS,
}
"""By a pattern for the whole phrase, one for a new line that says as much. It may use the phrase's groups."""
_PHRASES = [(re.compile(phrase), short) for phrase, short in _SHORT_FORMS.items()]
_ANY_PHRASE = re.compile("|".join(_SHORT_FORMS)).fullmatch
_STATUS_HEADINGS = {
    phrase: re.compile(short, re.IGNORECASE).search
    for phrase, short in _SHORT_FORMS.items()
    if phrase.startswith(("Changes ", "Untracked ", "Unmerged "))
}
_MOST_SEARCHES = 200
"""Each reads every new line. One command prints a few such phrases, or a few tracebacks."""


def match_idioms(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """A heading or a status line has become its usual short form.

    `On branch main` / `Untracked files:` / `notes.md`
    `## main` / `?? notes.md`
    """
    lines = alignment.lines

    @functools.cache
    def find(pattern: str) -> int:
        search = re.compile(pattern, re.IGNORECASE).search
        return next((line for line in lines.new if search(lines.after.raw[line][:LONGEST_CONTEXT])), -1)

    misfiled = functools.cache(lambda: _headings_with_a_moved_file(alignment))
    for old in olds:
        if old in matches or not _ANY_PHRASE(old.text) or find.cache_info().misses >= _MOST_SEARCHES:
            continue
        if old.text in _STATUS_HEADINGS and old.text in misfiled():
            continue
        for phrase, short in _PHRASES:
            if found := phrase.fullmatch(old.text):
                first, *rest = re.split(r"\\(\d)", short)
                groups = (
                    re.escape(found[int(at)]) + after for at, after in zip(rest[::2], rest[1::2], strict=True)
                )
                if (line := find(first + "".join(groups))) >= 0:
                    yield Match(old, "reformatted", lines.span(line))


def _headings_with_a_moved_file(alignment: Alignment) -> set[str]:
    """The headings of `git status` that had a file which now stands only under another."""
    said: dict[str, set[str]] = {}
    above: set[str] = set()
    for line in alignment.lines.after.raw:
        own = {phrase for phrase, search in _STATUS_HEADINGS.items() if search(line[:LONGEST_CONTEXT])}
        above = own or (above if line[:1].isspace() else set())
        for word in re.findall(r"[^\s,;]++", line) if above else ():
            said.setdefault(word, set()).update(above)
    found, heading = set(), ""
    for line in alignment.lines.before.raw:
        if not line[:1].isspace():
            heading = line.strip()
        elif (words := line.split()) and heading not in said.get(words[-1], {heading}):
            found.add(heading)
    return found
