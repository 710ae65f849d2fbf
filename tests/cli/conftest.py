import inspect
import re

import pytest
from kafkalab import gate
from kafkalab.images import Image
from kafkalab.releases import K39
from made_up_host import Host


@pytest.fixture
def stage(tmp_path_factory):
    """Unpacks a cluster that real Kafka wrote."""
    worlds = []

    def unpack(cluster, dirs=1, variant="", release=K39):
        root = tmp_path_factory.mktemp(cluster)
        worlds.append(Image(cluster, dirs, variant).unpack(root, release))
        for node in worlds[-1].nodes:
            node.write_config()
        return worlds[-1]

    yield unpack
    for world in worlds:
        world.close()


@pytest.fixture
def node(stage):
    """A healthy, stopped node that is broker and controller."""
    return stage("combined").brokers[0]


@pytest.fixture
def migrated(stage):
    """A KRaft broker in dual-write, with version 0 metadata."""
    return stage("migrated").brokers[0]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "host")


@pytest.fixture(scope="session")
def ledger():
    """The rules that the tests so far have seen fire, and pass."""
    return {"fired": set(), "passed": set()}


@pytest.fixture(autouse=True)
def _keep_ledger(request, ledger):
    """A finding counts only in a test that names its rule, and so asserts something about it."""
    gate.answers.clear()
    yield
    source = inspect.getsource(request.function)
    constants = [
        getattr(request.module, name, "") for name in re.findall(r"\b[A-Z_]{4,}\b", source)
    ]
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    named = f"{source} {constants} {parameters}"
    for report in (answer.report for answer in gate.answers if "findings" in answer.report):
        ledger["fired"] |= {each["rule"] for each in report["findings"] if each["rule"] in named}
        ledger["passed"] |= set(report["passed"])


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "ledger" in inspect.signature(item.function).parameters)
