import functools
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("HEADROOM_PROBE_RECORD_DIR", raising=False)


@pytest.fixture(scope="session")
def shared():
    """Outside data, which is not part of the project."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("no ../shared folder")
    return SHARED


@pytest.fixture
def cli():
    """Runs a command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner

    from headroom_probes.cli.main import cli as group

    def run(*arguments, **options):
        return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False, **options)

    return run


@pytest.fixture(scope="session")
def probes():
    """Runs a command as a process of its own."""

    def run(*arguments, timeout=120, **options):
        command = [sys.executable, "-m", "headroom_probes.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)

    return run


@pytest.fixture(scope="session")
def client_run(tmp_path_factory):
    """Gives the `Run` of a real client by its name. Each is driven once, so leave its files as they are."""
    from tests.clients.programs import INSTALLED
    from tests.clients.scenarios import drive

    if not INSTALLED.is_dir():
        pytest.fail("The clients are not installed. `make test-slow` installs them.")
    return functools.cache(lambda name: drive(name, tmp_path_factory.mktemp(name)))
