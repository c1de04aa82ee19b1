"""Exits with 1 if a compressor's accuracy or savings on the built-in cases are below the default floors.

python examples/compression_gate.py [COMPRESSOR] [--output DIR]
"""

import argparse
import asyncio
import sys

from headroom_probes.benchmarks import (
    DEFAULT_FIXTURES,
    DEFAULT_FLOORS,
    ReadingSolver,
    measure_compression,
    write_recording,
)
from headroom_probes.compressors import CompressorError, load_router


async def main() -> int:
    parser = argparse.ArgumentParser(description="Check a compressor against the default floors.")
    parser.add_argument("compressor", nargs="?", default="reference")
    parser.add_argument("--output", metavar="DIR", help="keep the run as a recording")
    arguments = parser.parse_args()
    try:
        router = load_router(arguments.compressor)
    except CompressorError as error:
        parser.error(str(error))

    report = await measure_compression(DEFAULT_FIXTURES, router, ReadingSolver(router), floors=DEFAULT_FLOORS)
    print(report.table())
    if arguments.output:
        write_recording(report.records, arguments.output)
    return report.exit_code


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
