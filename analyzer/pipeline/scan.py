"""Reads one source's records, and keeps each distinct result once.

An agent resends its whole history every turn, so a turn's work must cover only what `History` says is new.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable

import msgspec

from headroom_probes.analyzer.impact.cost.outlines import Outliner
from headroom_probes.analyzer.impact.needed import UseFinder
from headroom_probes.analyzer.impact.notices import notices_written
from headroom_probes.analyzer.model import attribution
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import (
    Change,
    ScannedResult,
    ScannedTurn,
    SourceScan,
    Texts,
)
from headroom_probes.analyzer.model.report import Incident
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.compactions.cleared import Clearings
from headroom_probes.analyzer.pipeline.compactions.needs import uses_under
from headroom_probes.analyzer.pipeline.compactions.summarised import Summarised, SummaryFinder
from headroom_probes.analyzer.pipeline.compactions.totals import CAPTURED
from headroom_probes.analyzer.pipeline.compactions.watcher import Watcher
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION, ResultPair, pair_definitions
from headroom_probes.analyzer.pipeline.following import Following
from headroom_probes.analyzer.pipeline.history import History
from headroom_probes.analyzer.pipeline.packing import digest, pack, unpack
from headroom_probes.records.importers.repeats import Repeats
from headroom_probes.records.markers.commands import commands
from headroom_probes.records.markers.pointers import pointers
from headroom_probes.records.model import (
    Exchange,
    Gap,
    GapKind,
    Lookup,
    Message,
    Record,
    Request,
    Tool,
    ToolCall,
)
from headroom_probes.records.text.escapes import unescape
from headroom_probes.records.text.kinds import content_kind
from headroom_probes.records.text.tokens import token_counter

_ID_LENGTH = 12
"""Hex digits: short enough to type, and unlikely to collide among a million results."""
_ARGUMENTS_SHOWN = 500
"""Enough to recognise a call. One that writes a file would otherwise put the file in the report."""
_MEMO_SIZE = 8192
"""Texts to remember: more than a long conversation holds, and still a bound on memory."""
_HISTORIES = 64
"""How many interleaved conversations keep their last turn. One that was let go is read whole again."""
_MESSAGE_TOOLS = {
    "system": "(system prompt)",
    "user": "(user message)",
    "assistant": "(assistant message)",
    "arguments": "({tool} arguments)",
}
"""What a changed message is listed under, where a result is listed under its tool."""
_DAMAGED = "its text was in a damaged part of the recording"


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


class _BothSides(msgspec.Struct):
    """An exchange of which both the original and the compressed request were recorded."""

    exchange: Exchange
    original: Request
    compressed: Request
    session: str
    history: History
    summarised: Summarised | None


class _Scanner:
    def __init__(self, settings: ScanSettings) -> None:
        self._scan = SourceScan()
        self._select = settings.select
        self._markers = settings.config.marker_set()
        self._uses = UseFinder(settings.config)
        self._results: dict[str, ScannedResult] = {}
        self._recent: dict[tuple[object, ...], ScannedResult] = {}
        self._histories: dict[tuple[str, str], History] = {}
        self._following = Following(self._markers)
        self._retrievals: set[tuple[str, str]] = set()
        self._gaps: Counter[tuple[GapKind, str, str]] = Counter()
        memo = functools.lru_cache(maxsize=_MEMO_SIZE)
        self._tokens = memo(token_counter(settings.tokenizer))
        self._message_tokens = memo(self._count_message)
        self._outliner = Outliner(self._tokens, self._message_tokens, self._markers)
        self._handles_asked = memo(self._find_handles_asked)
        self._kind = memo(content_kind)
        self._pointers = memo(pointers)
        self._compactions = Watcher(settings.config, self._tokens, self._message_tokens)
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
        is_wanted, summarised = (
            self._select.admits(exchange, session),
            self._summaries.find(exchange, session),
        )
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
            self._add_turn(_BothSides(exchange, *sides, session, history, summarised))

    def finish(self) -> SourceScan:
        for history in self._histories.values():
            history.close()
        self._scan.compactions = self._compactions.finish()
        self._scan.results = list(self._results.values())
        self._scan.gaps = [Gap(kind, reason, n, where) for (kind, reason, where), n in self._gaps.items()]
        return self._scan

    def _history(self, session: str, compressor: str) -> History:
        # Taken out and put back, so that the first one is that used longest ago.
        history = self._histories.pop((session, compressor), None) or History(self._message_tokens)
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

    def _add_turn(self, sent: _BothSides) -> None:
        exchange, history, scan = sent.exchange, sent.history, self._scan
        history.original.advance(sent.original)
        history.compressed.advance(sent.compressed)
        turn = self._turn(sent)
        asked = history.retrieval_calls(self._handles_asked)
        # What a summary replaced is judged as a compaction.
        summarised = sent.summarised
        for pair in history.changed_pairs(exchange.failures, asked):
            if not (summarised and pair.before in summarised.replaced):
                history.add(pair.before, self._sent_result(sent, pair, turn))
        tools = (sent.original.tools, sent.compressed.tools)
        definitions = [self._sent_result(sent, pair, turn) for pair in self._pair_definitions(*tools)]
        for definition in definitions:
            definition.times_sent += 1
        kept = min(history.original.kept, history.compressed.kept)
        original, kept = (
            (summarised.rest, min(kept, summarised.start)) if summarised else (sent.original, kept)
        )
        history.messages.advance(
            original, sent.compressed, kept, lambda pair: self._sent_result(sent, pair, turn)
        )
        if turn.live:
            self._add_retrievals(sent, asked)
            self._note_notices_written(sent)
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
        self._add_usage(exchange)
        scan.turns.append(turn)

    def _sent_result(self, sent: _BothSides, pair: ResultPair, turn: ScannedTurn) -> ScannedResult:
        result = self._result(sent, pair)
        if self._scan.last_sent_as.setdefault(result.original_key, result.id) != result.id:
            self._scan.last_sent_as[result.original_key] = result.id
            turn.rewrites_history = True
        return result

    def _turn(self, sent: _BothSides) -> ScannedTurn:
        exchange = sent.exchange
        # If only one side recorded its tool list, counting it would look like a change by the compressor.
        before, after = sent.history.original.tokens, sent.history.compressed.tokens
        if sent.compressed.tools is not None:
            before += self._tool_tokens(sent.original)
        if sent.original.tools is not None or exchange.mode == "replay":
            after += self._tool_tokens(sent.compressed)
        ratio = after / before if before else 1.0
        if exchange.tokens_before and exchange.tokens_after is not None:
            ratio = exchange.tokens_after / exchange.tokens_before
        return ScannedTurn(
            id=exchange.id,
            time=exchange.time,
            session=sent.session,
            model=exchange.model,
            compressor=exchange.compressor,
            live=exchange.mode == "live",
            labels=attribution.plain_labels(exchange.transforms),
            tokens_before=before,
            tokens_after=after,
            ratio=round(ratio, 4),
            client=exchange.client,
            billing=self._outliner.billing(
                exchange, sent.history.original.kept, sent.history.compressed.kept
            ),
            compressor_seconds=exchange.compressor_seconds,
        )

    def _result(self, sent: _BothSides, pair: ResultPair) -> ScannedResult:
        exchange = sent.exchange
        failure = exchange.failures.get(pair.before.call_id)
        earlier = self._pointed_at(sent, pair)
        key = (sent.session, exchange.compressor, pair, failure, earlier)
        if found := self._recent.get(key):
            return found
        if len(self._recent) >= _MEMO_SIZE:
            self._recent.clear()
        before, after = pair.before, pair.after or Message("tool")
        unmeasured = pair.doubt
        if failure is not None:
            unmeasured = f"the compressor failed: {failure}"
        elif before.damaged or after.damaged or any(message.damaged for _, message in earlier):
            unmeasured = _DAMAGED
        original_id = digest(sent.session, before.call_id, before.text, before.attachments)[:_ID_LENGTH]
        texts = Texts(before.text, after.text, before.is_error, {at: m.text for at, m in earlier})
        # Failing for another reason at a later turn does not make it another result.
        form = (texts.compressed, texts.earlier, after.attachments, unmeasured and "unmeasured")
        id = digest(original_id, exchange.compressor, form)[:_ID_LENGTH]
        if id not in self._results:
            self._results[id] = self._describe(sent, pair, texts, (id, original_id), unmeasured)
        self._recent[key] = self._results[id]
        return self._results[id]

    def _describe(
        self, sent: _BothSides, pair: ResultPair, texts: Texts, ids: tuple[str, str], problem: str
    ) -> ScannedResult:
        before, after = pair.before, pair.after
        is_result = pair.part == "result"
        call = _call_of(before, sent.original) if is_result else pair.call
        tool = call.name if call else "unknown"
        result = ScannedResult(
            *ids,
            call_id=before.call_id,
            tool=tool if is_result else _MESSAGE_TOOLS[pair.part].format(tool=tool),
            arguments=call.arguments[:_ARGUMENTS_SHOWN] if call else "",
            call_digest=digest(call.name, call.arguments)[:_ID_LENGTH]
            if is_result and call and call.id
            else "",
            original_key=f"{ids[1]}:{sent.exchange.compressor}",
            turn=len(self._scan.turns),
            kind=self._kind(texts.original),
            tokens_before=self._tokens(texts.original),
            tokens_after=self._tokens(texts.compressed),
            unmeasured=problem,
            commands=tuple(" ".join(each.split()[:2]) for each in commands(call)) if call else (),
            part=pair.part,
        )
        if problem:
            return result
        if after is None and pair.call and pair.call.id in sent.history.compressed.call_ids:
            result.incidents.append(Incident("call_removed", pair.call.id))
        if after is None and is_result and call and call.id:
            result.left_call_open = _call_of(before, sent.compressed) is not None
        if set(before.attachments) - set(after.attachments if after else ()):
            result.unmeasured = "an image or another binary part of it was changed or removed"
        if texts.original != texts.compressed:
            result.change = self._change(sent, before, texts)
        return result

    def _change(self, sent: _BothSides, before: Message, texts: Texts) -> Change:
        exchange, tools = sent.exchange, sent.compressed.tools
        handles = self._markers.added_handles(texts.original, texts.compressed)
        offered = None
        # A replay assumes that the retrieval tool is offered, unless a real proxy decided that.
        is_real = exchange.mode != "replay" or exchange.compressor.partition(":")[0] == "headroom-proxy"
        if handles and exchange.mode == "live":
            self._following.add_markers(sent.session, handles)
        if handles and tools is not None and is_real and not any(t.damaged for t in tools):
            offered = tuple(sorted(tool.name for tool in tools))
        if known := exchange.result_transforms.get(before.call_id):
            labels, certain = attribution.plain_labels([known]), True
        else:
            is_definition = before.call_id.startswith(DEFINITION)
            labels = attribution.candidates(exchange.transforms, definition=is_definition)
            certain = len(labels) == 1 or len({*sent.original.messages} - {*sent.compressed.messages}) == 1
        return Change(pack(texts), digest(texts), tuple(sorted(handles)), offered, labels, certain)

    def _pointed_at(self, sent: _BothSides, pair: ResultPair) -> tuple[tuple[int, Message], ...]:
        """The earlier messages that a compressed result says it repeats, by position in the request body."""
        if pair.after is None or pair.after is pair.before or not self._pointers(pair.after.text):
            return ()
        request = sent.compressed
        shown: dict[int, Message] = {}
        for position, message in zip(request.positions or range(2**31), request.messages, strict=False):
            if message == pair.after:
                break
            # One message on the wire can hold several results.
            if other := shown.get(position):
                text, damaged = f"{other.text}\n{message.text}", other.damaged or message.damaged
                message = Message("tool", text, damaged=damaged)
            shown[position] = message
        found: dict[int, Message] = {}
        # An earlier message may itself point to one before it.
        pending = [pair.after]
        while pending:
            for pointer in self._pointers(pending.pop().text):
                if pointer.message in shown and pointer.message not in found:
                    found[pointer.message] = shown[pointer.message]
                    pending.append(shown[pointer.message])
        return tuple(sorted(found.items()))

    def _add_retrievals(self, sent: _BothSides, asked: dict[str, str]) -> None:
        traffic = self._scan.traffic
        reads = self._following.calls(sent.session, sent.history.compressed.new_messages)
        self._note_retrievals(sent.session, sent.compressed, asked, reads)
        for followup in sent.exchange.followups:
            calls = self._retrieval_calls(followup.request)
            searches = self._following.calls(sent.session, followup.request.messages)
            self._note_retrievals(sent.session, followup.request, calls, searches)
            traffic.retrieval_tokens += sum(map(self._message_tokens, followup.request.messages))
            traffic.retrieval_tokens += self._tool_tokens(followup.request)
        if asked := asked | reads:
            # With no compressor the client would not have retrieved, so these tokens were never a saving.
            retrieved = [message for message in sent.original.messages if message.call_id in asked]
            traffic.retrieval_tokens += sum(map(self._message_tokens, retrieved))

    def _note_retrievals(
        self, session: str, request: Request, asked: dict[str, str], reads: dict[str, str]
    ) -> None:
        handles = reads | asked
        for message in request.messages if handles else ():
            key = (session, message.call_id)
            if message.call_id in handles and not message.damaged and key not in self._retrievals:
                self._retrievals.add(key)
                handle, is_asked = handles[message.call_id], message.call_id in asked
                found = self._following.retrieval(session, handle, message, asked_whole=is_asked)
                self._scan.retrievals.append(found)

    def _note_notices_written(self, sent: _BothSides) -> None:
        """Marks each changed text whose omission notice the agent took for content, and wrote out."""
        history, reply = sent.history, sent.exchange.reply
        calls = [call for message in history.original.new_messages for call in message.calls]
        for call in (*calls, *(reply.calls if reply else ())):
            for notice in notices_written(call, self._markers):
                shown = itertools.chain(history.results, *history.messages.by_message.values())
                for result in (self._results[id] for _, id in shown):
                    incident = Incident("notice_written", call.id, notice)
                    if incident not in result.incidents and _added(notice, result):
                        result.incidents.append(incident)

    def _add_usage(self, exchange: Exchange) -> None:
        traffic = self._scan.traffic
        # Only in a live exchange did the provider count the compressed request.
        replies = [exchange.reply, *(f.reply for f in exchange.followups)] if exchange.mode == "live" else []
        for usage in (reply.usage for reply in replies if reply and reply.usage):
            traffic.provider_input_tokens += usage.input_tokens
            traffic.provider_cache_read_tokens += usage.cache_read_tokens
            traffic.provider_cache_write_tokens += usage.cache_write_tokens

    def _retrieval_calls(self, request: Request) -> dict[str, str]:
        """By call id, the handle that each retrieval in the request asked for."""
        return dict(each for m in request.messages if m.calls for each in self._handles_asked(m))

    def _find_handles_asked(self, message: Message) -> list[tuple[str, str]]:
        return [(call.id, handle) for call in message.calls if (handle := self._markers.retrieval(call))]

    def _tool_tokens(self, request: Request) -> int:
        return sum(self._tokens(tool.definition) for tool in request.tools or ())

    def _count_message(self, message: Message) -> int:
        calls = sum(self._tokens(call.name) + self._tokens(call.arguments) for call in message.calls)
        return self._tokens(message.text) + calls


def _added(notice: str, result: ScannedResult) -> bool:
    if not result.change:
        return False
    texts = unpack(result.change.texts, Texts)
    before, after = (
        notice in text or notice in unescape(text) for text in (texts.original, texts.compressed)
    )
    return after and not before


def _pair_definitions(before: tuple[Tool, ...] | None, after: tuple[Tool, ...] | None) -> list[ResultPair]:
    return list(pair_definitions(Request(tools=before), Request(tools=after)))


def _call_of(result: Message, request: Request) -> ToolCall | None:
    """The call that a result answers: the last with its id before it. A definition's call has no id."""
    if result.call_id.startswith(DEFINITION):
        return ToolCall("", result.call_id.removeprefix(DEFINITION), "")
    messages = request.messages
    end = next((at for at in reversed(range(len(messages))) if messages[at] is result), len(messages))
    calls = (call for at in reversed(range(end)) for call in messages[at].calls)
    return next((call for call in calls if call.id == result.call_id), None)
