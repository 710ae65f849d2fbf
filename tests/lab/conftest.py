import hashlib
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--claims", type=Path, help="an empty folder, by which several runs share out the tests"
    )
    parser.addoption(
        "--again", action="store_true", help="ask real Kafka even where it is on record"
    )


def claim(folder, item):
    try:
        (folder / hashlib.sha256(item.nodeid.encode()).hexdigest()).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Like xdist, whose workers could not each have namespaces of their own."""
    folder = session.config.getoption("--claims")
    if folder is None or session.testsfailed or session.config.option.collectonly:
        return None
    claimed = (item for item in session.items if claim(folder, item))
    item = next(claimed, None)
    while item and not session.shouldfail:
        # A test's teardown must know which fixtures the next one keeps.
        following = next(claimed, None)
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        item = following
    return True
