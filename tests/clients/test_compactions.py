"""The compactions that the real clients make, on disk and on the wire."""

import pytest

from headroom_probes.analyzer import analyze
from headroom_probes.records.model import Exchange
from tests.builders import analyze_records
from tests.clients.scenarios import SCENARIOS

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("client", SCENARIOS)]


def test_the_error_that_the_summary_left_out_is_all_that_is_reported(client_run, client):
    (found,) = analyze(client_run(client).transcripts, facts="all").report.compactions
    left_out = [fact.text for fact in found.facts if fact.verdict != "retained"]
    assert (left_out, found.distortions, found.by) == (["error: no rule for café"], [], "client")
    assert found.tokens_after < found.tokens_before


def test_the_summary_is_recognised_as_the_provider_got_it(client_run, client):
    sent = [
        Exchange(id=str(at), original=request, compressed=None, mode="capture", session="s", reply=reply)
        for at, (request, reply) in enumerate(client_run(client).turns)
    ]
    (found,) = analyze_records(sent).report.compactions
    assert (found.unmeasured, found.distortions, found.turn) == ("", [], len(sent) - 1)
