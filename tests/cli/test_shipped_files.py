"""Files that are shipped twice, or that name what the program defines."""

import re

from kafkalab.gate import REPOSITORY, ask

INTEGRATIONS = REPOSITORY / "integrations"
ROLE = INTEGRATIONS / "ansible/ansible_collections/kafka_preflight/storage/roles/install"


def test_the_role_has_the_packages_units():
    def contents(folder):
        return {path.name: path.read_text() for path in folder.iterdir()}

    units = contents(INTEGRATIONS / "systemd")
    assert contents(ROLE / "files") == units
    assert [name for name in units if name not in (ROLE / "tasks/hooks.yml").read_text()] == []


def test_the_alerts_name_rules_that_exist():
    alerts = (INTEGRATIONS / "prometheus/kafka-preflight.rules.yml").read_text()
    named = set("|".join(re.findall(r'rule=~?"([^"]+)"', alerts)).split("|"))
    assert named - {rule["id"] for rule in ask("explain").report} == set()
