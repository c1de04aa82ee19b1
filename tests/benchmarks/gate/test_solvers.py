import asyncio
import json
from types import SimpleNamespace

import pytest

from headroom_probes.benchmarks import CompressionCase, ModelSolver, ReadingSolver
from headroom_probes.compressors import load_router
from headroom_probes.records.model import Reply, ToolCall
from tests.benchmarks.gate.test_rules import DETAIL, PLAIN, gate
from tests.compressors.samples import ROWS
from tests.provider import provider


def read(question, content, handle="", store=None):
    # The case has nothing but a question, so a look at `expected` or `needs_detail` would raise.
    solver = ReadingSolver(SimpleNamespace(expand=(store or {}).get))
    return asyncio.run(solver.answer(SimpleNamespace(question=question), content, handle=handle))


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        ('[{"id": 3, "qty": 17}, {"id": 17, "qty": 420}]', "What is the qty of id 17?", "qty: 420"),
        ('{"id": 3, "qty": 17}\n{"id": 17, "qty": 420}', "qty of order 17?", "id: 17; qty: 420"),
        ('[{"id": "a1", "ms": 7.50}, {"id": "b\n... 9 omitted ...\n2}]', "ms of a1?", "ms: 7.50"),
        ('{"eu": {"db": {"port": 5432}}, "us": {"db": {"port": 6543}}}', "us db port?", "us.db.port: 6543"),
        ('"[3]{id:int,qty:int}\\n3,17\\n17,420\\n9,1\\n"', "What is the qty of id 17?", "qty: 420"),
        ("«rows=3 cols=id,qty«\n3\t17\n17\t420\n9\t1", "What is the qty of id 17?", "qty: 420"),
        ("Stock\nid;qty\n3;17\n17;420\n9;1", "What is the qty of id 17?", "qty: 420"),
        ("| name | age |\n|---|---|\n| Ana | 31 |\n| Bo | 45 |", "What is Bo's age?", "age: 45"),
        ("def a():\n    limit = 5\n\ndef go():\n    limit = 9\n    f(limit)", "limit in go?", "limit = 9"),
        ("[cache]\nsize = 10\n[queue]\nsize = 99", "What is the queue size?", "size = 99"),
        (
            "The first train leaves the station at dawn. The last ferry\nsails from the pier at 23:10.",
            "When does the ferry sail?",
            "The last ferry sails from the pier at 23:10.",
        ),
        ("本社は東京にあります。工場は大阪にあります。", "工場はどこ", "工場は大阪にあります。"),
        ("nothing of use", "Where is the key?", ""),
        ("", "Where is the key?", ""),
    ],
)
def test_the_reader_quotes_one_passage_and_not_the_content(content, question, answer):
    assert read(question, content).text == answer


def test_the_reader_retrieves_only_what_is_not_in_view():
    view, store = '[{"name": "item-0", "ms": 5000}]', {"h": ROWS}
    first, middle = (read(f"What is the ms of item-{n}?", view, "h", store) for n in (0, 150))
    assert (first.text, first.expanded) == ("ms: 5000", ())
    assert (middle.text, middle.expanded) == ("ms: 10550", ("h",))


def test_the_reader_follows_the_marker_in_the_cell_that_it_needs():
    one, two = "a" * 12, "b" * 12
    view = json.dumps({"out": f"<<ccr:{one},string,2KB>>", "err": f"<<ccr:{two},string,2KB>>"})
    answer = read("Which disk is full?", view, one, {one: "all fine", two: "sdb is a full disk"})
    assert answer.text == "sdb is a full disk" and answer.expanded == (one, two)


def test_a_value_in_the_wrong_column_is_wrong():
    case = CompressionCase("c", "tabular", "id,qty,ms\na,11,22\nb,33,44\nc,55,66", "qty of b?", "33")
    report = gate([case], ReadingSolver(None), router="cmd:sed s/qty,ms/ms,qty/")
    assert report.cases[0].correct_whole and report.cases[0].outcome == "lost"


def agent(received):
    """Answers if the value is in the last result, and else retrieves."""
    request = received.request
    if "10550" in (last := request.messages[-1].text):
        return "It is 10550."
    handle = last.rpartition("handle=")[2].rstrip("]")
    return Reply(calls=(ToolCall("r1", request.tools[-1].name, json.dumps({"handle": handle})),))


@pytest.fixture
def ask(monkeypatch, tmp_path):
    def run(case, step, model="gpt-4o-mini"):
        with provider(default=step) as mock:
            monkeypatch.chdir(tmp_path)
            for name, url in (("OPENAI", f"{mock.url}/v1"), ("ANTHROPIC", mock.url)):
                monkeypatch.setenv(f"{name}_BASE_URL", url)
                monkeypatch.setenv(f"{name}_API_KEY", "key")
            router = load_router("reference")
            return gate([case], ModelSolver(router, model), router=router).cases[0], mock.received

    return run


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-haiku-4-5"])
def test_a_model_retrieves_through_the_tool_that_the_marker_names(ask, model):
    result, (whole, short, _) = ask(DETAIL, agent, model)
    assert result.outcome == "recovered" and result.correct_whole
    assert [tool.name for tool in whole.request.tools] == ["lookup"]
    assert short.request.tools[-1].name == "probes_retrieve" and b"10550" not in short.data


@pytest.mark.slow
@pytest.mark.parametrize("step", [Reply(status=400), Reply(calls=(ToolCall("again", "lookup"),))])
def test_a_model_that_fails_or_never_answers_is_unmeasured(ask, step):
    assert ask(PLAIN, step)[0].outcome == "unmeasured"
