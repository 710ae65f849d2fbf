import pytest
from guestlab.capture import Capture
from guestlab.machine import booted
from guestlab.node import USER


def pytest_addoption(parser):
    parser.addoption(
        "--recapture", action="store_true", help="rewrite the fixtures that come from the guest"
    )


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """One boot for all tests, with our package and the service's user."""
    with booted(tmp_path_factory.mktemp("guest")) as running:
        running.run(f"useradd --system --user-group {USER}")
        running.install_program()
        yield running


@pytest.fixture
def capture(request, guest):
    return Capture(guest, request.config.getoption("--recapture"))
