import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.compressors.samples import TABLE
from tests.provider import provider

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "compression_gate.py"


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = {"id": "deep", "content": TABLE, "question": "units of SKU-150?", "expected": 5950}
    Path("cases.json").write_text(json.dumps([case]))
    Path("floors.toml").write_text("[floors.tabular]\naccuracy = 1\nsavings = 0.5")
    return ("gate", "--fixtures", "cases.json", "--floors", "floors.toml")


def test_own_fixtures_and_floors_pass_and_leave_a_recording(cli, own):
    assert cli(*own, "--output", "run").exit_code == 0
    assert json.loads(cli("analyze", "run", "--json-output").stdout)["traffic"]["retrievals"] == 1


def test_a_failure_exits_1_and_names_the_case_in_every_output(cli, own):
    result = cli(*own, "--compressor", "truncate", "--markdown", "-", "--junit", "junit.xml")
    assert result.exit_code == 1 and result.stdout.startswith("## ")
    assert "`deep`" in result.stdout and "deep" in result.stderr
    assert "deep" in ElementTree.parse("junit.xml").find(".//failure").get("message")


def test_the_budget_reaches_the_compressor(cli, own):
    assert "saved too little: deep" in cli(*own, "--budget", 0.8).stdout


@pytest.mark.slow
def test_a_model_can_answer(cli, own, monkeypatch):
    with provider(default="There are 5,950.") as mock:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        result = cli(*own, "--model", "local")
    assert result.exit_code == 0 and "Solver: local." in result.stdout and len(mock.received) == 2


def test_a_floor_with_no_case_exits_2(cli, own):
    result = cli(*own[:3])
    assert result.exit_code == 2 and "--floors FILE" in result.stderr


@pytest.mark.parametrize(("compressor", "code"), [("reference", 0), ("passthrough", 1)])
def test_the_example_runs(tmp_path, compressor, code):
    run = subprocess.run([sys.executable, EXAMPLE, compressor, "--output", tmp_path], capture_output=True)
    assert run.returncode == code and b"tabular" in run.stdout and any(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--output", "--junit", "--markdown"])
def test_an_unwritable_output_is_refused_before_the_run(cli, tmp_path, option):
    (tmp_path / "file").touch()
    done = cli("gate", option, tmp_path / "file" / "out")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "file is not a folder" in done.stderr
