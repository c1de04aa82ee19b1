import json

import pytest

from tests.provider import provider


@pytest.fixture
def model(monkeypatch, tmp_path):
    """A scripted provider that both client libraries are pointed at. Set its `default` to answer."""
    monkeypatch.chdir(tmp_path)
    with provider() as mock:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
        yield mock


@pytest.fixture
def bench(cli, model, tmp_path):
    """Runs a command. The outcome has its results.json as `saved`, and the first benchmark as `first`."""

    def run(*arguments):
        alone = [] if "--port" in arguments else ["--no-proxy"]
        results = tmp_path / "out" / "results.json"
        results.unlink(missing_ok=True)
        outcome = cli(*arguments, *alone, "-o", results.parent)
        outcome.saved = json.loads(results.read_text()) if results.exists() else None
        outcome.first = outcome.saved and outcome.saved["benchmarks"][0]
        return outcome

    return run
