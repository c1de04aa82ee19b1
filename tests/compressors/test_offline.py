import socket
from pathlib import Path

import pytest

from headroom_probes.compressors import CompressorError
from headroom_probes.compressors.offline import offline_worker, refuse_network, scratch_environment


class Dialer:
    def __init__(self, allowed):
        refuse_network(except_ports=(allowed,))

    def dial(self, port):
        socket.create_connection(("127.0.0.1", port)).close()
        return str(Path.home())


def test_a_worker_reaches_only_its_own_port_and_has_a_scratch_home(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    with socket.create_server(("127.0.0.1", 0)) as ours, socket.create_server(("127.0.0.1", 0)) as other:
        environment, port = scratch_environment(ours), ours.getsockname()[1]
        worker = offline_worker("dialer", Dialer, port, timeout=20, environment=environment)
        assert worker.call("dial", port) == environment["HOME"] != str(Path.home())
        assert "OPENAI_API_KEY" not in environment
        with pytest.raises(CompressorError, match="offline"):
            worker.call("dial", other.getsockname()[1])
