import gzip
import json
import random

import brotli
import msgspec
import pytest
import zstandard

from headroom_probes.records.model import Exchange, Gap, Message, Reply, Request, ToolCall
from headroom_probes.records.protocols import anthropic, codings, detect, openai_chat
from headroom_probes.records.traffic.pairing import Pairer, pair
from headroom_probes.records.traffic.seen import Place, SeenRequest, SocketSplitter
from tests import wire
from tests.builders import request
from tests.provider import USAGE

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
RETRIEVAL = ToolCall("get_1", "headroom_retrieve", '{"hash":"abcdef012345"}')
tagged_or_not = pytest.mark.parametrize("tag", ["t", ""], ids=["tagged", "untagged"])


def seen(side, sent, start, end, *, tag="", status=200, reply="Done.", path=CHAT, to=None, headers=None):
    module, form = (openai_chat, wire.chat) if path == CHAT else (anthropic, wire.anthropic)
    data = sent if isinstance(sent, bytes) else json.dumps(module.to_wire(sent)).encode()
    made = SeenRequest(detect(path), path, {}, data, start, Place(side, to or side, tag))
    if status:
        made.answer(status, headers or {})
        reply = reply if isinstance(reply, Reply) else Reply(reply, usage=USAGE)
        made.receive(json.dumps(form(reply)[0]).encode())
    made.end = end
    return made


def texts(side):
    return side and [message.text for message in side.messages if message.role == "tool"]


def sides(*requests):
    return [(texts(record.original), texts(record.compressed)) for record in pair(requests)]


def extended(base, call, text):
    return Request(
        (*base.messages, Message("assistant", calls=(call,)), Message("tool", text, call_id=call.id))
    )


@tagged_or_not
def test_a_retry_stands_in_for_the_attempts_before_it(tag):
    [exchange] = pair(
        [
            seen("client", request("long"), 0, 9, tag=tag),
            seen("provider", request("short"), 1, 2, tag=tag, status=529),
            seen("provider", request("short"), 3, 4, tag=tag, status=0),
            seen("provider", request("short"), 5, 6, tag=tag, reply="At last."),
        ]
    )
    assert (texts(exchange.compressed), exchange.reply.text, exchange.followups) == (
        ["short"],
        "At last.",
        (),
    )


@tagged_or_not
def test_a_retrieval_is_a_followup(tag):
    asks = Reply(calls=(RETRIEVAL,), usage=USAGE)
    [exchange] = pair(
        [
            seen("client", request("long"), 0, 9, tag=tag),
            seen("provider", request("short"), 1, 2, tag=tag, reply=asks),
            seen("provider", extended(request("short"), RETRIEVAL, "long"), 3, 4, tag=tag),
        ]
    )
    assert (texts(exchange.compressed), exchange.reply) == (["short"], asks)
    assert [(texts(f.request), f.reply.text) for f in exchange.followups] == [(["short", "long"], "Done.")]


@tagged_or_not
def test_a_cache_hit_takes_no_other_requests_side(tag):
    hit, missed = pair(
        [
            seen("client", request("one", task="First"), 0, 5, tag=tag * 2),
            seen("client", request("two", task="Second"), 1, 6, tag=tag),
            seen("provider", request("2", task="Second"), 2, 3, tag=tag),
        ]
    )
    assert (hit.compressed, texts(missed.compressed)) == (None, ["2"])
    assert "cache" in hit.note


def test_a_compressors_own_question_to_a_model_is_not_the_compressed_request():
    question = Request((Message("user", "Summarize this: long"),))
    [exchange] = pair(
        [
            seen("client", request("long"), 0, 9, tag="t"),
            seen("provider", question, 1, 2, tag="t"),
            seen("provider", request("short"), 3, 4, tag="t"),
        ]
    )
    assert (texts(exchange.compressed), len(exchange.followups)) == (["short"], 1)


@tagged_or_not
@pytest.mark.parametrize("quoted", [(), request("long").messages], ids=["alone", "after the history"])
def test_a_compressors_own_question_is_never_judged_in_place_of_a_request_that_went_elsewhere(tag, quoted):
    question = Request((*quoted, Message("user", "Summarize this: long")))
    client = seen("client", request("long"), 0, 9, tag=tag)
    asked, alone = pair([client, seen("provider", question, 1, 2, tag=tag, reply="A summary.")])
    assert (asked.original and asked.compressed, alone.original and alone.compressed) == (None, None)
    assert asked.note and alone.note


@tagged_or_not
def test_a_question_that_quotes_the_whole_history_is_not_the_compressed_request(tag):
    question = Request((*request("long").messages, Message("user", "Summarize.")))
    assert sides(
        seen("client", request("long"), 0, 9, tag=tag),
        seen("provider", question, 1, 2, tag=tag, reply="A summary."),
        seen("provider", request("short"), 3, 4, tag=tag),
    ) == [(["long"], ["short"])]


def test_a_request_that_was_rewritten_whole_is_known_by_its_reply():
    rewritten = Request((Message("user", "So far: a summary."),))
    [exchange] = pair(
        [
            seen("client", request("long"), 0, 9, tag="t"),
            seen("provider", Request((Message("user", "Summarize"),)), 1, 2, tag="t", reply="A summary."),
            seen("provider", rewritten, 3, 4, tag="t"),
        ]
    )
    assert exchange.compressed.messages == rewritten.messages


def test_a_compressor_may_change_the_reply():
    client = seen("client", request("long"), 0, 9, tag="t", reply="Done, Ann.")
    provider = seen("provider", request("short"), 1, 2, tag="t", reply="Done, <NAME>.")
    assert sides(client, provider) == [(["long"], ["short"])]


def test_a_translation_with_new_ids_is_paired_by_its_calls():
    def renamed(text, task):
        call = ToolCall("toolu_9", "run", '{"step":0}')
        return extended(Request((Message("user", task),)), call, text)

    assert sides(
        seen("client", request("one", task="First"), 0, 8),
        seen("client", request("two", task="Second"), 0, 9),
        seen("provider", renamed("2", "Second"), 1, 2, path=MESSAGES),
        seen("provider", renamed("1", "First"), 3, 4, path=MESSAGES),
    ) == [(["one"], ["1"]), (["two"], ["2"])]


def test_turns_of_one_conversation_are_told_apart():
    turns = [["a"], ["a", "b"], ["a", "b", "c"]]
    requests = [seen("client", request(*turn), 0, 7 + len(turn)) for turn in turns]
    requests += [seen("provider", request(*("x" for _ in turn)), 1, 2) for turn in reversed(turns)]
    assert sides(*requests) == [(turn, ["x"] * len(turn)) for turn in turns]


@pytest.mark.parametrize(
    "stranger",
    [request(), request("x", "y", "z"), request("x", "y", task="Another"), request("x", "y", tool="other")],
    ids=["earlier turn", "later turn", "other task", "other tool"],
)
def test_a_request_of_a_client_that_went_round_the_recorder_is_not_paired(stranger):
    found = sides(seen("client", request("a", "b"), 0, 9), seen("provider", stranger, 1, 2))
    assert found == [(None, texts(stranger)), (["a", "b"], None)]


def test_dropped_history_and_an_added_instruction_do_not_stop_a_pair():
    whole = request("a", "b", "c")
    cut = Request((Message("user", "Do the task\n\nOld results were removed."), *whole.messages[-2:]))
    assert sides(seen("client", whole, 0, 9), seen("provider", cut, 1, 2)) == [(["a", "b", "c"], ["c"])]


def test_requests_that_nothing_tells_apart_are_left_unpaired_with_the_reason():
    records = list(
        pair(
            [
                seen("client", request("took 12 ms"), 0, 8),
                seen("client", request("took 31 ms"), 0, 9),
                seen("provider", request("[12 lines removed]"), 1, 2),
                seen("provider", request("[12 lines removed]"), 1, 3),
            ]
        )
    )
    assert len(records) == 4
    assert all(not (r.original and r.compressed) and "equally well" in r.note for r in records)


def test_twins_each_get_their_own_reply():
    requests = [seen("client", request("long"), 0, 9 - n, reply=f"reply {n}") for n in range(3)]
    requests += [seen("provider", request("short"), 1, 2 + n, reply=f"reply {n}") for n in range(3)]
    assert [exchange.reply.text for exchange in pair(requests)] == ["reply 2", "reply 1", "reply 0"]


@tagged_or_not
def test_the_request_of_a_client_that_gave_up_does_not_pass_for_anothers(tag):
    assert sides(
        seen("client", request("alpha beta"), 0, 1, tag=tag, status=0),
        seen("client", request("gamma delta"), 2, 9, tag=tag * 2),
        seen("provider", request("alpha"), 3, 4, tag=tag),
        seen("provider", request("gamma"), 5, 6, tag=tag * 2),
    ) == [(["alpha beta"], None), (None, ["alpha"]), (["gamma delta"], ["gamma"])]


def test_one_listener_tells_the_sides_by_nesting():
    assert sides(
        seen("either", request("alpha beta"), 0, 7, to="compressor"),
        seen("either", request("alpha"), 1, 6, to="provider"),
        # It starts while the first's provider side is open, and looks like it.
        seen("either", request("alpha gamma"), 2, 8, to="compressor"),
        seen("either", request("gamma"), 3, 4, to="provider"),
        seen("either", request("direct", task="Another"), 5, 9, to="provider"),
    ) == [(["alpha beta"], ["alpha"]), (["alpha gamma"], ["gamma"]), (["direct"], None)]


def test_one_listener_does_not_pair_a_request_sent_to_two_providers():
    first = seen("either", request("same"), 0, 5, to="one", reply="From one.")
    second = seen("either", request("same"), 1, 4, to="two", reply="From two.")
    assert sorted((e.mode, e.reply.text) for e in pair([first, second])) == [
        ("capture", "From one."),
        ("capture", "From two."),
    ]


def test_an_unreadable_side_is_counted_with_its_reason():
    def records(client, provider):
        return list(pair([seen("client", client, 0, 9, tag="t"), seen("provider", provider, 1, 2, tag="t")]))

    [one_sided] = records(request("long"), b"{")
    assert one_sided.compressed is None and "not JSON" in one_sided.note
    gap, one_sided = records(b"[]", request("short"))
    assert (gap.kind, one_sided.original, texts(one_sided.compressed)) == ("unreadable", None, ["short"])


def test_an_unreadable_reply_leaves_the_pair_and_a_notice():
    provider = seen("provider", request("short"), 1, 2, headers={"content-encoding": "gzip"})
    exchange, gap = pair([seen("client", request("long"), 0, 9), provider])
    assert (texts(exchange.compressed), exchange.reply, gap.kind) == (["short"], None, "notice")


def test_tools_in_a_sockets_input_last_into_later_turns_and_the_others_do_not():
    socket = SocketSplitter("/v1/responses", {}, Place())

    def tools(id, **fields):
        turn = socket.sent(json.dumps({"type": "response.create", "input": [], **fields}).encode(), 0)
        for event in wire.responses(Reply("Done.", usage=USAGE), id=id)[1]:
            socket.received(json.dumps(event).encode(), 0)
        return turn.request.tools and [tool.name for tool in turn.request.tools]

    group = {"type": "namespace", "name": "functions", "tools": [{"type": "custom", "name": "exec"}]}
    item = {"type": "additional_tools", "role": "developer", "tools": [group]}
    assert tools("r1", input=[item], tools=[{"type": "function", "name": "once"}]) == ["exec", "once"]
    assert tools("r2", previous_response_id="r1") == ["exec"]
    assert tools("r3", previous_response_id="r2") == ["exec"]
    assert tools("r4", previous_response_id="from another connection") is None


def test_headrooms_claims_are_kept():
    headers = {"x-headroom-transforms": "router:log:0.07,cache", "x-headroom-tokens-before": "90"}
    headers["x-headroom-tokens-after"] = "²"
    [exchange] = pair(
        [seen("client", request("a"), 0, 9, headers=headers), seen("provider", request("b"), 1, 2)]
    )
    assert exchange.transforms == ("router:log:0.07", "cache")
    assert (exchange.tokens_before, exchange.tokens_after) == (90, None)


@pytest.mark.parametrize("side", [None, "either"])
def test_jobs_that_run_late_or_are_dropped_never_make_a_wrong_pair(side):
    chance, events = random.Random(1), []
    for number in range(120):
        start = chance.uniform(0, 40)
        outer = seen(side or "client", request(f"job {number} ended\nmore"), start, start + 9, to="a")
        inner = seen(side or "provider", request(f"job {number} ended"), start + 1, start + 8, to="b")
        events += [(t.time, "open", t) for t in (outer, inner)] + [
            (t.end, "close", t) for t in (outer, inner)
        ]
    jobs = []
    pairer = Pairer(lambda job, size=0: jobs.append(job))
    for _, method, made in sorted(events, key=lambda event: event[0]):
        getattr(pairer, method)(made)
    found = [record for job in jobs if chance.random() < 0.7 for record in job()]
    assert len(found) > 60
    assert all(texts(e.original) == [texts(e.compressed)[0] + "\nmore"] for e in found)


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)]
)
def test_a_body_that_unpacks_past_the_limit_is_refused(monkeypatch, coding, pack):
    monkeypatch.setattr(codings, "LARGEST_BODY", 1000)
    assert codings.decode(pack(b"x" * 1000), coding) == b"x" * 1000
    with pytest.raises(ValueError, match="larger than"):
        codings.decode(pack(b"x" * 100_000), coding)


@pytest.mark.slow
def test_content_alone_pairs_real_headroom_traffic_as_its_tags_do(shared):
    from mitmproxy import io

    with (shared / "reference/headroom/dumps/sandwich.flows").open("rb") as file:
        flows = [flow for flow in io.FlowReader(file).stream() if detect(flow.request.path) and flow.response]

    def exchanges(*, tags, sides):
        requests = []
        for flow in flows:
            sent, answer = flow.request, flow.response
            side = "client" if "x-headroom-probe-id" in sent.headers else "provider"
            place = Place(side if sides else "either", side, sent.headers["x-probe-id"] if tags else "")
            made = SeenRequest(
                detect(sent.path), sent.path, sent.headers, sent.raw_content, sent.timestamp_start, place
            )
            made.answer(answer.status_code, answer.headers)
            made.receive(answer.raw_content or b"")
            made.end = answer.timestamp_end
            requests.append(made)
        records = list(pair(requests))
        assert not [record for record in records if isinstance(record, Gap) and record.kind != "notice"]
        paired = [r for r in records if isinstance(r, Exchange) and r.compressed]
        return [msgspec.structs.replace(exchange, id="") for exchange in paired]

    truth = exchanges(tags=True, sides=True)
    assert len(truth) > 100 and all(exchange.original for exchange in truth)
    assert any(exchange.followups for exchange in truth)
    assert exchanges(tags=False, sides=True) == truth
    assert exchanges(tags=False, sides=False) == truth
