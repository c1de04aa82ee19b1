"""The settings of a benchmark run."""

import math
import secrets
import time
from pathlib import Path

import msgspec

from headroom_probes.benchmarks.asking.client import DEFAULT_MAX_TOKENS
from headroom_probes.benchmarks.asking.meter import Price
from headroom_probes.benchmarks.asking.providers import ProviderName
from headroom_probes.benchmarks.tiers.verdicts import DEFAULT_MARGIN
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT, Compressor
from headroom_probes.records.errors import ProbesError

HEADROOM_PORT = 8787


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    model: str | None = None
    """None for the provider's default."""
    provider: ProviderName | None = None
    """None to tell it from the model's name."""
    judge_model: str | None = None
    """None for the model that answers."""
    judge_provider: ProviderName | None = None
    compressor: str | Compressor | None = None
    """None for a running Headroom proxy, or else `reference`."""
    port: int | None = None
    """A Headroom proxy must be running on this port. None to look on its usual one."""
    proxy: bool = True
    """False never to look for a proxy."""
    timeout: float = DEFAULT_TIMEOUT
    n: int | None = None
    """Cases for each benchmark. None for its own default."""
    seed: int = 0
    margin: float = DEFAULT_MARGIN
    data: Path | None = None
    """Local copies of datasets, to use in place of the Hub: a folder with a file or folder for each name."""
    budget_usd: float | None = None
    price: Price | None = None
    dry_run: bool = False
    cache: bool = True
    concurrency: int = 4
    max_tokens: int = DEFAULT_MAX_TOKENS
    similarity: bool = False
    run_code: bool = False
    recording: Path | None = None
    """None for a new folder in the user's cache."""

    def __post_init__(self) -> None:
        # Written so that NaN is refused too.
        if not 0 < self.margin < 100:
            raise ProbesError(f"The margin must be above 0 and below 100 points, not {self.margin:g}.")
        amounts = (self.budget_usd or 0, *(self.price or ()))
        if not all(0 <= amount < math.inf for amount in amounts):
            raise ProbesError("A budget or a price must be a number of dollars, 0 or more.")
        for name in ("n", "concurrency", "max_tokens"):
            if (number := getattr(self, name)) is not None and number < 1:
                raise ProbesError(f"{name} must be 1 or more, not {number}.")


def new_folder(parent: Path) -> Path:
    """A name for one run's recording. Two runs in one folder would be added up as one."""
    return parent / f"{time.strftime('%Y%m%dT%H%M%S')}-{secrets.token_hex(2)}"
