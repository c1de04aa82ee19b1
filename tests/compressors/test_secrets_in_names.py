"""A key that is typed into a compressor's name is never stored or shown."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import zstandard

from headroom_probes.records.text.public_names import public_name
from tests.builders import exchange, write_recording

KEY = "hunter2hunter"
ISSUED = "sk-proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8t"
TEXT = "port=8080 pid=45127\nuser=7731\n"
CASE = {"id": "port", "kind": "logs", "content": TEXT, "question": "Which port?", "expected": "8080"}


@pytest.mark.parametrize(
    "name",
    [
        "cmd:API_KEY=§ prog",
        "cmd:env PGPASSWORD=§ AWS_SECRET_ACCESS_KEY=§ LEVEL=3 prog",
        "cmd:prog --api-key § --token=§ --level 3",
        "cmd:curl -u me:§ -H 'X-Api-Key: §' -H \"Authorization: §\" https://§@example.test/v1?§",
        """cmd:prog --settings '{"api_key": "§", "level": 3}'""",
        "http://example.test#api_key=§",
        "headroom:ratio=0.5,token=§",
    ],
)
@pytest.mark.parametrize("key", [KEY, ISSUED, "abc"])
def test_only_the_secret_is_hidden(name, key):
    hidden = name.replace("§", "***")
    assert public_name(name.replace("§", key)) == public_name(hidden) == hidden


def test_a_quoted_secret_is_hidden_whole():
    assert public_name("cmd:SECRET='two words' prog") == "cmd:SECRET=*** prog"


@pytest.mark.parametrize(
    "name",
    [
        "cmd:sort --key 2 | head -n 50",
        "cmd:API_KEY=$MY_KEY prog --max-tokens 500 --keep-keys id",
        "cmd:npx shrink@2 --from https://example.test:8080/a@b",
        "headroom:target_token=200,mode=ccr",
        "py:tokens.secret:key",
    ],
)
def test_other_names_stay_as_they_are(name):
    assert public_name(name) == name


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(401)
        self.end_headers()
        self.wfile.write(f"refused {self.path}".encode())

    do_OPTIONS = do_POST

    def log_message(self, *_):
        """Keeps the key out of standard error."""


@pytest.fixture
def port():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def all_that_is_in(folder):
    for path in folder.rglob("*"):
        yield path.name
        if path.suffix == ".hrp":
            frames = zstandard.ZstdDecompressor().stream_reader(path.read_bytes(), read_across_frames=True)
            yield frames.read().decode("latin-1")
        elif path.is_file():
            yield path.read_text()


@pytest.mark.parametrize(
    "name",
    [
        f"cmd:API_KEY={KEY} head -n 1",
        f"cmd:API_KEY={KEY}; echo refused $API_KEY >&2; exit 1",
        f"cmd:no-such-program --token {KEY}",
        f"http://me:{KEY}@127.0.0.1:PORT/?code={KEY}#api_key={KEY}",
        f"http://me:{KEY}#x@127.0.0.1:PORT",
        f"htp://me:{KEY}@127.0.0.1:PORT",
        f"py:shrink:shorten(api_key='{KEY}')",
        "py:shrink:shorten",
    ],
)
def test_no_command_stores_or_shows_the_key(cli, tmp_path, monkeypatch, port, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shrink.py").write_text(f"def shorten(text):\n    raise OSError('refused {ISSUED}')\n")
    name, out = name.replace("PORT", str(port)), tmp_path / "out"
    out.mkdir()
    source = write_recording(tmp_path / "source", exchange((TEXT, TEXT)))
    reports = ["--json-output", out / "r.json", "--markdown", out / "r.md"]
    both = ["--compressor", name, "--compressor", "truncate:9"]
    replayed = cli("replay", source, *both, "--output", out / "recording", *reports)
    (tmp_path / "cases.json").write_text(json.dumps([CASE]))
    (tmp_path / "floors.toml").write_text("[floors.all]\naccuracy = 1\n")
    gated = cli("gate", "--compressor", name, "--fixtures", "cases.json", "--floors", "floors.toml")
    seen = "".join([replayed.output, gated.output, *all_that_is_in(out)])
    assert "No such" not in seen and "cases.json" not in gated.stderr and "a fault in" not in seen
    assert KEY not in seen and ISSUED not in seen


def test_a_key_that_an_earlier_release_stored_goes_no_further(cli, tmp_path):
    turn = exchange((TEXT, "port=8080"), compressor=f"cmd:API_KEY={KEY} prog")
    source = write_recording(tmp_path / "source", turn)
    report = cli("analyze", source, "--json-output").stdout
    cli("import", source, "--output", tmp_path / "out")
    assert "API_KEY=*** prog" in report and KEY not in "".join([report, *all_that_is_in(tmp_path / "out")])


def test_compressors_that_differ_only_in_a_secret_are_not_taken_for_one(cli, tmp_path):
    source = write_recording(tmp_path / "source", exchange((TEXT, TEXT)))
    done = cli("replay", source, *[f"--compressor=cmd:KEY={key} head -n 1" for key in ("one", "two")])
    assert done.exit_code == 2 and "both named cmd:KEY=*** head -n 1" in done.stderr
