"""Replays real transcripts through every compressor that is installed, and prints the decision.

    python scripts/corpus_table.py TRANSCRIPTS [--keep DIR] [--write]

With --write, the table goes into docs/replay.md, and its short form into README.md.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.checks.decision import Decision, decide
from headroom_probes.analyzer.checks.runs import Run
from headroom_probes.analyzer.render import decision as words
from headroom_probes.analyzer.render import markdown

COMPRESSORS = (
    *("headroom-proxy", "headroom", "distil", "rtk", "toon"),
    *("reference", "truncate", "mask:10", "clear-tool-uses"),
)
"""Slowest first. Each runs on one core, so that they do not add to each other's waits."""
IN_README = ("reference", "truncate", "mask:10", "headroom-proxy")
"""As many as the first screen holds: ours, two common ways to do it by hand, and the best-known proxy."""
ROOT = Path(__file__).resolve().parents[1]
PLACE = re.compile(r"(?s)(?<=<!-- corpus_table\.py -->\n).*?(?=<!-- end -->)")
WIDTH = 120


def replay(transcripts: Path, root: Path, name: str) -> Run:
    folder, started = root / name.replace(":", "-"), time.monotonic()
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=root))
        command = [sys.executable, "-m", "headroom_probes.cli", "replay", transcripts, "--compressor", name]
        done = subprocess.run(
            [*command, "--jobs", "1", "--output", unfinished], capture_output=True, text=True
        )
        if not any(unfinished.iterdir()):
            return Run(name, None, done.stderr.strip().rpartition("\n")[2])
        unfinished.rename(folder)
    print(f"{name}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    return Run(name, analyze(folder, jobs=1))


def full_table(decision: Decision) -> str:
    unmeasured = [
        f"`{row.run.name}` left {row.unmeasured:,} results unmeasured."
        for row in decision.rows
        if row.unmeasured
    ]
    notes = " ".join([words.sample(decision), *words.limits(decision), *unmeasured])
    return markdown.document(words.markdown_table(decision), textwrap.fill(notes, WIDTH))


def short_table(decision: Decision) -> str:
    rows = [
        [f"`{row.run.name}`", words.LABELS[row.standing], *(cell.value for cell in words.cells(row)[:3])]
        for row in decision.rows
        if row.run.name in IN_README
    ]
    first = f"On {decision.requests:,} real turns"
    header = [first, "Verdict", *(column.title for column in words.columns(decision)[:3])]
    return markdown.document(markdown.table(header, rows, align="llrrr"))


def write(page: Path, text: str) -> None:
    new, places = PLACE.subn(lambda _: f"\n{text}\n", page.read_text(encoding="utf-8"))
    if places != 1:
        sys.exit(f"{page} must have one place between <!-- corpus_table.py --> and <!-- end -->.")
    page.write_text(new, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay transcripts through every compressor.")
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the replays here, and reuse them")
    parser.add_argument("--write", action="store_true", help="update docs/replay.md and README.md")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        root.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = list(pool.map(partial(replay, arguments.transcripts, root), COMPRESSORS))
    decision = decide(runs)
    print(full_table(decision), end="")
    if arguments.write:
        if missing := [run.failure for run in runs if run.failure]:
            sys.exit("\n".join([*missing, "Nothing was written, since not every compressor ran."]))
        write(ROOT / "docs" / "replay.md", full_table(decision))
        write(ROOT / "README.md", short_table(decision))


if __name__ == "__main__":
    main()
