---
- name: Restart one node at a time
  hosts: "{{ preflight_hosts | default('all') }}"
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Wait until the node may be restarted
      ansible.builtin.include_tasks: tasks/settle.yml
      vars:
        must_run: false

    - name: Restart the service
      ansible.builtin.service:
        name: "{{ preflight_service | default('kafka') }}"
        state: restarted
      when: preflight_restart_command is not defined

    - name: Restart it with the site's own command
      ansible.builtin.command:
        argv: "{{ preflight_restart_command }}"
      when: preflight_restart_command is defined
      changed_when: true

    - name: Wait until the node is back in sync
      ansible.builtin.include_tasks: tasks/settle.yml
      vars:
        must_run: "{{ not ansible_check_mode }}"
