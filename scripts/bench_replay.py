"""Times `replay` beside an earlier release, as whole processes, on copies of real Claude Code transcripts."""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench_analyze import BIN, Cost, median, megabytes_in, peak_megabytes, run_once

from headroom_probes.records import Exchange, Message, read

ROOT = Path(__file__).resolve().parents[1]
TRANSCRIPTS = ROOT.parent / "shared" / "corpus" / "native" / "claude-code-long"
RELEASE = "b9e0527"
HEADROOM_MEGABYTES = 13
"""Headroom is so much slower than `truncate` that 40 would take five minutes."""
ID_KEYS = {"uuid", "parentUuid", "logicalParentUuid", "leafUuid", "sessionId", "id", "tool_use_id"}

type Command = tuple[str | Path, ...]


def changed(value: Any, copy: int) -> Any:
    """An entry with new ids and a line more in each result, so that no copy is taken for a repeat."""
    if isinstance(value, list):
        return [changed(item, copy) for item in value]
    if not isinstance(value, dict):
        return value
    value = {
        key: f"{item}-{copy}" if key in ID_KEYS and isinstance(item, str) else changed(item, copy)
        for key, item in value.items()
    }
    if value.get("type") == "tool_result" and isinstance(content := value.get("content"), str | list):
        line = f"\ncopy {copy}"
        value["content"] += line if isinstance(content, str) else [{"type": "text", "text": line}]
    return value


def write_lines(path: Path, entries: Iterator[Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)


def write_copies(source: Path, folder: Path, megabytes: float) -> Path:
    for copy in itertools.count():
        for number, file in enumerate(sorted(source.rglob("*.jsonl"))):
            entries = (changed(json.loads(line), copy) for line in file.read_bytes().splitlines())
            write_lines(folder / f"{copy:03}-{number:03}.jsonl", entries)
        if megabytes_in(folder) >= megabytes:
            break
    return folder


def one_conversation(results: list[Message], turns: int) -> Iterator[Any]:
    """Each call reads a path that only the result before it names, so every turn has a needed fact."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Follow the trail."}]
    for turn, result in zip(range(turns - 1), itertools.cycle(results)):
        path = {"file_path": f"/srv/trail/step_{turn}.txt"}
        call = {"type": "tool_use", "id": f"call_{turn}", "name": "Read", "input": path}
        text = f"{result.text}\nNext: /srv/trail/step_{turn + 1}.txt"
        answer = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        messages.append({"role": "assistant", "id": f"reply_{turn}", "content": [call]})
        messages.append({"role": "user", "content": [answer]})
    for at, message in enumerate(messages):
        place = {"sessionId": "long", "uuid": f"u{at}", "parentUuid": f"u{at - 1}" if at else None}
        yield {"type": message["role"], **place, "message": message}


def install_release(scratch: Path) -> Path:
    source, python = scratch / "release", scratch / "venv" / "bin" / "python"
    if not (uv := shutil.which("uv") or shutil.which(ROOT / ".tools" / "bin" / "uv")):
        sys.exit("Installing the release needs uv. Run `make .tools/bin/uv`, or give --released.")
    steps: list[list[str | Path]] = [
        ["git", "clone", "--quiet", "--no-checkout", ROOT, source],
        ["git", "-C", source, "checkout", "--quiet", RELEASE],
        [uv, "venv", "--quiet", "--python", sys.executable, scratch / "venv"],
        [uv, "pip", "install", "-q", "-p", python, "-c", source / "constraints.txt", f"{source}[headroom]"],
    ]
    for step in steps:
        subprocess.run(step, check=True)
    return python.with_name("headroom-probes")


def replay(program: Path, folder: Path, compressor: str) -> Command:
    return program, "replay", folder, "--compressor", compressor


def in_turn(commands: list[Command], runs: int) -> list[tuple[Cost, int]]:
    """Each one's median cost and number of requests. They take turns, since a machine's speed drifts."""
    costs: list[list[Cost]] = [[] for _ in commands]
    requests = [0] * len(commands)
    for _, (at, command) in itertools.product(range(runs), enumerate(commands)):
        cost, printed = run_once(*command)
        costs[at].append(cost)
        requests[at] = int(re.findall(r"in ([\d,]+)\s+requests", printed)[0].replace(",", ""))
    return list(zip(map(median, costs), requests, strict=True))


def side_by_side(programs: tuple[Path, Path], folder: Path, compressor: str, runs: int) -> None:
    (old, old_turns), (new, turns) = in_turn([replay(each, folder, compressor) for each in programs], runs)
    print(
        f"{compressor}, {megabytes_in(folder):.0f} MB: {old.seconds / new.seconds:.2f} times as fast. "
        f"{RELEASE}: {old_turns:,} turns, {old}. Now: {turns:,} turns, {new}.",
        flush=True,
    )


def growth(name: str, program: Path, folders: list[Path], runs: int) -> None:
    commands = [replay(program, folder, "truncate") for folder in folders]
    (short, few), (long, many) = in_turn(commands, runs)
    small, large = (peak_megabytes(*command) for command in commands)
    print(
        f"{name}, {many:,} turns against {few:,}: {long.seconds / short.seconds:.1f} times the time, "
        f"{large / small:.1f} times the memory. "
        f"{few:,}: {short}, {small:.0f} MB. {many:,}: {long}, {large:.0f} MB.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", nargs="?", type=Path, default=TRANSCRIPTS, help="a folder of them")
    parser.add_argument("--released", type=Path, help=f"the command of {RELEASE}; by default it is installed")
    parser.add_argument("--megabytes", type=float, nargs="+", default=[40, 350], help="sizes for truncate")
    parser.add_argument("--runs", type=int, default=3, help="runs of each, of which the median counts")
    parser.add_argument("--only", choices=("truncate", "growth", "headroom"))
    parser.add_argument("--released-growth", action="store_true", help="its 2,000 turns too: minutes more")
    options = parser.parse_args()
    if not any(options.transcripts.rglob("*.jsonl")):
        sys.exit(f"{options.transcripts} holds no transcripts. Name a folder of Claude Code's.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        programs = (options.released or install_release(scratch), BIN / "headroom-probes")
        copies = write_copies(options.transcripts, scratch / "copies", HEADROOM_MEGABYTES)
        # Neither is timed while it compiles its source, or Headroom's.
        warm_up = scratch / "warm-up"
        warm_up.mkdir()
        shutil.copy(min(copies.iterdir(), key=os.path.getsize), warm_up)
        for program, compressor in itertools.product(programs, ("truncate", "headroom")):
            if compressor == "truncate" or options.only in (None, compressor):
                run_once(*replay(program, warm_up, compressor))
        print(f"{os.cpu_count()} cores")
        for megabytes in options.megabytes if options.only in (None, "truncate") else ():
            folder = write_copies(options.transcripts, scratch / f"copies-{megabytes:g}", megabytes)
            side_by_side(programs, folder, "truncate", options.runs)
        if options.only in (None, "growth"):
            requests = (each.original for each in read(options.transcripts) if isinstance(each, Exchange))
            results = {m: None for each in requests if each for m in each.messages if m.role == "tool"}
            folders = [scratch / f"turns-{turns}" for turns in (200, 2000)]
            for folder, turns in zip(folders, (200, 2000), strict=True):
                # The same 200 results in both, so that the long one holds ten times the text.
                write_lines(folder / "long.jsonl", one_conversation(list(results)[:200], turns))
            growth("Now", programs[1], folders, options.runs)
            if options.released_growth:
                growth(RELEASE, programs[0], folders, options.runs)
        if options.only in (None, "headroom"):
            side_by_side(programs, copies, "headroom", options.runs)


if __name__ == "__main__":
    main()
