"""Why a case has no result."""

from headroom_probes.records.errors import ProbesError


class Unmeasured(ProbesError):
    """A case could not be measured. It is counted and shown, and is never an answer or a pass."""
