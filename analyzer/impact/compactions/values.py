"""The exact facts and names in prose: a user's message, or a summary."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.facts.blanks import BLANK, blanked
from headroom_probes.analyzer.facts.cells import values_of
from headroom_probes.analyzer.facts.values import is_within
from headroom_probes.analyzer.facts.wording import name_spans
from headroom_probes.analyzer.formats.document import NO_ROW, Cell
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Dimension, Span
from headroom_probes.records.text.source import Source

_POSITION = re.compile(
    r"""(?xim)
      ^(?:[#*>|-]|[^\S\n])*+ \d{1,3}[a-z]?[.):]\**(?=\s) | \(\d\) | \(\d++[-–]\d++\) | ^\ *\d+(?:[\t→]|\ {4})
    | \b(?:lines?|steps?|phases?|parts?|options?|messages?|L) \ ?[~(]?
      \d++ (?: (?:\ ?[-–/]\ ?|,\ |,?\ and\ |\ to\ ) ~?\d++ )*+
    | (?<![\w/.:-]) (?!\w+://) [\w/-]++\.[a-z]{1,4}`? (?<!\.com|\.net|\.org) :\d++ (?:[-–:,]\d++)*+"""
)
"""The numbers of a list and of lines. They say where something stands, and go stale with the next edit."""
_TAG = re.compile(r"</?[A-Za-z][\w\[\]:-]*+>")
"""Markup, or a placeholder such as `<commit>`."""
_MENTION = re.compile(r"@(?<!\S@)(?=[\w./~-]+\.[A-Za-z]\w*+(?![/@-]))")
"""In `@docs/plan.md` the sign tells the client to attach the file. In `@scope/package` it is of the name."""
_BACKTICKED = re.compile(r"`(?<!``)([A-Za-z][\w-]{2,})`")
_HYPHENATED = re.compile(r"(?<![\w/.-])[a-z]++(?:-[a-z]++)++(?![\w/-])")
_NAMED_THING = r"(?:branch|bucket|cluster|container|database|namespace|package|pod|queue|repo|service|table)"
_NAMED = re.compile(rf"\b{_NAMED_THING} ({_HYPHENATED.pattern})|({_HYPHENATED.pattern}) {_NAMED_THING}\b")
_LINE_WITH_A_HYPHEN = re.compile(r"(?m)^.*-(?<=[a-z]-)[a-z].*")
"""`_NAMED` is slow, and only such a line can hold it."""
_REAL_PATH = re.compile(r"^(?:[~.]*[/\\]|\w:\\)\w.*[/\\]|^[~.]|\.[A-Za-z]\w*$|/$|^[a-z\d_./-]+$")
"""`Read/Write/Edit` lists choices."""


class Stated(NamedTuple):
    dimension: Dimension
    kind: str
    text: str
    span: Span


def stated_in(text: str, config: Config) -> list[Stated]:
    """In order. A summary or a prompt is read as sentences, whatever tables it seems to hold."""
    ignored = config.ignored(text)
    rest = _POSITION.sub(_without_numbers, text)
    rest = _TAG.sub(lambda found: BLANK * len(found[0]), rest)
    rest = _MENTION.sub(" ", rest)
    found = [
        Stated("artifacts", pattern.name, text[start:end], (start, end))
        for pattern in config.patterns
        for start, end in pattern.spans(text)
    ]
    found += _exact_facts(rest)
    rest = blanked(rest, (each.span for each in found if each.dimension == "artifacts"))
    names = set(name_spans(rest, 0, len(rest)))
    names |= {match.span(1) for match in _BACKTICKED.finditer(rest)}
    for line in _LINE_WITH_A_HYPHEN.finditer(rest):
        names |= {match.span(match.lastindex or 0) for match in _NAMED.finditer(rest, *line.span())}
    found += [Stated("names", "name", text[start:end], (start, end)) for start, end in names]
    return sorted((each for each in found if not is_within(each.span, ignored)), key=lambda each: each.span)


def _without_numbers(found: re.Match[str]) -> str:
    """A file's name before the colon stays whole."""
    name, colon, numbers = found[0].partition(":") if found[0][-1].isdigit() else ("", "", "")
    return name + colon + BLANK * len(numbers) if colon else re.sub(r"\d", BLANK, found[0])


def _exact_facts(text: str) -> Iterator[Stated]:
    source = Source(text)
    for value in values_of(Cell(line[0], source, line.start(), NO_ROW) for line in re.finditer(r".+", text)):
        if value.kind == "number":
            yield Stated("numerics", "number", value.text, value.span)
        elif value.kind != "path" or _REAL_PATH.search(value.text):
            yield Stated("artifacts", value.kind, value.text, value.span)
