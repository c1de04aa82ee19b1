"""Times `headroom evals probes` and `headroom-probes analyze` side by side, as whole processes.

Give it folders of Headroom recordings. With none, it writes the workloads of ../shared/workloads.py.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

BIN = Path(sys.executable).parent
WORKLOADS = Path(__file__).resolve().parents[2] / "shared" / "workloads.py"
OFFLINE = {"HEADROOM_OFFLINE": "1", "HEADROOM_BEACON": "off", "HEADROOM_UPDATE_CHECK": "off"}
# Neither program should be timed while it compiles its source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the process, and of those of its children that it waited for."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s"


def memory_of(process: psutil.Process) -> int:
    """The process and its workers, with the pages that they share counted once where the system says."""
    try:
        usage = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
    except psutil.Error:
        return 0
    return sum(getattr(each, "pss", each.rss) for each in usage)


def start(
    command: tuple[str | Path, ...], env: dict[str, str], stdout: int = subprocess.DEVNULL
) -> psutil.Popen:
    return psutil.Popen(command, stdout=stdout, env={**os.environ, **OFFLINE, **env})


def require_success(status: int, command: tuple[str | Path, ...]) -> None:
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def run_once(*command: str | Path, **env: str) -> tuple[Cost, str]:
    """What it cost, and what it printed."""
    started = time.perf_counter()
    process = start(command, env, subprocess.PIPE)
    printed = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    require_success(status, command)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime), printed


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure(runs: int, *command: str | Path, **env: str) -> Cost:
    return median(run_once(*command, **env)[0] for _ in range(runs))


def peak_megabytes(*command: str | Path) -> float:
    """In a run of its own, since sampling takes CPU time from a program that uses every core."""
    process, peak = start(command, {}), 0
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        time.sleep(0.25)
    require_success(process.returncode, command)
    return peak / 1e6


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def workloads(scratch: Path) -> Iterator[tuple[str, Path, bool]]:
    """Each workload's name and folder, and whether Headroom finishes it within minutes."""
    if not WORKLOADS.exists():
        sys.exit('Name folders of Headroom recordings: make bench RECORDINGS="DIR ..."')
    for name, scale in (("turns", 1), ("unique", 1), ("large", 1), ("large", 10), ("turns", 10)):
        folder = scratch / f"{name}-{scale}"
        subprocess.run([sys.executable, "-B", WORKLOADS, name, folder, f"--scale={scale}"], check=True)
        yield name if scale == 1 else f"{name} --scale {scale}", folder, (name, scale) != ("turns", 10)


def row(name: str, folder: Path, runs: int, *, with_headroom: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        report, imported = Path(scratch, "report.json"), Path(scratch, "imported")
        analyze = (BIN / "headroom-probes", "analyze", folder, "--json-output", report)
        ours = measure(runs, *analyze, "--no-cache")
        measure(1, *analyze, XDG_CACHE_HOME=scratch)
        again = measure(runs, *analyze, XDG_CACHE_HOME=scratch)
        measure(1, BIN / "headroom-probes", "import", folder, "--output", imported)
        cells = [name, f"{megabytes_in(folder):,.1f} MB", "not run", f"{ours.seconds:.2f} s", "-"]
        if with_headroom:
            probes = (BIN / "headroom", "evals", "probes", "--recordings", folder, "--json-output", report)
            measure(1, *probes[:3], "--help", HOME=scratch)
            theirs = measure(1, *probes, HOME=scratch).seconds
            cells[2], cells[4] = f"{theirs:.1f} s", f"{theirs / ours.seconds:.1f}"
        memory = peak_megabytes(*analyze, "--no-cache")
        cells += [f"{memory:.0f} MB", f"{again.seconds:.2f} s", f"{megabytes_in(imported):.2f} MB"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="runs of ours, of which the median counts")
    parser.add_argument("--no-headroom", action="store_true", help="time only ours")
    options = parser.parse_args()
    print("| Workload | Size | Headroom | `analyze` | Times faster | Memory | Cached | After `import` |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        given = [(folder.name, folder, True) for folder in options.folders]
        for name, folder, feasible in given or workloads(Path(scratch)):
            print(
                row(name, folder, options.runs, with_headroom=feasible and not options.no_headroom),
                flush=True,
            )
    print(f"\n`--help`: {measure(9, BIN / 'headroom-probes', '--help').seconds:.2f} s")


if __name__ == "__main__":
    main()
