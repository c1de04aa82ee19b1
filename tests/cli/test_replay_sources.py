"""What `replay` reads when it is given no path, or a folder of plain tool outputs."""

import json

import pytest

from tests.records.importers.transcripts.more_samples import cline, copilot, otlp, pi
from tests.records.importers.transcripts.samples import LOG, claude_session, codex_session, jsonl

VARIABLES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "PI_CODING_AGENT_DIR"]
VARIABLES += ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "APPDATA", "CLINE_DATA_DIR"]


@pytest.fixture
def replay(cli, tmp_path, monkeypatch):
    """Writes some files in an empty home, and replays."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)

    def run(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("replay", *arguments, "--compressor=truncate:200", "--jobs=1", "--json-output")

    return run


def changed(result):
    return len(json.loads(result.stdout)["results"])


def test_with_no_path_it_lists_and_reads_the_usual_folders(replay, monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    tasks = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks"
    files = {
        ".claude/projects/p/s.jsonl": jsonl(claude_session(LOG + "1")),
        "moved/sessions/2026/rollout-1.jsonl": jsonl(codex_session(LOG + "2")),
        ".pi/agent/sessions/p/s.jsonl": jsonl(pi(LOG + "3")),
        ".copilot/session-state/s/events.jsonl": jsonl(copilot(LOG + "4")),
        f"{tasks}/1/api_conversation_history.json": json.dumps(cline(LOG + "5")),
        f"{tasks}/2/api_conversation_history.json": '[{"role": "user", "cont',
        ".local/share/opencode/auth.json": "{}",
    }
    result = replay(files)
    assert result.exit_code == 0 and changed(result) == 5
    assert f"Reading: {tmp_path / 'moved/sessions'} (Codex, 1 file)" in result.stderr
    assert result.stderr.count("Reading:") == 5 and "cut off" in result.stderr


def test_with_no_path_and_no_transcript_it_says_what_it_looked_for(replay):
    result = replay({})
    assert result.exit_code == 2 and "usual folders of Claude Code, Codex" in result.stderr
    assert "--plain needs a PATH" in replay({}, "--plain").stderr


def test_a_folder_of_other_text_is_one_result_a_file(replay):
    files = {
        "out/a.log": LOG,
        "out/deep/a.log": (LOG + "\r\n").encode("utf-16"),
        "out/logo.png": b"\x89PNG\0",
    }
    result = replay(files | {"out/latin.txt": b"caf\xe9"}, "out")
    assert [found["session"] for found in json.loads(result.stdout)["results"]] == ["a.log", "deep/a.log"]
    assert "as plain tool output" in result.stderr and "not text" in result.stderr
    assert any("read as plain tool outputs" in gap["reason"] for gap in json.loads(result.stdout)["gaps"])
    assert "latin.txt, line 1, is not UTF-8" in result.stderr


def test_beside_a_transcript_text_files_are_results_only_when_asked(replay):
    files = {"out/a.log": LOG, "out/s.jsonl": jsonl(claude_session())}
    result = replay(files, "out")
    assert changed(result) == 1 and "plain" not in result.stderr
    assert changed(replay({}, "out", "--plain")) == 2
    assert replay({}, "out/a.log").exit_code == 2 and changed(replay({}, "out/a.log", "--plain")) == 1


def test_a_damaged_transcript_is_not_taken_for_an_output(replay):
    result = replay({"out/chat.json": '{"messages": [{"role": "user", "content": "' + LOG}, "out")
    assert result.exit_code == 2 and "plain" not in result.stderr


def test_a_trace_of_other_work_is_an_output_like_any_other(replay):
    assert changed(replay({"out/a.log": LOG, "out/trace.json": json.dumps(otlp([{"sql": LOG}]))}, "out")) == 2
