"""`analyze`: what it prints, what it writes, and how it exits."""

import json
import re
import shlex
import stat

import pytest

from headroom_probes.records.model import Exchange, Gap, Tool
from headroom_probes.records.storage.writer import Writer
from tests.builders import exchange, headroom_line, request, write_recording
from tests.views import LISTING, MARKED, everyday
from tests.views import recording as recording

CUT = ("port=8080\npid=45127", "port=8080")


def report(cli, *arguments):
    return json.loads(cli("analyze", *arguments, "--json-output").stdout)


def floors(tmp_path, text):
    (tmp_path / "floors.toml").write_text(f'version = "1"\n[floors.all]\n{text}\n')
    return tmp_path / "floors.toml"


def test_the_first_line_is_the_answer(cli, tmp_path):
    done = cli("analyze", write_recording(tmp_path, exchange(CUT)))
    assert (done.exit_code, done.stderr) == (0, "")
    assert re.fullmatch(r"Saved \d+\.\d% of tokens, lost 50\.0% of facts", done.stdout.splitlines()[0])


def test_harm_comes_before_the_tables_and_advice_after(cli, recording):
    out = cli("analyze", recording).stdout
    headings = ["3 causes", "1 needed fact lost", "Dimension", "Ratio", "Transform", "Content", "Tool"]
    places = [out.index(f"\n{heading}") for heading in (*headings, "What to change", "Next")]
    assert places == sorted(places)
    assert "; 1 distortion" in " ".join(out.partition("\n\n")[0].split())


def test_a_loss_comes_with_its_line_its_call_its_use_and_what_to_change(cli, recording):
    out = cli("analyze", recording, "--all").stdout
    assert "status  step=0" in out
    assert "line 3: 45127  in  pid=45127" in out
    assert "used by bash: kill 45127" in out
    assert re.search(r"\d%  status \(tool\): 1 lacking turn, 1 needed fact, \d lost facts", out)


def test_a_marker_that_cannot_be_followed_says_what_to_change(cli, tmp_path):
    turn = exchange((LISTING, MARKED), tools=(Tool("ls", "{}"),))
    out = " ".join(cli("analyze", write_recording(tmp_path, turn)).stdout.split())
    assert "Offer the agent the compressor's retrieval tool: 2 facts lost" in out


def test_unmeasured_results_are_in_the_headline(cli, tmp_path):
    turn = exchange(("size=512\n\n", "size=512"), CUT, failures={"call_1": "timed out"})
    out = cli("analyze", write_recording(tmp_path, turn)).stdout
    assert out.splitlines()[0].endswith("lost 0% of facts; 1 result unmeasured")
    assert "1 result of run: the compressor failed: timed out" in out


def test_the_report_stays_short_until_all_is_asked_for(cli, tmp_path):
    turns = [exchange(CUT, id=f"r{n}", tool=f"tool{n:02}", session=f"talk{n:02}") for n in range(40)]
    write_recording(tmp_path, *turns)
    short, whole = cli("analyze", tmp_path).stdout, cli("analyze", tmp_path, "--all").stdout
    assert len(short.splitlines()) < 55
    assert "Tool (3 of 40)" in short
    assert all(f"tool{n:02}" in whole and f"talk{n:02}" in whole for n in range(40))


def test_the_next_commands_run_as_printed_under_the_same_rules(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recording(tmp_path / "it's here", exchange(("see ticket OPS-QQ\nport=8080", "port=8080")))
    (tmp_path / "own.toml").write_text("[patterns]\nticket = 'OPS-[A-Z]+'\n")
    out = cli("analyze", "it's here", "--config", "own.toml").stdout
    assert "ticket (your pattern)" in out
    show, extract, page = (cli(*shlex.split(line)[1:]) for line in out.partition("\nNext\n")[2].splitlines())
    assert "line 1: OPS-QQ" in show.stdout
    assert (extract.exit_code, page.exit_code) == (0, 0)
    assert f"--config {tmp_path / 'own.toml'}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("filters", "tools"),
    [
        (["--tool", "ls", "--tool", "pytest"], {"ls", "pytest"}),
        (["--model", "small"], {"status", "pytest"}),
        (["--conversation", "be"], {"ls", "run"}),
        (["--since", "2026-03-02T00:00Z"], {"ls", "run"}),
        (["--until", "2026-03-01T00:01Z"], {"status"}),
        (["--since", "99999w", "--model", "large", "--tool", "ls"], {"ls"}),
    ],
)
def test_filters_choose_results(cli, recording, filters, tools):
    assert {result["tool"] for result in report(cli, recording, *filters)["results"]} == tools


def test_a_filtered_report_says_so_and_sets_a_tools_losses_beside_its_own_savings(cli, recording):
    tool = report(cli, recording)["by_tool"]["status"]
    out = cli("analyze", recording, "--tool", "status").stdout
    assert "Filters  --tool status" in out
    assert out.splitlines()[1].startswith(
        f"Saved {1 - tool['tokens_after'] / tool['tokens_before']:.1%} of tokens"
    )
    assert "--tool status --html" in out


def test_json_with_no_file_is_all_that_standard_output_gets(cli, recording, tmp_path):
    done = cli("analyze", recording, "--json-output", "--floors", floors(tmp_path, "distortions = 0"))
    assert json.loads(done.stdout)["summary"]["distortions"] == 1
    assert done.exit_code == 1
    assert "FAIL" in done.stderr


@pytest.mark.parametrize(
    ("choice", "verdicts"),
    [("none", set()), ("lost", {"lost"}), ("all", {"lost", "recoverable", "retained"})],
)
def test_facts_chooses_what_the_json_lists_and_nothing_else(cli, recording, choice, verdicts):
    results = report(cli, recording, "--facts", choice)["results"]
    assert {fact["verdict"] for result in results for fact in result["facts"]} == verdicts
    assert cli("analyze", recording, "--facts", choice).stdout == cli("analyze", recording).stdout


def test_files_are_written_for_their_owner_alone(cli, recording, tmp_path):
    files = {flag: tmp_path / "new" / flag[2:] for flag in ("--json-output", "--html", "--markdown")}
    done = cli("analyze", "--recordings", recording, *(word for pair in files.items() for word in pair))
    assert done.stdout.startswith("1 of 1 turn would have lacked")
    assert [stat.S_IMODE(file.stat().st_mode) for file in files.values()] == [0o600] * 3


@pytest.mark.parametrize(("limit", "status", "word"), [(1, 0, "PASS"), (0, 1, "FAIL")])
def test_floors_set_the_status_and_stand_in_the_summary(cli, recording, tmp_path, limit, status, word):
    policy, summary, junit = (
        floors(tmp_path, f"distortions = {limit}"),
        tmp_path / "pr.md",
        tmp_path / "j.xml",
    )
    done = cli("analyze", recording, "--floors", policy, "--markdown", summary, "--junit", junit)
    assert done.exit_code == status
    assert word in done.stdout
    assert word in summary.read_text()
    assert f'failures="{status}"' in junit.read_text()


def test_a_compressor_that_changed_nothing_fails_its_savings_floor_in_every_output(cli, tmp_path):
    folder = write_recording(tmp_path / "recording", exchange(("port=8080",) * 2))
    outputs = ("--markdown", tmp_path / "pr.md", "--html", tmp_path / "page.html")
    done = cli("analyze", folder, "--floors", floors(tmp_path, "savings = 0.1"), *outputs)
    assert done.exit_code == 1
    for text in (done.stdout, outputs[1].read_text(), outputs[3].read_text()):
        assert "Saved 0% of tokens, found no facts to judge" in text


@pytest.mark.parametrize(
    ("records", "options", "advice"),
    [
        ([], [], "reached the recorder"),
        ([exchange(("port=8080",) * 2)], [], "changed none"),
        ([Exchange(id="r", original=request("port=8080"), compressed=None)], [], "headroom-probes replay"),
        ([exchange(CUT)], ["--tool", "other"], "matches the filters"),
    ],
)
def test_nothing_measured_exits_2_says_what_to_check_and_writes_nothing(
    cli, tmp_path, records, options, advice
):
    (tmp_path / "in").mkdir()
    done = cli("analyze", write_recording(tmp_path / "in", *records), *options, "--html", tmp_path / "page")
    assert (done.exit_code, done.stdout) == (2, "")
    assert advice in done.stderr
    assert not (tmp_path / "page").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["no-such-folder"], "no-such-folder"),
        (["--since", "yesterday"], "is not a time"),
        (["--junit", "out.xml"], "needs --floors"),
        (["--json-output", "--markdown", "-"], "Only one output"),
        (["--html", "/dev/null/page.html"], "Cannot write"),
        (["--floors", "no-such.toml"], "no-such.toml"),
    ],
)
def test_wrong_usage_exits_2_with_a_reason(cli, recording, options, message):
    done = cli("analyze", recording, *options)
    assert done.exit_code == 2
    assert message in done.stderr


def test_json_output_never_overwrites_a_recording_that_follows_it(cli, recording):
    (file,) = recording.iterdir()
    before = file.read_bytes()
    done = cli("analyze", recording, "--json-output", file)
    assert (done.exit_code, file.read_bytes()) == (2, before)


def test_a_malformed_line_is_counted_and_named_on_standard_error(cli, tmp_path):
    (tmp_path / "events.jsonl").write_text(headroom_line(CUT) + "{broken\n")
    done = cli("analyze", tmp_path)
    assert done.exit_code == 0
    assert re.search(r"Warning: .*events\.jsonl\D+2", done.stderr)
    assert "Gaps in the recording: 1 malformed" in done.stdout


def test_a_flood_of_gaps_is_summed_up(cli, tmp_path):
    write_recording(tmp_path, exchange(CUT), *(Gap("dropped", f"cause {n}") for n in range(50)))
    warnings = cli("analyze", tmp_path).stderr.splitlines()
    assert len(warnings) == 21
    assert "30 dropped more" in warnings[-1]


@pytest.mark.parametrize("command", [["analyze"], ["show", "call_0"], ["find", "45127"]])
def test_stray_and_open_files_are_noted_on_standard_error(cli, tmp_path, command):
    with Writer(tmp_path) as writer:
        writer.write(everyday()[0])
        writer.commit()
        (tmp_path / "notes.json").write_text('{"to": "do"}')
        done = cli(command[0], tmp_path, *command[1:])
    notes = done.stderr.splitlines()
    assert done.exit_code == 0
    assert [note.startswith("Note: ") for note in notes] == [True, True]
    assert "notes.json" in done.stderr
    assert ".hrp" in done.stderr
    assert "notes.json" not in done.stdout
