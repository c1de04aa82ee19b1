"""The bill on small conversations, whose right figures can be worked out by hand."""

import json

import msgspec
import pytest

from headroom_probes.analyzer import analyze
from headroom_probes.analyzer.impact.cost.prices import find_rates
from headroom_probes.analyzer.model.config import BadConfig, Config, load_config
from headroom_probes.analyzer.model.cost import Price
from headroom_probes.records.model import (
    ContextEdit,
    Exchange,
    Followup,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
    Usage,
)
from headroom_probes.records.text.tokens import token_counter
from tests.builders import analyze_records, request, write_recording

# A dollar a token, so that a bill reads as tokens.
PRICED = Config(prices=(Price("*", 1e6, 5e6, 0.1e6, 1.25e6, 2e6),))
HEAD, RATIO = 10_000, 1.5
LONG, SHORT = "some words here " * 600, "some words"
MARKER = "[40 items compressed to 3. Retrieve more: hash=0123456789abcdef01234567]"
tokens = token_counter(None)
CUT = RATIO * (tokens(LONG) - tokens(SHORT))


def size(sent):
    calls = sum(tokens(call.name) + tokens(call.arguments) for each in sent.messages for call in each.calls)
    return round(HEAD + RATIO * (sum(tokens(each.text) for each in sent.messages) + calls))


def conversation(compress, turns=4, *, misses=(), start=1.78e9, pause=10, usage=True, hour=False, **fields):
    """A transcript: the provider saw the originals, with a prompt that was not stored."""
    fields = {"mode": "replay", "model": "claude-opus-4-5", "compressor": "c", "session": "s"} | fields
    exchanges, last = [], 0
    for turn in range(turns):
        original = request(*[LONG] * turn)
        total, read = size(original), 0 if turn in misses else last
        counts = Usage(total, 10, read, total - read, (total - read) * hour) if usage else None
        sides = {"original": original, "compressed": compress(turn)}
        exchanges.append(
            Exchange(id=f"r{turn}", time=start + pause * turn, reply=Reply(usage=counts), **sides, **fields)
        )
        last = total
    return exchanges


def shorten(turn):
    return request(*[SHORT] * turn)


def mask(turn):
    return request(*[SHORT] * (turn - 1), *[LONG] * min(turn, 1))


def reworded(turn):
    """Saves little, and changes the first result at every turn."""
    return request(*[f"{SHORT} {turn}"] * min(turn, 1), *[LONG] * (turn - 1))


def report_of(exchanges, config=PRICED):
    return analyze_records(exchanges, config=config).report


def test_before_is_the_recorded_usage_and_after_differs_by_the_providers_count_of_what_was_cut():
    exchanges = conversation(shorten)
    cost, sizes = report_of(exchanges).cost, [each.reply.usage.input_tokens for each in exchanges]
    parts = (0.1 * sum(sizes[:-1]), 1.25 * sizes[-1], 0, 4 * 10 * 5)
    assert msgspec.structs.astuple(cost.before_parts) == pytest.approx(parts)
    # Three results are written once each, and read 2 + 1 + 0 times.
    assert cost.saved == pytest.approx(CUT * (3 * 1.25 + 3 * 0.1), rel=0.002)
    assert (cost.basis, cost.cache_breaks, cost.after_retrievals) == ("usage", 0, cost.after)


def test_writes_for_an_hour_cost_more_on_both_sides():
    assert report_of(conversation(shorten, hour=True)).cost.saved == pytest.approx(CUT * 6.3, rel=0.002)


def test_a_miss_that_the_rules_do_not_explain_stays_in_both_bills():
    report = report_of(conversation(shorten, misses=[3]))
    assert report.events[3].cost.after == pytest.approx(1.25 * size(shorten(3)) + 50, rel=0.002)
    assert not report.cache_breaks


def test_a_compressor_that_changes_nothing_saves_exactly_nothing():
    cost = report_of(conversation(lambda turn: request(*[LONG] * turn), misses=[2])).cost
    assert cost.before_parts == cost.after_parts


def test_a_rewritten_result_leaves_only_the_prompt_in_the_cache_and_its_turns_are_named():
    report = report_of(conversation(mask))
    named = sorted((each.event, each.changed, each.tool_call_id) for each in report.cache_breaks)
    assert named == [(2, "a tool result changed", "call_0"), (3, "a tool result changed", "call_1")]
    read = size(mask(0))
    assert report.events[3].cost.after == pytest.approx(
        0.1 * read + 1.25 * (size(mask(3)) - read) + 50, abs=5
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda sent: Request((Message("system", "Be brief."), *sent.messages)), "a system message added"),
        (lambda sent: Request(sent.messages, (Tool("retrieve", "{}"),)), "the tool list changed"),
        (lambda sent: Request(sent.messages[:1] + sent.messages[3:]), "an assistant message"),
    ],
)
def test_a_break_says_what_changed(change, said):
    report = report_of(conversation(lambda turn: change(shorten(turn)) if turn > 2 else shorten(turn)))
    [found] = report.cache_breaks
    assert (found.event, found.changed[: len(said)]) == (3, said)
    assert found.cost == pytest.approx(found.tokens * 1.15)


@pytest.mark.parametrize(
    ("model", "pause", "is_read"),
    [("claude-sonnet-4-5", 290, True), ("claude-sonnet-4-5", 310, False), ("gpt-5.6", 1700, True),
     ("gpt-5", 310, True), ("gpt-5", 700, False), ("gemini-3-pro", 10, False)],
)  # fmt: skip
def test_with_no_usage_the_bill_is_an_estimate_by_each_providers_lifetime_and_minimum(model, pause, is_read):
    cost = report_of(conversation(shorten, 3, usage=False, pause=pause, model=model)).cost
    assert (cost.basis, cost.estimated_requests) == ("estimate", 3)
    assert (cost.before_parts.cache_reads > 0) == is_read
    assert cost.after_parts.cache_reads == 0


@pytest.mark.parametrize(("results", "is_read"), [(9, True), (10, False)])
def test_anthropic_looks_for_an_entry_in_only_twenty_blocks(results, is_read):
    exchanges = conversation(shorten, 2 + results, usage=False, model="claude-sonnet-4-5")
    assert (report_of([exchanges[1], exchanges[-1]]).cost.before_parts.cache_reads > 0) == is_read


def test_a_client_that_asks_for_no_cache_gets_none_and_none_is_broken():
    exchanges = [
        msgspec.structs.replace(each, reply=Reply(usage=Usage(each.reply.usage.input_tokens, 10)))
        for each in conversation(mask)
    ]
    report = report_of(exchanges)
    assert report.cost.saved == pytest.approx(3 * CUT, rel=0.002)
    assert not report.cache_breaks


def test_a_refused_request_is_not_billed():
    exchanges = conversation(shorten)
    refused = msgspec.structs.replace(exchanges[2], id="refused", reply=Reply(status=529))
    assert report_of([*exchanges[:2], refused, *exchanges[2:]]).cost == report_of(exchanges).cost


def test_the_bill_does_not_depend_on_how_the_files_are_split(tmp_path):
    exchanges = conversation(mask, 6, misses=[4])
    for name, part in (("a", exchanges[:3]), ("b", exchanges[3:])):
        write_recording(tmp_path / name, *part)
    split, whole = analyze([tmp_path / "a", tmp_path / "b"], config=PRICED).report, report_of(exchanges)
    assert (split.cost, split.cache_breaks) == (whole.cost, whole.cache_breaks)


def test_a_needed_fact_behind_a_marker_costs_a_request_and_its_text_from_then_on():
    text, path = f"{LONG}\n/srv/app/deep/settings.toml", "/srv/app/deep/settings.toml"
    exchanges = []
    for turn, each in enumerate(conversation(shorten, usage=False, model="claude-sonnet-4-5")):
        rest = [LONG] * (turn - 1)
        reply = Reply(calls=(ToolCall("x", "read", json.dumps({"path": path})),) * (turn == 2))
        sides = {"original": request(text, *rest), "compressed": request(MARKER, *rest)}
        exchanges += [msgspec.structs.replace(each, reply=reply, **sides)] * bool(turn)
    report = report_of(exchanges)
    extra_request = 0.1 * report.events[1].tokens_after + 50 * 5
    kept = (tokens(text) + 50) * (1.25 + 0.1)
    assert report.cost.after_retrievals - report.cost.after == pytest.approx(extra_request + kept)
    assert 0 < report.cost.break_even < 1


def test_live_retrievals_are_in_the_bill_after_and_not_before():
    [first] = conversation(shorten, 1, mode="live")
    followup = Followup(first.original, Reply(usage=Usage(1000, 10)))
    assert report_of([msgspec.structs.replace(first, followups=(followup,))]).cost.saved == -1050

    call = ToolCall("x", "headroom_retrieve", '{"hash": "0123456789abcdef01234567"}')
    sent = Request(
        (*first.original.messages, Message("assistant", calls=(call,)), Message("tool", LONG, call_id="x"))
    )
    reply = Reply(usage=Usage(size(sent), 10))
    second = msgspec.structs.replace(first, id="r1", original=sent, compressed=sent, reply=reply)
    assert report_of([first, second]).events[1].cost.before == 50


def test_a_providers_summary_is_in_both_bills():
    [plain] = conversation(shorten, 1)
    reply = msgspec.structs.replace(plain.reply, edits=(ContextEdit("summary", "So far.", Usage(1000, 10)),))
    without, with_it = (
        report_of([each]).cost for each in (plain, msgspec.structs.replace(plain, reply=reply))
    )
    assert (with_it.before - without.before, with_it.after - without.after) == (1050, 1050)


def test_an_unknown_model_is_unpriced_and_never_free():
    unknown = conversation(shorten, model="our-own", start=1.77e9, session="t", client="pi")
    assert report_of(unknown, Config()).cost is None
    report = report_of(conversation(shorten, client="claude-code") + unknown, Config())
    assert (report.cost.unpriced_requests, report.unpriced_models) == (4, {"our-own": 4})
    assert report.by_client["pi"].cost is report.by_model["our-own"].cost is None
    assert report.by_session["s"].cost.before == report.cost.before


def test_alternatives_are_not_added_up():
    report = report_of(conversation(shorten) + conversation(mask, compressor="d"))
    first, second = (group.cost for group in report.by_compressor.values())
    assert (report.cost, first.before) == (None, second.before)
    assert first.after < second.after


@pytest.mark.parametrize(
    "model",
    [
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-4.5",
        "bedrock/global.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ],
)
def test_listed_prices_are_found_under_gateways_names(model):
    assert [rate * 1e6 for rate in find_rates(model, 1000, 1.77e9)[:4]] == pytest.approx([3, 15, 0.3, 3.75])


def test_a_long_request_pays_the_higher_listed_price():
    assert find_rates("claude-sonnet-4-5", 200_001, 1.77e9).input == pytest.approx(6e-6)


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("m = {input = 1}", "output"),
        ("m = {input = -1, output = 1}", "0 or more"),
        ("m = {input = nan, output = 1}", "0 or more"),
        ("m = {input = 1, output = 1, cached = 1}", "unknown key 'cached'"),
        ("gpt-5.2 = {input = 1, output = 1}", "in quotes"),
        ("m = 3", "must be a table"),
    ],
)
def test_a_bad_price_is_refused(tmp_path, table, problem):
    (file := tmp_path / "c.toml").write_text(f"[prices]\n{table}")
    with pytest.raises(BadConfig, match=problem):
        load_config(file)


def test_every_view_opens_with_the_money_and_scales_it(cli, tmp_path):
    folder = write_recording(tmp_path / "r", *conversation(reworded, 6, model="<b>ours", client="codex"))
    (config := tmp_path / "c.toml").write_text(
        '[prices]\n"*ours" = {input = 500, output = 1, cache_read = 5, cache_write = 900}'
    )
    assert "No price for <b>ours (6 requests)" in cli("analyze", folder).stdout

    files = {
        "--html": tmp_path / "p.html",
        "--markdown": tmp_path / "p.md",
        "--json-output": tmp_path / "p.json",
    }
    outputs = [word for pair in files.items() for word in pair]
    done = cli("analyze", folder, "--config", config, "--monthly-spend", 2000, *outputs)
    page, markdown, data = (file.read_text() for file in files.values())
    cost = json.loads(data)["cost"]
    headline = f"Adds ${cost['after'] - cost['before']:.2f} to a bill of ${cost['before']:.2f}"
    assert done.stdout.startswith(headline) and markdown.startswith(f"### {headline}")
    assert f"<h1>{headline}" in page and "<b>ours" not in page
    for view in (" ".join(done.stdout.split()), page, markdown):
        assert f"On $2,000 a month, that is ${2000 * (cost['after'] / cost['before'] - 1):,.0f} more" in view
        assert "broke the prompt cache at 4 turns" in view and "codex" in view
    assert "$" not in cli("analyze", folder, "--config", config, "--tool", "run").stdout
    assert cli("analyze", folder, "--monthly-spend", "nan").exit_code == 2


@pytest.mark.parametrize(
    ("floor", "unpriced", "status"), [(0.05, False, "pass"), (0.9, False, "FAIL"), (0.05, True, "UNMEASURED")]
)
def test_a_floor_on_money(cli, tmp_path, floor, unpriced, status):
    others = conversation(shorten, model="our-own", start=1.77e9, session="t") * unpriced
    folder = write_recording(tmp_path / "r", *conversation(shorten), *others)
    (floors := tmp_path / "floors.toml").write_text(f"[floors.all]\nmoney = {floor}")
    done = cli("analyze", folder, "--floors", floors)
    [row] = [line.split() for line in done.stdout.splitlines() if line.split()[:2] == ["all", "money"]]
    assert (row[4], done.exit_code) == (status, status != "pass")
