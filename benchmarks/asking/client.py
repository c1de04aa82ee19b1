"""Asks one model, with a reply cache and a spending limit."""

import json
import re
from collections.abc import Callable

import msgspec

from headroom_probes.benchmarks.asking.apis import Api, Body, request_body
from headroom_probes.benchmarks.asking.cache import ModelReply, ReplyCache, cache_key
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.meter import Meter
from headroom_probes.benchmarks.asking.providers import (
    ApiChanged,
    CallFailed,
    Provider,
    ProviderName,
    provider_of,
)
from headroom_probes.records import protocols
from headroom_probes.records.files import cache_path, parse_json
from headroom_probes.records.model import Reply, Request, Usage
from headroom_probes.records.text.tokens import estimate_tokens

DEFAULT_MAX_TOKENS = 1024

_FATAL_STATUSES = (401, 403, 404)
"""A wrong key or model name fails every call the same way."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)
"""Local servers leave a model's reasoning in its text. That reasoning is not part of the answer."""
_PROVIDER_PREAMBLE = 600
"""Tokens that a provider may add to explain tools to the model."""


class ModelClient:
    """`ask` gives a reply or raises `Unmeasured`: a failure never becomes an answer. Thread-safe."""

    def __init__(
        self,
        model: str,
        provider: ProviderName | None = None,
        *,
        meter: Meter | None = None,
        cache: bool = True,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        dry_run: bool = False,
    ) -> None:
        self.model = model
        self.provider = Provider(provider or provider_of(model), model)
        self.meter = meter or Meter()
        self.answered_by: set[str] = set()
        self._cache = ReplyCache(cache_path("replies") if cache else None)
        self._max_tokens = max_tokens
        self.dry_run = dry_run
        self._halted = ""
        self._reached = False
        if not dry_run:
            self.provider.connect()
            self.meter.require_price(model)

    def ask(
        self, request: Request, *, schema: Body | None = None, check: Callable[[Reply], object] | None = None
    ) -> Reply:
        """`schema` asks for structured output. A reply for which `check` raises is not cached."""
        return self.answer(request, schema=schema, check=check).reply

    def answer(
        self, request: Request, *, schema: Body | None = None, check: Callable[[Reply], object] | None = None
    ) -> ModelReply:
        """As `ask`, with the model that answered."""
        try:
            return self._answer(request, schema, check)
        except ApiChanged:
            return self._answer(request, schema, check)

    def _answer(
        self, request: Request, schema: Body | None, check: Callable[[Reply], object] | None
    ) -> ModelReply:
        api = self.provider.api
        body = request_body(api, request, self.model, self._max_tokens, schema)
        # Real tool output holds lone surrogates, which no provider's library can send.
        text = _SURROGATE.sub("\ufffd", json.dumps(body, ensure_ascii=False))
        key = cache_key(self.provider.name, self.provider.base_url, text)
        if answered := self._cache.get(key):
            self.meter.count_cached()
        elif self.dry_run:
            answered = ModelReply(Reply(f"not asked: {key[:8]}"), self.model)
            self.meter.count(self.model, self.model, Usage(estimate_tokens(text), self._max_tokens))
            self._cache.remember(key, answered)
        else:
            answered = self._call(api, text)
            if check is not None:
                check(answered.reply)
            self._cache.put(key, answered)
        self.answered_by.add(answered.model)
        return answered

    def halt(self, reason: str) -> None:
        """Fail every call from now on, with nothing sent."""
        self._halted = self._halted or reason

    def _call(self, api: Api, text: str) -> ModelReply:
        # No tokenizer makes more than one token of a byte.
        most = Usage(len(text.encode()) + _PROVIDER_PREAMBLE, self._max_tokens)
        with self.meter.reserve(self.model, most):
            if self._halted:
                raise Unmeasured(self._halted)
            try:
                answered = self._read(api, self.provider.send(api, json.loads(text)))
            except CallFailed as error:
                if not self._reached and (error.status is None or error.status in _FATAL_STATUSES):
                    self.halt(str(error))
                raise
            self._reached = True
            reply = answered.reply
            stated = reply.usage if reply.usage and reply.usage.input_tokens else None
            written = reply.text + "".join(call.arguments for call in reply.calls)
            usage = stated or Usage(estimate_tokens(text), estimate_tokens(written))
            self.meter.count(self.model, answered.model, usage, estimated=stated is None)
        reply = msgspec.structs.replace(reply, text=_THINKING.sub("", reply.text))
        if not reply.text.strip() and not reply.calls:
            raise Unmeasured("the model's reply was empty; a reasoning model may need a higher --max-tokens")
        return ModelReply(reply, answered.model)

    def _read(self, api: Api, data: bytes) -> ModelReply:
        protocol = protocols.detect(api)
        assert protocol is not None
        try:
            model = parse_json(data).get("model")
            reply = protocol.read_reply(data, "application/json", 200)
        except (ValueError, AttributeError) as error:
            raise CallFailed("the reply is not a model's answer; check the base URL", 200) from error
        return ModelReply(reply, model if isinstance(model, str) and model else self.model)
