import contextlib
import json
import re

import pytest

from headroom_probes.records.protocols.openai_chat import to_wire
from tests.benchmarks.replay.test_replay import LISTING, PATH
from tests.builders import exchange, request, write_recording
from tests.compressors.samples import LOG


@pytest.fixture
def replay(cli, tmp_path, monkeypatch):
    """Replays a plain message list, in which the agent uses a path from the middle of a listing."""
    monkeypatch.chdir(tmp_path)
    messages = to_wire(request(LISTING, LOG))["messages"]
    (tmp_path / "chat.txt").write_text(
        json.dumps([*messages, {"role": "assistant", "content": f"See {PATH}"}])
    )

    def run(*names, options=()):
        return cli("replay", "chat.txt", "--jobs", 1, *(f"--compressor={name}" for name in names), *options)

    return run


def test_it_prints_the_report_and_keeps_nothing_unless_asked(replay, tmp_path):
    result = replay("truncate")
    assert result.exit_code == 0 and "Saved" in result.stdout and PATH in result.stdout
    assert [file.name for file in tmp_path.iterdir()] == ["chat.txt"]


def test_it_writes_an_ordinary_recording(replay, cli):
    replayed = json.loads(replay(options=["-o", "out", "--json-output"]).stdout)
    assert replayed == json.loads(cli("analyze", "out", "--jobs", 1, "--json-output").stdout)
    assert replayed["needed"] == {"total": 1, "retained": 0, "recoverable": 1, "lost": 0}
    again = cli("replay", "out", "--compressor", "truncate", "--jobs", 1, "--json-output")
    assert json.loads(again.stdout)["needed"]["lost"] == 1


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(replay, monkeypatch):
    monkeypatch.setattr("headroom_probes.cli.pace._LOG_EVERY_SECONDS", -1)
    assert "Replaying turns through truncate: 2 of 3." in replay("truncate").stderr

    shown = []
    bar = contextlib.nullcontext(lambda task, done, total: shown.append(task))
    monkeypatch.setattr("headroom_probes.cli.replay.progress", lambda: bar)
    replay("truncate")
    assert any(task.startswith("Replaying turns through truncate") for task in shown)


def test_two_runs_never_share_a_folder(replay):
    replay(options=["-o", "out"])
    result = replay(options=["-o", "out"])
    assert result.exit_code == 2 and "already holds a recording" in result.stderr


def test_several_compressors_stand_beside_truncate_at_the_same_savings(replay, tmp_path):
    result = replay("reference", "cmd:head -n 200", options=["--markdown", "pr.md"])
    rows = re.findall(r"(?m)^( *\S.{,22}?)  +([\d.]+)%  ", result.stdout)
    assert [name.partition(":")[0] for name, _ in rows] == ["reference", "  truncate", "cmd", "  truncate"]
    saved = [float(share) for _, share in rows]
    assert saved[1::2] == pytest.approx(saved[::2], abs=0.5) and abs(saved[0] - saved[2]) > 10
    assert "| `reference` |" in (tmp_path / "pr.md").read_text()


@pytest.mark.parametrize(("name", "said"), [("cmd:exit 3", "status 3"), ("passthrough", "changed none")])
def test_nothing_measured_is_no_success(replay, name, said):
    result = replay(name)
    assert result.exit_code == 2 and said in result.stderr and not result.stdout


def test_a_compressor_that_fails_is_shown_as_such_beside_the_others(replay):
    said = " ".join(replay("truncate", "cmd:exit 3").stdout.split())
    assert (
        "Failed: cmd:exit 3." in said and "cmd:exit 3 - - - - - -" in said and "2 results unmeasured" in said
    )


def test_replay_compare_and_analyze_give_the_same_decision_and_never_a_sum(replay, cli, tmp_path):
    replay("truncate:500", "truncate:900", "passthrough", options=["-o", "out", "--html", "replay.html"])
    folders = sorted((tmp_path / "out").iterdir())
    compared = cli("compare", *folders, "--html", "compare.html")
    analyzed = cli("analyze", "out", "--html", "analyze.html")
    assert analyzed.stdout.startswith(compared.stdout) and "same 1 conversation: 3 turns " in compared.stdout
    assert len({(tmp_path / f"{name}.html").read_text() for name in ("replay", "compare", "analyze")}) == 1
    one = json.loads(cli("analyze", "out", "--compressor", "truncate:500", "--json-output").stdout)
    assert list(one["by_compressor"]) == ["truncate:500"]
    assert cli("compare", *folders, "--fail-on-regression").exit_code == 2


def test_compare_fails_on_a_regression_only_when_asked(replay, cli, tmp_path):
    replay("reference", "truncate", options=["-o", "out"])
    worse, better = ("out/reference", "out/truncate"), ("out/truncate", "out/reference")
    shown = cli("compare", *worse, "--markdown", "pr.md")
    assert shown.exit_code == 0 and PATH in shown.stdout and PATH in (tmp_path / "pr.md").read_text()
    assert [cli("compare", *pair, "--fail-on-regression").exit_code for pair in (worse, better)] == [1, 0]
    assert "part_200/" not in shown.stdout and "part_200/" in cli("compare", *worse, "--all").stdout


@pytest.mark.slow
@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini-cli", "swe-agent"])
def test_real_transcripts_replay_and_reference_loses_nothing(cli, shared, client):
    report = json.loads(cli("replay", shared / "corpus" / "native" / client, "--json-output").stdout)
    assert report["summary"]["changed"] and not report["unmeasured"]
    assert not any(tally["lost"] for tally in report["aggregate"].values())


def test_a_secret_in_a_compressors_name_stays_out_of_its_folders_name(cli, tmp_path):
    source = write_recording(tmp_path / "in", exchange(("one\ntwo", "one\ntwo")))
    names = ("--compressor", "cmd:API_KEY=zq8vt2mw9xlp4kd7 head -n 1", "--compressor", "passthrough")
    assert cli("replay", source, *names, "--output", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out" / "cmd-api-key-head-n-1").is_dir()


def test_a_report_overwrites_an_old_report_but_no_transcript_and_no_other_output(cli, tmp_path):
    transcript, report = tmp_path / "chat.json", tmp_path / "report.json"
    text = json.dumps([{"role": "user", "content": "Go"}, {"role": "tool", "content": LISTING}])
    transcript.write_text(text)
    assert [cli("replay", transcript, "--json-output", report).exit_code for _ in range(2)] == [0, 0]
    assert cli("replay", transcript, "--json-output", transcript).exit_code == 2
    assert transcript.read_text() == text
    assert "same file" in cli("replay", transcript, "--html", report, "--markdown", report).stderr
