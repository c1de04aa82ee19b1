"""Checks a report against a baseline: the losses and distortions that someone has accepted.

A lost fact is named by its place in the original, so its name holds no text, and no compressor changes it.
"""

import itertools
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.analysis import Analysis, all_compactions, all_results, has_no_compressor
from headroom_probes.analyzer.checks.baseline_file import Accepted, Baseline, Conversation, Harm, Key
from headroom_probes.analyzer.checks.floors import Check
from headroom_probes.analyzer.model.compactions import KIND, Compaction, OwedFact
from headroom_probes.analyzer.model.report import all_judged, missing_parts
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Span
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION
from headroom_probes.analyzer.pipeline.packing import digest
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.text.secrets import mask_secrets

_NAME_LENGTH = 60


class Finding(NamedTuple):
    """One lost fact, needed fact or distortion."""

    key: Key
    result: str
    """The id that `show` takes."""
    tool: str
    text: str
    before: str = ""
    """For a distortion, what the original says."""
    starts: tuple[int, ...] = ()
    """For a lost fact, where each of its places starts in the original."""
    hash: str = ""
    """For the others."""


class BaselineOutcome(msgspec.Struct, frozen=True):
    new: list[Finding]
    accepted: int
    """How many findings the baseline allows."""
    fixed: int
    """How many fewer there are than it lists."""
    missing: int
    """Conversations of the baseline that the recording lacks, in whole or in part."""
    unmeasured: int
    gaps: int

    @property
    def is_complete(self) -> bool:
        return not (self.unmeasured or self.gaps)

    @property
    def passed(self) -> bool:
        return all(check.status == "pass" for check in self.checks())

    def checks(self) -> list[Check]:
        new = Counter(finding.key.harm for finding in self.new)
        harms = {
            "new lost facts": new["lost"] + new["forgotten"],
            "new needed facts lost": new["needed"],
            "new distortions": new["distortion"],
        }
        unknown = {"unmeasured": self.unmeasured, "missing conversations": self.missing, "gaps": self.gaps}
        return [
            Check("baseline", name, "max 0", f"{n:,}", "pass" if not n else "fail", "")
            for name, n in harms.items()
        ] + [
            Check("baseline", name, "max 0", f"{n:,}", "pass" if not n else "unmeasured", "")
            for name, n in unknown.items()
        ]


def check_baseline(analysis: Analysis, baseline: Baseline, select: Selection) -> BaselineOutcome:
    report = analysis.report
    findings = _findings(analysis, _subjects(analysis, every_fact=False))
    new = [each for each in findings if not _allows(baseline.accepted.get(each.key), each)]
    now = _conversations(analysis, select)
    missing = sum(not _holds(now.get(id), then) for id, then in baseline.conversations.items())
    allowed = len(findings) - len(new)
    # Behind a compressor, a summary that the client or the provider keeps to itself hides none of its faults.
    ours = [each for each in report.compactions if each.by == "compressor" or has_no_compressor(analysis)]
    unmeasured = len(report.unmeasured) + sum(bool(each.unmeasured) for each in ours)
    gaps = sum(gap.count for gap in missing_parts(report))
    # What was not looked at has not been fixed.
    listed = 0 if missing or unmeasured or gaps else sum(each.count for each in baseline.accepted.values())
    return BaselineOutcome(new, allowed, max(listed - allowed, 0), missing, unmeasured, gaps)


def make_baseline(analysis: Analysis, select: Selection) -> Baseline:
    """The baseline that accepts all that this report found, and nothing more."""
    subjects = list(_subjects(analysis, every_fact=True))
    accepted: dict[Key, Accepted] = {}
    lost: dict[Key, set[int]] = defaultdict(set)
    for finding in _findings(analysis, subjects):
        each = accepted.setdefault(finding.key, Accepted(_word(finding.tool)))
        each.count += 1
        if finding.hash:
            each.hashes.add(finding.hash)
        else:
            lost[finding.key].update(finding.starts)
    places: dict[Key, set[int]] = defaultdict(set)
    for subject in subjects:
        for fact in subject.facts:
            places[subject.key("lost", fact.kind)].update(_starts(fact))
    for key, starts in lost.items():
        accepted[key].stretches = _stretches(starts, places[key])
    conversations = {
        id: Conversation(requests, len(ids), _id(ids))
        for id, (requests, ids) in _conversations(analysis, select).items()
    }
    return Baseline(conversations, accepted)


class _Subject(NamedTuple):
    """A result, message or compaction that may have lost or distorted something."""

    id: str
    original: str
    tool: str
    facts: list[Fact]
    distortions: list[Distortion]
    forgotten: Sequence[OwedFact] = ()

    def key(self, harm: Harm, kind: str) -> Key:
        return Key(self.original, harm, _word(kind))


def _subjects(analysis: Analysis, *, every_fact: bool) -> Iterator[_Subject]:
    report = analysis.report
    if len(named := [name for name in report.by_compressor if name != "unknown"]) > 1:
        raise ProbesError(
            f"The recording mixes the compressors {', '.join(named)}, and a baseline is for one. "
            "Name the folder of one."
        )
    needed = {fact.result for fact in report.needed_facts if fact.verdict == "lost"}
    for result in all_judged(report):
        tally, facts = result.full_tally, result.facts
        if tally.lost or result.distortions or result.id in needed:
            if tally.lost and len(facts) < (tally.total if every_fact else tally.lost):
                facts = analysis.facts(result.id)
            yield _Subject(result.id, result.original_id, result.tool, facts, result.distortions)
    for each in all_compactions(analysis):
        forgotten = [fact for fact in each.facts if fact.verdict == "lost"]
        yield _Subject(each.id, _history_id(analysis, each), KIND, [], each.distortions, forgotten)


def _history_id(analysis: Analysis, compaction: Compaction) -> str:
    """A compaction's own id changes with its summary."""
    return _id(compaction.session, analysis.texts(compaction.id)[0])


def _findings(analysis: Analysis, subjects: Iterable[_Subject]) -> list[Finding]:
    """Each once, though its result may have been sent in several forms."""
    needed = defaultdict(list)
    for use in analysis.report.needed_facts:
        if use.verdict == "lost":
            needed[use.result].append(use)
    found = []
    for subject in subjects:
        place = (subject.id, subject.tool)
        # With the original in each hash, nobody can find a short secret by trying values.
        has_hashes = subject.distortions or subject.forgotten or subject.id in needed
        salt = digest(analysis.texts(subject.id)[0]) if has_hashes else ""
        for owed in subject.forgotten:
            key, hash = subject.key("forgotten", owed.owed), digest(salt, owed.text)[:8]
            found.append(Finding(key, *place, owed.text, hash=hash))
        for each in subject.distortions:
            key, hash = subject.key("distortion", each.kind), digest(salt, each.text, each.before)[:8]
            found.append(Finding(key, *place, each.text, each.before, hash=hash))
        for use in needed.get(subject.id, ()):
            key, hash = subject.key("needed", use.dimension), digest(salt, use.text)[:8]
            found.append(Finding(key, *place, use.text, hash=hash))
        for fact in subject.facts:
            if fact.verdict == "lost":
                found.append(Finding(subject.key("lost", fact.kind), *place, fact.text, starts=_starts(fact)))
    return list({(each.key, each.starts, each.hash): each for each in found}.values())


def _starts(fact: Fact) -> tuple[int, ...]:
    return tuple(start for start, _ in fact.spans) or (0,)


def _stretches(lost: set[int], places: set[int]) -> list[Span]:
    """From the first to the last of each run of lost places. No other place lies in one."""
    runs = itertools.groupby(sorted(places), lost.__contains__)
    return [(run[0], run[-1]) for run in (list(run) for is_lost, run in runs if is_lost)]


def _allows(accepted: Accepted | None, finding: Finding) -> bool:
    if accepted is None:
        return False
    if finding.hash:
        return finding.hash in accepted.hashes
    stretches = accepted.stretches
    found = ((start, bisect_right(stretches, start, key=lambda each: each[0])) for start in finding.starts)
    return all(at and start <= stretches[at - 1][1] for start, at in found)


def _conversations(analysis: Analysis, select: Selection) -> dict[str, tuple[int, list[str]]]:
    """By id, how many requests each has, and its originals in the order in which they were first sent."""
    events = analysis.report.events
    requests = Counter(event.session for event in events)
    originals: dict[str, dict[str, None]] = {session: {} for session in requests}
    for each in sorted(all_results(analysis), key=lambda each: (each.turn, each.original_id)):
        # Messages and definitions are listed only where they were changed, which depends on the compressor.
        is_result = each.part == "result" and not each.call_id.startswith(DEFINITION)
        if is_result and select.admits_tool(each.tool):
            originals[events[each.turn].session][each.original_id] = None
    found = {_id(session): (requests[session], list(ids)) for session, ids in originals.items()}
    for compaction in all_compactions(analysis) if has_no_compressor(analysis) else ():
        found.setdefault(_id(compaction.session, KIND), (0, []))[1].append(_history_id(analysis, compaction))
    return found


def _holds(now: tuple[int, list[str]] | None, then: Conversation) -> bool:
    """A conversation that has gone on since still holds all that the baseline saw."""
    return now is not None and now[0] >= then.requests and _id(now[1][: then.results]) == then.digest


def _id(*parts: object) -> str:
    return digest(*parts)[:12]


def _word(name: str) -> str:
    """A tool's or a kind's name as one word of the file."""
    return re.sub(r"[^\w.:*-]+", "_", mask_secrets(name))[:_NAME_LENGTH].strip("_") or "_"
