"""OpenAI, whatever is compatible with it, and Anthropic, through their own client libraries."""

import importlib
import os
from io import StringIO
from typing import Any, Literal
from urllib.parse import urlsplit

from headroom_probes.benchmarks.tiers.errors import Unmeasured
from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.files import read_text
from headroom_probes.records.model import Request
from headroom_probes.records.printable import one_line
from headroom_probes.records.protocols import anthropic, openai_chat
from headroom_probes.records.secrets import mask_secrets

type ProviderName = Literal["openai", "anthropic"]
type Body = dict[str, Any]

DEFAULT_MODELS: dict[ProviderName, str] = {"openai": "gpt-4o-mini", "anthropic": "claude-haiku-4-5"}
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
        self.base_url = setting(f"{name.upper()}_BASE_URL")
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise ProbesError(f"{name.upper()}_BASE_URL must start with http:// or https://.")
        self._library: Any = None
        self._client: Any = None
        self._refused: set[str] = set()

    def connect(self) -> None:
        """Checks for the library and the key. Nothing is sent."""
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
                f"or set {self.name.upper()}_BASE_URL to a local server."
            )
        client = self._library.OpenAI if self.name == "openai" else self._library.Anthropic
        self._client = client(api_key=key, base_url=self.base_url, max_retries=_RETRIES, timeout=_TIMEOUT)

    def body(self, request: Request, model: str, max_tokens: int, schema: Body | None) -> Body:
        wire = (openai_chat if self.name == "openai" else anthropic).to_wire(request)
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
                # Reasoning models refuse these by name. They are then left out of both arms.
                refused = {"temperature"} if "temperature" in detail else set()
                if self.name == "openai" and "max_completion_tokens" in detail:
                    refused.add("max_tokens")
                if error.status_code != 400 or not refused & sent.keys():
                    shown = one_line(mask_secrets(detail.replace(self._client.api_key, "…")), 200)
                    raise CallFailed(f"HTTP {error.status_code}: {shown}", error.status_code) from error
                self._refused |= refused
            except self._library.APIError as error:
                host = urlsplit(str(self._client.base_url)).netloc.rpartition("@")[2]
                raise CallFailed(f"no reply from {host}: {error}") from error

    def _accepted(self, body: Body) -> Body:
        sent = {key: value for key, value in body.items() if key not in self._refused}
        if "max_tokens" not in sent:
            sent["max_completion_tokens"] = body["max_tokens"]
        return sent

    def _post(self, body: Body) -> bytes:
        route = self._client.chat.completions if self.name == "openai" else self._client.messages
        named = {key: body[key] for key in ("model", "messages", "max_tokens") if key in body}
        rest = {key: value for key, value in body.items() if key not in named}
        data: bytes = route.with_raw_response.create(**named, extra_body=rest).http_response.content
        return data


def _detail(error: Any) -> str:
    body = error.body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return str(body.get("message", body) if isinstance(body, dict) else body or error)
