import contextlib
import json
import stat
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from headroom_probes import benchmarks
from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.asking.providers import Provider
from headroom_probes.benchmarks.tiers.catalog import BENCHMARKS, in_tiers
from headroom_probes.benchmarks.tiers.sources.named import DATASETS
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from headroom_probes.records.model import Reply, ToolCall, Usage
from tests import wire
from tests.benchmarks.tiers import hub
from tests.benchmarks.tiers.scripted import is_judging, reader

CASES = tool_outputs(20)


def one_line(outcome):
    assert outcome.exit_code == 2 and outcome.stderr.count("\n") == 1, outcome.stderr
    return outcome.stderr


@contextlib.contextmanager
def server(health, post=None):
    """Has a health route. `post` gives a body, a status and headers; by default, results become one word."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(health)

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            gone = [m | {"content": "gone"} if m["role"] == "tool" else m for m in body.get("messages", ())]
            self.reply(*post(body) if post else [{"messages": gone}])

        def reply(self, body, status=200, headers=()):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield running.server_port
        running.shutdown()


def test_list_names_sixteen_benchmarks_and_twelve_datasets(cli):
    names = [line.split()[0] for line in cli("list").stdout.splitlines() if line]
    assert names[1:17] == [benchmark.name for benchmark in BENCHMARKS] and names[18:30] == list(DATASETS)
    assert [len(in_tiers([tier])) for tier in (1, 2, 3)] == [9, 4, 3]


@pytest.mark.parametrize("provider, path", [("openai", "/v1/responses"), ("anthropic", "/v1/messages")])
def test_each_provider_answers_retrieves_and_is_metered(bench, model, provider, path):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("quick", "--provider", provider)
    assert {received.path for received in model.received} == {path}
    assert (outcome.first["passed_cases"], outcome.saved["compressor"]) == (8, "reference")
    spend = outcome.saved["spend"]
    assert spend["calls"] == len(model.received) == 16 + outcome.first["retrievals"] > 16
    assert spend["input_tokens"] == 120 * spend["calls"] and spend["usd"] > 0


@pytest.mark.slow
def test_the_judge_can_be_of_another_provider(bench, model, tmp_path):
    model.default = hub.answer
    data = hub.write_jsonl(tmp_path, "narrativeqa", 2)
    outcome = bench(
        "benchmark", "--dataset", "narrativeqa", "--data", data, "--judge-model", "claude-haiku-4-5"
    )
    assert {received.path for received in model.received if is_judging(received)} == {"/v1/messages"}
    assert (outcome.saved["judge_models"], outcome.first["baseline_cases"]) == (["claude-haiku-4-5"], 2)


def test_a_model_that_only_retrieves_has_no_answer(bench, model):
    call = Reply(calls=(ToolCall("c", "probes_retrieve", '{"handle": "0"}'),))
    model.default = lambda received: call if received.request.tools else CASES[0].ground_truth
    outcome = bench("quick", "-n", 1)
    assert (outcome.first["lost"], len(model.received)) == (1, 6)


@pytest.mark.slow
def test_a_server_error_is_retried(bench, model):
    model.script.append(Reply(status=500))
    assert bench("quick", "-n", 1).first["unmeasured_cases"] == 0


def test_a_stopped_run_resumes_without_paying_twice(bench, model):
    model.default = Reply("Done.", usage=Usage(1000, 100))
    stopped = bench("quick", "--budget", 0.012, "--price", 1, 2).saved["spend"]
    resumed = bench("quick").saved["spend"]
    assert 0 < stopped["calls"] == resumed["cached_calls"] < 16 == len(model.received)
    assert bench("quick", "--no-cache").saved["spend"]["calls"] == 16


def test_a_dry_run_needs_no_key_asks_nothing_and_leaves_nothing_to_resume(bench, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("OPENAI_API_KEY")
        patch.delenv("OPENAI_BASE_URL")
        outcome = bench("quick", "--dry-run", "--price", 0, 1000, "--max-tokens", 100)
    assert (outcome.exit_code, outcome.saved, model.received) == (0, None, [])
    assert "$1.60 for 16 calls" in outcome.stdout and "pass" not in outcome.stdout
    assert bench("quick", "--max-tokens", 100).saved["spend"]["cached_calls"] == 0


def test_a_budget_needs_a_price(bench):
    assert "--price" in one_line(bench("quick", "--model", "my-own-model", "--budget", 1))


def test_the_key_comes_from_a_dotenv_file_and_is_never_saved(bench, model, monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY")
    (tmp_path / ".env").write_text("OPENAI_API_KEY=from-the-file\n")
    bench("quick", "-n", 1)
    assert model.received[0].headers["authorization"] == "Bearer from-the-file"
    assert "from-the-file" not in (tmp_path / "out" / "results.json").read_text()


def test_a_missing_key_gets_one_line(bench, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "set OPENAI_API_KEY" in one_line(bench("suite"))


@pytest.mark.parametrize(
    "module, arguments, extra",
    [
        ("openai", ["quick"], "bench"),
        ("datasets", ["benchmark", "--dataset", "squad"], "bench"),
        ("lm_eval", ["benchmark", "--dataset", "gsm8k"], "harness"),
        ("onnxruntime", ["quick", "--similarity"], "embeddings"),
    ],
)
def test_a_missing_extra_gets_one_line(bench, monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install '.[{extra}]'" in one_line(bench(*arguments))


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--dataset", "sqad"], "Did you mean squad?"),
        (["--dataset", ""], "--dataset is empty"),
        (["--dataset", "squad", "--data", "."], "squad.jsonl"),
        (["--dataset", "squad", "--margin", "nan"], "margin"),
        (["--dataset", "squad", "--budget", "-1"], "budget"),
        (["--dataset", "squad", "--port", "1", "--compressor", "mask"], "--port"),
    ],
)
def test_wrong_usage_gets_one_line(bench, arguments, complaint):
    assert complaint in one_line(bench("benchmark", *arguments))


def test_the_offline_suite_needs_no_key_and_no_extra(bench, model, monkeypatch):
    for module in ("openai", "anthropic", "datasets", "dotenv", "genai_prices", "lm_eval"):
        monkeypatch.setitem(sys.modules, module, None)
    outcome = bench("suite", "--offline", "--ci", "-n", 4)
    assert [each["verdict"] for each in outcome.saved["benchmarks"]] == ["pass", "pass"]
    assert (outcome.exit_code, model.received) == (0, [])
    assert bench("suite", "--offline", "-n", 4, "--compressor", "truncate:200").exit_code == 1


@pytest.mark.slow
def test_a_proxy_is_known_by_its_health_route(cli, bench, model, monkeypatch):
    model.default = reader(CASES)
    with server({"service": "headroom-proxy"}) as port:
        outcome = bench("quick", "--port", port)
        assert (outcome.first["verdict"], outcome.saved["chosen_by"]) == ("fail", "a running Headroom proxy")
        monkeypatch.setattr("headroom_probes.benchmarks.tiers.choice.HEADROOM_PORT", port)
        assert f"127.0.0.1:{port}" in cli("quick", "-n", 1).stdout
        assert "reference (the default)" in cli("quick", "-n", 1, "--no-proxy").stdout
    with server({"status": "ok"}) as port:
        assert "No Headroom proxy" in one_line(bench("quick", "--port", port))
        monkeypatch.setattr("headroom_probes.benchmarks.tiers.choice.HEADROOM_PORT", port)
        assert "reference (the default)" in cli("quick", "-n", 1).stdout


def test_a_proxy_that_compresses_no_traffic_is_refused(bench):
    with server({"service": "headroom-proxy", "config": {"optimize": False}}) as port:
        assert "--no-optimize" in one_line(bench("suite", "--offline", "--port", port))


def test_a_base_url_that_would_compress_both_arms_is_refused(bench, monkeypatch):
    with server({"service": "headroom-proxy"}) as port:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        assert "OPENAI_BASE_URL leads to a Headroom proxy" in one_line(bench("quick"))
    behind_a_gateway = (
        wire.responses(Reply("Done.", usage=Usage(9, 1)), "m")[0],
        200,
        [("x-headroom-tokens-before", "996")],
    )
    with server({}, lambda body: behind_a_gateway) as port:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        outcome = bench("quick", "-n", 2)
    assert outcome.first["unmeasured_cases"] == 2 and "leads to a Headroom proxy" in outcome.stdout


@pytest.mark.parametrize("name, form", [("openai", wire.responses), ("anthropic", wire.anthropic)])
def test_a_provider_that_takes_a_tool_result_only_with_tools_is_offered_one(bench, monkeypatch, name, form):
    def post(body):
        refusal = {"error": {"message": "The toolConfig field must be defined."}}, 400
        return (
            [form(Reply(CASES[0].ground_truth, usage=Usage(9, 1)), "m")[0]] if body.get("tools") else refusal
        )

    with server({}, post) as port:
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"http://127.0.0.1:{port}")
        outcome = bench("quick", "-n", 1, "--provider", name, "--compressor", "truncate:0.5")
    assert (outcome.first["baseline_cases"], outcome.first["passed_cases"]) == (1, 1)


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_an_empty_base_url_is_no_base_url(model, monkeypatch, name):
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", "")
    provider = Provider(name, "m")
    provider.connect()
    assert provider._client.base_url.host == f"api.{name}.com"


@pytest.mark.parametrize(
    "variable, value", [("OPENAI_API_KEY", "“key”"), ("OPENAI_BASE_URL", "http://127.0.0.1:PORT/v1")]
)
def test_a_mistyped_variable_is_named(bench, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert one_line(bench("quick")).startswith(f"Error: {variable} ")


def test_naming_the_models_own_provider_for_the_judge_keeps_the_model(model):
    model.default = lambda received: '{"score": 5}' if is_judging(received) else "It fell over."
    case = benchmarks.EvalCase("a", "It crashed.", "What happened?", "It crashed", scoring="judge")
    runner = benchmarks.SuiteRunner("llama3", judge_provider="openai", proxy=False)
    assert runner.run(benchmarks.EvalSuite("mine", [case])).judge_models == ["llama3"]


def test_offline_from_python_runs_what_the_command_runs():
    result = benchmarks.SuiteRunner(offline=True, n=1, proxy=False).run()
    assert [each.name for each in result.benchmarks] == ["ccr_needles", "info_retention"]


def test_the_recording_shows_the_lost_fact_behind_a_wrong_answer(bench, model):
    model.default = reader(CASES)
    outcome = bench("quick", "-n", 2, "--compressor", "truncate:40")
    report = analyze(outcome.saved["recording"], jobs=1).report
    assert {result.session for result in report.results} == {c["session"] for c in outcome.first["cases"]}
    assert {fact.text for fact in report.needed_facts} == {case.ground_truth for case in CASES[:2]}
    assert report.needed.lost == 2


def test_the_recording_holds_the_retrievals(bench, model):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("quick")
    report = analyze(outcome.saved["recording"], jobs=1).report
    assert report.traffic.retrievals == outcome.first["retrievals"] > 0
    assert report.traffic.retrieval_tokens == outcome.first["retrieval_tokens"]


def test_report_prints_what_the_run_printed(cli, bench, model, tmp_path):
    model.default = reader(CASES)
    outcome = bench("quick", "--compressor", "truncate:40")
    printed = cli("report", "-i", "out/results.json", "-o", "again")
    assert printed.exit_code == 0 and "fail" in printed.stdout and outcome.stdout.startswith(printed.stdout)
    assert cli("report", "-i", "out", "--ci").exit_code == 1
    for name in ("report_card.md", "results.json", "report.html"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


@pytest.mark.parametrize("text", ["", "[]", '{"schema": 1}', '{"schema": 2}', '{"schema": 1, "sta'])
def test_report_refuses_other_files(cli, tmp_path, text):
    (tmp_path / "results.json").write_text(text)
    assert "results.json" in one_line(cli("report", "-i", tmp_path))


def test_answers_stay_text_in_every_report(cli, model, tmp_path):
    hostile = "<script>alert(1)</script> \x1b[2J | [red] \ud800 ghp_" + "a1B2" * 9
    model.script += ["right", hostile]
    case = benchmarks.EvalCase("<b>", "words \ud800 " * 400, "Which?", "right")
    result = benchmarks.SuiteRunner("gpt-4o-mini", proxy=False).run(benchmarks.EvalSuite("<i>", [case]))
    paths = benchmarks.save_reports(result, tmp_path / "out")
    page, card = paths["html"].read_text(), paths["markdown"].read_text()
    terminal = cli("report", "-i", paths["json"]).stdout
    assert "&lt;script&gt;" in page and not any(tag in page for tag in ("<script", "<b>", "<i>"))
    assert "`<script>alert(1)</script>" in card and "[red]" in terminal
    assert not any(unsafe in text for text in (page, card, terminal) for unsafe in ("\x1b", "a1B2" * 9))
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths.values()} == {0o600}


def test_a_folder_that_cannot_be_written_is_told_before_anything_is_paid(cli, model, tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write" in one_line(cli("quick", "--no-proxy", "-o", "file/out")) and not model.received
