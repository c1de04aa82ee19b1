"""Notes what a live agent retrieved, and the tokens that this cost."""

import functools

from headroom_probes.analyzer.model.inventory import SourceScan
from headroom_probes.analyzer.pipeline.scanning.both_sides import BothSides
from headroom_probes.analyzer.pipeline.scanning.following import Following
from headroom_probes.analyzer.pipeline.scanning.token_counts import MEMO_SIZE, TokenCounts
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, Request


class RetrievalFinder:
    def __init__(
        self, scan: SourceScan, markers: MarkerSet, tokens: TokenCounts, following: Following
    ) -> None:
        self._scan, self._tokens, self._following = scan, tokens, following
        self._retrievals: set[tuple[str, str]] = set()
        self.handles_asked = functools.lru_cache(MEMO_SIZE)(functools.partial(_handles_asked, markers))

    def add(self, sent: BothSides, asked: dict[str, str]) -> None:
        """`asked` gives, by call id, the handle that each retrieval in the request asked for."""
        traffic = self._scan.traffic
        reads = self._following.calls(sent.session, sent.history.compressed.new_messages)
        self._note_retrievals(sent.session, sent.compressed, asked, reads)
        for followup in sent.exchange.followups:
            calls = self._retrieval_calls(followup.request)
            searches = self._following.calls(sent.session, followup.request.messages)
            self._note_retrievals(sent.session, followup.request, calls, searches)
            traffic.retrieval_tokens += sum(map(self._tokens.of_message, followup.request.messages))
            traffic.retrieval_tokens += self._tokens.of_tools(followup.request)
        if asked := asked | reads:
            # With no compressor the client would not have retrieved, so these tokens were never a saving.
            retrieved = [message for message in sent.original.messages if message.call_id in asked]
            traffic.retrieval_tokens += sum(map(self._tokens.of_message, retrieved))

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

    def _retrieval_calls(self, request: Request) -> dict[str, str]:
        """By call id, the handle that each retrieval in the request asked for."""
        return dict(each for m in request.messages if m.calls for each in self.handles_asked(m))


def _handles_asked(markers: MarkerSet, message: Message) -> list[tuple[str, str]]:
    return [(call.id, handle) for call in message.calls if (handle := markers.retrieval(call))]
