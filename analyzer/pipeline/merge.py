"""Merges the scans of many sources, so that a result which spans them is still one result."""

from collections import Counter, defaultdict

import msgspec

from headroom_probes.analyzer.model.inventory import OneSided, Scan, Seen, Turn, Use, form_key
from headroom_probes.analyzer.model.report import Traffic
from headroom_probes.records.model import Gap, GapKind


class Ledger:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.results: dict[str, Seen] = {}
        self.uses: dict[tuple[str, str, str], Use] = {}
        self.needed_turns = self.filtered_out = 0
        self.traffic = Traffic()
        self.one_sided = OneSided()
        self._gaps: Counter[tuple[GapKind, str, str]] = Counter()
        self._last_forms: dict[str, str] = {}
        self._retrieval_calls: set[tuple[str, str]] = set()
        self._retrieved: dict[tuple[str, str], bytes | None] = {}
        # By handle, each lookup with the number of turns up to the end of its source.
        self._lookups: dict[str, list[tuple[int, bytes | None]]] = defaultdict(list)

    @property
    def gaps(self) -> list[Gap]:
        return [Gap(kind, reason, count, where) for (kind, reason, where), count in self._gaps.items()]

    @property
    def retrievals(self) -> int:
        return len(self._retrieval_calls)

    def add(self, scan: Scan) -> None:
        offset = len(self.turns)
        self.turns += scan.turns
        for seen in scan.results:
            seen.turn += offset
            turn = self.turns[seen.turn]
            if self._last_forms.pop(form_key(turn.compressor, seen), seen.id) != seen.id:
                turn.rewrites_history = True
            if (first := self.results.setdefault(seen.id, seen)) is not seen:
                first.times_sent += seen.times_sent
        self._last_forms.update(scan.last_forms)
        for use in scan.uses:
            use.turn += offset
            turn = self.turns[use.turn]
            self.uses.setdefault((turn.session, turn.compressor, use.value), use)
        for retrieval in scan.retrievals:
            self._retrieval_calls.add((retrieval.session, retrieval.call_id))
            key = (retrieval.session, retrieval.handle)
            # One retrieval that worked shows that the way back is there.
            self._retrieved[key] = self._retrieved.get(key) or retrieval.text
        for handle, text in scan.lookups.items():
            self._lookups[handle].append((len(self.turns), text))
        for gap in scan.gaps:
            self._gaps[gap.kind, gap.reason, gap.where] += gap.count
        self.needed_turns += scan.needed_turns
        self.filtered_out += scan.filtered_out
        _add_fields(self.traffic, scan.traffic)
        _add_fields(self.one_sided, scan.one_sided)

    def evidence(self, seen: Seen) -> dict[str, bytes | None]:
        """What was seen behind each of a result's markers. What the agent got outranks our own lookup."""
        session = self.turns[seen.turn].session
        found: dict[str, bytes | None] = {}
        for handle in seen.change.handles if seen.change else ():
            if (session, handle) in self._retrieved:
                found[handle] = self._retrieved[session, handle]
            elif lookups := self._lookups.get(handle):
                # A lookup is written soon after the turn that it is for, in the same file or the next.
                later = (text for end, text in lookups if end > seen.turn)
                found[handle] = next(later, lookups[-1][1])
        return found


def _add_fields[T: msgspec.Struct](total: T, part: T) -> None:
    for name in total.__struct_fields__:
        setattr(total, name, getattr(total, name) + getattr(part, name))
