"""Answers that must not count: hedged, denied or late."""

import asyncio
import json
import threading
import time

import pytest

from headroom_probes.benchmarks import (
    DEFAULT_FIXTURES,
    Answer,
    CompressionCase,
    CompressionFixtures,
    Floor,
    FloorPolicy,
    measure_compression,
)
from headroom_probes.benchmarks.asking.scoring import is_right
from headroom_probes.compressors import load_router
from headroom_probes.records.errors import ProbesError
from tests.provider import provider

CASE = {"id": "c", "kind": "json", "content": '{"port": 8080}', "question": "Port?", "expected": "8080"}


@pytest.fixture
def gate(cli, tmp_path, monkeypatch):
    def run(step, *options):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "cases.json").write_text(json.dumps({"name": "n", "version": "1", "cases": [CASE]}))
        (tmp_path / "floors.toml").write_text('version = "1"\n[floors.json]\naccuracy = 1.0\n')
        with provider(default=step) as mock:
            monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
            files = ("--fixtures", "cases.json", "--floors", "floors.toml")
            return cli("gate", *files, "--model", "gpt-4o-mini", *options)

    return run


@pytest.mark.parametrize("answer, status", [("It is 8080.", 0), ("It is not 8080", 1), ("8080 or 9090", 1)])
def test_a_model_must_commit_to_the_value(gate, answer, status):
    outcome = gate(answer)
    assert outcome.exit_code == status, outcome.output


def test_a_plain_sentence_answers_every_default_case_strictly():
    cases = DEFAULT_FIXTURES.cases
    assert [c.id for c in cases if not is_right(f"It is `{c.expected}`.", c.expected, "strict")] == []


def test_the_command_does_not_wait_for_a_model_that_hangs(gate):
    released, answered = threading.Event(), threading.Event()

    def hang(_):
        released.wait(20)
        answered.set()
        return "8080"

    outcome = gate(hang, "--solver-timeout", 0.2)
    assert not answered.is_set()
    released.set()
    assert outcome.exit_code == 1 and "took more than 0.2 s" in outcome.stdout


def measure(wait, text="8080", **options):
    class Solver:
        async def answer(self, case, content, *, handle):
            await wait()
            return Answer(text)

    fixtures = CompressionFixtures("n", "1", [CompressionCase(**CASE)])
    floors = FloorPolicy("1", [Floor("json", accuracy=1.0)])
    run = measure_compression(fixtures, load_router("passthrough"), Solver(), floors=floors, **options)
    return asyncio.run(run).cases[0]


async def blocks():
    time.sleep(0.1)


@pytest.mark.parametrize("wait", [lambda: asyncio.sleep(20), blocks], ids=["waits", "blocks"])
def test_a_late_answer_is_unmeasured(wait):
    assert measure(wait, solver_timeout=0.05).outcome == "unmeasured"


def test_containment_stays_the_default_and_a_level_can_be_named():
    assert measure(blocks, "8080 or 9090").outcome == "kept"
    assert measure(blocks, "8080 or 9090", scorer="strict").outcome == "lost"
    with pytest.raises(ProbesError, match="contains, states, strict"):
        measure(blocks, scorer="exact")
