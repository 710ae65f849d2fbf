# SPDX-License-Identifier: Apache-2.0


class ModuleDocFragment:
    DOCUMENTATION: str = r"""
options:
  config:
    description: The node's C(server.properties) or C(zoo.cfg). Without it, the node is discovered.
    type: path
  unit:
    description: The systemd unit that starts the node, in place of I(config). C(.service) may be left out.
    type: str
  image:
    description: Build the config from the task's environment, as this container image does.
    type: str
    choices: [apache, confluent, bitnami]
  overrides:
    description: Settings as C(kafka-server-start --override) takes them.
    type: dict
  user:
    description: The service's user, as a name or as C(UID:GID).
    type: str
  kafka_version:
    description: The Kafka release. By default it is read from the installed jars.
    type: str
"""
