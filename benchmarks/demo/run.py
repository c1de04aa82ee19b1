"""Starts the demo's servers and the recorder, and runs the agent through them."""

import os

import httpx

from headroom_probes.benchmarks.demo.script import model_reply, run_agent
from headroom_probes.benchmarks.demo.servers import Proxy, serving
from headroom_probes.recorder.launch import launch
from headroom_probes.records.errors import ProbesError


def record_demo(folder: str | os.PathLike[str]) -> None:
    # No proxy from the environment: the demo's traffic stays on this machine.
    with httpx.Client(trust_env=False, timeout=30) as client:
        proxy = Proxy(client)
        with (
            serving(lambda body, _: model_reply(body)) as provider_url,
            serving(proxy) as proxy_url,
            launch(folder, [proxy_url, provider_url]) as recorder,
        ):
            agent_url, proxy.upstream = recorder.urls
            try:
                run_agent(client, agent_url)
            except httpx.HTTPError as error:
                raise ProbesError(f"The demo's agent got no answer over loopback: {error}") from error
