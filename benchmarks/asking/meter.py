"""Adds up what calls cost, and refuses the call that could pass the budget."""

import contextlib
import threading
from collections.abc import Iterator

import msgspec

from headroom_probes.analyzer.impact.cost.prices import find_rates
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Usage

type Price = tuple[float, float]
"""US dollars for a million input tokens, and for a million output tokens."""


class Spend(msgspec.Struct):
    calls: int = 0
    cached_calls: int = 0
    estimated_calls: int = 0
    """Calls whose reply stated no usage, so their tokens are estimates."""
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    """None when a model has no known price."""
    budget_usd: float | None = None


class Meter:
    """Shared by every client of a run, and safe to use from threads."""

    def __init__(self, budget_usd: float | None = None, price: Price | None = None) -> None:
        self.spend = Spend(budget_usd=budget_usd)
        self._price = price
        self._changed = threading.Condition()
        self._reserved: list[float] = []
        self._highest_cost = 0.0
        self._stopped = False

    def cost(self, model: str, usage: Usage) -> float | None:
        if self._price is not None:
            return (usage.input_tokens * self._price[0] + usage.output_tokens * self._price[1]) / 1e6
        rates = find_rates(model, usage.input_tokens)
        return rates.cost(usage) if rates else None

    def require_price(self, model: str) -> None:
        if self.spend.budget_usd is not None and self.cost(model, Usage()) is None:
            raise ProbesError(
                f"No price is known for {model}, so a budget cannot be kept. "
                "Give --price IN OUT, in dollars for a million tokens."
            )

    @contextlib.contextmanager
    def reserve(self, model: str, most: Usage) -> Iterator[None]:
        """Sets aside the most that a call can cost, until the call ends."""
        budget = self.spend.budget_usd
        if budget is None:
            yield
            return
        bound = self.cost(model, most) or 0.0
        with self._changed:
            while True:
                # A gateway can bill for more than was sent, so the first call goes alone to find out.
                amount = max(bound, self._highest_cost)
                fits = (self.spend.usd or 0.0) + sum(self._reserved) + amount <= budget
                if self._stopped or not (fits or self._reserved):
                    self._stopped = True
                    raise Unmeasured(f"stopped before passing the budget of ${budget:g}")
                if fits and (self.spend.calls or not self._reserved):
                    break
                self._changed.wait()
            self._reserved.append(amount)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(amount)
                self._changed.notify_all()

    def count(self, asked: str, answered: str, usage: Usage, *, estimated: bool = False) -> None:
        cost = self.cost(answered, usage)
        if cost is None:
            cost = self.cost(asked, usage)
        with self._changed:
            spend = self.spend
            spend.calls += 1
            spend.estimated_calls += estimated
            spend.input_tokens += usage.input_tokens
            spend.output_tokens += usage.output_tokens
            spend.usd = None if cost is None or spend.usd is None else spend.usd + cost
            self._highest_cost = max(self._highest_cost, cost or 0.0)

    def count_cached(self) -> None:
        with self._changed:
            self.spend.cached_calls += 1
