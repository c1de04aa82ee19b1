import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.compressors import CompressorError, load_router
from headroom_probes.compressors.baselines import CLEARED, head_and_tail
from headroom_probes.compressors.caches import TextCache
from headroom_probes.records.markers.definitions import MarkerSet, stands_for
from headroom_probes.records.model import Message, Request, ToolCall
from tests.builders import request
from tests.compressors.samples import CODE, LOG, OTHER, PROSE, ROWS, TABLE, results

KINDS = {"json": ROWS, "tabular": TABLE, "code": CODE, "prose": PROSE, "unknown": OTHER}


def shortened(name, text):
    return results(load_router(name).compress(request(text)))[0]


def test_the_default_is_the_reference_router():
    assert load_router().name == "reference"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("refrence", "Did you mean 'reference'"),
        ("truncate:many", "the characters to keep"),
        ("truncate:nan", "the characters to keep"),
        ("mask:1.5", "how many results"),
        ("reference:2", "the share to keep"),
        ("headroom:fast", "KEY=VALUE"),
        ("cmd:", "needs a command"),
        ("cmd:no-such-program -x", "no-such-program was not found"),
        ("py:json", "py:module:attr"),
        ("http://", "no host"),
    ],
)
def test_a_bad_name_says_what_to_write(name, said):
    with pytest.raises(CompressorError, match=said):
        load_router(name)


def test_passthrough_changes_nothing():
    assert load_router("passthrough").compress(request(ROWS)).request == request(ROWS)


def test_truncate_keeps_whole_lines_from_both_ends_and_counts_the_rest():
    lines, kept = LOG.split("\n"), shortened("truncate:600", LOG).split("\n")
    at = next(index for index, line in enumerate(kept) if "omitted" in line)
    assert at > 0 and kept[:at] == lines[:at]
    assert kept[at + 1 :] == lines[at + 1 - len(kept) :]
    assert kept[at] == f"... {len(lines) - len(kept) + 1} lines omitted ..."


def test_truncate_takes_a_share():
    assert len(shortened("truncate:0.25", LOG)) == pytest.approx(len(LOG) / 4, rel=0.05)


@given(st.text("ab1 ,\n", max_size=200), st.integers(0, 220))
@settings(max_examples=150, deadline=None)
def test_truncate_never_lengthens(text, cap):
    assert len(head_and_tail(text, cap)) <= len(text)


def test_mask_clears_all_but_the_latest_results():
    assert results(load_router("mask:2").compress(request(ROWS, "ok", CODE, LOG))) == [
        CLEARED,
        "ok",
        CODE,
        LOG,
    ]


def test_mask_never_clears_what_the_model_has_not_seen():
    calls = tuple(ToolCall(f"c{n}", "run") for n in range(3))
    parallel = Request(
        (Message("assistant", calls=calls), *(Message("tool", LOG, call_id=c.id) for c in calls))
    )
    assert load_router("mask:1").compress(parallel).request == parallel


@pytest.mark.parametrize("kind", KINDS)
def test_reference_routes_each_kind_and_gives_it_back_whole(kind):
    router, text = load_router("reference"), KINDS[kind]
    answer = router.compress(request(text))
    (short,) = results(answer)
    (marker,) = MarkerSet.builtin().added(text, short)
    assert answer.result_transforms == {"call_0": f"reference:{kind}"}
    assert len(short) < 0.4 * len(text)
    assert router.expand(marker.handle) == text and stands_for(marker, text)
    assert [tool.name for tool in answer.request.tools] == list(marker.style.tools)


def test_reference_knows_no_other_handle():
    assert load_router("reference").expand("0" * 16) is None


def test_reference_leaves_json_valid_and_its_numbers_as_written():
    text = "[" + ",".join(f'{{"id": {2**70 + n}, "price": 7.50}}' for n in range(200)) + "]"
    outline = shortened("reference", text).rpartition("\n")[0]
    assert json.loads(outline)[0]["id"] == 2**70 and "7.50" in outline


def test_reference_keeps_a_failure_in_the_middle():
    lines = LOG.split("\n")
    lines[200] = "2026-01-01 10:00:00 ERROR disk full"
    assert lines[200] in shortened("reference", "\n".join(lines))


def test_reference_leaves_small_results_and_retrievals_alone():
    router = load_router("reference")
    for untouched in (request("short"), request(ROWS, tool="probes_retrieve")):
        assert router.compress(untouched).request == untouched


def test_reference_takes_lone_surrogates():
    text = json.dumps([{"name": "\ud800", "n": n} for n in range(300)], ensure_ascii=False)
    answer = load_router("reference").compress(request(text))
    assert not answer.failures and len(results(answer)[0]) < len(text)


def test_a_store_forgets_what_was_used_longest_ago():
    store = TextCache(limit=2500)
    store.put("a", 1, 1000)
    store.put("b", 2, 1000)
    store.get("a")
    store.put("c", 3, 1000)
    assert [store.get(key) for key in "abc"] == [1, None, 3]


def test_last_keeps_the_prompt_and_never_parts_a_result_from_its_call():
    calls = (ToolCall("a", "ls"), ToolCall("b", "ls"))
    prompt, question, call = (
        Message("system", "Be brief"),
        Message("user", "Go"),
        Message("assistant", calls=calls),
    )
    results = (Message("tool", "one", call_id="a"), Message("tool", "two", call_id="b"))
    request = Request((prompt, question, call, *results))
    assert load_router("last:1").compress(request).request.messages == (prompt, call, *results)
    assert load_router("last:4").compress(request).request == request
