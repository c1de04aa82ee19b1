"""Each provider's prompt cache, as its documentation describes it."""

import functools
import re
from typing import NamedTuple

HOUR = 3600.0
LOOKBACK_BLOCKS = 20
"""How far before a breakpoint Anthropic looks for an entry."""


class CacheRules(NamedTuple):
    breakpoints: bool
    """An entry exists only where a request asked for one. Otherwise any common prefix is a hit."""
    minimum: int
    """Shorter prefixes are not cached."""
    lifetime: float = 300.0
    """Seconds from an entry's last use."""
    step: int = 1
    """Reads come in multiples of this many tokens."""


_BY_MODEL = (
    (r"claude.*(opus-4[-.][56]|haiku-4[-.]5)", CacheRules(breakpoints=True, minimum=4096)),
    (r"claude.*(haiku|opus-4[-.]7)", CacheRules(breakpoints=True, minimum=2048)),
    (r"claude", CacheRules(breakpoints=True, minimum=1024)),
    (r"gemini.*pro", CacheRules(breakpoints=False, minimum=4096)),
    (r"gemini", CacheRules(breakpoints=False, minimum=1024)),
)
_OPENAI = CacheRules(breakpoints=False, minimum=1024, lifetime=600.0, step=128)


@functools.lru_cache(maxsize=1024)
def cache_rules(model: str, provider: str) -> CacheRules:
    """A model of no known family gets the rules of the API that it was called through."""
    names = (model.lower(), {"anthropic": "claude", "bedrock": "claude"}.get(provider, provider))
    if re.search(r"gpt|codex", names[0]):
        return _OPENAI
    return next((rules for name in names for family, rules in _BY_MODEL if re.search(family, name)), _OPENAI)
