"""What a model's tokens cost: the user's own price, or else that in the `genai-prices` package."""

import fnmatch
import functools
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from headroom_probes.analyzer.model.cost import BillParts, Price
from headroom_probes.records.model import Usage

_MILLION = 1e6
_HOUR = 3600
_LAST_HOUR = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp()) // _HOUR


class Rates(NamedTuple):
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def parts(self, usage: Usage) -> BillParts:
        read = min(usage.cache_read_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        for_an_hour = min(usage.cache_write_1h_tokens, written)
        return BillParts(
            read * self.cache_read,
            (written - for_an_hour) * self.cache_write + for_an_hour * self.cache_write_1h,
            (usage.input_tokens - read - written) * self.input,
            usage.output_tokens * self.output,
        )

    def cost(self, usage: Usage) -> float:
        parts = self.parts(usage)
        return parts.cache_reads + parts.cache_writes + parts.input + parts.output


def find_rates(model: str, input_tokens: int, time: float = 0.0, own: Sequence[Price] = ()) -> Rates | None:
    """The rates for a request of this size at this time, or today if the time is 0. None if unknown."""
    for price in own:
        if fnmatch.fnmatchcase(model, price.model.replace("[", "[[]")):
            return _rates(
                price.input, price.output, price.cache_read, price.cache_write, price.cache_write_1h
            )
    # Some providers charge less at night, so a price holds for an hour.
    listed = _listed(model, int(time // _HOUR) if 0 < time < _LAST_HOUR * _HOUR else 0) if model else None
    if listed is None:
        return None
    plain, output, *cached = (_at_size(each, input_tokens) for each in listed)
    return None if plain is None else _rates(plain, output or 0.0, *cached)


def _rates(plain: float, output: float, *cached: float | None) -> Rates:
    read, write, hour = cached
    write = plain if write is None else write
    prices = (plain, output, plain if read is None else read, write, write if hour is None else hour)
    return Rates(*(price / _MILLION for price in prices))


def _at_size(price: Any, input_tokens: int) -> float | None:
    """A long request pays a higher price on all its tokens."""
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    return float(
        next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    )


@functools.lru_cache(maxsize=4096)
def _listed(model: str, hour: int) -> tuple[Any, ...] | None:
    if (found := _find_model(model)) is None:
        return None
    price = found.get_prices(datetime.fromtimestamp(hour * _HOUR, UTC) if hour else datetime.now(UTC))
    return tuple(getattr(price, f"{name}_mtok") for name in Rates._fields)


def load_prices() -> Any:
    """The package's table. The first call takes about half a second."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


@functools.lru_cache(maxsize=1024)
def _find_model(model: str) -> Any:
    for name, provider in _spellings(model):
        try:
            return load_prices().find_provider_model(name, None, provider, None)[1]
        except LookupError:
            continue
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """A name as it is, then as Bedrock and the gateways write it: `us.anthropic.claude…`, `openai/gpt-5`."""
    name = model.rpartition("/")[2]
    yield model, None
    if "." in name.partition("-")[0]:
        yield name, "aws"
    if name != model:
        yield name, None
        yield "/".join(model.split("/")[-2:]), "openrouter"
