---
# The static binary on the Ansible controller, from the release tarball or from `./dev build`.
install_preflight_source: /usr/bin/kafka-preflight
install_preflight_directory: /usr/local/bin
