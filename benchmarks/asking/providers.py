"""OpenAI, whatever is compatible with it, and Anthropic, through their own client libraries."""

import importlib
import os
from io import StringIO
from typing import Any, Literal

import httpx

from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.health import headroom_health
from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.files import read_text
from headroom_probes.records.model import Request, Tool
from headroom_probes.records.protocols import anthropic, openai_chat
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

type ProviderName = Literal["openai", "anthropic"]
type Body = dict[str, Any]

DEFAULT_MODELS: dict[ProviderName, str] = {"openai": "gpt-4o-mini", "anthropic": "claude-haiku-4-5"}
_DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PLACEHOLDER = Tool(
    "unused", '{"name":"unused","description":"Do not call.","parameters":{"type":"object","properties":{}}}'
)
_RETRIES = 4
_TIMEOUT = 300.0


class CallFailed(Unmeasured):
    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status
        """None when no reply came."""


def provider_of(model: str) -> ProviderName:
    return "anthropic" if model.startswith("claude") else "openai"


def setting(name: str) -> str | None:
    """From the environment, or else from the nearest `.env` file."""
    if value := os.environ.get(name, "").strip():
        return value
    try:
        import dotenv
    except ImportError as error:
        raise MissingExtra.named("bench", "Asking a model") from error
    path = dotenv.find_dotenv(usecwd=True)
    return (dotenv.dotenv_values(stream=StringIO(read_text(path))).get(name) or None) if path else None


class Provider:
    def __init__(self, name: ProviderName) -> None:
        if name not in DEFAULT_MODELS:
            raise ProbesError(f"There is no provider {name!r}. Choose openai or anthropic.")
        self.name = name
        self.path = "/v1/chat/completions" if name == "openai" else "/v1/messages"
        self._wire = openai_chat if name == "openai" else anthropic
        self._variable = f"{name.upper()}_BASE_URL"
        self.base_url = setting(self._variable)
        # Left to themselves, the libraries take an empty variable for an empty URL.
        self._url = _checked_url(self.base_url or _DEFAULT_URLS[name], self._variable)
        self._library: Any = None
        self._client: Any = None
        self._refused: set[str] = set()

    def connect(self) -> None:
        """Checks the library, the key and the base URL. No model is asked."""
        try:
            self._library = importlib.import_module(self.name)
        except ImportError as error:
            raise MissingExtra.named("bench", "Asking a model") from error
        variable = f"{self.name.upper()}_API_KEY"
        # Local servers want no key, but the libraries insist on one.
        key = setting(variable) or ("none" if self.base_url else None)
        if key is None:
            raise ProbesError(
                f"No key: set {variable} in the environment or in .env, "
                f"or set {self._variable} to a local server."
            )
        if not (key.isascii() and key.isprintable()):
            raise ProbesError(f"{variable} holds a character that no key has, such as a curly quote.")
        # Not /health, where a LiteLLM gateway calls every model that it has.
        live = self._url.copy_with(userinfo=b"", raw_path=b"/livez")
        if live.host in _LOOPBACK and headroom_health(str(live)):
            raise ProbesError(f"{self._proxy_refusal}.")
        client = self._library.OpenAI if self.name == "openai" else self._library.Anthropic
        self._client = client(api_key=key, base_url=str(self._url), max_retries=_RETRIES, timeout=_TIMEOUT)

    @property
    def _proxy_refusal(self) -> str:
        return (
            f"{self._variable} leads to a Headroom proxy, which would compress the original too. "
            "Unset it, or point it at the provider"
        )

    def body(self, request: Request, model: str, max_tokens: int, schema: Body | None) -> Body:
        wire = self._wire.to_wire(request)
        body = {key: value for key, value in wire.items() if value}
        body |= {"model": model, "max_tokens": max_tokens, "temperature": 0}
        if schema and self.name == "openai":
            form = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        elif schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def send(self, body: Body) -> bytes:
        """The reply's bytes. The library retries time-outs, rate limits and server errors."""
        while True:
            sent = self._accepted(body)
            try:
                return self._post(sent)
            except self._library.APIStatusError as error:
                detail = _detail(error)
                if error.status_code == 400 and "tool" in detail.lower() and "tools" not in body:
                    # Bedrock, for one, takes a tool result only from a request that offers some tool.
                    body = body | {"tools": self._wire.to_wire(Request(tools=(_PLACEHOLDER,)))["tools"]}
                    continue
                # Reasoning models refuse these by name. They are then left out of both arms.
                refused = {"temperature"} if "temperature" in detail else set()
                if self.name == "openai" and "max_completion_tokens" in detail:
                    refused.add("max_tokens")
                if error.status_code != 400 or not refused & sent.keys():
                    shown = one_line(mask_secrets(detail.replace(self._client.api_key, "…")), 200)
                    raise CallFailed(f"HTTP {error.status_code}: {shown}", error.status_code) from error
                self._refused |= refused
            except self._library.APIError as error:
                raise CallFailed(f"no reply from {self._url.netloc.decode()}: {error}") from error

    def _accepted(self, body: Body) -> Body:
        sent = {key: value for key, value in body.items() if key not in self._refused}
        if "max_tokens" not in sent:
            sent["max_completion_tokens"] = body["max_tokens"]
        return sent

    def _post(self, body: Body) -> bytes:
        route = self._client.chat.completions if self.name == "openai" else self._client.messages
        named = {key: body[key] for key in ("model", "messages", "max_tokens") if key in body}
        rest = {key: value for key, value in body.items() if key not in named}
        response = route.with_raw_response.create(**named, extra_body=rest).http_response
        # For a proxy on another host, or behind a gateway.
        if "x-headroom-tokens-before" in response.headers:
            raise CallFailed(self._proxy_refusal)
        data: bytes = response.content
        return data


def _checked_url(address: str, variable: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise ProbesError(f"{variable} must be a URL that starts with http:// or https://.")
    return url


def _detail(error: Any) -> str:
    body = error.body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return str(body.get("message", body) if isinstance(body, dict) else body or error)
