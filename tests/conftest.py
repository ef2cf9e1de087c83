"""What every test gets: seeded Hypothesis runs and the command line."""

import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from bpe_toolkit._runtime import library
from bpe_toolkit.cli.main import cli

# No deadlines, since machines vary.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # the oracle's thread pool does not survive a fork


def pytest_configure():
    library.load()  # so that no test sees the kernels being rebuilt


@pytest.fixture
def bpe():
    """Run a command in this process: `bpe("decode", path, input="1 2")` has exit_code, stdout(_bytes) and stderr."""

    def run(*arguments, input=None):
        return CliRunner().invoke(cli, list(map(str, arguments)), input=input, catch_exceptions=False)

    return run
