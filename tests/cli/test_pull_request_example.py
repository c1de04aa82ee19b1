"""The shell steps of the example workflow, run as GitHub runs them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "status", "verdict"), [({}, 0, "PASS"), ({"COMPRESSOR": "truncate:300"}, 1, "FAIL")]
)
def test_the_workflow_writes_its_summary_whether_or_not_the_floors_hold(tmp_path, settings, status, verdict):
    workflow = yaml.safe_load((ROOT / "examples" / "pull-request.yml").read_text())
    steps = {step.get("name"): step.get("run") for step in workflow["jobs"]["report"]["steps"]}
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = {
        **os.environ,
        **workflow["env"],
        **settings,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path / "temp"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "job.md"),
    }
    statuses = [
        subprocess.run(["bash", "-e", "-c", steps[name]], cwd=tmp_path, env=env).returncode
        for name in ("Replay", "Check the floors", "Summarize the job")
    ]
    assert statuses == [0, status, 0]
    summary = (tmp_path / "job.md").read_text()
    assert summary.startswith("### ") and "Saved" in summary.splitlines()[0]
    assert f"**{verdict}" in summary
    assert (tmp_path / "report.html").is_file()
