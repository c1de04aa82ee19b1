"""Whatever looks like a recording is read or counted, and a stray or oversized file costs little."""

import gzip
import lzma
import os
import tracemalloc

import pytest
import zstandard

from headroom_probes.analyzer import analyze
from headroom_probes.analyzer.matching import judge
from headroom_probes.analyzer.model.report import missing_parts
from headroom_probes.records import files
from headroom_probes.records.importers.sources import read
from tests.builders import exchange, headroom_line, write_recording

CUT = ("port=8080 pid=45127", "port=8080")
MIB = 2**20


@pytest.fixture
def folder(tmp_path):
    return write_recording(tmp_path / "recording", exchange(CUT))


def requests_and_gaps(folder):
    report = analyze(folder, jobs=1).report
    return report.traffic.requests, len(missing_parts(report))


def test_linked_folders_are_read_once_and_loops_end(folder, tmp_path):
    other = write_recording(tmp_path / "other", exchange(CUT, id="r2"))
    write_recording(tmp_path / "not linked", exchange(CUT, id="r3"))
    for name, target in {"a": other, "b": other, "self": folder, "up": tmp_path}.items():
        (folder / name).symlink_to(target)
    assert requests_and_gaps(folder) == (2, 0)


@pytest.mark.parametrize("target", ["gone", "link"])
def test_a_link_that_leads_nowhere_is_a_gap(folder, target):
    (folder / "link").symlink_to(target)
    assert requests_and_gaps(folder) == (1, 1)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstandard.compress])
def test_packed_recordings_are_read(folder, tmp_path, pack):
    (ours,) = write_recording(tmp_path / "other", exchange(CUT, id="r2")).iterdir()
    (folder / "old.hrp.packed").write_bytes(pack(ours.read_bytes()))
    (folder / "compression-events-2.jsonl.packed").write_bytes(pack(headroom_line(CUT, id="r3").encode()))
    assert requests_and_gaps(folder) == (3, 0)


@pytest.mark.parametrize(
    "name, content",
    [
        ("empty.hrp", b""),
        ("old.hrp.gpg", b"\x8c\x0d\x04"),
        ("compression-events-2.jsonl.lz4", b"\x04\x22\x4d\x18"),
        ("compression-events-2.jsonl.xz", lzma.compress(b"x" * 100)[:30]),
        ("traffic.har", b""),
        ("pipe.hrp", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_named_like_a_recording_and_cannot_be_read_is_a_gap(folder, name, content):
    os.mkfifo(folder / name) if content is None else (folder / name).write_bytes(content)
    assert requests_and_gaps(folder) == (1, 1)


def bomb(file, opening=b""):
    """A few kilobytes that hold 256 MiB on one line."""
    file.write_bytes(zstandard.compress(opening) + zstandard.compress(b"a" * 32 * MIB) * 8)
    return file


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("opening", [b"", b'{"blob": "', b'{"a": 1}\n{"blob": "'])
def test_a_huge_stray_file_is_passed_over_from_its_head(tmp_path, opening):
    bomb(tmp_path / "stray.zst", opening)
    (gap,), peak = peak_of(lambda: list(read(tmp_path)))
    assert gap.kind == "notice" and peak < 100 * MIB


def test_diff_refuses_an_oversized_input_before_inflating_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(judge, "LONGEST_TEXT", MIB)
    file = bomb(tmp_path / "large.zst")
    done, peak = peak_of(lambda: cli("diff", file, "-", input="a"))
    assert done.exit_code == 2 and "large.zst is longer than" in done.stderr and peak < 100 * MIB


@pytest.mark.parametrize("command", ["analyze", "replay", "diff"])
def test_running_out_of_memory_names_the_file(cli, tmp_path, monkeypatch, command):
    def too_large(_):
        raise MemoryError

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "_decompressed", too_large)
    (file := tmp_path / "large.jsonl").write_text(headroom_line(CUT))
    done = cli(command, file, *[file] * (command == "diff"))
    assert done.exit_code == 2 and f"Ran out of memory on {file}" in done.stderr


def test_running_out_of_memory_while_judging_names_the_recording(cli, folder, monkeypatch):
    def too_large(*_):
        raise MemoryError

    monkeypatch.setattr(judge, "_judge", too_large)
    assert f"Ran out of memory on {folder}" in cli("analyze", folder, "--no-cache").stderr


@pytest.mark.parametrize("option", ["--floors", "--config"])
def test_deeply_nested_toml_names_the_file(cli, folder, tmp_path, option):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    done = cli("analyze", folder, option, tmp_path / "deep.toml")
    assert done.exit_code == 2 and "deep.toml" in done.stderr and "a fault" not in done.stderr
