"""What holds for every one of the further clients, and for the real files of each."""

import pytest

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.sources import read as read_paths
from headroom_probes.records.model import Exchange, Gap, Usage
from tests.records.importers.transcripts.more_samples import MORE_FORMATS, SECONDS
from tests.records.importers.transcripts.samples import read, text_of


@pytest.mark.parametrize(
    ("name", "client", "model", "usage"),
    [
        ("opencode", "opencode", "m", Usage(100, 7, 60)),
        ("pi", "pi", "m", Usage(100, 7, 60)),
        ("copilot-cli", "copilot-cli", "m", None),
        ("atif", "terminus", "m", Usage(100, 7, 60)),
        ("openhands", "openhands", "m", Usage(100, 7, 60)),
        ("openhands-sdk", "openhands", "", None),
        ("otlp", "shop", "m", Usage(100, 7, 60)),
        ("jaeger", "shop", "m", Usage(100, 7, 60)),
    ],
)
def test_a_turn_has_its_client_model_time_and_usage(tmp_path, name, client, model, usage):
    first = read(tmp_path, MORE_FORMATS[name]())[0][0]
    assert (first.client, first.model, first.time, first.reply.usage) == (client, model, SECONDS, usage)


@pytest.mark.parametrize(
    ("name", "kind", "writer"),
    [
        ("opencode", '"text",', "opencode 1.2.3"),
        ("pi", '"message",', "pi format 3"),
        ("copilot-cli", '"assistant.message",', "copilot-cli 1.2.3"),
        ("atif", '"agent",', "terminus 1.2.3"),
        ("openhands", '"run",', "openhands"),
        ("openhands-sdk", '"ObservationEvent",', "openhands"),
        ("openhands", '"agent",', "openhands"),
        ("otlp", "tool_call_response", "shop"),
        ("otlp", '"chat"', "shop"),
    ],
)
def test_an_unknown_entry_is_a_gap_that_names_its_type_and_its_writer(tmp_path, name, kind, writer):
    before, _, after = text_of(MORE_FORMATS[name]()).rpartition(kind)
    turns, (gap,) = read(tmp_path, before + kind.replace(kind.strip('",'), "renamed") + after)
    assert turns and gap.kind == "malformed"
    assert "'renamed'" in gap.reason and writer in gap.reason


@pytest.mark.parametrize(
    ("folder", "turns", "results"),
    [("pi", 24, 28), ("openhands", 11, 8), ("opentelemetry", 4, 2)],
)
def test_in_real_files_each_result_answers_an_earlier_reply(shared, folder, turns, results):
    called, answered = set(), set()
    records = list(read_paths(shared / "corpus/native" / folder))
    for record in records:
        assert isinstance(record, Exchange)
        answered |= {message.call_id for message in record.original.messages if message.role == "tool"}
        assert answered <= called
        called |= {call.id for call in (record.reply.calls if record.reply else ())}
    assert (len(records), len(answered)) == (turns, results)


def test_of_the_real_trajectories_the_look_alike_is_refused(shared):
    refused, turn = read_paths(shared / "corpus/native/atif")
    assert isinstance(refused, Gap) and refused.kind == "unreadable" and "'1.4'" in refused.reason
    assert turn.reply.text == "Decomposed task into 2 subtasks"


def test_in_the_real_copilot_log_results_that_no_reply_asked_for_are_gaps(shared):
    *_, last, first_gap, second_gap = read_paths(shared / "corpus/native/copilot-cli")
    assert first_gap.reason == second_gap.reason == "a tool result answers a call that no reply made"
    assert sum(message.role == "tool" for message in last.original.messages) == 11


@pytest.mark.parametrize("name", ["opencode", "atif", "otlp", "jaeger"])
def test_a_cut_off_document_says_so(tmp_path, name):
    with pytest.raises(UnreadableFile, match="is cut off or damaged"):
        read(tmp_path, text_of(MORE_FORMATS[name]())[:-40])


@pytest.mark.parametrize("name", MORE_FORMATS)
def test_a_file_that_is_too_large_to_parse_on_the_off_chance_is_recognised(tmp_path, monkeypatch, name):
    monkeypatch.setattr("headroom_probes.records.importers.sources._HEAD_BYTES", 1)
    (tmp_path / "large").write_text(text_of(MORE_FORMATS[name]()))
    assert len(list(read_paths(tmp_path / "large"))) == 2
