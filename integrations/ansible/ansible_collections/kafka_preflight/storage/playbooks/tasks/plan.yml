---
- name: Go one host at a time
  ansible.builtin.set_fact:
    preflight_plan: "{{ ansible_play_hosts_all | batch(1) | list }}"
  when: not preflight_batches | default(false) | bool
  run_once: true # noqa: run-once[task]

- name: Go batch by batch
  when: preflight_batches | default(false) | bool
  block:
    - name: Ask the cluster for its safe batches
      ansible.builtin.include_tasks: settle.yml
      vars: {preflight_question: restart, preflight_scope: cluster}

    - name: Name the hosts of each batch
      ansible.builtin.set_fact:
        preflight_plan: "{{ preflight_plan + [item | map('extract', host_of) | select('in', ansible_play_hosts_all) | list] | select | list }}"
      loop: "{{ preflight_cluster_answer.batches }}"
      vars:
        host_of: "{{ dict(preflight_cluster_answer.report.nodes | map(attribute='node') | zip(preflight_taken | map(attribute='item'))) }}"
      run_once: true # noqa: run-once[task]

# A broker that registers with an older controller leaves out its new features.
- name: Upgrade the controllers first
  ansible.builtin.set_fact:
    preflight_plan: "{{ preflight_plan | select('subset', preflight_voters) | list + preflight_plan | reject('subset', preflight_voters) | list }}"
  when: preflight_upgrade_to is defined
  run_once: true # noqa: run-once[task]
