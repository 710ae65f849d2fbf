# SPDX-License-Identifier: Apache-2.0


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  cluster_id:
    description: The cluster that the node must belong to.
    type: str
  hosts:
    description: Hosts whose facts the program takes itself, each as C(NAME), C(NAME:CONFIG) or C(@FILE).
    type: list
    elements: str
    default: []
  via:
    description: How the program reaches those hosts, such as C(ssh {} sudo -n kafka-preflight).
    type: str
  waive:
    description: Findings to accept, each as C(RULE) or C(RULE:PATH).
    type: list
    elements: str
    default: []
"""
