"""Takes one result out of a recording, with the request that carried it."""

from typing import Any

import msgspec

from headroom_probes.analyzer.analysis import Analysis, all_results, read_again
from headroom_probes.analyzer.model.inventory import ScannedResult
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION
from headroom_probes.analyzer.render.masking import Mask
from headroom_probes.benchmarks.extract.place import text_in, with_text
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Message, Request, ToolCall

_TASK = "Carry on with the task."


class Example(msgspec.Struct, frozen=True, kw_only=True):
    original: str
    compressed: str
    """Empty where the compressor failed."""
    failure: str = ""
    """What the compressor raised, if it did."""
    request: Request
    place: tuple[str, str]
    """Where `request` holds `original`."""
    model: str
    is_masked: bool = False
    """Masking changed the original."""

    def with_original(self, text: str) -> "Example":
        request = with_text(self.request, self.place, text)
        return msgspec.structs.replace(self, original=text, request=request)

    def alone(self) -> "Example":
        """A result with only its call and the user's last message, which a compressor may choose by."""
        (part, id), messages = self.place, self.request.messages
        if part != "result":
            return self
        at = max(at for at, each in enumerate(messages) if each.role == "tool" and each.call_id == id)
        task = next((each for each in reversed(messages[:at]) if each.role == "user"), Message("user", _TASK))
        calls = tuple(call for each in messages[:at] for call in each.calls if call.id == id)[-1:]
        request = Request((task, Message("assistant", calls=calls), messages[at]))
        return msgspec.structs.replace(self, request=request)


def failed_results(analysis: Analysis, call_id: str) -> list[ScannedResult]:
    """The results of a call that were not judged, as when the compressor raised."""
    return [each for each in all_results(analysis) if each.unmeasured and call_id in (each.call_id, each.id)]


def take(analysis: Analysis, result_id: str, *, mask: bool) -> Example:
    """Raises `ProbesError` for a result that was neither judged nor made the compressor fail."""
    scanned = next(each for each in all_results(analysis) if each.id == result_id)
    event = analysis.report.events[scanned.turn]
    turn = (event.request_id, event.session, event.compressor)
    exchange = next(
        (each for each in read_again(analysis) if (each.id, each.conversation, each.compressor) == turn), None
    )
    request = (exchange and exchange.original) or Request()
    failure = exchange.failures.get(scanned.call_id, "") if exchange else ""
    place = _place(scanned)
    recorded = text_in(request, place, request) if exchange else ""
    if scanned.unmeasured and not (failure and recorded):
        raise ProbesError(f"The result of {scanned.call_id} could not be measured: {scanned.unmeasured}")
    original, compressed = (recorded, "") if scanned.unmeasured else analysis.texts(result_id)
    if recorded != original:
        if place[0] != "result":
            raise ProbesError(
                f"No test can be written for {scanned.call_id}: more than its text was changed."
            )
        # Its call's id was used again later in the request.
        place, call = ("result", "call_1"), ToolCall("call_1", scanned.tool or "tool")
        result = Message("tool", original, call_id=call.id)
        request = Request((Message("user", _TASK), Message("assistant", calls=(call,)), result))
    hide = Mask(enabled=mask)
    hide.learn_conversations(analysis, {event.session})
    hide.learn(original, compressed)
    return Example(
        original=hide(original),
        compressed=hide(compressed),
        failure=hide(failure),
        request=msgspec.convert(_masked(msgspec.to_builtins(request), hide), Request),
        place=place,
        model=exchange.model if exchange else "",
        is_masked=hide(original) != original,
    )


def _place(scanned: ScannedResult) -> tuple[str, str]:
    if scanned.part == "result" and not scanned.call_id.startswith(DEFINITION):
        return "result", scanned.call_id
    part, _, key = scanned.call_id.partition(":")
    return part, key


def _masked(value: Any, hide: Mask, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, hide, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, hide) for item in value]
    return hide(value) if key in ("text", "arguments", "definition") else value
