"""Each provider's prompt cache, as its documentation describes it."""

import functools
import re
from typing import NamedTuple

HOUR = 3600.0


class CacheRules(NamedTuple):
    breakpoints: bool
    """An entry exists only where a request asked for one. Otherwise any common prefix is a hit."""
    minimum: int
    """Shorter prefixes are not cached."""
    lifetime: float = 300.0
    """Seconds from an entry's last use."""
    step: int = 1
    """Reads come in multiples of this many tokens."""
    lookback: int = 20
    """How many blocks before a breakpoint an entry is looked for."""


_OPENAI = CacheRules(breakpoints=False, minimum=1024, lifetime=600.0, step=128)
_BY_MODEL = (
    (r"claude.*(opus-4[-.][56]|haiku-4[-.]5)", CacheRules(breakpoints=True, minimum=4096)),
    (r"claude-3.*haiku|claude-opus-4[-.]7", CacheRules(breakpoints=True, minimum=2048)),
    (r"claude-[a-z]+-[5-9]", CacheRules(breakpoints=True, minimum=512)),
    (r"claude", CacheRules(breakpoints=True, minimum=1024)),
    (r"gemini-2", CacheRules(breakpoints=False, minimum=2048)),
    (r"gemini", CacheRules(breakpoints=False, minimum=4096)),
    # OpenAI looks at the last 80 breakpoints, and a turn adds at least two blocks.
    (r"gpt-(5\.[6-9]|[6-9])", CacheRules(breakpoints=True, minimum=1024, lifetime=1800.0, lookback=160)),
    (r"gpt|codex", _OPENAI),
)


@functools.lru_cache(maxsize=1024)
def cache_rules(model: str, provider: str) -> CacheRules:
    """A model of no known family gets the rules of the API that it was called through."""
    names = (model.lower(), {"anthropic": "claude", "bedrock": "claude"}.get(provider, provider))
    return next((rules for name in names for family, rules in _BY_MODEL if re.search(family, name)), _OPENAI)
