"""The record format, and the readers that turn other formats into it."""

from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import (
    Attachment,
    Exchange,
    Followup,
    Gap,
    Lookup,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
    Usage,
)
from headroom_probes.records.storage.writer import Writer

__all__ = [
    "Attachment",
    "Exchange",
    "Followup",
    "Gap",
    "Lookup",
    "Message",
    "NothingMeasured",
    "ProbesError",
    "Reply",
    "Request",
    "Tool",
    "ToolCall",
    "Usage",
    "Writer",
    "read",
]
