"""The report's advice on what to exempt from compression."""

import msgspec


class Harm(msgspec.Struct, frozen=True):
    turns_lacking: int
    needed_lost: int
    distortions: int
    lost: int
    """Facts of every dimension, names and text included."""


class Exemption(msgspec.Struct, frozen=True):
    """A tool or a shell command, and what exempting it alone would cost and prevent."""

    kind: str
    """`tool` or `command`."""
    name: str
    tokens: int
    prevents: Harm


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    """A few exemptions that together prevent most of the harm."""

    exemptions: list[Exemption]
    tokens: int
    """What they cost together. Two may cover the same result, so this can be less than their sum."""
    tokens_saved: int
    """What compression saved in all, for comparison."""
    prevents: Harm
    harm: Harm
    """All the harm, for comparison."""
