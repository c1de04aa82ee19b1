"""Following a marker, as both solvers do."""

import asyncio

from headroom_probes.compressors import Compressor, expand_safely
from headroom_probes.records.markers.definitions import MarkerSet


def handles_in(content: str, handle: str) -> list[str]:
    """`handle`, then those of the other markers. With none, the compressor left no marker to follow."""
    others = [marker.handle for marker in MarkerSet.builtin().find(content) if marker.style.way == "tool"]
    return list(dict.fromkeys(filter(None, [handle, *others]))) if handle else []


async def retrieve(router: Compressor, handle: str) -> str | None:
    lookup = await asyncio.to_thread(expand_safely, router, handle)
    return lookup.text if lookup else None
