"""Reads one source's records, and keeps each distinct result once.

An agent resends its whole history every turn, so a turn's work must cover only what `History` says is new.
"""

import functools
from collections import Counter
from collections.abc import Iterable

import msgspec

from headroom_probes.analyzer.impact.cost.outlines import Outliner
from headroom_probes.analyzer.impact.needed import UseFinder
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import SourceScan
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.compactions.cleared import Clearings
from headroom_probes.analyzer.pipeline.compactions.needs import uses_under
from headroom_probes.analyzer.pipeline.compactions.summarised import SummaryFinder
from headroom_probes.analyzer.pipeline.compactions.totals import CAPTURED
from headroom_probes.analyzer.pipeline.compactions.watcher import Watcher
from headroom_probes.analyzer.pipeline.counterparts import ResultPair, pair_definitions
from headroom_probes.analyzer.pipeline.history import History
from headroom_probes.analyzer.pipeline.packing import pack
from headroom_probes.analyzer.pipeline.scanning.both_sides import BothSides
from headroom_probes.analyzer.pipeline.scanning.following import Following
from headroom_probes.analyzer.pipeline.scanning.notices import mark_notices_written
from headroom_probes.analyzer.pipeline.scanning.results import ResultCollector
from headroom_probes.analyzer.pipeline.scanning.retrievals import RetrievalFinder
from headroom_probes.analyzer.pipeline.scanning.token_counts import TokenCounts
from headroom_probes.analyzer.pipeline.scanning.turns import add_usage, describe_turn
from headroom_probes.records.importers.repeats import Repeats
from headroom_probes.records.model import Exchange, Gap, GapKind, Lookup, Record, Request, Tool

_HISTORIES = 64
"""How many interleaved conversations keep their last turn. One that was let go is read whole again."""


class ScanSettings(msgspec.Struct, frozen=True):
    """Everything besides the records that a scan depends on."""

    config: Config
    select: Selection
    tokenizer: str | None


def scan_records(
    records: Iterable[Record], settings: ScanSettings, repeats: Repeats | None = None
) -> SourceScan:
    scanner = _Scanner(settings)
    for record in repeats.filter(records, scanner.add_repeat) if repeats else records:
        scanner.add(record)
    return scanner.finish()


class _Scanner:
    def __init__(self, settings: ScanSettings) -> None:
        self._scan = SourceScan()
        self._select = settings.select
        self._markers = settings.config.marker_set()
        self._uses = UseFinder(settings.config)
        self._histories: dict[tuple[str, str], History] = {}
        self._gaps: Counter[tuple[GapKind, str, str]] = Counter()
        self._tokens = tokens = TokenCounts(settings.tokenizer)
        following = Following(self._markers)
        self._results = ResultCollector(self._scan, self._markers, tokens, following)
        self._retrievals = RetrievalFinder(self._scan, self._markers, tokens, following)
        self._outliner = Outliner(tokens.of_text, tokens.of_message, self._markers)
        self._compactions = Watcher(settings.config, tokens.of_text, tokens.of_message)
        self._summaries, self._clearings = SummaryFinder(self._markers), Clearings()
        self._pair_definitions = functools.lru_cache(maxsize=_HISTORIES)(_pair_definitions)

    def add(self, record: Record) -> None:
        if isinstance(record, Gap):
            self._gaps[record.kind, record.reason, record.where] += record.count
        elif isinstance(record, Lookup):
            self._scan.lookups[record.handle] = None if record.text is None else pack(record.text)
        else:
            self._add_exchange(record, record.conversation)

    def add_repeat(self, exchange: Exchange, session: str) -> None:
        """It was counted in another file, but may hold the history of a compaction in this one."""
        self._compactions.add(exchange, session, None, is_wanted=False)

    def _add_exchange(self, exchange: Exchange, session: str) -> None:
        is_wanted = self._select.admits(exchange, session)
        summarised = self._summaries.find(exchange, session)
        self._compactions.add(exchange, session, summarised, is_wanted=is_wanted and not self._select.tools)
        if cleared := self._clearings.both_sides(exchange, session):
            exchange = cleared
            self._scan.one_sided.cleared += is_wanted
        if not is_wanted:
            self._scan.filtered_out += 1
        elif not (exchange.original and exchange.compressed):
            self._add_one_sided(exchange)
        else:
            history = self._history(session, exchange.compressor)
            sides = (exchange.original, exchange.compressed)
            self._add_turn(BothSides(exchange, *sides, session, history, summarised))

    def finish(self) -> SourceScan:
        for history in self._histories.values():
            history.close()
        self._scan.compactions = self._compactions.finish()
        self._scan.results = list(self._results.by_id.values())
        self._scan.gaps = [Gap(kind, reason, n, where) for (kind, reason, where), n in self._gaps.items()]
        return self._scan

    def _history(self, session: str, compressor: str) -> History:
        # Taken out and put back, so that the first one is that used longest ago.
        history = self._histories.pop((session, compressor), None) or History(self._tokens.of_message)
        self._histories[session, compressor] = history
        if len(self._histories) > _HISTORIES:
            self._histories.pop(next(iter(self._histories))).close()
        return history

    def _add_one_sided(self, exchange: Exchange) -> None:
        counts = self._scan.one_sided
        if exchange.mode == "capture":
            counts.captured += 1
            reason = CAPTURED
        elif exchange.original:
            counts.client_only += 1
            reason = "seen only as the client sent it"
        else:
            counts.provider_only += 1
            reason = "seen only as the provider got it"
        request = exchange.original or exchange.compressed or Request()
        if exchange.note:
            reason = f"{reason}: {exchange.note}"
        if any(message.role == "tool" for message in request.messages):
            self._gaps["unpaired", reason, ""] += 1
        else:
            self._gaps["notice", f"a request with no tool result, {reason}", ""] += 1

    def _add_turn(self, sent: BothSides) -> None:
        exchange, history, scan = sent.exchange, sent.history, self._scan
        history.original.advance(sent.original)
        history.compressed.advance(sent.compressed)
        turn = describe_turn(sent, self._tokens, self._outliner)
        add_result = functools.partial(self._results.add, sent, turn)
        asked = history.retrieval_calls(self._retrievals.handles_asked)
        # What a summary replaced is judged as a compaction.
        summarised = sent.summarised
        for pair in history.changed_pairs(exchange.failures, asked):
            if not (summarised and pair.before in summarised.replaced):
                history.add(pair.before, add_result(pair))
        tools = (sent.original.tools, sent.compressed.tools)
        definitions = [add_result(pair) for pair in self._pair_definitions(*tools)]
        for definition in definitions:
            definition.times_sent += 1
        kept = min(history.original.kept, history.compressed.kept)
        original, kept = (
            (summarised.rest, min(kept, summarised.start)) if summarised else (sent.original, kept)
        )
        history.messages.advance(original, sent.compressed, kept, add_result)
        if turn.live:
            self._retrievals.add(sent, asked)
            mark_notices_written(sent, self._results.by_id, self._markers)
        elif exchange.reply:
            conversation = f"{sent.session}:{exchange.compressor}"
            find = functools.partial(
                self._uses.find, conversation, sent.original, exchange.reply, turn=len(scan.turns)
            )
            if summarised:
                scan.uses += (uses := list(uses_under(summarised, history, find)))
                self._compactions.add_uses(uses)
            else:
                scan.uses += find(history.results, history.messages.by_message)
            turn.shows_needs = True
        add_usage(exchange, scan.traffic)
        scan.turns.append(turn)


def _pair_definitions(before: tuple[Tool, ...] | None, after: tuple[Tool, ...] | None) -> list[ResultPair]:
    return list(pair_definitions(Request(tools=before), Request(tools=after)))
