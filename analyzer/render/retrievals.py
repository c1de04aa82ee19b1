"""Sentences about the markers that the agent followed, and what would mend those that failed."""

from collections import Counter

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.retrievals import FailedRetrieval, Retrievals

_FAULTS = {
    "store": "the store or file did not give the text back",
    "client": "the client has no such tool",
    "compressed_again": "what came back was compressed again",
}
_REPAIRS = {
    "store": "Check what the compressor's store keeps, and for how long",
    "client": "Give the client the retrieval tool, or let the proxy answer its calls",
    "compressed_again": "Exempt what a retrieval returns from compression",
}


def outcomes(found: Retrievals) -> list[str]:
    said = []
    if found.failed:
        faults = Counter(each.fault for each in found.failures).most_common()
        why = "; ".join(f"{_FAULTS[fault]}" + f" ({n:,})" * (len(faults) > 1) for fault, n in faults)
        said.append(f"{found.failed:,} of {count(found.total, 'retrieval')} failed: {why}.")
    if found.never_followed:
        said.append(f"{found.never_followed:,} of {count(found.markers, 'marker')} never followed.")
    return said


def failure(found: FailedRetrieval) -> str:
    return f"The retrieval {found.tool_call_id} failed: {_FAULTS[found.fault]}. {_REPAIRS[found.fault]}."


def repairs(found: Retrievals) -> list[str]:
    """One for each party at fault, with an example. A handle that the agent made up is nobody's to mend."""
    failures = [each for each in found.failures if each.result or each.fault != "store"]
    said = []
    for fault, number in Counter(each.fault for each in failures).most_common():
        example = next((each.result for each in failures if each.fault == fault and each.result), None)
        said.append(
            f"{_REPAIRS[fault]}: {count(number, 'retrieval')} failed"
            + f", as for {example}" * bool(example)
            + "."
        )
    return said
