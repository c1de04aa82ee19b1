from pathlib import Path

import msgspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Gap, Lookup, Message, Request, Tool
from headroom_probes.records.storage import frames
from headroom_probes.records.storage.encoding import Encoder
from headroom_probes.records.storage.reader import read_record_file
from tests.records.storage.test_record_file import FORMAT_1, ORIGINAL, assert_nothing_wrong, turns

LONGER = replace(
    ORIGINAL,
    messages=(*ORIGINAL.messages, Message("tool", "pid=412", call_id="call_1")),
    positions=(0, 0, 1, 2, 2),
)
# What `format-2.hrp` holds, in one commit. Neither may change: later releases must read that very file.
FORMAT_2 = [
    FORMAT_1[0],
    Lookup("0123abcd", "the stored text"),
    replace(FORMAT_1[0], id="other", session="s2"),
    replace(
        FORMAT_1[0],
        id="r3",
        original=LONGER,
        compressed=LONGER.with_results({3: "cleared", 4: "pid"}),
        result_transforms={"call_0": "log", "call_1": "mask"},
        failures={},
        client="codex",
        client_version="0.177.3",
    ),
]


def commits(*groups):
    encoder = Encoder()
    for group in groups:
        for record in group:
            encoder.add(record)
        yield encoder.take(closed=True)


def framed(commits):
    compressor = zstandard.ZstdCompressor(write_checksum=True)
    return [frames.pack(msgspec.msgpack.encode(each), at, compressor) for at, each in enumerate(commits)]


def read_back(parts):
    return list(read_record_file(b"".join(parts), "file"))


def test_a_file_of_format_2_reads_whole():
    assert list(read(Path(__file__).with_name("format-2.hrp"))) == FORMAT_2


def test_a_turn_stores_only_its_new_messages():
    (commit,) = commits(turns(30))
    assert {len(row.original.messages) + len(row.compressed.messages) for row in commit.rows[1:]} == {4}


letters = st.sampled_from("ab")
requests = st.none() | st.builds(
    Request,
    st.lists(st.builds(Message, st.just("tool"), letters), max_size=3).map(tuple),
    st.none() | st.lists(st.builds(Tool, letters, letters), max_size=2).map(tuple),
    st.lists(st.integers(0, 1), max_size=2).map(tuple),
)
labels = st.dictionaries(letters, letters)
exchanges = st.builds(
    Exchange,
    id=letters,
    session=letters,
    original=requests,
    compressed=requests,
    result_transforms=labels,
    failures=labels,
)


@settings(max_examples=60, deadline=None)
@given(st.lists(exchanges, max_size=6))
def test_any_series_of_exchanges_comes_back(written):
    assert read_back(framed(commits(written))) == written


def test_a_lost_commit_takes_no_later_turn_with_it():
    written = turns(9)
    first, _, last = framed(commits(written[:3], written[3:6], written[6:]))
    found = read_back([first, last])
    assert [each.id for each in found if isinstance(each, Exchange)] == ["r0", "r1", "r2", "r6", "r7", "r8"]
    assert_nothing_wrong(found, written)


@pytest.mark.parametrize("wrong", [{"row": -1}, {"row": 1}, {"original": (99, 0, 0)}, {"failures": -1}])
def test_a_difference_that_does_not_fit_is_a_gap(wrong):
    (commit,) = commits(turns(2))
    commit.rows[1].kept = replace(commit.rows[1].kept, **wrong)
    found = read_back(framed([commit]))
    assert found[0].kind == "damaged" and all(isinstance(record, Gap) for record in found)
