"""The same report from the cache, from every core, from a cluster and from a bucket."""

import os
import signal
import stat
import time

import pytest

from headroom_probes.analyzer import analysis
from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.pipeline import cache, jobs, packing, runner, workers
from headroom_probes.analyzer.render.jsonreport import to_json
from headroom_probes.records.errors import ProbesError
from tests.builders import exchange, headroom_line, write_recording
from tests.headroom_proxy import free_port


def pair(number, lines=5):
    rows = [
        f"job {number}-{row} wrote /srv/out/{number}/{row}.bin size={number * 91 + row}"
        for row in range(lines)
    ]
    return "\n".join(rows), "\n".join(rows[::3])


def conversation(name, turns=4):
    pairs = [pair(name * 100 + turn) for turn in range(turns)]
    return "".join(headroom_line(*pairs[: n + 1], id=f"r{n}", task=f"task {name}") for n in range(turns))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "events.jsonl").write_text("".join(map(conversation, range(5))) + "broken\n")
    return write_recording(tmp_path, exchange(pair(9001)))


@pytest.fixture
def work(monkeypatch):
    """Counts the results judged and the sources read."""
    done = {"judged": 0, "read": 0}

    def counted(module, name, key):
        real = getattr(module, name)

        def spy(*arguments):
            done[key] += 1
            return real(*arguments)

        monkeypatch.setattr(module, name, spy)

    counted(jobs, "judge", "judged")
    counted(runner, "read_source", "read")
    return done


def test_neither_stretches_nor_processes_change_the_report(folder, monkeypatch):
    expected = to_json(analyze(folder, jobs=1, cache=False).report)
    monkeypatch.setattr(analysis, "_STRETCH_BYTES", 3000)
    monkeypatch.setattr(workers, "_HEAVY_SCAN_BYTES", 0)
    monkeypatch.setattr(runner, "_BATCH_TOKENS", 100)
    assert to_json(analyze(folder, jobs=3, cache=False).report) == expected


def test_a_folder_that_has_grown_pays_only_for_what_is_new(folder, work, monkeypatch):
    monkeypatch.setattr(analysis, "_STRETCH_BYTES", 3000)
    first = analyze(folder).report
    assert work["judged"] == 21
    assert work["read"] > 6
    work.update(judged=0, read=0)
    assert analyze(folder).report == first
    assert work == {"judged": 0, "read": 0}
    with (folder / "events.jsonl").open("a") as file:
        file.write(conversation(7, turns=1))
    grown = analyze(folder).report
    assert work == {"judged": 1, "read": 1}
    assert grown == analyze(folder, cache=False).report


def test_the_cache_is_keyed_on_the_rules_and_the_settings(folder, work, monkeypatch):
    analyze(folder)
    assert analyze(folder, config=Config(ignore=(r"/srv\S+",))).report.aggregate["artifacts"].total == 0
    monkeypatch.setattr(cache, "rules_version", lambda: "other rules")
    analyze(folder)
    assert work["judged"] == 3 * 21


def test_the_cache_is_private_and_optional(folder):
    analyze(folder, cache=False)
    assert not cache.cache_file().exists()
    analyze(folder)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (cache.cache_file(), cache.cache_file().parent)]
    assert modes == [0o600, 0o700]


@pytest.mark.parametrize("start", [0, 0.5, 0.9])
def test_a_corrupt_cache_changes_nothing(folder, start):
    expected = analyze(folder).report
    data = bytearray(cache.cache_file().read_bytes())
    for offset in range(int(len(data) * start), len(data), 7):
        data[offset] ^= 0x55
    cache.cache_file().write_bytes(data)
    assert analyze(folder).report == analyze(folder).report == expected


def test_the_cache_forgets_what_is_no_longer_used(monkeypatch):
    def use(action):
        store = cache.Cache(enabled=True)
        found = action(store)
        store.close()
        return found

    value = packing.pack("text")
    use(lambda store: (store.put("old", value), store.put("used", value)))
    later = time.time() + (cache.KEPT_DAYS + 1) * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    use(lambda store: store.get("used"))
    assert use(lambda store: (store.get("old"), store.get("used"))) == (None, value)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_report(tmp_path):
    import distributed

    for number in range(24):
        write_recording(tmp_path, exchange(pair(number, lines=2500), task=f"task {number}"))
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        victims = list(client.run(os.getpid).values())[:1]

        def kill_part_way(task, done, total):
            if task == "Judging" and done >= 2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        remote = analyze(tmp_path, scheduler=cluster.scheduler_address, cache=False, progress=kill_part_way)
    assert not victims
    assert to_json(remote.report) == to_json(analyze(tmp_path, cache=False).report)


@pytest.mark.slow
def test_an_absent_scheduler_is_one_clear_error(folder, monkeypatch):
    monkeypatch.setattr("headroom_probes.analyzer.pipeline.workers._CONNECT_SECONDS", 1)
    with pytest.raises(ProbesError, match="Cannot reach a Dask scheduler"):
        analyze(folder, scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.slow
def test_a_bucket_gives_the_same_report(tmp_path, probes, monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    # Large enough to be read in stretches, by several processes.
    padding = " " * 2**20 + "\n"
    (tmp_path / "events.jsonl").write_text("".join(conversation(n) + padding for n in range(20)))
    write_recording(tmp_path / "day 2", exchange(pair(9001)))
    port = free_port()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    try:
        bucket = boto3.resource("s3").create_bucket(Bucket="probes")
        for file in filter(os.path.isfile, tmp_path.rglob("*")):
            bucket.put_object(Key=f"recording/{file.relative_to(tmp_path)}", Body=file.read_bytes())
        remote = probes("analyze", "s3://probes/recording", "--json-output", "--jobs", 2)
        missing = probes("analyze", "s3://probes/elsewhere")
    finally:
        server.stop()
    assert (remote.returncode, remote.stderr) == (0, "")
    assert remote.stdout == probes("analyze", tmp_path, "--json-output").stdout
    assert (missing.returncode, "does not exist" in missing.stderr) == (2, True)
