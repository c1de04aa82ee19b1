"""The commands in examples/benchmarks.yml."""

import shlex
from pathlib import Path

import yaml

from headroom_probes.cli.main import cli as group

WORKFLOW = yaml.safe_load((Path(__file__).parents[4] / "examples" / "benchmarks.yml").read_text())


def arguments(job, compressor):
    (command,) = (s["run"] for s in WORKFLOW["jobs"][job]["steps"] if s.get("run", "").startswith("headroom"))
    return shlex.split(command.replace("$COMPRESSOR", compressor))[1:]


def test_the_pull_request_job_needs_no_key_and_fails_on_a_loss(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert cli(*arguments("offline", "reference"), "-n", 3).exit_code == 0
    assert "Info Retention" in (tmp_path / "results" / "report_card.md").read_text()
    assert cli(*arguments("offline", "truncate:200"), "-n", 3).exit_code == 1


def test_the_weekly_job_asks_for_every_tier_within_a_budget():
    name, *options = arguments("weekly", "reference")
    given = group.get_command(None, name).make_context(name, options).params
    assert (given["tier"], given["ci"], given["run_code"], given["budget_usd"]) == (3, True, True, 5)
