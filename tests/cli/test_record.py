import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from headroom_probes.recorder.launch import free_ports
from headroom_probes.recorder.providers import agent_command, agent_url, upstream_urls
from headroom_probes.recorder.settings import parse_size, recording_folder
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import exchange, request, write_recording
from tests.provider import provider
from tests.recorder.clients import results
from tests.recorder.middle import http_client, middle, records, until

BODY = to_wire(request("1 failed\n" + "filler\n" * 40 + "see /srv/app/billing.py\n" + "filler\n" * 40))
AGENT = f"""
import os, signal, sys, urllib.request
signal.signal(signal.SIGINT, lambda *_: None)
if "--interrupt" in sys.argv:
    os.killpg(0, signal.SIGINT)
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
print(opener.open(url, {json.dumps(BODY).encode()!r}).status)
sys.exit(7 if "--fail" in sys.argv else 0)
"""


@pytest.fixture
def mock():
    with provider() as server:
        yield server


@pytest.fixture
def record(probes, mock, tmp_path):
    """Runs `record` on an agent that makes one request."""

    def run(*options, agent=("-c", AGENT), arguments=()):
        usual = ("--upstream", mock.url, "--output", tmp_path / "out", "--port", 0)
        command = ("--", sys.executable, *agent, *arguments)
        return probes("record", *usual, *options, *command, start_new_session=True)

    return run


@contextlib.contextmanager
def recording(tmp_path, *options):
    command = [sys.executable, "-m", "headroom_probes.cli", "record", "--output", tmp_path / "out", *options]
    log = tmp_path / "log"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            until(lambda: "0 recorded" in log.read_text() or process.poll() is not None)
            yield process, log, dict(re.findall(r"export (\w+)=(\S+)", log.read_text()))
        finally:
            process.kill()


@pytest.mark.slow
def test_it_prints_the_urls_counts_requests_and_closes_its_file_on_ctrl_c(tmp_path, mock):
    with (
        middle(None) as compressor,
        recording(tmp_path, "--proxy", compressor.url, "--upstream", mock.url, "--port", "0") as started,
        http_client() as client,
    ):
        process, log, urls = started
        compressor.upstream = urls["OPENAI_TARGET_API_URL"]
        assert urls["OPENAI_BASE_URL"] == urls["ANTHROPIC_BASE_URL"] + "/v1"
        client.post(urls["OPENAI_BASE_URL"] + "/chat/completions", json=BODY)
        client.post(urls["OPENAI_BASE_URL"] + "/chat/completions", content=b"{")
        until(lambda: "1 recorded, 1 skipped" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert f"headroom-probes analyze {tmp_path / 'out'}" in log.read_text()
    assert results(records(tmp_path / "out", Exchange)[0].compressed) == ["1 failed"]
    assert [gap.kind for gap in read(tmp_path / "out") if isinstance(gap, Gap)] == ["unreadable"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="finds mitmdump in /proc")
def test_a_killed_shadow_run_counts_the_requests_that_were_waiting(tmp_path, mock):
    options = ["--compressor", "cmd:sleep 5", "--shadow", "--upstream", mock.url, "--port", "0"]
    with recording(tmp_path, *options) as (process, _, urls), http_client() as client:
        for _ in range(6):
            client.post(urls["OPENAI_BASE_URL"] + "/chat/completions", json=BODY)
        until(lambda: any((tmp_path / "out").glob("*.6.waiting")))
        assert {gap.kind for gap in read(tmp_path / "out")} == {"notice"}
        (proxy,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(proxy), signal.SIGKILL)
        process.wait(60)
    lost = [gap.count for gap in read(tmp_path / "out") if gap.kind == "dropped"]
    assert sorted(lost) == [1, 6], "the unclosed file, and the six requests"


@pytest.mark.slow
def test_capture_keeps_providers_apart_and_ends_when_record_is_killed(tmp_path, mock):
    with provider() as other, http_client() as client:
        upstreams = ("--upstream", f"openai={mock.url}/api/v2", "--upstream", f"anthropic={other.url}")
        with recording(tmp_path, "--capture", "--port", "0", *upstreams) as (_, log, urls):
            client.post(urls["OPENAI_BASE_URL"] + "/chat/completions", json=BODY)
            client.post(urls["ANTHROPIC_BASE_URL"] + "/v1/messages", json={"messages": []})
            until(lambda: "2 recorded" in log.read_text())
    assert [r.path for r in mock.received + other.received] == ["/api/v2/chat/completions", "/v1/messages"]
    assert "x-probes-id" not in mock.received[0].headers
    assert [found.mode for found in records(tmp_path / "out", Exchange)] == ["capture", "capture"]

    def port_is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", urlsplit(urls["OPENAI_BASE_URL"]).port))

    until(port_is_free)


@pytest.mark.slow
def test_the_report_follows_the_command_and_covers_only_its_run(record, tmp_path, mock):
    write_recording(tmp_path / "out", exchange(("in /srv/earlier/run.py", "gone")))
    ran = record("--compressor", "truncate:100", "--shadow", arguments=["--interrupt"])
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith("200\n") and "/srv/app/billing.py" in ran.stdout
    assert "earlier" not in ran.stdout and mock.received[0].body == BODY


@pytest.mark.slow
@pytest.mark.parametrize("mode", [[], ["--shadow"]])
def test_a_protected_tool_reaches_the_provider_whole_and_the_compressor_is_timed(
    record, tmp_path, mock, mode
):
    ran = record("--compressor", "truncate:100", "--protect", "other", "--protect", "*", *mode)
    assert ran.returncode == 2 and "Protection left nothing to compress" in ran.stderr
    assert mock.received[0].body == BODY
    (sent,) = [each for each in read(tmp_path / "out") if hasattr(each, "compressor")]
    assert sent.compressor == "truncate:100 --protect other --protect '*'" and sent.compressor_seconds > 0


@pytest.mark.slow
def test_a_command_that_fails_passes_its_status_on(record):
    ran = record("--capture", arguments=["--fail"])
    assert ran.returncode == 7 and "headroom-probes replay" in ran.stderr


@pytest.mark.slow
def test_a_command_that_sends_nothing_is_not_a_pass(record):
    ran = record("--compressor", "reference", agent=("-c", "pass"))
    assert ran.returncode == 2 and "No request was found" in ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--capture", "--output", f"{os.devnull}/out"], "Cannot write to"),
        (["--compressor", "referense"], "Did you mean 'reference'?"),
    ],
)
def test_what_stops_the_addon_is_one_line(record, mock, options, message):
    ran = record(*options)
    [line] = ran.stderr.splitlines()
    assert (ran.returncode, ran.stdout, mock.received) == (2, "", []) and message in line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--capture", "--compressor", "reference"], "Choose one of"),
        (["--shadow"], "Name a compressor"),
        (["--protect", "Read"], "need --compressor"),
        (["--capture", "--max-disk", "lots"], "not a size"),
        (["--proxy", "localhost:1"], "not a base URL"),
        (["--proxy", "http://127.0.0.1:port"], "not a base URL"),
        (["--proxy", "http://me:hunter2@127.0.0.1:1"], "cannot hold a login"),
        (["--capture", "--upstream", "opnai=http://127.0.0.1:1"], "The names are anthropic"),
        (["--capture", "--upstream", "bedrock"], "bedrock=URL"),
        (["--capture", "--upstream", "http://127.0.0.1:1"], "name each"),
        (["--capture", "--", "no-such-agent"], "no such program"),
    ],
)
def test_wrong_usage_is_refused_before_anything_starts(cli, tmp_path, mock, options, message):
    result = cli("record", "--output", tmp_path / "out", "--upstream", mock.url, "--port", 0, *options)
    assert result.exit_code == 2 and message in result.stderr
    assert "hunter2" not in result.stderr and not (tmp_path / "out").exists()


def test_a_port_in_use_and_a_loop_are_refused(cli, tmp_path, mock):
    usual = ("record", "--capture", "--output", tmp_path)
    assert "Choose another --port" in cli(*usual, "--upstream", mock.url, "--port", mock.server_port).stderr
    [port] = free_ports(1)
    assert "loop" in cli(*usual, "--upstream", f"http://127.0.0.1:{port}", "--port", port).stderr


def test_a_gateway_that_the_agent_already_uses_stays_its_upstream(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/api/v1")
    assert upstream_urls(["openai"], direct=True) == {"openai": "https://gateway.example/api/v1"}
    assert agent_url("openai", "http://127.0.0.1:1/api/v1") == "http://127.0.0.1:1/api/v1"
    assert agent_url("anthropic", "http://127.0.0.1:1/api/v1") == "http://127.0.0.1:1/api"


def test_codex_gets_its_base_url_as_an_option():
    variables = {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}
    wanted = ["bin/codex", "-c", "openai_base_url=http://127.0.0.1:1/v1", "exec"]
    assert agent_command(["bin/codex", "exec"], variables) == wanted
    assert agent_command(["claude", "-p"], variables) == ["claude", "-p"]


def test_the_folder_is_the_option_then_the_variable_then_headrooms(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert recording_folder() == tmp_path / ".headroom" / "probe-recordings"
    monkeypatch.setenv("HEADROOM_PROBE_RECORD_DIR", "~/variable")
    assert (recording_folder(), recording_folder("~/option")) == (tmp_path / "variable", tmp_path / "option")


@pytest.mark.parametrize(
    ("text", "size"), [("900", 900), ("500m", 500 << 20), ("1.5 GiB", 3 << 29), ("", None)]
)
def test_sizes(text, size):
    assert parse_size(text) == size
