import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("office")

from local_server import serving  # noqa: E402
from office import Office, Proxy  # noqa: E402

# Set before any framework is imported: nothing may leave the machine, or be written to the developer's home.
_home = tempfile.TemporaryDirectory()
for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_", "CUSTODY_", "OTEL_"))]:
    del os.environ[name]
os.environ.update(
    INSTALLER_HOME=str(Path.home()),
    HOME=_home.name,
    XDG_DATA_HOME=_home.name,
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
    OTEL_SDK_DISABLED="true",
    OPENAI_AGENTS_DISABLE_TRACING="true",
)


def pytest_unconfigure():
    _home.cleanup()


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """One real server for all tests. Each puts its own contract in force, and has its own runs."""
    with serving(tmp_path_factory.mktemp("custody")) as (url, admin):
        yield Office(url, admin)


@pytest.fixture
def proxy(office):
    with Proxy(office.url) as proxy:
        yield proxy
