import os
import random
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import (
    Attachment,
    Exchange,
    Followup,
    Gap,
    Lookup,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
    Usage,
)
from headroom_probes.records.storage import frames
from headroom_probes.records.storage.reader import read_record_file
from headroom_probes.records.storage.writer import WriteError, Writer
from tests.builders import exchange, request, write_recording

CALL = ToolCall("call_0", "bash", '{"command": "make"}')
TOOLS = (Tool("bash", '{"name":"bash"}'),)
ORIGINAL = Request(
    (
        Message("system", "Be brief."),
        Message("user", "Build it, café ☕", attachments=(Attachment("image/png", 2048, "ab" * 32),)),
        Message("assistant", "Building.", (CALL,)),
        Message("tool", "port=8080\nerror: no rule \ud800", call_id="call_0", is_error=True),
    ),
    TOOLS,
    positions=(0, 0, 1, 2),
)
# What `format-1.hrp` holds. Neither may change: later releases must read that very file.
FORMAT_1 = [
    Exchange(
        id="r1",
        original=ORIGINAL,
        compressed=ORIGINAL.with_results({3: "port=8080"}),
        time=1_800_000_000.5,
        mode="shadow",
        provider="anthropic",
        model="a-model",
        session="s1",
        compressor="truncate",
        reply=Reply("Done.", (ToolCall("call_1", "bash"),), Usage(120, 8, 100, 10), 200),
        followups=(Followup(request("retrieved"), Reply("Again.")), Followup(Request())),
        transforms=("router:log:0.07",),
        result_transforms={"call_0": "log"},
        failures={"call_9": "timed out"},
        tokens_before=120,
        tokens_after=90,
        note="a note",
    ),
    Exchange(id="r2", original=ORIGINAL, compressed=None, mode="capture", session="s1"),
    Lookup("0123abcd", "the stored text", 1_800_000_001.0),
    Lookup("4567abcd", None),
    Gap("dropped", "the queue was full", 3),
]


def only_file(folder):
    (file,) = Path(folder).iterdir()
    return file


def records_in(data):
    return list(read_record_file(bytes(data), "file"))


def exchanges(records):
    return [record for record in records if isinstance(record, Exchange)]


def turns(count):
    pairs = [(f"step {n}: port={8000 + n} took {n * 37} ms", f"step {n}") for n in range(count)]
    return [exchange(*pairs[: n + 1], id=f"r{n}", session="s") for n in range(count)]


def assert_nothing_wrong(found, written):
    """What a damaged file gives is what was written, or is marked as unknown."""
    by_id = {record.id: record for record in written}
    for record in exchanges(found):
        for side in ("original", "compressed"):
            sent = getattr(by_id[record.id], side).messages
            for got, expected in zip(getattr(record, side).messages, sent, strict=True):
                assert got.damaged or got.text == expected.text
                assert got.call_id == expected.call_id or got.call_id.startswith("(damaged")


def test_every_field_survives_a_round_trip(tmp_path):
    assert list(read(write_recording(tmp_path, *FORMAT_1))) == FORMAT_1


def test_a_file_of_format_1_reads_whole():
    assert list(read(Path(__file__).with_name("format-1.hrp"))) == FORMAT_1


def test_files_and_new_folders_are_private(tmp_path):
    folder = write_recording(tmp_path / "new", *FORMAT_1)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE(only_file(folder).stat().st_mode) == 0o600


def test_any_zstd_reader_sees_each_text_once(tmp_path):
    with only_file(write_recording(tmp_path, *turns(20))).open("rb") as file:
        content = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    assert content.count(b"step 0: port=8000") == 1


def test_a_cut_at_any_byte_keeps_earlier_commits_and_is_reported(tmp_path):
    written = turns(4)
    data = only_file(write_recording(tmp_path, *written)).read_bytes()
    counts = []
    for size in range(len(data)):
        found = records_in(data[:size])
        counts.append(len(exchanges(found)))
        assert found[:-1] == written[: counts[-1]]
        on_boundary = data.startswith(frames.MAGIC, size)
        assert found[-1].kind == ("dropped" if on_boundary else "damaged")
        assert ("never closed" if on_boundary else "cut off") in found[-1].reason
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("mask", [0x01, 0x04, 0xFF])
def test_a_flip_of_any_byte_costs_one_commit_at_most(tmp_path, mask):
    written = turns(3)
    data = only_file(write_recording(tmp_path, *written)).read_bytes()
    for offset in range(len(data)):
        flipped = bytearray(data)
        flipped[offset] ^= mask
        found = records_in(flipped)
        assert_nothing_wrong(found, written)
        assert len(exchanges(found)) >= 2
        assert found == written or any(isinstance(gap, Gap) and gap.kind == "damaged" for gap in found)


def test_a_commit_cut_out_of_the_middle_is_reported(tmp_path):
    written = turns(3)
    commits = only_file(write_recording(tmp_path, *written)).read_bytes().split(frames.MAGIC)
    del commits[3]
    found = records_in(frames.MAGIC.join(commits))
    assert [record.id for record in exchanges(found)] == ["r0", "r2"]
    assert Gap("damaged", "commits are missing from the file", 1, "file") in found
    assert_nothing_wrong(found, written)


def test_files_joined_end_to_end_keep_their_own_texts(tmp_path):
    first, second = exchange(("a=1", "a"), session="s"), exchange(("b=2", "b"), id="r2", session="s")
    parts = [only_file(write_recording(tmp_path / one.id, one)).read_bytes() for one in (first, second)]
    assert records_in(b"".join(parts)) == [first, second]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 40), st.binary(max_size=40)), max_size=4))
def test_any_edit_of_a_file_gives_records_or_gaps(edits):
    data = bytearray(Path(__file__).with_name("format-1.hrp").read_bytes())
    for offset, size, junk in edits:
        data[offset : offset + size] = junk
    assert_nothing_wrong([r for r in exchanges(records_in(data)) if r.compressed], FORMAT_1[:1])


@pytest.mark.parametrize("payload", [b"", b"\xc1", msgspec.msgpack.encode([1, [b"\xff"], []])])
def test_an_intact_frame_of_nonsense_is_a_gap(payload):
    data = frames.pack(payload, 0, zstandard.ZstdCompressor(write_checksum=True))
    assert records_in(data)[0].kind == "damaged"


def test_a_newer_format_says_to_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(frames, "FORMAT_VERSION", frames.FORMAT_VERSION + 1)
        write_recording(tmp_path, *FORMAT_1)
    with pytest.raises(frames.NewerFormat, match="Upgrade headroom-probes"):
        list(read(tmp_path))


def test_each_rotated_file_reads_alone(tmp_path):
    written = turns(12)
    with Writer(tmp_path, max_file_bytes=700) as writer:
        for record in written:
            writer.write(record)
            writer.commit()
    files = sorted(tmp_path.iterdir())
    assert len(files) > 2
    assert [record for file in files for record in read(file)] == written


def test_a_deleted_folder_is_noticed_and_made_again(tmp_path):
    first, second = turns(2)
    with Writer(tmp_path / "recording") as writer:
        shutil.rmtree(writer.directory)
        writer.write(first)
        with pytest.raises(WriteError, match="deleted") as failure:
            writer.commit()
        writer.write(second)
    assert failure.value.lost == 1
    assert list(read(writer.directory)) == [second]


def test_an_unwritable_folder_fails_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WriteError, match="Cannot write to"):
        Writer(tmp_path / "file" / "recording")


KILLED_WRITER = """
import itertools, os, sys
from headroom_probes.records.model import Lookup
from headroom_probes.records.storage.writer import Writer
writer = Writer(sys.argv[1])
for number in itertools.count():
    writer.write(Lookup(str(number), str(number) + os.urandom(20_000).hex()))
    writer.commit()
    print(number, flush=True)
"""


@pytest.mark.slow
def test_fifty_kills_lose_no_finished_commit(tmp_path):
    delays = random.Random(1)
    for attempt in range(50):
        folder = tmp_path / str(attempt)
        command = [sys.executable, "-c", KILLED_WRITER, os.fspath(folder)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            output = process.stdout.readline()
            time.sleep(delays.uniform(0, 0.03))
            process.kill()
            finished = len((output + process.stdout.read()).split())
        found = [record for record in read(folder) if isinstance(record, Lookup)]
        assert len(found) >= finished > 0
        assert all(r.handle == str(n) and len(r.text) == len(r.handle) + 40_000 for n, r in enumerate(found))


def test_the_client_and_the_cache_lifetime_are_stored(tmp_path):
    reply = Reply(usage=Usage(120, 8, 100, 10, cache_write_1h_tokens=7))
    written = msgspec.structs.replace(FORMAT_1[1], reply=reply, client="codex", client_version="0.177.3")
    with Writer(tmp_path) as writer:
        writer.write(written)
    assert records_in(only_file(tmp_path).read_bytes()) == [written]
