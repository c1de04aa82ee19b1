"""The product as a user gets it: installed away from the checkout, with no extra."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.provider import provider

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)


@pytest.fixture(params=["wheel", "git URL"])
def installed(request, tmp_path):
    uv = shutil.which("uv", path=f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if not uv or not (ROOT / ".git").exists():
        pytest.skip("needs uv and a git checkout")
    steps = [(uv, "venv", "--python", sys.executable, "venv")]
    install = (uv, "pip", "install", "--python", "venv", "--constraints", ROOT / "constraints.txt")
    if request.param == "wheel":
        steps += [("git", "clone", ROOT, "source"), (uv, "build", "--python", "venv", "-o", "dist", "source")]
    for step in steps:
        done = run(*step, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    package = next(tmp_path.glob("dist/*.whl"), f"git+{ROOT.as_uri()}")
    done = run(*install, package, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return lambda *arguments: run(tmp_path / "venv/bin/headroom-probes", *arguments, cwd=tmp_path)


AGENT = """
import anthropic

log = "\\n".join(f"step {n} wrote /srv/out/part-{n}.csv" for n in range(400))
call = {"type": "tool_use", "id": "c1", "name": "run", "input": {}}
messages = [
    {"role": "user", "content": "Export the orders"},
    {"role": "assistant", "content": [call]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": log}]},
]
reply = anthropic.Anthropic(api_key="key").messages.create(model="m", max_tokens=9, messages=messages)
print("The agent got:", reply.content[0].text)
"""


def test_demo_and_record_work_once_installed(installed, tmp_path):
    demo = installed("demo", "--output", "demo")
    assert demo.returncode == 0, demo.stderr
    assert all(word in demo.stdout for word in ("retained", "recoverable", "lost"))

    page = installed("analyze", "demo", "--html", "report.html")
    assert page.returncode == 0, page.stderr
    assert (tmp_path / "report.html").stat().st_size > 10_000
    assert installed("gate", "--compressor", "reference").returncode == 0

    with provider("Exported.") as mock:
        options = ("--compressor", "truncate", "--upstream", f"anthropic={mock.url}", "--port", 0)
        record = installed("record", *options, "--output", "own", "--", sys.executable, "-c", AGENT)
    assert record.returncode == 0, record.stderr
    assert "The agent got: Exported." in record.stdout
    assert b"part-200.csv" not in mock.received[0].data
    assert "lost" in installed("find", "own", "/srv/out/part-200.csv").stdout
