"""What every part of a scan is given about a turn."""

import msgspec

from headroom_probes.analyzer.pipeline.compactions.summarised import Summarised
from headroom_probes.analyzer.pipeline.history import History
from headroom_probes.records.model import Exchange, Request


class BothSides(msgspec.Struct):
    """An exchange of which both the original and the compressed request were recorded."""

    exchange: Exchange
    original: Request
    compressed: Request
    session: str
    history: History
    summarised: Summarised | None
