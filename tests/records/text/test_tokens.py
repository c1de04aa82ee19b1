import json
import statistics

import pytest

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.text.tokens import estimate_tokens, token_counter
from tests.headroom_proxy import vocabulary_folder


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(vocabulary_folder()))
    return token_counter("o200k")


def test_only_empty_text_is_no_tokens():
    assert estimate_tokens("") == 0
    assert all(estimate_tokens(text) >= 1 for text in (" ", "\n", "\ud800", "é", "\0"))


@pytest.mark.parametrize(("piece", "tokens"), [("😀", 2.45), (" 1", 2.77), ("Word.\n", 2.14)])
def test_a_long_text_costs_the_sum_of_its_pieces(piece, tokens):
    assert estimate_tokens(piece * 100_000) == round(tokens * 100_000)


@pytest.mark.slow
def test_exact_counts_come_from_tiktoken(exact):
    assert exact("hello world") == 2
    assert exact("<|endoftext|>") > 1
    with pytest.raises(ProbesError, match="Unknown tokenizer 'nope'"):
        token_counter("nope")


@pytest.mark.slow
def test_the_estimate_is_within_8_percent_at_the_median_on_the_corpus(shared, exact):
    texts = {file.read_text(errors="replace") for file in shared.glob("corpus/outputs/*/*")}
    for file in shared.glob("corpus/sessions/*/*.json"):
        texts.update(m["content"] for m in json.loads(file.read_text())["messages"] if m["role"] == "tool")
    errors = [abs(estimate_tokens(text) / exact(text) - 1) for text in texts if text]
    deciles = statistics.quantiles(errors, n=10)
    print(f"{len(errors)} texts: {deciles[4]:.1%} off at the median, {deciles[8]:.1%} at the 90th percentile")
    assert statistics.median(errors) < 0.08
