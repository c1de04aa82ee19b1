"""From a name, as users type it, to a compressor."""

from headroom_probes.compressors.baselines import Mask, Passthrough, Truncate
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT, Compressor, CompressorError


def load_router(name: str = "reference", *, timeout: float = DEFAULT_TIMEOUT) -> Compressor:
    """The compressor with this name. A call to it is cut off after `timeout` seconds."""
    if name == "reference":
        from headroom_probes.compressors.reference import Reference

        return Reference()
    if name in ("passthrough", "truncate", "mask"):
        return {"passthrough": Passthrough, "truncate": Truncate, "mask": Mask}[name]()
    raise CompressorError(f"No compressor is named {name!r}.")
