"""What every test gets: seeded Hypothesis runs and the command line."""

import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from bpe_toolkit._runtime import library
from bpe_toolkit.cli.main import cli

DAY = 24 * 60 * 60

# No deadlines, since machines vary.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # the oracle's thread pool does not survive a fork
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > DAY:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(DAY)  # some HTTP clients overflow on a timeout that is meant as "never"


def pytest_configure():
    library.load()  # so that no test sees the kernels being rebuilt


@pytest.fixture
def bpe():
    """Run a command in this process: `bpe("decode", path, input="1 2")` has exit_code, stdout(_bytes) and stderr."""

    def run(*arguments, input=None):
        return CliRunner().invoke(cli, list(map(str, arguments)), input=input, catch_exceptions=False)

    return run
