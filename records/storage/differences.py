"""An exchange as its difference from an earlier one: what it keeps of each list, and what follows that.

With `m1 m2 m3` before and `m1 m2 m4 m5` now, the difference is "keep 2" and `m4 m5`.
"""

import itertools

import msgspec
from msgspec.structs import replace

from headroom_probes.records.model import Exchange, Request
from headroom_probes.records.prefixes import shared_start
from headroom_probes.records.storage.schema import Kept, KeptOfRequest


def difference(exchange: Exchange, base: Exchange, base_row: int) -> tuple[Exchange, Kept]:
    """The exchange without what it shares with `base`, and how much that is."""
    original, of_original = _request_difference(exchange.original, base.original)
    compressed, of_compressed = _request_difference(exchange.compressed, base.compressed)
    transforms, of_transforms = _dict_difference(exchange.result_transforms, base.result_transforms)
    failures, of_failures = _dict_difference(exchange.failures, base.failures)
    rest = replace(
        exchange, original=original, compressed=compressed, result_transforms=transforms, failures=failures
    )
    return rest, Kept(base_row, of_original, of_compressed, of_transforms, of_failures)


def restored(rest: Exchange, base: Exchange, kept: Kept) -> Exchange:
    """The reverse of `difference`."""
    return replace(
        rest,
        original=_restored_request(rest.original, base.original, kept.original),
        compressed=_restored_request(rest.compressed, base.compressed, kept.compressed),
        result_transforms=_first_items(base.result_transforms, kept.result_transforms)
        | rest.result_transforms,
        failures=_first_items(base.failures, kept.failures) | rest.failures,
    )


def _request_difference(new: Request | None, old: Request | None) -> tuple[Request | None, KeptOfRequest]:
    if new is None or old is None:
        return new, (0, 0, 0)
    messages = shared_start(old.messages, new.messages)
    tools = shared_start(old.tools or (), new.tools or ())
    positions = shared_start(old.positions, new.positions)
    rest = Request(new.messages[messages:], new.tools and new.tools[tools:], new.positions[positions:])
    return rest, (messages, tools, positions)


def _restored_request(rest: Request | None, old: Request | None, kept: KeptOfRequest) -> Request | None:
    if rest is None:
        return None
    old, (messages, tools, positions) = old or Request(), kept
    return Request(
        _first(old.messages, messages) + rest.messages,
        None if rest.tools is None else _first(old.tools or (), tools) + rest.tools,
        _first(old.positions, positions) + rest.positions,
    )


def _dict_difference(new: dict[str, str], old: dict[str, str]) -> tuple[dict[str, str], int]:
    kept = min(shared_start([*old], [*new]), shared_start([*old.values()], [*new.values()]))
    return dict(itertools.islice(new.items(), kept, None)), kept


def _first[T](items: tuple[T, ...], count: int) -> tuple[T, ...]:
    if not 0 <= count <= len(items):
        raise msgspec.DecodeError("an exchange keeps more than the earlier one has")
    return items[:count]


def _first_items(items: dict[str, str], count: int) -> dict[str, str]:
    return items if count == len(items) else dict(_first(tuple(items.items()), count))
