"""Which compressor the compressed arm goes through."""

from headroom_probes.benchmarks.asking.health import headroom_health
from headroom_probes.benchmarks.tiers.settings import HEADROOM_PORT, Settings
from headroom_probes.compressors import Compressor, load_router
from headroom_probes.records.errors import ProbesError


def choose_compressor(settings: Settings) -> tuple[Compressor, str]:
    """The compressor, and the reason for choosing it, for the report."""
    if settings.port is not None and (settings.compressor is not None or not settings.proxy):
        raise ProbesError("--port names a proxy, so it cannot go with --compressor or --no-proxy.")
    if isinstance(settings.compressor, str):
        return load_router(settings.compressor, timeout=settings.timeout), "named"
    if settings.compressor is not None:
        return settings.compressor, "named"
    address = f"http://127.0.0.1:{settings.port or HEADROOM_PORT}"
    # Other servers use that port too, and must not be sent anyone's data.
    if settings.proxy and (health := headroom_health(f"{address}/health")):
        if isinstance(config := health.get("config"), dict) and config.get("optimize") is False:
            # Its /v1/compress still compresses, so the figures would not be those of its traffic.
            raise ProbesError(
                f"The Headroom proxy at {address} runs with --no-optimize, so it compresses no traffic. "
                "Restart it without that, or name a --compressor."
            )
        return load_router(address, timeout=settings.timeout), "a running Headroom proxy"
    if settings.port is not None:
        raise ProbesError(
            f"No Headroom proxy answers at {address}/health. Start one: headroom proxy --port {settings.port}"
        )
    return load_router("reference"), "the default"
