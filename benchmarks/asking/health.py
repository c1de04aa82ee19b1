"""Tells a Headroom proxy from any other server."""

from typing import Any

import httpx

from headroom_probes.records.errors import ProbesError

_SECONDS = 30


def headroom_health(url: str) -> dict[str, Any] | None:
    """What a health route says. None when nothing is there, or it is not Headroom's."""
    try:
        health = httpx.get(url, timeout=_SECONDS, trust_env=False).json()
    except httpx.ReadTimeout:
        # Returning None here would mistake a busy proxy for no proxy.
        raise ProbesError(f"{url} gave no answer in {_SECONDS} s. Try again when it is less busy.") from None
    except (httpx.HTTPError, ValueError):
        return None
    is_headroom = isinstance(health, dict) and "headroom" in str(health.get("service", "")).lower()
    return health if is_headroom else None
