import hashlib
import json

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.benchmarks.tiers.offline.needles import needle_cases
from headroom_probes.benchmarks.tiers.offline.planted import planted_cases
from headroom_probes.benchmarks.tiers.offline.runner import (
    CompressionOnlyRunner,
    info_retention,
    needle_retention,
)
from headroom_probes.benchmarks.tiers.offline.survival import enclosing_fact
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.settings import Settings
from headroom_probes.compressors import Compressed
from headroom_probes.records.errors import ProbesError

ROWS = [{"host": f"web-{i}", "latency": 100 + i, "state": "up"} for i in range(20)]
ROWS[7] = {"host": "web-7", "latency": 9041, "state": "draining"}
ROWS[12] = {"host": "web-12", "latency": 112, "state": "down", "error": "disk quota exceeded"}
CASE = {"id": "hosts", "content": json.dumps(ROWS), "needles": ["9041", "draining", "disk quota exceeded"]}


class Scripted:
    """Shows `show(text)`. With `store`, it adds a marker, behind which stands `store(text)`."""

    name = "scripted"

    def __init__(self, show, store=None):
        self.show, self.store = show, store
        self.originals, self.asked = {}, []

    def compress(self, request, *, model=""):
        text = request.messages[-1].text
        shown = self.show(text)
        if self.store:
            handle = hashlib.sha256(text.encode()).hexdigest()[:16]
            self.originals[handle] = text
            shown += f"\n[probes: shortened from 9999 characters. Call probes_retrieve with handle={handle}]"
        return Compressed(request.with_results({len(request.messages) - 1: shown}))

    def expand(self, handle):
        self.asked.append(handle)
        return self.store(self.originals[handle])


def rows(*indexes):
    return lambda text: json.dumps([ROWS[index] for index in indexes])


def evaluate(compressor, *cases):
    return CompressionOnlyRunner(compressor).evaluate_ccr_lossless(cases or [CASE])


def in_a_run(benchmark, compressor, n, folder):
    with BenchmarkRun(Settings(compressor=compressor, recording=folder)) as run:
        return benchmark(run, n)


def test_the_documented_interface():
    runner = CompressionOnlyRunner()
    result = runner.evaluate_ccr_lossless(runner.generate_ccr_test_cases(n=7))
    assert (result.passed, result.passed_cases, result.total_cases, result.errors) == (True, 7, 7, [])
    assert result.retrievals == 7


def test_the_arrays_are_varied_seeded_and_hold_each_needle_once():
    cases = needle_cases(50)
    arrays = [value["results"] if isinstance(value := json.loads(c.content), dict) else value for c in cases]
    assert (
        len(
            {
                (c.tool, len(a), c.content.count("\n") > 0, '": ' in c.content)
                for c, a in zip(cases, arrays, strict=True)
            }
        )
        == 50
    )
    assert cases[:3] == needle_cases(3) != needle_cases(3, seed=1)
    for case in cases + planted_cases(30):
        assert len(case.needles) >= 3
        assert [case.content.count(needle) for needle in case.needles] == [1] * len(case.needles)
        assert not any(needle in case.query for needle in case.needles)


def test_every_fact_of_info_retention_is_one_that_the_analyzer_judges():
    for case in planted_cases(12):
        judgement = judge(case.content, "")
        assert [
            needle for needle in case.needles if not enclosing_fact(needle, case.content, judgement)
        ] == []


@pytest.mark.parametrize("benchmark", [needle_retention, info_retention])
@pytest.mark.parametrize(
    ("compressor", "verdict"),
    [("reference", "pass"), ("truncate:500", "fail"), ("passthrough", "not_exercised")],
)
def test_only_a_compressor_that_saves_and_keeps_passes(benchmark, compressor, verdict, tmp_path):
    assert in_a_run(benchmark, compressor, 6, tmp_path).verdict == verdict


def test_the_round_trip_really_retrieves():
    compressor = Scripted(rows(0, 12), store=lambda text: text)
    result = evaluate(compressor)
    assert compressor.asked == list(compressor.originals)
    assert result.reason == "all 3 planted facts survive: 1 in view, 2 by retrieval"


@pytest.mark.parametrize(
    "store",
    [lambda text: json.dumps(ROWS, indent=1), rows(*range(1, 20))],
    ids=["respaced", "the other rows"],
)
def test_a_store_may_give_the_same_rows_another_way(store):
    assert evaluate(Scripted(rows(0), store)).passed


@pytest.mark.parametrize(
    ("store", "problem"),
    [
        (lambda text: None, "found nothing"),
        (lambda text: text.replace("103", "130"), "something that the original does not hold"),
        (lambda text: "[]", "neither shown nor given back"),
        (lambda text: text[: len(text) // 2], "neither shown nor given back"),
        (rows(*range(19)), "neither shown nor given back"),
    ],
)
def test_a_broken_store_fails_even_with_every_needle_in_view(store, problem):
    result = evaluate(Scripted(rows(7, 12), store))
    assert result.verdict == "fail"
    assert problem in result.errors[-1]


@pytest.mark.parametrize(
    ("show", "needle"),
    [
        (rows(0, 7), "disk quota exceeded"),
        (lambda text: text.replace("9041", "90410"), "9041"),
        (lambda text: text.replace("draining", "up"), "draining"),
        (lambda text: text.replace("9041", "@").replace("103", "9041").replace("@", "103"), "9041"),
    ],
    ids=["dropped", "inside another number", "rare state", "moved to another row"],
)
def test_a_lost_needle_is_named(show, needle):
    result = evaluate(Scripted(show))
    assert not result.passed
    assert [error.startswith(f'hosts: "{needle}" was') for error in result.errors] == [True]


def test_a_wrong_value_in_view_fails_though_the_right_one_can_be_retrieved():
    result = evaluate(Scripted(lambda text: text.replace("9041", "9000"), store=lambda text: text))
    assert '"9041" is shown with another value' in result.errors[0]


@pytest.mark.parametrize(
    ("compressor", "reason"),
    [
        (Scripted(lambda text: 1 / 0), "the compressor failed: ZeroDivisionError"),
        (Scripted(rows(7, 12), store=lambda text: 1 / 0), "its store could not be asked"),
    ],
)
def test_a_crash_is_unmeasured(compressor, reason):
    result = evaluate(compressor)
    assert (result.verdict, result.passed_cases) == ("unmeasured", 0)
    assert reason in result.errors[0]


@pytest.mark.parametrize(
    "cases", [[], [CASE | {"needles": []}], [CASE | {"needles": ["absent"]}], [CASE | {"needles": [""]}]]
)
def test_nothing_to_look_for_is_not_a_pass(cases):
    result = CompressionOnlyRunner(Scripted(rows(7, 12))).evaluate_ccr_lossless(cases)
    assert result.verdict == "unmeasured"
    assert result.errors


def test_a_malformed_case_is_a_clear_error():
    with pytest.raises(ProbesError, match="needs `id`, `content` and a list of `needles`"):
        evaluate("reference", {"id": "x", "text": "[]"})


def test_the_run_is_an_ordinary_recording(cli, tmp_path):
    result = in_a_run(info_retention, "reference", 2, tmp_path)
    report = json.loads(cli("analyze", tmp_path, "--json-output", "--facts", "all").stdout)
    assert [each["session"] for each in report["results"]] == [case.session for case in result.cases]
    assert {fact["reason"] for each in report["results"] for fact in each["facts"]} >= {"verified"}


@pytest.mark.slow
def test_headrooms_tables_and_cell_markers_are_read(tmp_path):
    with BenchmarkRun(Settings(compressor="headroom", recording=tmp_path)) as run:
        needles, planted = needle_retention(run, 14), info_retention(run, 12)
    for result in (needles, planted):
        assert (result.verdict, result.errors) == ("pass", [])
        assert result.tokens_after < result.tokens_before
    assert needles.retrievals
