"""Commands, Python objects, plugins and servers: other people's code, which may raise, crash or hang."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from headroom_probes.compressors import CompressorError, compress_safely, expand_safely, load_router
from headroom_probes.records.model import Request, Tool
from tests.builders import request
from tests.compressors.samples import results
from tests.headroom_proxy import free_port

TOOL = Tool("run", '{"name":"run","description":"Runs a step.","parameters":{"type":"object"}}')
MODULE = """
import os, time
import msgspec
from headroom_probes.compressors import Compressed

def first_word(text):
    print("chatter")
    if text == "raise":
        raise KeyError("boom")
    if text == "crash":
        os._exit(3)
    if text == "hang":
        time.sleep(600)
    return None if text == "none" else text.split()[0]

class Whole:
    def __init__(self, share=1):
        self.share = share
    def with_budget(self, fraction):
        return Whole(fraction)
    async def compress(self, request, *, model=""):
        seen = f"{model} {request.tools[0].name} {request.messages[0].text} {self.share}"
        return Compressed(request.with_results({2: seen}))
    def expand(self, handle):
        return handle.upper()
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "shrink.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)


def test_a_command_gets_text_and_gives_text():
    assert results(load_router("cmd:head -n 1 | tr a-z A-Z").compress(request("é one\ntwo"))) == ["é ONE\n"]


def test_a_line_feed_that_a_command_adds_is_no_change():
    assert results(load_router("cmd:grep .").compress(request("one"))) == ["one"]


def test_a_command_that_fails_leaves_only_that_result_unmeasured():
    answer = compress_safely(
        load_router("cmd:grep -o good || { echo oops >&2; exit 4; }"), request("good!", "bad")
    )
    assert results(answer) == ["good\n", "bad"]
    assert answer.failures == {"call_1": "the command ended with status 4: oops"}


def test_a_command_that_hangs_is_cut_off():
    answer = compress_safely(load_router("cmd:sleep 600", timeout=0.2), request("text"))
    assert answer.timed_out and answer.failures == {"call_0": "no answer in 0.2 s"}


def test_a_text_that_is_sent_again_is_compressed_once(tmp_path):
    router = load_router(f"cmd:echo run >> {tmp_path}/runs; head -c 2")
    router.compress(request("first"))
    assert results(router.compress(request("first", "second"))) == ["fi", "se"]
    assert (tmp_path / "runs").read_text().count("run") == 2


def test_a_function_that_raises_crashes_or_hangs_goes_on_with_the_next_result(module):
    router = load_router("py:shrink:first_word", timeout=2)
    answer = compress_safely(router, request("raise", "crash", "none", "hang", "two words"))
    assert answer.failures == {
        "call_0": "KeyError: 'boom'",
        "call_1": "its process ended with status 3",
        "call_2": "the function returned NoneType, not str",
        "call_3": "no answer in 2 s",
    }
    assert results(answer)[-1] == "two"


def test_a_python_compressor_sees_the_whole_request_with_its_tools(module):
    router = load_router("py:shrink:Whole").with_budget(0.5)
    answer = compress_safely(router, request("text", task="Fix it", tools=(TOOL,)), model="m")
    assert results(answer) == ["m run Fix it 0.5"]
    assert expand_safely(router, "abc").text == "ABC"


def test_a_missing_attribute_is_an_error_at_once(module):
    with pytest.raises(CompressorError, match=r"Cannot load py:shrink:nothing.*no attribute"):
        load_router("py:shrink:nothing")


def test_a_package_can_register_a_compressor(module, tmp_path, monkeypatch):
    info = tmp_path / "shrink-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shrink\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[headroom_probes.compressors]\nword = shrink:first_word\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert results(load_router("word").compress(request("two words"))) == ["two"]


class Scripted:
    name = "scripted"

    def __init__(self, work):
        self.compress = lambda request, model="": work()
        self.expand = lambda handle: work()


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: 7, "returned int"),
        (lambda: threading.Event().wait(5), "no answer in 0.1 s"),
    ],
)
def test_an_object_that_misbehaves_is_never_a_pass_through(work, reason):
    assert reason in compress_safely(Scripted(work), request("text"), timeout=0.1).failures["call_0"]
    assert compress_safely(Scripted(work), Request(tools=(TOOL,)), timeout=0.1).failures
    assert expand_safely(Scripted(work), "handle", timeout=0.1) is None


@contextlib.contextmanager
def server(answer, retrieval=(404, {"detail": "Not Found"})):
    """`answer` gives a status and a body for the body of a request."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_POST(self):
            assert self.path == "/v1/compress"
            self.reply(*answer(json.loads(self.rfile.read(int(self.headers["content-length"])))))

        def do_GET(self):
            self.reply(*retrieval)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


def test_a_server_gets_the_request_and_its_options_and_may_change_results_and_tools():
    def answer(body):
        body["messages"][2]["content"] = f"{body['model']} {body['config']}"
        body["tools"][0]["function"]["description"] = "Runs."
        return 200, {"messages": body["messages"][:3], "tools": body["tools"], "transforms_applied": ["cut"]}

    with server(answer) as url:
        router = load_router(f"{url}/v1/compress#target_ratio=0.5")
        got = compress_safely(router, request("kept", "removed", tools=(TOOL,)), model="m")
    assert results(got) == ["m {'mode': 'ccr', 'target_ratio': 0.5}", ""]
    assert json.loads(got.request.tools[0].definition)["description"] == "Runs."
    assert got.transforms == ("cut",)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda body: (500, "down"), "answered 500"),
        (lambda body: (200, {"choices": []}), "cannot be read"),
        (lambda body: (200, {**body, "compression_skipped": True, "skip_reason": "busy"}), "busy"),
    ],
)
def test_a_server_that_gives_up_is_never_a_pass_through(answer, reason):
    with server(answer) as url:
        assert reason in compress_safely(load_router(url), request("text")).failures["call_0"]


def test_a_server_with_no_retrieval_route_says_nothing_about_a_handle():
    with server(None) as url:
        assert expand_safely(load_router(url), "abc") is None
    with server(None, (404, {"detail": "Entry not found or expired"})) as url:
        assert expand_safely(load_router(url), "abc").text is None


def test_the_name_of_a_server_holds_no_credentials():
    with server(None) as url:
        assert load_router(url.replace("//", "//me:secret@") + "?key=secret").name == url


def test_a_server_that_is_down_is_an_error_at_once():
    with pytest.raises(CompressorError, match="Is the server running"):
        load_router(f"http://127.0.0.1:{free_port()}")
