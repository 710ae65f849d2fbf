#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: node_facts
short_description: Take a Kafka or ZooKeeper node's storage facts
description: The facts hold no secret. They serve as peers of a gate, and for the cluster's checklist.
author: kafka-preflight maintainers
extends_documentation_fragment: [kafka_preflight.storage.program, kafka_preflight.storage.node]
"""

EXAMPLES = r"""
- name: Take the facts
  kafka_preflight.storage.node_facts:
    config: /etc/kafka/server.properties
"""

RETURN = r"""
ansible_facts:
  description: Under C(kafka_preflight), the content of a facts file.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kafka_preflight.storage.plugins.module_utils import preflight


def main() -> None:
    module = AnsibleModule(argument_spec=preflight.NODE_OPTIONS, supports_check_mode=True)
    facts = preflight.run(module, "inspect")
    module.exit_json(changed=False, ansible_facts={"kafka_preflight": facts})


if __name__ == "__main__":
    main()
