"""Measures how often the model of the prompt cache gives the cache read that a provider recorded.

    python scripts/check_cache_model.py ../shared/corpus/native/claude-code-long

The model gets each request's text, time and total size. Its reads and writes are hidden. With
--lifetimes it is also told which requests asked for the one-hour cache, which a transcript shows only in
its usage.
"""

import argparse

import msgspec

from headroom_probes.analyzer.impact.cost.bills import turn_usages
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.scan import ScanSettings, scan_records
from headroom_probes.records.importers.sources import find_sources, read_source
from headroom_probes.records.model import Exchange, Usage

TOLERANCE = 0.02
"""Of the request's input tokens."""


def hidden(usage: Usage, lifetimes: bool) -> Usage:
    hour = int(lifetimes and usage.cache_write_1h_tokens > 0)
    written = int(lifetimes and usage.cache_write_tokens > 0)
    return Usage(usage.input_tokens, usage.output_tokens, 0, written, hour)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--lifetimes", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list the turns that the model gets wrong")
    options = parser.parse_args()
    records = (
        msgspec.structs.replace(record, compressed=record.original, mode="replay")
        for source in find_sources(options.paths)
        for record in read_source(source)
        if isinstance(record, Exchange) and record.original
    )
    turns = scan_records(records, ScanSettings(Config(), Selection(), None)).turns
    recorded = {}
    for index, turn in enumerate(turns):
        if turn.billing and turn.billing.usage:
            recorded[index] = turn.billing.usage
            turn.billing.usage = hidden(turn.billing.usage, options.lifetimes)
    right = 0
    for index, modelled, _ in turn_usages(turns):
        if usage := recorded.get(index):
            is_right = abs(modelled.expected_read - usage.cache_read_tokens) <= TOLERANCE * usage.input_tokens
            right += is_right
            if options.misses and not is_right:
                pause = turns[index].time - turns[index - 1].time
                print(f"turn {index}, after {pause:.0f} s: expected {modelled.expected_read}, got {usage}")
    print(f"{right} of {len(recorded)} turns within {TOLERANCE:.0%}: {right / max(len(recorded), 1):.1%}")


if __name__ == "__main__":
    main()
