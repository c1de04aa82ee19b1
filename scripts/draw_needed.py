"""Draws needed facts at random, each with where it was read and where it was used, to be labelled.

    python scripts/draw_needed.py PATH... [--seed N] [--count N]

A fact is right if the agent took it from the result, and wrong if it would have written it unaided.
"""

import argparse
import random
import tempfile
from collections import Counter

from headroom_probes.analyzer.analysis import analyze, read_again
from headroom_probes.analyzer.facts.spellings import common_piece
from headroom_probes.analyzer.impact.quotes import as_read
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.compressors import load_router
from headroom_probes.records.importers.sources import read
from headroom_probes.records.text.printable import one_line

CONTEXT = 45
WIDTH = 150


def source_line(value: str, result: str) -> str:
    text = as_read(result)
    at = text.find(value) if value in text else max(text.lower().find(common_piece(value)), 0)
    return text[max(at - CONTEXT, 0) : at + len(value) + CONTEXT]


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw needed facts at random, to be labelled.")
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        records = (record for path in arguments.paths for record in read(path))
        # What an agent took from results is the same under every compressor.
        write_recording(replay(records, load_router("passthrough")), folder)
        analysis = analyze(folder, cache=False, jobs=1)
        needed = analysis.report.needed_facts
        drawn = random.Random(arguments.seed).sample(needed, min(arguments.count, len(needed)))
        turns = {fact.event for fact in drawn}
        requests = {at: each.original for at, each in enumerate(read_again(analysis)) if at in turns}
    print(f"{len(drawn)} of {len(needed):,}: {dict(Counter(fact.dimension for fact in needed))}")
    for number, fact in enumerate(drawn, 1):
        request = requests[fact.event]
        assert request
        result = next(each.text for each in reversed(request.messages) if each.call_id == fact.tool_call_id)
        print(f"{number}. {fact.dimension} {one_line(fact.text, WIDTH)}")
        print(f"   from {fact.tool}: {one_line(source_line(fact.text, result), WIDTH)}")
        print(f"   used by {fact.used_by}: {one_line(fact.used_in, WIDTH)}")


if __name__ == "__main__":
    main()
