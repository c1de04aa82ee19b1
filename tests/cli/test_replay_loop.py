"""Replaying again and again while working on a compressor."""

import json
import shlex

import pytest

from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import exchange, request, write_recording

ROWS = "\n".join(f"job{n} took={n + 100}ms" for n in range(40))
COMPRESSOR = """
def width(text):
    return {}[text.split()[-1]]

def raises(text):
    return text[: width(text)] if "odd" in text else text[:90]

class Whole:
    def compress(self, request, *, model=""):
        return width("key sk-ant-api03-" + "a1B2c3D4e5" * 4)
"""


@pytest.fixture
def replay(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(COMPRESSOR)
    (tmp_path / "chat.json").write_text(json.dumps(to_wire(request(ROWS))["messages"]))
    return lambda name, *more, path="chat.json": cli("replay", path, "--jobs=1", "--compressor", name, *more)


def test_floors_and_a_baseline_set_the_exit_status(replay, tmp_path):
    (tmp_path / "f.toml").write_text("[floors.all]\nsavings = 0.3\n")
    assert [replay(name, "--floors=f.toml").exit_code for name in ("truncate:200", "passthrough")] == [0, 1]
    assert replay("cmd:head -n 30", "--baseline=b.txt", "--update-baseline").exit_code == 0
    assert [replay(f"cmd:head -n {n}", "--baseline=b.txt").exit_code for n in (35, 29)] == [0, 1]
    assert replay("mask", "--compressor=truncate", "--baseline=b.txt").exit_code == 2


def test_overwrite_removes_only_the_earlier_replay(replay, cli, tmp_path):
    replay("truncate:200", "--compressor=truncate:300", "-o", "out")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    before = sorted((tmp_path / "out").rglob("*"))
    assert "--overwrite" in replay("truncate:100", "-o", "out").stderr
    assert replay("py:mine:misspelt", "-o", "out", "--overwrite").exit_code == 2
    assert sorted((tmp_path / "out").rglob("*")) == before
    assert replay("truncate:100", "-o", "out", "--overwrite").exit_code == 0
    assert list(json.loads(cli("analyze", "out", "--json-output").stdout)["by_compressor"]) == [
        "truncate:100"
    ]
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_overwrite_refuses_the_input_real_traffic_and_foreign_files(replay, tmp_path):
    replay("truncate:200", "-o", "out")
    (tmp_path / "link").symlink_to("out")
    write_recording(tmp_path / "live", exchange((ROWS, "job0")))
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "plan.hrp").write_text("not ours")
    replay("truncate:200", "-o", "trials/last-week")
    write_recording(
        tmp_path / "mixed", exchange((ROWS, "job0"), mode="replay"), exchange((ROWS, ""), id="r2")
    )
    [damaged] = write_recording(tmp_path / "damaged", exchange((ROWS, "job0"))).iterdir()
    damaged.write_bytes(damaged.read_bytes()[:100] + bytes(200))
    before = sorted(tmp_path.rglob("*.hrp"))
    for path, output, reason in [
        ("out", "out", "is part of the input"),
        ("link", "out", "is part of the input"),
        (".", "link", "is part of the input"),
        ("out", "live", "holds recorded traffic"),
        ("out", "mixed", "holds recorded traffic"),
        ("out", "damaged", "is damaged"),
        ("out", "trials", "belongs to another replay"),
        ("out", "other", "is not a record file"),
    ]:
        result = replay("truncate:100", "-o", output, "--overwrite", path=path)
        assert result.exit_code == 2 and reason in " ".join(result.stderr.split())
    assert sorted(tmp_path.rglob("*.hrp")) == before


def test_a_traceback_is_shown_once_whichever_worker_met_it(replay, cli, tmp_path):
    (tmp_path / "chats").mkdir()
    for chat in range(2):
        results = [ROWS, *(f"odd {chat}-{n}" for n in range(20))]
        messages = to_wire(request(*results, task=f"Task {chat}"))["messages"]
        (tmp_path / "chats" / f"{chat}.json").write_text(json.dumps(messages))
    said = replay("py:mine:raises", "--jobs=2", "-o", "out", path="chats").stderr
    assert said.count("Traceback") == 1 and "line 3, in width" in said and "worker.py" not in said
    command = shlex.split(next(line for line in said.splitlines() if "headroom-probes extract" in line))
    assert cli(*command[1:]).exit_code == 0
    assert "odd" in next(tmp_path.glob("case-*/original.txt")).read_text()


def test_a_compressor_that_always_raises_shows_where_and_no_secret(replay):
    result = replay("py:mine:Whole")
    assert result.exit_code == 2 and "in compress" in result.stderr and "Add --output DIR" in result.stderr
    assert "a1B2c3D4e5a1B2c3D4e5" not in result.stderr
