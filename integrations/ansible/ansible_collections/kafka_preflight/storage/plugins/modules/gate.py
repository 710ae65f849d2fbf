#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: gate
short_description: Ask whether an operation is safe on a Kafka or ZooKeeper node
description: Runs one gate. It changes nothing but its I(state_file), and runs in check mode too.
author: kafka-preflight maintainers
extends_documentation_fragment:
  - kafka_preflight.storage.program
  - kafka_preflight.storage.node
  - kafka_preflight.storage.evidence
  - kafka_preflight.storage.question
options:
  peers:
    description: Other nodes' facts, as M(kafka_preflight.storage.node_facts) returns them.
    type: list
    elements: dict
    default: []
  state_file:
    description:
      - A file in which the gate keeps the node's state, to catch a dropped directory, a swapped disk or a restored snapshot.
      - Writing it counts as no change. In check mode it is only read.
    type: path
    aliases: [state]
  ask_kafka:
    description: Also have the release's own jars check the config.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Refuse a format that would close the way back
  kafka_preflight.storage.gate:
    gate: format
    config: /etc/kafka/server.properties
    ignore_formatted: true
    phase: dual-write

- name: Refuse to start a node that has lost data since it last ran
  kafka_preflight.storage.gate:
    gate: start
    unit: kafka
    state_file: /var/lib/kafka-preflight/kafka/state.json

- name: Wait until the node is back in service
  kafka_preflight.storage.gate:
    gate: ready
    wait: 600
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
    module = AnsibleModule(
        argument_spec={
            **preflight.NODE_OPTIONS,
            **preflight.EVIDENCE_OPTIONS,
            **preflight.QUESTION_OPTIONS,
            "peers": preflight.FACTS_OPTION,
            "state_file": {"type": "path", "aliases": ["state"]},
            "ask_kafka": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    report = preflight.run(module, module.params["gate"])
    retryable = preflight.is_retryable(report)
    preflight.finish(module, report, module.params["must_go"], changed=False, retryable=retryable)


if __name__ == "__main__":
    main()
