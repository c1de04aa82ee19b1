"""A tool result, and the facts in it that must survive."""

import random
import uuid

import msgspec


class PlantedCase(msgspec.Struct, frozen=True):
    id: str
    content: str
    needles: list[str]
    """The facts that must survive, each as it is written in `content`."""
    tool: str = "query"
    query: str = "Is there anything here that I should know about?"
    """It names no needle: some compressors keep whatever the question mentions."""


class CaseRandom(random.Random):
    """Random values for one case. Each case has its own seed, so asking for more changes no earlier case."""

    def hex(self, digits: int) -> str:
        return f"{self.getrandbits(4 * digits):0{digits}x}"

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.getrandbits(128), version=4))

    def service(self) -> str:
        return self.choice(("billing", "search", "gateway", "ledger", "mailer", "catalog", "auth", "media"))

    def noun(self) -> str:
        return self.choice(("order", "invoice", "session", "basket", "refund", "shipment", "token", "report"))


def timestamp(step: int) -> str:
    """A time of day that rises with `step`."""
    minutes, seconds = divmod(step * 7, 60)
    return f"2026-03-09T{8 + minutes // 60:02}:{minutes % 60:02}:{seconds:02}Z"
