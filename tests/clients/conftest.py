import functools

import pytest

from tests.clients.programs import INSTALLED
from tests.clients.scenarios import drive


@pytest.fixture(scope="session")
def client_run(tmp_path_factory):
    """Gives the `Run` of a real client by its name. Each is driven once, so leave its files as they are."""
    if not INSTALLED.is_dir():
        pytest.fail("The clients are not installed. `make test-slow` installs them.")
    return functools.cache(lambda name: drive(name, tmp_path_factory.mktemp(name)))
