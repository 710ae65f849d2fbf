"""The linker does not enforce the architecture, so this does."""

import re

import pytest
from kafkalab.gate import REPOSITORY

MAY_USE = {
    "model": set(),
    "formats": {"model"},
    "config": {"model", "formats"},
    "probes": {"model", "formats", "config"},
    "checks": {"model", "formats", "config"},
    "gate": {"model", "formats", "config", "checks"},
    "edit": {"model", "formats", "probes"},
    "report": {"model"},
}
TOUCH_THE_SYSTEM = {"probes", "edit"}
SYSTEM_HEADER = re.compile(
    r"#include <(unistd\.h|fcntl\.h|sys/(?!auxv)|[fi]o?stream|cstdio|filesystem|boost/)"
)
WRITING_CALL = re.compile(r"O_CREAT|O_TRUNC|::(rename|unlink|mkdir|f?chown|f?chmod)\w*\(")


def sources(layer):
    folders = [layer if layer == "checks" else f"lib/{layer}", f"include/preflight/{layer}"]
    found = [path for folder in folders for path in (REPOSITORY / folder).glob("*.?pp")]
    assert found
    return {path.name: path.read_text() for path in found}.items()


@pytest.mark.parametrize("layer", MAY_USE)
def test_a_layer_keeps_to_its_place(layer):
    for name, text in sources(layer):
        used = set(re.findall(r'#include "preflight/(\w+)/', text))
        assert used <= MAY_USE[layer] | {layer}, name
        assert layer in TOUCH_THE_SYSTEM or not SYSTEM_HEADER.search(text), name
        assert layer == "edit" or not WRITING_CALL.search(text), name
