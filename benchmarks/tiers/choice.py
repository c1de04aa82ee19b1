"""Which compressor the compressed arm goes through."""

import httpx

from headroom_probes.benchmarks.tiers.settings import HEADROOM_PORT, Settings
from headroom_probes.compressors import Compressor, load_router
from headroom_probes.records.errors import ProbesError

_HEALTH_SECONDS = 30


def choose_compressor(settings: Settings) -> tuple[Compressor, str]:
    """The compressor, and how it came to be used."""
    if settings.port is not None and (settings.compressor is not None or not settings.proxy):
        raise ProbesError("--port names a proxy, so it cannot go with --compressor or --no-proxy.")
    if isinstance(settings.compressor, str):
        return load_router(settings.compressor, timeout=settings.timeout), "named"
    if settings.compressor is not None:
        return settings.compressor, "named"
    address = f"http://127.0.0.1:{settings.port or HEADROOM_PORT}"
    if settings.proxy and _is_headroom(address):
        return load_router(address, timeout=settings.timeout), "a running Headroom proxy"
    if settings.port is not None:
        raise ProbesError(
            f"No Headroom proxy answers at {address}/health. Start one: headroom proxy --port {settings.port}"
        )
    return load_router("reference"), "the default"


def _is_headroom(address: str) -> bool:
    """Other servers use that port too, and must not be sent anyone's data."""
    try:
        health = httpx.get(f"{address}/health", timeout=_HEALTH_SECONDS, trust_env=False).json()
    except httpx.ReadTimeout:
        # Falling back here would measure another compressor whenever the proxy is busy.
        raise ProbesError(
            f"{address}/health gave no answer in {_HEALTH_SECONDS} s. Try again, or give --no-proxy."
        ) from None
    except (httpx.HTTPError, ValueError):
        return False
    return isinstance(health, dict) and "headroom" in str(health.get("service", "")).lower()
