"""`mitmdump -s addons/record.py`, started by hand."""

import os
import ssl
import subprocess
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest

from headroom_probes.recorder.launch import free_ports
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.protocols.openai_chat import to_wire
from headroom_probes.records.traffic.pairing import TAG_HEADER
from tests.builders import request
from tests.provider import provider
from tests.recorder.clients import KEY, results, streaming
from tests.recorder.middle import Tail, http_client, middle, mitmdump, mitmdump_command, records, until
from tests.recorder.test_inline import LONG, retrieve

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "addons" / "record.py"
CHAT = "/v1/chat/completions"
BODY = to_wire(request("kept\ndropped"))


class OnlyHTTP2(ssl.SSLContext):
    """httpx offers HTTP/1.1 first, and mitmproxy takes the first."""

    def set_alpn_protocols(self, protocols):
        super().set_alpn_protocols(["h2"])


def client_of(proxy, version):
    context = (OnlyHTTP2 if version == "HTTP/2" else ssl.SSLContext)(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(proxy.authority)
    return http_client(http2=version == "HTTP/2", proxy=proxy.url, verify=context)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A regular proxy. Another mitmdump gives the provider HTTPS and HTTP/2, and logs what it gets."""
    home, far = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("far")
    folder = home / "recording"
    with provider() as mock, mitmdump(far, mode=f"reverse:{mock.url}") as front:
        trusted = f"ssl_verify_upstream_trusted_ca={front.authority}"
        env = {"HEADROOM_PROBE_RECORD_DIR": str(folder)}
        with mitmdump(home, "-s", SCRIPT, "--set", trusted, env=env) as proxy:
            through = {"proxy": proxy.url, "verify": ssl.create_default_context(cafile=proxy.authority)}
            yield SimpleNamespace(**locals(), url=f"https://localhost:{front.port}", tail=Tail(folder))


@streaming
@pytest.mark.parametrize("version", ["HTTP/1.1", "HTTP/2"])
def test_a_regular_proxy_captures_https(rig, stream, version):
    with client_of(rig.proxy, version) as client:
        response = client.post(rig.url + CHAT, json=BODY | {"stream": stream})
    received = rig.mock.received[-1]
    assert (response.http_version, response.content) == (version, received.answer)
    assert received.data == response.request.content and TAG_HEADER not in received.headers
    [exchange] = rig.tail.take(1)
    assert (exchange.mode, results(exchange.original)) == ("capture", ["kept\ndropped"])
    assert (exchange.compressed, exchange.reply.text) == (None, "Done.")


def test_a_regular_proxy_records_only_model_traffic(rig):
    with http_client(**rig.through) as client:
        assert client.get(f"{rig.url}/v1/models").status_code == 200
        assert client.get(f"{rig.url}/v1/responses").status_code == 200
        assert client.post(f"{rig.url}/login", json={"user": "ana"}).status_code == 404
        for path in ("/v1/embeddings", "/v1/messages/count_tokens"):
            assert client.post(rig.url + path, json=BODY).status_code == 404
        client.post(rig.url + CHAT, json=BODY | {"model": "last"})
    assert rig.tail.take(1)[0].model == "last"
    assert not records(rig.folder, Gap)
    assert "other machines" not in rig.proxy.log.read_text()


@streaming
def test_a_regular_proxy_pairs_when_agent_and_compressor_both_use_it(rig, stream):
    with middle(rig.url, **rig.through) as compressor, http_client(**rig.through) as client:
        assert client.post(compressor.url + CHAT, json=BODY | {"stream": stream}).status_code == 200
    [exchange] = rig.tail.take(1)
    assert (results(exchange.original), results(exchange.compressed)) == (["kept\ndropped"], ["kept"])
    assert exchange.mode == "live"


def test_a_retrieval_is_served_over_https_and_http2(rig, tmp_path):
    settings = ["--set", "probes_compressor=reference", "--set", f"probes_dir={tmp_path}/out"]
    rig.mock.script.append(retrieve)
    with (
        mitmdump(tmp_path, "-s", SCRIPT, "--set", rig.trusted, *settings) as proxy,
        client_of(proxy, "HTTP/2") as client,
    ):
        response = client.post(rig.url + CHAT, json=to_wire(request(LONG)))
    assert (response.http_version, response.json()["choices"][0]["message"]["content"]) == ("HTTP/2", "Done.")
    assert results(records(tmp_path / "out", Exchange)[0].followups[0].request)[-1] == LONG


def test_in_line_requests_go_through_a_company_proxy_that_wants_a_password(rig, tmp_path):
    near, far = tmp_path / "near", tmp_path / "far"
    near.mkdir(), far.mkdir()
    settings = ["--set", "probes_compressor=reference", "--set", f"probes_dir={tmp_path}/out"]
    settings += ["--set", "upstream_auth=me:secret"]
    rig.mock.script.append(retrieve)
    with (
        mitmdump(far, "--set", "proxyauth=me:secret") as company,
        mitmdump(near, "-s", SCRIPT, *settings, mode=f"upstream:{company.url}") as proxy,
        http_client(proxy=proxy.url) as client,
    ):
        response = client.post(rig.mock.url + CHAT, json=to_wire(request(LONG)) | {"stream": True})
    assert "Done." in response.text and "probes_retrieve" not in response.text
    assert company.log.read_text().count(f"POST {rig.mock.url}") == 2


def test_a_key_in_the_query_of_a_retrieval_is_not_printed(rig, tmp_path):
    settings = ["--set", "probes_compressor=reference", "--set", f"probes_dir={tmp_path}/out"]
    rig.mock.script.append(retrieve)
    with (
        mitmdump(
            tmp_path, "-s", SCRIPT, "--flow-detail", 0, *settings, mode=f"reverse:{rig.mock.url}"
        ) as proxy,
        http_client() as client,
    ):
        client.post(f"{proxy.url}{CHAT}?key={KEY}", json=to_wire(request(LONG)))
    assert records(tmp_path / "out", Exchange)[0].followups
    assert KEY not in proxy.log.read_text()


def test_the_first_of_two_modes_faces_the_agent(rig, tmp_path):
    near, far = free_ports(2)
    with middle(f"http://127.0.0.1:{far}") as compressor, http_client() as client:
        arguments = ["-s", SCRIPT, "--flow-detail", 0, "--set", f"probes_dir={tmp_path}/out"]
        arguments += ["--mode", f"reverse:{rig.mock.url}@127.0.0.1:{far}"]
        with mitmdump(tmp_path, *arguments, mode=f"reverse:{compressor.url}@127.0.0.1:{near}") as proxy:
            until(lambda: "Recording" in proxy.log.read_text())
            assert client.post(f"http://127.0.0.1:{near}{CHAT}", json=BODY).status_code == 200
    [exchange] = records(tmp_path / "out", Exchange)
    assert (results(exchange.original), results(exchange.compressed)) == (["kept\ndropped"], ["kept"])
    assert TAG_HEADER not in rig.mock.received[-1].headers


def test_mitmdump_warns_of_a_wide_listener(tmp_path):
    # It listens on loopback, and only says otherwise.
    (tmp_path / "wide.py").write_text(
        "from mitmproxy.proxy.mode_servers import AsyncioServerInstance\n"
        "AsyncioServerInstance.listen_addrs = (('0.0.0.0', 8080), ('::', 8080, 0, 0))\n"
    )
    scripts = ["-s", tmp_path / "wide.py", "-s", SCRIPT]
    with mitmdump(tmp_path, *scripts, "--set", f"probes_dir={tmp_path}/out") as proxy:
        assert until(lambda: "other machines can use this proxy" in proxy.log.read_text())


def fails(tmp_path, *arguments, **env):
    command = mitmdump_command(tmp_path, "-s", SCRIPT, *arguments, port=free_ports(1)[0])
    ran = subprocess.run(command, capture_output=True, text=True, timeout=60, env=os.environ | env)
    assert ran.returncode and "Traceback" not in ran.stdout + ran.stderr
    return ran.stdout


def test_an_unwritable_folder_stops_mitmdump(tmp_path):
    (tmp_path / "file").touch()
    assert f"Cannot write to {tmp_path}/file/out" in fails(
        tmp_path, "--set", f"probes_dir={tmp_path}/file/out"
    )


def test_without_the_package_the_script_says_how_to_install_it(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['headroom_probes'] = None\n")
    assert "pip install ." in fails(tmp_path, PYTHONPATH=str(tmp_path))


def test_traffic_goes_on_while_nobody_reads_the_launchers_pipe(rig, tmp_path):
    # As when `record` is suspended. The warnings only fill the pipe sooner than its counts would.
    (tmp_path / "noisy.py").write_text(
        "import logging\ndef request(flow):\n    logging.warning('x' * 50_000)\n"
    )
    [port] = free_ports(1)
    arguments = [
        "-s",
        SCRIPT,
        "-s",
        files("headroom_probes.recorder") / "launcher_link.py",
        "-s",
        tmp_path / "noisy.py",
    ]
    arguments += ["-q", "--set", f"probes_dir={tmp_path}/out"]
    command = mitmdump_command(tmp_path, *arguments, mode=f"reverse:{rig.mock.url}", port=port)
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        http_client(base_url=f"http://127.0.0.1:{port}") as client,
    ):
        try:
            until(lambda: b"counts" in process.stdout.readline())
            assert [client.post(CHAT, json=BODY, timeout=10).status_code for _ in range(5)] == [200] * 5
        finally:
            process.kill()
