"""Merges the scans of many sources, so that a result which spans them is still one result."""

from collections import Counter, defaultdict

import msgspec

from headroom_probes.analyzer.model.compactions import ScannedCompaction
from headroom_probes.analyzer.model.inventory import (
    OneSided,
    Retrieval,
    ScannedResult,
    ScannedTurn,
    SourceScan,
    Use,
)
from headroom_probes.analyzer.model.report import Traffic
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Dimension
from headroom_probes.analyzer.pipeline.jobs import Job
from headroom_probes.analyzer.pipeline.packing import pack, unpack
from headroom_probes.records.importers.sources import Source
from headroom_probes.records.markers.definitions import is_digest
from headroom_probes.records.model import Gap, GapKind


class MergedScan:
    """The scans of all `sources`, which were found under `paths`, as one."""

    def __init__(self, paths: list[str], sources: list[Source]) -> None:
        self.paths, self.sources = paths, sources
        self.turns: list[ScannedTurn] = []
        self.results: dict[str, ScannedResult] = {}
        self.uses: dict[tuple[str, str, str, int], Use] = {}
        self.compactions: list[ScannedCompaction] = []
        self.filtered_out = 0
        self.traffic = Traffic()
        self.one_sided = OneSided()
        self._gaps: Counter[tuple[GapKind, str, str]] = Counter()
        self._last_sent_as: dict[str, str] = {}
        self.retrieval_calls: dict[tuple[str, str], Retrieval] = {}
        self._parts: dict[tuple[str, str], list[bytes]] = defaultdict(list)
        self._retrieved: dict[tuple[str, str], bytes | None] = {}
        # By handle, each lookup with the number of turns up to the end of its source.
        self._lookups: dict[str, list[tuple[int, bytes | None]]] = defaultdict(list)

    def gaps(self, *, remarks: bool) -> list[Gap]:
        """Either the remarks on stray or still open files, which the report leaves out, or all the rest."""
        gaps = (Gap(kind, reason, count, where) for (kind, reason, where), count in self._gaps.items())
        return [gap for gap in gaps if (gap.kind == "notice" and bool(gap.where)) == remarks]

    def add(self, scan: SourceScan) -> None:
        offset = len(self.turns)
        self.turns += scan.turns
        self.compactions += scan.compactions
        for result in scan.results:
            result.turn += offset
            if self._last_sent_as.pop(result.original_key, result.id) != result.id:
                self.turns[result.turn].rewrites_history = True
            if (first := self.results.setdefault(result.id, result)) is not result:
                first.times_sent += result.times_sent
                first.incidents += [each for each in result.incidents if each not in first.incidents]
        self._last_sent_as.update(scan.last_sent_as)
        for use in scan.uses:
            use.turn += offset
            turn = self.turns[use.turn]
            when = use.turn if use.counts_again else -1
            self.uses.setdefault((turn.session, turn.compressor, use.value, when), use)
        for retrieval in scan.retrievals:
            self._add_retrieval(retrieval)
        for handle, text in scan.lookups.items():
            self._lookups[handle].append((len(self.turns), text))
        for gap in scan.gaps:
            self._gaps[gap.kind, gap.reason, gap.where] += gap.count
        self.filtered_out += scan.filtered_out
        _add_fields(self.traffic, scan.traffic)
        _add_fields(self.one_sided, scan.one_sided)

    def jobs(self, select: Selection) -> dict[str, Job]:
        """By id, the changed results to judge: the selected ones, and any that held a needed value."""
        needed: dict[str, set[tuple[Dimension, str]]] = defaultdict(set)
        for use in self.uses.values():
            for id in use.result_ids:
                needed[id].add((use.dimension, use.value))
        return {
            id: Job(
                each.change, self._evidence(each), sorted(needed.get(id, ())), each.tokens_before, each.kind
            )
            for id, each in self.results.items()
            if each.change and (id in needed or select.admits_tool(each.tool))
        }

    def _add_retrieval(self, retrieval: Retrieval) -> None:
        is_new = (
            self.retrieval_calls.setdefault((retrieval.session, retrieval.call_id), retrieval) is retrieval
        )
        key = (retrieval.session, retrieval.handle)
        if retrieval.is_whole:
            # One successful retrieval shows that the marker works, even if others failed.
            self._retrieved[key] = self._retrieved.get(key) or retrieval.text
        elif is_new and retrieval.text and not is_digest(retrieval.handle):
            self._parts[key].append(retrieval.text)

    def _all_retrieved(self, session: str, handle: str) -> bytes | None:
        """A client cuts a long file short, and the agent then reads the rest in parts."""
        whole, parts = self._retrieved[session, handle], self._parts.get((session, handle))
        return pack("\n".join(unpack(each, str) for each in (whole, *parts))) if whole and parts else whole

    def _evidence(self, result: ScannedResult) -> dict[str, bytes | None]:
        """The text behind each of a result's markers: what the agent retrieved, or else our lookup."""
        session = self.turns[result.turn].session
        found: dict[str, bytes | None] = {}
        for handle in result.change.handles if result.change else ():
            if (session, handle) in self._retrieved:
                found[handle] = self._all_retrieved(session, handle)
            elif lookups := self._lookups.get(handle):
                # A lookup is written soon after the turn that it is for, in the same file or the next.
                later = (text for end, text in lookups if end > result.turn)
                found[handle] = next(later, lookups[-1][1])
        return found


def _add_fields[T: msgspec.Struct](total: T, part: T) -> None:
    for name in total.__struct_fields__:
        setattr(total, name, getattr(total, name) + getattr(part, name))
