"""Decides which listeners a recording needs, and the variables that point programs at them."""

import os
from collections.abc import Sequence

from headroom_probes.recorder.providers import PROVIDERS, agent_url, upstream_urls

DEFAULT_PROXY = "http://127.0.0.1:8787"
"""Where Headroom listens unless told otherwise."""
DEFAULT_PORT = 8788


class Plan:
    """One listener in front of the compressing proxy, if there is one, then one for each provider's URL.

    `port` is the first listener's: 0 picks free ones, and None the default.
    """

    def __init__(
        self, proxy: str | None, upstreams: Sequence[str], port: int | None, *, runs_agent: bool
    ) -> None:
        self.proxy = proxy
        self.upstreams = upstream_urls(upstreams, direct=not proxy)
        """By provider, its URL. Providers that share a URL share a listener."""
        providers = list(dict.fromkeys(self.upstreams.values()))
        self.targets = [proxy, *providers] if proxy else providers
        if port is None:
            # Only a program that is started by hand needs to know the ports beforehand.
            port = 0 if runs_agent and not proxy else DEFAULT_PORT
        self.ports = range(port, port + len(self.targets)) if port else ()

    def agent_variables(self, listeners: Sequence[str]) -> dict[str, str]:
        """The agent's environment, given the listeners' URLs in the order of `targets`."""
        variables = {
            PROVIDERS[name].agent_variable: agent_url(name, listeners[0] if self.proxy else listener)
            for name, listener in self._by_provider(listeners).items()
        }
        if "anthropic" in self.upstreams:
            # Claude Code turns its tool search off behind any other base URL than Anthropic's.
            variables["ENABLE_TOOL_SEARCH"] = os.environ.get("ENABLE_TOOL_SEARCH", "true")
        return variables

    def proxy_variables(self, listeners: Sequence[str]) -> dict[str, str]:
        """The environment that makes Headroom send its requests through the recorder."""
        return {PROVIDERS[name].headroom_variable: url for name, url in self._by_provider(listeners).items()}

    def _by_provider(self, listeners: Sequence[str]) -> dict[str, str]:
        first = 1 if self.proxy else 0
        return {name: listeners[self.targets.index(url, first)] for name, url in self.upstreams.items()}
