"""The bill, as the report gives it. Money is in US dollars."""

from typing import Literal

import msgspec


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A user's own price for a model, in dollars for a million tokens."""

    model: str
    """A name, in which `*` stands for any text."""
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None


class BillParts(msgspec.Struct):
    cache_reads: float = 0.0
    cache_writes: float = 0.0
    input: float = 0.0
    """Input that was neither read from the cache nor written to it."""
    output: float = 0.0


class TurnCost(msgspec.Struct):
    before: float = 0.0
    after: float = 0.0
    after_retrievals: float = 0.0
    """`after`, plus the retrievals that the agent would make to get what it needed and was hidden."""

    @property
    def saved(self) -> float:
        return self.before - self.after

    @property
    def net_saved(self) -> float:
        return self.before - self.after_retrievals


class Cost(TurnCost, kw_only=True):
    """The bill for some requests, without the compressor and with it."""

    currency: str = "USD"
    basis: Literal["usage", "estimate"] = "estimate"
    """`usage` if the provider's own counts anchor most of the bill."""
    requests: int = 0
    """Those that the figures cover."""
    estimated_requests: int = 0
    """Those of `requests` that have no recorded usage."""
    unpriced_requests: int = 0
    """Those left out, because their model has no known price."""
    before_parts: BillParts = msgspec.field(default_factory=BillParts)
    after_parts: BillParts = msgspec.field(default_factory=BillParts)
    retrievals_known: bool = True
    """False if no turn shows what the agent needed, so that `after_retrievals` may be too low."""
    break_even: float | None = None
    """The share of markers followed at which the saving is gone. Above 1, it outlasts them all.
    None with no marker or no saving."""
    cache_breaks: int = 0
    cache_break_cost: float = 0.0


class CacheBreak(msgspec.Struct, kw_only=True):
    """A turn at which the compressor changed what it had already sent, so that it was paid for again."""

    event: int
    """The turn's index in `Report.events`."""
    session: str
    compressor: str
    changed: str
    """The first thing that differs from the earlier request, such as `the system prompt`."""
    tool_call_id: str
    """Set if that is a tool result."""
    tokens: int
    """The provider's tokens that would otherwise have been read from the cache."""
    cost: float | None
    """What they cost beyond that. None if the model has no known price."""
