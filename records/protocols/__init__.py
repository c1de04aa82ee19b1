"""Providers' request and reply bodies, as records. Whatever cannot be read raises ValueError."""

from headroom_probes.records.protocols.anthropic import Anthropic, BedrockProfile
from headroom_probes.records.protocols.bedrock import Bedrock
from headroom_probes.records.protocols.bodies import dump_body, parse_body
from headroom_probes.records.protocols.gemini import Gemini
from headroom_probes.records.protocols.interactions import Interactions
from headroom_probes.records.protocols.messages import read_message, read_messages
from headroom_probes.records.protocols.openai_chat import OpenAIChat
from headroom_probes.records.protocols.openai_responses import OpenAIResponses, ResponsesCompact
from headroom_probes.records.protocols.protocol import Protocol

__all__ = ["Protocol", "detect", "dump_body", "parse_body", "read_message", "read_messages"]

_PROTOCOLS = (
    OpenAIChat(),
    OpenAIResponses(),
    ResponsesCompact(),
    Anthropic(),
    BedrockProfile(),
    Gemini(),
    Interactions(),
    Bedrock(),
)


def detect(path: str) -> Protocol | None:
    """The protocol of a request to `path`, which may have a query. None if it does not ask a model."""
    return next((protocol for protocol in _PROTOCOLS if protocol.match(path)), None)
