import html
import re

import pytest


@pytest.mark.parametrize("name", ["report_card.md", "report.html"])
def test_a_legend_speaks_only_of_what_was_measured(bench, tmp_path, name):
    claims = ("net of retrievals", "right answers", "paired difference", "whole interval")
    outcome = bench("suite", "--offline", "-n", 2)
    offline = (tmp_path / "out" / name).read_text()
    assert outcome.first["retrievals"] and not outcome.first["retrieval_tokens"]
    assert "if nothing is retrieved" in offline
    assert [claim for claim in claims if claim in offline] == []
    bench("quick", "-n", 1)
    with_model = (tmp_path / "out" / name).read_text()
    assert "net of retrievals" in with_model and "if nothing is retrieved" not in with_model


@pytest.mark.parametrize("name", ["report_card.md", "report.html"])
def test_the_next_step_comes_first_and_losses_are_quoted(bench, tmp_path, name):
    bench("suite", "--offline", "-n", 1, "--compressor", "truncate:100")
    card = html.unescape((tmp_path / "out" / name).read_text())
    assert card.index("headroom-probes analyze") < card.index("Compressor")
    assert re.search(r'"\d+" was dropped', card)
