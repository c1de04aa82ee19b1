"""The suite through the real `datasets`, lm-eval and Headroom, against a scripted provider."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import httpx
import pytest

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.tiers.catalog import BENCHMARKS
from headroom_probes.benchmarks.tiers.sources.named import DATASETS, load_dataset
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from tests.benchmarks.tiers import hub
from tests.benchmarks.tiers.harness.rows import harness_reply, write_harness_data
from tests.benchmarks.tiers.scripted import is_judging, reader

pytestmark = pytest.mark.slow

CASES = tool_outputs(20)


@pytest.fixture
def hub_home(tmp_path, monkeypatch):
    """Keeps a process of its own off the Hub, and out of the user's cache."""
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def everything(received):
    if is_judging(received):
        return hub.answer(received)
    asked = next(message.text for message in received.request.messages if message.role == "user")
    if any(case.query == asked for case in CASES):
        return reader(CASES, retrieves=True)(received)
    if known := harness_reply(received.request):
        return known
    answer = hub.answer(received)
    retrieve = answer == "unanswerable" and received.request.messages[-1].role == "tool"
    return reader([], retrieves=True)(received) if retrieve else answer


def test_all_sixteen_run_and_a_compressor_that_deletes_the_answer_fails_them(
    probes, model, hub_home, tmp_path
):
    model.default = everything
    data = write_harness_data(tmp_path / "data", parquet=True)
    for name in hub.ROWS.keys() & {benchmark.name for benchmark in BENCHMARKS} - {"humaneval"}:
        hub.write_repository(data / name, name)

    def suite(compressor):
        flags = ["--tier", 3, "--data", data, "-n", 12, "--margin", 32, "--run-code", "--budget", 5, "--ci"]
        process = probes("suite", *flags, "--compressor", compressor, "-o", "out", timeout=600)
        assert process.stderr == ""
        saved = json.loads((tmp_path / "out" / "results.json").read_text())
        assert [(b["unmeasured_cases"], b["baseline_cases"]) for b in saved["benchmarks"]] == [(0, 12)] * 16
        return process.returncode, {b["name"]: b["verdict"] for b in saved["benchmarks"]}, saved

    # These send no tool result, and neither compressor touches anything else.
    untouched = dict.fromkeys(["truthfulqa", "humaneval", "bfcl"], "not_exercised")
    status, verdicts, saved = suite("reference")
    assert (status, verdicts) == (0, dict.fromkeys(verdicts, "pass") | untouched)
    assert saved["spend"]["calls"] == len(model.received)
    assert analyze(saved["recording"], jobs=1).report.summary.changed == 13 * 12
    status, verdicts, _ = suite("truncate:4")
    assert (status, verdicts) == (1, dict.fromkeys(verdicts, "fail") | untouched)


@contextlib.contextmanager
def mock_hub(root):
    """As much of the Hub's API as a download takes, over the repositories in `root`. Yields its address."""
    commit = "0" * 40

    def entry(repository, path):
        name = path.relative_to(repository).as_posix()
        return {
            "type": "file" if path.is_file() else "directory",
            "path": name,
            "oid": commit,
            "size": path.stat().st_size,
        }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            parts = unquote(url.path).removeprefix("/api").split("/")[2:]
            repository, (verb, _, *rest) = root.joinpath(*parts[:2]), [*parts[2:], "", ""]
            path = repository.joinpath(*rest)
            if not path.exists():
                self.reply(b"", 404)
            elif verb == "resolve":
                self.reply(path.read_bytes())
            elif verb == "tree":
                found = path.rglob("*") if "recursive=true" in url.query.lower() else path.iterdir()
                self.reply(json.dumps([entry(repository, each) for each in found]).encode())
            elif verb == "paths-info":
                form = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())
                found = [repository / name for name in form["paths"]]
                self.reply(json.dumps([entry(repository, each) for each in found if each.exists()]).encode())
            else:
                self.reply(json.dumps({"id": "/".join(parts[:2]), "sha": commit}).encode())

        do_HEAD = do_POST = do_GET

        def reply(self, data, status=200):
            self.send_response(status)
            self.send_header("content-length", str(len(data)))
            self.send_header("x-repo-commit", commit)
            self.send_header("etag", hashlib.sha256(data).hexdigest()[:40])
            if status == 404:
                self.send_header("x-error-code", "EntryNotFound")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_every_dataset_loads_by_name_from_a_hub(hub_home, tmp_path, monkeypatch):
    for name in hub.ROWS:
        hub.write_repository(tmp_path / "hub" / DATASETS[name].split.hub_id, name)
    script = (
        "import sys; from headroom_probes.benchmarks.tiers.sources.named import load_dataset\n"
        # Or it would ask a second host, which it names after the first.
        "import datasets; datasets.config.USE_PARQUET_EXPORT = False\n"
        "for name in sys.argv[1:]: print(ascii(load_dataset(name, 5)[0]))"
    )
    with mock_hub(tmp_path / "hub") as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        # Or `datasets` reports each load to a counter of its own.
        monkeypatch.setenv("HF_UPDATE_DOWNLOAD_COUNTS", "0")
        process = subprocess.run([sys.executable, "-c", script, *hub.ROWS], capture_output=True, text=True)
    local = [ascii(load_dataset(name, 5, data=hub.write_jsonl(tmp_path, name))[0]) for name in hub.ROWS]
    assert process.stdout.splitlines() == local, process.stderr[-2000:]


def test_a_dataset_that_cannot_be_had_gets_one_line(probes, model, hub_home):
    process = probes("benchmark", "--dataset", "squad", "--no-proxy")
    assert (process.returncode, process.stderr.count("\n")) == (2, 1) and "--data" in process.stderr


def test_a_copy_that_datasets_saved_loads(tmp_path):
    import datasets

    rows = datasets.Dataset.from_list(list(map(hub.ROWS["squad"], range(6))))
    datasets.DatasetDict(validation=rows).save_to_disk(tmp_path / "anywhere")
    assert len(load_dataset("squad", data=tmp_path / "anywhere")[0]) == 6


def test_the_compressed_arm_goes_through_a_real_headroom_proxy(bench, model, monkeypatch):
    from tests.headroom_proxy import headroom_proxy

    model.default = reader(CASES, retrieves=True)
    with headroom_proxy(model.url) as proxy:
        port = proxy.url.rpartition(":")[2]
        outcome = bench("quick", "-n", 10, "--model", "gpt-4o-mini", "--port", port, "--ci")
        # What the run sent the model is what the proxy sends it, when it forwards the same requests.
        sent = {received.request.messages[3].text for received in model.received}
        originals = [
            received.body
            for received in model.received
            if received.request.messages[-1].text in {case.context for case in CASES}
        ]
        model.received.clear()
        for body in originals:
            headers = {"authorization": "Bearer test-key"}
            httpx.post(f"{proxy.url}/v1/chat/completions", json=body, headers=headers, timeout=120)
        forwarded = {received.request.messages[3].text for received in model.received}
        assert len(forwarded) == 10 and sent == forwarded | {case.context for case in CASES[:10]}

        monkeypatch.setenv("OPENAI_BASE_URL", f"{proxy.url}/v1")
        assert "would compress the original too" in bench("quick").stderr
    assert outcome.exit_code == 0, outcome.output
    assert outcome.saved["compressor"] == proxy.url
    assert outcome.first["exercised_cases"] > 0 and outcome.first["baseline_cases"] == 10
    assert outcome.first["tokens_after"] < outcome.first["tokens_before"]
