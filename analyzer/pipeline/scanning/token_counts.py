"""Counts the tokens of each text once, however many turns send it."""

import functools

from headroom_probes.records.model import Message, Request
from headroom_probes.records.text.tokens import token_counter

MEMO_SIZE = 8192
"""Texts to remember: more than a long conversation holds, and still a bound on memory."""


class TokenCounts:
    def __init__(self, tokenizer: str | None) -> None:
        memo = functools.lru_cache(maxsize=MEMO_SIZE)
        self.of_text = of_text = memo(token_counter(tokenizer))

        @memo
        def of_message(message: Message) -> int:
            calls = sum(of_text(call.name) + of_text(call.arguments) for call in message.calls)
            return of_text(message.text) + calls

        self.of_message = of_message

    def of_tools(self, request: Request) -> int:
        return sum(self.of_text(tool.definition) for tool in request.tools or ())
