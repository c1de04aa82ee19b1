"""The providers that `record` knows by name, and the variables that point programs at them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from headroom_probes.records.errors import ProbesError


class Provider(NamedTuple):
    url: str
    agent_variable: str
    """The provider's own clients read their base URL from this."""
    headroom_variable: str
    suffix: str = ""
    """What those clients want after the host."""


PROVIDERS = {
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_TARGET_API_URL"),
    "openai": Provider("https://api.openai.com", "OPENAI_BASE_URL", "OPENAI_TARGET_API_URL", "/v1"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_TARGET_API_URL"
    ),
    "bedrock": Provider("", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "BEDROCK_TARGET_API_URL"),
}
_USUAL = ("anthropic", "openai", "gemini")


def upstream_urls(given: Sequence[str], *, direct: bool) -> dict[str, str]:
    """Each provider's URL, from values of the forms NAME, NAME=URL and URL.

    With `direct`, a base URL that the agent was going to use stays its upstream: its key is for that host.
    """
    urls: dict[str, str] = {}
    for_the_rest = [value for value in given if "://" in value.partition("=")[0]]
    if len(for_the_rest) > 1:
        raise ProbesError("With several upstreams, name each, as in --upstream openai=URL.")
    for value in given or _USUAL:
        if value in for_the_rest:
            continue
        name, _, url = value.partition("=")
        if name not in PROVIDERS:
            raise ProbesError(
                f"Cannot read the upstream {name!r}. Write a URL that starts with http:// or https://, "
                f"NAME=URL, or a NAME alone. The names are {', '.join(PROVIDERS)}."
            )
        if name in urls:
            raise ProbesError(f"There are two upstreams for {name}.")
        provider = PROVIDERS[name]
        urls[name] = url or (direct and os.environ.get(provider.agent_variable)) or provider.url
        if not urls[name]:
            raise ProbesError(f"Each region of {name} has its own URL. Write --upstream {name}=URL.")
    for url in for_the_rest:
        urls |= {name: url for name in _USUAL if name not in urls}
    return urls


def agent_url(name: str, listener: str) -> str:
    """A listener's URL as this provider's clients want it."""
    if not (suffix := PROVIDERS[name].suffix):
        # These clients add the version themselves.
        return listener.removesuffix("/v1")
    return listener if listener.count("/") > 2 else listener + suffix


def agent_command(command: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """The command, with the base URL as an option for a program that does not read the variable."""
    program, *arguments = command
    if Path(program).stem == "codex" and (url := variables.get(PROVIDERS["openai"].agent_variable)):
        return [program, "-c", f"openai_base_url={url}", *arguments]
    return [program, *arguments]
