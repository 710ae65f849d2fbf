---
galaxy_info:
  author: kafka-preflight maintainers
  description: Installs the static kafka-preflight binary, and its systemd hooks
  license: Apache-2.0
  min_ansible_version: "2.14"
  platforms:
    - name: GenericLinux
