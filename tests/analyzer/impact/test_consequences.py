"""Which losses mattered: needed facts, retrievals, repeated calls and rewritten history."""

import hashlib
import json

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.model.verdicts import Tally
from headroom_probes.records.model import (
    Exchange,
    Followup,
    Lookup,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
    Usage,
)
from tests.builders import analyze_records, exchange, request, write_recording

ORIGINAL = "port=8080\npid=45127\nlog=/var/log/app/worker.log\nretries=12"
HANDLE = hashlib.md5(ORIGINAL.encode()).hexdigest()[:24]
CUT = (ORIGINAL, "port=8080")
MARKED = (ORIGINAL, f"port=8080\n[4 lines compressed to 1. Retrieve more: hash={HANDLE}]")


def report_of(*records):
    return analyze_records(records).report


def replayed(*pairs, command, **fields):
    reply = Reply(calls=(ToolCall("next", "bash", json.dumps({"command": command})),))
    return exchange(*pairs, mode="replay", reply=reply, **fields)


def needed(*records):
    return {fact.text: fact.verdict for fact in report_of(*records).needed_facts}


def test_a_value_that_the_agent_used_is_needed_with_the_call_that_used_it():
    report = report_of(replayed(CUT, command="kill 45127 && curl localhost -p 8080"))
    assert report.needed == report.by_tool["run"].needed == Tally(total=2, retained=1, lost=1)
    lost = report.needed_facts[0]
    assert (lost.text, lost.used_by, lost.result) == ("45127", "bash", report.results[0].id)
    assert "kill 45127" in lost.used_in


def test_an_answer_uses_values_too():
    turn = exchange(MARKED, mode="shadow", reply=Reply("See /var/log/app/worker.log for the cause."))
    assert needed(turn) == {"/var/log/app/worker.log": "recoverable"}


@pytest.mark.parametrize(
    "turn",
    [
        replayed(CUT, command="kill 45127", task="Stop process 45127"),
        replayed(CUT, command="sleep 12"),
        replayed(CUT, command="kill 4512"),
        replace(replayed(CUT, command="kill 45127"), mode="live"),
    ],
    ids=["the user said it", "too common", "part of another number", "the agent saw no original"],
)
def test_other_values_are_not_needed(turn):
    assert needed(turn) == {}


COMMIT = "3fa9c2e1b7d04455aa3fa9c2e1b7d04455aa1234"
UUID = "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(
    ("result", "command", "value"),
    [
        ("src/app/main.py", "cat ./src/app/main.py", "./src/app/main.py"),
        ("src/app/main.py", "cat /repo/src/app/main.py", "/repo/src/app/main.py"),
        ("total=45,127", "pay 45127", "45127"),
        ('{"amount": 259.80}', "refund $259.8", "$259.8"),
        (f"commit {COMMIT}", "git show 3fa9c2e", "3fa9c2e"),
        (json.dumps({"at": r"C:\Users\me\x.txt"}), r"type C:\Users\me\x.txt", r"C:\Users\me\x.txt"),
        (json.dumps({"at": "/srv/données/é.txt"}), "cat /srv/données/é.txt", "/srv/données/é.txt"),
        (r'{"at": "https:\/\/x.test\/a"}', "curl https://x.test/a", "https://x.test/a"),
        ('{"id": 45127}', "curl https://x.test/orders/45127", "45127"),
        (f"id {UUID}", f"curl https://x.test/orders?id={UUID}", UUID),
    ],
)
def test_a_value_is_needed_in_another_spelling(result, command, value):
    assert needed(replayed((result, "gone"), command=command)) == {value: "lost"}


@pytest.mark.parametrize(
    ("result", "command", "task"),
    [
        ("/repo/src/app/main.py", "cat /repo/src/app/main.py", "In /repo, fix src/app/main.py"),
        ("total=45127", "pay 45127", "Pay the 45,127 dollars"),
        (f"commit {COMMIT}", f"git show {COMMIT}", "Look at 3FA9C2E"),
        ("built 2024", "echo Copyright 2024", "Go"),
        ("make > /dev/null", "ls 2> /dev/null", "Go"),
        ("one/src/index.ts", "touch /repo/two/src/index.ts", "Go"),
        ("/srv/app/index.ts", "touch index.ts", "Go"),
        ("width: 128px", "sleep 128", "Go"),
    ],
)
def test_a_value_that_the_agent_could_write_anyway_is_not_needed(result, command, task):
    assert needed(replayed((result, "gone"), command=command, task=task)) == {}


@pytest.mark.parametrize(
    ("value", "shown"),
    [("/etc/nginx/sites", "/etc/nginx/sites/a.conf"), ("45127", "https://x.test/pull/45127")],
)
def test_a_needed_fact_is_in_view_as_part_of_a_path_or_url(value, shown):
    turn = replayed((f"at: {value}", "gone"), (shown, shown), command=f"open {value}")
    assert needed(turn) == {value: "retained"}


def test_a_needed_fact_is_judged_at_the_turn_that_used_it():
    early = replayed((ORIGINAL, ORIGINAL), command="kill 45127")
    late = replayed((ORIGINAL, "[cleared]"), ("ok", "ok"), command="tail app/worker.log; kill 45127")
    assert needed(early, late) == {"45127": "retained", "app/worker.log": "lost"}


def test_a_needed_fact_is_in_view_while_any_result_shows_it():
    assert needed(replayed(("pid=45127", "pid=45127"), CUT, command="kill 45127")) == {"45127": "retained"}


def test_protecting_a_tool_costs_its_savings_and_prevents_its_losses():
    report = report_of(replayed(CUT, command="kill 45127", tool="ps"))
    (row,) = report.protect
    assert (row.tool, row.tokens, row.lost, row.needed_lost) == ("ps", report.traffic.tokens_saved, 3, 1)


def with_retrieval(side, answer, *, is_error=False):
    call = ToolCall("get", "headroom_retrieve", json.dumps({"hash": HANDLE}))
    added = Message("assistant", calls=(call,)), Message("tool", answer, call_id="get", is_error=is_error)
    return replace(side, messages=(*side.messages, *added))


def retrieving(answer, **options):
    turn = exchange(MARKED)
    return replace(turn, followups=(Followup(with_retrieval(turn.compressed, answer, **options)),))


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([exchange(MARKED)], "claimed"),
        ([exchange(MARKED, tools=(Tool("run", "{}"),))], "no_tool"),
        ([exchange(MARKED, tools=(Tool("run", "{}"),), mode="replay")], "claimed"),
        ([exchange(MARKED), Lookup(HANDLE, ORIGINAL)], "verified"),
        ([exchange(MARKED), Lookup(HANDLE, None)], "dangling"),
        ([retrieving(json.dumps({"hash": HANDLE, "original_content": ORIGINAL}))], "verified"),
        ([retrieving("expired", is_error=True), Lookup(HANDLE, ORIGINAL)], "dangling"),
    ],
)
def test_what_the_recording_shows_decides_a_marker_even_from_another_file(tmp_path, records, reason):
    for record in records:
        write_recording(tmp_path, record)
    assert analyze(tmp_path).report.by_reason == {"verbatim": 1, reason: 3}


def test_a_retrieval_that_the_proxy_serves_costs_a_whole_request():
    traffic = report_of(retrieving(ORIGINAL)).traffic
    assert traffic.retrievals == 1
    assert traffic.retrieval_tokens > traffic.tokens_after
    assert traffic.net_tokens_saved == traffic.tokens_saved - traffic.retrieval_tokens < 0


def test_a_retrieval_in_the_history_counts_once_and_costs_every_turn():
    turn = exchange(MARKED)
    sides = {side: with_retrieval(getattr(turn, side), ORIGINAL) for side in ("original", "compressed")}
    report = report_of(turn, replace(turn, **sides), replace(turn, id="r3", **sides))
    assert report.traffic.retrievals == 1
    assert report.traffic.retrieval_tokens == 2 * report.results[0].tokens_before


def test_the_providers_cache_figures_are_added_up():
    reply = Reply(usage=Usage(100, 5, 60, 30))
    traffic = report_of(*[exchange(CUT, id=id, reply=reply) for id in "ab"]).traffic
    cached = traffic.provider_cache_read_tokens, traffic.provider_cache_write_tokens
    assert (traffic.provider_input_tokens, cached) == (200, (120, 60))


@pytest.mark.parametrize(("first", "repeats"), [(CUT, 1), ((ORIGINAL, ORIGINAL + "\n"), 0)])
def test_a_call_made_again_counts_only_after_a_loss(first, repeats):
    again = ToolCall("again", "run", '{"step": 0}')
    tail = Message("assistant", calls=(again,)), Message("tool", ORIGINAL, call_id="again")
    original, compressed = (Request((*request(text).messages, *tail)) for text in first)
    later = Exchange(id="r2", original=original, compressed=compressed)
    assert report_of(exchange(first), later, later).traffic.repeated_calls == repeats


@pytest.mark.parametrize("files", [1, 4])
def test_each_turn_that_changes_an_old_result_rewrites_history(tmp_path, files):
    forms = (ORIGINAL, "port=8080", "port=8080", ORIGINAL)
    turns = [exchange((ORIGINAL, form), id=f"r{number}") for number, form in enumerate(forms)]
    for group in [turns] if files == 1 else [[turn] for turn in turns]:
        write_recording(tmp_path, *group)
    assert analyze(tmp_path).report.traffic.history_rewrites == 2


def test_a_request_that_two_files_hold_counts_once(tmp_path):
    turns = [exchange((ORIGINAL, ORIGINAL)), exchange(CUT, id="r2"), exchange(CUT, id="r3")]
    whole = analyze(write_recording(tmp_path / "whole", *turns)).report
    write_recording(tmp_path / "backup", *turns[:2])
    both = analyze(tmp_path)
    assert both.report == whole and [remark.count for remark in both.remarks] == [2]


def test_requests_that_share_only_an_id_both_count(tmp_path):
    for pid in ("45127", "45128"):
        write_recording(tmp_path, exchange((f"pid={pid}", "gone")))
    assert len(analyze(tmp_path).report.results) == 2
