#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: gate
short_description: Ask whether an operation is safe on a Kafka or ZooKeeper node
description: Runs one gate. It never changes anything, and runs in check mode too.
author: kafka-preflight maintainers
extends_documentation_fragment: [kafka_preflight.storage.node]
options:
  gate:
    description: The operation that is about to be done.
    type: str
    required: true
    choices: [format, start, stop, restart, migrate, rollback, finalize, upgrade]
  to:
    description: For C(upgrade), the release, or the directory of its installation. Quote a number.
    type: str
  release_version:
    description: For C(finalize), ask about this release's feature levels, and not about the migration.
    type: str
  phase:
    description: Where the cluster is now.
    type: str
    choices: [zookeeper, pre-migration, dual-write, kraft]
  new_cluster:
    description: This blank node founds a cluster, and replaces nothing.
    type: bool
    default: false
  ignore_formatted:
    description: As C(kafka-storage format) takes it.
    type: bool
    default: false
  strict:
    description: A warning refuses, and what was not examined is unknown.
    type: bool
    default: false
  must_go:
    description: Fail the task unless the verdict is go.
    type: bool
    default: true
  cluster_id:
    description: The cluster that the node must belong to.
    type: str
  peers:
    description: Other nodes' facts, as M(kafka_preflight.storage.node_facts) returns them.
    type: list
    elements: dict
    default: []
  waive:
    description: Findings to accept, each as C(RULE) or C(RULE:PATH).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Refuse a format that would close the way back
  kafka_preflight.storage.gate:
    gate: format
    config: /etc/kafka/server.properties
    ignore_formatted: true
    phase: dual-write
"""

RETURN = r"""
verdict:
  description: C(go), C(refuse) or C(unknown).
  type: str
  returned: always
retryable:
  description: Some finding passes by waiting, and none that blocks does not.
  type: bool
  returned: always
report:
  description: The JSON report.
  type: dict
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kafka_preflight.storage.plugins.module_utils import preflight


def main() -> None:
    gates = ["format", "start", "stop", "restart", "migrate", "rollback", "finalize", "upgrade"]
    module = AnsibleModule(
        argument_spec={
            **preflight.NODE_OPTIONS,
            **preflight.EVIDENCE_OPTIONS,
            **{name: {"type": "bool", "default": False} for name in preflight.SWITCHES},
            "gate": {"type": "str", "required": True, "choices": gates},
            "phase": {
                "type": "str",
                "choices": ["zookeeper", "pre-migration", "dual-write", "kraft"],
            },
            "to": {"type": "str"},
            "release_version": {"type": "str"},
            "must_go": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    report = preflight.run(module, module.params["gate"])
    blockers = preflight.findings_at(report, "refuse", "unknown")
    waits = any(each["retryable"] for each in preflight.findings_at(report, "warn") + blockers)
    retryable = waits and all(each["retryable"] for each in blockers)
    preflight.finish(module, report, module.params["must_go"], changed=False, retryable=retryable)


if __name__ == "__main__":
    main()
