import bz2
import gzip
import json
import lzma
import shutil

import fsspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.importers.headroom_jsonl import read_events
from headroom_probes.records.importers.sources import find_sources, read, read_source, split
from headroom_probes.records.model import Exchange, Gap
from tests.builders import exchange, headroom_line, write_recording

LINES = "".join(headroom_line((f"café port={8000 + n}", "café"), id=f"r{n}") for n in range(3))
HALF = len(LINES) // 2
SAVED_AS = {
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "bom": LINES.encode("utf-8-sig"),
    "powershell": LINES.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": LINES.encode("utf-16-be"),
    "utf-32": LINES.encode("utf-32"),
    "blank lines": f"\n{LINES}".replace("\n", "\n \n\n").encode(),
    "no last line feed": LINES.rstrip().encode(),
    "gzip": gzip.compress(LINES.encode()),
    "gzip of utf-16": gzip.compress(LINES.encode("utf-16")),
    "xz": lzma.compress(LINES.encode()),
    "bzip2": bz2.compress(LINES.encode()),
    "zstd": zstandard.compress(LINES.encode()),
    "zstd in two frames": zstandard.compress(LINES[:HALF].encode())
    + zstandard.compress(LINES[HALF:].encode()),
}


def saved(folder, content, name="events.jsonl"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def originals(records):
    return [record.original.messages[-1].text for record in records if isinstance(record, Exchange)]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_headroom_recording_reads_the_same_however_it_was_saved(tmp_path, form):
    records = list(read(saved(tmp_path / "mes données" / "jour 1", SAVED_AS[form]).parent))
    assert records == list(read(saved(tmp_path / "plain", LINES)))
    assert originals(records) == ["café port=8000", "café port=8001", "café port=8002"]


@pytest.mark.parametrize(
    "line",
    ["{not json", "[1, 2]", "{}", '{"original_messages": 7}', '{"original_messages": [7]}', "[" * 10**5],
)
def test_a_malformed_line_is_named_and_the_rest_is_read(tmp_path, line):
    records = list(read(saved(tmp_path, f"\n{line}\n{LINES}")))
    assert (records[0].kind, records[0].where) == ("malformed", f"{tmp_path / 'events.jsonl'}, line 2")
    assert len(originals(records)) == 3


def test_lone_surrogates_and_nan_are_read(tmp_path):
    line = json.dumps({**json.loads(headroom_line(("a\ud83db", "a"))), "tokens_before": float("nan")})
    (record,) = read(saved(tmp_path, line))
    assert (originals([record]), record.tokens_before) == (["a\ud83db"], None)


@pytest.mark.parametrize("form", ["gzip", "xz", "bzip2", "zstd in two frames"])
def test_compressed_data_that_is_cut_off_is_reported(tmp_path, form):
    *_, last = read(saved(tmp_path, SAVED_AS[form][:-6]))
    assert last.kind == "unreadable"


def test_a_folder_may_hold_both_formats_and_stray_files(tmp_path):
    write_recording(saved(tmp_path, LINES), exchange(("ours", "")))
    saved(tmp_path, b"\0\1\2junk", ".DS_Store")
    records = list(read([tmp_path, tmp_path / "events.jsonl"]))
    assert len(originals(records)) == 4
    assert [record.kind for record in records if isinstance(record, Gap)] == ["notice"]


def test_paths_with_nothing_to_read_say_why(tmp_path):
    with pytest.raises(NothingMeasured, match="No files in"):
        list(read(tmp_path))
    with pytest.raises(ProbesError, match="does not exist"):
        list(read(tmp_path / "missing"))
    with pytest.raises(ProbesError, match="no format that this reads"):
        list(read(saved(tmp_path, "some notes", "notes.txt") / "notes.txt"))


EVENTS = [json.loads(line) for line in LINES.splitlines()]
RESHAPED = {
    "array": json.dumps(EVENTS),
    "array with an event a line": "[\n" + ",\n".join(LINES.splitlines()) + "\n]",
    "indented": "\n".join(json.dumps(event, indent=2) for event in EVENTS),
    "carriage returns": LINES.replace("\n", "\r"),
}


@pytest.mark.parametrize("form", RESHAPED)
def test_events_that_are_not_one_a_line_are_named_and_never_passed_over(tmp_path, form):
    (gap,) = read(saved(tmp_path, RESHAPED[form]))
    assert gap.kind == "unreadable"
    with pytest.raises(ProbesError, match="not one a line"):
        list(read(tmp_path / "events.jsonl"))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("ours", [False, True])
def test_an_archive_is_named_and_not_read_in_part(tmp_path, form, ours):
    if ours:
        write_recording(tmp_path / "day", exchange(("port=80", "")))
    else:
        saved(tmp_path / "day", LINES)
    archive = shutil.make_archive(tmp_path / "packed" / "day", form, tmp_path / "day")
    with pytest.raises(ProbesError, match="unpack it first"):
        list(read(archive))
    (gap,) = read(tmp_path / "packed")
    assert (gap.kind, "unpack" in gap.reason) == ("unreadable" if ours else "notice", True)


def test_an_empty_file_is_called_empty(tmp_path):
    with pytest.raises(ProbesError, match="is empty"):
        list(read(saved(tmp_path, "") / "events.jsonl"))


@pytest.mark.parametrize("size", [1, 100, 700, 1500])
def test_stretches_of_a_file_hold_each_line_once(tmp_path, size):
    (source,) = find_sources(saved(tmp_path, f"{LINES}oops\n{LINES}"))
    stretches = split(source, size)
    assert len(stretches) > 1
    assert [record for stretch in stretches for record in read_source(stretch)] == list(read(tmp_path))


def test_paths_may_be_urls():
    fsspec.filesystem("memory").pipe("/sources-test/day/events.jsonl.gz", SAVED_AS["gzip"])
    assert len(originals(read("memory://sources-test"))) == 3
    with pytest.raises(ProbesError, match="nonsense://"):
        list(read("nonsense://bucket"))


KEYS = st.sampled_from(["role", "content", "type", "text", "tool_calls", "tool_call_id", "function", "id"])
WORDS = st.sampled_from(["tool", "user", "assistant", "tool_result", "tool_use", "text"])
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(VALUES, VALUES)
def test_any_json_on_a_line_gives_one_exchange_or_one_gap(messages, other):
    event = {"original_messages": messages, "compressed_messages": [messages]}
    event |= dict.fromkeys(["ts", "model", "tokens_before", "transforms_applied"], other)
    (record,) = read_events([json.dumps(event).encode()], str)
    assert isinstance(record, Exchange) or record.kind == "malformed"
