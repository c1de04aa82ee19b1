"""Tells the summary that a compaction left from the other messages."""

import re

import msgspec

from headroom_probes.records.model import Message

_OPENING = re.compile(
    r"""(?xs) \s*+ (?: <(system-reminder|session_context)> .*? </\1> \s*+ )*+
    (?: This\ session\ is\ being\ continued\ from\ a\ previous\ conversation      # Claude Code
      | Another\ language\ model\ started\ to\ solve\ this\ problem               # Codex
      | (?: (?: <scratchpad> | <summary> | ``` ) .*? )? <state_snapshot>          # Gemini CLI
      | Some\ of\ the\ conversation\ history\ has\ been\ summarized               # Copilot CLI
      | The\ conversation\ history\ before\ this\ point\ was\ compacted           # pi
    )"""
)
"""On the wire, only its opening shows that a user message is a client's summary."""


def is_summary(message: Message) -> bool:
    return bool(message.compaction or (message.role == "user" and _OPENING.match(message.text)))


def as_summary(message: Message) -> Message:
    """For a reader whose transcript says which message is the summary."""
    return msgspec.structs.replace(message, compaction=message.compaction or "summary")
