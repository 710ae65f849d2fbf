---
# Asks the gate preflight_question, with fresh facts, until it says go or waiting cannot help.
# preflight_scope is node for each host by itself, batch for these hosts together, or cluster.
- name: Take the other nodes' facts
  kafka_preflight.storage.node_facts:
    config: "{{ hostvars[item].preflight_config | default(omit) }}"
    unit: "{{ hostvars[item].preflight_unit | default(omit) }}"
    arguments: "{{ hostvars[item].preflight_node_arguments | default([]) }}"
    executable: "{{ hostvars[item].preflight_executable | default(omit) }}"
  delegate_to: "{{ item }}"
  # A loop goes host by host, so each host of the batch takes a share.
  loop: "{{ witnesses[ansible_play_batch.index(inventory_hostname) :: ansible_play_batch | length] }}"
  vars:
    # Only a broker's own facts show that it has just died, so the last gate before a restart gets all.
    is_last_gate: "{{ preflight_question == 'restart' and ansible_play_batch | length == 1 }}"
    witnesses: "{{ preflight_all_nodes if preflight_scope != 'node' or is_last_gate | bool else preflight_voters }}"
  register: preflight_share

- name: Ask about the node
  when: preflight_scope == 'node'
  block:
    - name: Ask the gate {{ preflight_question }}
      kafka_preflight.storage.gate:
        gate: "{{ preflight_question }}"
        to: "{{ preflight_upgrade_to | string if preflight_question == 'upgrade' else omit }}"
        config: "{{ preflight_config | default(omit) }}"
        unit: "{{ preflight_unit | default(omit) }}"
        peers: "{{ preflight_taken_facts }}"
        wait: "{{ [preflight_delay | default(10) | float, 60] | min }}"
        arguments: "{{ preflight_node_arguments | default([]) + preflight_arguments | default([]) }}"
        executable: "{{ preflight_executable | default(omit) }}"
        must_go: false
      register: preflight_node_answer

    - name: Note the node's id
      ansible.builtin.set_fact:
        preflight_node: "{{ preflight_node_answer.report.nodes[0].node }}"

- name: Ask the cluster's gate {{ preflight_question }}
  kafka_preflight.storage.cluster:
    gate: "{{ preflight_question }}"
    facts: "{{ preflight_taken_facts }}"
    nodes: "{{ ansible_play_batch | map('extract', hostvars, 'preflight_node') | list if preflight_scope == 'batch' else [] }}"
    wait: "{{ [preflight_delay | default(10) | float, 60] | min }}"
    arguments: "{{ preflight_arguments | default([]) }}"
    executable: "{{ preflight_executable | default(omit) }}"
    must_go: false
  when: preflight_scope != 'node'
  run_once: true # noqa: run-once[task]
  register: preflight_cluster_answer

- name: Count the attempt
  ansible.builtin.set_fact:
    preflight_answer: "{{ answer }}"
    preflight_attempt: "{{ 0 if answer.verdict == 'go' else preflight_attempt | default(0) | int + 1 }}"
  vars:
    answer: "{{ preflight_node_answer if preflight_scope == 'node' else preflight_cluster_answer }}"

- name: Stop the roll
  ansible.builtin.fail:
    msg: "{{ 'The time to wait is over. ' if preflight_answer.retryable else '' }}{{ preflight_answer.msg }}"
  when:
    - preflight_answer.verdict != 'go'
    - not preflight_answer.retryable or preflight_attempt | int > preflight_attempts | default(60) | int

- name: Ask again
  ansible.builtin.include_tasks: settle.yml
  when: ansible_play_batch | map('extract', hostvars, ['preflight_answer', 'verdict']) | reject('eq', 'go') | list | length > 0
