"""A run that did not finish never passes, and leaves nothing behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Gap
from headroom_probes.records.storage.endings import NEVER_CLOSED
from headroom_probes.records.storage.writer import Writer
from tests.builders import exchange, write_recording

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and file locks")

CUT = ("port=8080 pid=45127", "port=8080")


@pytest.fixture
def floors(cli, tmp_path):
    file = tmp_path / "floors.toml"
    file.write_text("[floors.all]\ngaps = 0\n")
    return lambda folder: cli("analyze", folder, "--floors", file).exit_code


def regressed(cli, before, after):
    return cli("compare", before, after, "--fail-on-regression").exit_code


@contextlib.contextmanager
def running(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)


# Its forked child outlives it.
WRITER = f"""
import os, sys, time
from tests.builders import Writer, exchange
writer = Writer(sys.argv[1], max_file_bytes=int(sys.argv[2]))
writer.write(exchange({CUT}))
writer.commit()
if not os.fork():
    print(flush=True)
time.sleep(60)
"""


@pytest.mark.parametrize("file_bytes", [10**6, 1], ids=["inside a file", "between files"])
def test_an_open_file_passes_until_its_writer_is_killed(cli, floors, tmp_path, file_bytes):
    whole, folder = write_recording(tmp_path / "whole", exchange(CUT)), tmp_path / "open"
    with running("-c", WRITER, folder, file_bytes) as writer:
        writer.stdout.readline()
        assert (floors(folder), regressed(cli, whole, folder)) == (0, 0)
        assert floors(shutil.copytree(folder, tmp_path / "copy")) == 1
        writer.kill()
        writer.wait()
        assert (floors(folder), regressed(cli, whole, folder), regressed(cli, folder, whole)) == (1, 1, 1)
        assert regressed(cli, tmp_path / "copy", folder)


def test_half_a_commit_is_no_gap_while_its_writer_is_at_it(floors, tmp_path):
    with Writer(tmp_path / "open") as writer:
        writer.write(exchange(CUT))
        writer.commit()
        writer.path.write_bytes(writer.path.read_bytes() + writer.path.read_bytes()[:20])
        assert floors(tmp_path / "open") == 0


def test_an_unclosed_file_is_not_hidden_by_one_that_is_joined_to_it(floors, tmp_path):
    with Writer(tmp_path / "open") as writer:
        writer.write(exchange(CUT))
        writer.commit()
        unclosed = writer.path.read_bytes()
    (tmp_path / "joined.hrp").write_bytes(unclosed + writer.path.read_bytes())
    assert floors(tmp_path / "joined.hrp") == 1


@pytest.mark.parametrize("ending, kept", [("SIGTERM", True), ("SIGTERM", False), ("SIGHUP", False)])
def test_a_stopped_replay_says_so_or_leaves_nothing(cli, tmp_path, ending, kept):
    source = write_recording(tmp_path / "source", exchange(CUT))
    (temporary := tmp_path / "tmp").mkdir()
    arguments = ["replay", source, "--compressor", f"cmd:touch {tmp_path}/began; sleep 20"]
    arguments += ["--output", tmp_path / "out"] * kept
    # The tests may be run under nohup, whose children ignore SIGHUP.
    main = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
    main += "from headroom_probes.cli.main import main; main()"
    with running("-c", main, *arguments, env={**os.environ, "TMPDIR": str(temporary)}) as replay:
        while not (tmp_path / "began").exists():
            assert replay.poll() is None
            time.sleep(0.02)
        replay.send_signal(getattr(signal, ending))
        assert replay.wait(15) == 130
    assert not list(temporary.iterdir())
    if kept:
        assert "stopped before its end" in cli("analyze", tmp_path / "out").stderr


WORKERS = """
import os, time
from headroom_probes.analyzer.pipeline.workers import start_workers
def work(_):
    os.write(1, b"began\\n")
    time.sleep(60)
with start_workers(2, None) as workers:
    list(workers.map(work, [1, 2, 3], heavy=True))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the workers must be forked")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_workers_end_with_their_parent(ending):
    with running("-c", WORKERS, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline() == parent.stdout.readline() == b"began\n"
        parent.send_signal(getattr(signal, ending))
        # The pipe ends only when every worker has.
        parent.communicate(timeout=15)
        assert parent.returncode


HANGING = """
import sys, time
def shorten(text):
    if "hang" in text:
        print("began", file=sys.stderr, flush=True)
        time.sleep(20)
    return text[:9]
"""


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_killed_replay_fails_its_floors_and_leaves_no_process(floors, tmp_path, jobs):
    (tmp_path / "hanging.py").write_text(HANGING)
    turns = [exchange((f"port=8080 pid={n} {'hang' * (n == 599)}", ""), session=f"s{n}") for n in range(600)]
    source = write_recording(tmp_path / "source", *turns)
    arguments = ["replay", source, "--compressor", "py:hanging:shorten", "--jobs", jobs, "--output", "out"]
    with running("-m", "headroom_probes.cli", *arguments, cwd=tmp_path, stderr=subprocess.PIPE) as replay:
        assert b"began\n" in iter(replay.stderr.readline, b"")
        replay.kill()
        # The pipe ends only when every process that inherited it has.
        replay.communicate(timeout=15)
    assert any(gap.reason == NEVER_CLOSED for gap in read(tmp_path / "out") if isinstance(gap, Gap))
    assert floors(tmp_path / "out") != 0
