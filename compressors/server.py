"""A URL that speaks Headroom's `/v1/compress`."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from headroom_probes.compressors.guard import SelfTimed, within
from headroom_probes.compressors.protocol import Compressed, CompressorError, CompressorTimeout
from headroom_probes.compressors.wire import (
    DEFAULT_MODEL,
    HEADROOM_RETRIEVE,
    with_headroom_tool,
    with_wire_results,
    with_wire_tools,
)
from headroom_probes.records.model import Request
from headroom_probes.records.protocols.openai_chat import to_wire
from headroom_probes.records.text.public_names import without_secrets_of

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Body(msgspec.Struct):
    tools: list[dict[str, Any]] | None = None


class _Answer(msgspec.Struct):
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None = None
    body: _Body | None = None
    transforms_applied: list[str] | None = None
    compression_skipped: bool | None = None
    skip_reason: str | None = None


class Server(SelfTimed):
    def __init__(self, address: str, config: Mapping[str, object], timeout: float) -> None:
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL as error:
            raise CompressorError(f"The compressor's URL is not valid: {error}.") from None
        if not url.host:
            raise CompressorError("The compressor's URL has no host.")
        root = url.path.rstrip("/").removesuffix("/compress").removesuffix("/v1")
        self._url = url.copy_with(path=f"{root}/v1/")
        # The name is recorded, so it must hold no credentials.
        self.name = str(url.copy_with(userinfo=b"", query=None))
        # Headroom adds no retrieval markers unless it is asked to.
        self._config = {key: value for key, value in {"mode": "ccr", **config}.items() if value is not None}
        self.retrieval_tool = HEADROOM_RETRIEVE if self._config.get("mode") == "ccr" else None
        self._address, self._timeout = address, timeout
        self._client = httpx.Client(timeout=timeout, trust_env=url.host not in _LOOPBACK)
        try:
            self._send("OPTIONS", "compress")
        except CompressorError as error:
            raise CompressorError(f"Cannot reach {self.name}: {error}. Is the server running?") from None

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        body = {**to_wire(request), "model": model or DEFAULT_MODEL, "config": self._config}
        if request.tools:
            # Without this, Headroom leaves tool definitions alone, which its proxy does not.
            body["gateway"] = {}
        response = self._send("POST", "compress", json.dumps(body).encode())
        if not response.is_success:
            said = without_secrets_of(self._address, response.text)
            raise CompressorError(f"the server answered {response.status_code}: {said[:200]}")
        try:
            answer = msgspec.convert(response.json(), _Answer)
            compressed = with_wire_results(request, answer.messages)
            if (tools := (answer.body or answer).tools) is not None:
                compressed = with_wire_tools(compressed, tools)
        except (ValueError, msgspec.ValidationError) as error:
            raise CompressorError(f"the server's answer cannot be read: {error}") from None
        transforms = tuple(dict.fromkeys(answer.transforms_applied or ()))
        # Headroom answers 200, with the messages as they were, when it gives up.
        if answer.compression_skipped or "pipeline:circuit_open" in transforms:
            raise CompressorError(
                f"the server skipped compression: {answer.skip_reason or 'it keeps failing'}"
            )
        return Compressed(with_headroom_tool(request, compressed), transforms)

    def expand(self, handle: str) -> str | None:
        response = self._send("GET", f"retrieve/{quote(handle, safe='')}")
        # A server with no such route answers 404 too, as Headroom does to any peer but a local one.
        if response.status_code == 404 and _says_no_entry(response.text):
            return None
        text = response.raise_for_status().json()["original_content"]
        return text if isinstance(text, str) else json.dumps(text)

    def _send(self, method: str, path: str, content: bytes | None = None) -> httpx.Response:
        url = self._url.copy_with(path=self._url.path + path)
        headers = {"content-type": "application/json"}
        try:
            # httpx times each read, so a server that trickles would never be cut off.
            return within(
                self._timeout, lambda: self._client.request(method, url, content=content, headers=headers)
            )
        except httpx.TimeoutException:
            raise CompressorTimeout(self._timeout) from None
        except httpx.HTTPError as error:
            raise CompressorError(str(error) or type(error).__name__) from None


def _says_no_entry(body: str) -> bool:
    return any(word in body.lower() for word in ("entry", "expired", "hash", "handle"))
