"""One compressor's run over some work, as a few numbers for each conversation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.analysis import Analysis, all_results, all_turns
from headroom_probes.analyzer.model.report import Group, Report
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION
from headroom_probes.records.errors import ProbesError

_DIGITS = 7
"""Of a dollar. Beyond them, two equal bills can differ by how each was rounded."""


class Run(NamedTuple):
    name: str
    analysis: Analysis | None
    """None if the compressor could not be run."""
    failure: str = ""
    baseline_of: str = ""
    """For `truncate` set to save as many tokens as another run, that run's name."""


class Conversation(msgspec.Struct):
    group: Group = msgspec.field(default_factory=Group)
    originals: set[str] = set()
    requests: int = 0
    shows_needs: int = 0
    unpriced: int = 0
    bill: float = 0
    money_saved: float = 0
    """Net of the retrievals that the agent would need."""
    tokens: int = 0
    tokens_saved: int = 0
    cache_breaks: int = 0
    timed: int = 0
    seconds: float = 0

    def is_same_work(self, other: "Conversation") -> bool:
        return (self.requests, self.originals) == (other.requests, other.originals)


def conversations(analysis: Analysis) -> dict[str, Conversation]:
    report = analysis.report
    found: dict[str, Conversation] = defaultdict(Conversation)
    for event, turn in zip(report.events, all_turns(analysis), strict=True):
        each = found[event.session]
        each.requests += 1
        each.shows_needs += turn.shows_needs
        each.tokens += event.tokens_before
        each.tokens_saved += event.tokens_before - event.tokens_after
        each.unpriced += event.cost is None
        if event.cost:
            each.bill += event.cost.before
            each.money_saved += round(event.cost.net_saved, _DIGITS)
        if turn.compressor_seconds is not None:
            each.timed += 1
            each.seconds += turn.compressor_seconds
    for broken in report.cache_breaks:
        found[broken.session].cache_breaks += 1
    for result in all_results(analysis):
        if result.part == "result" and not result.call_id.startswith(DEFINITION):
            found[report.events[result.turn].session].originals.add(result.original_id)
    for name, group in report.by_session.items():
        found[name].group = group
    return dict(found)


def named_runs(paths: Sequence[str], analyses: Sequence[Analysis]) -> list[Run]:
    """Each goes by its compressor's name, or by its path where that would not tell it from the others."""
    names = []
    for path, analysis in zip(paths, analyses, strict=True):
        found = dict.fromkeys(event.compressor for event in analysis.report.events)
        if len(found) > 1:
            raise ProbesError(f"{path} mixes the compressors {', '.join(found)}. Name the folder of each.")
        names.append(next(iter(found), ""))
    return [
        Run(name if name and names.count(name) == 1 else f"{name} in {path}" if name else path, analysis)
        for name, path, analysis in zip(names, paths, analyses, strict=True)
    ]


def holds_alternatives(report: Report) -> bool:
    """Whether several compressors were given the same request, so that their figures must not be added up."""
    tried = {(event.session, event.request_id, event.compressor) for event in report.events}
    return len(tried) > len({request[:2] for request in tried})


def separate_runs(report: Report, select: Selection, analyze: Callable[[Selection], Analysis]) -> list[Run]:
    """A run for each compressor in a report. `analyze` reads the same recordings under another selection."""
    names = dict.fromkeys(event.compressor or "unknown" for event in report.events)
    return [Run(name, analyze(msgspec.structs.replace(select, compressors=(name,)))) for name in names]
