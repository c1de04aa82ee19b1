"""Replay offers a compressor's retrieval tool as the recorder does: from the first turn."""

import pytest

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.compressors.reference import RETRIEVE_TOOL, Reference
from headroom_probes.records.model import Exchange, Message, Request, Tool
from headroom_probes.records.text.tokens import token_counter
from tests.builders import request

RUN = Tool("run", '{"name":"run"}')
OPENING = (Message("user", "Fix it."),)


class Broken(Reference):
    def compress(self, request, *, model=""):
        raise RuntimeError("down")


def replayed(compressor, *requests):
    turns = [Exchange(id=str(n), time=n, original=each, compressed=None) for n, each in enumerate(requests)]
    return [record for record in replay(turns, compressor) if isinstance(record, Exchange)]


@pytest.mark.parametrize("compressor", [Reference, Broken])
@pytest.mark.parametrize("tools", [(RUN,), None])
def test_every_turn_has_the_same_tools(compressor, tools):
    later = Request(request("a long line\n" * 500).messages, tools)
    turns = replayed(compressor(), Request(OPENING, tools), later)
    assert [turn.compressed.tools for turn in turns] == [(*(tools or ()), RETRIEVE_TOOL)] * 2


def test_a_request_that_has_no_tools_gets_none():
    assert replayed(Reference(), Request(OPENING, ()))[0].compressed.tools == ()


def test_the_tool_costs_its_tokens_and_is_no_changed_result(tmp_path):
    write_recording(replayed(Reference(), request("short", tools=(RUN,))), tmp_path)
    report = analyze(tmp_path).report
    assert report.traffic.tokens_saved == -token_counter(None)(RETRIEVE_TOOL.definition)
    assert (report.summary.untouched, list(report.results)) == (1, [])
