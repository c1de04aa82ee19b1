"""What the addon costs: time added to a 500 KB request, and memory over many requests.

    python scripts/bench_recorder.py [latency|memory] [--requests N] [--pause MS] [--drop-headers]

Requests go back to back through client -> mitmdump -> relay -> mitmdump -> provider, all on loopback, so the
writer thread's work on each request competes with the next, unless --pause parts them.
Exits 1 if a goal is missed.
"""

import argparse
import contextlib
import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from headroom_probes.recorder.launch import HOST, free_ports, launch

MOST_ADDED_MS = 5
MOST_GROWTH_MB = 10
BLOCK = 25
"""Requests sent one way before the other way gets its turn."""
REPLY = json.dumps({"choices": [{"message": {"role": "assistant", "content": "Done."}}]}).encode()


def post(connection, data, headers):
    connection.request("POST", "/v1/chat/completions", data, headers)
    response = connection.getresponse()
    if response.status != 200:
        sys.exit(f"A request got status {response.status}.")
    return response.read()


@contextlib.contextmanager
def server(forward_to=None, drop_headers=False):
    """A provider, or a relay that stands where the compressor would and changes a word in each result."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def setup(self):
            super().setup()
            self.onward = forward_to and http.client.HTTPConnection(HOST, forward_to)

        def do_POST(self):
            data, reply = self.rfile.read(int(self.headers["content-length"])), REPLY
            if self.onward:
                reply = post(
                    self.onward, data.replace(b"BEGIN", b"begin"), {} if drop_headers else self.headers
                )
            self.send_response(200)
            self.send_header("content-length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{running.server_port}"
        running.shutdown()


@contextlib.contextmanager
def bare(folder, targets, ports):
    command = [Path(sys.executable).with_name("mitmdump"), "-q", "--set", f"confdir={folder}"]
    command += ["--set", "connection_strategy=lazy"]
    for target, port in zip(targets, ports, strict=True):
        command += ["--mode", f"reverse:{target}@{HOST}:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while len(psutil.Process(process.pid).net_connections("tcp")) < len(ports):
                if process.poll() is not None:
                    sys.exit("mitmdump did not start.")
                time.sleep(0.1)
            yield argparse.Namespace(process=process)
        finally:
            process.terminate()


@contextlib.contextmanager
def chain(start, drop_headers):
    ports = free_ports(2)
    with (
        tempfile.TemporaryDirectory() as folder,
        server() as provider,
        server(ports[1], drop_headers) as relay,
        start(folder, [relay, provider], ports=ports) as proxy,
        contextlib.closing(http.client.HTTPConnection(HOST, ports[0])) as connection,
    ):
        yield connection, proxy, psutil.Process(proxy.process.pid)


def bodies(results):
    """A conversation of 5 KB results. Each request has one that is new, and loses its oldest."""
    chance, turns = random.Random(0), []
    for number in range(2**31):
        lines = (
            f'{chance.getrandbits(48):012x} "GET /api/items/{row}" 200 in {row * 7} ms' for row in range(97)
        )
        call = {"id": f"call_{number}", "type": "function", "function": {"name": "run", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": call["id"], "content": "BEGIN\n" + "\n".join(lines)}
        turn = json.dumps([{"role": "assistant", "tool_calls": [call]}, result])[1:-1]
        turns = [*turns, turn][-results:]
        if len(turns) == results:
            yield f'{{"model":"m","messages":[{{"role":"user","content":"Go."}},{",".join(turns)}]}}'.encode()


def latency(requests, options):
    source, times, seconds = bodies(98), ([], []), []
    with chain(bare, options.drop_headers) as without, chain(launch, options.drop_headers) as added:
        before = [sum(process.cpu_times()[:2]) for *_, process in (without, added)]
        # In turns, so that a change in the machine's load falls on both.
        for _ in range(requests // BLOCK):
            block = [next(source) for _ in range(BLOCK)]
            for (connection, *_), taken in zip((without, added), times, strict=True):
                for data in block:
                    start = time.perf_counter()
                    post(connection, data, {})
                    taken.append((time.perf_counter() - start) * 1000)
                    time.sleep(options.pause / 1000)
                time.sleep(0.2)
        for (*_, process), start in zip((without, added), before, strict=True):
            seconds.append(sum(process.cpu_times()[:2]) - start)
    recorder = added[1]
    print(f"{len(times[0])} requests of {len(data) // 1000} KB; {recorder.recorded} recorded")
    for name, taken, cpu in zip(("bare", "addon"), times, seconds, strict=True):
        median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        print(f"  {name:6} median {median:5.1f} ms, p95 {p95:5.1f} ms, CPU {cpu * 1000 / len(taken):5.1f} ms")
    extra = statistics.median(times[1]) - statistics.median(times[0])
    print(f"  added at the median: {extra:.1f} ms (goal: at most {MOST_ADDED_MS})")
    return extra <= MOST_ADDED_MS and recorder.recorded == len(times[1])


def memory(requests, options):
    source, sizes = bodies(4), []
    with chain(launch, options.drop_headers) as (connection, recorder, process):
        for _ in range(10):
            for _ in range(requests // 10):
                post(connection, data := next(source), {})
            sizes.append(process.memory_info().rss / 1e6)
    sent = requests // 10 * 10
    print(f"{sent} requests of {len(data) // 1000} KB; {recorder.recorded} recorded")
    print("  resident MB after each tenth:", " ".join(f"{size:.0f}" for size in sizes))
    growth = max(sizes[1:]) - sizes[0]
    print(f"  growth after the first tenth: {growth:.1f} MB (goal: at most {MOST_GROWTH_MB})")
    return growth <= MOST_GROWTH_MB and recorder.recorded == sent


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("only", nargs="?", choices=["latency", "memory"])
    parser.add_argument("--requests", type=int, help="default: 500 for latency, 20000 for memory")
    parser.add_argument("--drop-headers", action="store_true", help="make the addon pair by content")
    parser.add_argument("--pause", type=float, default=0, help="ms between the requests of `latency`")
    options = parser.parse_args()
    met = [
        measure(max(options.requests or requests, BLOCK), options)
        for measure, requests in ((latency, 500), (memory, 20_000))
        if options.only in (None, measure.__name__)
    ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
