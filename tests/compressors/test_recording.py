"""Looking up the markers that a compressor left."""

from headroom_probes.compressors.recording import MOST_FAILED_LOOKUPS, look_up_markers
from headroom_probes.compressors.reference import Reference
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Lookup
from tests.builders import request

LOGS = ["\n".join(f"job {job} step {step} done" for step in range(300)) for job in range(6)]


def asked_for(fails):
    """The handles that are asked for in a text which holds each of six markers twice."""
    text = "\n".join(message.text for message in Reference().compress(request(*LOGS)).request.messages)
    asked = []

    def expand(handle):
        asked.append(handle)
        return None if fails(len(asked)) else Lookup(handle, "stored")

    list(look_up_markers("", f"{text}\n{text}", MarkerSet.builtin(), expand))
    return asked


def test_each_marker_is_looked_up_once_though_some_lookups_fail():
    asked = asked_for(lambda number: number % 2)
    assert len(asked) == len(set(asked)) == len(LOGS)


def test_a_store_that_keeps_failing_is_not_asked_for_the_rest():
    assert len(asked_for(lambda _: True)) == MOST_FAILED_LOOKUPS
