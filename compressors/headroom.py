"""Headroom's library, offline and in a process of its own."""

import copy
import importlib.util
import os
import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from headroom_probes.compressors.caches import TextCache
from headroom_probes.compressors.guard import SelfTimed, raised
from headroom_probes.compressors.headroom_host import HeadroomHost
from headroom_probes.compressors.offline import vocabulary_folder
from headroom_probes.compressors.protocol import Compressed, CompressorError
from headroom_probes.compressors.wire import HEADROOM_RETRIEVE, with_headroom_tool
from headroom_probes.compressors.worker import Worker
from headroom_probes.records.errors import MissingExtra
from headroom_probes.records.model import Exchange, Message, Request

_CONVERSATIONS = 64
"""How many interleaved conversations keep their last turn. It bounds memory and the search."""
_SHORT_CHARACTERS = 500
"""A failure on a shorter text is remembered for its call only, since short results often recur."""
_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "HEADROOM_BEACON": "off",
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_UPDATE_CHECK": "off",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HEADROOM_CCR_BACKEND": "memory",
    "HEADROOM_STATELESS": "1",
    # Both of these pass requests through in silence. Our own timeout takes their place.
    "HEADROOM_COMPRESSION_DEADLINE_MS": "0",
    "HEADROOM_PIPELINE_BREAKER_THRESHOLD": "0",
}
_UNLIKE_THE_PROXY = {
    "openai-responses": (
        "These turns use OpenAI's Responses API, as Codex does. Headroom's proxy offers no retrieval tool "
        "there, so what counts as recoverable here is lost unless the client has Headroom's MCP server. "
        "Measure the proxy with --compressor headroom-proxy"
    ),
    "gemini": (
        "These turns use Gemini's API, whose tool results Headroom's proxy does not compress. "
        "Measure the proxy with --compressor headroom-proxy"
    ),
}
_LOCATION_SUFFIXES = ("_PATH", "_DIR", "_URL", "_STORE", "_ENDPOINT", "_TOIN_BACKEND")


class _History(NamedTuple):
    """A conversation's messages at its last turn."""

    original: tuple[Message, ...]
    compressed: tuple[Message, ...]


class Headroom(SelfTimed):
    """Like Headroom's proxy, it leaves alone what it sent at an earlier turn, unless `frozen` is false."""

    retrieval_tool = HEADROOM_RETRIEVE
    parallel = True

    def __init__(
        self, name: str, options: Mapping[str, object], timeout: float, *, lazy: bool = False
    ) -> None:
        if importlib.util.find_spec("headroom") is None:
            raise MissingExtra.named("headroom", "The compressor 'headroom'")
        self.name = name
        settings = dict(options)
        self._frozen = bool(settings.pop("frozen", True))
        workspace = tempfile.mkdtemp(prefix="headroom-probes-")
        weakref.finalize(self, shutil.rmtree, workspace, ignore_errors=True)
        try:
            self._worker = Worker(
                HeadroomHost,
                settings,
                timeout=timeout,
                environment=_environment(workspace),
                quiet=True,
                warm_up="load_models",
            )
            if not lazy:
                self._worker.call("ping")
        except CompressorError as error:
            raise CompressorError(f"Cannot load {name}: {error}") from None
        self._notices: tuple[str, ...] = ()
        self._histories: deque[_History] = deque(maxlen=_CONVERSATIONS)
        self._failures: TextCache[tuple[str, str], str] = TextCache()
        self._lock = threading.Lock()

    def for_turn(self, source: Exchange) -> "Headroom":
        if not (warning := _UNLIKE_THE_PROXY.get(source.provider)):
            return self
        warned = copy.copy(self)
        warned._notices += (warning,)
        return warned

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        earlier = self._earlier_history(request.messages)
        start = len(earlier.compressed)
        sent = msgspec.structs.replace(request, messages=earlier.compressed + request.messages[start:])
        try:
            answer: Compressed = self._worker.call("compress", sent, start, model)
            messages = earlier.compressed + answer.request.messages
        except CompressorError as error:
            answer, messages = raised(sent, error), sent.messages
        if self._frozen:
            with self._lock:
                if earlier in self._histories:
                    self._histories.remove(earlier)
                self._histories.appendleft(_History(request.messages, messages))
        failures: dict[str, str] = {id: reason for id, reason in answer.failures.items() if not id}
        for index, (before, after) in enumerate(zip(request.messages, messages, strict=True)):
            if before.role != "tool" or before.text != after.text:
                continue
            # Headroom caches giving up on a long text as "not worth compressing", whichever call gave it.
            key = (before.call_id if len(before.text) < _SHORT_CHARACTERS else "", before.text)
            if index >= start and (reason := answer.failures.get(before.call_id)):
                self._failures.put(key, reason, len(before.text))
            if reason := self._failures.get(key):
                failures[before.call_id] = reason
        compressed = with_headroom_tool(request, msgspec.structs.replace(answer.request, messages=messages))
        notices = answer.notices + self._notices
        return msgspec.structs.replace(answer, request=compressed, failures=failures, notices=notices)

    def expand(self, handle: str) -> str | None:
        text: str | None = self._worker.call("expand", handle)
        return text

    def forget(self) -> None:
        with self._lock:
            self._histories.clear()
            self._failures = TextCache()
        self._worker.call("forget")

    def _earlier_history(self, messages: tuple[Message, ...]) -> _History:
        with self._lock:
            histories = [old for old in self._histories if messages[: len(old.original)] == old.original]
        return max(histories, key=lambda old: len(old.original), default=_History((), ()))


def _environment(workspace: str) -> dict[str, str]:
    """The user's environment, with their Headroom settings but not the paths or URLs of its live data."""
    environment = {
        key: value
        for key, value in os.environ.items()
        if not (key.startswith("HEADROOM_") and key.endswith(_LOCATION_SUFFIXES))
    }
    return offline_settings(environment, workspace)


def offline_settings(environment: Mapping[str, str], workspace: str) -> dict[str, str]:
    """The environment, with Headroom told to stay offline and to keep its files in `workspace`."""
    folders = {"HEADROOM_WORKSPACE_DIR": workspace, "HEADROOM_CONFIG_DIR": workspace}
    return {**environment, **_SETTINGS, **folders, "TIKTOKEN_CACHE_DIR": vocabulary_folder()}
