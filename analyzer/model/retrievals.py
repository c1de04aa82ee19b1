"""How the markers that an agent was shown were followed, and whose fault it was when that failed."""

from typing import Literal

import msgspec

type Fault = Literal["store", "client", "compressed_again"]
"""The store or file did not give the text back; the client has no such tool; or the text came back, and
was compressed again."""


class FailedRetrieval(msgspec.Struct, frozen=True):
    fault: Fault
    session: str
    tool_call_id: str
    result: str | None
    """The id of the result that holds the marker. None if the agent asked for a handle that none holds."""


class Retrievals(msgspec.Struct):
    """Of live traffic only: in a replay, the agent never saw a marker."""

    total: int = 0
    failed: int = 0
    markers: int = 0
    never_followed: int = 0
    failures: list[FailedRetrieval] = []
