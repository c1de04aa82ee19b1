"""What was released keeps working. Adding to it passes; removing from it fails."""

from pathlib import Path

import pytest

from headroom_probes.analyzer import load_config
from headroom_probes.benchmarks import SuiteRunner, load_floors
from tests.released.surface import REQUIRED, surface

RELEASED = set(Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines())

CONFIGURATION = r"""
ignore = ['trace=\S+']
[patterns]
order = 'ORD-\d+'
alert = { pattern = 'ALERT (?P<value>.+)', dimension = "errors" }
[[markers]]
name = "vault"
pattern = '\[vault (?P<handle>\w+)\]'
way = "shell"
tools = ["vault_get"]
command = 'vault get (?P<handle>\w+)'
hints = ["[vault "]
digests = ["md5"]
reach = [0, 40]
"""
FLOORS = """
version = "3"
[floors.json]
accuracy = 0.9
savings = 0.3
net_savings = 0.2
[floors.all]
numerics = 0.8
artifacts = 0.7
errors = 1
needed = 0.95
distortions = 2
gaps = 1
retained_only = true
"""


@pytest.fixture(scope="module")
def today():
    return set(surface())


def test_nothing_that_was_released_is_missing(today):
    missing = sorted(line for line in RELEASED - today if not line.endswith(REQUIRED))
    assert not missing, "Released, and now missing:\n" + "\n".join(missing)


def test_no_released_command_or_function_demands_more_than_it_did(today):
    demands = [line for line in today - RELEASED if line.endswith(REQUIRED)]
    broken = sorted(line for line in demands if line.rpartition(": ")[0] in RELEASED)
    assert not broken, "Existing callers do not give these:\n" + "\n".join(broken)


@pytest.mark.parametrize("name", ["headroom-probes.toml", "pyproject.toml"])
def test_a_configuration_with_every_released_key_is_found_and_read(tmp_path, monkeypatch, name):
    text = CONFIGURATION
    if name == "pyproject.toml":
        text = text.replace("[patterns]", "[tool.headroom-probes.patterns]")
        text = "[tool.headroom-probes]" + text.replace("[[markers]]", "[[tool.headroom-probes.markers]]")
    (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    config = load_config()
    assert config.ignore == (r"trace=\S+",)
    assert {each.name: each.dimension for each in config.patterns} == {
        "order": "artifacts",
        "alert": "errors",
    }
    [marker] = config.markers
    assert (marker.way, marker.digests, marker.reach) == ("shell", ("md5",), (0, 40))


def test_a_floors_file_with_every_released_key_is_read(tmp_path):
    (tmp_path / "floors.toml").write_text(FLOORS)
    policy = load_floors(tmp_path / "floors.toml")
    one, every = policy.for_kind("json"), policy.for_kind("all")
    assert (policy.version, one.accuracy, one.savings, one.net_savings) == ("3", 0.9, 0.3, 0.2)
    assert (every.numerics, every.artifacts, every.errors, every.needed) == (0.8, 0.7, 1, 0.95)
    assert (every.distortions, every.gaps, every.retained_only) == (2, 1, True)


def test_the_suite_runner_takes_every_released_keyword(tmp_path):
    """Its signature says only `**settings`, so the list cannot hold these."""
    models = {"provider": "openai", "judge_model": "a-judge", "judge_provider": "openai", "max_tokens": 50}
    compressor = {"compressor": "truncate", "port": None, "proxy": False, "timeout": 5}
    cases = {"n": 1, "seed": 3, "margin": 2, "data": tmp_path, "similarity": False, "run_code": False}
    run = {"budget_usd": 1, "price": None, "dry_run": False, "cache": False, "concurrency": 1}
    runner = SuiteRunner(
        offline=True, recording=tmp_path / "recording", **models, **compressor, **cases, **run
    )
    result = runner.run()
    assert (result.compressor, result.seed, result.margin) == ("truncate", 3, 2)
