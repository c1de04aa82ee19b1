import hashlib
import json

import pytest

from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.sources import read as read_paths
from headroom_probes.records.model import Usage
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


def save(folder, events, usages=(), **llm):
    (folder / "events").mkdir(parents=True)
    for number, event in enumerate(events):
        (folder / f"events/event-{number:05}-{event['id']}.json").write_text(json.dumps(event))
    counts = [{"response_id": id, "prompt_tokens": tokens, "model": "then"} for id, tokens in usages]
    stats = {"usage_to_metrics": {"agent": {"token_usages": counts}}}
    state = {"agent": {"llm": {"model": "now", **llm}}, "stats": stats}
    (folder / "base_state.json").write_text(json.dumps(state))


def test_an_invalid_call_does_not_split_its_reply_into_two_turns(tmp_path):
    error = sdk_event("3", "AgentErrorEvent", tool_call_id="a", error="A")
    events = [*openhands_sdk()[:2], error, sdk_action("4", "b", "r1"), sdk_observation("5", "b", "B")]
    assert stories(tmp_path, events) == ["go -> (a)(b)", "go (a) a=A (b) b=B -> none"]


def test_a_clipped_output_names_the_file_that_holds_it_whole(tmp_path):
    output = "row\n" * 10_000
    events = [*openhands_sdk()[:2], sdk_observation("3", "a", output, full_output_save_dir="C:\\saved")]
    sent = read(tmp_path, events)[0][-1].original.messages[-1].text
    name = f"C:\\saved\\terminal_output_{hashlib.sha256(output.encode()).hexdigest()[:8]}.txt"
    assert (len(sent), name in sent, "around line 3737)" in sent) == (30_000, True, True)


@pytest.mark.parametrize(
    ("fields", "sent", "images"),
    [
        (
            {"kind": "TaskObservation", "task_id": "t", "subagent": "s", "status": "done"},
            "Task ID: t\nSubagent: s\nStatus: done\nA",
            [],
        ),
        ({"kind": "BrowserObservation", "screenshot_data": "/9j/"}, "A", ["image/jpeg"]),
    ],
)
def test_some_tools_add_to_what_they_observed(tmp_path, fields, sent, images):
    turns, _ = read(tmp_path, [*openhands_sdk()[:2], sdk_observation("3", "a", "A", **fields)])
    result = turns[-1].original.messages[-1]
    assert (result.text, [image.media_type for image in result.attachments]) == (sent, images)


def test_a_branch_leaves_out_a_reply_with_an_unanswered_call(tmp_path):
    start = [*openhands_sdk()[:2], sdk_action("3", "b", "r1"), sdk_observation("4", "a", "A")]
    branch = [sdk_says("6", "user", "stop", parent_id="4"), sdk_says("7", "assistant", "ok")]
    assert stories(tmp_path, [*start, sdk_observation("5", "b", "B"), *branch])[-1] == "go stop -> ok"


def test_a_state_update_starts_no_branch(tmp_path):
    update = sdk_event("u", "ConversationStateUpdateEvent", parent_id="2")
    events = [*openhands_sdk()[:2], update, sdk_observation("3", "a", "A") | {"parent_id": "2"}]
    assert stories(tmp_path, events)[-1] == "go (a) a=A -> none"


@pytest.mark.parametrize(
    ("fields", "history"),
    [
        ({"forgotten_event_ids": ["4"], "parent_id": "5"}, "go new old"),
        ({"forgotten_event_ids": ["4", "5-summary"], "parent_id": "5"}, "go new"),
        ({"forgotten_event_ids": ["4"]}, "go new"),
        ({"forgotten_event_ids": ["4"], "summary": None}, "go old"),
    ],
)
def test_a_summary_stays_until_a_condensation_forgets_it(tmp_path, fields, history):
    first = sdk_event("5", "Condensation", forgotten_event_ids=["2", "3"], summary="old", summary_offset=1)
    second = sdk_event("6", "Condensation", summary="new", summary_offset=1) | fields
    events = [*openhands_sdk(), first, second, sdk_says("7", "assistant", "ok")]
    assert stories(tmp_path, events)[-1] == f"{history} -> ok"


def test_the_state_gives_usage_and_models_and_a_fork_repeats_no_turn(tmp_path):
    save(tmp_path / "parent", openhands_sdk("A"), [("r1", 10)])
    own = sdk_says("5", "user", "more"), sdk_says("6", "assistant", "ok", llm_response_id="r2")
    save(tmp_path / "fork", [*openhands_sdk("A"), *own], [("r2", 20)])
    found = [(turn.model, turn.reply.usage) for turn in without_repeats(read_paths(tmp_path))]
    assert found == [("then", Usage(10)), ("now", None), ("then", Usage(20))]


def test_usage_is_not_guessed_where_replies_share_an_id(tmp_path):
    save(tmp_path / "one", openhands_sdk("A"), [("r1", 10), ("r1", 20)])
    assert [turn.reply.usage for turn in read_paths(tmp_path)] == [None, None]


def test_a_subagent_is_named_after_its_parent(tmp_path):
    save(tmp_path / "parent", openhands_sdk("A"))
    save(tmp_path / "parent/subagents/x", [sdk_says("8", "user", "look"), sdk_says("9", "assistant", "ok")])
    assert {turn.session for turn in read_paths(tmp_path)} == {"1", "1/8"}


def test_calls_that_were_sent_as_text_are_noted(tmp_path):
    save(tmp_path / "one", openhands_sdk("A"), native_tool_calling=False)
    *_, gap = read_paths(tmp_path)
    assert (gap.kind, "as text" in gap.reason) == ("notice", True)


@pytest.mark.parametrize(
    ("parent", "history", "gaps"), [("lost", f"go (a) a=A {ANSWER} ", 1), ("__root__", "", 0)]
)
def test_only_a_new_root_empties_the_history_and_a_lost_parent_is_a_gap(tmp_path, parent, history, gaps):
    more = sdk_says("6", "user", "more", parent_id=parent), sdk_says("7", "assistant", "ok")
    turns, found = read(tmp_path, [*openhands_sdk("A"), *more])
    assert (story(turns[-1]), len(found)) == (f"{history}more -> ok", gaps)


@pytest.mark.parametrize(
    "event",
    [
        sdk_says("5", "user", 7),
        sdk_event("5", "MessageEvent", llm_message={"role": "user", "content": "more"}),
        sdk_action("5", "b", "r2") | {"thought": [7]},
        sdk_observation("5", "a", None),
        sdk_event("5", "Condensation", forgotten_event_ids="2"),
        sdk_event("5", "Condensation", summary=["summary"], summary_offset=1),
    ],
)
def test_a_field_of_the_wrong_type_is_a_gap(tmp_path, event):
    turns, (gap,) = read(tmp_path, [*openhands_sdk("A"), event])
    assert (len(turns), gap.reason.startswith("event 5: ")) == (2, True)
