import hashlib
import json

import pytest

from headroom_probes.records.markers.definitions import MarkerSet, can_follow, stands_for
from headroom_probes.records.markers.pointers import pointers
from headroom_probes.records.markers.retrievals import retrieved_text
from headroom_probes.records.model import Message, ToolCall

MARKERS = MarkerSet.builtin()
HASH = "0123456789abcdef01234567"

WITH_A_WAY_BACK = [
    (f"[90 items compressed to 5. Retrieve more: hash={HASH}]", HASH, "headroom_retrieve"),
    ("<<ccr:0123456789ab 40_rows_offloaded>>", "0123456789ab", "mcp__headroom__headroom_retrieve"),
    ('{"_ccr":"0123456789ab","_size":325,"_kind":"string"}', "0123456789ab", "headroom_retrieve"),
    ('1,"{""_ccr"":""0123456789ab"",""_size"":325}"', "0123456789ab", "headroom_retrieve"),
    ("[+12 hidden: rtk recall a1b2c3]", "a1b2c3", "Bash"),
    ("[full output: rtk recall a1b2c3]", "a1b2c3", "shell"),
    ("[full output: /var/tee/1.log]", "/var/tee/1.log", "Read"),
    ("[see remaining: tail -n +41 /var/tee/1.log]", "/var/tee/1.log", "read_file"),
    ("Full output saved to: /var/out/b1.txt", "/var/out/b1.txt", "Read"),
    (
        "[Compressed: a.py — 90 lines, code. Use litellm_content_retrieve tool to get full content.]",
        "a.py",
        "litellm_content_retrieve",
    ),
    ("[compresr hash=ab12: shortened]", "ab12", "compresr_retrieve"),
    ("[REF:shadow_7]", "shadow_7", "expand_context"),
    (
        "[compressed from 9000 characters. Call expand_content with handle='h-7' for the original.]",
        "h-7",
        "expand_content",
    ),
    ("[90 items compressed to 5. Retrieve: hash=ab12]", "ab12", "rewind_retrieve"),
    ("<< +90 lines, handle=ab12 >>", "ab12", "distil_expand"),
    ("<<distil elided, handle=ab12>>", "ab12", "distil_expand"),
    ("[Archived: ab12]", "ab12", "ctx_expand"),
    ("[lean-ctx: full original at /var/a.txt]", "/var/a.txt", "Read"),
    ("§ref:ab12§", "ab12", "bash"),
]
NOTICES = [
    "[+12 lines omitted]",
    "[+12 more]",
    "[×12]",
    "... (12 more lines)",
    "... 12 lines omitted ...",
    "…12 tokens truncated…",
    "[lean-ctx: omitted 12 lines]",
    "[Old tool result content cleared]",
    "[Cleared by context management]",
    "...[truncated for context window]...",
    "[Output removed to save context (12 lines)]",
]


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"output": text})], ids=["plain", "escaped"])
@pytest.mark.parametrize(("text", "handle", "tool"), WITH_A_WAY_BACK)
def test_a_marker_gives_its_handle_and_needs_its_tool(text, handle, tool, wrap):
    [marker] = MARKERS.find(wrap(f"first\n{text}\nlast"))
    assert marker.handle == handle
    assert can_follow(marker, [tool])
    assert can_follow(marker, None)
    assert not can_follow(marker, ["get_weather"])


@pytest.mark.parametrize("text", NOTICES)
def test_a_notice_leads_nowhere(text):
    whole = f"first\n{text}\nlast"
    [marker] = MARKERS.find(whole)
    assert whole[marker.start : marker.end] == text
    assert not can_follow(marker, None)


def test_a_marker_that_the_original_held_was_not_added():
    quoted = f"The docs say: [Retrieve more: hash={HASH}]"
    assert MARKERS.added(f"{quoted}\nmore", quoted) == []
    assert len(MARKERS.added("more", quoted)) == 1


def test_a_handle_names_the_text_that_it_is_the_hash_of():
    [marker] = MARKERS.find(f"<<ccr:{hashlib.sha256(b'the rows').hexdigest()[:12]}>>")
    assert stands_for(marker, "the rows")
    assert not stands_for(marker, "other rows")


@pytest.mark.parametrize(
    ("name", "arguments", "handle"),
    [
        ("headroom_retrieve", {"hash": HASH}, HASH),
        ("headroom_retrieve", {"hash": HASH, "query": "port"}, None),
        ("Bash", {"command": "rtk recall a1b2c3"}, "a1b2c3"),
        ("Bash", {"command": "rtk recall a1b2c3 | head"}, None),
        ("search", {"hash": HASH}, None),
    ],
)
def test_only_a_call_for_the_whole_content_is_a_retrieval(name, arguments, handle):
    assert MARKERS.retrieval(ToolCall("c", name, json.dumps(arguments))) == handle


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (Message("tool", '{"hash": "a", "original_content": "port=80"}'), "port=80"),
        (Message("tool", "port=80"), "port=80"),
        (Message("tool", '{"error": "Content not found"}'), None),
        (Message("tool", "Entry has expired"), None),
        (Message("tool", "port=80", is_error=True), None),
    ],
)
def test_a_refusal_is_not_retrieved_content(result, text):
    assert retrieved_text(result) == text


def test_a_pointer_names_its_message_and_lines():
    [pointer] = pointers("a\n[↑12L same as msg 4 +3L: 'def total...']\nb")
    assert (pointer.message, pointer.lines, pointer.shift, pointer.anchor) == (4, 12, 3, "def total...")
