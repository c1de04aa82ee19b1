"""Describes each distinct result, and each changed message or tool definition, once."""

import functools

from headroom_probes.analyzer.model import attribution
from headroom_probes.analyzer.model.inventory import Change, ScannedResult, ScannedTurn, SourceScan, Texts
from headroom_probes.analyzer.model.report import Incident
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION, ResultPair
from headroom_probes.analyzer.pipeline.packing import digest, pack
from headroom_probes.analyzer.pipeline.scanning.both_sides import BothSides
from headroom_probes.analyzer.pipeline.scanning.following import Following
from headroom_probes.analyzer.pipeline.scanning.token_counts import MEMO_SIZE, TokenCounts
from headroom_probes.records.markers.commands import commands
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.markers.pointers import pointers
from headroom_probes.records.model import Message, Request, ToolCall
from headroom_probes.records.text.kinds import content_kind

_ID_LENGTH = 12
"""Hex digits: short enough to type, and unlikely to collide among a million results."""
_ARGUMENTS_SHOWN = 500
"""Enough to recognise a call. One that writes a file would otherwise put the file in the report."""
_MESSAGE_TOOLS = {
    "system": "(system prompt)",
    "user": "(user message)",
    "assistant": "(assistant message)",
    "arguments": "({tool} arguments)",
}
"""What a changed message is listed under, where a result is listed under its tool."""
_DAMAGED = "its text was in a damaged part of the recording"


class ResultCollector:
    def __init__(
        self, scan: SourceScan, markers: MarkerSet, tokens: TokenCounts, following: Following
    ) -> None:
        self.by_id: dict[str, ScannedResult] = {}
        self._scan, self._markers, self._tokens, self._following = scan, markers, tokens.of_text, following
        self._recent: dict[tuple[object, ...], ScannedResult] = {}
        self._kind = functools.lru_cache(maxsize=MEMO_SIZE)(content_kind)
        self._pointers = functools.lru_cache(maxsize=MEMO_SIZE)(pointers)

    def add(self, sent: BothSides, turn: ScannedTurn, pair: ResultPair) -> ScannedResult:
        """Marks `turn` if it sends the result in another form than before."""
        result = self._result(sent, pair)
        if self._scan.last_sent_as.setdefault(result.original_key, result.id) != result.id:
            self._scan.last_sent_as[result.original_key] = result.id
            turn.rewrites_history = True
        return result

    def _result(self, sent: BothSides, pair: ResultPair) -> ScannedResult:
        exchange = sent.exchange
        failure = exchange.failures.get(pair.before.call_id)
        earlier = self._pointed_at(sent, pair)
        key = (sent.session, exchange.compressor, pair, failure, earlier)
        if found := self._recent.get(key):
            return found
        if len(self._recent) >= MEMO_SIZE:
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
        if id not in self.by_id:
            self.by_id[id] = self._describe(sent, pair, texts, (id, original_id), unmeasured)
        self._recent[key] = self.by_id[id]
        return self.by_id[id]

    def _describe(
        self, sent: BothSides, pair: ResultPair, texts: Texts, ids: tuple[str, str], problem: str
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

    def _change(self, sent: BothSides, before: Message, texts: Texts) -> Change:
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

    def _pointed_at(self, sent: BothSides, pair: ResultPair) -> tuple[tuple[int, Message], ...]:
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


def _call_of(result: Message, request: Request) -> ToolCall | None:
    """The call that a result answers: the last with its id before it. A definition's call has no id."""
    if result.call_id.startswith(DEFINITION):
        return ToolCall("", result.call_id.removeprefix(DEFINITION), "")
    messages = request.messages
    end = next((at for at in reversed(range(len(messages))) if messages[at] is result), len(messages))
    calls = (call for at in reversed(range(end)) for call in messages[at].calls)
    return next((call for call in calls if call.id == result.call_id), None)
