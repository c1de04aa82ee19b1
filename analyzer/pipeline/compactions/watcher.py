"""Follows conversations from turn to turn, and judges each compaction once its aftermath is known.

Until it meets a summary, it only looks at the opening of each new message.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Sequence

from headroom_probes.analyzer.impact.compactions.judge import Sides, judge_compaction
from headroom_probes.analyzer.model.compactions import Compaction, Maker, OwedFact, ScannedCompaction
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Use
from headroom_probes.analyzer.pipeline.compactions.summarised import Summarised
from headroom_probes.analyzer.pipeline.packing import digest, pack
from headroom_probes.records.markers.summaries import is_summary
from headroom_probes.records.model import Exchange, Message, Reply
from headroom_probes.records.prefixes import shared_start

_THREADS = 64
"""How many interleaved conversations keep their last turn."""
_ID_LENGTH = 12
_ASKS_FOR_A_SUMMARY = re.compile(r"(?i)summar|snapshot")
NO_HISTORY = "the conversation before it is not in the same file"
_ENCRYPTED = "its summary is encrypted, so only the provider can read it"
_DAMAGED = "some of its text was in a damaged part of the recording"


@dataclasses.dataclass(slots=True)
class _Open:
    """A compaction whose aftermath is still being read."""

    found: Compaction
    sides: Sides
    was_seen: bool
    is_wanted: bool


@dataclasses.dataclass(slots=True)
class _Thread:
    """A run of requests that start with the same message. Subagents share a session, but not a thread."""

    session: str
    last: Exchange
    messages: tuple[Message, ...] = ()
    start: int = 0
    """A provider ignores the messages before its own summary, though the client may still send them."""
    open: _Open | None = None
    by_compressor: _Open | None = None
    is_wanted: bool = True
    judged_at: Exchange | None = None
    """Its last turn before a compaction that was found."""

    def whole(self) -> list[Message]:
        """What the model had in view at the last turn, and what it answered."""
        reply = self.last.reply or Reply()
        said = [Message("assistant", reply.text, reply.calls)] if reply.text or reply.calls else []
        return [*_in_view(self.messages, self.start), *said]


class Watcher:
    def __init__(
        self, config: Config, tokens: Callable[[str], int], message_tokens: Callable[[Message], int]
    ) -> None:
        self._config, self._tokens, self._message_tokens = config, tokens, message_tokens
        self._threads: dict[tuple[str, str, Message | None], _Thread] = {}
        self._turns: Counter[tuple[str, str]] = Counter()
        self._known: set[tuple[str, str, Message]] = set()
        self._found: list[ScannedCompaction] = []

    def add(
        self, exchange: Exchange, session: str, summarised: Summarised | None, *, is_wanted: bool
    ) -> None:
        """Give it every exchange: one that the filters leave out may hold a wanted compaction's history."""
        if not exchange.original:
            return
        messages = exchange.original.messages
        key = (session, exchange.compressor, next((m for m in messages if m.role != "system"), None))
        thread = self._threads.pop(key, None) or _Thread(session, exchange)
        kept = shared_start(thread.messages, messages)
        new = [at for at in range(kept, len(messages)) if is_summary(messages[at])]
        if kept < len(thread.messages):
            new = new or _encrypted_again(thread, messages, kept)
            if thread.open and thread.open.sides.summary not in messages:
                self._close(thread)
            thread.start *= thread.start < len(messages) and is_summary(messages[thread.start])
        if new and self._is_new(thread, exchange, new[-1]):
            self._open(thread, exchange, new[-1], is_wanted=is_wanted)
        if summarised and summarised.is_new:
            self._open_for_compressor(thread, exchange, summarised, is_wanted=is_wanted)
        thread.last, thread.messages, thread.is_wanted = exchange, messages, is_wanted
        self._turns[key[:2]] += 1
        self._threads[key] = thread
        if len(self._threads) > _THREADS:
            self._end(self._threads.pop(next(iter(self._threads))))

    def add_uses(self, uses: Sequence[Use]) -> None:
        """What the reply of the last exchange used. Its compressor's summary owes what nothing else shows."""
        if opened := next(reversed(self._threads.values())).by_compressor:
            lacking = [use for use in uses if use.in_summary == "lost" and not use.result_ids]
            opened.sides = opened.sides._replace(lacking=[*opened.sides.lacking, *lacking])

    def finish(self) -> list[ScannedCompaction]:
        for thread in self._threads.values():
            self._end(thread)
        return self._found

    def _is_new(self, thread: _Thread, exchange: Exchange, at: int) -> bool:
        assert exchange.original
        messages = exchange.original.messages
        if not messages[at].text:
            # Encrypted summaries all look alike, and a new system prompt makes every message seem new.
            before = sum(map(is_summary, thread.messages))
            return sum(map(is_summary, messages)) > before or len(messages) < len(thread.messages)
        key = (thread.session, exchange.compressor, messages[at])
        is_new = key not in self._known
        self._known.add(key)
        return is_new

    def _open(self, thread: _Thread, exchange: Exchange, at: int, *, is_wanted: bool) -> None:
        assert exchange.original
        messages, summary = exchange.original.messages, exchange.original.messages[at]
        source = thread if thread.messages else self._source_of(summary, thread)
        is_providers = summary.role == "assistant" and (not summary.text or _announced(source) is not None)
        leading = messages[:at]
        was_sent_whole = any(m.role == "assistant" for m in leading) and (
            not source or leading[: len(source.messages)] == source.messages or is_providers
        )
        if was_sent_whole:
            history = list(_in_view(leading, source.start if source else 0))
        elif source and is_providers:
            history = list(_in_view(source.messages, source.start))
        else:
            history = _without_the_request_for(summary, source.whole()) if source else []
        earlier: list[OwedFact] = []
        if source:
            earlier, source.judged_at = self._close(source), source.last
        thread.start = at if was_sent_whole else 0
        known = set(history)
        view = [
            message
            for message in _in_view(messages, thread.start)
            if message in known or message == summary or message.role in ("system", "user")
        ]
        by: Maker = "provider" if is_providers else "client"
        sides = Sides(history, summary, view, (), earlier)
        found = self._describe(exchange, thread.session, by, sides)
        found.turn += self._turns[source.session, exchange.compressor] if source else 0
        thread.open = _Open(found, sides, True, is_wanted)

    def _open_for_compressor(
        self, thread: _Thread, exchange: Exchange, summarised: Summarised, *, is_wanted: bool
    ) -> None:
        assert exchange.original
        assert exchange.compressed
        self._judge(thread.by_compressor, thread)
        sides = Sides(exchange.original.messages, summarised.summary, exchange.compressed.messages, ())
        found = self._describe(exchange, thread.session, "compressor", sides)
        found.turn += self._turns[thread.session, exchange.compressor]
        thread.by_compressor = _Open(found, sides, exchange.mode == "live", is_wanted)

    def _source_of(self, summary: Message, thread: _Thread) -> _Thread | None:
        """The thread that wrote the summary, or else the latest of the same session."""
        latest = [t for t in reversed(self._threads.values()) if t.last.compressor == thread.last.compressor]
        for each in latest:
            reply = each.last.reply or Reply()
            if _announced(each) == summary or (
                summary.text and _wrote(summary, each.messages[-1:], reply.text)
            ):
                return each
        return next((each for each in latest if each.session == thread.session), None)

    def _describe(self, exchange: Exchange, session: str, by: Maker, sides: Sides) -> Compaction:
        name = {"client": exchange.client, "provider": exchange.provider, "compressor": exchange.compressor}[
            by
        ]
        unmeasured = ""
        if not sides.history:
            unmeasured = NO_HISTORY
        elif any(message.damaged for message in (*sides.history, *sides.view)):
            unmeasured = _DAMAGED
        elif sides.summary.compaction == "encrypted_summary":
            unmeasured = _ENCRYPTED
        # With no history, a summary that several sessions start from is still one compaction.
        identity = (session, exchange.id, name) if sides.history or not sides.summary.text else ()
        return Compaction(
            id=digest(sides.summary.text, identity)[:_ID_LENGTH],
            session=session,
            by=by,
            name=name,
            model=exchange.model,
            turn=1,
            time=exchange.time,
            tokens_before=sum(map(self._message_tokens, sides.history)),
            tokens_after=sum(map(self._message_tokens, sides.view)),
            unmeasured=unmeasured,
        )

    def _end(self, thread: _Thread) -> None:
        """A provider's summary in the last reply is a compaction, though no request carried it."""
        summary = _announced(thread)
        if summary and thread.judged_at is not thread.last:
            history = _in_view(thread.messages, thread.start)
            view = [*(message for message in history if message.role == "system"), summary]
            sides = Sides(history, summary, view, (), self._close(thread))
            found = self._describe(thread.last, thread.session, "provider", sides)
            found.turn = self._turns[thread.session, thread.last.compressor]
            self._judge(_Open(found, sides, True, thread.is_wanted), thread)
        self._close(thread)
        self._judge(thread.by_compressor, thread)

    def _close(self, thread: _Thread) -> list[OwedFact]:
        closed, thread.open = thread.open, None
        self._judge(closed, thread)
        return closed.found.facts if closed else []

    def _judge(self, opened: _Open | None, thread: _Thread) -> None:
        if not opened:
            return
        found, sides = opened.found, opened.sides
        known = {*sides.view, *sides.history}
        later = [message for message in thread.whole() if message not in known]
        texts = judge_compaction(
            found, sides._replace(later=later), self._config, self._tokens, was_seen=opened.was_seen
        )
        if opened.is_wanted:
            self._found.append(ScannedCompaction(found, pack(texts), digest(sides.summary.text)))


def _in_view(messages: Sequence[Message], start: int) -> Sequence[Message]:
    return [*(m for m in messages[:start] if m.role == "system"), *messages[start:]] if start else messages


def _announced(thread: _Thread | None) -> Message | None:
    """The summary that the provider's last reply holds."""
    for edit in thread.last.reply.edits if thread and thread.last.reply else ():
        if edit.kind == "summary":
            return Message("assistant", edit.summary, compaction="summary")
        if edit.kind == "encrypted_summary":
            return Message("assistant", compaction="encrypted_summary")
    return None


def _encrypted_again(thread: _Thread, messages: Sequence[Message], kept: int) -> list[int]:
    """A second encrypted summary, in the place of the first, shows only in that the replies after it went."""
    if any(message.role == "assistant" for message in messages[kept:]):
        return []
    last = [at for at in range(kept) if messages[at].role == "assistant"][-1:]
    return [at for at in last if messages[at].compaction == "encrypted_summary" and thread.open]


def _wrote(summary: Message, asked: Sequence[Message], answer: str) -> bool:
    """Whether `answer`, to the message in `asked`, is the summary or a draft of it."""
    if not any(m.role == "user" and _ASKS_FOR_A_SUMMARY.search(m.text) for m in asked):
        return False
    lines = [
        line.strip() for line in re.sub(r"</?\w+>", "\n", answer.rpartition("</analysis>")[2]).split("\n")
    ]
    shared = sum(len(line) for line in lines if line in summary.text)
    return "<state_snapshot>" in answer or 2 * shared > sum(map(len, lines))


def _without_the_request_for(summary: Message, history: list[Message]) -> list[Message]:
    """Live traffic has the request for the summary, and its answer. Those would vouch for anything in it."""
    while history and history[-1].role == "assistant" and _wrote(summary, history[-2:-1], history[-1].text):
        del history[-2:]
    return history
