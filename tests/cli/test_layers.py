"""The linker does not enforce the architecture, so this does."""

import re

import pytest
from kafkalab.gate import REPOSITORY, ask

# Each may use those before it, unless it is named below.
LAYERS = ["base", "releases", "model", "formats", "config", "view", "rules", "checks", "gate"]
MAY_USE = {layer: set(LAYERS[:place]) for place, layer in enumerate(LAYERS)}
MAY_USE |= {
    "probes": MAY_USE["view"],
    "edit": MAY_USE["view"] | {"probes"},
    "report": {"base", "releases", "model", "view"},
}
TOUCH_THE_SYSTEM = {"probes", "edit"}
SYSTEM_HEADER = re.compile(
    r"#include <(unistd\.h|fcntl\.h|sys/(?!auxv)|[fi]o?stream|cstdio|filesystem|boost/(?!filesystem/path))"
)
WRITING_CALL = re.compile(r"O_CREAT|O_TRUNC|::(rename|unlink|mkdir|f?chown|f?chmod)\w*\(")


def sources(*folders):
    found = [path for folder in folders for path in (REPOSITORY / folder).rglob("*.?pp")]
    assert found
    return {str(path.relative_to(REPOSITORY)): path.read_text() for path in found}.items()


@pytest.mark.parametrize("layer", MAY_USE)
def test_a_layer_keeps_to_its_place(layer):
    for name, text in sources(layer, f"lib/{layer}", f"include/preflight/{layer}"):
        used = set(re.findall(r'#include "preflight/(\w+)/', text))
        assert used <= MAY_USE[layer] | {layer}, name
        assert layer in TOUCH_THE_SYSTEM or not SYSTEM_HEADER.search(text), name
        assert layer == "edit" or not WRITING_CALL.search(text), name


def test_a_rules_id_stands_only_in_its_definition():
    texts = {
        name: re.sub(r"\.supersedes = \{[^}]*\}", "", text)
        for name, text in sources("checks", "cmd", "include", "lib")
    }
    for rule in (each["id"] for each in ask("explain").report):
        spelled = re.compile(rf"(?<![\w.]){re.escape(rule)}(?![\w-])")
        places = [name for name, text in texts.items() for _ in spelled.findall(text)]
        assert len(places) == 1 and places[0].startswith(f"checks/{rule.split('.')[0]}/"), rule


def test_checks_hold_rules_and_nothing_else():
    for name, text in sources("checks"):
        assert "constexpr Rule " in text, name
        assert "operation().name" not in text and "it.name" not in text, "ask a property"


def test_each_trait_names_its_source_and_has_a_test_of_its_boundary():
    table = (REPOSITORY / "lib/releases/kafka_version.cpp").read_text().split("traits_of")[1]
    tests = (REPOSITORY / "tests/unit/releases_test.cpp").read_text()
    rows = re.findall(r"^ +\.(\w+) =\s[^;]*?,( *// \w+.*)?$", table, re.MULTILINE)
    assert len(rows) > 30
    for trait, source in rows:
        assert re.search(rf"\b{trait}\b", tests), trait
        assert source or trait == "supported" or trait.endswith("_level"), trait
