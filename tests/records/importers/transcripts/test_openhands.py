import json

import pytest

from headroom_probes.records.importers.sources import read as read_paths
from tests.records.importers.transcripts.more_samples import (
    ANSWER,
    openhands,
    openhands_sdk,
    sdk_action,
    sdk_event,
    sdk_observation,
    sdk_says,
)
from tests.records.importers.transcripts.more_samples import openhands_action as action
from tests.records.importers.transcripts.more_samples import openhands_observation as observation
from tests.records.importers.transcripts.samples import read, stories, story


def test_parallel_calls_are_one_turn_and_a_delegate_has_its_own(tmp_path):
    events = [
        action(0, "message", "user", content="go"),
        action(1, "run", calls=["a", "b"]),
        observation(2, "run", "a", "A", metadata={"exit_code": 1, "working_dir": "/srv"}),
        action(3, "delegate", calls=["a", "b"]),
        action(4, "message", "user", content="look"),
        action(5, "finish", thought="seen"),
        observation(6, "delegate", "b", "done", outputs={"content": "B"}),
        action(7, "message", content="ok"),
    ]
    assert stories(tmp_path, events) == [
        "go -> (a)(b)",
        "look -> seen",
        "go (a)(b) a=A\n[Current working directory: /srv]\n[Command finished with exit code 1] b=B -> ok",
    ]


def test_a_condensation_puts_its_summary_in_place_of_what_it_forgets(tmp_path):
    span = {"forgotten_events_start_id": 1, "forgotten_events_end_id": 2}
    older = [
        *openhands("A"),
        action(4, "condensation", summary="summary", summary_offset=1, **span),
        action(5, "message", content="ok"),
    ]
    newer = [
        *openhands_sdk("A"),
        sdk_event("5", "Condensation", forgotten_event_ids=["2", "3"], summary="summary", summary_offset=1),
        sdk_says("6", "assistant", "ok"),
    ]
    for events in (older, newer):
        assert stories(tmp_path, events)[2:] == [f"go summary {ANSWER} -> ok"]


@pytest.mark.parametrize(("sample", "length"), [(openhands, 30_047), (openhands_sdk, 30_000)])
def test_a_long_result_is_cut_as_it_was_when_sent(tmp_path, sample, length):
    sent = read(tmp_path, sample("a" * 20_000 + "b" * 20_000))[0][1].original.messages[-1].text
    assert (sent[0], sent[-1], len(sent)) == ("a", "b", length)


def test_the_sdks_branches_and_parallel_calls(tmp_path):
    events = [
        *openhands_sdk("A"),
        sdk_action("5", "b", "r2") | {"parent_id": "1"},
        sdk_action("6", "c", "r2"),
        sdk_observation("7", "b", "B"),
        sdk_event("8", "AgentErrorEvent", tool_call_id="c", error="C"),
    ]
    assert stories(tmp_path, events)[2:] == ["go -> (b)(c)", "go (b)(c) b=B c=C -> none"]


@pytest.mark.parametrize(("sample", "name"), [(openhands, "{}.json"), (openhands_sdk, "event-{:05}-x.json")])
def test_a_folder_of_events_is_one_conversation(tmp_path, sample, name):
    (tmp_path / "events").mkdir()
    for number, event in enumerate(sample("A")):
        (tmp_path / "events" / name.format(number)).write_text(json.dumps(event))
    assert list(map(story, read_paths(tmp_path))) == ["go -> (a)", f"go (a) a=A -> {ANSWER}"]
    (tmp_path / "events" / name.format(2)).unlink()
    assert list(read_paths(tmp_path))[-1].reason == "1 of the events in its folder are missing"
