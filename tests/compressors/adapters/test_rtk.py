import json

import pytest

from headroom_probes.compressors import compress_safely, expand_safely, load_router
from headroom_probes.compressors.adapters.rtk import filter_for
from headroom_probes.records.model import Exchange, Lookup
from tests.builders import analyze_records, write_recording
from tests.compressors.samples import called, replayed, results

IMITATED = {
    "cd app && CI=1 python -m pytest -q 2>&1": "pytest",
    "uv run mypy .": "mypy",
    "ruff check src": "ruff-check",
    "cargo test": "cargo-test",
    "go build ./...": "go-build",
    "npx tsc --noEmit": "tsc",
    "git -C app diff HEAD~1": "git-diff",
    "git status": "git-status",
    "grep -rn 'a|b' src": "grep",
    "rg --line-number port": "grep",
    "find . -name '*.py' 2>/dev/null": "find",
}
FAILURES = "".join(
    f"____ test_{n} ____\n\n    def test_{n}():\n>       assert total() == {7000 + n}\n"
    f"E       assert {9000 + n} == {7000 + n}\n\ntest_a.py:{100 + n}: AssertionError\n"
    for n in range(30)
)
PYTEST = f"=== test session starts ===\n\n=== FAILURES ===\n{FAILURES}=== 30 failed, 2 passed in 1.35s ===\n"


@pytest.mark.parametrize(("command", "name"), IMITATED.items())
def test_the_filter_follows_from_the_command(command, name):
    assert filter_for(command) == name


@pytest.mark.parametrize(
    "command",
    [
        "pytest | tail",
        "pytest; ls",
        "pytest\nls",
        "pytest >log",
        "git diff --stat",
        "grep -r x .",
        "finder",
        "a '",
    ],
)
def test_output_in_another_form_gets_no_filter(command):
    assert filter_for(command) is None


@pytest.fixture(scope="module")
def rtk():
    return load_router("rtk")


@pytest.mark.slow
def test_rtk_has_each_filter_and_would_run_each_command(rtk):
    answer = compress_safely(rtk, called(*(("Bash", {"command": each}, "ok") for each in IMITATED)))
    assert not answer.failures
    assert [each for each in IMITATED if not rtk._run("rewrite", "--", each).output] == []


@pytest.mark.slow
def test_what_rtk_hid_is_recalled(rtk):
    records = replayed(rtk, called(("Bash", {"command": "pytest"}, PYTEST)))
    [lookup] = [record for record in records if isinstance(record, Lookup)]
    assert "9029" in lookup.text and "9029" not in records[1].compressed.messages[-1].text
    assert analyze_records(records).report.summary.tally.recoverable > 0
    assert expand_safely(rtk, "0" * 16).text is None


@pytest.mark.slow
def test_what_the_client_put_around_the_output_stays(rtk):
    wrapped = (
        PYTEST,
        json.dumps({"output": PYTEST, "metadata": {"exit_code": 1}}),
        f"<returncode>1</returncode>\n<output>\n{PYTEST}</output>",
        f"Exit code: 1\nWall time: 2 seconds\nOutput:\n{PYTEST}",
    )
    bare, *others = results(compress_safely(rtk, called(*(("shell", {"cmd": "pytest"}, w) for w in wrapped))))
    assert len(bare) < len(PYTEST)
    assert json.loads(others[0]) == {"output": bare, "metadata": {"exit_code": 1}}
    assert others[1:] == [each.replace(PYTEST, bare) for each in wrapped[2:]]


@pytest.mark.slow
def test_replay_says_how_much_it_could_imitate(cli, tmp_path):
    commands = ("pytest", "ls -la", "echo hi", f"touch {tmp_path}/ran")
    turn = called(*(("Bash", {"command": each}, PYTEST + each) for each in commands), ("Read", {}, PYTEST))
    write_recording(tmp_path / "in", Exchange(id="r1", original=turn, compressed=None, mode="capture"))
    result = cli("replay", tmp_path / "in", "--compressor", "rtk")
    assert "imitated for 1 of 4 shell commands (25%)" in " ".join(result.stderr.split())
    assert "1 changed, 3 untouched, 1 unmeasured" in result.stdout
    assert not (tmp_path / "ran").exists()
