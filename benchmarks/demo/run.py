"""Records the demo's agent, and replays the recording through the demo's compressor."""

import os
import tempfile

import httpx

from headroom_probes.benchmarks.demo.compressor import DemoCompressor
from headroom_probes.benchmarks.demo.script import model_reply, run_agent
from headroom_probes.benchmarks.demo.server import serving
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.recorder.launch import launch
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.importers.sources import read


def record_demo(folder: str | os.PathLike[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="headroom-probes-") as capture:
        # No proxy from the environment: the demo's traffic stays on this machine.
        with (
            httpx.Client(trust_env=False, timeout=30) as client,
            serving(model_reply) as provider_url,
            launch(capture, [provider_url], options={"probes_capture": True}) as recorder,
        ):
            try:
                run_agent(client, recorder.urls[0])
            except httpx.HTTPError as error:
                raise ProbesError(f"The demo's agent got no answer over loopback: {error}") from error
        write_recording(replay(read(capture), DemoCompressor()), folder)
