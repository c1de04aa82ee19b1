"""Losses and distortions, grouped by what happened to them."""

import msgspec


class Cause(msgspec.Struct, kw_only=True):
    """One thing that a compressor did. Each lost fact and each distortion has exactly one cause."""

    description: str
    """In our own words: it never quotes the user's text."""
    count: int = 0
    """Its lost facts, plus those of its distortions that are not the changed form of one."""
    result: str = ""
    """The id of the result that the example is from."""
    before: str = ""
    """The example, as the original has it. Empty for what was invented."""
    after: str = ""
    """What stands in its place. Empty for what was dropped."""
    lost: int = 0
    distortions: int = 0
    needed: int = 0
    """How many needed facts it lost."""
    results: int = 1
    """How many results and messages show it."""
    compressor: str = ""
    transform: str = ""
    """Only as the compressor reported it. One that we inferred would split a fault by kind of content."""


class ResultCause(msgspec.Struct, array_like=True):
    """A cause within one result."""

    cause: Cause
    harm: int
    needed: list[str]
    """The needed values that it took from this result."""
