"""Tells what failed from what only mentions failure."""

from headroom_probes.analyzer.facts.failures.fields import is_error_field
from headroom_probes.analyzer.facts.failures.lines import stamp_of
from headroom_probes.analyzer.facts.failures.search import find_errors
from headroom_probes.analyzer.facts.failures.success import claims_success

__all__ = ["claims_success", "find_errors", "is_error_field", "stamp_of"]
