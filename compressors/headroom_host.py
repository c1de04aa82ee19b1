"""The part of the `headroom` compressor that runs in the worker's process, and alone imports Headroom."""

import contextlib
import dataclasses
import functools
import gc
import logging
import re
import sys
from typing import Any

from msgspec.structs import replace

from headroom_probes.compressors.guard import describe, failed
from headroom_probes.compressors.offline import refuse_network
from headroom_probes.compressors.protocol import Compressed, CompressorError
from headroom_probes.compressors.wire import DEFAULT_MODEL, wire_tools, with_wire_results, with_wire_tools
from headroom_probes.records.model import Request
from headroom_probes.records.protocols import anthropic, openai_chat

NO_PROSE_MODEL = (
    "Headroom's prose model (Kompress) is not in the Hugging Face cache, or cannot run here, so prose was "
    "left alone: with the model, Headroom saves more and may lose more. Run `headroom proxy` once with a "
    "network to fetch it"
)
_NO_TOOL_COMPACTION = (
    "Tool definitions were left alone: the part of Headroom's proxy that shortens them cannot be imported"
)
# Headroom never raises: it logs a warning like these, and gives the text back as it was.
_GAVE_UP = re.compile(
    r"compression (?:with \S+ )?failed|kompress (?:\w+ )*failed|failing open|pass(?:ing|es)? ?through"
    r"|deadline|saturated|produced empty",
    re.IGNORECASE,
)
WORTH_A_LABEL = re.compile(r"(?!router:(?:protected|excluded|noop)|inflation_guard)")

_SHORT_TEXTS = 2**15
"""Token counts to remember: those of all the ids, roles and short messages of a long conversation."""
_LONG_CHARACTERS = 1000
"""Longer texts are left to Headroom's own cache, which bounds their size."""
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Headroom copies the whole history at each turn, so Python's own 2,000 would search for cycles each time."""
_RESETS = (
    ("headroom.cache.compression_store", "reset_compression_store"),
    ("headroom.cache.compression_feedback", "reset_compression_feedback"),
    ("headroom.telemetry.toin", "reset_toin"),
)


class FailureLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if _GAVE_UP.search(str(record.msg)):
            self.messages.append(record.getMessage())


class HeadroomHost:
    def __init__(self, options: dict[str, Any]) -> None:
        # Headroom's offline switch does not cover its dependencies.
        refuse_network()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            from headroom import CompressConfig
        except ImportError as error:
            raise CompressorError(f"{error}. The package to install is headroom-ai, not headroom.") from None
        known = sorted(field.name for field in dataclasses.fields(CompressConfig))
        if unknown := [key for key in options if key not in known]:
            raise CompressorError(f"it has no option {unknown[0]!r}. There are: frozen, {', '.join(known)}.")
        # Earlier turns are frozen, so a result that was spared for being recent would never be compressed.
        self._options = {"protect_recent": 0, **options}
        self._notices: tuple[str, ...] = ()
        self._failure_log = FailureLog()
        logging.getLogger("headroom").addHandler(self._failure_log)

    def load_models(self) -> None:
        model = self._options.get("kompress_model")
        if model != "disabled" and not load_prose_model(model):
            self._options["kompress_model"] = "disabled"
            self._notices = (NO_PROSE_MODEL,)
        _remember_short_counts()

    def ping(self) -> None:
        """Answers once the models are loaded."""

    def compress(self, request: Request, frozen: int, model: str) -> Compressed:
        """The answer leaves out the first `frozen` messages, which the caller has."""
        import headroom

        to_wire = anthropic.to_wire if "claude" in model.lower() else openai_chat.to_wire
        messages = to_wire(Request(request.messages))["messages"]
        fresh = len(to_wire(Request(request.messages[frozen:]))["messages"])
        options = {**self._options, "frozen_message_count": len(messages) - fresh}
        self._failure_log.messages.clear()
        result = headroom.compress(messages, model=model or DEFAULT_MODEL, **options)
        compressed = with_wire_results(request, result.messages)
        labels = [label for label in result.transforms_applied if WORTH_A_LABEL.match(label)]
        # Labels of stale reads name the file too.
        labels = [":".join(label.split(":")[:2]) if label.startswith("read_") else label for label in labels]
        changed = [
            new.call_id for old, new in zip(request.messages, compressed.messages, strict=True) if old != new
        ]
        # Labels do not say which result they touched, so that is known only where there is one of each.
        by_result = dict(zip(changed, labels, strict=True)) if len(changed) == len(labels) == 1 else {}
        notices = self._notices
        if request.tools:
            try:
                # The library has no public way to do what the proxy does to tool definitions.
                from headroom.proxy.gateway_turn import compact_gateway_tools
            except ImportError:
                notices += (_NO_TOOL_COMPACTION,)
            else:
                tools, tool_labels = compact_gateway_tools(wire_tools(request))
                compressed = with_wire_tools(compressed, tools)
                labels += tool_labels
        failures = {}
        if self._failure_log.messages:
            reason = describe(CompressorError(f"Headroom gave up: {self._failure_log.messages[0]}"))
            failures = failed(request, reason).failures
        compressed = replace(compressed, messages=compressed.messages[frozen:])
        return Compressed(compressed, tuple(dict.fromkeys(labels)), by_result, failures, notices)

    def forget(self) -> None:
        """Headroom caches its answers and learns from them, so one conversation would change the next."""
        for module, name in _RESETS:
            if reset := getattr(sys.modules.get(module), name, None):
                reset()
        # The library has no public way to empty its pipeline's caches. It builds a new one when it has none.
        vars(sys.modules["headroom.compress"]).update(_pipeline=None, _agent_pipeline=None)

    def expand(self, handle: str) -> str | None:
        from headroom.cache.compression_store import get_compression_store

        entry = get_compression_store().retrieve(handle)
        return None if entry is None else str(entry.original_content)


def _remember_short_counts() -> None:
    """Headroom counts the whole history twice a turn, and remembers only the counts of long texts."""
    with contextlib.suppress(ImportError, AttributeError):
        from headroom.tokenizers.tiktoken_counter import TiktokenCounter

        count = TiktokenCounter._count_text_uncached
        remembered = functools.lru_cache(maxsize=_SHORT_TEXTS)(count)

        def count_once(counter: Any, text: str) -> Any:
            return (remembered if len(text) < _LONG_CHARACTERS else count)(counter, text)

        TiktokenCounter._count_text_uncached = count_once


def load_prose_model(model_id: str | None) -> bool:
    """Left to itself, Headroom loads it in the background and passes prose through meanwhile."""
    try:
        from headroom.transforms.kompress_compressor import KompressCompressor, KompressConfig

        config = KompressConfig(model_id=model_id) if model_id else KompressConfig()
        KompressCompressor(config).preload(allow_download=False)
    except Exception:  # noqa: BLE001 - whatever the cause, the report says that the model was missing
        return False
    return True
