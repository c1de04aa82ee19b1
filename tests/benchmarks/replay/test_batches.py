import json
import os
import signal
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.records import Exchange, read
from tests.benchmarks.replay.test_replay import LISTING, conversation
from tests.builders import write_recording

DAY = 86400
SHRINKERS = """
import os
from headroom_probes.compressors import Compressed

def pid(text):
    return f"{os.getpid()}" if len(text) > 100 else text

def alone(text):
    return pid(text)

alone.parallel = False

class Counting:
    seen = 0

    def compress(self, request, *, model=""):
        self.seen += 1
        return Compressed(request.with_results({len(request.messages) - 1: f"call {self.seen}"}))
"""


def day_of_work(day):
    turns = conversation(
        f"{LISTING[:3000]}\nday {day}", *(f"step {n}" for n in range(9)), session=f"day{day}"
    )
    return [replace(turn, time=day * DAY + at) for at, turn in enumerate(turns)]


@pytest.fixture
def source(tmp_path, monkeypatch):
    """Six conversations of ten turns, interleaved, each in two files."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shrinkers.py").write_text(SHRINKERS)
    turns = [turn for same in zip(*map(day_of_work, range(1, 7)), strict=True) for turn in same]
    write_recording(tmp_path / "in" / "a", *turns[:30])
    write_recording(tmp_path / "in" / "b", *turns[30:])
    return tmp_path / "in"


@pytest.fixture
def report(cli, source):
    return lambda *options: json.loads(cli("replay", source, *options, "--json-output").stdout)


@pytest.mark.parametrize("name", ["reference", "mask", "py:shrinkers:Counting"])
def test_the_report_does_not_depend_on_the_jobs(report, name):
    one, three = (report("--compressor", name, "--jobs", jobs) for jobs in (1, 3))
    assert one == three and one["traffic"]["requests"] == 60 and not one["gaps"]


@pytest.mark.parametrize(("name", "is_shared_out"), [("pid", True), ("alone", False)])
def test_a_compressor_can_refuse_to_run_twice_at_once(cli, source, name, is_shared_out):
    result = cli("replay", source, "--compressor", f"py:shrinkers:{name}", "--jobs", 3, "-o", "out")
    results = (m for turn in read("out") if isinstance(turn, Exchange) for m in turn.compressed.messages)
    assert (len({m.text for m in results if m.text.isdigit()}) > 1) == is_shared_out
    assert ("cannot run twice at once" in result.stderr) != is_shared_out


def test_a_sample_is_of_whole_conversations_and_follows_its_seed(report):
    def drawn(*options):
        sample = report("--jobs", 1, "--sample", *options)
        assert sample["traffic"]["requests"] == 10 * options[0]
        return set(sample["by_session"])

    assert drawn(2) == drawn(2, "--seed", 0) < drawn(4) != drawn(4, "--seed", 1)


def test_every_view_of_a_sample_says_so_and_so_does_a_later_one(cli, source, tmp_path):
    said = "a sample of 2 of 6 conversations, seed 0"
    views = [
        cli(
            "replay", source, "--sample", 2, "-o", "out", "--markdown", "pr.md", "--html", "page.html"
        ).stdout,
        cli("replay", source, "--sample", 2, "--compressor=mask", "--compressor=truncate").stdout,
        cli("analyze", "out").stdout,
        cli("analyze", "out", "--json-output").stdout,
        cli("replay", "out", "--compressor", "truncate").stdout,
        (tmp_path / "pr.md").read_text(),
        (tmp_path / "page.html").read_text().partition("<h1>")[0],
    ]
    assert [said in " ".join(view.split()) for view in views] == [True] * len(views)
    assert "sample" not in cli("replay", source, "--sample", 6).stdout


def test_a_period_keeps_its_turns_and_says_so(cli, source, report):
    chosen = report("--since", "1970-01-03T00:00:05Z", "--until", "1970-01-05T00:00Z")
    assert (chosen["traffic"]["requests"], sorted(chosen["by_session"])) == (15, ["day2", "day3"])
    assert "15 of 60 requests from 1970-01-03T00:00:05Z and before" in chosen["gaps"][0]["reason"]
    empty = cli("replay", source, "--since", "1h")
    assert empty.exit_code == 2 and "None of the 60 requests is from" in empty.stderr


def test_a_copy_and_a_fork_in_other_files_add_only_their_own_turns(source, report):
    parent = day_of_work(1)
    own = replace(parent[-1], id="own", time=DAY + 99)
    write_recording(source / "c", *(replace(turn, session="fork") for turn in (*parent, own)))
    found = report("--jobs", 1)
    assert found["traffic"]["requests"] == 61 and "fork" not in found["by_session"]


@pytest.mark.slow
def test_a_cluster_gives_the_same_report(report):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert report("--scheduler", cluster.scheduler_address) == report("--jobs", 1)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [os.kill, os.killpg])
def test_a_stopped_run_says_so_and_leaves_no_compressor_running(source, tmp_path, stop):
    psutil = pytest.importorskip("psutil")
    command = [sys.executable, "-m", "headroom_probes.cli", "replay", source, "--jobs=2", "-o", "out"]
    run = psutil.Popen(
        [*command, "--compressor=cmd:sleep 50"], start_new_session=True, stderr=subprocess.DEVNULL
    )
    deadline = time.monotonic() + 30
    while sum(child.name() == "sleep" for child in run.children(recursive=True)) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    children = run.children(recursive=True)
    stop(run.pid, signal.SIGINT)
    assert run.wait(20) != 0
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=5)[1])
    assert any("stopped" in gap.reason for gap in analyze(tmp_path / "out", jobs=1).report.gaps)
