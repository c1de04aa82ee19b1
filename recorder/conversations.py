"""What the provider has seen of each conversation, so that it changes only when the compressor means it to.

A change empties the prompt cache, and Claude refuses thinking that comes after one. Everything here is
kept in memory, under a hash of the messages that led up to it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec

from headroom_probes.compressors import Compressed
from headroom_probes.compressors.caches import TextCache
from headroom_probes.records.model import Message, Reply, Request, Tool
from headroom_probes.records.protocols import Protocol, turns
from headroom_probes.records.protocols.bodies import Object, compact, string
from headroom_probes.records.protocols.rewriting import result_texts

_CHARACTERS = 64 * 2**20
"""For each kind of thing that is kept: what dozens of full context windows hold."""


class _Sent[T](NamedTuple):
    form: T
    failure: str
    """Why the compressor had no answer when this was first sent."""


class Conversations:
    def __init__(self) -> None:
        self._turns: TextCache[int, list[Object]] = TextCache(_CHARACTERS)
        self._results: TextCache[int, _Sent[str]] = TextCache(_CHARACTERS)
        self._tools: TextCache[int, _Sent[tuple[Tool, ...]]] = TextCache(_CHARACTERS)
        self._dropped_thinking: TextCache[int, bool] = TextCache(_CHARACTERS)
        self._last_reply_ids: TextCache[str, str] = TextCache(_CHARACTERS)

    def remember_turn(self, protocol: Protocol, request: Request, got: Reply, entries: list[Object]) -> None:
        """The client `got` one reply to `request`, where the provider saw `entries`."""
        *_, history = 0, *_histories(request.messages)
        key = _turn_key(protocol, history, [Message("assistant", got.text, got.calls)])
        self._turns.put(key, entries, len(compact(entries)))

    def remember_reply_id(self, first: str, last: str) -> None:
        """A stream keeps the id of its first reply, but a stored conversation goes on from the last."""
        if first and last:
            self._last_reply_ids.put(first, last, len(last))

    def with_last_reply_id(self, body: Object) -> Object:
        last = self._last_reply_ids.get(string(body.get("previous_response_id")))
        return body | {"previous_response_id": last} if last else body

    def restored(self, protocol: Protocol, body: Object, request: Request) -> Object:
        """The client's body with its hidden retrievals put back, and without thinking that was dropped."""
        positions = request.positions or range(len(request.messages))
        waiting = list(zip(positions, request.messages, _histories(request.messages), strict=True))[::-1]
        given, history, end = turns.entries(protocol, body), 0, 0
        entries: list[Object] = []
        for from_model, group in groupby(given, turns.is_from_model):
            run, before, messages = list(group), history, []
            end += len(run)
            while waiting and waiting[-1][0] < end:
                _, message, history = waiting.pop()
                messages.append(message)
            entries += (from_model and self._turns.get(_turn_key(protocol, before, messages))) or run
        entries = self._without_dropped(entries)
        return body if entries == given else turns.with_entries(protocol, body, entries)

    def drop_thinking(self, protocol: Protocol, body: Object, signatures: list[str]) -> Object:
        """The body without this thinking, which later turns will go without too."""
        for signature in signatures:
            self._dropped_thinking.put(hash(signature), True, 0)
        return turns.with_entries(protocol, body, self._without_dropped(turns.entries(protocol, body)))

    def steadied(self, request: Request, answer: Compressed, from_client: Request) -> Compressed:
        """The answer for `request`, in which the compressor's failures change nothing that was sent before.

        What it fails on now keeps the form that it had, and what it failed on at first stays whole.
        """
        client_results = {message.call_id for message in from_client.messages if message.role == "tool"}
        texts = result_texts(request.messages, answer.request)
        failures = {"": answer.failures[""]} if "" in answer.failures else {}
        for index, history in enumerate(_histories(request.messages)):
            message = request.messages[index]
            if message.role != "tool" or not message.text or message.call_id not in client_results:
                # What the model has retrieved stays whole.
                texts.pop(index, None)
                continue
            sent = _steady(self._results.get(history), texts[index], answer.failures.get(message.call_id, ""))
            self._results.put(history, sent, len(sent.form))
            texts[index] = sent.form
            if sent.failure:
                failures[message.call_id] = sent.failure
        steady = msgspec.structs.replace(
            request.with_results(texts), tools=self._steady_tools(request, answer)
        )
        return msgspec.structs.replace(answer, request=steady, failures=failures)

    def _steady_tools(self, request: Request, answer: Compressed) -> tuple[Tool, ...] | None:
        if (tools := answer.request.tools) is None:
            return None
        key = hash((next(filter(None, _histories(request.messages)), 0), request.tools))
        sent = _steady(self._tools.get(key), tools, next(iter(answer.failures.values()), ""))
        # A marker would be of no use without its tool.
        known = {tool.name for tool in (*sent.form, *(request.tools or ()))}
        tools = (*sent.form, *(tool for tool in tools if tool.name not in known))
        self._tools.put(key, _Sent(tools, sent.failure), sum(len(tool.definition) for tool in tools))
        return tools

    def _without_dropped(self, entries: list[Object]) -> list[Object]:
        def is_dropped(signature: str) -> bool:
            return bool(self._dropped_thinking.get(hash(signature)))

        return [kept for entry in entries if (kept := turns.without_thinking(entry, is_dropped)) is not None]


def _steady[T](before: _Sent[T] | None, form: T, failure: str) -> _Sent[T]:
    return before if before and (failure or before.failure) else _Sent(form, failure)


def _histories(messages: Iterable[Message]) -> Iterator[int]:
    """For each message, a hash of the conversation up to it, but for system texts, which often vary."""
    history = 0
    for message in messages:
        if message.role != "system":
            history = hash((history, message))
        yield history


def _turn_key(protocol: Protocol, history: int, messages: Sequence[Message]) -> int:
    """The same however a client splits or trims the reply's text, with or without its thinking."""
    said = [message for message in messages if message.role == "assistant"]
    text = "".join(word for message in said for word in message.text.split())
    # Gemini's calls may have no ids, and some clients then make their own.
    calls = [
        call.name if protocol.name == "gemini" else call.id for message in said for call in message.calls
    ]
    return hash((protocol.name, history, text, *calls))
