import pytest


def pytest_addoption(parser):
    parser.addoption("--shard", default="0/1", help="run every Nth test, starting at K: K/N")
    parser.addoption(
        "--again", action="store_true", help="ask real Kafka even where it is on record"
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    first, step = map(int, config.getoption("--shard").split("/"))
    config.selected_any = bool(items)
    items[:] = items[first::step]


def pytest_sessionfinish(session, exitstatus):
    # A selection can be smaller than the number of shards.
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.selected_any:
        session.exitstatus = pytest.ExitCode.OK
