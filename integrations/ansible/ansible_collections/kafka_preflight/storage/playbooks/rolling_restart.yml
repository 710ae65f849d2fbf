---
- name: Plan the roll
  hosts: "{{ preflight_hosts | default('all') }}"
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/roll.yml]
  tasks:
    - name: Read what is left of an earlier roll
      ansible.builtin.set_fact:
        preflight_progress_file: "{{ progress_file }}"
        preflight_plan: "{{ lookup('ansible.builtin.file', progress_file) | from_json if resumes | bool else [] }}"
      vars:
        # Another inventory, other hosts or another release make another roll.
        roll: "{{ [ansible_inventory_sources, ansible_play_hosts_all, preflight_upgrade_to | default('')] | to_json | hash('sha1') }}"
        progress_file: "{{ preflight_progress | default(lookup('env', 'HOME') ~ '/.ansible/kafka-preflight-roll-' ~ roll ~ '.json') }}"
        resumes: "{{ preflight_resume | default(true) | bool and progress_file is file }}"
      run_once: true # noqa: run-once[task]

    - name: Say that the roll is resumed
      ansible.builtin.debug:
        msg: "Going on with {{ preflight_plan }}, as {{ preflight_progress_file }} has it. With preflight_resume=false the roll starts over."
      when: preflight_plan | length > 0
      run_once: true # noqa: run-once[task]

    - name: Find the batches
      ansible.builtin.include_tasks: tasks/plan.yml
      when: preflight_plan | length == 0

    - name: Line up the hosts
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: preflight_roll
      loop: "{{ preflight_plan | flatten }}"
      changed_when: false

- name: Restart batch by batch
  hosts: "{{ hostvars[groups.preflight_roll[0]].preflight_plan | flatten if groups.preflight_roll is defined else '!all' }}"
  serial: "{{ hostvars[groups.preflight_roll[0]].preflight_plan | map('length') | list if groups.preflight_roll is defined else 1 }}"
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/roll.yml]
  tasks:
    - name: Note what is left to do
      ansible.builtin.copy:
        content: "{{ preflight_plan[preflight_plan.index(preflight_plan | select('contains', inventory_hostname) | first) :] | to_json }}"
        dest: "{{ preflight_progress_file }}"
        mode: "0600"
      delegate_to: localhost
      become: false
      vars: {ansible_become: false}
      changed_when: false
      run_once: true # noqa: run-once[task]

    - name: Ask whether the new release will start
      ansible.builtin.include_tasks: tasks/settle.yml
      vars: {preflight_question: upgrade, preflight_scope: node}
      when: preflight_upgrade_to is defined

    - name: Wait until each node may be restarted
      ansible.builtin.include_tasks: tasks/settle.yml
      vars: {preflight_question: restart, preflight_scope: node}

    - name: Wait until they may be restarted together
      ansible.builtin.include_tasks: tasks/settle.yml
      vars: {preflight_question: restart, preflight_scope: batch}
      when: ansible_play_batch | length > 1

    - name: Change the binaries
      ansible.builtin.include_tasks: "{{ preflight_upgrade_tasks }}"
      when: preflight_upgrade_tasks is defined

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

    - name: Wait until the nodes are back in service
      ansible.builtin.include_tasks: tasks/settle.yml
      vars: {preflight_question: ready, preflight_scope: node}
      when: not ansible_check_mode

    - name: Forget the finished roll
      ansible.builtin.file:
        path: "{{ preflight_progress_file }}"
        state: absent
      delegate_to: localhost
      become: false
      vars: {ansible_become: false}
      changed_when: false
      when: inventory_hostname == preflight_plan[-1][0]
