---
# The static binary on the Ansible controller, from the release tarball or from `./dev build`.
install_preflight_source: /usr/bin/kafka-preflight
# The one for arm64 hosts, where a fleet has both kinds.
install_preflight_source_arm64: "{{ install_preflight_source }}"
install_preflight_directory: /usr/local/bin
# A second name, or "" for none. The units of 1.0.0 call this one, and Red Hat's sudo does not search /usr/local/bin.
install_preflight_link: "{{ '/usr/bin/kafka-preflight' if install_preflight_program == '/usr/local/bin/kafka-preflight' else '' }}"
# The units that get the start hook, such as [kafka] or [confluent-server, confluent-kcontroller].
install_preflight_units: []
# Whether to enable the metrics timer.
install_preflight_metrics: false
