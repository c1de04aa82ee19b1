"""Replays each source of a corpus through four compressors, and writes the table in docs/replay.md.

    python scripts/corpus_table.py CORPUS [--keep DIR] [--write]

A source is a folder in CORPUS/sessions, or CORPUS/native as a whole.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.render import markdown, tradeoff
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.compressors import load_router
from headroom_probes.records.importers.sources import read

COMPRESSORS = ("headroom", "reference", "truncate", "mask")
PAGE = Path(__file__).resolve().parents[1] / "docs" / "replay.md"
TABLE = re.compile(r"^\| Source \|.*\n(?:\|.*\n)+", re.MULTILINE)


def rows(source: Path, root: Path) -> list[list[str]]:
    found = []
    for name in COMPRESSORS:
        folder = root / source.name / name
        if not folder.exists():
            print(f"Replaying {source.name} through {name}", file=sys.stderr)
            unfinished = Path(tempfile.mkdtemp(dir=root))
            write_recording(replay(read(source), load_router(name)), unfinished)
            folder.parent.mkdir(exist_ok=True)
            unfinished.rename(folder)
        report = analyze(folder, facts="none", cache=False).report
        label = "" if found else f"{source.name} ({report.traffic.requests:,} turns)"
        found.append([label, f"`{name}`", *tradeoff.cells(report), f"{report.summary.unmeasured:,}"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay a corpus through four compressors, per source.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the replays here, and reuse them")
    parser.add_argument("--write", action="store_true", help="replace the table in docs/replay.md")
    arguments = parser.parse_args()
    sources = [*sorted((arguments.corpus / "sessions").iterdir()), arguments.corpus / "native"]
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        root.mkdir(parents=True, exist_ok=True)
        lines = [row for source in sources for row in rows(source, root)]
    header = ["Source", *tradeoff.header(), "Unmeasured"]
    table = markdown.table(header, lines, align="ll".ljust(len(header), "r")) + "\n"
    print(table, end="")
    if arguments.write:
        page, replaced = TABLE.subn(lambda _: table, PAGE.read_text(encoding="utf-8"))
        if replaced != 1:
            sys.exit(f"{PAGE} has no table to replace.")
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
