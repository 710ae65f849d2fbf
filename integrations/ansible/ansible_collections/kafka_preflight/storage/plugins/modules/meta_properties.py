#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

DOCUMENTATION = r"""
module: meta_properties
short_description: Write or convert a broker's meta.properties
description: Runs C(meta init) or C(meta convert). With nothing to write it passes, even beside a running broker.
author: kafka-preflight maintainers
extends_documentation_fragment:
  - kafka_preflight.storage.program
  - kafka_preflight.storage.node
  - kafka_preflight.storage.evidence
options:
  state:
    description:
      - C(initialized) writes version 0 into each blank directory.
      - C(version_0) and C(version_1) convert the existing files of a stopped broker.
    type: str
    required: true
    choices: [initialized, version_0, version_1]
  peers:
    description: Other nodes' facts, as M(kafka_preflight.storage.node_facts) returns them.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: Provision a broker that can still roll back
  kafka_preflight.storage.meta_properties:
    state: initialized
    config: /etc/kafka/server.properties
    cluster_id: MkU3OEVBNTcwNTJENDM2Qg
    user: kafka
"""

RETURN = r"""
report:
  description: The JSON result, with each change and its backup.
  type: dict
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kafka_preflight.storage.plugins.module_utils import preflight

COMMANDS = {
    "initialized": ["meta", "init"],
    "version_0": ["meta", "convert", "--to=0"],
    "version_1": ["meta", "convert", "--to=1"],
}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **preflight.NODE_OPTIONS,
            **preflight.EVIDENCE_OPTIONS,
            "peers": preflight.FACTS_OPTION,
            "state": {"type": "str", "required": True, "choices": list(COMMANDS)},
        },
        supports_check_mode=True,
    )
    apply = [] if module.check_mode else ["--apply"]
    report = preflight.run(module, *COMMANDS[module.params["state"]], *apply)
    diff = [
        {
            "before_header": change["path"],
            "after_header": change["path"],
            "before": change["before"],
            "after": change["after"],
        }
        for change in report["changes"]
    ]
    preflight.finish(module, report, changed=bool(diff), diff=diff)


if __name__ == "__main__":
    main()
