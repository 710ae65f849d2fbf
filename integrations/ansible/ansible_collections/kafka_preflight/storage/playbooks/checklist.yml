---
- name: Take every node's facts
  hosts: "{{ preflight_hosts | default('all') }}"
  gather_facts: false
  # A node that is missing makes the verdict unknown, which the report should show.
  ignore_unreachable: true
  tasks:
    - name: Inspect the node
      kafka_preflight.storage.node_facts:
        config: "{{ preflight_config | default(omit) }}"
        unit: "{{ preflight_unit | default(omit) }}"
        arguments: "{{ preflight_node_arguments | default([]) }}"
        executable: "{{ preflight_executable | default(omit) }}"

- name: Judge them together
  hosts: localhost
  gather_facts: false
  become: false
  check_mode: false
  vars:
    report: "{{ preflight_report | default(lookup('env', 'PWD') ~ '/kafka-preflight.html') }}"
  tasks:
    - name: Make a folder for the facts
      ansible.builtin.tempfile:
        state: directory
      register: folder
      changed_when: false

    - name: Write the report
      block:
        - name: Save the facts
          ansible.builtin.copy:
            content: "{{ hostvars[item].ansible_facts.kafka_preflight | to_json }}"
            dest: "{{ folder.path }}/{{ item }}.json"
            mode: "0600"
          loop: "{{ groups['all'] }}"
          when: hostvars[item].ansible_facts.kafka_preflight is defined
          changed_when: false

        - name: Run the cluster's checklist
          ansible.builtin.command:
            argv: >-
              {{ [preflight_executable | default('kafka-preflight'), 'cluster', preflight_gate | default('migrate'),
                  folder.path, '--output=html', '--output-file=' ~ report] + preflight_arguments | default([]) }}
          register: verdict
          changed_when: false
          failed_when: verdict.rc not in [0, 1, 3]
      always:
        - name: Remove the facts
          ansible.builtin.file:
            path: "{{ folder.path }}"
            state: absent
          changed_when: false

    - name: Require a go
      ansible.builtin.assert:
        that: verdict.rc == 0
        success_msg: "go: see {{ report }}"
        fail_msg: "{{ 'refuse' if verdict.rc == 1 else 'unknown' }}: see {{ report }}"
