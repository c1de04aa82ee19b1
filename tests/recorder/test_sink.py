import itertools
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import threading
import time

import pytest

from headroom_probes.recorder import sink as sink_module
from headroom_probes.recorder.sink import Sink
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Gap
from tests.builders import exchange


def turn(number, size=0):
    noise = random.Random(number).randbytes(size // 2).hex()
    return exchange(
        (f"job={number} pid=45127 {noise}", f"job={number}"), id=f"r{number}", session=f"s{number}"
    )


def ids(folder):
    return [record.id for record in read(folder) if isinstance(record, Exchange)]


def gaps(folder, kind):
    return [record for record in read(folder) if isinstance(record, Gap) and record.kind == kind]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def hold(sink, **options):
    """Keeps the writer busy until the event that this gives is set."""
    started, release = threading.Event(), threading.Event()

    def item():
        started.set()
        release.wait(30)
        return ()

    sink.put(item, **options)
    started.wait(30)
    return release


def test_items_are_written_in_order_and_functions_run_on_another_thread(tmp_path):
    threads = []

    def later():
        threads.append(threading.current_thread())
        yield from (turn(1), Gap("unpaired", "no other side", 2), Gap("notice", "a remark"))

    sink = Sink(tmp_path)
    for item in (turn(0), later, turn(2)):
        sink.put(item)
    sink.close()
    sink.close()
    sink.put(turn(3))
    assert ids(tmp_path) == ["r0", "r1", "r2"]
    assert threads[0] is not threading.current_thread()
    assert sink.counts == (3, 2)
    assert [gap.reason for gap in gaps(tmp_path, "notice")] == ["a remark"]


def test_a_function_that_fails_is_counted_without_its_message(tmp_path):
    def failing():
        yield turn(0)
        raise ValueError("the body held hunter2")

    sink = Sink(tmp_path)
    sink.put(failing)
    sink.put(turn(1))
    sink.close()
    assert ids(tmp_path) == ["r0", "r1"]
    assert gaps(tmp_path, "unreadable") == [Gap("unreadable", "the recorder failed on it (ValueError)")]


def test_a_record_that_cannot_be_encoded_costs_only_itself(tmp_path):
    sink = Sink(tmp_path)
    for item in (turn(0), exchange(("a", "b"), tokens_before=2**70), turn(1)):
        sink.put(item)
    sink.close()
    assert ids(tmp_path) == ["r0", "r1"]
    assert sink.counts == (2, 1)


def test_an_exchange_is_committed_with_no_more_traffic_and_no_close(tmp_path):
    sink = Sink(tmp_path)
    sink.put(turn(0))
    until(lambda: sink.counts.recorded == 1)
    assert ids(tmp_path) == ["r0"]
    sink.close()


def test_half_a_second_of_backlog_does_not_pass_without_a_commit(tmp_path):
    sink, seen = Sink(tmp_path), []
    release = hold(sink)
    sink.put(turn(0))
    for _ in range(10):
        sink.put(lambda: time.sleep(0.05) or ())
    sink.put(lambda: seen.extend(ids(tmp_path)) or ())
    release.set()
    sink.close()
    assert seen == ["r0"]


def test_a_large_body_does_not_hold_up_the_commit_before_it(tmp_path):
    sink = Sink(tmp_path)
    sink.put(turn(0))
    release = hold(sink, size=100 * 2**20)
    assert ids(tmp_path) == ["r0"]
    release.set()
    sink.close()


@pytest.mark.parametrize("size", [0, 100 * 2**20], ids=["by count", "by bytes"])
def test_what_a_full_queue_drops_is_counted_and_shown_by_analyze(tmp_path, cli, monkeypatch, size):
    monkeypatch.setattr(sink_module, "QUEUE_ITEMS", 100 if size else 2)
    sink = Sink(tmp_path)
    release = hold(sink)
    for number in range(39):
        sink.put(turn(number), size=size)
    release.set()
    sink.close()
    assert ids(tmp_path) == ["r0", "r1"]
    assert sink.counts == (2, 37)
    shown = cli("analyze", tmp_path)
    assert any("37" in line and "queue was full" in line for line in shown.output.splitlines())
    (gap,) = json.loads(cli("analyze", tmp_path, "--json-output").stdout)["gaps"]
    assert (gap["kind"], gap["count"]) == ("dropped", 37)


def test_a_deleted_folder_is_made_again_and_loses_no_later_exchange(tmp_path):
    folder = tmp_path / "recording"
    sink = Sink(folder)
    sink.put(turn(0))
    until(lambda: sink.counts.recorded == 1)
    shutil.rmtree(folder)
    for number in range(1, 301):
        sink.put(turn(number))
    sink.close()
    assert ids(folder) == [f"r{number}" for number in range(1, 301)]
    assert sink.counts == (301, 0)
    assert "deleted" in gaps(folder, "notice")[0].reason


# A limit on the size of files fails a write as a full disk does: after a part of it, or at once.
FULL_DISK = """
import resource, sys
from tests.recorder.test_sink import Sink, turn, until
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
sink = Sink(sys.argv[1])
sink.put(turn(0))
until(lambda: sink.counts.recorded == 1)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), limits[1]))
for number in range(1, 4):
    sink.put(turn(number, 10_000))
    until(lambda: sink.counts.skipped == number)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
sink.put(turn(4))
sink.close()
print(*sink.counts)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk_is_counted_and_recording_goes_on_when_there_is_room(tmp_path, room):
    command = [sys.executable, "-c", FULL_DISK, tmp_path, str(room)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["2", "3"], done.stderr
    assert done.stderr.count("Cannot write to") == 1
    assert ids(tmp_path) == ["r0", "r4"]
    assert sum(gap.count for gap in gaps(tmp_path, "dropped")) == 3
    assert gaps(tmp_path, "damaged") == []
    assert all(list(read(file)) for file in tmp_path.iterdir())


def test_the_count_of_losses_is_written_once_it_can_be_with_no_more_traffic(tmp_path):
    folder = tmp_path / "recording"
    sink = Sink(folder)
    shutil.rmtree(folder)
    folder.touch()
    sink.put(turn(0))
    until(lambda: sink.counts.skipped == 1)
    folder.unlink()
    until(lambda: any(folder.glob("*")) and gaps(folder, "dropped"))
    sink.close()
    assert [gap.count for gap in gaps(folder, "dropped")] == [1]


def test_the_cap_removes_the_oldest_record_files_and_nothing_else(tmp_path):
    others = [tmp_path / name for name in ("notes.txt", "kept.hrp", "compression-events-1.jsonl")]
    for file in others:
        file.write_bytes(b"\n" * 50_000)
    sink = Sink(tmp_path, max_bytes=40_000)
    for number in range(30):
        sink.put(turn(number, 6000), size=2**20)
    sink.close()
    files = sorted(tmp_path.glob("probes-*"))
    assert 30_000 < sum(file.stat().st_size for file in files) <= 40_000
    assert sink.files == tuple(files)
    kept = ids(files)
    assert kept == [f"r{number}" for number in range(30 - len(kept), 30)]
    assert any("cap on disk use" in gap.reason for gap in gaps(files, "notice"))
    assert all(file.exists() for file in others)


def test_a_cap_smaller_than_one_exchange_keeps_the_last(tmp_path):
    sink = Sink(tmp_path, max_bytes=1000)
    for number in range(3):
        sink.put(turn(number, 6000), size=2**20)
    sink.close()
    assert ids(tmp_path) == ["r2"]


def test_bad_settings_fail_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ProbesError, match="Cannot write to"):
        Sink(tmp_path / "file" / "recording")
    with pytest.raises(ProbesError, match="more than 0"):
        Sink(tmp_path, max_bytes=0)


def test_analyze_works_on_a_folder_that_is_being_written_and_capped(tmp_path, cli):
    sink, stop = Sink(tmp_path, max_bytes=100_000), threading.Event()

    def traffic():
        for number in range(10**6):
            sink.put(turn(number, 3000), size=2**20)
            if stop.wait(0.005):
                return

    thread = threading.Thread(target=traffic)
    thread.start()
    try:
        until(lambda: sink.counts.recorded > 70)
        runs = [cli("analyze", tmp_path, "--json-output", "--jobs", 1) for _ in range(4)]
    finally:
        stop.set()
        thread.join()
        sink.close()
    for run in runs:
        assert run.exit_code == 0, run.stderr
        report = json.loads(run.stdout)
        assert report["results"]
        assert report["unmeasured"] == []
        assert all("45127" in [fact["text"] for fact in result["facts"]] for result in report["results"])


def write_until_killed(folder, counted):
    sink = Sink(folder)
    for number in itertools.count():
        sink.put(exchange((f"{number} {os.urandom(20_000).hex()}", ""), id=str(number)), size=2**20)
        while number > counted.value + 20:
            counted.value = sink.counts.recorded
            time.sleep(0.0005)


@pytest.mark.slow
def test_fifty_kills_lose_nothing_that_was_counted_as_recorded(tmp_path):
    delays, processes = random.Random(1), multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
    for attempt in range(50):
        folder, counted = tmp_path / str(attempt), processes.RawValue("i", 0)
        process = processes.Process(target=write_until_killed, args=(folder, counted), daemon=True)
        process.start()
        until(lambda counted=counted: counted.value)
        time.sleep(delays.uniform(0, 0.03))
        process.kill()
        process.join()
        found = [record for record in read(folder) if isinstance(record, Exchange)]
        assert len(found) >= counted.value
        for number, record in enumerate(found):
            label, noise = record.original.messages[-1].text.split()
            assert (record.id, label, len(noise)) == (str(number), str(number), 40_000)


STILL_FULL = """
import os, resource, sys
from tests.recorder.test_sink import Sink, turn, until
sink = Sink(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
for number in range(20):
    sink.put(turn(number))
    if number == 9:
        until(lambda: sink.counts.skipped == 10)
sink.close()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_recorder_that_stops_on_a_full_disk_counts_all_that_it_lost(tmp_path):
    subprocess.run([sys.executable, "-c", STILL_FULL, tmp_path], capture_output=True, timeout=120, check=True)
    assert [gap.count for gap in gaps(tmp_path, "dropped")] == [20]
