"""From records to the report: what counts as a result, and where it is counted."""

import hashlib
import json

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.model.attribution import plain_labels
from headroom_probes.analyzer.model.figures import percent
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Tally
from headroom_probes.analyzer.plain_texts import diff
from headroom_probes.analyzer.render.jsonreport import to_json
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.model import Attachment, Exchange, Gap, Message, Request, Tool
from headroom_probes.records.storage import frames
from tests.builders import analyze_records, exchange, headroom_line, request, write_recording

ORIGINAL = "port=8080\ntimeout=4512\nretries=37"
CUT = (ORIGINAL, "port=8080")
OTHER = ("workers=16\nqueue=913", "workers=16")
SAME = ("depth=5", "depth=5")


def report_of(*records, **options):
    return analyze_records(records, **options).report


def verdicts(result):
    return {fact.text: (fact.verdict, fact.reason) for fact in result.facts}


def test_a_result_that_is_sent_again_is_judged_once_and_saves_each_time():
    report = report_of(exchange(CUT), exchange(CUT, SAME, id="r2"), exchange(CUT, SAME, OTHER, id="r3"))
    first, second = report.results
    assert (first.event, first.times_sent, second.event) == (0, 3, 2)
    assert [event.dimensions["numerics"].total for event in report.events] == [3, 0, 2]
    assert report.aggregate["numerics"] == Tally(total=5, retained=2, lost=3)
    assert (report.summary.changed, report.summary.untouched) == (2, 1)
    saved = [result.tokens_before - result.tokens_after for result in report.results]
    assert report.traffic.tokens_saved == report.summary.tokens_saved == 3 * saved[0] + saved[1] > 0


def test_a_result_compressed_another_way_is_another_result():
    first, second = report_of(exchange(CUT), exchange((ORIGINAL, "retries=37"))).results
    assert first.id != second.id
    assert first.original_id == second.original_id


def test_a_value_in_another_result_proves_nothing():
    (result,) = report_of(exchange(CUT, (ORIGINAL, ORIGINAL))).results
    assert verdicts(result) == {"4512": ("lost", "dropped"), "37": ("lost", "dropped")}


def test_a_missing_result_was_compressed_to_nothing_and_leaves_its_call_open():
    original = request(ORIGINAL, "depth=5")
    compressed = Request(tuple(message for message in original.messages if message.text != ORIGINAL))
    report = report_of(Exchange(id="r", original=original, compressed=compressed))
    assert [(r.tool_call_id, r.tally.lost, r.tokens_after) for r in report.results] == [("call_0", 3, 0)]
    assert report.traffic.calls_without_result == 1


def with_ids(side, *ids):
    names = iter(ids)
    return Request(tuple(replace(m, call_id=next(names)) if m.role == "tool" else m for m in side.messages))


def test_results_that_a_translating_proxy_renamed_pair_in_order():
    sent = exchange(CUT, SAME)
    report = report_of(replace(sent, compressed=with_ids(sent.compressed, "toolu_a", "toolu_b")))
    assert (report.summary.tally.lost, report.summary.untouched) == (2, 1)


def test_results_that_share_an_id_and_cannot_be_told_apart_are_unmeasured():
    original, compressed = with_ids(request(ORIGINAL, OTHER[0]), "x", "x"), with_ids(request("cut"), "x")
    report = report_of(Exchange(id="r", original=original, compressed=compressed))
    assert (len(report.results), len(report.unmeasured)) == (0, 2)


def test_a_changed_tool_definition_is_a_result_but_a_reordered_one_is_not():
    before = (Tool("serve", '{"name":"serve","default":8080}'), Tool("stop", '{"name":"stop","wait":30}'))
    after = (Tool("serve", '{"name":"serve"}'), Tool("stop", '{"wait":30,"name":"stop"}'))
    (result,) = report_of(
        Exchange(id="r", original=request(tools=before), compressed=request(tools=after))
    ).results
    assert (result.tool_call_id, result.tool) == ("definition:serve", "serve")
    assert verdicts(result) == {"8080": ("lost", "dropped")}


def test_a_failed_compression_is_unmeasured_and_not_untouched():
    report = report_of(exchange(SAME, CUT, failures={"call_0": "timed out"}))
    assert (report.summary.unmeasured, report.summary.untouched, report.summary.changed) == (1, 0, 1)
    assert report.unmeasured[0].reason == "the compressor failed: timed out"


def test_a_removed_image_is_unmeasured():
    shot = Message("tool", "a screenshot", call_id="c", attachments=(Attachment("image/png", 9, "ab"),))
    sides = {"original": Request((shot,)), "compressed": Request((replace(shot, attachments=()),))}
    assert "image" in report_of(Exchange(id="r", **sides)).unmeasured[0].reason


def test_a_result_in_a_damaged_commit_is_unmeasured_and_the_rest_is_judged(tmp_path):
    (file,) = write_recording(tmp_path, exchange(CUT), exchange(CUT, OTHER, id="r2")).iterdir()
    commits = file.read_bytes().split(frames.MAGIC)
    commits[2] = commits[2][:-9] + b"x" * 9
    file.write_bytes(frames.MAGIC.join(commits))
    report = analyze(tmp_path).report
    assert [fact.text for result in report.results for fact in result.facts] == ["913"]
    assert ["damaged" in entry.reason for entry in report.unmeasured] == [True]
    assert [gap.kind for gap in report.gaps] == ["damaged"]


def test_a_pointer_holds_only_while_its_target_is_shown():
    pointer = (ORIGINAL, "[↑3L same as msg 2: 'port=8080']")
    report = report_of(exchange((ORIGINAL, ORIGINAL), pointer), exchange((ORIGINAL, "[cleared]"), pointer))
    assert [r.tally.lost for r in report.results if r.tool_call_id == "call_1"] == [0, 3]


def test_a_pointer_may_lead_through_another():
    text = "ready\nport=8080\nsize=412"
    middle, last = "ready\n[↑2L same as msg 2: 'port=8080']", "[↑2L same as msg 4: 'ready']"
    report = report_of(exchange((text, text), (text, middle), (text, last)))
    assert report.by_reason == {"referenced": 4}


def test_a_transform_is_charged_only_with_what_it_touched():
    def charged(*pairs, **fields):
        report = report_of(exchange(*pairs, **fields))
        return {name: dimensions["numerics"].total for name, dimensions in report.by_transform.items()}

    labels = ("router:log:0.07", "router:protected:user_message", "cache_mode:cold_start_full")
    assert charged(CUT, SAME, transforms=labels) == {"router:log": 3}
    assert charged(CUT, OTHER, result_transforms={"call_0": "a", "call_1": "b"}) == {"a": 3, "b": 2}
    guessed = charged(CUT, OTHER, transforms=("first", "second"))
    assert sum(guessed.values()) == 5
    assert all(name.endswith(" (inferred)") for name in guessed)


def test_each_result_is_bucketed_by_its_own_ratio():
    report = report_of(
        exchange(("size=71 " + "word " * 200, "size=71"), ("a=1 b=2", "a = 1, b = 2, and so on"))
    )
    totals = [dimensions["numerics"].total for dimensions in report.by_ratio_bucket.values()]
    assert totals == [1, 0, 0, 0, 2]


@pytest.mark.parametrize(("facts", "listed"), [("none", 0), ("lost", 2), ("all", 3)])
def test_the_choice_of_facts_changes_the_list_and_not_the_counts(facts, listed):
    analysis = analyze_records([exchange(CUT)], facts=facts)
    (result,) = analysis.report.results
    assert (len(result.facts), result.tally.total) == (listed, 3)
    assert (len(analysis.facts(result.id)), analysis.texts(result.id)) == (3, CUT)


def test_the_json_keeps_the_keys_of_headrooms_report(tmp_path):
    line = headroom_line(CUT, tokens_before=200, tokens_after=50, transforms_applied=["router:log:0.25"])
    (tmp_path / "events.jsonl").write_text(f"{line}broken\n")
    report = json.loads(to_json(analyze(tmp_path).report))
    numerics = {"total": 3, "retained": 1, "recoverable": 0, "lost": 2}
    assert (report["schema"], report["skipped_lines"]) == (1, 1)
    assert report["aggregate"]["numerics"] == report["by_transform"]["router:log"]["numerics"] == numerics
    assert report["events"][0].items() >= {"request_id": "r1", "ratio": 0.25}.items()
    assert report["events"][0]["dimensions"] == report["aggregate"]
    assert report["results"][0]["facts"][0]["spans"] == [[18, 22]]


def test_lone_surrogates_reach_the_json_report(tmp_path):
    write_recording(tmp_path, exchange(("Error: bad name \udc80\nok=1", "ok=1"), tool="t\ud800"))
    for _ in ("judged", "from the cache"):
        (result,) = json.loads(to_json(analyze(tmp_path).report))["results"]
        assert (result["tool"], result["dimensions"]["errors"]["lost"]) == ("t\ud800", 1)


def test_stray_files_are_remarked_on_and_leave_the_report_alone(tmp_path):
    before = analyze(write_recording(tmp_path, exchange(CUT))).report
    (tmp_path / "notes.txt").write_text("to do")
    analysis = analyze(tmp_path)
    assert analysis.report == before
    assert [gap.where for gap in analysis.remarks] == [str(tmp_path / "notes.txt")]


@pytest.mark.parametrize(
    ("select", "tools"),
    [
        (Selection(since=20), ["grep"]),
        (Selection(until=20), ["bash"]),
        (Selection(sessions=("tue",)), ["grep"]),
        (Selection(models=("small",)), ["bash"]),
        (Selection(tools=("grep",)), ["grep"]),
    ],
)
def test_filters(tmp_path, select, tools):
    first = exchange(CUT, tool="bash", time=10, session="monday", model="small")
    write_recording(tmp_path, first, exchange(OTHER, tool="grep", time=20, session="tuesday", model="large"))
    assert [result.tool for result in analyze(tmp_path, select=select).report.results] == tools


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (exchange(SAME), "changed none of the 1 tool result"),
        (exchange(), "held no tool result"),
        (exchange(SAME, failures={"call_0": "crashed"}), "unmeasured.*crashed"),
        (replace(exchange(CUT), compressed=None), "headroom-probes replay '.*my recording' --compressor"),
        (replace(exchange(CUT), original=None), "Only the provider's side of 1 request"),
        (Gap("dropped", "the queue was full"), "No request was found"),
    ],
)
def test_nothing_measured_says_what_to_check(tmp_path, record, advice):
    with pytest.raises(NothingMeasured, match=advice):
        analyze(write_recording(tmp_path / "my recording", record)).require_measured()


def test_one_sided_requests_are_counted_beside_the_rest():
    lone = replace(exchange(OTHER), compressed=None, note="answered from a cache")
    (gap,) = report_of(exchange(CUT), lone, replace(lone, id="r2")).gaps
    assert (gap.kind, gap.count) == ("unpaired", 2)
    assert "answered from a cache" in gap.reason


def test_two_texts_are_judged_in_one_call():
    marker = (
        f"[3 lines compressed to 1. Retrieve more: hash={hashlib.md5(ORIGINAL.encode()).hexdigest()[:24]}]"
    )
    assert diff(*CUT).tally == Tally(total=3, retained=1, lost=2)
    assert diff(ORIGINAL, f"port=8080\n{marker}").tally == Tally(total=3, retained=1, recoverable=2)


def test_a_share_short_of_all_never_prints_as_all():
    shares = [percent(part, 100_000) for part in (0, 1, 12_340, 99_999, 100_000)]
    assert (shares, percent(0, 0)) == (["0%", "<0.1%", "12.3%", "99.9%", "100%"], "-")


@pytest.mark.parametrize(
    ("label", "plain"),
    [
        ("router:log:0.07", "router:log"),
        ("read_lifecycle:stale:/srv/app/main.py", "read_lifecycle:stale"),
        ("read_lifecycle:stale:C:\\app\\main.py", "read_lifecycle:stale"),
        ("read_lifecycle:superseded:main.py", "read_lifecycle:superseded"),
        ("router:tool_result:smart_crusher", "router:tool_result:smart_crusher"),
    ],
)
def test_a_label_loses_what_would_make_it_unique(label, plain):
    assert plain_labels([label]) == [plain]


def test_a_pointer_to_itself_shows_nothing():
    pointer = (ORIGINAL, "[↑3L same as msg 2: 'port=8080']")
    assert report_of(exchange(pointer, pointer)).by_reason == {"dropped": 6}
