"""The baseline as a text file: sorted, one line for each sort of harm to a result, with none of its text.

# headroom-probes baseline, format 1
0b1f6c2e9a77 conversation 12 requests 30 results 5d41402abc4b
3fa9c2d1e0ab bash distortion altered 1 9c1185a5
3fa9c2d1e0ab bash lost number 14 57-60 120-4500
"""

import re
from collections import defaultdict
from typing import Literal, NamedTuple, cast

import msgspec

from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location, read_text

FORMAT = 1

type Harm = Literal["lost", "forgotten", "needed", "distortion"]
"""A result or a message loses a fact, and a compaction forgets one."""

_TITLE = "# headroom-probes baseline, format "
_LEGEND = "# original, tool, harm, kind, how many, and where in the original (or their hashes)"
_LONGEST = 2**28
"""Characters: room for millions of results."""
_ID, _NUMBER = "[0-9a-f]{12}", "[0-9]{1,12}"
_CONVERSATION = re.compile(rf"({_ID}) conversation ({_NUMBER}) requests ({_NUMBER}) results ({_ID})")
_LOST = re.compile(rf"({_ID}) (\S+) (lost) (\S+) ({_NUMBER})((?: {_NUMBER}-{_NUMBER})+)")
_HASHED = re.compile(rf"({_ID}) (\S+) (forgotten|needed|distortion) (\S+) ({_NUMBER})((?: [0-9a-f]{{8}})+)")


class BadBaseline(ProbesError):
    """The file is not a baseline that this release can read."""


class Key(NamedTuple):
    original: str
    """The id of the original text, which no compressor changes."""
    harm: Harm
    kind: str


class Accepted(msgspec.Struct):
    tool: str = ""
    count: int = 0
    """This and `tool` are for the reviewer. They decide nothing."""
    stretches: list[Span] = []
    """Of the original. Every fact of this kind that starts in one may be lost."""
    hashes: set[str] = set()


class Conversation(NamedTuple):
    requests: int
    results: int
    digest: str
    """Of its results' ids, in order."""


class Baseline(msgspec.Struct):
    conversations: dict[str, Conversation] = {}
    accepted: dict[Key, Accepted] = {}


def as_file(baseline: Baseline) -> str:
    lines = [
        f"{id} conversation {each.requests} requests {each.results} results {each.digest}"
        for id, each in baseline.conversations.items()
    ]
    for key, each in baseline.accepted.items():
        places = [*(f"{start}-{end}" for start, end in sorted(each.stretches)), *sorted(each.hashes)]
        lines.append(" ".join([key.original, each.tool, key.harm, key.kind, str(each.count), *places]))
    return "\n".join([f"{_TITLE}{FORMAT}", _LEGEND, *sorted(lines), ""])


def load_baseline(path: Location) -> Baseline:
    conversations: dict[str, Conversation] = {}
    accepted: dict[Key, Accepted] = defaultdict(Accepted)
    for number, line in _lines(path):
        if match := _CONVERSATION.fullmatch(line):
            conversations[match[1]] = Conversation(int(match[2]), int(match[3]), match[4])
        elif match := _LOST.fullmatch(line) or _HASHED.fullmatch(line):
            each = accepted[Key(match[1], cast(Harm, match[3]), match[4])]
            each.tool, each.count = match[2], each.count + int(match[5])
            if match[3] == "lost":
                pairs = (place.split("-") for place in match[6].split())
                each.stretches = sorted([*each.stretches, *((int(start), int(end)) for start, end in pairs)])
            else:
                each.hashes.update(match[6].split())
        else:
            raise BadBaseline(
                f"{path}, line {number}, is not a line of a baseline. Mend it, or write the file again "
                "with --update-baseline."
            )
    if not conversations:
        raise BadBaseline(f"{path} lists no conversation. Write it again with --update-baseline.")
    return Baseline(conversations, dict(accepted))


def require_replaceable(path: Location) -> None:
    """An update replaces a baseline, even one with merge conflicts, or an empty file. Nothing else."""
    if read_text(path, longest=_LONGEST).strip():
        _lines(path)


def _lines(path: Location) -> list[tuple[int, str]]:
    """Those that say something, with their numbers. Raises unless the file has a title that we know."""
    lines = [" ".join(line.split()) for line in read_text(path, longest=_LONGEST).splitlines()]
    title = next((line for line in lines if line.startswith(_TITLE)), None)
    if title is None:
        raise BadBaseline(f"{path} is not a baseline: it lacks the line '{_TITLE}{FORMAT}'.")
    if title != f"{_TITLE}{FORMAT}":
        raise BadBaseline(f"{path} is not in baseline format {FORMAT}. Upgrade headroom-probes.")
    said = (line.partition("#")[0].strip() for line in lines)
    return [(number, line) for number, line in enumerate(said, 1) if line]
