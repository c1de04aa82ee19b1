"""`Source` lives in `records.text.source`."""

from headroom_probes.records.text.source import COLOUR, Edit, Source

__all__ = ["COLOUR", "Edit", "Source"]
