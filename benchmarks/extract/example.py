"""Takes one result out of a recording, with the request that carried it."""

from typing import Any

import msgspec

from headroom_probes.analyzer.analysis import Analysis, all_results, read_again
from headroom_probes.analyzer.model.inventory import ScannedResult
from headroom_probes.analyzer.render.masking import Mask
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
    call_id: str
    """The tool result in `request` that holds `original`."""
    compressor: str
    model: str
    is_masked: bool = False
    """Masking changed the original."""

    def with_original(self, text: str) -> "Example":
        at = self._index()
        return msgspec.structs.replace(self, original=text, request=self.request.with_results({at: text}))

    def alone(self) -> "Example":
        """With only its call and the last thing that the user said, which a compressor may choose by."""
        earlier = self.request.messages[: self._index()]
        task = next((each for each in reversed(earlier) if each.role == "user"), Message("user", _TASK))
        calls = tuple(call for each in earlier for call in each.calls if call.id == self.call_id)[-1:]
        messages = (task, Message("assistant", calls=calls), self.request.messages[self._index()])
        return msgspec.structs.replace(self, request=Request(messages))

    def _index(self) -> int:
        return places(self.request, self.call_id)[-1]


def places(request: Request, call_id: str) -> list[int]:
    """The indexes of a call's results. Some clients use an id again, and then the last is meant."""
    return [at for at, each in enumerate(request.messages) if each.role == "tool" and each.call_id == call_id]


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
    recorded = [request.messages[at].text for at in places(request, scanned.call_id)]
    if scanned.unmeasured and not (failure and recorded):
        raise ProbesError(f"The result of {scanned.call_id} could not be measured: {scanned.unmeasured}")
    original, compressed = (recorded[-1], "") if scanned.unmeasured else analysis.texts(result_id)
    call_id = scanned.call_id
    if recorded[-1:] != [original]:
        # A message or a tool definition, which the test can only hand over as a tool result.
        call_id, call = "call_1", ToolCall("call_1", scanned.tool or "tool")
        result = Message("tool", original, call_id=call_id)
        request = Request((Message("user", _TASK), Message("assistant", calls=(call,)), result))
    hide = Mask(enabled=mask)
    hide.learn_conversations(analysis, {event.session})
    hide.learn(original, compressed)
    return Example(
        original=hide(original),
        compressed=hide(compressed),
        failure=hide(failure),
        request=msgspec.convert(_masked(msgspec.to_builtins(request), hide), Request),
        call_id=call_id,
        compressor=event.compressor,
        model=exchange.model if exchange else "",
        is_masked=hide(original) != original,
    )


def _masked(value: Any, hide: Mask, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, hide, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, hide) for item in value]
    return hide(value) if key in ("text", "arguments", "definition") else value
