"""Fixtures for tests under the real hosts. Before them, run `. .ci/tools.sh` and `cargo build`."""

import pytest

from harness import HOSTS, MEWKIT, Project


def pytest_sessionstart():
    for program in [MEWKIT, *HOSTS.values()]:
        if not program.exists():
            raise pytest.UsageError(f"{program} is missing: run `. .ci/tools.sh` and `cargo build`")


@pytest.fixture(params=HOSTS)
def host(request):
    """Runs the test once for each host."""
    return request.param


@pytest.fixture
def project(tmp_path):
    """An empty git repository. mewkit is on its PATH but not yet registered."""
    return Project(tmp_path.resolve())
