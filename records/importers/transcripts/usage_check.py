"""Checks rebuilt requests against the provider's token counts, which shows a misread transcript.

The counts include what a transcript may lack, such as the system prompt, and come from another tokenizer. So
this compares how much a request grew since the turn before, and allows a wide margin.
"""

import dataclasses

from headroom_probes.records.model import Exchange, Message, Tool
from headroom_probes.records.prefixes import RunningTotal, shared_start
from headroom_probes.records.text.tokens import estimate_tokens

_RATIO = 2
"""A provider's count of a text is taken to be between half and twice ours."""
_SLACK = 4000
"""Tokens of reminders and notes that a client may add or drop in one turn without recording them."""
_PER_ATTACHMENT = 5000
"""The most that an image costs."""
_PIECES, _PIECE = 8, 100
"""How many pieces of a text are counted, and their length."""

_TOO_LARGE = "the provider counted far fewer tokens than a rebuilt request holds: savings may be too high"
_TOO_SMALL = "the provider counted far more new tokens than a rebuilt request holds: it may lack some text"


def _tokens(message: Message) -> int:
    return _about(message.text) + sum(_about(call.arguments) for call in message.calls)


def _about(text: str) -> int:
    """The margin is wide, so a few pieces of a long text tell its tokens well enough."""
    step = len(text) // _PIECES
    if step <= _PIECE:
        return estimate_tokens(text)
    sample = "".join([text[start : start + _PIECE] for start in range(0, len(text), step)])
    return estimate_tokens(sample) * len(text) // len(sample)


@dataclasses.dataclass
class _Session:
    text: RunningTotal[Message] = dataclasses.field(default_factory=lambda: RunningTotal(_tokens))
    messages: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] | None = None
    model: str = ""
    rebuilt: int = 0
    counted: int = 0
    last_output: int = 0
    all_output: int = 0


class UsageCheck:
    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}

    def fault(self, exchange: Exchange) -> str:
        """How this turn disagrees with its usage, if it does. Give it a file's turns in order."""
        request, usage = exchange.original, exchange.reply and exchange.reply.usage
        if not (request and usage and usage.input_tokens):
            return ""
        last = self._sessions.get(exchange.session) or self._sessions.setdefault(exchange.session, _Session())
        kept = shared_start(last.messages, request.messages)
        rebuilt = last.text.update(request.messages, kept)
        grown, expected = usage.input_tokens - last.counted, rebuilt - last.rebuilt
        low, high = sorted((expected / _RATIO, expected * _RATIO))
        # Reasoning is not rebuilt. It joins the history after a reply, and may all be dropped later.
        low -= last.all_output + _allowance(last.messages[kept:])
        high += last.last_output + _allowance(request.messages[kept:])
        is_comparable = last.counted and (last.model, last.tools) == (exchange.model, request.tools)
        last.messages, last.tools, last.model = request.messages, request.tools, exchange.model
        last.rebuilt, last.counted, last.last_output = rebuilt, usage.input_tokens, usage.output_tokens
        last.all_output += usage.output_tokens
        if rebuilt > usage.input_tokens * _RATIO + _SLACK or (is_comparable and grown < low):
            return _TOO_LARGE
        return _TOO_SMALL if is_comparable and grown > high else ""


def _allowance(messages: tuple[Message, ...]) -> int:
    return _SLACK + _PER_ATTACHMENT * sum(len(message.attachments) for message in messages)
