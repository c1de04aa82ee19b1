"""Each rule of the gate, with a solver that does as it is told."""

import asyncio
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import msgspec
import pytest

from headroom_probes.analyzer.model.config import Config
from headroom_probes.benchmarks import (
    DEFAULT_FIXTURES,
    DEFAULT_FLOORS,
    Answer,
    CompressionCase,
    CompressionFixtures,
    EvalIncompleteError,
    Floor,
    FloorPolicy,
    ReadingSolver,
    measure_compression,
)
from headroom_probes.benchmarks.gate.cases import contains
from headroom_probes.compressors import Compressed, load_router
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.markers.definitions import MarkerStyle
from headroom_probes.records.text.kinds import content_kind
from headroom_probes.records.text.tokens import estimate_tokens
from tests.builders import analyze_records
from tests.compressors.samples import ROWS, TABLE

PLAIN = CompressionCase("plain", "json", ROWS, "What is the ms of item-0?", "5000", False)
DETAIL = CompressionCase("detail", "json", ROWS, "What is the ms of item-150?", "10550", True)
ROW = CompressionCase("row", "tabular", TABLE, "How many units of SKU-0?", "4000", False)


class Told:
    """Its `reply(case, handle)` answers from the compressed content. From the whole it is right."""

    def __init__(self, reply=lambda case, handle: Answer(case.expected)):
        self.reply, self.asked = reply, []

    async def answer(self, case, content, *, handle):
        self.asked.append((content, handle))
        return Answer(case.expected) if content == case.content else self.reply(case, handle)


def retrieves(case, handle):
    return Answer(case.expected, (handle,))


def gate(cases, solver, *floors, router="reference", **options):
    floors = floors or [Floor(kind, 1.0, 0.4) for kind in {case.kind for case in cases}]
    router = load_router(router) if isinstance(router, str) else router
    fixtures, policy = CompressionFixtures("test", "1", cases), FloorPolicy("1", floors)
    return asyncio.run(measure_compression(fixtures, router, solver, floors=policy, **options))


@pytest.mark.parametrize(
    ("case", "reply", "outcome"),
    [
        (PLAIN, lambda case, handle: Answer("It is 5000."), "kept"),
        (PLAIN, retrieves, "recovered"),
        (DETAIL, retrieves, "recovered"),
        (PLAIN, lambda case, handle: Answer("It is 4."), "lost"),
        (DETAIL, lambda case, handle: Answer("It is 4.", (handle,)), "lost"),
        (DETAIL, lambda case, handle: Answer(case.expected), "lost"),
        (DETAIL, lambda case, handle: Answer(case.expected, ("0" * 16,)), "lost"),
        (PLAIN, lambda case, handle: 1 / 0, "unmeasured"),
        (PLAIN, lambda case, handle: case.expected, "unmeasured"),
        (DETAIL, lambda case, handle: Answer(case.expected, handle), "unmeasured"),
    ],
)
def test_outcomes(case, reply, outcome):
    report = gate([case], Told(reply))
    assert report.cases[0].outcome == outcome
    assert report.exit_code == (outcome in ("lost", "unmeasured"))


def test_a_handle_that_leads_nowhere_recovers_nothing():
    router = load_router("reference")
    router.expand = lambda handle: None
    (result,) = gate([DETAIL], Told(retrieves), router=router).cases
    assert result.outcome == "lost" and "led nowhere" in result.reason


def test_another_cases_handle_is_no_retrieval():
    handles = []

    def first_handle(case, handle):
        handles.append(handle)
        return Answer(case.expected, (handles[0],))

    assert [case.outcome for case in gate([ROW, DETAIL], Told(first_handle)).cases] == ["recovered", "lost"]


def test_each_case_is_also_answered_from_the_whole_content():
    solver = Told(lambda case, handle: Answer("no idea"))
    (result,) = gate([PLAIN], solver).cases
    (whole, no_handle), (short, handle) = solver.asked
    assert (whole, no_handle) == (ROWS, "") and handle and handle in short
    assert result.correct_whole is True and result.outcome == "lost"


def test_a_case_that_is_wrong_from_the_whole_content_is_told_apart():
    router = load_router("reference")
    report = gate([msgspec.structs.replace(PLAIN, expected="77777")], ReadingSolver(router), router=router)
    assert report.cases[0].correct_whole is False and "from the whole content too" in report.table()


def test_one_failing_kind_fails_the_report_and_is_named_with_its_cases():
    others = [msgspec.structs.replace(PLAIN, id=f"plain-{n}") for n in range(9)]
    solver = Told(lambda case, handle: Answer("" if case is ROW else case.expected))
    report = gate([*others, ROW], solver, Floor("json", 0.5, 0.4), Floor("tabular", 0.5, 0.4))
    assert report.failing() == {"tabular": ["row"]} and report.exit_code == 1
    assert report.kinds["json"].passed and report.table().endswith("FAIL: tabular.")


def test_each_kind_has_its_own_floor():
    report = gate([PLAIN, ROW], Told(), Floor("json", 1, 0.99), Floor("tabular", 1, 0.1))
    assert report.failing() == {"json": ["plain"]}


@pytest.mark.parametrize(("floor", "code"), [(0.5, 0), (0.501, 1)])
def test_a_floor_is_met_exactly(floor, code):
    assert gate([PLAIN, DETAIL], Told(), Floor("json", floor, 0)).exit_code == code


@pytest.mark.parametrize("floor", [Floor("json", 0, 0), Floor("tabular", 0, 0)])
def test_an_unmeasured_case_fails_its_kind_whatever_the_floor(floor):
    solver = Told(lambda case, handle: 1 / 0 if case is PLAIN else Answer(case.expected))
    report = gate([PLAIN, ROW], solver, floor)
    assert report.failing() == {"json": ["plain"]} and "ZeroDivisionError" in report.table()


def test_a_kind_with_no_floor_is_named():
    assert gate([PLAIN, ROW], Told(), Floor("json", 1, 0.4)).table().endswith("there is none for tabular.")


@pytest.mark.parametrize("kind", ["JSON", " json ", "jsno"])
def test_a_case_cannot_escape_its_floor_by_a_misspelt_kind(kind):
    with pytest.raises(ProbesError, match="Write 'json'"):
        gate([PLAIN, msgspec.structs.replace(DETAIL, kind=kind)], Told(), Floor("json", 1, 0.4))


def test_a_floor_for_all_covers_the_kinds_together():
    assert gate([DETAIL, ROW], Told(), Floor("all", 0.6)).failing() == {"all": ["detail"]}


def test_a_compressor_that_fails_is_unmeasured_and_no_pass_through():
    report = gate([PLAIN], Told(), Floor("json", 0, 0), router="cmd:exit 3")
    assert report.cases[0].outcome == "unmeasured" and report.pass_through == 0 and report.exit_code == 1


def test_the_savings_floor_catches_a_pass_through():
    report = gate([PLAIN], Told(), router="passthrough")
    kind = report.kinds["json"]
    assert (kind.accuracy, kind.savings, kind.pass_through, report.pass_through) == (1, 0, 1, 1)
    assert report.failing() == {"json": ["plain"]}


def test_a_floor_for_a_kind_with_no_case_raises():
    with pytest.raises(EvalIncompleteError, match="'prose'"):
        gate([PLAIN], Told(), Floor("json", 1, 0), Floor("prose", 1, 0))


@pytest.mark.parametrize(("cases", "floors"), [([], [Floor("all", 1)]), ([PLAIN], [])])
def test_no_cases_or_no_floors_is_no_pass(cases, floors):
    fixtures, policy = CompressionFixtures("x", "1", cases), FloorPolicy("1", floors)
    with pytest.raises(EvalIncompleteError):
        asyncio.run(measure_compression(fixtures, load_router(), Told(), floors=policy))


def test_a_floor_that_the_gate_cannot_measure_is_an_error():
    with pytest.raises(ProbesError, match="analyze --floors"):
        gate([PLAIN], Told(), Floor("json", errors=1))


def test_the_tokens_of_an_expansion_are_counted_and_can_have_a_floor():
    report = gate([PLAIN, DETAIL], Told(retrieves), Floor("json", 1, 0.4, net_savings=0))
    assert [case.tokens_expanded for case in report.cases] == [estimate_tokens(ROWS)] * 2
    assert report.kinds["json"].net_savings == pytest.approx(report.kinds["json"].savings - 1)
    assert report.exit_code == 1


def test_the_budget_is_an_argument():
    savings = [gate([ROW], Told(), budget_fraction=share).kinds["tabular"].savings for share in (0.2, 0.6)]
    assert savings == pytest.approx([0.8, 0.4], abs=0.05)
    with pytest.raises(ProbesError, match="share to keep"):
        gate([ROW], Told(), budget_fraction=25)


def test_a_budget_that_cannot_be_set_is_said():
    assert "takes no budget" in gate([ROW], Told(), router="mask", budget_fraction=0.5).table()


async def never(case, text):
    return False


@pytest.mark.parametrize(
    ("scorer", "outcome"),
    [
        (lambda case, text: text == "five thousand", "kept"),
        (never, "lost"),
        (lambda case, text: 0.1, "unmeasured"),
        (lambda case, text: 1 / 0, "unmeasured"),
    ],
)
def test_a_user_may_pass_a_scorer(scorer, outcome):
    solver = Told(lambda case, handle: Answer("five thousand"))
    assert gate([PLAIN], solver, scorer=scorer).cases[0].outcome == outcome


@pytest.mark.parametrize(
    ("expected", "answer", "is_right"),
    [
        ("Card Declined", "the card\n declined.", True),
        ("412", "It took 412ms.", True),
        ("7.5", "7.50 euros", True),
        ("1200", "1,200 rows", True),
        ("4821", "ORD-4821", True),
        ("東京", "本社は東京です", True),
        ("80", "port=8080", False),
        ("80", "80.5", False),
        ("5", "0.5", False),
        ("7.5", "7.501", False),
        ("ab12", "ab12cd", False),
        ("1.2.3", "1.2.3.4", False),
        ("42", "it is -42", False),
        ("420", "1,420", False),
        ("allowed", "disallowed", False),
    ],
)
def test_containment_is_of_whole_words_and_numbers(expected, answer, is_right):
    assert contains(msgspec.structs.replace(PLAIN, expected=expected), answer) is is_right


def test_a_compressor_with_its_own_marker_is_followed():
    class Vault:
        name = "vault"

        def compress(self, request, *, model=""):
            return Compressed(request.with_results({2: "<vault k1>"}))

        def expand(self, handle):
            return {"k1": ROWS}.get(handle)

    style = MarkerStyle("vault", r"<vault (?P<handle>\w+)>", way="tool", tools=("open_vault",))
    report = gate([DETAIL], ReadingSolver(Vault()), router=Vault(), config=Config(markers=(style,)))
    assert report.cases[0].outcome == "recovered"


def test_the_run_is_a_recording_with_its_retrievals():
    solver = Told(lambda case, handle: Answer(case.expected, (handle,) if case.needs_detail else ()))
    report = analyze_records(gate([DETAIL, ROW], solver).records, jobs=1).report
    assert [result.session for result in report.results] == ["detail", "row"]
    assert report.traffic.retrievals == 1 and report.by_reason["verified"] and not report.summary.tally.lost


def test_users_text_stays_text_in_every_output():
    kind, id = "a|b <i>\x1b[31m", "@team `x` sk-ant-api03-" + "Ab1" * 20
    report = gate([msgspec.structs.replace(DETAIL, id=id, kind=kind)], Told())
    assert "\x1b" not in report.table() + report.markdown()
    assert "| `a\\|b <i>\\x1b[31m` |" in report.markdown() and "Ab1Ab1" not in report.markdown()
    assert ElementTree.fromstring(report.junit()).get("failures") == "1"


@pytest.mark.parametrize("change", [{"expected": " "}, {"needs_detail": "no"}, {"kind": "all"}])
def test_a_case_that_could_not_fail_or_is_unclear_is_refused(change):
    with pytest.raises(ProbesError):
        CompressionCase(**msgspec.structs.asdict(PLAIN) | change)


def test_the_default_fixtures_cover_five_kinds():
    cases = DEFAULT_FIXTURES.cases
    counts = Counter(case.kind for case in cases)
    assert set(counts) == {"json", "tabular", "code", "prose", "unknown"} and min(counts.values()) >= 8
    assert {case.kind for case in cases if case.needs_detail} == set(counts)
    assert {floor.kind for floor in DEFAULT_FLOORS.floors if floor.accuracy and floor.savings} == set(counts)
    assert all(content_kind(c.content) == c.kind and contains(c, c.content) for c in cases)
    assert not any(contains(case, case.question) for case in cases)


def test_the_default_fixtures_change_only_with_their_version():
    code = (
        "import hashlib, msgspec; from headroom_probes.benchmarks import DEFAULT_FIXTURES as f;"
        "print(f.version, hashlib.sha256(msgspec.json.encode(f)).hexdigest()[:12])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "a72ba9eada54"]


def test_reference_earns_its_pass_on_the_defaults():
    def run(router):
        return asyncio.run(measure_compression(DEFAULT_FIXTURES, router, ReadingSolver(router)))

    report = run(load_router("reference"))
    assert report.exit_code == 0 and all(case.correct_whole for case in report.cases)
    assert all(kind.count("kept") and kind.count("recovered") for kind in report.kinds.values())

    forgetful = load_router("reference")
    forgetful.expand = lambda handle: "something else"
    lost = {id for ids in run(forgetful).failing().values() for id in ids}
    assert lost >= {case.id for case in DEFAULT_FIXTURES.cases if case.needs_detail}


def measured(fixtures, floors, solver=None):
    return asyncio.run(measure_compression(fixtures, load_router(), solver or Told(), floors=floors))


@pytest.mark.parametrize("hold", [list, iter, lambda items: {item.kind: item for item in items}.values()])
def test_cases_and_floors_may_come_in_any_iterable(hold):
    floors = FloorPolicy(1, hold([Floor("json", 1.0, 0.3)]))
    report = measured(CompressionFixtures("mine", 1, hold([DETAIL])), floors)
    assert report.failing() == {"json": ["detail"]} and "version 1" in report.table()


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (lambda: measured([PLAIN], DEFAULT_FLOORS), "as CompressionFixtures"),
        (lambda: measured(DEFAULT_FIXTURES, [Floor("json", 1.0)]), "as FloorPolicy"),
        (lambda: FloorPolicy("1", {"json": 1.0}), "must be a Floor"),
        (lambda: CompressionFixtures("mine", "1", [{"id": "a"}]), "must be a CompressionCase"),
    ],
)
def test_cases_or_floors_of_the_wrong_type_get_a_clear_error(wrong, said):
    with pytest.raises(ProbesError, match=said):
        wrong()


def test_handles_that_are_not_text_leave_a_case_unmeasured():
    solver = Told(lambda case, handle: Answer(case.expected, [[handle]]))
    report = measured(CompressionFixtures("mine", "1", [PLAIN]), FloorPolicy("1", [Floor("json", 0)]), solver)
    assert (report.cases[0].outcome, report.exit_code) == ("unmeasured", 1)
