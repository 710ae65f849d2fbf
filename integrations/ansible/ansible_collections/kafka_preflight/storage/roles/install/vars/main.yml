---
install_preflight_program: "{{ install_preflight_directory | regex_replace('/+$', '') }}/kafka-preflight"
install_preflight_names: "{{ install_preflight_units | map('regex_replace', '[.]service$', '') | list }}"
# With no unit, the node is discovered. The collector would reject a node that two timers report.
install_preflight_metrics_timers: >-
  {{ install_preflight_names | map('regex_replace', '^(.+)$', 'kafka-preflight-metrics@\1.timer') | list
     if install_preflight_names | length > 0 else ['kafka-preflight-metrics.timer'] }}
