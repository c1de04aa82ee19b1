"""OpenAI, whatever is compatible with it, and Anthropic, through their own client libraries."""

import contextlib
import importlib
import operator
import os
from io import StringIO
from typing import Any, Literal

import httpx

from headroom_probes.benchmarks.asking.apis import CHAT, MESSAGES, RESPONSES, Api, Body, openai_api, to_wire
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.health import headroom_health
from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.files import read_text
from headroom_probes.records.model import Request, Tool
from headroom_probes.records.protocols.bodies import mapping, objects, parse_body, string
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

type ProviderName = Literal["openai", "anthropic"]

DEFAULT_MODELS: dict[ProviderName, str] = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-4-5"}
_DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PLACEHOLDER = Tool(
    "unused", '{"name":"unused","description":"Do not call.","parameters":{"type":"object","properties":{}}}'
)
_ROUTES = {CHAT: "chat.completions", RESPONSES: "responses", MESSAGES: "messages"}
"""Where the client libraries have each API."""
_NO_SUCH_ROUTE = (404, 405, 501)
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google takes for a call that its model did not make."""
_RETRIES = 4
_TIMEOUT = 300.0


class CallFailed(Unmeasured):
    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status
        """None when no reply came."""


class ApiChanged(Exception):
    """The request has to be made again, for another API."""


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
    def __init__(self, name: ProviderName, model: str) -> None:
        if name not in DEFAULT_MODELS:
            raise ProbesError(f"There is no provider {name!r}. Choose openai or anthropic.")
        self.name = name
        self._first_api = openai_api(model) if name == "openai" else MESSAGES
        self.api: Api = self._first_api
        """It changes at most once, when the server asks for that."""
        self._variable = f"{name.upper()}_BASE_URL"
        self.base_url = setting(self._variable)
        # Left to themselves, the libraries take an empty variable for an empty URL.
        self._url = _checked_url(self.base_url or _DEFAULT_URLS[name], self._variable)
        self._library: Any = None
        self._client: Any = None
        self._refused: set[str] = set()
        self._signs_calls = False
        self._signatures: dict[str, Any] = {}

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

    def send(self, api: Api, body: Body) -> bytes:
        """The reply's bytes. The library retries time-outs, rate limits and server errors.

        Raises `ApiChanged` if the model has to be asked through another API, which `self.api` then names.
        """
        while True:
            sent = self._accepted(api, body)
            try:
                return self._post(api, sent)
            except self._library.APIStatusError as error:
                status, detail = error.status_code, _detail(error)
                self._change_api(api, status, detail)
                if status == 400 and api == CHAT and "thought_signature" in detail:
                    self._signs_calls = True
                elif status == 400 and "tool" in detail.lower() and "tools" not in body:
                    # Bedrock, for one, takes a tool result only from a request that offers some tool.
                    body = body | {"tools": to_wire(api, Request(tools=(_PLACEHOLDER,)))["tools"]}
                elif status == 400:
                    # Some models refuse these by name. They are then left out of both arms.
                    self._refused |= {key for key in ("temperature", "reasoning") if key in detail}
                    if api == CHAT and "max_completion_tokens" in detail:
                        self._refused |= {"max_tokens"}
                if status != 400 or self._accepted(api, body) == sent:
                    shown = one_line(mask_secrets(detail.replace(self._client.api_key, "…")), 200)
                    raise CallFailed(f"HTTP {status}: {shown}", status) from error
            except self._library.APIError as error:
                raise CallFailed(f"no reply from {self._url.netloc.decode()}: {error}") from error

    def _change_api(self, tried: Api, status: int, detail: str) -> None:
        """A model's name can mislead: a gateway may lack Responses, or have its own name for a model."""
        if tried == self._first_api == CHAT and status in (400, 404) and "v1/responses" in detail:
            self.api = RESPONSES
        elif tried == self._first_api == RESPONSES and status in _NO_SUCH_ROUTE and self.base_url:
            self.api = CHAT
        if self.api != tried:
            raise ApiChanged

    def _accepted(self, api: Api, body: Body) -> Body:
        sent = {key: value for key, value in body.items() if key not in self._refused}
        if api == CHAT and "max_tokens" not in sent:
            sent["max_completion_tokens"] = body["max_tokens"]
        if api == CHAT and self._signs_calls:
            sent["messages"] = [self._signed(message) for message in body["messages"]]
        return sent

    def _signed(self, message: Body) -> Body:
        """Gemini refuses a call with no signature. Its own calls get theirs back."""
        calls = [
            call | {"extra_content": self._signatures.get(call["id"], _NO_SIGNATURE)}
            for call in message.get("tool_calls", ())
        ]
        return message | {"tool_calls": calls} if calls else message

    def _keep_signatures(self, data: bytes) -> None:
        with contextlib.suppress(ValueError):
            for choice in objects(parse_body(data).get("choices")):
                for call in objects(mapping(choice.get("message")).get("tool_calls")):
                    if call.get("extra_content"):
                        self._signatures[string(call.get("id"))] = call["extra_content"]

    def _post(self, api: Api, body: Body) -> bytes:
        route = operator.attrgetter(_ROUTES[api])(self._client)
        named = {key: body[key] for key in ("model", "messages", "max_tokens") if key in body}
        rest = {key: value for key, value in body.items() if key not in named}
        response = route.with_raw_response.create(**named, extra_body=rest).http_response
        # For a proxy on another host, or behind a gateway.
        if "x-headroom-tokens-before" in response.headers:
            raise CallFailed(self._proxy_refusal)
        data: bytes = response.content
        if self._signs_calls:
            self._keep_signatures(data)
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
    # Google puts its error in a list.
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    return str(body.get("message", body) if isinstance(body, dict) else body or error)
