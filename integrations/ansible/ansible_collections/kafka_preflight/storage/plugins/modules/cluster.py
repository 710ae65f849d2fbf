#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: cluster
short_description: Ask a gate about all nodes of a Kafka cluster together
description: Judges the nodes by their facts. It never changes anything, and runs in check mode too.
author: kafka-preflight maintainers
extends_documentation_fragment:
  - kafka_preflight.storage.program
  - kafka_preflight.storage.evidence
  - kafka_preflight.storage.question
options:
  facts:
    description: The nodes' facts, as M(kafka_preflight.storage.node_facts) returns them.
    type: list
    elements: dict
    default: []
  paths:
    description: Facts files, or folders of them, on the host that runs the module.
    type: list
    elements: path
    default: []
  nodes:
    description: For C(stop) and C(restart), the ids of the nodes that stop together. For C(retire), those that leave.
    type: list
    elements: str
    default: []
  rack:
    description: The same for the nodes with this C(broker.rack).
    type: str
"""

EXAMPLES = r"""
- name: Refuse to take down a rack that the cluster cannot spare
  kafka_preflight.storage.cluster:
    gate: stop
    hosts: ["@/etc/kafka/hosts"]
    rack: eu-west-1a
    wait: 600
  run_once: true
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
batches:
  description: For C(stop) and C(restart) with neither I(nodes) nor I(rack), the safe batches of node ids, in order.
  type: list
  elements: list
  returned: always
report:
  description: The JSON report.
  type: dict
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kafka_preflight.storage.plugins.module_utils import preflight


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **preflight.PROGRAM_OPTIONS,
            **preflight.EVIDENCE_OPTIONS,
            **preflight.QUESTION_OPTIONS,
            "facts": preflight.FACTS_OPTION,
            "paths": {"type": "list", "elements": "path", "default": []},
            "nodes": {"type": "list", "elements": "str", "default": []},
            "rack": {"type": "str"},
        },
        supports_check_mode=True,
    )
    files = [*preflight.facts_files(module, "facts"), *module.params["paths"]]
    report = preflight.run(module, "cluster", module.params["gate"], *files)
    preflight.finish(
        module,
        report,
        module.params["must_go"],
        changed=False,
        retryable=preflight.is_retryable(report),
        batches=report.get("batches") or [],
    )


if __name__ == "__main__":
    main()
