from tests.records.importers.transcripts.samples import gemini_call, read, stories, story

CALL = gemini_call("shell__a", {"output": "A"})
START = [
    {"sessionId": "s", "projectHash": "p", "startTime": "2026-03-04T09:00:00Z"},
    {"id": "1", "type": "user", "content": "go"},
    {"id": "2", "type": "gemini", "content": "", "toolCalls": [CALL]},
    {"id": "3", "type": "user", "content": CALL["result"]},
]
OK = {"id": "4", "type": "gemini", "content": "ok"}
MORE = [{"id": "8", "type": "user", "content": "more"}, {"id": "9", "type": "gemini", "content": "done"}]
MASK = {
    "$patch": {"updates": [{"id": "3", "content": gemini_call("shell__a", {"output": "masked"})["result"]}]}
}


def test_a_patch_holds_only_for_the_turns_after_it(tmp_path):
    assert stories(tmp_path, [*START, OK, MASK, *MORE]) == [
        "go -> (a)",
        "go (a) a=A -> ok",
        "go (a) a=masked ok more -> done",
    ]


def test_a_patch_between_a_result_and_its_request_makes_no_turn(tmp_path):
    assert stories(tmp_path, [*START, MASK, OK]) == ["go -> (a)", "go (a) a=masked -> ok"]
    assert stories(tmp_path, [*START, MASK]) == ["go -> (a)", "go (a) a=masked -> none"]


def test_a_patch_changes_the_result_that_is_kept_with_its_call(tmp_path):
    patch = {"$patch": {"id": "2", "toolCalls": [{"id": "shell__a", "result": "masked"}]}}
    assert stories(tmp_path, [*START[:3], patch, OK])[-1] == "go (a) a=masked -> ok"


def test_a_summary_and_its_made_up_reply_are_history_in_the_patch_s_order(tmp_path):
    entries = [
        *START,
        OK,
        {"id": "5", "type": "user", "content": [{"text": "summary"}]},
        {"id": "6", "type": "gemini", "content": [{"text": "thanks"}]},
        {"$patch": {"removeIds": ["1", "4"], "orderIds": ["5", "6", "2", "3"]}},
        *MORE,
    ]
    assert stories(tmp_path, entries)[1:] == ["go (a) a=A -> ok", "summary thanks (a) a=A more -> done"]


def test_turns_that_an_imported_session_copied_are_history(tmp_path):
    copied = [message | {"timestamp": "2026-03-04T08:00:00Z"} for message in [*START[1:], OK]]
    turns, (gap,) = read(tmp_path, [START[0], *copied, *MORE])
    assert list(map(story, turns)) == ["go (a) a=A ok more -> done"]
    assert (gap.kind, gap.count) == ("notice", 2)


def test_a_result_goes_back_to_that_of_its_call_when_its_message_is_removed(tmp_path):
    entries = [*START, OK, MASK, {"$patch": {"removeIds": ["3"]}}, *MORE]
    assert stories(tmp_path, entries)[-1] == "go (a) a=A ok more -> done"
