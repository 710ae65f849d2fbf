# SPDX-License-Identifier: Apache-2.0


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  policy:
    description: A policy file on the host.
    type: path
  arguments:
    description: More options for the program.
    type: list
    elements: str
    default: []
  executable:
    description: Where the program is.
    type: path
    default: kafka-preflight
"""
