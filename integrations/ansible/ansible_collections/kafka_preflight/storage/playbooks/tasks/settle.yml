---
# Asks the restart gate, with fresh facts from the voters, until nothing is left that passes by waiting.
- name: Take the facts of the controllers and ZooKeeper servers
  kafka_preflight.storage.node_facts:
    config: "{{ hostvars[item].preflight_config | default(omit) }}"
    arguments: "{{ hostvars[item].preflight_node_arguments | default([]) }}"
    executable: "{{ hostvars[item].preflight_executable | default(omit) }}"
  delegate_to: "{{ item }}"
  loop: >-
    {{ preflight_peers | default(groups.kafka_controller | default([]) + groups.zookeeper | default([]))
       | difference([inventory_hostname]) }}
  register: voters

- name: Ask the restart gate
  kafka_preflight.storage.gate:
    gate: restart
    config: "{{ preflight_config | default(omit) }}"
    peers: "{{ voters.results | default([]) | map(attribute='ansible_facts.kafka_preflight') | list }}"
    arguments: "{{ preflight_node_arguments | default([]) + preflight_arguments | default([]) }}"
    executable: "{{ preflight_executable | default(omit) }}"
    must_go: false
  register: gate

- name: Count the attempt
  ansible.builtin.set_fact:
    preflight_waiting: "{{ unsettled }}"
    preflight_attempt: "{{ preflight_attempt | default(0) | int + 1 if unsettled | bool else 0 }}"
  vars:
    unsettled: "{{ gate.retryable or (must_run | bool and not gate.report.nodes[0].running) }}"

- name: Stop the roll
  ansible.builtin.fail:
    msg: "{{ 'The node did not settle in time. ' if preflight_waiting | bool else '' }}{{ gate.msg }}"
  when: >-
    preflight_attempt | int > preflight_attempts | default(60) | int
    or (gate.verdict != 'go' and not preflight_waiting | bool)

- name: Try again
  when: preflight_waiting | bool
  block:
    - name: Wait
      ansible.builtin.wait_for:
        timeout: "{{ preflight_delay | default(10) }}"

    - name: Ask again
      ansible.builtin.include_tasks: settle.yml
