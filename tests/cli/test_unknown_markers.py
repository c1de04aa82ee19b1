import html
import json
import re

import pytest

from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import request

ROWS = "\n".join(f"job{n} took={n + 100}ms" for n in range(40))
COMPRESSOR = """
from headroom_probes.compressors import Compressed

def shorten(text):
    return text.split("\\n")[0] + "\\n<<squash: it's all under k7f3a9c2>>"

class WithAStore:
    name = "squash"

    def compress(self, request, *, model=""):
        results = {at: each.text for at, each in enumerate(request.messages) if each.role == "tool"}
        self.store = {"k7f3a9c2": text for text in results.values()}
        return Compressed(request.with_results({at: shorten(text) for at, text in results.items()}))

    def expand(self, handle):
        return self.store.get(handle)
"""


@pytest.fixture
def replay(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "squash.py").write_text(COMPRESSOR)
    (tmp_path / "chat.json").write_text(json.dumps(to_wire(request(ROWS))["messages"]))
    return lambda name, *more: cli(
        "replay", "chat.json", "--jobs", 1, f"--compressor=py:squash:{name}", *more
    )


def test_every_view_gives_lines_that_work_when_pasted(replay, cli, tmp_path):
    printed = replay("shorten", "-o", "out", "--html", "r.html", "--markdown", "r.md").stdout
    lines = re.search(r"(?m)^  \[\[markers\]\]\n(?:  \w+ = .*\n)+", printed)[0]
    assert printed.index("Unknown markers in 1 result") < printed.index(" cause")
    pattern = lines.splitlines()[2].strip()
    result = json.loads(cli("analyze", "out", "--json-output").stdout)["results"][0]
    assert pattern in result["unknown_markers"][0]
    assert pattern in (tmp_path / "r.md").read_text()
    assert pattern in html.unescape((tmp_path / "r.html").read_text())
    assert pattern in cli("show", "out", result["id"]).stdout
    assert pattern in cli("compare", "out", "out").stdout
    assert pattern in replay("shorten", "--compressor=mask").stdout

    (tmp_path / "headroom-probes.toml").write_text(lines)
    report = json.loads(cli("analyze", "out", "--json-output").stdout)
    assert (report["by_reason"]["claimed"], report["results"][0]["unknown_markers"]) == (39, [])


def test_replay_tries_the_handle(replay):
    report = json.loads(replay("WithAStore", "--json-output").stdout)
    assert (report["by_reason"]["verified"], report["results"][0]["distortions"]) == (39, [])


def test_the_gate_gives_the_lines_unless_the_store_settles_the_marker(replay, cli, tmp_path):
    printed = cli("gate", "--compressor=py:squash:shorten", "--markdown", "g.md").stdout
    lines = re.search(r"(?m)^  \[\[markers\]\]\n(?:  \w+ = .*\n)+", printed)[0]
    assert lines.splitlines()[2].strip() in (tmp_path / "g.md").read_text()
    assert "[[markers]]" not in cli("gate", "--compressor=py:squash:WithAStore").stdout
    (tmp_path / "headroom-probes.toml").write_text(lines)
    assert "[[markers]]" not in cli("gate", "--compressor=py:squash:shorten").stdout
