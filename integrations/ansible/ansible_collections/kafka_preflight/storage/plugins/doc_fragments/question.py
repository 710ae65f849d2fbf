# SPDX-License-Identifier: Apache-2.0


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  gate:
    description: The operation that is about to be done, or C(ready) after a start.
    type: str
    required: true
    choices: [format, start, stop, restart, ready, migrate, rollback, finalize, upgrade, retire]
  to:
    description: For C(upgrade), the release, or the directory of its installation. Quote a number.
    type: str
  release_version:
    description: For C(finalize), ask about this release's feature levels, and not about the migration.
    type: str
  log_dir:
    description: For C(retire), the one directory that goes, or gets a new disk.
    type: path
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
  absent:
    description: The ids of nodes that are known to be gone.
    type: list
    elements: str
    default: []
  wait:
    description:
      - Ask again for up to this many seconds, while only findings that may pass by waiting stand in the way.
      - Of the other nodes, only those in I(hosts) are asked again.
    type: float
"""
