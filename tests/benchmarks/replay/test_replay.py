import msgspec
import pytest

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.replay.turns import MOST_TIMEOUTS, replay, write_recording
from headroom_probes.compressors import Compressed, load_router
from headroom_probes.compressors.protocol import CompressorTimeout
from headroom_probes.records.model import Exchange, Gap, Lookup, Reply, ToolCall
from tests.builders import analyze_records, request

PATH = "/srv/app/modules/part_150/handler.py"
LISTING = "\n".join(f"/srv/app/modules/part_{n}/handler.py" for n in range(300))
USE = Reply(calls=(ToolCall("use", "read", f'{{"path": "{PATH}"}}'),))


def conversation(*results, reply=USE, session="s"):
    """A turn after each result. The last one has the reply."""
    return [
        Exchange(
            id=f"{session}{count}",
            original=request(*results[:count]),
            compressed=None,
            mode="capture",
            session=session,
            reply=reply if count == len(results) else Reply("Next."),
        )
        for count in range(1, len(results) + 1)
    ]


def report_on(records, compressor):
    router = load_router(compressor) if isinstance(compressor, str) else compressor
    return analyze_records(replay(records, router), jobs=1).report


class Watching:
    name = "watching"

    def __init__(self, error=None):
        self.requests, self.error = [], error

    def compress(self, request, *, model=""):
        self.requests.append(request)
        if self.error:
            raise self.error
        return Compressed(request)


def test_a_compressor_never_sees_the_future():
    watcher = Watching()
    list(replay(conversation("one", "two", "three"), watcher))
    assert watcher.requests == [request("one"), request("one", "two"), request("one", "two", "three")]


@pytest.mark.parametrize(
    ("compressor", "later", "verdict"),
    [
        ("truncate", 0, "lost"),
        ("reference", 0, "recoverable"),
        ("mask:2", 1, "retained"),
        ("mask:2", 2, "lost"),
    ],
)
def test_a_needed_fact_is_judged_at_the_turn_that_used_it(compressor, later, verdict):
    (fact,) = report_on(conversation(LISTING, *["ok"] * later), compressor).needed_facts
    assert (fact.text, fact.verdict, fact.used_by) == (PATH, verdict, "read")


def test_needed_facts_are_not_taken_from_an_agent_that_saw_compressed_results():
    (turn,) = conversation(LISTING)
    live = msgspec.structs.replace(turn, mode="live", compressed=request(PATH))
    assert report_on([live], "truncate").needed_turns == 0


def test_markers_are_tried_once_and_another_compressors_lookups_are_left_behind():
    records = list(replay([Lookup("stale", "old"), *conversation(LISTING, "ok")], load_router("reference")))
    assert [record.text for record in records if isinstance(record, Lookup)] == [LISTING]


def test_a_compressor_that_raises_leaves_results_unmeasured():
    report = report_on(conversation(LISTING), Watching(RuntimeError("boom")))
    assert (report.summary.unmeasured, report.summary.untouched, report.needed.total) == (1, 0, 0)
    assert "RuntimeError: boom" in report.unmeasured[0].reason


def test_a_compressor_that_keeps_hanging_is_given_up_for_that_conversation_alone():
    watcher = Watching(CompressorTimeout(1))
    report = report_on([*conversation(*"abcdef"), *conversation("g", session="t")], watcher)
    assert len(watcher.requests) == MOST_TIMEOUTS + 1
    assert (
        report.summary.untouched == 0 and len({(u.session, u.tool_call_id) for u in report.unmeasured}) == 7
    )


def test_what_the_source_lacks_is_still_counted():
    one_sided = Exchange(id="x", original=None, compressed=request("a"))
    report = report_on([Gap("malformed", "bad line", 2), one_sided, *conversation(LISTING)], "truncate")
    assert {gap.kind: gap.count for gap in report.gaps} == {"malformed": 2, "unpaired": 1}


def test_a_replay_that_is_stopped_keeps_its_turns_and_says_so(tmp_path):
    def stopped():
        yield from replay(conversation(LISTING), load_router("truncate"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_recording(stopped(), tmp_path)
    report = analyze(tmp_path, jobs=1).report
    assert report.summary.changed == 1 and [gap.kind for gap in report.gaps] == ["dropped"]


def test_a_copy_and_a_fork_add_only_their_own_turns():
    def timed(session, *results):
        return [
            msgspec.structs.replace(turn, id=f"{number}{results[number][:4]}", time=number + 1.0)
            for number, turn in enumerate(conversation(*results, reply=Reply("Next."), session=session))
        ]

    parent, fork = timed("parent", LISTING, "one"), timed("fork", LISTING, "two")
    report = report_on(parent + parent + fork, "truncate")
    assert (report.traffic.requests, report.summary.changed, list(report.by_session)) == (3, 1, ["parent"])


def test_two_runs_of_one_task_are_both_replayed():
    runs = [msgspec.structs.replace(conversation(LISTING, session=name)[0], id="1") for name in "ab"]
    assert report_on(runs, "truncate").summary.changed == 2


@pytest.mark.parametrize(
    "remarks",
    [
        {"failures": None},
        {"transforms": "crush"},
        {"failures": {"other": "no model"}},
        {"failures": {"": "no"}},
    ],
)
def test_an_answer_with_remarks_that_do_not_fit_is_unmeasured(remarks):
    odd = Watching()
    odd.compress = lambda request, model: Compressed(request, **remarks)
    summary = report_on(conversation(LISTING), odd).summary
    assert (summary.unmeasured, summary.untouched) == (1, 0)


def test_a_result_that_fails_for_two_reasons_is_unmeasured_once():
    results = [f"result {number}" for number in range(MOST_TIMEOUTS + 2)]
    report = report_on(conversation(*results), Watching(CompressorTimeout(1)))
    assert report.summary.unmeasured == len(results)


def test_a_replay_still_names_the_client():
    source = msgspec.structs.replace(conversation("one")[0], client="codex", client_version="0.177.3")
    (replayed,) = replay([source], Watching())
    assert (replayed.client, replayed.client_version) == ("codex", "0.177.3")
