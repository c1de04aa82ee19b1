"""`headroom-proxy[:ARGS]`: each turn goes through Headroom's real proxy, in its client's own protocol."""

import copy
import os
import shlex

from msgspec.structs import replace

from headroom_probes.compressors.adapters.client_bodies import client_turn, protocol_for
from headroom_probes.compressors.adapters.headroom_proxy_host import Forwarded, ProxyHost
from headroom_probes.compressors.caches import fingerprint
from headroom_probes.compressors.guard import SelfTimed, describe
from headroom_probes.compressors.headroom import offline_settings
from headroom_probes.compressors.headroom_host import WORTH_A_LABEL
from headroom_probes.compressors.offline import offline_worker, require, scratch_environment
from headroom_probes.compressors.protocol import Compressed, CompressorError
from headroom_probes.compressors.wire import DEFAULT_MODEL, with_results_of
from headroom_probes.records.model import Exchange, Message, Reply, Request, Tool
from headroom_probes.records.protocols import detect, parse_body

ALLOWED_FLAGS = (
    "--mode",
    "--lossless",
    "--protect-tool-results",
    "--target-ratio",
    "--compressor",
    "--no-optimize",
    "--no-ccr",
    "--no-ccr-proactive-expansion",
    "--code-aware",
    "--no-code-aware",
    "--disable-kompress",
    "--disable-kompress-fallback",
    "--no-read-lifecycle",
    "--read-maturation",
    "--read-maturation-quiesce-turns",
    "--read-maturation-max-hold-turns",
    "--read-maturation-min-size-bytes",
)
"""Those that only say how to compress. Others name a provider, a backend, a listener or code to load."""
_SETTINGS = {"HEADROOM_SKIP_UPSTREAM_CHECK": "1", "LITELLM_MODE": "PRODUCTION"}
_NO_TOOL_LIST = (
    "The client's tools were not recorded. If it has Headroom's MCP server, it can follow the markers for "
    "which the proxy offered no retrieval tool"
)
_STREAMED = (
    "Chat turns were streamed, as agents' own programs send them. "
    "Headroom's proxy offers its retrieval tool only on chat that is not streamed"
)


class HeadroomProxy(SelfTimed):
    def __init__(self, name: str, arguments: str, timeout: float) -> None:
        flags = _checked_arguments(name, arguments)
        for module in ("headroom", "fastapi", "uvicorn"):
            require(module, "headroom-proxy", name)
        self.name = name
        environment = scratch_environment(self)
        environment = offline_settings(environment, environment["HOME"]) | _SETTINGS
        self._worker = offline_worker(name, ProxyHost, flags, timeout=timeout, environment=environment)
        self._notices: tuple[str, ...] = self._worker.call("notices")
        ours = ("HEADROOM_PROBE", *environment)
        if ignored := sorted(
            key for key in os.environ if key.startswith("HEADROOM_") and not key.startswith(ours)
        ):
            self._notices += (
                f"headroom-proxy takes its settings from ARGS, and ignored {', '.join(ignored)}",
            )
        self._source: Exchange | None = None
        self._gave_up: dict[tuple[str, bytes], str] = {}

    def for_turn(self, source: Exchange) -> "HeadroomProxy":
        other = copy.copy(self)
        other._source = source
        return other

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        # A request that is no turn of a conversation, such as a test case, gets a session of its own.
        source = self._source or Exchange(id="", original=request, compressed=None, session=repr(request))
        name = protocol_for(source.provider, model)
        streams = name == "openai" and bool(source.client)
        # The proxy stops compressing a conversation whose history lacks the replies that it saw.
        reply = source.reply or Reply()
        said = Message("assistant", reply.text, reply.calls)
        turn = client_turn(name, request, model or DEFAULT_MODEL, said, streams=streams)
        forwarded: Forwarded = self._worker.call("forward", turn, fingerprint(source.conversation).hex())
        protocol = detect(turn.path)
        assert protocol
        sent, got = protocol.read_request(turn.body), protocol.read_request(parse_body(forwarded.body))
        compressed = _with_changes(request, sent, got)
        labels = (":".join(label.strip().split(":")[:2]) for label in forwarded.transforms.split(","))
        notices = self._notices + ((_STREAMED,) if streams else ())
        if request.tools is None and not compressed.tools and (streams or name == "openai-responses"):
            notices += (_NO_TOOL_LIST,)
        if source.provider and source.provider != name:
            notices += (f"Turns recorded as {source.provider} were sent to the proxy as {name}",)
        return Compressed(
            compressed,
            tuple(dict.fromkeys(label for label in labels if label and WORTH_A_LABEL.match(label))),
            failures=self._failures(request, compressed, forwarded.gave_up),
            notices=notices,
        )

    def expand(self, handle: str) -> str | None:
        text: str | None = self._worker.call("expand", handle)
        return text

    def _failures(self, request: Request, compressed: Request, gave_up: str) -> dict[str, str]:
        """A new result that the proxy passed through as it failed stays unmeasured while it is unchanged."""
        if not (gave_up or self._gave_up):
            return {}
        reason = gave_up and describe(CompressorError(f"Headroom gave up: {gave_up}"))
        failures = {}
        for before, after in zip(reversed(request.messages), reversed(compressed.messages), strict=False):
            if before.role == "assistant":
                reason = ""
            elif before.role == "tool" and before.text == after.text:
                key = (before.call_id, fingerprint(before.text))
                if reason or key in self._gave_up:
                    failures[before.call_id] = self._gave_up.setdefault(key, reason)
        return failures


def _checked_arguments(name: str, text: str) -> list[str]:
    try:
        arguments = shlex.split(text)
    except ValueError as error:
        raise CompressorError(f"Cannot read the arguments of {name}: {error}.") from None
    for argument in arguments:
        if argument.startswith("-") and (flag := argument.partition("=")[0]) not in ALLOWED_FLAGS:
            raise CompressorError(
                f"headroom-proxy does not take {flag}. So that no transcript can leave this machine, it "
                f"takes only the flags that say how to compress: {', '.join(ALLOWED_FLAGS)}."
            )
    return arguments


def _with_changes(request: Request, sent: Request, got: Request) -> Request:
    """The request, with whatever differs between what the proxy was `sent` and what the provider `got`.

    Both were read from the wire, so what the trip there and back changes by itself is left out.
    """
    before, after = with_results_of(request, sent), with_results_of(request, got)
    pairs = enumerate(zip(before.messages, after.messages, strict=True))
    texts = {index: new.text for index, (old, new) in pairs if old.text != new.text}
    for role in ("system", "user", "assistant"):
        was, now = ([m.text for m in side.messages if m.role == role and m.text] for side in (sent, got))
        if was != now:
            places = [
                at for at, message in enumerate(request.messages) if message.role == role and message.text
            ]
            # Where the protocol joins messages, the first stands for them all.
            if len(now) != len(places):
                now = ["\n".join(now), *[""] * len(places)]
            texts |= dict(zip(places, now, strict=False))
    own = {tool.name: tool for tool in request.tools or ()}
    tools: list[Tool] = [own[tool.name] if tool in (sent.tools or ()) else tool for tool in got.tools or ()]
    return replace(request.with_results(texts), tools=tuple(tools), positions=after.positions)
