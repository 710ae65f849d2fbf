---
preflight_voters: "{{ preflight_peers | default(groups.kafka_controller | default([]) + groups.zookeeper | default([])) }}"
preflight_rolled: "{{ query('ansible.builtin.inventory_hostnames', preflight_hosts | default('all')) }}"
preflight_all_nodes: "{{ preflight_cluster | default((groups.kafka_broker | default([]) + preflight_voters + preflight_rolled) | unique) }}"
# What the hosts of this batch have collected.
preflight_taken: "{{ ansible_play_batch | map('extract', hostvars, ['preflight_share', 'results']) | flatten(levels=1) }}"
preflight_taken_facts: "{{ preflight_taken | map(attribute='ansible_facts.kafka_preflight') | list }}"
