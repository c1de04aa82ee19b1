"""One protocol for compressors, and the ways to name one.

Call any compressor through `compress_safely` and `expand_safely`, which never raise or hang.
"""

from headroom_probes.compressors.guard import compress_safely, expand_safely
from headroom_probes.compressors.names import load_router
from headroom_probes.compressors.protocol import Compressed, Compressor, CompressorError

__all__ = ["Compressed", "Compressor", "CompressorError", "compress_safely", "expand_safely", "load_router"]
